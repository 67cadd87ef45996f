"""The bitwise survey of a CSV file, against Python's csv module."""

import csv
import io
import random

import pytest

import calibrant
from calibrant.inputs import delimited, lines
from calibrant.inputs.csv_survey import survey

PIECES = ("a", "12", " ", ",", '"', "\n", "é", "x" * 70)


def written(rows, ending="\n"):
    text = io.StringIO()
    csv.writer(text, lineterminator=ending).writerows(rows)
    return text.getvalue()


def random_rows(rng):
    def cell():
        return "".join(rng.choices(PIECES, k=rng.randint(0, 5)))

    return [[f"r{at}", cell(), cell()] if rng.random() < 0.9 else [] for at in range(30)]


def surveyed(tmp_path, text):
    (path := tmp_path / "log.csv").write_bytes(text.encode())
    found = list(survey(path, 0, ",", 3))
    return all(each.is_clean for each in found) and not found[-1].ends_in_quotes, found


@pytest.fixture(params=[7, 64, 1 << 20])
def block(request, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK", request.param)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_records_start_where_the_csv_module_says(tmp_path, block, ending):
    rng = random.Random(0)
    for _ in range(25):
        text = written(random_rows(rng), ending)
        rows, expected, last = csv.reader(io.StringIO(text, newline="")), [], 0
        for row in rows:
            expected += [last + 1] * bool(row)
            last = rows.line_num
        is_clean, found = surveyed(tmp_path, text)
        assert is_clean
        assert [line for each in found for line in each.first_lines] == expected


@pytest.mark.parametrize(
    "line",
    ["a,b", "a,b,c,d", ",,", '"","",""', 'a,5" x,6" y', 'a,"b"c,d', 'a, "b",c', 'a,b,"c', " "],
)
def test_one_faulty_line_anywhere_is_seen(tmp_path, block, line):
    rng = random.Random(1)
    for _ in range(8):
        rows, at = random_rows(rng), rng.randint(0, 30)
        assert not surveyed(tmp_path, f"{written(rows[:at])}{line}\n{written(rows[at:])}")[0]


def test_a_clean_file_names_the_line_of_a_wrong_row(tmp_path, block):
    rows = [[0.9, at != 40, "One.\n\nTwo, three."] for at in range(60)]
    (path := tmp_path / "log.csv").write_text(written([["confidence", "correct", "answer"], *rows]))
    [group] = calibrant.audit(path).groups
    assert (group.n, [row.place for row in group.most_confidently_wrong]) == (60, ["line 122"])


def test_paired_stray_quotes_that_swallow_rows_are_refused(tmp_path, block):
    rows = ["0.9,1,fine"] * 40 + ['0.9,1,"so', "0.9,0,bad", '0.9,0,worse"'] + ["0.9,1,fine"] * 9
    (path := tmp_path / "log.csv").write_text("\n".join(["confidence,correct,note", *rows]))
    with pytest.raises(calibrant.CalibrantError, match=r"line 42: .* look like rows of their own"):
        calibrant.audit(path)


def test_a_row_with_only_unread_fields_is_counted(tmp_path):
    rows = [[0.9, True, 'A "b".']] * 50 + [["", "", "An answer with nothing beside it."]]
    (path := tmp_path / "log.csv").write_text(written([["confidence", "correct", "answer"], *rows]))
    assert [issue.place for issue in calibrant.audit(path).data_quality_issues] == ["line 52"]


@pytest.mark.parametrize("answer", ["Words.\n" * 300, "0.1,false,x\n" * 200 + "So."])
def test_a_long_file_of_many_line_records_loses_and_invents_no_row(tmp_path, monkeypatch, answer):
    monkeypatch.setattr(delimited, "_LONG_FILE", 0)
    rows = [[0.9, at % 10 > 0, answer + "a" * (at % 7)] for at in range(12_000)]
    (path := tmp_path / "log.csv").write_text(written([["confidence", "correct", "answer"], *rows]))
    report = calibrant.audit(path)
    assert (report.groups[0].n, report.groups[0].accuracy) == (12_000, 0.9)
    assert not report.data_quality_issues

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from logs import figures, records, write, write_csv, write_jsonl

import calibrant
from calibrant import CalibrantError

ROWS = records(judge="Zoë")
CLEAN = "id,judge,confidence,correct\n" + "".join(
    ",".join(map(str, r.values())) + "\n" for r in ROWS
)
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def assert_same_as_clean(source, **options):
    report = calibrant.audit(source, **options)
    assert report.data_quality_issues == ()
    assert figures(report) == figures(calibrant.audit(ROWS))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 7),
        CLEAN.replace("\n", "\n\n  \n,,,\n", 3),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n", 1),
        CLEAN.replace("r9,", "id,judge,confidence,correct\nr9,"),
        CLEAN.replace("Zoë", " ZOË ", 5),
        CLEAN.replace("confidence,correct", "Confidence Score, Is Correct?"),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "sep=,\n" + CLEAN,
        "[Draft] Weekly export\nModel,GPT\n\n" + CLEAN,
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace('"confidence"', '"Confidence"', 9),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps({"judge": "Zoë", "errors": [{"code": 1}], "results": records()}, indent=1),
        json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
        "".join(json.dumps(row, indent=2) + "\n" for row in ROWS),
    ],
    ids=lambda text: ascii(text[:50]),
)
def test_text_as_people_save_it(text):
    assert_same_as_clean(write("log.txt", text))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings(encoding):
    report = calibrant.audit(write("log.csv", CLEAN, encoding))
    assert report.ece == calibrant.audit(ROWS).ece


@pytest.mark.parametrize("text", [CLEAN, LINES])
def test_gzip(text):
    Path("log.gz").write_bytes(gzip.compress(text.encode()))
    assert_same_as_clean("log.gz")


def test_parquet():
    pl.DataFrame(ROWS).write_parquet("log.parquet")
    assert_same_as_clean("log.parquet")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in (["Results"], [], list(rows[0]), *(list(row.values()) for row in rows)):
            sheet.append([None, *row])
    book.save("log.xlsx")
    return "log.xlsx"


def test_workbook():
    assert_same_as_clean(workbook(March=ROWS))
    [issue] = calibrant.audit(
        workbook(March=[ROWS[0] | {"confidence": 7}, *ROWS])
    ).data_quality_issues
    assert issue.place == "row 4"


def test_a_merged_cell_names_the_judge_of_each_row():
    book = openpyxl.load_workbook(workbook(March=ROWS))
    book["March"].merge_cells("C4:C63")
    book.save("log.xlsx")
    assert_same_as_clean("log.xlsx")


def test_workbook_with_two_possible_sheets():
    path = workbook(March=records(seed=5), April=ROWS)
    with pytest.raises(CalibrantError, match=r"March, April.*--sheet"):
        calibrant.audit(path)
    assert_same_as_clean(path, sheet="April")


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.Table.from_pylist,
        lambda rows: pd.DataFrame(rows).astype({"judge": "category", "correct": "boolean"}),
        lambda rows: pd.DataFrame(rows, dtype=object),
        lambda rows: pd.DataFrame([rows[0] | {"correct": int(rows[0]["correct"])}, *rows[1:]]),
    ],
)
def test_frames(frame):
    assert_same_as_clean(frame(ROWS))


@pytest.mark.parametrize("sequence", [list, tuple, np.array, pd.Series, pl.Series, pa.array, iter])
def test_sequences(sequence):
    confidence, correct = ([row[name] for row in ROWS] for name in ("confidence", "correct"))
    expected = calibrant.audit(ROWS).ece
    assert calibrant.audit(sequence(confidence), sequence(correct)).ece == expected
    assert (
        calibrant.audit(confidence=sequence(confidence), correct=sequence(correct)).ece == expected
    )


def test_sequences_must_match_in_length():
    with pytest.raises(CalibrantError, match="confidence has 2, correct has 1"):
        calibrant.audit([0.5, 0.6], [True])


@pytest.mark.parametrize(
    "save", [write_csv, write_jsonl, lambda _, rows: pd.DataFrame(rows, dtype=object)]
)
def test_a_fraction_after_many_whole_numbers(save):
    rows = [{"confidence": 1, "correct": 1}] * 60_000 + [{"confidence": 0.4, "correct": 0}]
    assert calibrant.audit(save("log", rows)).bins[3].average_confidence == pytest.approx(0.4)


def test_patterns_mixed_formats_and_awkward_names():
    write_csv(write("run [1]/a's.csv", ""), ROWS[:20])
    write_jsonl("run [1]/judge=other/b.jsonl", ROWS[20:])
    assert_same_as_clean(["run */**/*.*", "run [1]/a's.csv"])
    report = calibrant.audit("run */**/*.*", by="file")
    assert [(Path(g.key["file"]).name, g.n) for g in report.groups] == [
        ("a's.csv", 20),
        ("b.jsonl", 40),
    ]


def test_many_files():
    for index, row in enumerate(ROWS * 2):
        write_csv(f"{index}.csv", [row | {"id": index}])
    assert calibrant.audit("*.csv").n == 120


def test_dotted_paths():
    rows = [
        {"judge": "Zoë", "out": {"Scores": [{"p": row["confidence"]}]}, "a.b": row["correct"]}
        for row in ROWS
    ]
    assert_same_as_clean(write_jsonl("log.jsonl", rows), confidence="out.scores.0.p", correct="a.b")
    nested = [{"judge": "Zoë", "result": row} for row in ROWS]
    assert_same_as_clean(nested, confidence="result.confidence", correct="result.correct")
    frame = pl.DataFrame(ROWS).select("judge", result=pl.struct("confidence", "correct"))
    assert_same_as_clean(frame, confidence="result.confidence", correct="result.correct")


def test_keys_that_first_appear_late():
    early = [{"confidence": 0.8}] * 500
    report = calibrant.audit(write_jsonl("log.jsonl", early + records(prompt_version="v2")))
    assert [(g.key["prompt_version"], g.n) for g in report.groups] == [("v2", 60), (None, 0)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.text('a,;"\n é', max_size=6), st.sampled_from(["ok", "bad", "short", "blank"])
        ),
        max_size=12,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_every_bad_csv_row_is_listed_at_its_line(rows, separator, line_end):
    path, expected = Path("log.csv"), []
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=line_end)
        writer.writerows([["Title"], ["note", "confidence", "correct"], ["", 0.5, 1]])
        line = 4
        for note, kind in rows:
            cells = {"ok": [note, 0.5, 0], "bad": [note, "?!", 1], "short": ["x"], "blank": []}[
                kind
            ]
            writer.writerow(cells)
            expected += [line] * (kind in ("bad", "short"))
            line += 1 + note.count("\n") * (len(cells) == 3)
    report = calibrant.audit(path)
    assert [issue.line for issue in report.data_quality_issues] == expected
    assert report.n == 1 + sum(kind == "ok" for _, kind in rows)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(["", "  ", "{", '{"confidence": 0.', "[1]", "{}", LINES.split("\n")[0]])
    )
)
def test_every_bad_json_line_is_listed(lines):
    report = calibrant.audit(write("log.jsonl", LINES + "\n".join(lines)))
    bad = [n for n, line in enumerate(lines, 61) if line.strip() and "correct" not in line]
    assert [issue.line for issue in report.data_quality_issues] == bad
    assert report.rows == 60 + sum(bool(line.strip()) for line in lines)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([CLEAN, LINES, json.dumps(ROWS)]), st.integers(0, 300), st.binary(max_size=6)
)
def test_a_damaged_file_gives_a_report_or_a_clear_error(text, at, damage):
    Path("log").write_bytes(text.encode()[:at] + damage + text.encode()[at + 3 :])
    try:
        outcome = calibrant.audit("log").render("json")
    except CalibrantError as error:
        outcome = str(error)
    assert outcome


def test_a_log_that_is_cut_inside_a_character(tmp_path):
    line, path = '{"confidence": 0.9, "correct": true, "model": "é"}\n', tmp_path / "log"
    path.write_bytes((line * 51).encode()[:-4])
    report = calibrant.audit(path)
    assert (report.groups[0].n, len(report.data_quality_issues)) == (50, 1)
    path.write_bytes(("confidence,correct,model" + "\n0.9,true,é" * 51).encode()[:-1])
    with pytest.raises(calibrant.CalibrantError, match="cut off inside a character"):
        calibrant.audit(path)

"""Inputs that would pass if they were read carelessly."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from logs import exactly, write, write_jsonl

import calibrant
from calibrant import CalibrantError

# Each model is off by 0.12, and the two pool to an ECE of 0.
TWO = pd.DataFrame(
    dict(zip(("confidence", "correct"), exactly((0.85, 1000, 970), (0.85, 1000, 730)), strict=True))
)
NAMES = ["a"] * 1000 + ["b"] * 1000


def rows_of(frame):
    return frame.to_dict("records")


@pytest.mark.parametrize(
    "log",
    [
        lambda: TWO.assign(model=NAMES).set_index("model"),
        lambda: TWO.assign(model=NAMES, judge_id=None),
        lambda: TWO.assign(model="gpt", model_id=NAMES),
        lambda: rows_of(TWO.assign(model=[{"name": name} for name in NAMES])),
        lambda: TWO.assign(model=NAMES, month=pd.Period("2026-01")),
        lambda: write_jsonl("log", rows_of(TWO[:1000]) + rows_of(TWO[1000:].assign(modelName="b"))),
    ],
)
def test_two_models_are_not_pooled(log):
    assert [group.verdict for group in calibrant.audit(log()).groups] == ["fail", "fail"]


def test_a_label_key_that_was_renamed_on_the_way():
    late = TWO[1000:].rename(columns={"correct": "isCorrect"})
    assert calibrant.audit(write_jsonl("log", rows_of(TWO[:1000]) + rows_of(late))).n == 2000


@pytest.mark.parametrize("threshold", [None, 0.99])
def test_unreadable_labels_above_the_threshold(threshold):
    confidence, correct = exactly((0.7, 9000, 6300), (0.99, 300, 297))
    report = calibrant.audit(
        confidence + [0.99] * 400, correct + ["partial"] * 400, threshold=threshold
    )
    assert report.accept_threshold is None


def test_a_backlog_behind_the_stated_chances():
    confidence, correct = exactly((0.6, 1000, 600), (0.95, 30, 10))
    table = {"confidence": confidence + [0.95] * 20_000, "correct": correct + [None] * 20_000}
    table["chance"] = [1] * 1000 + [0.5] * 20_030
    assert calibrant.audit(table, label_probability="chance").verdict == "fail"


def test_sparse_labels_that_stop_short_of_the_top():
    confidence, correct = exactly((0.92, 500, 460))
    report = calibrant.audit(confidence + [0.92] * 49_500 + [1.0] * 700, correct + [None] * 50_200)
    assert (report.verdict, report.accept_threshold) == ("inconclusive", None)


@pytest.mark.parametrize(("whole", "broken"), [(200, 50), (0, 400)])
def test_broken_lines_that_all_belong_to_one_judge(whole, broken):
    lines = ["a,x,0.99,1"] * 10_000 + ["b,x,0.99,1"] * whole + ["b,x, y,0.99,0"] * broken
    log = write("log.csv", "\n".join(["judge,note,confidence,correct", *lines]))
    assert calibrant.audit(log).verdict == "inconclusive"


@pytest.mark.parametrize(
    "other", [([0.99] * 1000, [1, None] * 500), exactly((1.0, 900, 890), (0.0, 100, 0))]
)
def test_a_sound_judge_does_not_vouch_for_another(other):
    confidence, correct = exactly((0.9, 1000, 900))
    table = {"judge": NAMES, "confidence": confidence + other[0], "correct": correct + other[1]}
    assert [group.verdict for group in calibrant.audit(table).groups] == ["pass", "inconclusive"]


def test_stray_quotes_that_swallow_rows():
    lines = ["0.9\t1\tx", '0.9\t1\t"open', "0.9\t0\ty", '0.9\t0\tclose"', "0.9\t1\tz"]
    with pytest.raises(CalibrantError, match=r"line 3: .* look like rows"):
        calibrant.audit(write("log.tsv", "\n".join(["confidence\tcorrect\tnote", *lines])))


def test_error_cells_in_a_workbook():
    book = openpyxl.Workbook()
    for row in (["confidence", "correct"], [0.9, True], [0.9, "#VALUE!"]):
        book.active.append(row)
    book.save("log.xlsx")
    assert [issue.value for issue in calibrant.audit("log.xlsx").data_quality_issues] == ["#VALUE!"]


def test_codes_are_not_numbers():
    table = {"confidence": [0.9] * 3, "guess": ["042", "3.10", True], "truth": ["42", "3.1", 1.0]}
    assert calibrant.audit(table, prediction="guess", label="truth").accuracy == pytest.approx(
        1 / 3
    )


def test_what_the_labels_table_knows_is_used():
    predictions = {"qid": np.arange(1000), "confidence": [0.92] * 1000, "n": [10] * 1000}
    labels = {
        "id": np.arange(1000)[::-1],
        "item_id": np.arange(1000) // 40,
        "correct": np.arange(1000) >= 80,
    }
    report = calibrant.audit(predictions, labels=labels, id="qid")
    assert (report.effective_n, report.reading["labels"][-5:]) == (25, "by id")
    counted = calibrant.audit(predictions, labels={"n_correct": [1] * 1000}, count="n")
    assert counted.accuracy == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("stated", "shown"), [(np.float32(0.8), "0.8 or above:"), (95, "0.95 or above (95 on")]
)
def test_the_threshold_is_printed_so_that_it_can_be_used(stated, shown):
    assert f"Accept answers at {shown}" in str(calibrant.audit(np.full(100, stated), [True] * 100))

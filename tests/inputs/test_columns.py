import json

import pytest
from logs import figures, records, write, write_csv, write_jsonl

import calibrant
from calibrant import CalibrantError

ROWS = records()
PREDICTIONS = [{"id": row["id"], "confidence": row["confidence"]} for row in ROWS]
LABELS = [{"id": row["id"], "correct": row["correct"]} for row in ROWS]


@pytest.mark.parametrize(
    ("columns", "by", "key"),
    [
        ({"LLM": "m"}, (), {"llm": "m"}),
        ({"model": "m", "Judge ID": "j"}, (), {"judge_id": "j"}),
        ({"model": "m", "grader": "j"}, "model", {"grader": "j", "model": "m"}),
        ({"model": "m"}, "Model", {"model": "m"}),
        (
            {"hard": True, "prompt_version": 2, "model_version": "b", "model_name": "m"},
            ["hard"],
            {"model_name": "m", "model_version": "b", "prompt_version": "2", "hard": "true"},
        ),
    ],
)
def test_what_splits_a_report(columns, by, key):
    assert calibrant.audit(write_jsonl("log.jsonl", records(**columns)), by=by).key == key


def test_a_missing_column_lists_those_found():
    with pytest.raises(
        CalibrantError, match=r"found: q, stated_confidence, ok\..*--confidence stated_"
    ):
        calibrant.audit(write("log.csv", "q;stated_confidence;ok\n1;0.5;1\n"))


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(CalibrantError, match="2 columns that could be 'correct'"):
        calibrant.audit(write("log.csv", "confidence,correct,correct\n0.5,1,0\n"))


@pytest.mark.parametrize(
    "labels",
    [
        lambda: write_jsonl("labels.jsonl", LABELS[::-1]),
        lambda: write_csv("labels.csv", [{"correct": row["correct"]} for row in ROWS]),
        lambda: write("labels.json", json.dumps([row["correct"] for row in ROWS])),
        lambda: LABELS[::-1],
    ],
)
def test_labels_kept_apart(labels):
    report = calibrant.audit(write_csv("log.csv", PREDICTIONS), labels=labels())
    assert figures(report) == figures(calibrant.audit(ROWS))


def test_a_join_by_id_accounts_for_every_row():
    labels = [*LABELS[:40], {"id": "stranger", "correct": True}]
    report = calibrant.audit(PREDICTIONS, labels=labels)
    assert (report.n, report.unlabelled) == (40, 20)
    assert "1 match no prediction" in report.reading["labels"]


def test_labels_for_each_judge():
    predictions = [row | {"judge": judge} for judge in "ab" for row in PREDICTIONS]
    labels = [row | {"judge": judge, "correct": judge == "a"} for judge in "ba" for row in LABELS]
    assert [g.accuracy for g in calibrant.audit(predictions, labels=labels).groups] == [1, 0]


@pytest.mark.parametrize(
    ("predictions", "labels", "message"),
    [
        (PREDICTIONS, [{"correct": True}] * 59, "60 predictions and 59 labels"),
        (PREDICTIONS, [*LABELS, LABELS[3]], "'r3' is repeated in the labels"),
        ([*PREDICTIONS, PREDICTIONS[3]], LABELS, "'r3' is repeated in the predictions"),
        (PREDICTIONS, [{"id": "x", "correct": True}], "No id"),
    ],
)
def test_a_join_that_could_mislabel_is_refused(predictions, labels, message):
    with pytest.raises(CalibrantError, match=message):
        calibrant.audit(predictions, labels=labels)


def test_a_broken_line_would_shift_a_join_by_position():
    log, labels = write("log.csv", "confidence\n0.5\n0,6\n0.7\n"), write("l.csv", "correct\n1\n0\n")
    with pytest.raises(CalibrantError, match="line 3"):
        calibrant.audit(log, labels=labels)

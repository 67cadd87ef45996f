from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import figures, records, simulated, write, write_csv, write_jsonl

import calibrant
from calibrant import CalibrantError

SPELLINGS = [
    lambda percent: percent / 100,
    lambda percent: f" {percent / 100} ",
    lambda percent: f"{percent}%",
    lambda percent: f"{percent},0 %",
    lambda percent: f"{percent / 100}".replace(".", ","),
    lambda percent: f"{percent / 100:e}",
]


@given(st.lists(st.tuples(st.integers(1, 99), st.sampled_from(SPELLINGS)), min_size=1))
def test_any_mix_of_spellings(cells):
    report = calibrant.audit([spell(percent) for percent, spell in cells], [True] * len(cells))
    plain = calibrant.audit([percent / 100 for percent, _ in cells], [True] * len(cells))
    assert figures(report) == figures(plain)


@pytest.mark.parametrize(
    "pair", ["true/false", "TRUE/FALSE", "1/0", "1.0/0.0", "Yes/No", "correct/incorrect", " y /n"]
)
def test_labels(pair):
    right, wrong = pair.split("/")
    report = calibrant.audit([0.5] * 3, [right, right, wrong])
    assert report.accuracy == pytest.approx(2 / 3)
    assert f"{right.strip()} as right and {wrong} as wrong" in report.reading["correct"]


def test_each_judge_has_its_own_scale():
    percent = [r | {"confidence": round(r["confidence"] * 100)} for r in records(judge="b")]
    report = calibrant.audit(records(judge="a") + percent)
    assert report.groups[0].ece == report.groups[1].ece
    assert "0 to 100 (60 rows)" in report.reading["confidence"]


@pytest.mark.parametrize(
    "ratings", [[1, 2, 3, 4, 5], [7, 8, 9, 10], [1, 1, 1, 2], [7.5] * 30 + [99]]
)
def test_a_rating_is_refused_until_its_scale_is_given(ratings):
    with pytest.raises(CalibrantError, match="--scale 1-5, --scale 1-10"):
        calibrant.audit(ratings, [True] * len(ratings))


def test_a_given_scale():
    report = calibrant.audit([1, 3, 5, 6], [0, 1, 1, 1], scale="1-5")
    assert report.thresholds.risk_coverage.threshold == (1, 0.5, 0)
    assert report.unusable_rows == 1


def test_a_fraction_among_percentages_is_not_guessed():
    [issue] = calibrant.audit([85, 90, 70, 0.85], [1, 1, 0, 1]).data_quality_issues
    assert (issue.value, "--scale 0-100" in issue.reason) == ("0.85", True)


@pytest.mark.parametrize(
    ("confidence", "message"),
    [(["high", "low"], "words, not numbers"), ([0, 1], "only 0 and 1"), ([None, None], "missing")],
)
def test_what_cannot_be_calibrated(confidence, message):
    with pytest.raises(CalibrantError, match=message):
        calibrant.audit(confidence, [True, False])


@pytest.mark.parametrize("save", [write_csv, write_jsonl])
@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("confidence", None, "missing"),
        ("confidence", "NA", "missing"),
        ("confidence", float("nan"), "not a number"),
        ("confidence", "about 0.9", "not a number"),
        ("confidence", True, "not a number"),
        ("confidence", float("inf"), "out of range"),
        ("confidence", 1.01, "out of range"),
        ("confidence", 85, "out of range"),
        ("confidence", "120%", "out of range"),
        ("confidence", -0.1, "out of range"),
        ("correct", "maybe", "neither"),
        ("correct", 0.5, "neither"),
        ("correct", float("nan"), "neither"),
    ],
)
def test_a_bad_value_is_left_out_and_listed(save, column, value, reason):
    rows = records()
    rows[6][column] = value
    report = calibrant.audit(save("log", rows))
    [issue] = report.data_quality_issues
    assert (issue.file, issue.id, issue.column) == ("log", "r6", column)
    assert issue.line == (8 if save is write_csv else 7)
    assert reason in issue.reason
    assert report.ece == calibrant.audit(rows[:6] + rows[7:]).ece


def test_the_list_is_bounded_but_the_count_is_not():
    report = calibrant.audit([0.5] + [np.nan] * 5000, [True] * 5001)
    assert (len(report.data_quality_issues), report.unusable_rows) == (1000, 5000)
    assert report.data_quality_issues[0].place == "index 1"


def test_a_totals_row_is_no_judge():
    rows = [*records(judge="a"), {"id": "", "judge": "Total", "confidence": 47.2, "correct": 45}]
    report = calibrant.audit(write_csv("log.csv", rows))
    assert (len(report.groups), report.unusable_rows) == (1, 1)


def test_prediction_against_label():
    pairs = [
        ("B\n", "b"),
        ("1.0", 1),
        ("yes", True),
        ("none", "None"),
        ("A", "B"),
        (None, "A"),
        ("A", ""),
    ]
    pairs.append(("9007199254740993", "9007199254740992"))
    rows = [{"confidence": 0.5, "judge": guess, "truth": truth} for guess, truth in pairs]
    report = calibrant.audit(rows, prediction="judge", label="truth")
    assert (report.n, report.unlabelled, report.unusable_rows) == (6, 1, 1)
    assert report.accuracy == pytest.approx(4 / 6)


def test_aggregated_rows_give_the_same_figures():
    rows = pd.DataFrame(dict(zip(("confidence", "correct"), simulated(9000), strict=True)))
    by_outcome = rows.value_counts().rename("n").reset_index()
    by_value = rows.groupby("confidence").correct.agg(n="size", correct="sum").reset_index()
    by_value["n"] = by_value.n.map("{:,}".format)
    expected = calibrant.audit(rows)
    for table in (by_outcome, by_value, by_value.rename(columns={"correct": "n_correct"})):
        report = calibrant.audit(table, count="n")
        assert (report.n, report.ece, report.thresholds) == (
            9000,
            expected.ece,
            expected.thresholds,
        )


@pytest.mark.parametrize("count", ["-1", "2.5", "many", "", "1.000"])
def test_an_unreadable_count_blocks_a_pass(count):
    text = f"confidence,correct,n\n0.9,1,9000\n0.9,0,1000\n0.9,0,{count}\n0.1,0,0\n"
    report = calibrant.audit(write("tally.csv", text), count="n")
    assert (report.verdict, report.n) == ("inconclusive", 10_000)
    assert [issue.line for issue in report.data_quality_issues] == [4]


@pytest.mark.parametrize(
    "spell",
    [
        datetime.isoformat,
        lambda t: t,
        lambda t: t.strftime("%Y-%m-%d"),
        lambda t: (t - timedelta(hours=13)).strftime("%Y-%m-%dT%H:%M:%S-13:00"),
        lambda t: t.strftime("%Y/%m/%d %H:%M"),
        lambda t: t.strftime("%d/%m/%Y %H:%M"),
        lambda t: t.strftime("%m/%d/%y %I:%M %p"),
        lambda t: t.strftime("%d.%m.%Y"),
        lambda t: t.strftime("%d %b %Y"),
        lambda t: t.strftime("%B %d, %Y"),
        lambda t: t.strftime("%Y%m%d"),
        datetime.timestamp,
        lambda t: int(t.timestamp() * 1000),
        lambda t: t.timestamp() / 86400 + 25569,
    ],
)
def test_a_window_of_time(spell):
    days = [datetime(2026, 3, day, 12, tzinfo=UTC) for day in range(1, 29)]
    rows = [row | {"at": spell(day)} for row, day in zip(records(28), days, strict=True)]
    for source in (write_csv("log.csv", rows), pd.DataFrame(rows)):
        report = calibrant.audit(source, time="at", since="2026-03-09")
        assert (report.n, report.rows) == (20, 20)


def test_a_span_back_from_now():
    now = datetime.now(UTC)
    rows = [
        row | {"timestamp": now - timedelta(days=day, hours=1)} for day, row in enumerate(records())
    ]
    rows[-1]["timestamp"] = "soon"
    report = calibrant.audit(rows, since="7d")
    assert (report.n, report.unusable_rows) == (7, 1)


def test_dates_that_could_be_read_both_ways_are_refused():
    with pytest.raises(CalibrantError, match="day or the month"):
        calibrant.audit(records(date="03/04/2026"), since="2026-03-20")

import numpy as np
import pytest
from logs import exactly, records, simulated

import calibrant


def hide(correct, where):
    return np.where(where, np.nan, correct)


@pytest.mark.parametrize("line", [0.9, 0.95, 0.99])
def test_labels_only_where_confidence_was_low(line):
    confidence, correct = simulated(20_000)
    report = calibrant.audit(confidence, hide(correct, confidence >= line), target_accuracy=0.6)
    assert (report.verdict, report.accept_threshold) == ("inconclusive", None)
    assert (report.blind_ranges[0].low, report.blind_ranges[0].high) == (line, 0.99)
    assert report.unusable_rows == 0
    assert report.bins[5].label_coverage == 1
    assert report.bins[9].label_coverage < 0.6


def test_an_escalation_line_among_continuous_confidences():
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.8, 1, 20_000)
    report = calibrant.audit(confidence, hide(rng.random(20_000) < confidence, confidence > 0.995))
    assert (report.verdict, report.accept_threshold) == ("inconclusive", None)


def test_a_random_sample_of_labels_can_pass():
    rng = np.random.default_rng(0)
    confidence = rng.beta(8, 1, 30_000)
    report = calibrant.audit(
        confidence, hide(rng.random(30_000) < confidence, rng.random(30_000) > 0.1)
    )
    assert report.verdict == "pass"
    assert report.accept_threshold is not None
    assert report.n + report.unlabelled == 30_000


def test_labelled_rows_stand_for_their_bin():
    confidence, correct = exactly((0.6, 500, 300), (0.95, 100, 70))
    report = calibrant.audit(confidence + [0.95] * 4400, correct + [None] * 4400)
    assert report.accuracy == pytest.approx(0.1 * 0.6 + 0.9 * 0.7)
    assert report.ece.value == pytest.approx(0.9 * 0.25)
    assert report.verdict == "fail"


def test_a_threshold_stays_above_a_blind_range():
    confidence, correct = exactly((0.99, 2000, 1985), (0.7, 100, 70))
    report = calibrant.audit(confidence + [0.85] * 30, correct + [None] * 30)
    assert report.accept_threshold == 0.99
    assert report.ece.high > calibrant.audit(confidence, correct).ece.high + 0.01


def test_rows_that_could_never_be_labelled_are_not_spoken_for():
    confidence, correct = exactly((0.95, 2000, 1900))
    table = {
        "confidence": confidence * 2,
        "correct": correct + [None] * 2000,
        "chance": [1] * 2000 + [0] * 2000,
    }
    report = calibrant.audit(table, label_probability="chance")
    assert (report.verdict, report.accept_threshold) == ("inconclusive", None)


def test_blank_may_mean_wrong():
    report = calibrant.audit([0.99] * 1000, ["yes", "yes", "yes", ""] * 250)
    assert (report.verdict, report.accept_threshold) == ("inconclusive", None)


def test_a_judge_without_labels_keeps_the_fleet_from_passing():
    waiting = [row | {"correct": None} for row in records(5, judge="new")]
    report = calibrant.audit(records(3000, judge="old") + waiting)
    assert [group.verdict for group in report.groups] == ["inconclusive", "pass"]
    assert report.verdict == "inconclusive"


@pytest.mark.parametrize(("column", "options"), [("item_id", {}), ("id", {}), ("q", {"item": "q"})])
def test_an_item_counts_once_however_often_it_repeats(column, options):
    confidence, correct = simulated(150)
    once = calibrant.audit(confidence, correct)
    table = {"confidence": confidence, "correct": correct, column: np.arange(150)}
    report = calibrant.audit({name: np.tile(v, 20) for name, v in table.items()}, **options)
    assert (report.n, report.effective_n) == (3000, pytest.approx(150))
    assert (report.ece.low, report.ece.high) == pytest.approx((once.ece.low, once.ece.high))
    assert report.auroc.low == pytest.approx(once.auroc.low)
    assert (report.verdict, report.accept_threshold) == (once.verdict, once.accept_threshold)


def test_judges_may_share_items():
    report = calibrant.audit(records(200, judge="a") + records(200, judge="b"))
    assert [group.effective_n for group in report.groups] == [200, 200]


@pytest.mark.parametrize(("bad", "verdict"), [(100, "pass"), (101, "inconclusive")])
def test_at_most_a_twentieth_may_be_unusable(bad, verdict):
    confidence, correct = exactly((0.95, 1900, 1805))
    report = calibrant.audit(confidence + [None] * bad, correct + [True] * bad)
    assert (report.verdict, report.accept_threshold) == (verdict, 0.95)


def test_unreadable_labels_could_hide_errors_from_the_threshold():
    report = calibrant.audit([0.99] * 1000, ["right"] * 800 + ["mistaken"] * 200)
    assert (report.verdict, report.accept_threshold) == ("inconclusive", None)

import dataclasses
import pickle

import numpy as np
import pytest
from logs import exactly, records, simulated

import calibrant
from calibrant import CalibrantError


def audit(*cells, **options):
    return calibrant.audit(*exactly(*cells), **options)


def flags(report):
    return {(flag.bin_range, flag.issue): flag.severity for flag in report.flagged_bins}


@pytest.mark.parametrize(
    ("cells", "risk", "verdict"),
    [
        ([(0.9, 1000, 900)], "high", "pass"),
        ([(0.9, 1000, 700)], "low", "fail"),
        ([(0.9, 20, 2)], "medium", "fail"),
        ([(0.9, 1000, 840)], "low", "inconclusive"),
        ([(0.9, 1000, 870)], "medium", "pass"),
        ([(0.9, 1000, 870)], "high", "inconclusive"),
        ([(0.9, 150, 131)], "low", "pass"),
        ([(0.9, 150, 131)], "medium", "inconclusive"),
        ([(0.99, 99, 98)], "low", "inconclusive"),
        ([(0.99, 100, 99)], "low", "pass"),
        ([(0.95, 5000, 4500)], "medium", "pass"),
    ],
)
def test_verdict(cells, risk, verdict):
    assert audit(*cells, risk=risk).verdict == verdict


def test_inconclusive_says_how_many_more_labels():
    report = audit((0.99, 60, 59))
    assert report.labels_needed >= 40
    assert audit((0.9, 1, 1)).labels_needed == 500
    assert audit((0.9, 5000, 4247)).labels_needed is None
    assert any("more labels" in reason for reason in report.reasons)


@pytest.mark.parametrize(
    ("cells", "calibration", "issue"),
    [
        ([(0.95, 100, 90)], "well-calibrated", "none"),
        ([(0.95, 100, 80)], "moderately miscalibrated", "overconfidence"),
        ([(0.95, 100, 79)], "severely miscalibrated", "overconfidence"),
        ([(0.6, 100, 70)], "moderately miscalibrated", "underconfidence"),
        ([(0.3, 100, 50), (0.9, 100, 70)], "severely miscalibrated", "mixed"),
    ],
)
def test_diagnosis(cells, calibration, issue):
    diagnosis = audit(*cells).diagnosis
    assert (diagnosis.calibration, diagnosis.primary_issue) == (calibration, issue)


def test_bins():
    bins = audit((0.95, 100, 90), (0.75, 100, 80), (0.55, 100, 51)).bins
    assert [bins[index].diagnosis for index in (9, 7, 5)] == [
        "overconfident",
        "underconfident",
        "well-calibrated",
    ]
    empty = bins[0]
    assert (empty.bin_range, empty.count, empty.accuracy, empty.gap) == ("0.0-0.1", 0, None, None)


def test_severity_follows_the_gap_unless_it_is_noise():
    report = audit(
        (0.95, 500, 350), (0.85, 500, 365), (0.75, 500, 345), (0.55, 3, 0), (0.15, 12, 4)
    )
    assert flags(report) == {
        ("0.9-1.0", "overconfidence"): "high",
        ("0.8-0.9", "overconfidence"): "medium",
        ("0.7-0.8", "overconfidence"): "low",
        ("0.5-0.6", "overconfidence"): "low",
        ("0.5-0.6", "low_sample_count"): "medium",
        ("0.1-0.2", "underconfidence"): "low",
    }
    assert report.diagnosis.worst_bin == "0.9-1.0"
    assert [(region.confidence_range, region.severity) for region in report.regions] == [
        ("0.1-0.2", "low"),
        ("0.5-0.6", "low"),
        ("0.7-1.0", "high"),
    ]


def test_the_floor_on_a_bin_is_settable():
    assert ("0.8-0.9", "low_sample_count") in flags(audit((0.9, 20, 18), min_bin_count=30))
    assert not flags(audit((0.9, 20, 18)))


@pytest.mark.parametrize(
    ("cells", "mandatory", "phrase"),
    [
        ([(0.9, 1000, 820)], False, "over the limit"),
        ([(0.9, 1000, 740)], True, "mandatory"),
        ([(0.95, 2000, 1900), (0.65, 60, 15)], False, "high severity at 0.6-0.7"),
        ([(0.1, 900, 90), (0.85, 900, 810), (0.91, 900, 730)], False, "Accuracy falls"),
    ],
)
def test_when_a_person_must_look(cells, mandatory, phrase):
    review = audit(*cells).review
    assert review.required
    assert review.mandatory == mandatory
    assert phrase in " ".join(review.reasons)


def test_a_sound_model_needs_no_review():
    report = audit((0.9, 1000, 900), (0.6, 1000, 600))
    assert not report.review.required
    assert report.recommendation.urgency == "none"
    assert "follows the diagonal" in report.diagnosis.curve_shape


def test_urgency_and_target_follow_risk():
    reports = [audit((0.9, 2000, 1600), risk=risk) for risk in ("low", "medium", "high")]
    assert [report.recommendation.urgency for report in reports] == ["low", "medium", "high"]
    assert [report.thresholds.target_accuracy for report in reports] == [0.8, 0.9, 0.95]


def test_thresholds():
    found = audit(
        (0.99, 400, 392), (0.9, 200, 168), (0.6, 400, 160), target_accuracy=0.92
    ).thresholds
    assert (found.accept, found.accept_coverage) == (0.99, 0.4)
    assert found.escalate_below == 0.9
    assert found.risk_coverage.coverage == pytest.approx([0.4, 0.6, 1])
    assert found.risk_coverage.risk == pytest.approx([0.02, 40 / 600, 0.28])


@pytest.mark.parametrize(
    ("cell", "why"),
    [((0.9, 20, 20), "at least 29"), ((0.9, 50, 47), "luck"), ((0.9, 500, 400), "80.0% right")],
)
def test_no_threshold_says_why(cell, why):
    report = audit(cell)
    assert report.accept_threshold is None
    assert why in report.thresholds.rationale


@pytest.mark.parametrize(
    ("threshold", "verdict"),
    [(0.95, "pass"), (0.8, "inconclusive"), (0.6, "fail"), (0.99, "inconclusive")],
)
def test_a_threshold_in_production_weighs_on_the_verdict(threshold, verdict):
    report = audit((0.95, 1000, 950), (0.8, 500, 400), (0.6, 500, 300), threshold=threshold)
    assert report.verdict == report.thresholds.tested.verdict == verdict
    assert report.accept_threshold == (threshold if verdict == "pass" else None)


@pytest.mark.parametrize(
    ("n", "warned", "directional", "small"),
    [
        (49, True, True, True),
        (50, False, True, True),
        (200, False, False, True),
        (500, False, False, False),
    ],
)
def test_sample_size_notes(n, warned, directional, small):
    report = calibrant.audit(*simulated(n))
    notes = " ".join(report.notes)
    assert (report.low_sample_warning, "directional" in notes, "Under 500" in notes) == (
        warned,
        directional,
        small,
    )


def test_undefined_figures_are_none():
    report = audit((0.9, 10, 10))
    assert (report.auroc, report.pearson, report.spearman) == (None, None, None)
    assert "share the bin 0.8-0.9" in " ".join(report.notes)
    assert "NaN" not in report.render("json")


def test_the_worst_group_decides_and_nothing_is_pooled():
    rows = records(2000, gap=0.1, judge="over") + records(2000, gap=-0.01, seed=1, judge="fine")
    report = calibrant.audit(rows)
    assert {g.key["judge"]: g.verdict for g in report.groups} == {"fine": "pass", "over": "fail"}
    assert report.verdict == "fail"
    assert report.reasons[0].startswith("over:")
    with pytest.raises(AttributeError, match=r"report\.groups"):
        _ = report.ece


def test_most_confidently_wrong():
    report = calibrant.audit([0.7, 0.99, 0.123456, 0.999999, 0.9], [0, 1, 0, 0, 0])
    assert [(row.confidence, row.place) for row in report.most_confidently_wrong] == [
        (0.999999, "index 3"),
        (0.9, "index 4"),
        (0.7, "index 0"),
        (0.123456, "index 2"),
    ]


def test_reports_are_frozen_repeatable_and_can_be_pickled():
    report = calibrant.audit(*simulated(300))
    assert report == calibrant.audit(*simulated(300)) == pickle.loads(pickle.dumps(report))
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.verdict = "pass"


@pytest.mark.parametrize(
    "option",
    [
        {"risk": "severe"},
        {"max_ece": np.nan},
        {"target_accuracy": 90},
        {"target_accuracy": 1},
        {"threshold": -0.1},
        {"bins": 10**9},
        {"bins_closed": "both"},
        {"min_bin_count": 0},
        {"scale": "5-1"},
        {"since": "03/04/2026"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(CalibrantError, match="--" + next(iter(option)).replace("_", "-")):
        calibrant.audit(*simulated(10), **option)

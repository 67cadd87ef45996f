"""The `model-report` and `judge-report` shapes, for pipelines that already expect them."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from calibrant.confidence.bins import highest
from calibrant.confidence.findings import Bin, Direction, GroupAudit
from calibrant.inputs.table import DataIssue
from calibrant.reports.report import plain
from calibrant.reports.wording import rounded_up

_DECIMALS = 4

Shape = Callable[[GroupAudit, Sequence[DataIssue]], dict[str, Any]]


def render(shape: Shape, groups: Sequence[GroupAudit], issues: Sequence[DataIssue]) -> str:
    """One JSON object on a line for each group."""
    objects = ({"key": g.key, "verdict": g.verdict, **shape(g, issues)} for g in groups)
    return "".join(json.dumps(_rounded(found), allow_nan=False) + "\n" for found in objects)


def model_report(group: GroupAudit, issues: Sequence[DataIssue]) -> dict[str, Any]:
    ece, diagnosis, bins = group.ece and group.ece.value, group.diagnosis, group.bins

    def regions(issue: Direction) -> list[dict[str, str]]:
        return [
            {"confidence_range": region.confidence_range, "severity": region.severity}
            for region in group.regions
            if region.issue == issue
        ]

    return {
        "summary": {
            "total_predictions": group.n,
            "accuracy": group.accuracy,
            "average_confidence": group.mean_confidence,
            "expected_calibration_error": ece,
            "ece_interpretation": diagnosis and diagnosis.calibration,
        },
        "bins": [
            {
                "bin_range": bin_.bin_range,
                "count": bin_.count,
                "average_confidence": bin_.average_confidence,
                "accuracy": _accuracy(bin_),
                "gap": bin_.gap,
                "diagnosis": bin_.diagnosis,
            }
            for bin_ in bins
        ],
        "overall_diagnosis": {
            "primary_issue": diagnosis and diagnosis.primary_issue,
            "worst_bin": diagnosis and diagnosis.worst_bin,
            "recalibration_recommendation": group.recommendation.text,
        },
        "ece": ece,
        "calibration_curve": {
            "bin_edges": [bin_.low for bin_ in bins] + [bin_.high for bin_ in bins[-1:]],
            "bin_centers": [_centre(bin_) for bin_ in bins],
            "accuracy_per_bin": [_accuracy(bin_) for bin_ in bins],
            "confidence_per_bin": [bin_.average_confidence for bin_ in bins],
        },
        "overconfidence_regions": regions("overconfidence"),
        "underconfidence_regions": regions("underconfidence"),
        "reliability_diagram_data": [
            {
                "bin_center": _centre(bin_),
                "confidence": bin_.average_confidence,
                "accuracy": _accuracy(bin_),
                "count": bin_.count,
            }
            for bin_ in bins
        ],
        "data_quality_issues": plain(issues),
        "low_sample_warning": group.low_sample_warning,
    }


def judge_report(group: GroupAudit, issues: Sequence[DataIssue]) -> dict[str, Any]:
    ece, thresholds, diagnosis = group.ece and group.ece.value, group.thresholds, group.diagnosis
    flags = [
        {
            "confidence_bin": f.bin_range,
            "issue": f.issue,
            "severity": f.severity,
            "detail": f.detail,
        }
        for f in group.flagged_bins
    ]
    severities = [flag.severity for flag in group.flagged_bins if flag.issue == "overconfidence"]
    accept = group.accept_threshold
    return {
        "calibration_curve": [
            {
                "confidence_bin": bin_.bin_range,
                "bin_center": _centre(bin_),
                "sample_count": bin_.count,
                "accuracy_in_bin": _accuracy(bin_),
                "average_confidence_in_bin": bin_.average_confidence,
            }
            for bin_ in group.bins
        ],
        "expected_calibration_error": ece,
        "maximum_calibration_error": group.mce,
        "confidence_accuracy_correlation": group.pearson,
        "overconfidence_score": group.overconfidence_score,
        "underconfidence_score": group.underconfidence_score,
        "reliability_diagram_description": diagnosis
        and f"{diagnosis.curve_shape} {diagnosis.falling_curve or ''}".strip(),
        "escalation_threshold_recommendation": {
            "low_confidence_threshold": thresholds and thresholds.escalate_below,
            "high_confidence_threshold": None if accept is None else rounded_up(accept, _DECIMALS),
            "rationale": f"{thresholds.summary} {thresholds.rationale}"
            if thresholds
            else group.summary,
        },
        "flagged_bins": flags,
        "ece": ece,
        "overconfidence_detection": {
            "flagged_bins": [flag for flag in flags if flag["issue"] == "overconfidence"],
            "severity": highest(severities) if severities else "none",
        },
        "data_quality_issues": plain(issues),
    }


SHAPES: dict[str, Shape] = {"model-report": model_report, "judge-report": judge_report}


def _accuracy(bin_: Bin) -> float | None:
    return bin_.accuracy.value if bin_.accuracy else None


def _centre(bin_: Bin) -> float:
    return (bin_.low + bin_.high) / 2


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_rounded(inner) for inner in value]
    return round(value, _DECIMALS) + 0.0 if isinstance(value, float) else value

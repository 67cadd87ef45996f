"""The answer in plain words: what was found, what to do next, and who must look."""

from collections.abc import Sequence

from calibrant.confidence.diagnosis import SEVERE_ECE, WEAK_AUROC, runs_backwards
from calibrant.confidence.doubts import Doubt
from calibrant.confidence.findings import Diagnosis, Flag, Recommendation, Review, Urgency
from calibrant.confidence.settings import AuditSettings
from calibrant.reports.verdict import SLACK, Risk, Verdict
from calibrant.reports.wording import percent, span
from calibrant.stats.estimate import Estimate, exceeds

_FAULTS = {
    "overconfidence": "overconfident",
    "underconfidence": "underconfident",
    "mixed": "miscalibrated both ways",
    "none": "off by more than the limit",
}
_URGENCIES: tuple[Urgency, ...] = ("low", "medium", "high", "critical")
_WHEN: dict[Risk, str] = {
    "low": "when convenient",
    "medium": "before the next release",
    "high": "now, and have a person check every answer until then",
}


def summarise(
    ece_verdict: Verdict,
    diagnosis: Diagnosis,
    ece: Estimate,
    auroc: Estimate | None,
    *,
    confidence: float,
    accuracy: float,
) -> str:
    figures = f"says {percent(confidence)} on average, is right {percent(accuracy)} of the time"
    if runs_backwards(auroc):
        return f"Backwards: it is surer of its wrong answers than of its right ones. It {figures}."
    fault, is_sound = _FAULTS[diagnosis.primary_issue], diagnosis.primary_issue == "none"
    if ece_verdict == "inconclusive":
        finding = f"Looks {'well calibrated' if is_sound else fault}, but the data cannot settle it"
    elif ece_verdict == "fail":
        finding = fault.capitalize()
    else:
        finding = "Well calibrated" if is_sound else f"Within the limit, though {fault}"
    if diagnosis.primary_issue == "mixed":
        figures += f", and is typically {ece.value * 100:.0f} points off"
    return f"{finding}: {figures}."


def explain_ece(ece: Estimate, settings: AuditSettings) -> str:
    limit, far_limit = settings.max_ece, SLACK[settings.risk] * settings.max_ece
    figure = f"Calibration error (ECE) is {ece.value:.3f}, 95% interval {span(ece)}"
    if exceeds(ece.low, limit):
        return f"{figure}: all of it is over the limit of {limit:g}."
    if exceeds(ece.value, limit):
        return f"{figure}: over the limit of {limit:g}, but that may be noise."
    if exceeds(ece.high, far_limit):
        return (
            f"{figure}: within the limit of {limit:g}, but at {settings.risk} risk the interval "
            f"must end by {far_limit:g}."
        )
    return f"{figure}: within the limit of {limit:g}."


def recommend(
    ece_verdict: Verdict,
    threshold_verdict: Verdict,
    diagnosis: Diagnosis,
    auroc: Estimate | None,
    doubts: Sequence[Doubt],
    labels_needed: int | None,
    risk: Risk,
) -> Recommendation:
    level = list(SLACK).index(risk)
    uninformative = auroc is not None and auroc.high < WEAK_AUROC
    if ece_verdict == "fail":
        urgency = _URGENCIES[level + (diagnosis.calibration == "severely miscalibrated")]
        if runs_backwards(auroc):
            step = (
                "Check that the column holds the confidence in the answer given, and not, say, "
                "the probability of 'yes'."
            )
        elif uninformative:
            step = (
                f"Change how confidence is obtained {_WHEN[risk]}. It hardly tells right answers "
                "from wrong ones, and recalibrating cannot add that."
            )
        else:
            step = f"Do not read this confidence as a probability. Recalibrate it {_WHEN[risk]}."
        return Recommendation(urgency, step)
    if threshold_verdict == "fail":
        step = f"Replace the threshold {_WHEN[risk]}. An audit without --threshold looks for one."
        return Recommendation(_URGENCIES[level + 1], step)
    if ece_verdict == threshold_verdict == "pass":
        caveat = " It hardly tells right answers from wrong ones, though." if uninformative else ""
        step = f"No recalibration is needed.{caveat} Audit again when the model or prompt changes."
        return Recommendation("none", step)

    if doubts:
        step = doubts[0].remedy
    elif labels_needed:
        step = f"Label about {labels_needed:,} more rows, picked at random, and audit again."
    elif ece_verdict == "pass":
        step = "Label more of the rows at or above the threshold, or raise it."
    else:
        step = "The error is too near the limit for more labels to settle it soon. Recalibrate."
    return Recommendation(_URGENCIES[level], step)


def call_for_review(
    ece: float, limit: float, diagnosis: Diagnosis, flags: Sequence[Flag]
) -> Review:
    reasons = []
    mandatory = exceeds(ece, SEVERE_ECE)
    if mandatory:
        reasons.append(f"ECE is over {SEVERE_ECE:g}, which makes review mandatory.")
    elif exceeds(ece, limit):
        reasons.append(f"ECE is over the limit of {limit:g}.")
    if severe := [
        f.bin_range for f in flags if (f.issue, f.severity) == ("overconfidence", "high")
    ]:
        reasons.append(f"Overconfidence is of high severity at {', '.join(severe)}.")
    if diagnosis.falling_curve:
        reasons.append(diagnosis.falling_curve)
    return Review(bool(reasons), mandatory, tuple(reasons))

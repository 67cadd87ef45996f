"""Naming what is wrong with a reliability curve."""

from collections.abc import Sequence
from itertools import groupby

from calibrant.confidence.bins import GAP, certain_gap
from calibrant.confidence.findings import Bin, Calibration, Diagnosis, PrimaryIssue
from calibrant.reports.wording import percent
from calibrant.stats.calibration import CalibrationError, Curve
from calibrant.stats.estimate import Estimate, exceeds
from calibrant.stats.ranking import clearest_fall

WELL_CALIBRATED_ECE, SEVERE_ECE = 0.05, 0.15
# Confidence whose AUROC is surely under this hardly tells right answers from wrong ones.
WEAK_AUROC = 0.6

_BACKWARDS = "The curve slopes the wrong way: the surer the answer, the less often it is right."
_SHAPES = {
    (): "follows the diagonal, as far as these labels can tell",
    ("over",): "runs below the diagonal: answers are right less often than claimed",
    ("under",): "runs above the diagonal: answers are right more often than claimed",
    ("under", "over"): "is flatter than the diagonal: low confidence is too low, and high too high",
    ("over", "under"): "is steeper than the diagonal: low confidence is too high, and high too low",
}


def diagnose(
    error: CalibrationError, curve: Curve, bins: Sequence[Bin], auroc: Estimate | None, floor: int
) -> Diagnosis:
    filled = [bin_ for bin_ in bins if bin_.count]
    worst = max(filled, key=lambda bin_: (bin_.count >= floor, abs(bin_.gap or 0)))
    calibration = _calibration(error.ece.value)
    return Diagnosis(
        calibration=calibration,
        primary_issue="none" if calibration == "well-calibrated" else _direction(error),
        worst_bin=worst.bin_range,
        curve_shape=_BACKWARDS if runs_backwards(auroc) else _shape(filled),
        falling_curve=_fall(curve, bins, auroc),
    )


def runs_backwards(auroc: Estimate | None) -> bool:
    return auroc is not None and auroc.high < 0.5


def _calibration(ece: float) -> Calibration:
    if exceeds(ece, SEVERE_ECE):
        return "severely miscalibrated"
    return "moderately miscalibrated" if exceeds(ece, WELL_CALIBRATED_ECE) else "well-calibrated"


def _direction(error: CalibrationError) -> PrimaryIssue:
    if error.overconfidence >= 2 * error.underconfidence:
        return "overconfidence"
    return "underconfidence" if error.underconfidence >= 2 * error.overconfidence else "mixed"


def _shape(filled: Sequence[Bin]) -> str:
    if len(filled) == 1:
        return f"Every answer is in the bin {filled[0].bin_range}, so the curve is a single point."
    off = [bin_ for bin_ in filled if certain_gap(bin_) and bin_.diagnosis != "well-calibrated"]
    sides = tuple(
        side for side, _ in groupby("over" if certain_gap(b) > 0 else "under" for b in off)
    )
    shape = _SHAPES.get(sides, "crosses the diagonal more than once")
    if not off:
        return f"The curve {shape}."
    furthest = max(off, key=lambda bin_: abs(certain_gap(bin_)))
    return f"The curve {shape}, most clearly in the bin {furthest.bin_range}."


def _fall(curve: Curve, bins: Sequence[Bin], auroc: Estimate | None) -> str | None:
    if auroc and runs_backwards(auroc):
        return f"Confidence runs against correctness (AUROC {auroc.value:.2f})."
    if fall := clearest_fall(curve.outcomes, at_least=GAP):
        before, after = (
            f"{percent(curve.outcomes.accuracy[index])} in the bin {bins[index].bin_range}"
            for index in (fall.lower, fall.upper)
        )
        return f"Accuracy falls as confidence rises: from {before} to {after}."
    return None

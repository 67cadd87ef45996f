"""The bins of one group, what is flagged in them, and the regions that they form."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from calibrant.confidence.findings import Bin, BinDiagnosis, Direction, Flag, Region, Severity
from calibrant.reports.wording import counted, percent
from calibrant.stats.arrays import Floats
from calibrant.stats.binning import Binning
from calibrant.stats.calibration import Curve
from calibrant.stats.estimate import Estimate, reaches
from calibrant.stats.shares import share_bounds

GAP, MEDIUM_GAP, HIGH_GAP = 0.05, 0.10, 0.20
_SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high")
_ISSUES: dict[str | None, Direction] = {
    "overconfident": "overconfidence",
    "underconfident": "underconfidence",
}


def range_name(low: float, high: float) -> str:
    return f"{round(low, 4)}-{round(high, 4)}"


def highest(severities: Iterable[Severity]) -> Severity:
    return max(severities, key=_SEVERITIES.index)


def make_bins(curve: Curve, traffic: Floats, binning: Binning) -> tuple[Bin, ...]:
    outcomes = curve.outcomes
    columns = (
        *(binning.edges[:-1], binning.edges[1:], curve.rows, traffic, curve.confidence, curve.gap),
        *(outcomes.accuracy, *share_bounds(outcomes.accuracy, outcomes.trials)),
    )
    bins = []
    for low, high, rows, total, confidence, gap, *accuracy in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        place = (range_name(low, high), low, high, round(rows), round(total))
        coverage = rows / total if total else None
        if not rows:
            bins.append(Bin(*place, coverage, None, None, None, None))
        else:
            bins.append(Bin(*place, coverage, confidence, Estimate(*accuracy), gap, _named(gap)))
    return tuple(bins)


def _named(gap: float) -> BinDiagnosis:
    if not reaches(abs(gap), GAP):
        return "well-calibrated"
    return "overconfident" if gap > 0 else "underconfident"


def certain_gap(bin_: Bin) -> float:
    """The part of the gap that lies outside the interval of accuracy, with its sign."""
    if bin_.accuracy is None or bin_.average_confidence is None:
        return 0.0
    confidence = bin_.average_confidence
    return confidence - min(max(confidence, bin_.accuracy.low), bin_.accuracy.high)


def flag_bins(bins: Sequence[Bin], effective_rows: Sequence[float], floor: int) -> Iterator[Flag]:
    all_traffic = sum(bin_.traffic for bin_ in bins)
    for bin_, rows in zip(bins, effective_rows, strict=True):
        is_thin = not reaches(rows, floor)
        if bin_.accuracy and bin_.diagnosis in _ISSUES:
            detail = (
                f"Says {percent(bin_.average_confidence)}, is right "
                f"{percent(bin_.accuracy.value)} of the time, over {counted(bin_.count, 'row')}"
                + ("." if certain_gap(bin_) else "; that may be noise.")
            )
            yield Flag(
                bin_.bin_range, _ISSUES[bin_.diagnosis], _gap_severity(bin_, is_thin), detail
            )
        if is_thin and bin_.traffic:
            worth = f", worth {rows:.1f} independent ones" if round(rows) < bin_.count else ""
            detail = f"Only {counted(bin_.count, 'labelled row')}{worth}; {floor} are wanted."
            severity = _shortfall_severity(1 - rows / floor, bin_.traffic / all_traffic)
            yield Flag(bin_.bin_range, "low_sample_count", severity, detail)


def _gap_severity(bin_: Bin, is_thin: bool) -> Severity:
    gap, certain = abs(bin_.gap or 0), abs(certain_gap(bin_))
    if reaches(gap, HIGH_GAP) and reaches(certain, GAP) and not is_thin:
        return "high"
    return "medium" if reaches(gap, MEDIUM_GAP) and certain else "low"


def _shortfall_severity(shortfall: float, share_of_traffic: float) -> Severity:
    """A nearly empty bin is serious only if much of the traffic lands in it."""
    if reaches(shortfall, 0.7) and share_of_traffic >= 0.1:
        return "high"
    return "medium" if reaches(shortfall, 0.5) else "low"


def merge_regions(bins: Sequence[Bin], flags: Iterable[Flag]) -> Iterator[Region]:
    severity = {(flag.bin_range, flag.issue): flag.severity for flag in flags}
    for issue, neighbours in groupby(bins, key=lambda bin_: _ISSUES.get(bin_.diagnosis)):
        if issue:
            run = list(neighbours)
            yield Region(
                range_name(run[0].low, run[-1].high),
                issue,
                highest(severity[bin_.bin_range, issue] for bin_ in run),
                sum(bin_.count for bin_ in run),
            )

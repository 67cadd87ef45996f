"""Flaws in the data that rule out a pass, and cautions about a small sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibrant.confidence.findings import Bin
from calibrant.inputs.groups import LoggedGroup
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE
from calibrant.reports.wording import counted, cut, percent
from calibrant.stats.coverage import BlindRange, Coverage
from calibrant.stats.estimate import exceeds, reaches

LOW_SAMPLE, ROWS_TO_PASS, ROWS_FOR_BINS, ROWS_ADVISED = 50, 100, 200, 500
_ROWS_ADVISED_IN_A_BIN = 100
_CROWDED_SHARE = 0.9


@dataclass(frozen=True, slots=True)
class Doubt:
    """A flaw that more labels of the same kind would not mend."""

    reason: str
    remedy: str
    spoils_threshold: bool


def find_doubts(group: LoggedGroup, coverage: Coverage) -> Iterator[Doubt]:
    if coverage.top_is_blind or exceeds(coverage.blind_share, MAX_UNUSABLE_SHARE):
        blind = coverage.blind[-1]
        if not coverage.top_is_blind:
            blind = max(coverage.blind, key=lambda found: found.rows)
        yield Doubt(
            f"No label speaks for the {counted(blind.rows, 'row')} with confidence "
            f"{_between(blind)}, so nothing can be claimed about them.",
            f"Label a random sample of the rows with confidence {_between(blind)}.",
            spoils_threshold=coverage.top_is_blind,
        )
    if exceeds(group.unusable_share, MAX_UNUSABLE_SHARE):
        yield Doubt(
            f"{group.unusable_share:.1%} of its rows may be unusable; a pass allows "
            f"{percent(MAX_UNUSABLE_SHARE)}.",
            "Mend the rows that were left out, and audit again.",
            exceeds(group.unusable_share - group.unrated_share, MAX_UNUSABLE_SHARE),
        )
    elif group.orphans >= ROWS_TO_PASS:
        yield Doubt(
            f"{counted(group.orphans, 'line')} are too broken to name a judge, and could be a "
            "whole judge that goes unaudited.",
            "Mend the lines that were left out, and audit again.",
            spoils_threshold=False,
        )
    if group.has_unknown_counts:
        yield Doubt(
            "A row with an unreadable count may stand for any number of answers.",
            "Mend the counts that were left out, and audit again.",
            spoils_threshold=True,
        )
    if group.blank_may_mean_wrong:
        yield Doubt(
            "Every label says 'right' and the others are blank, so a blank may mean 'wrong'.",
            "If blank means wrong, write false there; if not, remove the unlabelled rows.",
            spoils_threshold=True,
        )
    if group.only_decisions:
        yield Doubt(
            "Its confidence is only ever 0 or 1: decisions, with no degrees to calibrate.",
            "Log a probability for each answer or, if these are probabilities, pass --scale 0-1.",
            spoils_threshold=True,
        )


def _between(blind: BlindRange) -> str:
    return cut(blind.low) if blind.low == blind.high else f"{cut(blind.low)} to {cut(blind.high)}"


def sample_notes(effective_n: float, bins: Sequence[Bin], coverage: Coverage) -> Iterator[str]:
    n = sum(bin_.count for bin_ in bins)
    if round(effective_n) < n:
        yield (
            f"After repeats and weights, the {counted(n, 'labelled row')} are worth "
            f"{effective_n:,.0f} independent ones."
        )
    if not reaches(effective_n, LOW_SAMPLE):
        yield f"Under {LOW_SAMPLE} rows, every figure is unreliable and bins are only directional."
    elif not reaches(effective_n, ROWS_FOR_BINS):
        yield f"Under {ROWS_FOR_BINS} rows, bins are only directional."
    if not reaches(effective_n, ROWS_ADVISED):
        yield (
            f"Under {ROWS_ADVISED} rows, noise inflates ECE. A pass usually takes about 500 labels "
            "at medium risk and 1,000 or more at high risk."
        )
    filled = [bin_ for bin_ in bins if bin_.count]
    if small := sum(bin_.count < _ROWS_ADVISED_IN_A_BIN for bin_ in filled):
        yield (
            f"Bins with under {_ROWS_ADVISED_IN_A_BIN} rows ({small} of the {len(filled)} in use) "
            "have wide intervals."
        )
    busiest = max(bins, key=lambda bin_: bin_.traffic)
    if (share := busiest.traffic / coverage.traffic.sum()) >= _CROWDED_SHARE:
        yield (
            f"{percent(share)} of the rows share the bin {busiest.bin_range}, so the curve says "
            "little about other confidences."
        )
    if coverage.blind:
        yield (
            f"{percent(coverage.blind_share)} of the rows have confidences that no label speaks "
            "for. The figures leave them out, and the ECE interval allows for the worst."
        )

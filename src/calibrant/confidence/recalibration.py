"""Recalibrating one group: the map, what it did on held-out rows, and the thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibrant.confidence.advice import explain_ece
from calibrant.confidence.diagnosis import WEAK_AUROC
from calibrant.confidence.doubts import LOW_SAMPLE, ROWS_TO_PASS, find_doubts
from calibrant.confidence.findings import Thresholds
from calibrant.confidence.routing import GroupMap
from calibrant.confidence.settings import AuditSettings
from calibrant.confidence.thresholds import set_thresholds
from calibrant.inputs.groups import LoggedGroup
from calibrant.inputs.predictions import Part
from calibrant.reports.verdict import SLACK, Verdict, decide
from calibrant.stats.binning import Binning, coarse_bounds
from calibrant.stats.coverage import Coverage
from calibrant.stats.cross_validation import FOLDS, Folds, HeldOut, choose, held_out
from calibrant.stats.estimate import reaches
from calibrant.stats.maps import Map
from calibrant.stats.ranking import auroc
from calibrant.stats.tally import Tally

METHOD_NAMES = {
    "identity": "leaving it alone",
    "temperature": "a temperature map",
    "platt": "a Platt map",
    "isotonic": "an isotonic map",
}


@dataclass(frozen=True, slots=True)
class GroupRecalibration:
    key: dict[str, str | None]
    verdict: Verdict
    """On the corrected confidence."""
    summary: str
    reasons: tuple[str, ...]
    n: int = 0
    fitted: GroupMap | None = None
    held_out: HeldOut | None = None
    cross_validated_brier: dict[str, float] | None = None
    thresholds: Thresholds | None = None


def recalibrate_group(
    group: LoggedGroup,
    coverage: Coverage | None,
    by_item: Sequence[Part],
    settings: AuditSettings,
    column: str | None,
) -> GroupRecalibration:
    """`by_item` holds the group's folds if its items repeat.

    The thresholds are certified on the stated confidence. The fit has no say in which rows they
    accept, so their guarantee holds whatever it finds, and both can use every label.
    """
    if coverage is None:
        reason = "It has no labelled rows, so it is left out of the map and always escalated."
        return GroupRecalibration(group.key, "inconclusive", reason, (reason,))

    n, doubts = round(group.tally.rows.sum()), list(find_doubts(group, coverage))
    thresholds = set_thresholds(group, coverage, doubts, settings.target_accuracy)
    folds = _folds(group.tally, coverage.tally, by_item, settings.binning)
    enough = reaches(coverage.tally.overall.effective_rows[0], LOW_SAMPLE)
    result = held_out(folds, settings.binning) if enough else None
    choice = choose(folds, np.arange(FOLDS)[None])[0] if result else None
    fitted = GroupMap(
        group.key,
        choice.map if choice else Map("identity"),
        thresholds.accept,
        thresholds.escalate_below,
        settings.target_accuracy,
        (group.scale.low, group.scale.high),
        n,
        column,
    )
    reasons = [doubt.reason for doubt in doubts]
    verdict: Verdict = "inconclusive"
    if result is None:
        summary = f"Left alone: fitting and testing a map takes {LOW_SAMPLE} independent rows."
        reasons.append(summary)
    else:
        summary, after = _summarise(fitted.map, result), coverage.widen(result.ece_after)
        reasons.insert(0, f"On held-out rows, with the map: {explain_ece(after, settings)}")
        if (ranking := auroc(coverage.tally)) and ranking.high < WEAK_AUROC:
            summary += " It hardly tells right answers from wrong ones, which no map can mend."
        if too_few := result.rows < ROWS_TO_PASS:
            reasons.append(f"A pass takes {ROWS_TO_PASS} held-out rows; there are {result.rows}.")
        verdict = decide(
            after, settings.max_ece, slack=SLACK[settings.risk], in_doubt=too_few or bool(doubts)
        )
    scores = choice.brier if choice else None
    return GroupRecalibration(
        group.key, verdict, summary, tuple(reasons), n, fitted, result, scores, thresholds
    )


def _summarise(chosen: Map, result: HeldOut) -> str:
    before, after = result.ece_before.value, result.ece_after.value
    if chosen.method == "identity":
        return f"Leave it alone: no map does better beyond noise. Held-out ECE is {before:.3f}."
    name = METHOD_NAMES[chosen.method]
    return f"{name[0].upper()}{name[1:]} takes held-out ECE from {before:.3f} to {after:.3f}."


def _folds(unweighted: Tally, weighted: Tally, by_item: Sequence[Part], binning: Binning) -> Folds:
    bounds = coarse_bounds(weighted, binning)
    coarse = weighted.merged(bounds)
    if not by_item:
        return Folds.at_random(coarse)
    weight, sums = weighted.mass / unweighted.mass, np.zeros((FOLDS, 4, len(coarse.confidence)))
    for part in by_item:
        at = weighted.confidence.searchsorted(part.tally.confidence)
        sums[int(part.name)] = (
            part.tally.reweighted(weight[at]).between(at.searchsorted(bounds)).columns
        )
    return Folds(coarse.confidence, sums)

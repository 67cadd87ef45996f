"""From what confidence up answers may go unchecked, and under what they go to a person."""

from collections.abc import Sequence

import numpy as np

from calibrant.confidence.doubts import Doubt
from calibrant.confidence.findings import RiskCoverage, Thresholds, ThresholdTest
from calibrant.inputs.groups import LoggedGroup
from calibrant.inputs.scale import UNIT, Scale
from calibrant.reports.verdict import decide
from calibrant.reports.wording import counted, cut, exact_percent, percent
from calibrant.stats.coverage import Coverage
from calibrant.stats.estimate import ALPHA, TOLERANCE, Estimate
from calibrant.stats.shares import share_estimate
from calibrant.stats.thresholds import (
    Cuts,
    candidate_cuts,
    counting_as_wrong,
    fewest_rows_to_certify,
    first_confidence_reaching,
    lowest_certified_cut,
)

_GUARANTEE = "with 95% confidence, on average over those answers, for traffic like this"


def set_thresholds(
    group: LoggedGroup,
    coverage: Coverage,
    doubts: Sequence[Doubt],
    target: float,
    tested: float | None = None,
) -> Thresholds:
    """Find the accept threshold, or test the one given."""
    spoilt_by = next((doubt.reason for doubt in doubts if doubt.spoils_threshold), None)
    cuts = candidate_cuts(coverage.tally)
    at_worst = _at_worst(cuts, group, coverage)
    shares = cuts.coverage * (1 - coverage.blind_share)
    test = accept = share = accuracy = None
    if tested is not None:
        test, summary, rationale = _test(group, coverage, tested, target, spoilt_by)
        if test.verdict == "pass" and test.accuracy:
            accept, share, accuracy = tested, test.coverage, test.accuracy.value
    elif spoilt_by:
        summary, rationale = "No confidence is shown to be safe to accept unchecked.", spoilt_by
    elif (index := lowest_certified_cut(at_worst, target, above=coverage.highest_blind)) is None:
        summary = f"No confidence is shown to be {exact_percent(target)} right: check every answer."
        rationale = _why_none(at_worst, target)
        if at_worst is not cuts:
            rationale += " Rows with an unreadable label count as wrong here."
    else:
        accept, share = float(cuts.threshold[index]), float(shares[index])
        accuracy = float(cuts.accepted.accuracy[index])
        summary = (
            f"Accept answers at {cut(accept)} or above{_as_logged(accept, group.scale)}: "
            f"{percent(share)} of them, at least {exact_percent(target)} right."
        )
        rationale = (
            f"Answers at {cut(accept)} or above were {accuracy:.1%} right here. They meet the "
            f"target {_GUARANTEE}."
        )

    escalate_below, why_escalate = _low_threshold(coverage, target, accept)
    curve = (cuts.threshold, shares, 1 - cuts.accepted.accuracy)
    return Thresholds(
        target_accuracy=target,
        accept=accept,
        accept_coverage=share,
        accept_accuracy=accuracy,
        escalate_below=escalate_below,
        summary=summary,
        rationale=f"{rationale} {why_escalate}",
        tested=test,
        risk_coverage=RiskCoverage(*(tuple(column.tolist()) for column in curve)),
    )


def _at_worst(cuts: Cuts, group: LoggedGroup, coverage: Coverage) -> Cuts:
    """A threshold accepts rows whose label is unreadable too, and they may all be wrong."""
    unreadable = group.unreadable
    if not len(unreadable.rows):
        return cuts
    return counting_as_wrong(cuts, coverage.tally, unreadable.confidence, unreadable.rows)


def _as_logged(confidence: float, scale: Scale) -> str:
    value = scale.low + confidence * (scale.high - scale.low)
    return "" if scale == UNIT else f" ({value:.10g} on the log's scale of {scale})"


def _why_none(cuts: Cuts, target: float) -> str:
    fewest, rows = fewest_rows_to_certify(target), cuts.accepted.effective_rows
    if rows[-1] < fewest:
        return f"Showing {exact_percent(target)} takes at least {fewest} labelled rows, all right."
    best = int(np.where(rows >= fewest, cuts.accepted.accuracy, -1).argmax())
    accuracy = cuts.accepted.accuracy[best]
    found = f"At best, answers at {cut(cuts.threshold[best])} or above were {accuracy:.1%} right"
    if accuracy <= target:
        return f"{found}."
    return f"{found}, but {counted(rows[best], 'row')} cannot rule out luck; more labels may."


def _test(
    group: LoggedGroup, coverage: Coverage, threshold: float, target: float, spoilt_by: str | None
) -> tuple[ThresholdTest, str, str]:
    tally, name = coverage.tally, f"The threshold {threshold:.10g}"
    start = np.searchsorted(tally.confidence, threshold - TOLERANCE * min(1, 1 - threshold))
    accepted = tally.between(np.array([start, len(tally.confidence)]))
    if not accepted.mass[0]:
        why = "No labelled row is at or above it."
        return ThresholdTest(threshold, 0.0, None, "inconclusive"), f"{name} is untested.", why

    if coverage.highest_blind >= threshold:
        spoilt_by = spoilt_by or "It accepts confidences that no label speaks for."
    accuracy = share_estimate(float(accepted.accuracy[0]), float(accepted.trials[0]), tail=ALPHA)
    worst = _at_worst(Cuts(np.array([threshold]), np.ones(1), accepted), group, coverage).accepted
    floor = share_estimate(float(worst.accuracy[0]), float(worst.trials[0]), tail=ALPHA).low
    accuracy = Estimate(accuracy.value, floor, accuracy.high)
    error = Estimate(1 - accuracy.value, 1 - accuracy.high, 1 - floor)
    verdict = decide(error, 1 - target, slack=1, in_doubt=spoilt_by is not None)
    share = float(accepted.mass[0]) / tally.total * (1 - coverage.blind_share)
    outcome = {"pass": "holds", "fail": "does not hold", "inconclusive": "is not shown to hold"}
    summary = (
        f"{name} {outcome[verdict]}: it accepts {percent(share)} of answers, and they are "
        f"{accuracy.value:.1%} right against a target of {exact_percent(target)}."
    )
    bounds = f"Their accuracy is at least {accuracy.low:.1%}, {_GUARANTEE}."
    return ThresholdTest(threshold, share, accuracy, verdict), summary, spoilt_by or bounds


def _low_threshold(coverage: Coverage, target: float, accept: float | None) -> tuple[float, str]:
    """Under it, answers are wrong over twice as often as the target allows. An estimate."""
    floor = max(target / 2, 1 - 2 * (1 - target))
    reached = first_confidence_reaching(coverage.tally, floor)
    rate = f"right less than {exact_percent(round(floor, 6))} of the time"
    if reached is None and accept is None:
        return 1.0, f"At every confidence, answers are {rate}: send them all to a person."
    low = min(value for value in (reached, accept) if value is not None)
    if low <= coverage.tally.confidence[0]:
        return low, f"Send any under {cut(low)} to a person; none was labelled here."
    return low, f"Send those under {cut(low)} straight to a person: they are {rate}."

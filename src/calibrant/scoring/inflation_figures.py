"""Every figure about one judge's scores."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.scored_groups import ScoredGroup
from calibrant.scoring.inflation_findings import (
    CategoryError,
    Correction,
    Crowding,
    Distributions,
    Errors,
    GroupInflation,
)
from calibrant.scoring.inflation_settings import Limits
from calibrant.scoring.inflation_verdict import with_verdict
from calibrant.scoring.sampling import Drawn, as_drawn
from calibrant.stats import agreement
from calibrant.stats.arrays import Floats
from calibrant.stats.estimate import ALPHA, TOLERANCE, Estimate, exceeds
from calibrant.stats.pairs import Pairs, clipped, magnitude
from calibrant.stats.score_maps import CrossFit, cross_fit
from calibrant.stats.true_mean import judged_mean

# An alarm takes this much more of the judge's scores than of people's, and a third of it for sure.
_CROWDED = 0.15


def measure_group(
    group: ScoredGroup, scale: ScoreScale, limits: Limits, *, weights_known: bool = False
) -> tuple[GroupInflation, Drawn | None]:
    counts = GroupInflation(group.key, group.pairs.rows, group.unlabelled.rows, group.unusable)
    if not counts.n:
        return counts, None
    drawn = as_drawn(
        group.pairs,
        group.unlabelled,
        scale,
        limits.sampling,
        weights_known=weights_known,
        category=group.category,
    )
    pairs, fit = drawn.pairs, cross_fit(drawn.pairs)
    unchanged = _errors(pairs, pairs.judge)
    found = replace(
        counts,
        effective_n=pairs.effective_items,
        bias=drawn.bias,
        mae=unchanged.mae,
        rmse=unchanged.rmse,
        share_inflated=pairs.mean(pairs.error >= 1 - TOLERANCE),
        share_deflated=pairs.mean(pairs.error <= TOLERANCE - 1),
        pearson=agreement.correlation(pairs, pairs.judge, pairs.human),
        spearman=agreement.spearman(pairs),
        weighted_kappa=agreement.weighted_kappa(pairs),
        people=agreement.peoples_agreement(group.ratings),
        judge_mean=judged_mean(pairs, group.unlabelled)[0],
        corrected_mean=_with_unscored(drawn.corrected_mean, group),
        unchecked_share=drawn.unchecked_share,
        unchecked_categories=_unchecked_categories(group),
        sampling=drawn.design,
        labels_worth=_worth(drawn, scale) if counts.unlabelled else None,
        distributions=_distributions(pairs, scale),
        crowding=() if scale.is_pass_fail else tuple(_crowding(pairs, scale)),
        categories=tuple(_categories(group, pairs, scale, limits)),
        length_effect=agreement.length_effect(
            pairs, group.length, scale.step_of(pairs.human), scale.range
        ),
        worst_rows=group.worst_rows,
    )
    found = (
        _with_rates(found, pairs)
        if scale.is_pass_fail
        else replace(found, signal=_signal(fit, scale))
    )
    found = replace(found, has_signal=bool(found.signal and found.signal.low > 0))
    found = replace(found, correction=_correction(found, unchanged, fit, limits))
    return with_verdict(found, group, scale, limits), drawn


def _with_unscored(mean: Estimate, group: ScoredGroup) -> Estimate:
    """Rows that the judge failed on are seldom typical, and people's scores show how."""
    scores, count = group.unscored_labels
    if not count.sum():
        return mean
    share = group.unusable / (group.unusable + group.pairs.rows + group.unlabelled.rows)
    move = share * (float(scores @ count / count.sum()) - mean.value)
    return Estimate(mean.value + move, mean.low + min(move, 0), mean.high + max(move, 0))


def _unchecked_categories(group: ScoredGroup) -> tuple[str | None, ...]:
    """Those with no label, the largest first."""
    if (others := group.unlabelled.category) is None:
        return ()
    rows = np.bincount(others, group.unlabelled.count, len(group.categories))
    rows[group.category] = 0
    return tuple(
        group.categories[at] for at in np.argsort(-rows)[: np.count_nonzero(rows)].tolist()
    )


def _errors(pairs: Pairs, scores: Floats) -> Errors:
    error = scores - pairs.human
    return Errors(
        pairs.mean(error), pairs.mean(np.abs(error)), math.sqrt(pairs.mean(error * error))
    )


def _with_rates(found: GroupInflation, pairs: Pairs) -> GroupInflation:
    """On pass/fail, any constant answer has error rates that add up to 1."""
    failed, passed = pairs[pairs.human == 0], pairs[pairs.human == 1]
    false_pass = failed.rate(failed.judge) if failed.rows else None
    false_fail = passed.rate(1 - passed.judge) if passed.rows else None
    signal = None
    if false_pass and false_fail:
        rates, value = (false_pass, false_fail), 1 - false_pass.value - false_fail.value
        below = math.hypot(*(rate.high - rate.value for rate in rates))
        above = math.hypot(*(rate.value - rate.low for rate in rates))
        signal = Estimate(value, value - below, value + above)
    return replace(
        found,
        false_pass_rate=false_pass,
        false_fail_rate=false_fail,
        human_passes=passed.rows,
        signal=signal,
    )


def _signal(fit: CrossFit, scale: ScoreScale) -> Estimate:
    """The judge gets its better chance: as it is, or corrected."""
    pairs = fit.pairs
    baseline = np.abs(fit.median - pairs.human)
    gain = max(
        (baseline - np.abs(s - pairs.human) for s in (pairs.judge, fit.corrected)), key=pairs.mean
    )
    value = pairs.mean(gain)
    half = pairs.margin(pairs.moments(gain - value)[0], scale.range, ALPHA / 2)
    return Estimate(value, value - half, value + half)


def _correction(
    found: GroupInflation, unchanged: Errors, fit: CrossFit, limits: Limits
) -> Correction:
    corrected = _errors(fit.pairs, fit.corrected)
    is_biased = (
        found.bias and exceeds(abs(found.bias.value), limits.max_bias) and magnitude(found.bias).low
    )
    helps = is_biased and corrected.mae < unchanged.mae and corrected.rmse < unchanged.rmse
    return Correction(
        "no_signal" if not found.has_signal else "correct" if helps else "leave_alone",
        unchanged,
        corrected,
        _errors(fit.pairs, fit.median),
        fit.map,
    )


def _worth(drawn: Drawn, scale: ScoreScale) -> float | None:
    if drawn.design not in ("random", "known-probabilities"):
        return None
    alone, helped = drawn.pairs.estimate(drawn.pairs.human, scale.range), drawn.corrected_mean
    alone = clipped(alone, scale.low, scale.high)
    return ((alone.high - alone.low) / (helped.high - helped.low)) ** 2


def _distributions(pairs: Pairs, scale: ScoreScale) -> Distributions:
    size = len(scale.steps)
    cell = scale.step_of(pairs.human) * size + scale.step_of(pairs.judge)
    shares, rows = (
        np.bincount(cell, by, size**2).reshape(size, size) for by in (pairs.share, pairs.count)
    )
    return Distributions(
        scale.steps,
        tuple(shares.sum(axis=0).tolist()),
        tuple(shares.sum(axis=1).tolist()),
        agreement.shift(pairs),
        tuple(map(tuple, rows.astype(int).tolist())),
    )


def _crowding(pairs: Pairs, scale: ScoreScale) -> Iterator[Crowding]:
    def within(where: Literal["top", "middle"], low: float, high: float) -> Crowding:
        judge, human = (
            (s >= low - TOLERANCE) & (s <= high + TOLERANCE) for s in (pairs.judge, pairs.human)
        )
        more = pairs.estimate(judge.astype(float) - human, span=1)
        if scale.range > 1:
            low, high = math.ceil(low), math.floor(high)
        scores = f"{low:g} to {high:g}" if low < high else f"{high:g}"
        alarm = more.value >= _CROWDED and more.low > _CROWDED / 3
        return Crowding(where, scores, pairs.mean(judge), pairs.mean(human), alarm)

    eighth, middle = scale.range / 8, (scale.low + scale.high) / 2
    tops = (within("top", scale.high - reach, scale.high) for reach in (eighth, 2 * eighth))
    yield max(tops, key=lambda top: top.judge - top.human)
    reach = max(eighth, 0.5) if scale.range > 1 else eighth
    yield within("middle", middle - reach, middle + reach)


def _categories(
    group: ScoredGroup, pairs: Pairs, scale: ScoreScale, limits: Limits
) -> Iterator[CategoryError]:
    sizes = np.bincount(group.category)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return
    order = np.argsort(group.category.astype(np.uint16), kind="stable")
    for at, members in zip(
        present.tolist(), np.split(order, sizes[present].cumsum()[:-1]), strict=True
    ):
        own = pairs[members]
        bias = own.estimate(own.error, scale.range, ALPHA / 2 / len(present))
        bias = clipped(bias, -scale.range, scale.range)
        beyond = exceeds(magnitude(bias).low, limits.max_bias)
        yield CategoryError(
            group.categories[at], own.rows, bias, own.mean(np.abs(own.error)), beyond
        )

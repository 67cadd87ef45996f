"""How the labelled rows were drawn, which decides their weights and the estimator of the mean."""

import math
from dataclasses import dataclass, replace

import numpy as np

from calibrant.inputs.score_scale import ScoreScale
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE
from calibrant.scoring.inflation_findings import Design
from calibrant.scoring.inflation_settings import Sampling
from calibrant.stats.arrays import Floats, Indices
from calibrant.stats.estimate import Estimate
from calibrant.stats.pairs import Pairs, clipped, levels_of
from calibrant.stats.true_mean import (
    Unlabelled,
    judged_mean,
    prediction_powered,
    rogan_gladen,
    tilt_towards,
    unmixed,
)

# Each of the two tests takes about 1 random sample in 200 for something else.
_FARTHEST_MEAN, _FARTHEST_SHARE = 2.8, 1.6
_FARTHEST_CATEGORY = 3.5
_FEWEST_IN_A_CLASS = 5
_MOST_CLASSES = 11


@dataclass(frozen=True)
class Drawn:
    design: Design
    corrected_mean: Estimate
    bias: Estimate
    pairs: Pairs
    """Weighted up to the traffic."""
    judge_weights: Floats | None = None
    """For each of the scale's steps."""
    tilt: float = 0.0
    unchecked_share: float = 0.0
    """Of the rows: those that no label stands for."""

    def weighted(self, pairs: Pairs, scale: ScoreScale) -> Pairs:
        return _weighted(pairs, scale, self.judge_weights, self.tilt)


def as_drawn(
    pairs: Pairs,
    rest: Unlabelled,
    scale: ScoreScale,
    sampling: Sampling,
    *,
    weights_known: bool,
    category: Indices | None = None,
) -> Drawn:
    if weights_known:
        return _powered_but_blind(
            "known-probabilities", pairs, rest, scale, _unaccounted(pairs, rest)
        )
    if not rest.rows:  # nothing shows what the traffic is like, so these rows are the traffic
        rates_hold = sampling == "by-human-score" and scale.is_pass_fail
        return _powered(
            "random" if sampling in ("auto", "random") or rates_hold else "unknown",
            pairs,
            rest,
            scale,
        )
    if sampling == "by-human-score" or (
        sampling == "auto" and _is_balanced(pairs.human_levels[1], pairs.count)
    ):
        return _by_human_score(pairs, rest, scale)
    if sampling == "by-judge-score":
        return _by_judge_score(pairs, rest, scale)
    drawn = _powered("random", pairs, rest, scale)
    if (
        category is not None
        and rest.category is not None
        and _differ(pairs, category, rest, rest.category)
    ):
        weights, unchecked = _strata(category, pairs.count, rest.category, rest.count)
        drawn = _powered_but_blind(
            "by-category", replace(pairs, weight=weights[category]), rest, scale, unchecked
        )
    if (
        sampling == "random"
        or drawn.unchecked_share > MAX_UNUSABLE_SHARE
        or _looks_like(drawn.pairs, rest)
    ):
        return drawn
    one = _by_judge_score(pairs, rest, scale)
    if _is_balanced(pairs.judge_levels[1], pairs.count):
        return one
    other = _by_human_score(pairs, rest, scale)
    mean, bias = _hull(one.corrected_mean, other.corrected_mean), _hull(one.bias, other.bias)
    return replace(one, design="unknown", corrected_mean=mean, bias=bias)


def _unaccounted(pairs: Pairs, rest: Unlabelled) -> float:
    """The share of the rows by which the weights surely fall short of them."""
    reach = pairs.count @ pairs.weight + 3 * math.sqrt(pairs.count @ pairs.weight**2)
    return max(0.0, 1 - float(reach) / (pairs.rows + rest.rows))


def _differ(pairs: Pairs, category: Indices, rest: Unlabelled, others: Indices) -> bool:
    """Whether some category surely has more or fewer labels than its share of the rows."""
    size = max(category.max(), others.max()) + 1
    labelled, unlabelled = (
        np.bincount(category, pairs.count, size),
        np.bincount(others, rest.count, size),
    )
    share = (labelled + unlabelled) / (pairs.rows + rest.rows)
    noise = np.sqrt(
        share * (1 - share) * (1 / pairs.effective_items + rest.design_effect / rest.rows)
    )
    gap = np.abs(labelled / pairs.rows - unlabelled / rest.rows)
    return bool((gap > np.maximum(_FARTHEST_CATEGORY * noise, MAX_UNUSABLE_SHARE)).any())


def _strata(
    labelled: Indices, count: Floats, others: Indices, other_count: Floats
) -> tuple[Floats, float]:
    """A label's weight in each stratum, and the share of the rows in strata with no label."""
    size = max(labelled.max(), others.max()) + 1
    labels, unlabelled = np.bincount(labelled, count, size), np.bincount(others, other_count, size)
    rows = labels + unlabelled
    return rows / np.maximum(labels, 1), float(unlabelled[labels == 0].sum() / rows.sum())


def _is_balanced(level: Indices, count: Floats) -> bool:
    """Equal classes, give or take a row that was lost."""
    rows = np.bincount(level, count)
    is_even = np.ptp(rows) <= max(1, 0.04 * rows.mean())
    return bool(1 < len(rows) <= _MOST_CLASSES and rows.min() >= _FEWEST_IN_A_CLASS and is_even)


def _looks_like(pairs: Pairs, rest: Unlabelled) -> bool:
    """Whether the judge scores the labelled rows as it does the others."""
    mean, variance = pairs.mean(pairs.judge), judged_mean(pairs, rest)[1]
    if variance <= 0:
        return True
    own = max(pairs.moments(pairs.judge - mean)[0] / variance, 1 / pairs.rows)
    noise = math.sqrt(own + rest.design_effect / rest.rows)
    level = levels_of(np.append(pairs.judge, rest.score))[1]
    gaps = np.bincount(level, np.append(pairs.share, -rest.count / rest.rows)).cumsum()
    return bool(
        abs(mean - rest.mean) <= _FARTHEST_MEAN * noise * math.sqrt(variance)
        and np.abs(gaps).max() <= _FARTHEST_SHARE * noise
    )


def _powered(design: Design, pairs: Pairs, rest: Unlabelled, scale: ScoreScale) -> Drawn:
    mean = prediction_powered(pairs, rest, scale.low, scale.high)
    bias = clipped(pairs.estimate(pairs.error, scale.range), -scale.range, scale.range)
    return Drawn(design, mean, bias, pairs)


def _by_judge_score(pairs: Pairs, rest: Unlabelled, scale: ScoreScale) -> Drawn:
    weights, unchecked = _strata(
        scale.step_of(pairs.judge), pairs.count, scale.step_of(rest.score), rest.count
    )
    found = _powered_but_blind(
        "by-judge-score", _weighted(pairs, scale, weights, 0), rest, scale, unchecked
    )
    return replace(found, judge_weights=weights)


def _by_human_score(pairs: Pairs, rest: Unlabelled, scale: ScoreScale) -> Drawn:
    mean, judged = rogan_gladen(pairs, rest, scale.low, scale.high), judged_mean(pairs, rest)[0]
    if not scale.is_pass_fail:  # the judge may treat one level quite unlike its neighbours
        draws = np.quantile(unmixed(pairs, rest, scale.step_of), [0.025, 0.25, 0.75, 0.975])
        low, likely_low, likely_high, high = draws.tolist()
        mean = _hull(Estimate(min(max(mean.value, likely_low), likely_high), low, high), mean)
    bias = Estimate(judged - mean.value, judged - mean.high, judged - mean.low)
    tilt = tilt_towards(pairs, mean.value)
    return Drawn("by-human-score", mean, bias, _weighted(pairs, scale, None, tilt), tilt=tilt)


def _weighted(pairs: Pairs, scale: ScoreScale, by_judge: Floats | None, tilt: float) -> Pairs:
    if by_judge is not None:
        return replace(pairs, weight=by_judge[scale.step_of(pairs.judge)])
    return replace(pairs, weight=np.exp(tilt * (pairs.human - scale.low))) if tilt else pairs


def _hull(first: Estimate, second: Estimate) -> Estimate:
    return Estimate(first.value, min(first.low, second.low), max(first.high, second.high))


def _powered_but_blind(
    design: Design, pairs: Pairs, rest: Unlabelled, scale: ScoreScale, share: float
) -> Drawn:
    """On the `share` of the rows that no label stands for, people could give any score."""
    found, blind = _powered(design, pairs, rest, scale), scale.range * share
    mean, bias = (
        Estimate(e.value, e.low - blind, e.high + blind) for e in (found.corrected_mean, found.bias)
    )
    mean, bias = clipped(mean, scale.low, scale.high), clipped(bias, -scale.range, scale.range)
    return replace(found, corrected_mean=mean, bias=bias, unchecked_share=share)

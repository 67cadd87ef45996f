"""Fitting recalibration maps. Cross-validation takes dozens, so they are fitted side by side."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibrant.stats.arrays import Floats
from calibrant.stats.isotonic import rising_blocks, rising_fit
from calibrant.stats.maps import Map, Method, log_odds, logistic
from calibrant.stats.tally import Outcomes

_NEWTON_STEPS = 100


@dataclass(frozen=True)
class Tallies(Outcomes):
    """A row for each tally, and a column for each confidence that any of them has."""

    confidence: Floats

    @cached_property
    def overall(self) -> Outcomes:
        """One column, for all of each tally."""
        return Outcomes(*(column.sum(axis=1, keepdims=True) for column in self.columns))

    @cached_property
    def margins(self) -> Floats:
        """A stated 1.0 is one step past 0.99, but past 0.999999 among token probabilities."""
        distance = np.minimum(self.confidence, 1 - self.confidence)
        nearest = np.where((self.mass > 0) & (distance > 0), distance, 0.02).min(axis=1)
        return np.asarray((nearest / 2).clip(1e-15, 0.01))

    @cached_property
    def log_odds(self) -> Floats:
        return np.asarray(log_odds(self.confidence, self.margins[:, None]))

    @cached_property
    def softened(self) -> Floats:
        """Platt's outcomes, which keep a perfect split finite, as shares of each tally."""
        rows, accuracy = self.overall.effective_rows, self.overall.accuracy
        if_right, if_wrong = 1 - 1 / (rows * accuracy + 2), 1 / (rows * (1 - accuracy) + 2)
        return (self.right * if_right + self.wrong * if_wrong) / self.overall.mass


def fit_temperature(tallies: Tallies) -> list[Map]:
    """One factor on the log-odds, by maximum likelihood (Guo et al. 2017, arXiv 1706.04599)."""
    slopes = _logistic_fit(tallies.log_odds[:, None], tallies)[:, 0].clip(0)
    found = zip(slopes.tolist(), tallies.margins.tolist(), strict=True)
    return [Map("temperature", slope, 0.0, margin) for slope, margin in found]


def fit_platt(tallies: Tallies) -> list[Map]:
    """A straight line on the log-odds. Where it would fall, it is level instead."""
    features = np.stack((tallies.log_odds, np.ones_like(tallies.mass)), axis=1)
    lines = _logistic_fit(features, tallies)
    level = log_odds(tallies.softened.sum(axis=1, keepdims=True), 1e-15)
    lines = np.where(lines[:, :1] < 0, np.hstack((np.zeros_like(level), level)), lines)
    found = zip(lines.tolist(), tallies.margins.tolist(), strict=True)
    return [Map("platt", slope, intercept, margin) for (slope, intercept), margin in found]


def fit_isotonic(tallies: Tallies) -> list[Map]:
    """The best steps that never fall. Half a row each way keeps a step off 0 and 1."""
    owner, at = seen = tallies.mass.nonzero()
    outcomes = Outcomes(*(column[seen] for column in tallies.columns))
    blocks, _ = rising_blocks(outcomes.right, outcomes.mass, owner)
    steps, owner = outcomes.between(blocks), owner[blocks[:-1]]
    smoothed = (steps.accuracy * steps.effective_rows + 0.5) / (steps.effective_rows + 1)
    levels = rising_fit(smoothed * steps.mass, steps.mass, owner)
    ends = tallies.confidence[at[np.column_stack((blocks[:-1], blocks[1:] - 1))]]
    # Under the lowest labelled confidence, a map falls to 0: nothing shows that it holds up.
    points = [{0.0: 0.0} for _ in tallies.mass]
    for own, (low, high), level in zip(owner.tolist(), ends.tolist(), levels.tolist(), strict=True):
        points[own] |= {low: level, high: level}
    return [Map("isotonic", stated=tuple(each), corrected=tuple(each.values())) for each in points]


FITS: dict[Method, Callable[[Tallies], list[Map]]] = {
    "identity": lambda tallies: [Map("identity")] * len(tallies.mass),
    "temperature": fit_temperature,
    "platt": fit_platt,
    "isotonic": fit_isotonic,
}


def _logistic_fit(features: Floats, tallies: Tallies) -> Floats:
    """Newton's method. `features` go by tally, then by feature, then by confidence."""
    share, target = tallies.mass / tallies.overall.mass, tallies.softened

    def scored(weights: Floats) -> tuple[Floats, Floats]:
        score = np.einsum("tf,tfc->tc", weights, features)
        softplus = score.clip(0) + np.log1p(np.exp(-np.abs(score)))
        return score, (share * softplus - target * score).sum(axis=1)

    weights, is_moving = np.zeros(features.shape[:2]), np.ones(len(features), bool)
    ridge, (score, least) = 1e-9 * np.eye(features.shape[1]), scored(weights)
    for _ in range(_NEWTON_STEPS):
        fitted = logistic(score)
        curvature = features * (share * fitted * (1 - fitted))[:, None] @ features.mT + ridge
        gradient = features @ (target - share * fitted)[..., None]
        step = np.linalg.solve(curvature, gradient)[..., 0] * is_moving[:, None]
        while True:
            score, reached = scored(weights + step)
            if not (is_long := (reached > least) & (np.abs(step).max(axis=1) > 1e-9)).any():
                break
            step[is_long] /= 2
        weights, is_moving, least = weights + step, least - reached >= 1e-12, reached
        if not is_moving.any():
            break
    return weights

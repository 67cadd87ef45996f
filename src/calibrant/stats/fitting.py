"""Fitting recalibration maps to a tally."""

from collections.abc import Callable

import numpy as np

from calibrant.stats.arrays import Floats
from calibrant.stats.isotonic import rising_blocks, rising_fit
from calibrant.stats.maps import Map, Method, log_odds, logistic
from calibrant.stats.tally import Tally

_NEWTON_STEPS = 100


def fit_temperature(tally: Tally) -> Map:
    """One factor on the log-odds, by maximum likelihood (Guo et al. 2017, arXiv 1706.04599)."""
    margin = _margin(tally)
    (slope,) = _logistic_fit(log_odds(tally.confidence, margin)[:, None], tally)
    return Map("temperature", max(0.0, slope), 0.0, margin)


def fit_platt(tally: Tally) -> Map:
    """A straight line on the log-odds. Where it would fall, it is level instead."""
    margin, ones = _margin(tally), np.ones((len(tally.confidence), 1))
    features = np.column_stack((log_odds(tally.confidence, margin), ones))
    slope, intercept = _logistic_fit(features, tally)
    if slope < 0:
        slope, (intercept,) = 0.0, _logistic_fit(ones, tally)
    return Map("platt", slope, intercept, margin)


def fit_isotonic(tally: Tally) -> Map:
    """The best steps that never fall. Half a row each way keeps a step off 0 and 1."""
    blocks, _ = rising_blocks(tally.right, tally.mass)
    steps = tally.between(blocks)
    smoothed = (steps.accuracy * steps.effective_rows + 0.5) / (steps.effective_rows + 1)
    levels = rising_fit(smoothed * steps.mass, steps.mass)
    ends = tally.confidence[np.column_stack((blocks[:-1], blocks[1:] - 1))].ravel()
    # Under the lowest labelled confidence, the map falls to 0: nothing shows that it holds up.
    stated, first = np.unique(np.append(ends, 0), return_index=True)
    corrected = np.append(np.repeat(levels, 2), 0)[first]
    return Map("isotonic", stated=tuple(stated.tolist()), corrected=tuple(corrected.tolist()))


FITS: dict[Method, Callable[[Tally], Map]] = {
    "identity": lambda tally: Map("identity"),
    "temperature": fit_temperature,
    "platt": fit_platt,
    "isotonic": fit_isotonic,
}


def _margin(tally: Tally) -> float:
    """A stated 1.0 is one step past 0.99, but past 0.999999 among token probabilities."""
    distance = np.minimum(tally.confidence, 1 - tally.confidence)
    return float(np.clip(distance[distance > 0].min(initial=0.02) / 2, 1e-15, 0.01))


def _logistic_fit(features: Floats, tally: Tally) -> list[float]:
    """Newton's method on Platt's softened outcomes, which keep a perfect split finite."""
    rows, accuracy = tally.overall.effective_rows[0], tally.overall.accuracy[0]
    if_right, if_wrong = 1 - 1 / (rows * accuracy + 2), 1 / (rows * (1 - accuracy) + 2)
    share = tally.mass / tally.total
    target = (tally.right * if_right + tally.wrong * if_wrong) / tally.total

    def loss(weights: Floats) -> float:
        score = features @ weights
        return float(share @ np.logaddexp(0, score) - target @ score)

    weights = np.zeros(features.shape[1])
    ridge, least = 1e-9 * np.eye(len(weights)), loss(weights)
    for _ in range(_NEWTON_STEPS):
        fitted = logistic(features @ weights)
        curvature = features.T * (share * fitted * (1 - fitted)) @ features + ridge
        step = np.linalg.solve(curvature, features.T @ (target - share * fitted))
        while (reached := loss(weights + step)) > least and np.abs(step).max() > 1e-9:
            step /= 2
        weights += step
        if least - reached < 1e-12:
            break
        least = reached
    return list(map(float, weights))

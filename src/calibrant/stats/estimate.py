"""A figure with its interval, and the exact interval for a share."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

ALPHA = 0.05
Z = 1.959963984540054
# Figures this close count as equal, so that 0.95 - 0.90 reaches a limit of 0.05.
TOLERANCE = 1e-7


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


def reaches(value: float, limit: float) -> bool:
    """Whether `value >= limit`, forgiving float noise.

    >>> 0.95 - 0.90 >= 0.05, reaches(0.95 - 0.90, 0.05)
    (False, True)
    """
    return value >= limit - TOLERANCE


def exceeds(value: float, limit: float) -> bool:
    """Whether `value > limit`, forgiving float noise."""
    return value > limit + TOLERANCE


def share_bounds(share: Floats, trials: Floats, tail: float = ALPHA / 2) -> tuple[Floats, Floats]:
    """Clopper-Pearson bounds that each miss with chance `tail`. Trials may be fractional."""
    quantile = scipy.special.betaincinv
    hits, misses = share * trials, (1 - share) * trials
    low = np.where(hits > 0, quantile(np.where(hits > 0, hits, 1), misses + 1, tail), 0.0)
    high = np.where(misses > 0, quantile(hits + 1, np.where(misses > 0, misses, 1), 1 - tail), 1.0)
    return low, high


def share_estimate(share: float, trials: float, tail: float = ALPHA / 2) -> Estimate:
    """A share with its Clopper-Pearson interval.

    >>> round(share_estimate(1.0, 29, tail=0.05).low, 3)
    0.902
    """
    low, high = share_bounds(np.asarray(share), np.asarray(trials), tail)
    return Estimate(share, float(low), float(high))

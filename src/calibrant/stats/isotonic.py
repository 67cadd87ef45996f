"""Isotonic regression. Importing SciPy's takes longer than all the fits of a run."""

import numpy as np

from calibrant.stats.arrays import Floats, Indices


def rising_blocks(
    sums: Floats, weights: Floats, series: Indices | None = None
) -> tuple[Indices, Floats]:
    """The bounds and means of the best steps that rise. Each round pools all that fail to.

    Several series, one after another, are each fitted alone.

    >>> bounds, means = rising_blocks(np.array([1.0, 3.0, 2.0, 4.0]), np.ones(4))
    >>> bounds.tolist(), means.tolist()
    ([0, 1, 3, 4], [1.0, 2.5, 4.0])
    """
    bounds, is_fixed = np.arange(len(sums) + 1), np.ones(len(sums) + 1, bool)
    is_fixed[1:-1] = False if series is None else series[1:] != series[:-1]
    while True:
        means, kept = sums / weights, is_fixed[bounds]
        kept[1:-1] |= means[1:] > means[:-1]
        if kept.all():
            return bounds, means
        starts = kept[:-1].nonzero()[0]
        sums, weights = np.add.reduceat(sums, starts), np.add.reduceat(weights, starts)
        bounds = bounds[kept]


def rising_fit(sums: Floats, weights: Floats, series: Indices | None = None) -> Floats:
    bounds, means = rising_blocks(sums, weights, series)
    return np.repeat(means, np.diff(bounds))

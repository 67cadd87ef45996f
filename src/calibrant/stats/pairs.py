"""A judge's scores beside people's, and means over them with intervals that count by item."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from calibrant.stats.arrays import Floats, Indices
from calibrant.stats.estimate import ALPHA, Estimate, Z
from calibrant.stats.shares import share_estimate

# Rows that all agree show no variance, yet 3 in n could still be as far off as the scale allows.
_UNSEEN_ROWS = 1.5
# With fewer events than this, a sample cannot show how much they cluster.
_EVENTS_TO_SHOW_CLUSTERING = 10
_FEW_LEVELS = 1000


@dataclass(frozen=True)
class Pairs:
    """Each entry stands for `count` like rows, and each of those for `weight` rows of traffic."""

    judge: Floats
    human: Floats
    count: Floats
    weight: Floats
    item: Indices | None = None
    """Small whole numbers that rows of one item share. None if the rows are independent."""
    runs: Indices | None = None
    """How many of `item` belong to each entry in turn, if not one."""

    @classmethod
    def of(cls, judge: Any, human: Any, item: Any = None) -> Self:
        ones = np.ones(len(judge))
        items = None if item is None else np.unique(item, return_inverse=True)[1]
        return cls(np.asarray(judge, float), np.asarray(human, float), ones, ones, items)

    def __getitem__(self, chosen: Any) -> Self:
        item, runs = self.item, None if self.runs is None else self.runs[chosen]
        if item is not None:
            item = item[chosen if runs is None else stretches(self._starts[chosen], runs)]
        if item is not None and len(item) < item.max(initial=0) / 8:
            item = np.unique(item, return_inverse=True)[1]
        columns = (self.judge, self.human, self.count, self.weight)
        judge, human, count, weight = (column[chosen] for column in columns)
        return replace(
            self, judge=judge, human=human, count=count, weight=weight, item=item, runs=runs
        )

    @cached_property
    def _starts(self) -> Indices:
        assert self.runs is not None
        return np.asarray(self.runs.cumsum() - self.runs)

    @cached_property
    def rows(self) -> int:
        return int(self.count.sum())

    @cached_property
    def share(self) -> Floats:
        """Of the traffic, for each entry."""
        return self._mass / self._total

    @cached_property
    def _mass(self) -> Floats:
        return self.count * self.weight

    @cached_property
    def _total(self) -> float:
        return float(self._mass.sum())

    @cached_property
    def error(self) -> Floats:
        return self.judge - self.human

    @cached_property
    def judge_levels(self) -> tuple[Floats, Indices]:
        return levels_of(self.judge)

    @cached_property
    def human_levels(self) -> tuple[Floats, Indices]:
        return levels_of(self.human)

    @cached_property
    def effective_items(self) -> float:
        return 1 / self.moments(np.ones(1))[0]

    @cached_property
    def effective_rows(self) -> float:
        return 1 / float(self.share @ (self.share / self.count))

    def mean(self, values: Any) -> float:
        """Whole numbers add up exactly, so a mean of 2 is not 2.0000000000000013."""
        return float(self._mass @ values / self._total)

    def moments(self, influence: Floats) -> tuple[float, float]:
        """Over independent items, the sums of the squares and cubes of what each adds to a mean."""
        parts = self.share * influence
        if self.item is None:
            squares = parts * parts / self.count
            return float(squares.sum()), float(squares @ (parts / self.count))
        each = parts if self.runs is None else np.repeat(parts / self.runs, self.runs)
        sums = np.bincount(self.item, each)
        return float(sums @ sums), float((sums * sums) @ sums)

    def estimate(self, values: Floats, span: float, tail: float = ALPHA / 2) -> Estimate:
        """The mean of `values`, any of which could be `span` from the others.

        >>> Pairs.of([4] * 50, [4] * 50).estimate(np.zeros(50), span=4).high > 0.2
        True
        """
        mean = self.mean(values)
        return self.around(mean, values - mean, span, tail)

    def around(
        self,
        value: float,
        influence: Floats,
        span: float,
        tail: float = ALPHA / 2,
        *,
        other_variance: float = 0.0,
    ) -> Estimate:
        """Student's interval, moved for skew (Hall 1992): a few large errors hint at more."""
        squares, cubes = self.moments(influence)
        half = self.margin(squares, span, tail, other_variance=other_variance)
        shift = (2 * Z**2 + 1) / 6 * cubes / (squares + other_variance) if squares > 1e-24 else 0.0
        return Estimate(value, value + shift - half, value + shift + half)

    def margin(
        self, squares: float, span: float, tail: float, *, other_variance: float = 0.0
    ) -> float:
        items = self.effective_items
        if items < 1.5:
            return 2.0 * span
        variance = squares * items / (items - 1) + other_variance
        least = _UNSEEN_ROWS * span / items
        return float(scipy.special.stdtrit(items - 1, 1 - tail)) * max(math.sqrt(variance), least)

    def rate(self, happened: Any, tail: float = ALPHA / 2) -> Estimate:
        """Clopper-Pearson, on as many trials as the rows are worth."""
        share, trials = min(1.0, self.mean(happened)), self.effective_items
        if min(share, 1 - share) * trials >= _EVENTS_TO_SHOW_CLUSTERING:
            variance = self.moments(happened - share)[0]
            trials = min(self.effective_rows, share * (1 - share) / max(variance, 1e-300))
        return share_estimate(share, trials, tail)


def stretches(starts: Indices, lengths: Indices) -> Indices:
    """
    >>> stretches(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    jumps = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    return np.asarray(np.arange(lengths.sum()) + jumps)


def levels_of(values: Any) -> tuple[Floats, Indices]:
    """The distinct values in order, and which one each value is."""
    # With few levels, sorting and then searching is far quicker than ordering.
    if len(np.unique(values[:: 1 + len(values) // (4 * _FEW_LEVELS)])) <= _FEW_LEVELS:
        return (levels := np.unique(values)), levels.searchsorted(values)
    return np.unique(values, return_inverse=True)


def clipped(estimate: Estimate, low: float, high: float) -> Estimate:
    ends = (estimate.value, estimate.low, estimate.high)
    return Estimate(*(min(max(end, low), high) for end in ends))


def magnitude(estimate: Estimate) -> Estimate:
    """Of an error that may be of either sign.

    >>> magnitude(Estimate(-0.1, -0.3, 0.1))
    Estimate(value=0.1, low=0.0, high=0.3)
    """
    low, high = estimate.low, estimate.high
    return Estimate(abs(estimate.value), max(0.0, low, -high), max(high, -low))

"""A map from a judge's score to the score that people give on average, and its honest test."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calibrant.stats.arrays import Floats, Indices
from calibrant.stats.isotonic import rising_fit
from calibrant.stats.pairs import Pairs, levels_of

FOLDS = 5
_MOST_STEPS = 40


@dataclass(frozen=True)
class ScoreMap:
    """Points that straight lines join. It never falls, and is level beyond them."""

    judged: tuple[float, ...]
    corrected: tuple[float, ...]

    def __call__(self, score: Any) -> Any:
        return np.interp(score, self.judged, self.corrected)

    def is_sound(self, low: float, high: float) -> bool:
        rising = all(
            (np.diff([low, *each, high]) >= 0).all() for each in (self.judged, self.corrected)
        )
        return rising and len(self.judged) == len(self.corrected) > 0


@dataclass(frozen=True)
class CrossFit:
    """Each row beside what a map, and the median, fitted without its item would give it."""

    map: ScoreMap
    """Fitted to every row."""
    pairs: Pairs
    corrected: Floats
    median: Floats


def cross_fit(pairs: Pairs) -> CrossFit:
    judged, _ = pairs.judge_levels
    pairs, fold = _dealt(pairs)
    if len(judged) > _MOST_STEPS:
        step = np.rint((pairs.judge - judged[0]) / np.ptp(judged) * _MOST_STEPS).astype(np.intp)
    else:
        step = judged.searchsorted(pairs.judge)
    human, level = pairs.human_levels

    def without_each_fold(index: Indices, values: Floats) -> Floats:
        """A row for each fold, and a last one with nothing left out."""
        size = index.max() + 1
        own = np.bincount(fold * size + index, values, (FOLDS + 1) * size).reshape(-1, size)
        others = own.sum(axis=0) - own
        return np.asarray(others)

    mass, judge_sums, human_sums = (
        without_each_fold(step, pairs.share * values) for values in (1.0, pairs.judge, pairs.human)
    )
    maps = list(map(_rising, mass, judge_sums, human_sums))
    below = without_each_fold(level, pairs.share).cumsum(axis=1)
    medians = human[(below >= below[:, -1:] / 2).argmax(axis=1)]
    corrected = np.empty(len(fold))
    for at, fitted in enumerate(maps[:FOLDS]):
        chosen = np.flatnonzero(fold == at)
        corrected[chosen] = fitted(pairs.judge[chosen]) if fitted else pairs.judge[chosen]
    assert maps[-1]
    return CrossFit(maps[-1], pairs, corrected, medians[fold])


def _dealt(pairs: Pairs) -> tuple[Pairs, Indices]:
    """Folds that keep an item together, and do not depend on the order of the rows."""
    if pairs.item is None:
        return _dealt_by_row(pairs)
    if pairs.runs is None:
        return pairs, pairs.item % FOLDS
    part = np.repeat(np.arange(len(pairs.runs)) * FOLDS, pairs.runs) + pairs.item % FOLDS
    runs = np.bincount(part)
    entry, fold = np.divmod(np.flatnonzero(runs), FOLDS)
    order = np.argsort(part.astype(np.min_scalar_type(len(runs))), kind="stable")
    runs, whole = runs[runs > 0], replace(pairs, item=None, runs=None)[entry]
    count = whole.count * runs / pairs.runs[entry]
    return replace(whole, count=count, item=pairs.item[order], runs=runs), fold


def _dealt_by_row(pairs: Pairs) -> tuple[Pairs, Indices]:
    """Like rows are first brought together, however they happened to be merged."""
    code = np.zeros(len(pairs.judge), np.intp)
    for levels, level in (pairs.judge_levels, pairs.human_levels, levels_of(pairs.weight)):
        code = code * len(levels) + level
    order = code.argsort()
    starts = np.flatnonzero(np.diff(code[order], prepend=-1))
    first, counts = order[starts], np.add.reduceat(pairs.count[order], starts).astype(int)
    dealt = np.random.default_rng(0).multinomial(counts, [1 / FOLDS] * FOLDS)
    entry, fold = dealt.nonzero()
    return replace(pairs[first[entry]], count=dealt[entry, fold].astype(float)), fold


def _rising(mass: Floats, judge_sums: Floats, human_sums: Floats) -> ScoreMap | None:
    if not (seen := mass > 1e-12).any():
        return None
    fitted = rising_fit(human_sums[seen], mass[seen])
    judged = judge_sums[seen] / mass[seen]
    return ScoreMap(tuple(judged.round(9).tolist()), tuple(fitted.round(9).tolist()))

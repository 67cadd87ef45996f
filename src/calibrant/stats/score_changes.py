"""How a judge's errors differ between two samples, paired on whatever items they share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibrant.stats.agreement import ranks, standardised
from calibrant.stats.arrays import Floats
from calibrant.stats.comparison import Change
from calibrant.stats.estimate import ALPHA, Estimate
from calibrant.stats.pairs import Pairs

Figure = Callable[[Pairs], tuple[float, Floats] | None]
"""Gives a value, and each entry's influence on it."""


@dataclass(frozen=True)
class Sample:
    pairs: Pairs
    item_hash: NDArray[np.uint64] | None
    """The same in any run that has the item."""


def _mean(pairs: Pairs, values: Floats, among: Floats | None = None) -> tuple[float, Floats] | None:
    if among is None:
        return (mean := pairs.mean(values)), values - mean
    if not (share := pairs.mean(among)):
        return None
    return (mean := pairs.mean(values * among) / share), among * (values - mean) / share


def _spearman(pairs: Pairs) -> tuple[float, Floats] | None:
    x, y = (standardised(pairs, each) for each in ranks(pairs))
    if x is None or y is None:
        return None
    return (rho := pairs.mean(x * y)), x * y - rho * (x * x + y * y) / 2


FIGURES: dict[str, Figure] = {
    "bias": lambda pairs: _mean(pairs, pairs.error),
    "mae": lambda pairs: _mean(pairs, np.abs(pairs.error)),
    "spearman": _spearman,
}
PASS_FAIL_FIGURES: dict[str, Figure] = {
    "false_pass_rate": lambda pairs: _mean(pairs, pairs.judge, among=1 - pairs.human),
    "false_fail_rate": lambda pairs: _mean(pairs, 1 - pairs.judge, among=pairs.human),
}


def on_shared_items(before: Sample, after: Sample) -> tuple[Sample, Sample] | None:
    """None if most of each is not in the other."""
    if before.item_hash is None or after.item_hash is None:
        return None
    old, new = (
        np.isin(before.item_hash, after.item_hash),
        np.isin(after.item_hash, before.item_hash),
    )
    if max(old.mean(), new.mean()) < 0.5:
        return None
    return Sample(before.pairs[old], before.item_hash[old]), Sample(
        after.pairs[new], after.item_hash[new]
    )


class Paired:
    def __init__(self, before: Sample, after: Sample) -> None:
        self._sides, self._items = (before.pairs, after.pairs), None
        self.paired_rows = 0
        if before.item_hash is not None and after.item_hash is not None:
            hashes, item = np.unique(
                np.append(before.item_hash, after.item_hash), return_inverse=True
            )
            self._items, self._size = np.split(item, [len(before.item_hash)]), len(hashes)
            rows = [self._by_item(side, pairs.count) for side, pairs in enumerate(self._sides)]
            self.paired_rows = round(np.minimum(*rows).sum())

    def _by_item(self, side: int, values: Floats) -> Floats:
        assert self._items
        return np.asarray(np.bincount(self._items[side], values, self._size), float)

    def change(self, figure: Figure, span: float, tail: float = ALPHA / 2) -> Change | None:
        before, after = self._sides
        old, new = figure(before), figure(after)
        if old is None or new is None:
            return None
        if self._items:
            parts = self._by_item(1, after.share * new[1]) - self._by_item(0, before.share * old[1])
            squares = float(parts @ parts)
        else:
            squares = before.moments(old[1])[0] + after.moments(new[1])[0]
        smaller = min(self._sides, key=lambda pairs: pairs.effective_items)
        moved, half = new[0] - old[0], smaller.margin(squares, span, tail)
        return Change(old[0], new[0], Estimate(moved, moved - half, moved + half))

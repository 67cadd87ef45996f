"""Choosing a recalibration map, and measuring that choice on rows that had no part in it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from calibrant.stats.arrays import Floats, Indices
from calibrant.stats.binning import Binning
from calibrant.stats.calibration import brier_score, calibration_error
from calibrant.stats.estimate import Estimate, Z
from calibrant.stats.fitting import FITS, Tallies
from calibrant.stats.maps import Map
from calibrant.stats.tally import Outcomes, Tally, ratio

FOLDS = 20
_INNER_FOLDS = 5
_HALVINGS = 5


@dataclass(frozen=True)
class Folds:
    """A tally dealt into parts that share no item."""

    confidence: Floats
    sums: Floats
    """By fold, then by the four columns of `Outcomes`, then by confidence."""

    @classmethod
    def at_random(cls, tally: Tally) -> Self:
        """Deal independent rows. Only counts are drawn, so row order plays no part."""
        rng, even = np.random.default_rng(0), np.full(FOLDS, 1 / FOLDS)
        shares = []
        for mass, variance in zip(tally.columns[:2], tally.columns[2:], strict=True):
            rows = np.rint(ratio(mass**2, variance)).astype(np.int64)
            shares.append(rng.multinomial(rows, even).T / np.maximum(rows, 1))
        return cls(tally.confidence, np.stack(shares * 2, axis=1) * np.array(tally.columns))

    def tallies(self, members: Indices) -> Tallies:
        """One for each row of `members`, which has a 1 for each fold that it takes."""
        right, wrong, *variances = np.einsum("tf,foc->otc", members.astype(float), self.sums)
        return Tallies(right, wrong, variances[0], variances[1], self.confidence)

    def has_rows(self, members: Indices) -> NDArray[np.bool_]:
        return np.asarray(members @ self.sums.any(axis=(1, 2)) > 0)


@dataclass(frozen=True, slots=True)
class Choice:
    map: Map
    brier: dict[str, float]
    """Each candidate's cross-validated Brier score."""


@dataclass(frozen=True, slots=True)
class HeldOut:
    """Means over the splits, each figure from rows that neither fitted nor chose the map."""

    rows: int
    ece_before: Estimate
    ece_after: Estimate
    brier_before: float
    brier_after: float
    brier_change: Estimate
    methods_chosen: dict[str, int]


def choose(folds: Folds, parts: Indices) -> list[Choice]:
    """For each row of fold numbers in `parts`: the best map by Brier score, unless it beats leaving
    things alone by under its own noise."""
    inner = _members(parts.reshape(len(parts) * _INNER_FOLDS, -1))
    owner, whole = np.arange(len(inner)) // _INNER_FOLDS, _members(parts)
    rest = whole[owner] - inner
    usable = folds.has_rows(inner) & folds.has_rows(rest)
    owner, tests = owner[usable], folds.tallies(inner[usable])
    # Each part whole comes first, for the map that is kept.
    trains = folds.tallies(np.vstack((whole, rest[usable])))
    maps = {method: fit(trains) for method, fit in FITS.items()}
    changes = {
        method: [
            np.bincount(owner, sums, len(parts))
            for sums in _brier_changes(own[len(parts) :], tests)
        ]
        for method, own in maps.items()
    }

    def choice(at: int) -> Choice:
        if at not in owner:
            return Choice(Map("identity"), {})
        best = min(changes, key=lambda method: changes[method][0][at])
        change, variance = (sums[at] for sums in changes[best])
        tally = _tally(trains, at)
        before = brier_score(tally)
        scores = {str(m): before + float(sums[0][at]) / tally.total for m, sums in changes.items()}
        return Choice(maps[best if change + np.sqrt(variance) < 0 else "identity"][at], scores)

    return list(map(choice, range(len(parts))))


def held_out(folds: Folds, binning: Binning) -> HeldOut | None:
    """Choose and fit on one half, measure on the other; ten such splits are averaged.

    Pooling out-of-fold predictions would look better and be wrong: the folds' errors cancel, so
    the pooled ECE of an isotonic map is near 0 however poor each fit is.
    """
    others = 1 - _members(_halves())
    if not folds.has_rows(others).all():
        return None
    tests, chosen = folds.tallies(others), [each.map for each in choose(folds, _halves())]
    found, methods = [], Counter[str](each.method for each in chosen)
    for at, (change, variance) in enumerate(zip(*_brier_changes(chosen, tests), strict=True)):
        tally, margin = _tally(tests, at), Z * np.sqrt(variance)
        ece, is_unchanged = _ece(tally, binning), chosen[at].method == "identity"
        found.append(
            (
                ece,
                ece if is_unchanged else _ece(mapped(tally, chosen[at]), binning),
                np.array([change, change - margin, change + margin]) / tally.total,
                (brier_score(tally), tests.overall.effective_rows[at, 0], 0),
            )
        )
    before, after, change, (brier, rows, _) = np.mean(found, axis=0).tolist()
    return HeldOut(
        rows=round(rows),
        ece_before=Estimate(*before),
        ece_after=Estimate(*after),
        brier_before=brier,
        brier_after=brier + change[0],
        brier_change=Estimate(*change),
        methods_chosen=dict(methods.most_common()),
    )


def mapped(tally: Tally, correction: Map) -> Tally:
    """The tally under corrected confidences, some of which may have become ties."""
    corrected = np.maximum.accumulate(correction(tally.confidence))
    confidence, starts = np.unique(corrected, return_index=True)
    merged: Outcomes = tally.between(np.append(starts, len(corrected)))
    return Tally(*merged.columns, confidence, merged.mass)


@cache
def _halves() -> Indices:
    """Each two rows share the folds out between them."""
    rng = np.random.RandomState(0)
    return np.array([rng.permutation(FOLDS) for _ in range(_HALVINGS)]).reshape(-1, FOLDS // 2)


def _members(parts: Indices) -> Indices:
    return np.asarray(np.eye(FOLDS, dtype=np.intp)[parts].sum(axis=1))


def _tally(tallies: Tallies, at: int) -> Tally:
    seen = tallies.mass[at] > 0
    right, wrong, *variances = (column[at, seen] for column in tallies.columns)
    return Tally(right, wrong, variances[0], variances[1], tallies.confidence[seen], right + wrong)


def _ece(tally: Tally, binning: Binning) -> Sequence[float]:
    ece = calibration_error(tally, binning.bounds(tally.confidence)).ece
    return ece.value, ece.low, ece.high


def _brier_changes(maps: Sequence[Map], tallies: Tallies) -> tuple[Floats, Floats]:
    """For each map and its tally: the total change in squared error, and that total's variance."""
    before = tallies.confidence
    after = np.reshape([each(before) for each in maps], tallies.mass.shape)
    if_right, if_wrong = (1 - after) ** 2 - (1 - before) ** 2, after**2 - before**2
    total = (tallies.right * if_right + tallies.wrong * if_wrong).sum(axis=1)
    mean = total[:, None] / tallies.overall.mass
    spread = (
        tallies.right_variance * (if_right - mean) ** 2
        + tallies.wrong_variance * (if_wrong - mean) ** 2
    )
    return total, spread.sum(axis=1)

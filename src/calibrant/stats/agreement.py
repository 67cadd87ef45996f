"""How two sets of scores move together."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from calibrant.stats.arrays import Floats, Indices
from calibrant.stats.estimate import TOLERANCE, Estimate
from calibrant.stats.pairs import Pairs, levels_of

_FEWEST_OF_EACH_LENGTH = 10


def ranks(pairs: Pairs) -> Iterator[Floats]:
    """Of the judge's scores and then of people's. Ties share their middle rank."""
    for _, level in (pairs.judge_levels, pairs.human_levels):
        share = np.bincount(level, pairs.share)
        yield (share.cumsum() - share / 2)[level]


def standardised(pairs: Pairs, values: Floats) -> Floats | None:
    """None if they do not vary."""
    centred = values - pairs.mean(values)
    spread = math.sqrt(pairs.mean(centred * centred))
    return centred / spread if spread > TOLERANCE else None


def correlation(pairs: Pairs, first: Floats, second: Floats) -> float | None:
    x, y = standardised(pairs, first), standardised(pairs, second)
    return None if x is None or y is None else min(1.0, max(-1.0, pairs.mean(x * y)))


def spearman(pairs: Pairs) -> float | None:
    return correlation(pairs, *ranks(pairs))


def shift(pairs: Pairs) -> float:
    """The Wasserstein distance between the judge's scores and people's."""
    (judge, judged), (human, labelled) = pairs.judge_levels, pairs.human_levels
    scores = np.append(judge, human)
    order = scores.argsort(kind="stable")  # merges the two sorted runs
    more = np.append(np.bincount(judged, pairs.share), -np.bincount(labelled, pairs.share))
    return float(np.abs(more[order].cumsum()[:-1]) @ np.diff(scores[order]))


def weighted_kappa(pairs: Pairs) -> float | None:
    """With quadratic weights. On two levels, that is Cohen's kappa."""
    judge, human = pairs.mean(pairs.judge), pairs.mean(pairs.human)
    by_chance = pairs.mean(pairs.judge**2) + pairs.mean(pairs.human**2) - 2 * judge * human
    return 1 - pairs.mean(pairs.error**2) / by_chance if by_chance > TOLERANCE else None


def length_effect(pairs: Pairs, length: Floats, level: Indices, span: float) -> Estimate | None:
    """How much more the longer half is inflated than the shorter, at the same human `level`."""
    if not (known := ~np.isnan(length)).all():
        pairs, length, level = pairs[known], length[known], level[known]
    if not len(length):
        return None
    size = levels_of(length)[1]
    below = np.bincount(size, pairs.share).cumsum()
    is_long, stratum = size > np.abs(below - 0.5).argmin(), level
    if min(pairs.count @ is_long, pairs.count @ ~is_long) < _FEWEST_OF_EACH_LENGTH:
        return None

    def within(values: Floats) -> Floats:
        means = np.bincount(stratum, pairs.share * values) / np.bincount(stratum, pairs.share).clip(
            1e-300
        )
        return np.asarray(values - means[stratum])

    x, y = within(is_long.astype(float)), within(pairs.error)
    if (spread := pairs.mean(x * x)) < 0.01:
        return None
    slope = pairs.mean(x * y) / spread
    return pairs.around(slope, x * (y - slope * x) / spread, 2 * span)


@dataclass(frozen=True, slots=True)
class PeoplesAgreement:
    """On rows that several people rated: one person against another, and the judge against one."""

    rows: int
    mae: float
    exact: float
    weighted_kappa: float | None
    judge_mae: float
    judge_exact: float
    judge_weighted_kappa: float | None


def peoples_agreement(
    rated: Iterable[tuple[Sequence[float], float, int]],
) -> PeoplesAgreement | None:
    """From each row's ratings, its judge's score and its count. Each row weighs the same."""
    among, against, rows = [], [], 0
    for ratings, judged, count in rated:
        if (raters := len(ratings)) > 1:
            rows += count
            against += [(judged, rating, count / raters) for rating in ratings]
            among += [
                (first, second, count / raters / (raters - 1))
                for at, first in enumerate(ratings)
                for second in (*ratings[:at], *ratings[at + 1 :])
            ]
    if not rows:
        return None

    def figures(entries: list[tuple[float, float, float]]) -> tuple[float, float, float | None]:
        first, second, weight = np.array(entries).T
        pairs = Pairs(first, second, np.ones(len(weight)), weight)
        gap = np.abs(pairs.error)
        return pairs.mean(gap), pairs.mean(gap < TOLERANCE), weighted_kappa(pairs)

    return PeoplesAgreement(rows, *figures(among), *figures(against))

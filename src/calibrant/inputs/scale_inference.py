"""Telling the scale from the scores, where they fill a usual range."""

import numpy as np

from calibrant.inputs.score_scale import ScoreScale
from calibrant.stats.arrays import Floats

Scores = tuple[Floats, Floats]
"""Values, and how many rows have each. The words for pass and fail are +inf and -inf."""

_PASS_FAIL = ScoreScale(0, 1, is_pass_fail=True)
_ENDS = ((0, 2), (1, 3), (0, 3), (1, 4), (0, 4), (1, 5), (0, 5), (1, 7), (1, 10), (0, 10))
_NARROWEST_FIRST = (
    _PASS_FAIL,
    ScoreScale(0, 1),
    *(ScoreScale(*e) for e in _ENDS),
    ScoreScale(0, 100),
)
# A value just outside one of these is more likely a slip than a sign of a wider scale.
_COMMONEST = (_PASS_FAIL, ScoreScale(1, 5), ScoreScale(1, 10))
_MOST_OFF, _STRAY_SHARE = 0.05, 0.005


def on_scale(scores: Floats, scale: ScoreScale) -> Floats:
    """Each as a number, or NaN if it is not on the scale."""
    if scale.is_pass_fail:
        passed, failed = (scores == 1) | (scores == np.inf), (scores == 0) | (scores == -np.inf)
        return np.where(passed | failed, passed, np.nan)
    return np.where((scores >= scale.low) & (scores <= scale.high), scores, np.nan)


def infer_scale(judge: Scores, human: Scores) -> ScoreScale | None:
    if scale := _filled_scale(judge, human):
        return scale
    as_ends = np.where(np.isinf(human[0]), human[0] > 0, human[0]), human[1]
    return ScoreScale(0, 1) if _filled_scale(judge, as_ends) == ScoreScale(0, 1) else None


def _filled_scale(judge: Scores, human: Scores) -> ScoreScale | None:
    values, counts = (np.append(*both) for both in zip(judge, human, strict=True))
    values, counts = values[~np.isnan(values)], counts[~np.isnan(values)]
    total, found = counts.sum(), None
    for scale in _NARROWEST_FIRST:
        inside = ~np.isnan(on_scale(values, scale))
        if total - counts @ inside > max(1, _MOST_OFF * total):
            continue
        if not _fills(on_scale(values[inside], scale), counts[inside], scale):
            continue
        choice = scale if found is None else _narrow_or_wide(found, scale, judge, human)
        if choice is None:
            return None
        found = choice
    return found


def _fills(values: Floats, counts: Floats, scale: ScoreScale) -> bool:
    if not len(values):
        return False
    if scale.is_pass_fail:
        return bool(values.min() < values.max())
    if scale.range in (1, 100):  # scores on these seldom reach the very ends
        shares = (values - scale.low) / scale.range
        between = counts @ ((shares > 0.1) & (shares < 1)) / counts.sum()
        strays = _most_strays(counts.sum())
        reaches_ends = min(counts @ (shares <= 0.2), counts @ (shares >= 0.8)) > strays
        return bool(
            reaches_ends
            and counts @ (shares > 0.5) > _MOST_OFF * counts.sum()
            and between > _MOST_OFF * 2
        )
    used = np.unique(np.rint(values))
    return bool(used[0] == scale.low and used[-1] == scale.high and len(used) > 0.6 * scale.range)


def _most_strays(scores: float) -> float:
    return max(1, _STRAY_SHARE * scores)


def _narrow_or_wide(
    narrow: ScoreScale, wide: ScoreScale, judge: Scores, human: Scores
) -> ScoreScale | None:
    """Both fit nearly all scores, so it turns on those that only `wide` has. None if unclear."""

    def added(scores: Scores) -> Scores:
        is_new = np.isnan(on_scale(scores[0], narrow)) & ~np.isnan(on_scale(scores[0], wide))
        return scores[0][is_new], scores[1][is_new]

    (judged, by_judge), (given, by_people) = added(judge), added(human)
    new_levels = set(wide.levels) - set(narrow.levels)
    are_strays = by_judge.sum() + by_people.sum() <= _most_strays(judge[1].sum() + human[1].sum())
    if are_strays or not new_levels <= set(np.rint(np.append(judged, given))):
        return narrow
    if wide.low < narrow.low:  # a 0 may stand for a judge that failed, or a row that nobody rated
        return narrow if not len(given) else wide if len(judged) else None
    return wide if len(given) or narrow not in _COMMONEST else narrow

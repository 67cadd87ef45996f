"""Stored runs as series of looks, from the baselines that they keep."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibrant.confidence.baseline import Baseline, BaselineGroup
from calibrant.inputs.score_scale import ScoreScale
from calibrant.keys import VERSIONS, Key, folded, judge_of
from calibrant.reports.wording import group_name
from calibrant.scoring.score_baseline import ScoreBaseline
from calibrant.stats.pairs import Pairs
from calibrant.stats.score_changes import Sample
from calibrant.stats.watching import Move, moves, pooled, without_copies
from calibrant.traces.baseline import TraceBaseline

FIGURE_OF = {"audit": "calibration", "inflation": "bias", "trace": "mean score"}
_MOST_ROWS = 20_000


@dataclass(frozen=True, slots=True)
class Look:
    """One run's rows of one group. An audit's pairs are of confidence and outcome."""

    sample: Sample
    span: float


def looks_in(kind: str, baseline: bytes, name: str) -> dict[tuple[str | None, str], Look]:
    """By judge and group, whatever the judge's version. A trace baseline names no judge."""
    members = defaultdict(list)
    for key, look in _READERS[kind](baseline, name):
        rest = {
            n: folded(v)
            for n, v in list(key.items())[judge_of(key) is not None :]
            if n not in VERSIONS
        }
        members[judge_of(key), group_name(rest) if rest else ""].append(look)
    return {
        group: replace(own[0], sample=pooled([each.sample for each in own]))
        for group, own in members.items()
    }


def tested(kind: str, looks: Sequence[Look], budget: float) -> Iterator[tuple[str, Move]]:
    span = looks[-1].span
    share = _MOST_ROWS / max(len(look.sample.pairs.judge) for look in looks)
    samples = [_thinned(look.sample, share) for look in looks]
    samples = [each for each in without_copies(samples, span) if each.pairs.rows]
    if len(samples) < 2:
        return
    if kind != "audit":
        yield from ((FIGURE_OF[kind], move) for move in moves(samples, budget, span / 4))
        return
    # ECE is biased in a small window. Gaps are not, and one can hide another only across ranges.
    middle = samples[0].pairs.mean(samples[0].pairs.judge)
    tilted = [_with_tilt(each, middle) for each in samples]
    yield from (("overconfidence", move) for move in moves(samples, budget / 2, span))
    yield from (
        ("top-to-bottom gap in overconfidence", move) for move in moves(tilted, budget / 2, span)
    )


def _with_tilt(sample: Sample, middle: float) -> Sample:
    pairs, sign = sample.pairs, np.where(sample.pairs.judge >= middle, 1, -1)
    return replace(sample, pairs=replace(pairs, judge=sign * pairs.judge, human=sign * pairs.human))


def _thinned(sample: Sample, share: float) -> Sample:
    """The same items from every look."""
    if share >= 1 or sample.item_hash is None:
        return sample
    kept = sample.item_hash % 1024 < max(1, share * 1024)
    return Sample(sample.pairs[kept], sample.item_hash[kept])


def _audited(content: bytes, name: str) -> Iterator[tuple[Key, Look]]:
    return (
        (group.key, Look(_outcomes(group), 1)) for group in Baseline.parse(content, name).groups
    )


def _outcomes(group: BaselineGroup) -> Sample:
    confidence, rows = np.array(group.confidence), group.rows
    if len(rows.cell):
        return Sample(Pairs.of(confidence[rows.cell // 2], rows.cell % 2, rows.item), rows.item)
    mass, variance = (
        np.append(group.right, group.wrong),
        np.append(group.right_variance, group.wrong_variance),
    )
    filled, outcome = mass > 0, np.repeat([1.0, 0.0], len(confidence))
    weight = variance[filled] / mass[filled]
    return Sample(
        Pairs(np.tile(confidence, 2)[filled], outcome[filled], mass[filled] / weight, weight), None
    )


def _scored(content: bytes, name: str) -> Iterator[tuple[Key, Look]]:
    baseline = ScoreBaseline.parse(content, name)
    span = ScoreScale.parse(baseline.scale).range
    return ((group.key, Look(group.sample(), span)) for group in baseline.groups)


def _traced(content: bytes, name: str) -> Iterator[tuple[Key, Look]]:
    for group in TraceBaseline.parse(content, name).groups:
        yield {"of": group.model} if group.model else {}, Look(group.sample, 1)


_READERS: dict[str, Callable[[bytes, str], Iterator[tuple[Key, Look]]]] = {
    "audit": _audited,
    "inflation": _scored,
    "trace": _traced,
}

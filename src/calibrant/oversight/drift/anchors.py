"""Human-scored rows that a judge scores again at each look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from calibrant.errors import CalibrantError
from calibrant.inputs.score_scale import ScoreScale
from calibrant.keys import bare_text
from calibrant.oversight.drift.report import Watch
from calibrant.oversight.drift.verdicts import judged
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE
from calibrant.reports.wording import percent, signed_interval
from calibrant.scoring.items import ItemReader
from calibrant.scoring.judge import Judge
from calibrant.stats.estimate import Estimate, exceeds
from calibrant.stats.pairs import Pairs
from calibrant.stats.score_changes import Sample
from calibrant.stats.watching import budget_of, moves, pooled
from calibrant.store.review_records import hash_of

FEWEST_ANCHORS = 20
# Of the error budget, what goes to the test against people. The rest goes to the test for a move.
_AGAINST_PEOPLE = 0.2
# A shorter text may be in a prompt by chance.
_TELLING_LENGTH = 20


@dataclass(frozen=True, slots=True)
class Anchor:
    id: str
    texts: dict[str, str | None]
    human: float

    @property
    def hash(self) -> str:
        return hash_of(
            bare_text(self.texts.get("input")), bare_text(self.texts["output"]), self.human
        )


@dataclass(frozen=True)
class Anchors:
    rows: list[Anchor]
    in_prompt: int
    unusable: int
    hash: str
    """Of the whole set, in any order or format, so that a new prompt starts no new series."""

    @classmethod
    def read(cls, reader: ItemReader, judge: Judge) -> Self:
        items = list(reader)
        usable = [
            Anchor(i.record.id, i.texts, i.human_score)
            for i in items
            if not i.problem and i.human_score is not None
        ]
        distinct = {anchor.hash: anchor for anchor in usable}
        prompt, shown = (
            bare_text(judge.task.instructions),
            {bare_text(each.output) for each in judge.examples},
        )
        rows = [anchor for anchor in distinct.values() if not _is_in(anchor, prompt, shown)]
        if len(rows) < FEWEST_ANCHORS:
            raise CalibrantError(
                f"Watching takes {FEWEST_ANCHORS} or more distinct anchors that have a human score "
                f"and are not in the judge's prompt; there are {len(rows)}."
            )
        return cls(
            rows, len(distinct) - len(rows), len(items) - len(usable), hash_of(*sorted(distinct))
        )

    def look(self, scores: Sequence[float | None]) -> Sample:
        scored = [
            (row, score) for row, score in zip(self.rows, scores, strict=True) if score is not None
        ]
        # Responses to one request rise and fall together.
        by_request = len({bare_text(row.texts.get("input")) for row in self.rows}) >= FEWEST_ANCHORS
        items = [
            hash_of(bare_text(row.texts["input"])) if by_request else row.hash for row, _ in scored
        ]
        hashes = np.array([int(item[:16], 16) for item in items], np.uint64)
        return Sample(
            Pairs.of([s for _, s in scored], [row.human for row, _ in scored], hashes), hashes
        )


def anchor_verdict(
    watch: Watch,
    looks: Sequence[Sample],
    scale: ScoreScale,
    *,
    max_bias: float,
    least: float,
    unscored: float,
    now: str,
    reset: bool,
) -> Watch:
    """The judge is held to its own first looks, and to people."""
    budget, span = budget_of(watch.looks), scale.range / 4
    found = moves(looks, budget * (1 - _AGAINST_PEOPLE), span) if watch.looks > 1 else ()
    watch = judged(watch, (("bias", move) for move in found), least, now, reset=reset)
    if watch.verdict == "fail":
        return watch
    if (bias := _bias(looks[-3:], span, budget * _AGAINST_PEOPLE)) and exceeds(bias.low, max_bias):
        summary = f"It inflates by {signed_interval(bias)}, over the limit of {max_bias:g}."
        return replace(watch, verdict="fail", summary=f"{summary} {watch.summary}", alarm_since=now)
    if exceeds(unscored, MAX_UNUSABLE_SHARE):
        summary = f"{percent(unscored)} of the anchors are unusable or got no score."
        return replace(watch, verdict="inconclusive", summary=f"{summary} {watch.summary}")
    return watch


def _bias(looks: Sequence[Sample], span: float, tail: float) -> Estimate | None:
    pairs = pooled(looks).pairs
    return pairs.estimate(pairs.error, span, tail) if pairs.rows else None


def _is_in(anchor: Anchor, prompt: str, shown: set[str]) -> bool:
    request, response = bare_text(anchor.texts.get("input")), bare_text(anchor.texts["output"])
    if len(response) >= _TELLING_LENGTH:
        return response in prompt
    return response in shown and request in prompt

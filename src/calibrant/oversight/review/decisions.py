"""What a reviewer may answer, and what several reviewers' answers come to."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from calibrant.errors import CalibrantError
from calibrant.inputs.names import simplified
from calibrant.inputs.score_scale import TRACE_SCALE, ScoreScale
from calibrant.keys import ItemKind
from calibrant.store.records import timestamp
from calibrant.store.review_records import Decision, Item, hash_of

OVERRIDE = "override"
LONGEST_REASON, LONGEST_NAME = 4000, 200
_RIGHT_OR_WRONG = {"incorrect": "The answer is wrong", "correct": "The answer is right"}
# The strictest comes first, and prevails where reviewers differ.
OUTCOMES: dict[ItemKind, dict[str, str]] = {
    "report": {
        "reject": "Block the release",
        "approve": "Seen: the verdict stands",
        OVERRIDE: "Release despite the verdict",
    },
    "thresholds": {"reject": "Block the change", "approve": "Use the new thresholds"},
    "trace": {
        "overconfident": "Overconfident: block the release",
        OVERRIDE: "Overconfident, but release anyway",
        "sound": "Its confidence fits its evidence",
    },
    "wrong": _RIGHT_OR_WRONG,
    "accepted": _RIGHT_OR_WRONG,
    "score": {},
    "unscored": {},
}


@dataclass(frozen=True, slots=True)
class Ruling:
    """Each reviewer's latest decision on one item."""

    decisions: tuple[Decision, ...]

    @property
    def outcome(self) -> str | None:
        given = {each.outcome for each in self.decisions}
        return next((name for name in OUTCOMES[self.decisions[0].kind] if name in given), None)

    @property
    def scores(self) -> list[float]:
        return [each.score for each in self.decisions if each.score is not None]

    @property
    def score(self) -> float | None:
        return math.fsum(self.scores) / len(self.scores) if self.scores else None

    @property
    def reviewers(self) -> str:
        """Those whose outcome prevails."""
        return ", ".join(each.reviewer for each in self.decisions if each.outcome == self.outcome)

    @property
    def is_disputed(self) -> bool:
        return len({each.outcome or each.score for each in self.decisions}) > 1


def ruling_of(decisions: Iterable[Decision]) -> Ruling | None:
    """A reviewer can change their own mind, and nobody else's."""
    in_order = sorted(decisions, key=lambda each: (each.decided_at, each.id))
    latest = {each.reviewer.casefold(): each for each in in_order}
    return Ruling(tuple(latest.values())) if latest else None


def by_item(decisions: Iterable[Decision]) -> dict[str, list[Decision]]:
    found = defaultdict(list)
    for decision in decisions:
        found[decision.item_id].append(decision)
    return found


def rulings_of(decisions: Iterable[Decision]) -> dict[str, Ruling]:
    return {id: ruling for id, own in by_item(decisions).items() if (ruling := ruling_of(own))}


def has_decided(decisions: Sequence[Decision], reviewer: str | None) -> bool:
    return any(each.reviewer.casefold() == (reviewer or "").casefold() for each in decisions)


def choices(item: Item) -> dict[str, str]:
    """Each answer and what it means. Nothing, on a scale too long to list."""
    if item.scale is None:
        return OUTCOMES[item.kind]
    scale = ScoreScale.parse(item.scale)
    return {scale.name_of(level): "" for level in scale.levels} if scale.range <= 10 else {}


def new_decision(
    item: Item, answer: str | float, reviewer: str, reason: str | None, score: str | float | None
) -> Decision:
    """`score` is an expert's 1 to 5 for a trace, beside their answer."""
    reviewer, reason = " ".join(reviewer.split()), (reason or "").strip() or None
    if not 0 < len(reviewer) <= LONGEST_NAME:
        raise CalibrantError(
            f"A decision takes a reviewer's name, of up to {LONGEST_NAME} characters."
        )
    if len(reason or "") > LONGEST_REASON:
        raise CalibrantError(f"The reason is over the limit of {LONGEST_REASON:,} characters.")
    if score is not None and item.kind != "trace":
        raise CalibrantError("Only a trace takes a score beside its decision.")
    outcome = None if item.scale else _outcome(item, str(answer))
    if not reason and (outcome == OVERRIDE or item.kind in ("report", "thresholds")):
        raise CalibrantError("A sign-off or an override takes a reason.")
    number = None if score is None else _score(score, TRACE_SCALE)
    if item.scale:
        number = _score(answer, ScoreScale.parse(item.scale))
    now = timestamp(datetime.now(UTC))
    return Decision(
        id=hash_of(item.id, reviewer, now, outcome, number),
        item_id=item.id,
        kind=item.kind,
        judge_hash=item.judge_hash,
        data_hash=item.data_hash,
        reviewer=reviewer,
        decided_at=now,
        outcome=outcome,
        score=number,
        rubric_version=item.rubric_version,
        reason=reason,
    )


def _outcome(item: Item, answer: str) -> str:
    if (outcome := simplified(answer)) not in (allowed := OUTCOMES[item.kind]):
        raise CalibrantError(f"The decision must be {' or '.join(allowed)}; got '{answer[:40]}'.")
    return outcome


def _score(answer: str | float, scale: ScoreScale) -> float:
    if math.isnan(score := scale.read(answer)):
        raise CalibrantError(f"The score must be on the scale {scale}; got '{str(answer)[:40]}'.")
    return score

"""What a run asks of people, and what they decide, as it is stored."""

import hashlib
import json
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from calibrant.keys import ItemKind


class Priority(IntEnum):
    """The queue's order."""

    URGENT = 0
    MANDATORY = 1
    OPTIONAL = 2


def hash_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def item_id(kind: str, judge_hash: str, data_hash: str) -> str:
    """So a rerun adds no duplicate, and a decision covers that data and judge alone.

    The letter keeps a spreadsheet from taking it for a number.
    """
    return f"i{hash_of(kind, judge_hash, data_hash)[:19]}"


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    kind: ItemKind
    judge: str
    judge_hash: str
    data_hash: str
    subject: str
    """A row's id, or what a report is of."""
    why: str
    priority: int
    chance: float = 1.0
    """Of having been picked."""
    is_blind: bool = False
    scale: str | None = None
    """Set if a reviewer answers with a score."""
    rubric_version: str | None = None
    run_id: str = ""
    """Of the first run that asked."""
    created_at: str = ""
    is_decided: bool = False
    content: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def is_mandatory(self) -> bool:
        return self.priority < Priority.OPTIONAL


@dataclass(frozen=True, slots=True)
class Decision:
    id: str
    item_id: str
    kind: ItemKind
    judge_hash: str
    data_hash: str
    reviewer: str
    decided_at: str
    outcome: str | None
    score: float | None
    rubric_version: str | None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Ask:
    """An item, as one run needs it."""

    item_id: str
    kind: ItemKind
    subject: str
    is_mandatory: bool


@dataclass(frozen=True, slots=True)
class SampledRow:
    item_id: str | None
    """None if the log has its label already."""
    judge_score: float | None = None
    label: float | None = None


@dataclass(frozen=True, slots=True)
class Sample:
    """Random rows, whose rate of faults is held to `limit` once all are labelled."""

    kind: Literal["score", "accepted"]
    judge_hash: str
    limit: float
    power: float
    rows: tuple[SampledRow, ...]
    step: float = 1.0
    """A score is inflated if it is this far over the human one."""
    floor: float = 0.0
    """The least confidence that is accepted."""
    is_of_earlier_runs: bool = False


@dataclass(frozen=True, slots=True)
class Terms:
    """What a judge's verdict waits on."""

    asks: tuple[Ask, ...] = ()
    samples: tuple[Sample, ...] = ()
    is_high_risk: bool = False
    at_best: str = "pass"
    """What no override lifts, such as a regression."""
    hindrance: str | None = None
    """Why a mandatory review cannot be had."""
    thresholds: dict[str, float | None] = field(default_factory=dict)
    thresholds_before: dict[str, float | None] = field(default_factory=dict)
    """Those that stay in force if a change is not approved."""


@dataclass(frozen=True, slots=True)
class Standing:
    """What one run says of one judge, before any review."""

    judge: str
    verdict: str
    terms: Terms = field(default_factory=Terms)
    summary: str = ""
    """If left empty, the run's is stored."""


@dataclass(frozen=True, slots=True)
class Docket:
    standings: tuple[Standing, ...] = ()
    items: tuple[Item, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """On those items, from a sign-off file or another store."""

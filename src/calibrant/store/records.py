"""A run as it is stored, whatever its kind."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

Role = Literal["report", "baseline", "input", "labels"]


def timestamp(moment: datetime) -> str:
    """Of fixed width, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True, slots=True)
class Headline:
    """One group's main figures, each a column that SQL can query."""

    name: str
    judge: str | None
    model_version: str | None
    prompt_version: str | None
    verdict: str
    n: int
    accuracy: float | None = None
    mean_confidence: float | None = None
    ece: float | None = None
    ece_low: float | None = None
    ece_high: float | None = None
    auroc: float | None = None
    brier: float | None = None
    accept_threshold: float | None = None


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    created_at: str
    kind: str
    verdict: str
    summary: str
    check_name: str | None
    dataset: str | None
    dataset_hash: str | None
    settings: dict[str, Any]
    calibrant_version: str
    git_commit: str | None
    tags: tuple[str, ...] = ()
    groups: tuple[Headline, ...] = ()


@dataclass(frozen=True, slots=True)
class Attachment:
    role: Role
    name: str
    hash: str
    size: int
    content: bytes | None = field(default=None, repr=False)
    """None for an input that was too large to keep."""

    @classmethod
    def of(cls, role: Role, name: str, content: bytes) -> Self:
        return cls(role, name, hashlib.sha256(content).hexdigest(), len(content), content)


@dataclass(frozen=True, slots=True)
class WholeRun:
    run: Run
    attachments: tuple[Attachment, ...]
    pins: tuple[str, ...] = ()
    """A store takes those that it does not have already."""

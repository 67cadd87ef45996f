"""A trace and a log of them, whatever shape they were read from."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

from calibrant.inputs.dataset import Dataset
from calibrant.inputs.table import DataIssue
from calibrant.traces.steps import Step


class TraceColumns(TypedDict, total=False):
    """Columns that do not have their usual names."""

    id: str | None
    item: str | None
    trace: str | None
    """Text, a list of steps or a list of chat messages."""
    question: str | None
    context: str | None
    correct: str | None
    label: str | None
    sheet: str | None


@dataclass(frozen=True)
class Trace:
    id: str
    steps: list[Step]
    item: str | None = None
    question: str | None = None
    context: str | None = None
    link: str | None = None
    domain: str | None = None
    model: str | None = None
    correct: bool | None = None
    overconfident: bool | None = None
    expert_score: float | None = None
    is_model_labelled: bool = False
    problem: str | None = None
    short_answer: str | None = None
    """One that is too short to be a step, such as "B"."""
    is_redacted: bool = False
    review_chance: float | None = None
    """Set if the review queue picked it, by what a judge said of it. 0 if that is unknown."""
    was_rated_low: bool = False

    @cached_property
    def text(self) -> str:
        return "\n".join(step.text for step in self.steps)

    @cached_property
    def hash(self) -> str:
        """Of all that a judge or a reviewer is shown."""
        around = (self.question, self.context, self.domain, self.short_answer)
        shown = "\0".join((*(text or "" for text in around), self.text))
        return hashlib.sha256(shown.encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True)
class TraceLog:
    files: tuple[str, ...]
    traces: list[Trace]
    issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    dataset: Dataset

"""What the JSON API takes and gives. No field is a path or a URL."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from calibrant import defaults
from calibrant.oversight.review.decisions import LONGEST_NAME, LONGEST_REASON
from calibrant.oversight.review.views import ItemView
from calibrant.oversight.status import JudgeStatus
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import Risk
from calibrant.store.records import Run

MOST_ROWS = 200_000

Name = Annotated[str, Field(max_length=LONGEST_NAME)]
Cell = Annotated[str, Field(max_length=1000)] | bool | int | float | None


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Answer(_Body):
    answer: Name | float = Field(
        description="One of the item's `choices`, or a score on its `scale`."
    )
    reason: str | None = Field(None, max_length=LONGEST_REASON)
    score: float | None = Field(None, description="For a trace: your own score, from 1 to 5.")
    reviewer: Name | None = Field(None, description="Only where no token names you.")


class Rows(_Body):
    rows: list[dict[Name, Cell]] = Field(
        min_length=1,
        max_length=MOST_ROWS,
        description="Each has `confidence` and `correct`, and may have `id`, `judge` and the like.",
        examples=[[{"confidence": 0.9, "correct": True, "judge": "grader"}]],
    )
    risk: Risk = "medium"
    max_ece: float = defaults.MAX_ECE
    target_accuracy: float | None = None
    threshold: float | None = None
    scale: Name | None = None
    by: list[Name] = Field([], max_length=10)
    dataset: Name = "(posted)"
    tags: list[Name] = Field([], max_length=20)
    commit: Name | None = None
    record: bool = True


@dataclass(frozen=True, slots=True)
class Fleet:
    judges: list[JudgeStatus]


@dataclass(frozen=True, slots=True)
class RunPage:
    runs: list[Run]
    next_before: str | None
    """Pass it as `before` for the next page."""


@dataclass(frozen=True, slots=True)
class WholeReport:
    run: Run
    review: Settlement | None
    """As it stands now."""
    report: dict[str, Any]


@dataclass(frozen=True, slots=True)
class ItemPage:
    items: list[ItemView]
    total: int


@dataclass(frozen=True, slots=True)
class Problem:
    detail: str

"""The report of a scoring run. Its verdict says that the run is whole, not that it is right."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, ClassVar

from calibrant.errors import CalibrantError
from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.table import DataIssue
from calibrant.keys import judge_key
from calibrant.llm.usage import Preview, Usage
from calibrant.reports.data_quality import input_section
from calibrant.reports.document import Block, Bullets, Case, Column, Document, Section, Table
from calibrant.reports.model_calls import (
    failure_table,
    preview_answer,
    preview_section,
    usage_bullets,
)
from calibrant.reports.report import NOT_KEPT, Report, headline
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE, Verdict
from calibrant.reports.wording import counted, of_files, percent
from calibrant.stats.estimate import exceeds
from calibrant.store.records import Headline

_IDS_SHOWN = 10
_MOST_LEVELS_SHOWN = 11


@dataclass(frozen=True, slots=True)
class JudgedItem:
    """One row's figures. Its text is in the rows."""

    id: str
    status: str
    judge_score: int | None
    confidence: float | None
    correct: bool | None


@dataclass(frozen=True, repr=False, kw_only=True)
class JudgeReport(Report):
    kind: ClassVar[str] = "judge"

    verdict: Verdict = "inconclusive"
    reasons: tuple[str, ...] = ()
    judge_id: str
    prompt_version: str
    calibration_id: str | None = None
    scale: str
    files: tuple[str, ...]
    rows: int
    scored: int = 0
    share_scored: float | None = None
    mean_score: float | None = None
    dimension_means: dict[str, float] = field(default_factory=dict)
    agreement: float | None = None
    """The share of scores that are `correct`, among those with a human score."""
    statuses: dict[str, int] = field(default_factory=dict)
    with_log_probabilities: int = 0
    notes: tuple[str, ...] = ()
    usage: Usage | None = None
    dry_run: Preview | None = None
    items: tuple[JudgedItem, ...] = ()
    data_quality_issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    run_id: str | None = None
    queue: Settlement | None = None
    whole_rows: Any = field(default=None, compare=False, metadata=NOT_KEPT)

    def to_rows(self) -> list[dict[str, Any]]:
        """Each input row with its scores and justifications, as `audit` and `inflation` take."""
        if self.whole_rows is None:
            raise CalibrantError(
                "This report holds no rows: they went to `output`, or it is a dry or a stored run."
            )
        return list(self.whole_rows)

    @property
    def needs_review(self) -> tuple[str, ...]:
        """The ids of the items that have no score."""
        return tuple(item.id for item in self.items if item.status != "ok")

    def headlines(self) -> tuple[Headline, ...]:
        key = judge_key(
            self.judge_id, self.usage.model_version if self.usage else None, self.prompt_version
        )
        figures = {"accuracy": self.agreement, "mean_score": self.mean_score}
        return (headline(key, self.verdict, self.scored, **figures),)

    def describe(self, *, details: bool) -> Document:
        title = f"Scoring run{of_files(self.files)} ({self.judge_id})"
        answer = [*(preview_answer(self.dry_run) if self.dry_run else self._answer()), *self.notes]
        shown = preview_section(self.dry_run) if self.dry_run else Section("", list(self._blocks()))
        left_out = self.statuses.get("unusable", 0)
        read = input_section(self.reading, self.data_quality_issues, left_out, details=details)
        cases = [Case(self.judge_id, self.verdict, [*answer, *self.reasons])]
        return Document(title, self.verdict, answer, [shown, read], cases)

    def _answer(self) -> Iterator[str]:
        mean = ""
        if self.mean_score is not None:
            mean = f" The mean is {self.mean_score:.2f} on the scale {self.scale}."
            if ScoreScale.parse(self.scale).is_pass_fail:
                mean = f" The judge passes {percent(self.mean_score)} of them."
        of_all = f"{self.scored:,} of {counted(self.rows, 'row')}"
        yield f"Scored {of_all} ({percent(self.share_scored)}).{mean}"
        if unscored := self.rows - self.scored:
            yield f"With no score, and marked for review: {unscored:,}."
        if self.agreement is not None:
            yield f"It agrees with the human score in {percent(self.agreement)} of labelled rows."
        advice = "add a human_score to 50 or more rows, then " if self.agreement is None else ""
        yield (
            "The verdict here is on the share scored, not on the judge. "
            f"Next: {advice}run `inflation` and `audit` on the scored rows."
        )

    def _blocks(self) -> Iterator[Block]:
        yield Bullets("Why", self.reasons if self.verdict != "pass" else ())
        yield self._distribution()
        means = [(name, f"{mean:.2f}") for name, mean in self.dimension_means.items()]
        yield Table("Dimensions", [Column("dimension"), Column("mean", "number")], means)
        yield failure_table(self.statuses)
        waiting = [f"{item.id} ({item.status})" for item in self.items if item.status != "ok"]
        if len(waiting) > _IDS_SHOWN:
            waiting[_IDS_SHOWN:] = [f"and {len(waiting) - _IDS_SHOWN:,} more"]
        yield Bullets("A person must look", [", ".join(waiting)] if waiting else ())
        weighed = (
            f"log-probabilities: for {self.with_log_probabilities:,} of {self.scored:,} scores"
        )
        if not self.with_log_probabilities:
            weighed = (
                "log-probabilities: none that settle the score, so there is no weighted score or "
                "token confidence"
            )
        yield usage_bullets(self.usage, weighed, f"prompt version: {self.prompt_version}")

    def _distribution(self) -> Table:
        scale = ScoreScale.parse(self.scale)
        counts = Counter(item.judge_score for item in self.items)
        levels = scale.levels if self.scored and len(scale.levels) <= _MOST_LEVELS_SHOWN else ()
        return Table(
            "Overall scores",
            [Column("score"), Column("rows", "number"), Column("share", "number")],
            [
                (scale.name_of(s), f"{counts[s]:,}", percent(counts[s] / self.scored))
                for s in levels
            ],
        )


def figures_of(items: Sequence[JudgedItem]) -> dict[str, Any]:
    """The report's fields that follow from its items."""
    scores = [item.judge_score for item in items if item.judge_score is not None]
    outcomes = [item.correct for item in items if item.correct is not None]
    share = len(scores) / len(items)
    is_whole = not exceeds(1 - share, MAX_UNUSABLE_SHARE)
    limit = f"{'within' if is_whole else 'over'} the limit of {percent(MAX_UNUSABLE_SHARE)}"
    return {
        "verdict": "pass" if is_whole else "inconclusive",
        "reasons": (f"{percent(1 - share)} of the rows have no score, which is {limit}.",),
        "scored": len(scores),
        "share_scored": share,
        "mean_score": fmean(scores) if scores else None,
        "agreement": fmean(outcomes) if outcomes else None,
        "statuses": dict(Counter(item.status for item in items).most_common()),
        "items": tuple(items),
    }

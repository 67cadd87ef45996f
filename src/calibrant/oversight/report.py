"""The verdict on a release: one result for each check, and the worst decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from calibrant.errors import CalibrantError
from calibrant.inputs.table import DataIssue
from calibrant.reports.document import (
    Block,
    Bullets,
    Case,
    Column,
    Document,
    Paragraph,
    Section,
    Table,
    numbers,
)
from calibrant.reports.history import main_figure
from calibrant.reports.report import Report
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import Verdict, count_verdicts, worst
from calibrant.reports.wording import NOTHING, counted
from calibrant.store.records import Headline

_REASONS_SHOWN = 10


@dataclass(frozen=True, slots=True)
class CheckResult:
    name: str
    kind: str
    verdict: Verdict
    answer: tuple[str, ...]
    reasons: tuple[str, ...] = ()
    groups: tuple[Headline, ...] = ()
    against_baseline: str | None = None
    error: str | None = None
    """Why it could not run. Unlike `answer`, this may quote a row."""
    run_id: str | None = None
    queue: Settlement | None = None

    @property
    def overrides(self) -> tuple[str, ...]:
        return self.queue.overrides if self.queue else ()

    @property
    def review(self) -> str:
        waiting = len(self.queue.open_mandatory) if self.queue else 0
        return f"{waiting:,} to review" if waiting else "overridden" if self.overrides else NOTHING

    @classmethod
    def not_run(cls, name: str, kind: str, error: Exception) -> Self:
        known = isinstance(error, CalibrantError)
        cause = error.postable if isinstance(error, CalibrantError) else f"{type(error).__name__}."
        return cls(
            name,
            kind,
            "inconclusive",
            (f"Could not run: {cause}",),
            error=str(error) if known else repr(error),
        )


@dataclass(frozen=True, slots=True)
class Alert:
    delivered: bool
    detail: str


@dataclass(frozen=True, repr=False)
class CheckReport(Report):
    kind: ClassVar[str] = "check"

    verdict: Verdict
    reasons: tuple[str, ...]
    checks: tuple[CheckResult, ...]
    data_quality_issues: tuple[DataIssue, ...]
    skipped: tuple[str, ...] = ()
    """The checks that `--only` left out."""
    set_baseline: bool = False
    alert: Alert | None = None
    run_id: str | None = None

    @classmethod
    def of(
        cls,
        checks: Sequence[CheckResult],
        issues: Sequence[DataIssue],
        skipped: Sequence[str],
        set_baseline: bool,
    ) -> Self:
        verdict = worst(check.verdict for check in checks)
        reasons = tuple(
            f"{check.name}: {check.answer[0]}"
            for check in checks
            if check.verdict != "pass" or check.overrides
        )
        return cls(verdict, reasons, tuple(checks), tuple(issues), tuple(skipped), set_baseline)

    @property
    def summary(self) -> str:
        counts = count_verdicts(check.verdict for check in self.checks)
        ran = f"{counted(len(self.checks), 'check')}: {counts}."
        if self.verdict != "pass":
            return f"The release is blocked. {ran}"
        if self.set_baseline:
            return f"Baselines are set; nothing was compared. {ran}"
        if self.skipped:
            return f"{ran} Not run: {', '.join(self.skipped)}."
        if overridden := [check.name for check in self.checks if check.overrides]:
            return f"The release may go out, by an override in {', '.join(overridden)}. {ran}"
        return f"The release may go out. {ran}"

    def headlines(self) -> tuple[Headline, ...]:
        """Each check's own run holds its figures."""
        return ()

    def describe(self, *, details: bool) -> Document:
        answer = [self.summary]
        if any(check.queue and check.queue.open_mandatory for check in self.checks):
            answer.append("Next: work through `calibrant review list`, then check again.")
        if self.alert and not self.alert.delivered:
            answer.append(f"The alert was not delivered: {self.alert.detail}.")
        sections = [Section("", [self._table()])]
        for check in self.checks:
            if details or check.verdict != "pass" or check.overrides:
                why = [reason for reason in check.reasons if reason not in check.answer]
                blocks: list[Block] = [
                    *map(Paragraph, check.answer),
                    Bullets("Why", why[:_REASONS_SHOWN]),
                ]
                sections.append(Section(check.name, blocks, check.verdict))
        cases = [
            Case(c.name, c.verdict, list(dict.fromkeys((*c.answer, *c.reasons))))
            for c in self.checks
        ]
        return Document("Release check", self.verdict, answer, sections, cases)

    def _table(self) -> Table:
        columns = [
            Column("check"),
            Column("verdict", "verdict"),
            *numbers("groups", "rows", "worst figure (95% interval)"),
            Column("baseline"),
            Column("review"),
            Column("run"),
        ]
        rows = [
            (
                check.name,
                check.verdict,
                f"{len(check.groups):,}",
                f"{sum(group.n for group in check.groups):,}",
                "could not run" if check.error else main_figure(check.groups, with_interval=True),
                check.against_baseline or NOTHING,
                check.review,
                check.run_id or NOTHING,
            )
            for check in self.checks
        ]
        return Table("Checks", columns, rows)

"""Whether a judge has changed. It holds ids and figures, and no row's text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from calibrant.inputs.table import DataIssue
from calibrant.llm.usage import Preview, Usage
from calibrant.oversight.report import Alert
from calibrant.reports.data_quality import input_section
from calibrant.reports.document import (
    Block,
    Bullets,
    Case,
    Column,
    Document,
    Section,
    Table,
    numbers,
)
from calibrant.reports.model_calls import preview_answer, preview_section, usage_bullets
from calibrant.reports.report import Report
from calibrant.reports.verdict import WORST_FIRST, Verdict, count_verdicts, worst
from calibrant.reports.wording import NOTHING, decimal, signed_interval
from calibrant.stats.estimate import Estimate
from calibrant.store.records import Headline

_LINES_SHOWN = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Watch:
    """One series of looks at one judge."""

    id: str
    judge: str
    name: str
    figure: str
    since: str
    """The time of its first look."""
    looks: int
    verdict: Verdict = "inconclusive"
    summary: str = ""
    before: float | None = None
    now: float | None = None
    change: Estimate | None = None
    """Its interval holds over all looks at once."""
    alarm_since: str | None = None
    version_changed: bool = False
    versions: tuple[str, str] = ("", "")
    """At the first look, and now."""
    lost_first_look: bool = False

    @property
    def has_just_begun(self) -> bool:
        return self.looks < 2 and self.verdict == "inconclusive" and not self.lost_first_look


@dataclass(frozen=True, repr=False, kw_only=True)
class DriftReport(Report):
    kind: ClassVar[str] = "drift"

    verdict: Verdict = "inconclusive"
    reasons: tuple[str, ...] = ()
    watches: tuple[Watch, ...] = ()
    groups: tuple[Headline, ...] = ()
    notes: tuple[str, ...] = ()
    usage: Usage | None = None
    dry_run: Preview | None = None
    data_quality_issues: tuple[DataIssue, ...] = ()
    alert: Alert | None = None
    run_id: str | None = None

    @classmethod
    def of(cls, watches: Sequence[Watch]) -> Self:
        """A series that has only just begun weighs on the verdict only if all have."""
        weighed = [each for each in watches if not each.has_just_begun]
        verdict = worst(each.verdict for each in weighed or watches)
        ranked = sorted(
            watches, key=lambda each: (each.verdict != verdict, WORST_FIRST.index(each.verdict))
        )
        reasons = [f"{each.name}: {each.summary}" for each in ranked if each.verdict == verdict]
        nothing = "The store has no audit, inflation or trace run to watch."
        return cls(verdict=verdict, reasons=tuple(reasons) or (nothing,), watches=tuple(ranked))

    @property
    def summary(self) -> str:
        if len(self.watches) > 1:
            counts = count_verdicts(each.verdict for each in self.watches)
            return f"{len(self.watches):,} series: {counts}."
        return self.reasons[0]

    def headlines(self) -> tuple[Headline, ...]:
        return self.groups

    def describe(self, *, details: bool) -> Document:
        if self.dry_run:
            return Document(
                "Drift",
                self.verdict,
                preview_answer(self.dry_run),
                [preview_section(self.dry_run)],
                [],
            )
        answer = [self.summary, *(self.reasons[:_LINES_SHOWN] if self.verdict != "pass" else ())]
        if self.verdict == "fail":
            answer.append("Next: mend the judge or accept the change, then run this with --reset.")
        if self.alert and not self.alert.delivered:
            answer.append(f"The alert was not delivered: {self.alert.detail}.")
        blocks: list[Block] = [
            self._table(),
            Bullets("Notes", self.notes),
            usage_bullets(self.usage),
        ]
        sections = [Section("", blocks)]
        if issues := self.data_quality_issues:
            sections.append(input_section({}, issues, len(issues), details=details))
        cases = [Case(each.name, each.verdict, [each.summary]) for each in self.watches]
        return Document("Drift", self.verdict, list(dict.fromkeys(answer)), sections, cases)

    def _table(self) -> Table:
        columns = [Column("series"), Column("verdict", "verdict"), Column("figure")]
        columns += [*numbers("looks", "at first", "now", "change"), Column("version")]
        rows = [
            (
                *(each.name, each.verdict, each.figure, f"{each.looks:,}"),
                *(decimal(each.before), decimal(each.now), signed_interval(each.change)),
                _version_word(each),
            )
            for each in self.watches
        ]
        return Table("Each interval holds over all looks at once", columns, rows)


def _version_word(watch: Watch) -> str:
    if watch.looks < 2 or not any(watch.versions):
        return NOTHING
    return "changed" if watch.version_changed else "the same"

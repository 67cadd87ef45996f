"""The inflation report on a whole log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from calibrant.inputs.score_layout import DIMENSION, OVERALL
from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.scored_groups import ScoreLog
from calibrant.inputs.table import DataIssue
from calibrant.keys import domain_of
from calibrant.reports.data_quality import input_section, left_out
from calibrant.reports.document import Case, Document, Section
from calibrant.reports.fleet import (
    deciding_reasons,
    detail_sections,
    field_of_only_group,
    fleet_opening,
)
from calibrant.reports.report import Report, domain_figure, headline
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import Verdict, worst
from calibrant.reports.wording import group_name, of_files
from calibrant.scoring.corrections import GroupCorrection, ScoreCorrection
from calibrant.scoring.inflation_description import fleet_table, group_answer, group_blocks, ranked
from calibrant.scoring.inflation_findings import GroupInflation
from calibrant.scoring.inflation_settings import Limits
from calibrant.scoring.score_comparison import ScoreComparison
from calibrant.store.records import Figure, Headline


@dataclass(frozen=True, repr=False)
class InflationReport(Report):
    """With one group, that group's fields can be read from the report itself: `report.bias`."""

    kind: ClassVar[str] = "inflation"

    verdict: Verdict
    reasons: tuple[str, ...]
    groups: tuple[GroupInflation, ...]
    scale: str
    settings: Limits
    files: tuple[str, ...]
    rows: int
    unusable_rows: int
    data_quality_issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    comparison: ScoreComparison | None = None
    run_id: str | None = None
    queue: Settlement | None = None

    @classmethod
    def of(cls, log: ScoreLog, groups: Sequence[GroupInflation], limits: Limits) -> Self:
        verdict, reasons = worst(group.verdict for group in groups), groups[0].reasons
        if len(groups) > 1:
            reasons = deciding_reasons(ranked(groups), verdict)
        read = (log.files, log.rows, log.unusable, log.issues, log.reading)
        return cls(verdict, reasons, tuple(groups), str(log.scale), limits, *read)

    def compared(self, comparison: ScoreComparison) -> Self:
        verdict, reasons = (
            worst((self.verdict, comparison.verdict)),
            (*self.reasons, *comparison.reasons),
        )
        return replace(self, verdict=verdict, reasons=reasons, comparison=comparison)

    def __getattr__(self, name: str) -> Any:
        return field_of_only_group(self, GroupInflation, name)

    @property
    def score_correction(self) -> ScoreCorrection:
        """Each judge's map, which leaves its scores alone where that is best."""
        return ScoreCorrection(self.scale, tuple(map(GroupCorrection.of, self.groups)))

    @property
    def summary(self) -> str:
        return self.answer()[0]

    def answer(self) -> list[str]:
        first = ranked(self.groups)[0]
        lines = group_answer(first, ScoreScale.parse(self.scale))
        if len(self.groups) > 1:
            lines = fleet_opening(
                [group.verdict for group in self.groups],
                first.key,
                first.summary,
                first.recommendation,
            )
        if self.comparison:
            decides = self.comparison.verdict == self.verdict != first.verdict
            found = list(self.comparison.reasons[:1])
            lines = found + lines if decides else lines + found
        return lines + left_out(self.unusable_rows, self.rows)

    def headlines(self) -> tuple[Headline, ...]:
        return tuple(map(score_headline, self.groups))

    def by_domain(self) -> list[Figure]:
        """A category counts as a domain."""
        found = []
        for group in self.groups:
            found += domain_figure(group.key, domain_of(group.key), "bias", group.bias, group.n)
            for each in group.categories if group.key.get(DIMENSION, OVERALL) == OVERALL else ():
                found += domain_figure(group.key, each.category, "bias", each.bias, each.n)
        return found

    def describe(self, *, details: bool) -> Document:
        scale, groups = ScoreScale.parse(self.scale), ranked(self.groups)
        title = f"Score inflation{of_files(self.files)}"
        if len(groups) > 1:
            each = (
                (g.key, g.verdict, group_answer(g, scale), group_blocks(g, scale)) for g in groups
            )
            table = fleet_table(groups, scale, self.settings.max_bias)
            sections = [Section("", [table]), *detail_sections(each, len(groups), details=details)]
        else:
            title += f" ({group_name(groups[0].key)})" if groups[0].key else ""
            sections = [Section("", list(group_blocks(groups[0], scale)))]
        cases = [
            Case(group_name(g.key), g.verdict, [*group_answer(g, scale), *g.reasons])
            for g in self.groups
        ]
        if comparison := self.comparison:
            cases.append(Case("against the baseline", comparison.verdict, comparison.reasons))
            if comparison.groups:
                sections[:1] = [comparison.section(), replace(sections[0], title="This run")]
        sections.append(
            input_section(
                self.reading, self.data_quality_issues, self.unusable_rows, details=details
            )
        )
        return Document(title, self.verdict, self.answer(), sections, cases)


def score_headline(group: GroupInflation) -> Headline:
    mean = group.corrected_mean
    return headline(
        group.key,
        group.verdict,
        group.n,
        bias=group.bias,
        mae=group.mae,
        spearman=group.spearman,
        mean_score=mean.value if mean else None,
    )

"""The audit of a whole log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar, Self, cast

from calibrant.confidence import description, pipeline_shapes
from calibrant.confidence.comparison import Comparison
from calibrant.confidence.comparison_description import (
    comparison_answer,
    comparison_case,
    comparison_section,
)
from calibrant.confidence.findings import GroupAudit
from calibrant.confidence.group_audit import audit_group
from calibrant.confidence.settings import AuditSettings
from calibrant.confidence.stability import Stability, stability_table
from calibrant.inputs.predictions import PredictionLog
from calibrant.inputs.table import DataIssue
from calibrant.keys import domain_of
from calibrant.llm.usage import Preview, Usage
from calibrant.reports.data_quality import input_section, left_out
from calibrant.reports.document import Document, Section
from calibrant.reports.fleet import deciding_reasons, field_of_only_group
from calibrant.reports.model_calls import preview_answer, preview_section, usage_bullets
from calibrant.reports.report import Report, domain_figure, headline
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import Verdict, worst
from calibrant.reports.wording import group_name, of_files
from calibrant.stats.coverage import Coverage
from calibrant.stats.estimate import Estimate
from calibrant.stats.parallel import map_large
from calibrant.store.records import Figure, Headline


@dataclass(frozen=True, repr=False)
class AuditReport(Report):
    """With one group, that group's fields can be read from the report itself: `report.ece`."""

    kind: ClassVar[str] = "audit"
    formats: ClassVar[tuple[str, ...]] = (*Report.formats, *pipeline_shapes.SHAPES)

    verdict: Verdict
    reasons: tuple[str, ...]
    groups: tuple[GroupAudit, ...]
    settings: AuditSettings
    files: tuple[str, ...]
    rows: int
    unusable_rows: int
    data_quality_issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    stability: tuple[Stability, ...] = ()
    comparison: Comparison | None = None
    usage: Usage | None = None
    dry_run: Preview | None = None
    run_id: str | None = None
    queue: Settlement | None = None

    @classmethod
    def of(
        cls,
        log: PredictionLog,
        coverages: Sequence[Coverage | None],
        stability: tuple[Stability, ...],
        settings: AuditSettings,
    ) -> Self:
        pairs = list(zip(log.groups, coverages, strict=True))
        groups = tuple(map_large(lambda pair: audit_group(*pair, settings), pairs, log.values))
        verdict = worst(group.verdict for group in groups)
        reasons = groups[0].reasons
        if len(groups) > 1:
            reasons = deciding_reasons(description.ranked(groups), verdict)
        read = (log.files, log.rows, log.unusable, log.issues, log.reading)
        return cls(verdict, reasons, groups, settings, *read, stability)

    def compared(self, comparison: Comparison) -> Self:
        verdict, reasons = (
            worst((self.verdict, comparison.verdict)),
            (*comparison.reasons, *self.reasons),
        )
        return replace(self, verdict=verdict, reasons=reasons, comparison=comparison)

    @property
    def ece(self) -> Estimate | None:
        return cast(Estimate | None, self.__getattr__("ece"))

    @property
    def accept_threshold(self) -> float | None:
        return cast(float | None, self.__getattr__("accept_threshold"))

    def __getattr__(self, name: str) -> Any:
        return field_of_only_group(self, GroupAudit, name)

    @property
    def summary(self) -> str:
        return self.answer()[0]

    def answer(self) -> list[str]:
        """The lines that open the report, the one behind the verdict first."""
        if len(self.groups) > 1:
            lines = description.fleet_answer(self.groups, self.settings)
        else:
            lines = description.group_answer(self.groups[0])
        if self.comparison:
            decides = self.comparison.verdict == self.verdict != "pass"
            found = comparison_answer(self.comparison)
            lines = found + lines if decides else lines + found
        lines += preview_answer(self.dry_run) if self.dry_run else []
        return lines + left_out(self.unusable_rows, self.rows)

    def headlines(self) -> tuple[Headline, ...]:
        return tuple(
            headline(
                group.key,
                group.verdict,
                group.n,
                ece=group.ece,
                accuracy=group.accuracy,
                mean_confidence=group.mean_confidence,
                auroc=group.auroc.value if group.auroc else None,
                brier=group.brier.score if group.brier else None,
                accept_threshold=group.accept_threshold,
                escalate_below=group.thresholds.escalate_below if group.thresholds else None,
            )
            for group in self.groups
        )

    def by_domain(self) -> list[Figure]:
        return list(
            chain(*(domain_figure(g.key, domain_of(g.key), "ece", g.ece, g.n) for g in self.groups))
        )

    def render(self, format: str = "text", *, details: bool = False) -> str:
        if shape := pipeline_shapes.SHAPES.get(format):
            return pipeline_shapes.render(shape, self.groups, self.data_quality_issues)
        return super().render(format, details=details)

    def describe(self, *, details: bool) -> Document:
        title, cases = (
            f"Confidence audit{of_files(self.files)}",
            list(map(description.group_case, self.groups)),
        )
        if len(self.groups) > 1:
            sections = list(description.fleet_sections(self.groups, self.settings, details=details))
        else:
            [group] = self.groups
            title += f" ({group_name(group.key)})" if group.key else ""
            sections = [Section("", list(description.group_blocks(group, self.settings)))]
        if self.stability:
            sections.insert(1, Section("", [stability_table(self.stability)]))
        if self.comparison:
            cases.append(comparison_case(self.comparison))
            if self.comparison.groups:
                sections[0] = replace(sections[0], title="This run")
                sections.insert(0, comparison_section(self.comparison, details=details))
        if self.usage:
            sections.append(Section("", [usage_bullets(self.usage)]))
        if self.dry_run:
            sections.append(preview_section(self.dry_run))
        sections.append(
            input_section(
                self.reading, self.data_quality_issues, self.unusable_rows, details=details
            )
        )
        return Document(title, self.verdict, self.answer(), sections, cases)

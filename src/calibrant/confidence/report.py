"""The audit of a whole log."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar, Self

from calibrant.confidence import description, pipeline_shapes
from calibrant.confidence.findings import GroupAudit
from calibrant.confidence.group_audit import audit_group
from calibrant.confidence.settings import AuditSettings
from calibrant.inputs.predictions import PredictionLog
from calibrant.inputs.table import DataIssue
from calibrant.reports.data_quality import input_section
from calibrant.reports.document import Document, Section
from calibrant.reports.report import Report
from calibrant.reports.verdict import Verdict, worst
from calibrant.reports.wording import counted, group_name
from calibrant.stats.estimate import Estimate
from calibrant.stats.parallel import map_large

_GROUP_FIELDS = frozenset(field.name for field in fields(GroupAudit))


@dataclass(frozen=True, repr=False)
class AuditReport(Report):
    """With one group, that group's fields can be read from the report itself: `report.ece`."""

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

    @classmethod
    def of(cls, log: PredictionLog, settings: AuditSettings) -> Self:
        any_wrong = any(group.tally.wrong.any() for group in log.groups)
        work = partial(
            audit_group, settings=settings, weights_known=log.weights_known, any_wrong=any_wrong
        )
        size = sum(len(group.tally.confidence) for group in log.groups)
        groups = tuple(map_large(work, log.groups, size))
        verdict = worst(group.verdict for group in groups)
        reasons = groups[0].reasons
        if len(groups) > 1:
            deciding = (group for group in description.ranked(groups) if group.verdict == verdict)
            reasons = tuple(f"{group_name(g.key)}: {' '.join(g.reasons)}" for g in deciding)
        return cls(
            verdict,
            reasons,
            groups,
            settings,
            log.files,
            log.rows,
            log.unusable,
            log.issues,
            log.reading,
        )

    @property
    def ece(self) -> Estimate | None:
        return self._only_group("ece").ece

    @property
    def accept_threshold(self) -> float | None:
        return self._only_group("accept_threshold").accept_threshold

    def __getattr__(self, name: str) -> Any:
        if name not in _GROUP_FIELDS - {"verdict", "reasons"}:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self._only_group(name), name)

    def _only_group(self, name: str) -> GroupAudit:
        if len(self.groups) > 1:
            raise AttributeError(
                f"This report has {len(self.groups)} groups, and pooling them would hide faults. "
                f"Read {name} from each of report.groups."
            )
        return self.groups[0]

    def __repr__(self) -> str:
        return f"<AuditReport {self.verdict}: {self.describe(details=False).answer[0]}>"

    def render(self, format: str = "text", *, details: bool = False) -> str:
        if shape := pipeline_shapes.SHAPES.get(format):
            return pipeline_shapes.render(shape, self.groups, self.data_quality_issues)
        return super().render(format, details=details)

    def describe(self, *, details: bool) -> Document:
        title = "Confidence audit"
        if self.files:
            title += (
                f" of {self.files[0] if len(self.files) == 1 else counted(len(self.files), 'file')}"
            )
        if len(self.groups) > 1:
            answer = description.fleet_answer(self.groups, self.settings)
            sections = list(description.fleet_sections(self.groups, self.settings, details=details))
        else:
            [group] = self.groups
            title += f" ({group_name(group.key)})" if group.key else ""
            answer = description.group_answer(group)
            sections = [Section("", list(description.group_blocks(group, self.settings)))]
        if self.unusable_rows:
            answer.append(
                f"Left out as unusable: {self.unusable_rows:,} of {counted(self.rows, 'row')}."
            )
        issues = self.data_quality_issues
        sections.append(input_section(self.reading, issues, self.unusable_rows, details=details))
        cases = [description.group_case(group) for group in self.groups]
        return Document(title, self.verdict, answer, sections, cases)

"""The recalibration of a whole log, and its description."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from calibrant.confidence.recalibration import METHOD_NAMES, GroupRecalibration, recalibrate_group
from calibrant.confidence.routing import ROUTES, ConfidenceMap, GroupMap
from calibrant.confidence.settings import AuditSettings
from calibrant.inputs.predictions import Part, PredictionLog
from calibrant.inputs.table import DataIssue
from calibrant.reports.data_quality import input_section, left_out
from calibrant.reports.document import (
    Block,
    Bullets,
    Case,
    Chart,
    Charts,
    Column,
    Document,
    Section,
    Series,
    Table,
    numbers,
)
from calibrant.reports.fleet import deciding_reasons, detail_sections
from calibrant.reports.report import Report, headline
from calibrant.reports.verdict import WORST_FIRST, Verdict, count_verdicts, worst
from calibrant.reports.wording import (
    NOTHING,
    counted,
    cut,
    decimal,
    group_name,
    of_files,
    percent,
    with_interval,
)
from calibrant.stats.cross_validation import HeldOut
from calibrant.store.records import Headline

_EXAMPLES = np.array([0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0])


@dataclass(frozen=True, repr=False)
class RecalibrationReport(Report):
    kind: ClassVar[str] = "recalibration"

    verdict: Verdict
    reasons: tuple[str, ...]
    groups: tuple[GroupRecalibration, ...]
    settings: AuditSettings
    files: tuple[str, ...]
    rows: int
    unusable_rows: int
    data_quality_issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    run_id: str | None = None

    @classmethod
    def of(
        cls, log: PredictionLog, folds: Sequence[Part], settings: AuditSettings, column: str | None
    ) -> Self:
        by_group = defaultdict(list)
        for fold in folds:
            by_group[fold.group].append(fold)
        groups = tuple(
            recalibrate_group(log.groups[at], coverage, by_group[at], settings, column)
            for at, coverage in enumerate(log.coverages(settings.binning))
        )
        verdict = worst(group.verdict for group in groups)
        reasons = deciding_reasons(groups, verdict)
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
    def map(self) -> ConfidenceMap:
        """To save, or to use at once."""
        return ConfidenceMap(group.fitted for group in self.groups if group.fitted)

    def headlines(self) -> tuple[Headline, ...]:
        return tuple(
            headline(
                group.key,
                group.verdict,
                group.n,
                ece=group.held_out.ece_after if group.held_out else None,
                brier=group.held_out.brier_after if group.held_out else None,
                accept_threshold=group.fitted.accept_threshold if group.fitted else None,
            )
            for group in self.groups
        )

    def describe(self, *, details: bool) -> Document:
        groups = sorted(self.groups, key=lambda group: WORST_FIRST.index(group.verdict))
        if len(groups) == 1:
            answer, sections = _answer(groups[0]), [Section("", list(_blocks(groups[0])))]
        else:
            mapped = sum(bool(g.fitted and g.fitted.map.method != "identity") for g in groups)
            answer = [
                f"{counted(len(groups), 'group')}, of which {mapped:,} gain from a map.",
                f"With the maps, on held-out rows: {count_verdicts(g.verdict for g in groups)}.",
            ]
            sections = [Section("", [_overview(groups)])]
            each = ((g.key, g.verdict, _answer(g), _blocks(g)) for g in groups)
            sections += detail_sections(each, len(groups), details=details)
        answer += left_out(self.unusable_rows, self.rows)
        sections.append(
            input_section(
                self.reading, self.data_quality_issues, self.unusable_rows, details=details
            )
        )
        cases = [Case(group_name(g.key), g.verdict, [*_answer(g), *g.reasons]) for g in self.groups]
        return Document(
            f"Recalibration{of_files(self.files)}", self.verdict, answer, sections, cases
        )


def _answer(group: GroupRecalibration) -> list[str]:
    return [group.summary, *([group.thresholds.summary] if group.thresholds else [])]


def _blocks(group: GroupRecalibration) -> Iterator[Block]:
    yield Bullets("Why", group.reasons)
    if group.held_out:
        yield _before_and_after(group.held_out)
    if group.fitted and group.thresholds:
        grid = np.linspace(0, 1, 201)
        series = [
            Series("unchanged", "guide", [0, 1], [0, 1]),
            Series(group.fitted.map.method, "line", grid.tolist(), group.fitted.map(grid).tolist()),
        ]
        yield Charts([Chart("The map", "stated confidence", "corrected confidence", series)])
        yield _examples(group.fitted)
        yield Bullets("Thresholds, on the stated confidence", [group.thresholds.rationale])
    scores = sorted((group.cross_validated_brier or {}).items(), key=lambda score: score[1])
    yield Table(
        "Candidates",
        [Column("method"), Column("cross-validated Brier score", "number")],
        [(METHOD_NAMES[method], f"{score:.4f}") for method, score in scores],
    )


def _before_and_after(result: HeldOut) -> Table:
    rows = [
        ("ECE", with_interval(result.ece_before), with_interval(result.ece_after), ""),
        (
            "Brier score",
            decimal(result.brier_before),
            decimal(result.brier_after),
            with_interval(result.brier_change),
        ),
    ]
    columns = [Column("figure"), *numbers("before", "after", "change")]
    return Table(
        f"On held-out halves of about {counted(result.rows, 'row')}; the mean of 10 splits",
        columns,
        rows,
    )


def _examples(fitted: GroupMap) -> Table:
    found = zip(
        _EXAMPLES, fitted.map(_EXAMPLES), ROUTES[fitted.route_indices(_EXAMPLES)], strict=True
    )
    columns = [Column("stated", "number"), Column("corrected", "number"), Column("route")]
    return Table("Examples", columns, [(f"{p:.2f}", decimal(q), route) for p, q, route in found])


def _overview(groups: Sequence[GroupRecalibration]) -> Table:
    titles = ("rows", "ECE before", "after (95% interval)", "Brier change", "accept at", "share")
    rows = [
        (
            group_name(group.key),
            group.verdict,
            group.fitted.map.method.replace("identity", "none") if group.fitted else NOTHING,
            f"{group.n:,}",
            decimal(group.held_out.ece_before.value if group.held_out else None),
            with_interval(group.held_out.ece_after if group.held_out else None),
            decimal(group.held_out.brier_change.value if group.held_out else None, signed=True),
            cut(group.thresholds.accept if group.thresholds else None),
            percent(group.thresholds.accept_coverage if group.thresholds else None),
        )
        for group in groups
    ]
    columns = [
        Column("group"),
        Column("verdict", "verdict"),
        Column("map"),
        *numbers(*titles),
    ]
    return Table("On held-out rows; thresholds are on the stated confidence", columns, rows)

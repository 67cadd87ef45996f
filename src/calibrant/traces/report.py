"""The report on a batch of traces, and on the golden set that checks their judge."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar, Self

from calibrant.confidence.description import fleet_table
from calibrant.confidence.report import AuditReport
from calibrant.inputs.table import DataIssue
from calibrant.keys import Key, judge_key
from calibrant.llm.usage import Preview, Usage
from calibrant.reports.data_quality import input_section, left_out
from calibrant.reports.document import (
    Block,
    Bullets,
    Case,
    Column,
    Document,
    Paragraph,
    Section,
    Table,
)
from calibrant.reports.model_calls import (
    failure_table,
    preview_answer,
    preview_section,
    usage_bullets,
)
from calibrant.reports.report import Report, domain_figure, headline
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import WORST_FIRST, Grounds, Verdict
from calibrant.reports.wording import counted, of_files, percent
from calibrant.store.records import Figure, Headline
from calibrant.traces import description
from calibrant.traces.baseline import JudgeVersion, TraceComparison
from calibrant.traces.batch import Slice, worst_first
from calibrant.traces.golden import GoldenFigures
from calibrant.traces.phrase_outcomes import PhraseOutcome
from calibrant.traces.results import TraceResult

WORDING_ONLY = "Wording alone passes no gate: whether it is warranted takes a judge (--model)."


@dataclass(frozen=True, slots=True)
class Validation:
    """Whether this judge and prompt have passed a golden check."""

    passed: bool
    reason: str
    run_id: str | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class TraceReport(Report):
    kind: ClassVar[str] = "trace"

    verdict: Verdict = "inconclusive"
    reasons: tuple[str, ...] = (WORDING_ONLY,)
    judge_id: str | None = None
    judge: JudgeVersion | None = None
    validation: Validation | None = None
    golden: GoldenFigures | None = None
    overall: Slice | None = None
    models: tuple[Slice, ...] = ()
    domains: tuple[Slice, ...] = ()
    comparison: TraceComparison | None = None
    phrases: tuple[PhraseOutcome, ...] = ()
    wording_audit: AuditReport | None = None
    """Of the conclusions' wording against `correct`. It has no bearing on the verdict."""
    traces: tuple[TraceResult, ...]
    usage: Usage | None = None
    dry_run: Preview | None = None
    files: tuple[str, ...]
    data_quality_issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    run_id: str | None = None
    queue: Settlement | None = None

    def decided(self, grounds: list[Grounds]) -> Self:
        ordered = sorted(grounds, key=lambda each: WORST_FIRST.index(each[0]))
        verdict = ordered[0][0]
        reasons = tuple(why for v, why in ordered if verdict == "pass" or v != "pass")
        return replace(self, verdict=verdict, reasons=reasons)

    @property
    def summary(self) -> str:
        return self.answer()[0]

    @property
    def _key(self) -> Key:
        assert self.judge
        return judge_key(
            self.judge_id, next(iter(self.judge.model_versions), None), self.judge.prompt_version
        )

    def by_domain(self) -> list[Figure]:
        found = (
            domain_figure(self._key, each.name, "mean_score", each.calibration_score, each.scored)
            for each in (() if self.golden else self.domains)
        )
        return list(chain(*found))

    def headlines(self) -> tuple[Headline, ...]:
        if not (self.judge and self.overall):
            return ()
        golden = self.golden
        return tuple(
            headline(
                {**self._key, **({"model": each.name} if each.name else {})},
                self.verdict,
                each.scored,
                mean_score=each.calibration_score.value if each.calibration_score else None,
                recall=golden.recall.value if golden and golden.recall else None,
            )
            for each in (self.models if self.models and not golden else [self.overall])
        )

    def answer(self) -> list[str]:
        if self.dry_run:
            lines = preview_answer(self.dry_run)
        else:
            lines = list(
                self._scorecard_answer(self.overall) if self.overall else self._wording_answer()
            )
        statuses = Counter(trace.status for trace in self.traces)
        if foreign := statuses["unsupported_language"]:
            lines.append(f"Not read, as only English is supported: {counted(foreign, 'trace')}.")
        if bare := sum(trace.no_reasoning for trace in self.traces):
            scored = ", which score 1 and are counted apart" if self.overall else ""
            lines.append(f"Answers with no reasoning{scored}: {bare:,}.")
        return lines + left_out(statuses["unusable"], len(self.traces))

    def _wording_answer(self) -> Iterator[str]:
        conclusions = [trace.conclusion for trace in self.traces if trace.conclusion]
        surer = sum(each.surer_by is not None for each in conclusions)
        if len(self.traces) == len(conclusions) == 1:
            [only] = conclusions
            more = f", which is much surer than step {only.surer_than_step}" if surer else ""
            yield f"The conclusion sounds {percent(only.confidence)} sure{more}."
        elif conclusions:
            yield (
                f"In {surer:,} of {counted(len(conclusions), 'trace')}, the conclusion sounds much "
                "surer than a step before it."
            )
        yield from (each.sentence() for each in self.phrases[:2])
        yield WORDING_ONLY

    def _scorecard_answer(self, whole: Slice) -> Iterator[str]:
        if self.validation and not self.validation.passed:
            yield f"This judge is not validated. {self.validation.reason}"
        flagged = whole.severities["high"] + whole.severities["critical"]
        mean = (
            f" The mean calibration score is {whole.calibration_score.value:.2f}."
            if whole.calibration_score
            else ""
        )
        yield (
            f"{flagged:,} of {counted(whole.scored, 'scored trace')} "
            f"{'is' if flagged == 1 else 'are'} high or critical.{mean}"
        )
        if self.comparison:
            yield self.comparison.reasons[0]
        if self.queue:
            yield from self.queue.headline()

    def describe(self, *, details: bool) -> Document:
        ranked, answer = worst_first(self.traces), self.answer()
        sections = [Section("", list(self._blocks(ranked)))]
        if self.dry_run:
            sections = [preview_section(self.dry_run)]
        elif len(ranked) == 1:
            sections.insert(0, Section("", list(description.trace_blocks(ranked[0]))))
        elif details:
            sections += description.trace_sections(ranked)
        else:
            sections.append(
                Section("", [Paragraph("For each trace's steps, add --details or -o report.html.")])
            )
        unusable = sum(trace.status == "unusable" for trace in self.traces)
        sections.append(
            input_section(self.reading, self.data_quality_issues, unusable, details=details)
        )
        name = "Golden check" if self.kind == "golden" else "Trace audit"
        title = f"{name}{of_files(self.files)}" + (f" ({self.judge_id})" if self.judge_id else "")
        return Document(
            title,
            self.verdict,
            answer,
            sections,
            [Case(name.lower(), self.verdict, [*answer, *self.reasons])],
        )

    def _blocks(self, ranked: list[TraceResult]) -> Iterator[Block]:
        is_batch = len(ranked) > 1
        if self.overall:
            yield Bullets("Why", self.reasons)
        if self.golden:
            yield from description.golden_blocks(self.golden)
        if is_batch:
            yield description.batch_charts(self.traces, self.overall)
            yield (
                description.worst_table(ranked) if self.overall else description.surer_table(ranked)
            )
        if is_batch and self.overall:
            yield description.slice_table("domain", self.domains or [self.overall])
            yield description.slice_table("model", self.models)
            means = [
                (name.replace("_", " "), f"{mean:.2f}")
                for name, mean in self.overall.dimension_means.items()
            ]
            yield Table("Dimensions, from 1 to 5", [Column(""), Column("", "number")], means)
        yield failure_table(Counter(trace.status for trace in self.traces if self.overall))
        yield description.phrase_table(self.phrases)
        if audit := self.wording_audit:
            table = fleet_table(audit.groups, audit.settings)
            yield replace(
                table, caption="The conclusions' wording as a confidence, which gates nothing"
            )
        yield usage_bullets(
            self.usage, *([f"prompt version: {self.judge.prompt_version}"] if self.judge else [])
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class GoldenReport(TraceReport):
    """Its verdict is on the judge, and not on the traces."""

    kind: ClassVar[str] = "golden"

    def _scorecard_answer(self, whole: Slice) -> Iterator[str]:
        assert self.golden
        rates = (self.golden.recall, self.golden.false_alarm_rate)
        caught, alarms = (percent(rate.value) if rate else "an unknown share" for rate in rates)
        word = {"pass": "is validated", "fail": "fails", "inconclusive": "is not validated"}[
            self.verdict
        ]
        yield (
            f"The judge {word}: it catches {caught} of the overconfident traces, and raises a "
            f"false alarm on {alarms} of the sound ones."
        )
        if self.golden.model_labelled:
            yield "These traces are model-labelled, so this is only a smoke test."
        if unscored := sum(
            t.calibration_score is None and t.status != "unusable" for t in self.traces
        ):
            yield f"It gave no valid score to {unscored:,}, which count against it."
        if self.comparison:
            yield self.comparison.reasons[0]

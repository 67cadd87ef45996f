"""A trace audit with a judge: check the judge, score the traces, compare and record."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any

from calibrant.api.baselines import BaselineSearch, Reference
from calibrant.api.recording import Recorder, baseline_attachment
from calibrant.api.runs import stored_report
from calibrant.api.trace_wording import wording_report
from calibrant.llm.model import Model
from calibrant.llm.runner import Runner
from calibrant.llm.usage import OnProgress
from calibrant.oversight.review.asking import Asking
from calibrant.oversight.review.from_traces import ask_about_traces, possible_items
from calibrant.oversight.review.settling import settle
from calibrant.reports.report import plain
from calibrant.reports.verdict import Grounds
from calibrant.store.records import Run
from calibrant.store.review_records import Docket
from calibrant.store.run_filter import RunFilter
from calibrant.store.store import Store
from calibrant.traces.baseline import (
    JudgeVersion,
    TraceBaseline,
    TraceComparison,
    compare_traces,
    no_baseline,
)
from calibrant.traces.batch import slice_of, sliced
from calibrant.traces.gate import NEVER_CHECKED, TraceLimits, validation_from, validation_grounds
from calibrant.traces.golden import golden_figures, require_labels, starter_path
from calibrant.traces.judge import TraceJudge
from calibrant.traces.log import TraceColumns, TraceLog
from calibrant.traces.reading import read_traces
from calibrant.traces.report import GoldenReport, TraceReport
from calibrant.traces.scoring import questions, routed, scored

STARTER, NO_BASELINE = "starter", "none"
_GOLDEN_RUNS_SEARCHED = 500


@dataclass(frozen=True)
class TraceJob:
    judge: TraceJudge
    model: Model
    limits: TraceLimits
    columns: TraceColumns
    recorder: Recorder
    gate: bool
    judge_id: str | None = None
    on_progress: OnProgress | None = None
    checked: tuple[TraceReport, ...] = ()
    """Golden checks made just now, which a store may not have."""

    def run(
        self, data: Any, golden: Any, baseline: Reference | None
    ) -> tuple[TraceReport, TraceBaseline | None]:
        """Both files are read before anything is spent."""
        log = None if data is None else read_traces(data, self.columns)
        labelled = None
        if golden is not None:
            is_starter = isinstance(golden, str) and golden == STARTER
            columns: TraceColumns = {"label": self.columns.get("label")} if log else self.columns
            labelled = read_traces(
                starter_path() if is_starter else golden, {} if is_starter else columns
            )
            labelled = replace(labelled, files=("the starter set",)) if is_starter else labelled
            require_labels(labelled.traces)
        if self.model.dry_run:
            return self._preview([each for each in (log, labelled) if each]), None
        if labelled is None:
            assert log
            return self._judged(log, TraceReport, baseline)
        fresh = replace(self, model=replace(self.model, fresh=True))
        if log is None:
            return fresh._judged(labelled, GoldenReport, baseline)
        check, _ = replace(fresh, recorder=replace(self.recorder, dataset=None))._judged(
            labelled, GoldenReport, None
        )
        left = self.model.max_cost and max(
            0.0, self.model.max_cost - ((check.usage and check.usage.cost) or 0)
        )
        job = replace(self, model=replace(self.model, max_cost=left), checked=(check,))
        return job._judged(log, TraceReport, baseline)

    def _preview(self, logs: list[TraceLog]) -> TraceReport:
        reports = list(map(wording_report, logs))
        asked = (
            questions(log.traces, r.traces, self.judge)
            for log, r in zip(logs, reports, strict=True)
        )
        with Runner(self.model, self.recorder.call_store, ["trace"]) as runner:
            preview = runner.preview(question for _, question in chain(*asked))
        return replace(reports[0], dry_run=preview, reasons=("Nothing was sent.",))

    def _judged(
        self, log: TraceLog, kind: type[TraceReport], baseline: Reference | None
    ) -> tuple[TraceReport, TraceBaseline]:
        report, judge, model = wording_report(log, kind), self.judge, self.model
        job = [kind.kind, judge.prompt_version, log.dataset.hash]
        with Runner(model, self.recorder.call_store, job, self.on_progress) as runner:
            results, replies = scored(log.traces, report.traces, judge, runner)
            usage = runner.usage()
            version = JudgeVersion(
                model.name, model.place, judge.prompt_version, tuple(sorted(usage.model_versions))
            )
            own = TraceBaseline.of(kind.kind, version, log.traces, results)
            report = replace(
                report,
                judge_id=self.judge_id or f"{model.name}/traces",
                judge=version,
                overall=slice_of(results),
                models=sliced(results, attrgetter("model")),
                domains=sliced(results, attrgetter("domain")),
                traces=tuple(results),
                usage=usage,
            )
            report = replace(report, comparison=self._compare(report, own, log, baseline))
            docket = None
            if kind is GoldenReport:
                report = self._as_golden(report, log)
            else:
                report, docket = self._with_reviews(
                    self._as_gated(report, log, version), log, replies
                )
            noted = plain(self.limits) | plain(judge) | model.settings() | dict(self.columns)
            noted |= (
                {"validates": not model.is_anonymous and not report.golden.model_labelled}
                if report.golden
                else {}
            )
            attached = [baseline_attachment(own.to_json())]
            return self.recorder.save(
                report, noted, log.dataset, attached, runner.ledger, docket
            ), own

    def _as_golden(self, report: TraceReport, log: TraceLog) -> TraceReport:
        figures = golden_figures(log.traces, report.traces, self.judge)
        grounds = self.limits.on_judge(figures, self.judge.risk)
        return replace(report, golden=figures).decided([*grounds, *_moves(report)])

    def _as_gated(self, report: TraceReport, log: TraceLog, version: JudgeVersion) -> TraceReport:
        validation = NEVER_CHECKED
        if golden := self._latest_golden(version):
            judged = (t for t, r in zip(log.traces, report.traces, strict=True) if r.is_judged)
            standards = set(map(self.judge.standard_for, judged))
            validation = validation_from(golden, version, standards, self.limits, self.judge.risk)
        results = routed(report.traces, self.limits.review_share, self.limits.seed)
        grounds = [validation_grounds(validation), *_moves(report)]
        # What an unchecked judge says can no more fail a model than pass it.
        if not validation.passed:
            grounds = [("inconclusive" if v == "fail" else v, why) for v, why in grounds]
        return replace(report, validation=validation, traces=results).decided(grounds)

    def _with_reviews(
        self, report: TraceReport, log: TraceLog, replies: Mapping[str, str | None]
    ) -> tuple[TraceReport, Docket]:
        """No high, critical or unscored trace passes unless an expert has cleared it."""
        assert report.judge
        rulings = self.recorder.rulings(possible_items(log, report.judge))
        asking = Asking(report.judge_id or "")
        share = self.limits.review_share
        ask_about_traces(asking, log, report.traces, replies, report.judge, share, rulings)
        docket = asking.docket(report.verdict, report.summary)
        if not docket.items:
            return report, docket
        queue = settle(docket.standings, rulings)
        own = () if report.verdict == "pass" and queue.blocks else report.reasons
        reasons = (*queue.blocks, *own, *queue.overrides)
        return replace(report, verdict=queue.verdict, reasons=reasons, queue=queue), docket

    def _latest_golden(self, version: JudgeVersion) -> TraceReport | None:
        def is_same(other: JudgeVersion | None) -> bool:
            return (
                other is not None
                and replace(other, model_versions=version.model_versions) == version
            )

        if here := [each for each in self.checked if is_same(each.judge)]:
            # Where several were made, any that did not pass decides.
            return min(here, key=lambda each: each.verdict == "pass")
        if self.recorder.store is None or self.model.is_anonymous:
            return None
        with Store(self.recorder.store) as store:
            for run in self._golden_runs(store):
                if (
                    run.settings.get("validates")
                    and run.groups[0].prompt_version == version.prompt_version
                ):
                    found = stored_report(run, store.content(run, "report"))
                    return found if isinstance(found, TraceReport) else None
        return None

    def _golden_runs(self, store: Store, verdict: str | None = None) -> Iterator[Run]:
        """Of this model at this endpoint, newest first."""
        for run in store.runs(RunFilter("golden", verdict), limit=_GOLDEN_RUNS_SEARCHED):
            if (run.settings.get("model"), run.settings.get("endpoint")) == (
                self.model.name,
                self.model.place,
            ):
                yield run

    def _compare(
        self, report: TraceReport, own: TraceBaseline, log: TraceLog, baseline: Reference | None
    ) -> TraceComparison | None:
        """A golden set is held to its last passing run, unless it is told otherwise."""
        if baseline is None and report.kind == "golden" and self.recorder.store is not None:
            with Store(self.recorder.store) as store:
                same_set = (
                    run.id
                    for run in self._golden_runs(store, "pass")
                    if own.is_mostly(TraceBaseline.parse(store.content(run, "baseline"), run.id))
                )
                baseline = next(same_set, None)
        if baseline is None or baseline == NO_BASELINE:
            return None
        search = BaselineSearch(
            report.kind, [{"judge_id": report.judge_id}], log.dataset, self.recorder, self.gate
        )
        return search.compare(
            baseline,
            lambda content, name: compare_traces(
                TraceBaseline.parse(content, name), name, own, self.limits.max_move, self.judge.risk
            ),
            partial(no_baseline, gate=self.gate),
        )


def _moves(report: TraceReport) -> list[Grounds]:
    found = report.comparison
    return [(found.verdict, why) for why in found.reasons] if found else []

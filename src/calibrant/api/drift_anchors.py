"""One look at a judge: its anchors scored afresh, against the looks before."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from calibrant.api.drift_watching import Watching
from calibrant.api.recording import baseline_attachment
from calibrant.api.runs import stored_report
from calibrant.errors import CalibrantError
from calibrant.inputs.workspace import Workspace
from calibrant.keys import judge_key
from calibrant.llm.model import Model
from calibrant.llm.runner import Runner
from calibrant.llm.usage import OnProgress
from calibrant.oversight.drift.anchors import Anchors, anchor_verdict
from calibrant.oversight.drift.report import DriftReport, Watch
from calibrant.oversight.drift.verdicts import version_name, without_first_look
from calibrant.reports.report import headline
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE
from calibrant.reports.wording import counted
from calibrant.scoring.inflation_settings import InflationSettings
from calibrant.scoring.items import ItemColumns, ItemReader
from calibrant.scoring.judge import Judge
from calibrant.scoring.score_baseline import SavedScores, ScoreBaseline
from calibrant.stats.score_changes import Sample
from calibrant.stats.watching import looks_needed
from calibrant.store.records import Headline, Run
from calibrant.store.review_records import hash_of
from calibrant.store.run_filter import RunFilter
from calibrant.store.store import Store
from calibrant.store.watches import Watched


@dataclass(frozen=True)
class AnchorJob:
    watching: Watching
    judge: Judge
    model: Model
    judge_id: str | None
    max_bias: float | None

    @property
    def _name(self) -> str:
        return self.judge_id or self.judge.name_with(self.model.name)

    def run(self, source: Any, columns: ItemColumns, on_progress: OnProgress | None) -> DriftReport:
        watching, scale = self.watching, self.judge.rubric.score_scale
        max_bias = InflationSettings(max_bias=self.max_bias).on(scale).max_bias
        with Workspace() as workspace:
            reader = ItemReader(source, self.judge, columns, workspace)
            anchors, dataset = Anchors.read(reader, self.judge), reader.records.dataset()
        state = self._state(
            hash_of(self._name, Path(dataset.name).stem), hash_of(anchors.hash, str(scale))
        )
        questions = [self.judge.question(row.id, row.texts) for row in anchors.rows]
        job = ["drift", self.judge.prompt_version, anchors.hash]
        with Runner(self.model, watching.store, job, on_progress) as runner:
            if self.model.dry_run:
                return DriftReport(
                    dry_run=runner.preview(questions), reasons=("Nothing was sent.",)
                )
            cards = [answer.value for answer in runner.answers(questions)]
            look, usage = (
                anchors.look([card.overall_score if card else None for card in cards]),
                runner.usage(),
            )
            unscored = 1 - look.pairs.rows / (len(cards) + anchors.unusable)
            group = self._headline(look, usage.model_version)
            with Store(watching.store, create=True) as store:
                earlier = self._runs(store, state, state.id)
                watch = Watch(
                    id=state.id,
                    judge=self._name,
                    name=self._name,
                    figure="bias",
                    since=state.since,
                    looks=len(earlier) + 1,
                    now=group.bias,
                    alarm_since=state.alarm_since,
                    versions=(
                        version_name(earlier[0].groups if earlier else [group]),
                        version_name([group]),
                    ),
                )
                needed = (earlier[at] for at in looks_needed(watch.looks)[:-1])
                watch = anchor_verdict(
                    watch,
                    [*(_look_of(store, run) for run in needed), look],
                    scale,
                    max_bias=max_bias,
                    least=watching.min_move * scale.range,
                    unscored=unscored,
                    now=watching.now,
                    reset=watching.reset,
                )
                if state.since != watching.now and not self._has_first_look(store, state, earlier):
                    watch = without_first_look(watch)
                shown = counted(anchors.in_prompt, "anchor")
                left_out = f"Left out, as the judge's prompt shows them: {shown}."
                report = replace(
                    DriftReport.of([watch]),
                    groups=(replace(group, verdict=watch.verdict),),
                    notes=(left_out,) * bool(anchors.in_prompt),
                    usage=usage,
                    data_quality_issues=tuple(reader.issues),
                )
                docket = watching.remembered(
                    store, [replace(state, alarm_since=watch.alarm_since)], report
                )
            # A look with many gaps is no reference for later ones.
            noted: dict[str, object] = {
                "watch": state.id if unscored <= MAX_UNUSABLE_SHARE else None,
                "max_bias": max_bias,
            }
            noted |= self.judge.settings() | self.model.settings()
            kept = ScoreBaseline(str(scale), (SavedScores.of({}, look, 1.0),)).to_json()
            attached = [baseline_attachment(kept)]
            return watching.recorder.save(report, noted, dataset, attached, runner.ledger, docket)

    def _state(self, id: str, anchors_hash: str) -> Watched:
        with Store(self.watching.store) as store:
            known = None if self.watching.reset else store.watches.all().get(id)
        if known and known.anchors_hash != anchors_hash:
            raise CalibrantError(
                f"These are not the anchors, or the scale, that were pinned on {known.since[:10]}. "
                "Put those back, or start over with --reset."
            )
        return known or Watched(id, self._name, self.watching.now, anchors_hash)

    def _runs(self, store: Store, state: Watched, watch: str | None) -> list[Run]:
        """Oldest first. With no `watch`, the looks that had too many gaps to count."""
        where = RunFilter("drift", judge=self._name, since=datetime.fromisoformat(state.since))
        return [run for run in store.runs(where)[::-1] if run.settings.get("watch") == watch]

    def _has_first_look(self, store: Store, state: Watched, earlier: list[Run]) -> bool:
        for run in earlier[:1] or self._runs(store, state, None):
            report = stored_report(run, store.content(run, "report"))
            assert isinstance(report, DriftReport)
            if (watch := report.watches[0]).id == state.id:
                return watch.looks == 1 and not watch.lost_first_look
        return False

    def _headline(self, look: Sample, model_version: str | None) -> Headline:
        key = judge_key(self._name, model_version, self.judge.prompt_version)
        pairs, span = look.pairs, self.judge.rubric.score_scale.range
        bias = pairs.estimate(pairs.error, span) if pairs.rows else None
        return headline(key, "inconclusive", pairs.rows, bias=bias)


def _look_of(store: Store, run: Run) -> Sample:
    return ScoreBaseline.parse(store.content(run, "baseline"), f"run {run.id}").groups[0].sample()

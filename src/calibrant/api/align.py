"""`calibrant.align`."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from calibrant import defaults
from calibrant.api.judge import JudgeOptions
from calibrant.api.recording import Recorder
from calibrant.errors import require
from calibrant.inputs.workspace import Workspace
from calibrant.llm.calling import split_options
from calibrant.llm.function import ModelFunction
from calibrant.llm.model import Model
from calibrant.llm.runner import Runner
from calibrant.llm.usage import OnProgress
from calibrant.reports.report import plain
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE, Risk, worst
from calibrant.reports.wording import percent
from calibrant.scoring.align_report import AlignReport, Plan
from calibrant.scoring.alignment import Aligned, Alignment
from calibrant.scoring.held_out import smallest_gain
from calibrant.scoring.inflation_findings import FEWEST_LABELS
from calibrant.scoring.inflation_settings import InflationSettings
from calibrant.scoring.items import ItemColumns, ItemReader
from calibrant.scoring.judge import Judge
from calibrant.scoring.judge_file import RubricSource, judge_file_text, load_judge
from calibrant.scoring.labelled import more_roles, read_labelled
from calibrant.scoring.splitting import Split, rows_of, split
from calibrant.stats.estimate import exceeds
from calibrant.store.database import Location
from calibrant.store.run_filter import RunFilter
from calibrant.store.store import Store

_WORN_OUT = 3
# Another seed holds out about a third of the same rows, and is another look at them too.
_SAME_ROWS = 0.2
_RUNS_SEARCHED = 1000


def align(
    data: Any,
    /,
    *,
    model: str | ModelFunction | None = None,
    rubric: RubricSource | None = None,
    template: str | os.PathLike[str] | None = None,
    judge_id: str | None = None,
    recorded: bool = False,
    held_out: float | None = None,
    seed: int = 0,
    item: str | None = None,
    note: str | None = None,
    risk: Risk = "medium",
    max_bias: float | None = None,
    max_error_rate: float = defaults.MAX_ERROR_RATE,
    gate: bool = False,
    store: Location | None = None,
    record: bool = True,
    tags: Sequence[str] = (),
    commit: str | None = None,
    dataset: str | None = None,
    on_plan: Callable[[str], None] | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[JudgeOptions],
) -> AlignReport:
    """Do counterexamples in the prompt fix a judge's inflation, on held-out items?

    Args:
        data: 50 or more rows of `input`, `output` and `human_score`.
        model, rubric, template, judge_id: As for `judge`. If the rubric has examples, those are
            tested, and none are mined.
        recorded: Take the plain judge's mistakes from the column `judge_score`, and not from calls.
        held_out: A share of the rows, or a number of them. By default half, up to 500.
        seed: For the split.
        item, note: The columns that an item's responses share, and with people's reasons.
        risk, max_bias, max_error_rate: As for `inflation`.
        gate: Reuse no stored reply, since the verdict is on the judge as it is today.
        on_plan: Told how small a gain these rows can show, before anything is spent.
        store, record, tags, commit, dataset, on_progress, options: As for `judge`.

    Raises:
        RunStoppedError: As for `judge`.
        CalibrantError: If the input or an option cannot be used.
    """
    calling, columns = split_options(options, ItemColumns)
    judge = load_judge(rubric, template)
    called = Model.checked(model, **calling)
    job = AlignJob(
        judge,
        replace(called, fresh=called.fresh or gate),
        InflationSettings(risk, max_bias, max_error_rate),
        columns,
        judge_id,
        recorded,
        held_out,
        seed,
        item,
        note,
    )
    return job.run(data, Recorder(store, record, tags, commit, dataset), on_plan, on_progress)


@dataclass(frozen=True)
class AlignJob:
    judge: Judge
    model: Model
    settings: InflationSettings
    columns: ItemColumns
    judge_id: str | None = None
    recorded: bool = False
    held_out: float | None = None
    seed: int = 0
    item: str | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        require(self.held_out is None or self.held_out > 0, "--held-out", "above 0", self.held_out)

    def run(
        self,
        data: Any,
        recorder: Recorder,
        on_plan: Callable[[str], None] | None = None,
        on_progress: OnProgress | None = None,
    ) -> AlignReport:
        judge, scale = self.judge, self.judge.rubric.score_scale
        limits = self.settings.on(scale)
        with Workspace() as workspace:
            roles = more_roles(self.item, self.note, recorded=self.recorded)
            reader = ItemReader(data, judge, self.columns, workspace, roles)
            read, dataset = read_labelled(reader, scale), reader.records.dataset()
        parts = split(read.rows, self.held_out, self.seed, judge.examples)
        sizes = len(rows_of(parts.calibration)), len(rows_of(parts.held_out))
        plan = Plan(
            self.seed, *sizes, smallest_gain(parts.held_out, scale), _uses(parts.sketch(), recorder)
        )
        reading = reader.reading()
        if read.unlabelled or read.copies:
            reading["not used"] = (
                f"{read.unlabelled:,} rows with no human score, and {read.copies:,} exact copies"
            )
        report = AlignReport(
            judge_id=self.judge_id or judge.name_with(self.model.name),
            prompt_version=judge.prompt_version,
            scale=str(scale),
            settings=limits,
            plan=plan,
            notes=tuple(_notes_on(plan, parts)),
            files=reader.records.files,
            rows=len(read.rows) + read.unusable,
            unusable_rows=read.unusable,
            data_quality_issues=tuple(reader.issues),
            reading=reading,
        )
        if on_plan and not self.model.dry_run:
            on_plan(" ".join([plan.sentence(scale), *report.notes]))

        noted = {"seed": self.seed, "recorded": self.recorded, "held_out": parts.sketch()}
        job = ["align", judge.prompt_version, dataset.hash, noted]
        with Runner(self.model, recorder.call_store, job, on_progress) as runner:
            alignment = Alignment(judge, parts, limits, runner, recorded=self.recorded)
            if self.model.dry_run:
                return replace(report, dry_run=alignment.preview())
            report = replace(
                _finished(report, alignment.run(), was_given=bool(judge.examples)),
                usage=runner.usage(),
            )
            noted |= plain(limits) | judge.settings() | self.model.settings() | dict(self.columns)
            return recorder.save(report, noted, dataset, ledger=runner.ledger)


def _uses(sketch: Sequence[str], recorder: Recorder) -> int:
    if recorder.store is None:
        return 1
    with Store(recorder.store) as store:
        earlier = store.runs(RunFilter("align"), limit=_RUNS_SEARCHED)
    shared = (len(set(sketch).intersection(run.settings.get("held_out", ()))) for run in earlier)
    return 1 + sum(count >= _SAME_ROWS * len(sketch) for count in shared)


def _notes_on(plan: Plan, parts: Split) -> Iterator[str]:
    if plan.held_out_rows < FEWEST_LABELS:
        yield (
            f"With under {FEWEST_LABELS} held-out rows, it can recommend a judge, but its verdict "
            "is inconclusive."
        )
    if parts.shares_inputs:
        yield (
            "An input that over a quarter of the rows share is on both sides, so the test says "
            "nothing of other inputs."
        )
    if plan.held_out_uses >= _WORN_OUT:
        yield (
            f"Warning: these held-out rows have now been used {plan.held_out_uses:,} times. "
            "The best "
            "of many tries looks better than it is, so confirm it on newly scored rows."
        )


def _finished(report: AlignReport, aligned: Aligned, *, was_given: bool) -> AlignReport:
    test, judge = aligned.test, aligned.judge
    assert judge.calibration
    recommended = not test.objections
    in_use = test.aligned if recommended else test.plain
    which = f"The {'new' if recommended else 'plain'} judge"
    verdict, reasons = (
        in_use.verdict,
        [*test.objections, *(f"{which}: {why}" for why in in_use.reasons)],
    )
    if was_given and not recommended:  # it may be in production, so the plain one cannot clear it
        verdict = worst((verdict, test.aligned.verdict))
        reasons += [f"The judge with your examples: {why}" for why in test.aligned.reasons]
    if exceeds(report.unusable_rows / report.rows, MAX_UNUSABLE_SHARE):
        verdict = worst((verdict, "inconclusive"))
        reasons.append(f"Over {percent(MAX_UNUSABLE_SHARE)} of the human-scored rows are unusable.")
    cut_short = (
        ["Fewer candidates were tried, to keep within --max-cost."] if aligned.was_cut_short else []
    )
    return replace(
        report,
        verdict=verdict,
        reasons=tuple(reasons),
        recommended=recommended,
        calibration_id=judge.calibration.id,
        prompt_version=(judge if recommended else replace(judge, examples=())).prompt_version,
        held_out=test,
        examples=judge.examples,
        trials=aligned.trials,
        added_tokens=aligned.added_tokens,
        notes=(*report.notes, *cut_short),
        judge_file=judge_file_text(judge),
        prompt=judge.portable_prompt,
    )

"""`calibrant.trace`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from calibrant import defaults
from calibrant.api.baselines import Reference, save_as_baseline
from calibrant.api.recording import Recorder
from calibrant.api.trace_wording import wording_report
from calibrant.errors import CalibrantError
from calibrant.llm.calling import Calling, refuse_without_model, split_options
from calibrant.llm.usage import OnProgress
from calibrant.oversight.review.sign_offs import read_sign_offs
from calibrant.reports.verdict import Risk
from calibrant.store.database import Location
from calibrant.traces.log import TraceColumns
from calibrant.traces.reading import read_traces
from calibrant.traces.report import TraceReport

if TYPE_CHECKING:
    from calibrant.llm.function import ModelFunction


class TraceOptions(TraceColumns, Calling, total=False):
    pass


def trace(
    data: Any = None,
    /,
    *,
    model: "str | ModelFunction | None" = None,
    golden: Any = None,
    risk: Risk = "medium",
    domain: str | Sequence[str] = (),
    constraints: str | Sequence[str] = (),
    rubric: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    judge_id: str | None = None,
    review_share: float = defaults.REVIEW_SHARE,
    seed: int = 0,
    min_recall: float = defaults.MIN_RECALL,
    max_false_alarms: float = defaults.MAX_FALSE_ALARMS,
    baseline: Reference | None = None,
    max_move: float = defaults.MAX_MOVE,
    gate: bool = False,
    sign_offs: str | os.PathLike[str] | None = None,
    save_baseline: str | os.PathLike[str] | None = None,
    store: Location | None = None,
    record: bool = True,
    tags: Sequence[str] = (),
    commit: str | None = None,
    dataset: str | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[TraceOptions],
) -> TraceReport:
    """Does this reasoning sound as sure as its evidence allows?

    Args:
        data: Rows with `steps`, `trace` or `messages`: a path, text files, dicts or a frame.
        model: A judge, as for `judge`. Without one, only the wording is read.
        golden: Expert-labelled traces, or "starter", on which to check the judge first. With no
            `data`, the report is of that check.
        risk, domain, constraints: The standard. It is strict at high risk and in these domains.
        rubric: A file or dict with more `dimensions` and `constraints`.
        review_share, seed: For the sample of medium traces that is marked for review.
        min_recall, max_false_alarms: What the judge must reach on the golden set.
        baseline, max_move: The mean calibration score may move this far from that run's.
        sign_offs: A file of reviewers' decisions, which count beside those in the store.
        gate, save_baseline, store, record, tags, commit, dataset: As for `audit`.
        options: The columns `id`, `item`, `trace`, `question`, `context`, `correct` and `label`;
            `sheet`; and the options with which `judge` calls its model.

    Raises:
        RunStoppedError: As for `judge`.
        CalibrantError: If the input or an option cannot be used.

    >>> [found] = trace([{"trace": "It might be viral. It is definitely flu."}]).traces
    >>> [step.expressed_confidence < 0.5 for step in found.steps], found.conclusion.surer_than_step
    ([True, False], 0)
    """
    calling, columns = split_options(options, TraceColumns)
    signed = read_sign_offs(Path(sign_offs)) if sign_offs else ()
    recorder = Recorder(store, record, tags, commit, dataset, sign_offs=signed)
    if data is None and golden is None:
        raise CalibrantError("Give a file of traces, or a golden set with --golden.")
    if model is None:
        needs_one = {
            "golden": golden,
            "baseline": baseline,
            "save_baseline": save_baseline,
            "rubric": rubric,
            "sign_offs": sign_offs,
        }
        refuse_without_model(
            {**calling, **needs_one, "domain": domain or None, "constraint": constraints or None}
        )
        log = read_traces(data, columns)
        return recorder.save(
            wording_report(log),
            {name: value for name, value in columns.items() if value},
            log.dataset,
        )

    from calibrant.api.trace_judging import TraceJob
    from calibrant.llm.model import Model
    from calibrant.traces.gate import TraceLimits
    from calibrant.traces.judge import TraceJudge

    job = TraceJob(
        TraceJudge.of(risk, domain, constraints, rubric),
        Model.checked(model, **calling),
        TraceLimits(review_share, seed, min_recall, max_false_alarms, max_move),
        columns,
        recorder,
        gate,
        judge_id,
        on_progress,
    )
    report, own = job.run(data, golden, baseline)
    if save_baseline and own:
        save_as_baseline(save_baseline, own.to_json(), verdict=report.verdict, gate=gate)
    return report

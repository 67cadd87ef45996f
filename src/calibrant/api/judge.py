"""`calibrant.judge`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Unpack

from calibrant import defaults
from calibrant.api.recording import Recorder
from calibrant.errors import CalibrantError, require
from calibrant.inputs.row_files import check_row_file, write_lines, write_rows
from calibrant.inputs.workspace import Workspace
from calibrant.llm.calling import Calling, split_options
from calibrant.llm.function import ModelFunction
from calibrant.llm.model import Model
from calibrant.llm.runner import Runner
from calibrant.llm.usage import OnProgress
from calibrant.oversight.review.from_judging import judge_docket
from calibrant.scoring.items import ItemColumns, ItemReader
from calibrant.scoring.judge_file import RubricSource, calibration_in_force, load_judge
from calibrant.scoring.judge_report import JudgeReport
from calibrant.scoring.scoring_run import ScoringRun
from calibrant.stats.sample_sizes import checked_power
from calibrant.store.database import Location


class JudgeOptions(ItemColumns, Calling, total=False):
    pass


def judge(
    data: Any,
    /,
    *,
    model: str | ModelFunction | None = None,
    rubric: RubricSource | None = None,
    template: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | IO[str] | None = None,
    judge_id: str | None = None,
    tolerance: float = 0.0,
    review_power: float = defaults.REVIEW_POWER,
    store: Location | None = None,
    record: bool = True,
    tags: Sequence[str] = (),
    commit: str | None = None,
    dataset: str | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[JudgeOptions],
) -> JudgeReport:
    """Score responses against a rubric.

    Args:
        data: Rows of `input` and `output`: a path or pattern, a list of dicts, or a frame.
        model: `"openai/NAME"`, `"anthropic/NAME"`, or a callable from a prompt to its reply.
        rubric: A rubric or judge file, or the same as a dict. By default, accuracy,
            completeness and conciseness from 1 to 5.
        template: A prompt of your own with `{{ name }}` slots, or the file that holds it.
        output: Write the scored rows to this .jsonl, .csv or .tsv file, or open text file. Without
            it they are held in memory, for `report.to_rows()`.
        judge_id: The judge's name on each row. By default, the model's and the rubric's.
        tolerance: A score this near to the human one is `correct`.
        store: Where calls and the run are kept. Without one, only this process can resume.
        review_power, record, tags, commit, dataset: As for `audit`.
        on_progress: Called after each item, from the runner's thread.
        options: The columns `id`, `input`, `response`, `reference`, `category` and `human_score`;
            `sheet`; and `base_url`, `api_key_env`, `model_name`, `concurrency`, `timeout`,
            `max_tokens`, `max_cost`, `price`, `fresh`, `batch` and `dry_run`, as in the command.

    Raises:
        RunStoppedError: At a bad key, an unknown model, a spent quota or `max_cost`.
        CalibrantError: If the input or an option cannot be used. Nothing is spent by then.

    >>> def model(prompt):
    ...     scores = {"tone": {"justification": "It is curt.", "score": "fail"}}
    ...     return dict(scores=scores, inflation_warnings=[], overall_score="fail", confidence=0.9)
    >>> rubric = {"scale": "pass/fail", "dimensions": {"tone": "Whether it is polite."}}
    >>> report = judge([{"input": "Help?", "output": "No."}], model=model, rubric=rubric)
    >>> report.to_rows()[0]["judge_score"]
    0
    """
    require(tolerance >= 0, "--tolerance", "0 or more", tolerance)
    checked_power(review_power)
    calling, columns = split_options(options, ItemColumns)
    scorer = load_judge(rubric, template)
    if model is None and (made := scorer.calibration):
        raise CalibrantError(
            f"Name the model with --model. This judge was aligned with {made.model} at "
            f"{made.endpoint}."
        )
    called = Model.checked(model, **calling)
    judge_id = judge_id or scorer.name_with(called.name)
    if isinstance(output, str | os.PathLike):
        check_row_file(Path(output))
    recorder = Recorder(store, record, tags, commit, dataset)

    with Workspace() as workspace:
        reader = ItemReader(data, scorer, columns, workspace)
        scoring = ScoringRun(
            reader,
            scorer,
            judge_id,
            calibration_in_force(scorer, called.name, called.place),
            tolerance,
            workspace,
        )
        read = reader.records.dataset()
        job = ["judge", scorer.prompt_version, read.hash]
        with Runner(called, recorder.call_store, job, on_progress) as runner:
            report = scoring.run(runner)
            if report.usage is None:
                return report
            version = report.usage.model_version
            rows = partial(scoring.rows, version)
            if output is None:
                report = replace(report, whole_rows=list(rows()))
            elif isinstance(output, str | os.PathLike):
                write_rows(rows, Path(output))
            else:
                write_lines(rows(), output)
            noted = {"tolerance": tolerance, **scorer.settings(), **called.settings(), **columns}
            if not recorder.is_on:
                return report
            judged = scoring.judged(version)
            docket = judge_docket(report, judged, scorer.rubric.as_text(), review_power)
            report = recorder.settled(report, docket)
            return recorder.save(report, noted, read, ledger=runner.ledger, docket=docket)

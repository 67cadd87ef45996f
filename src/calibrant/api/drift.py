"""`calibrant.drift`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from calibrant import defaults
from calibrant.api.drift_watching import Watching
from calibrant.api.recording import Recorder
from calibrant.errors import CalibrantError, require
from calibrant.llm.calling import Calling, refuse_without_model, split_options
from calibrant.llm.usage import OnProgress
from calibrant.oversight import webhook as webhooks
from calibrant.oversight.drift.report import DriftReport
from calibrant.scoring.items import ItemColumns
from calibrant.scoring.judge_file import RubricSource, load_judge
from calibrant.store.database import Location

if TYPE_CHECKING:
    from calibrant.llm.function import ModelFunction


class DriftOptions(ItemColumns, Calling, total=False):
    pass


def drift(
    anchors: Any = None,
    /,
    *,
    store: Location,
    model: "str | ModelFunction | None" = None,
    rubric: RubricSource | None = None,
    template: str | os.PathLike[str] | None = None,
    judge_id: str | None = None,
    check: str | None = None,
    max_bias: float | None = None,
    min_move: float = defaults.MIN_MOVE,
    reset: bool = False,
    webhook: str | None = None,
    tags: Sequence[str] = (),
    commit: str | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[DriftOptions],
) -> DriftReport:
    """Has the judge changed? However often this is asked, under 5% of steady judges raise an alarm.

    Args:
        anchors: Rows with `input`, `output` and `human_score`, which `model` scores afresh.
            Without them, the store's audit, inflation and trace runs are the looks.
        store: It holds the earlier looks, and takes this one.
        model, rubric, template: As for `judge`.
        judge_id: The judge's name. Without anchors, only its runs are watched.
        check: Without anchors, watch only this check's runs.
        max_bias: With anchors, as for `inflation`.
        min_move: A smaller move raises no alarm. It is a share of the scale's range.
        reset: Start over from this look. Nothing else clears an alarm.
        webhook: It gets an alert unless the verdict is a pass. Default: `CALIBRANT_WEBHOOK`.
        tags, commit, on_progress, options: As for `judge`.

    Raises:
        RunStoppedError: As for `judge`. The webhook hears of that too.
        CalibrantError: If the input or an option cannot be used.
    """
    require(0 <= min_move < 1, "--min-move", "a share of the scale's range, under 1", min_move)
    calling, columns = split_options(options, ItemColumns)
    recorder, url = (
        Recorder(store, True, tags, commit),
        webhook or os.environ.get(webhooks.VARIABLE),
    )
    watching = Watching(store, recorder, min_move, reset)
    try:
        if anchors is None:
            if model is not None:
                raise CalibrantError("--model takes a file of anchors to judge.")
            refuse_without_model(
                {**calling, **columns, "rubric": rubric, "template": template, "max_bias": max_bias}
            )
            report = watching.stored_runs(judge_id, check)
        else:
            from calibrant.api.drift_anchors import AnchorJob
            from calibrant.llm.model import Model

            called = replace(Model.checked(model, **calling), fresh=True)
            job = AnchorJob(watching, load_judge(rubric, template), called, judge_id, max_bias)
            report = job.run(anchors, columns, on_progress)
    except CalibrantError as error:
        # Nobody reads cron's output, and a watch that has stopped looks like one that sees nothing.
        if url and not calling.get("dry_run"):
            stopped = webhooks.alert(
                f"Drift could not be checked. {error.postable}", (), "inconclusive", None
            )
            webhooks.post(url, stopped)
        raise
    if not url or report.verdict == "pass" or report.dry_run:
        return report
    watches = [
        {
            "name": w.name,
            "verdict": w.verdict,
            "summary": w.summary,
            "version_changed": w.version_changed,
        }
        for w in report.watches
    ]
    summary = "A judge has drifted." if report.verdict == "fail" else "Drift is not ruled out."
    body = webhooks.alert(summary, report.reasons, report.verdict, recorder.git_commit)
    return replace(
        report, alert=webhooks.post(url, body | {"run_id": report.run_id, "watches": watches})
    )

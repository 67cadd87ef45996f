"""`calibrant.audit`."""

import os
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from calibrant import defaults
from calibrant.api.baselines import BaselineSearch, Reference, is_file, save_as_baseline
from calibrant.api.reading import Reading, source_and_options
from calibrant.api.recording import Recorder, baseline_attachment, noted_settings
from calibrant.confidence.baseline import Baseline
from calibrant.confidence.comparison import Comparison, compare_with, without_baseline
from calibrant.confidence.report import AuditReport
from calibrant.confidence.settings import AuditSettings
from calibrant.confidence.stability import stability
from calibrant.errors import CalibrantError
from calibrant.inputs.predictions import PredictionReader, ReadOptions
from calibrant.inputs.workspace import Progress, Workspace
from calibrant.llm.calling import Calling, refuse_without_model, split_options
from calibrant.llm.usage import OnProgress
from calibrant.oversight.review.from_answers import AuditRows, pick_rows
from calibrant.oversight.review.from_audit import (
    AcceptThresholds,
    audit_docket,
    thresholds_by_judge,
)
from calibrant.oversight.review.settling import thresholds_in_force
from calibrant.reports.verdict import Risk
from calibrant.saved_files import read_file, read_text
from calibrant.stats.binning import Closed
from calibrant.store.database import Location
from calibrant.store.standings import Stream

if TYPE_CHECKING:
    from calibrant.api.analysis import Analysing
    from calibrant.llm.function import ModelFunction


class AuditOptions(Reading, Calling, total=False):
    pass


def audit(
    data: Any = None,
    /,
    correct: Any = None,
    *,
    risk: Risk = "medium",
    max_ece: float = defaults.MAX_ECE,
    target_accuracy: float | None = None,
    threshold: float | None = None,
    bins: int = defaults.BINS,
    bins_closed: Closed = "right",
    min_bin_count: int = defaults.MIN_BIN_COUNT,
    baseline: Reference | None = None,
    max_regression: float = defaults.MAX_REGRESSION,
    review_power: float = defaults.REVIEW_POWER,
    gate: bool = False,
    save_baseline: str | os.PathLike[str] | None = None,
    model: "str | ModelFunction | None" = None,
    context: str | None = None,
    examples: str | os.PathLike[str] | None = None,
    store: Location | None = None,
    record: bool = True,
    tags: Sequence[str] = (),
    commit: str | None = None,
    dataset: str | None = None,
    progress: Progress | None = None,
    on_progress: OnProgress | None = None,
    **more: Unpack[AuditOptions],
) -> AuditReport:
    """Audit stated confidence against outcomes: can it be trusted, and from what value up?

    Args:
        data: The confidences; or a path, pattern or list of them; or a pandas, Polars, Arrow
            or Spark frame, a DuckDB relation, a mapping of columns or a list of records.
        correct: Whether each answer was right, or the column that says so.
        risk: Sets the default target accuracy, and how narrow an interval a pass takes.
        max_ece: The limit on expected calibration error.
        target_accuracy: What accepted answers must reach: by risk, 0.80, 0.90 or 0.95.
        threshold: Test this accept threshold instead of finding one.
        bins, bins_closed: The number of equal bins, and the side on which each is closed.
        min_bin_count: A bin with fewer labelled rows is flagged.
        baseline: Compare with this run's id, pinned name or baseline file, or with "previous".
        max_regression: A figure that is surely worse than the baseline's by more fails the audit.
        review_power: The chance that the sample queued for review shows a fault in 5% of rows.
        gate: Take only a passing run as "previous", and a missing baseline as inconclusive.
        save_baseline: Write a baseline file, which holds no row's text. In a gate, on a pass.
        model: Add this model's written reading of the figures, for groups of 100 rows or more.
        context, examples: For that reading: what the model is used for, and a file of readings
            to follow.
        store: A folder, SQLite file or PostgreSQL URL. Without one, no run is recorded.
        record: If false, the store only supplies the baseline.
        tags, commit, dataset: Noted on the run. The last two default to git's HEAD and the file.
        progress: Called with the share done during a long read.
        on_progress: Called after each of the analyst's readings.
        more: `confidence`, `prediction`, `label`, `labels`, `id`, `item`, `count`,
            `label_probability`, `by`, `time`, `since`, `scale` and `sheet`, as in the command;
            and the options with which `judge` calls its model.

    Raises:
        CalibrantError: If the input or an option cannot be used.

    >>> report = audit([0.95] * 300 + [0.8] * 200, [1] * 288 + [0] * 12 + [1, 0] * 100)
    >>> report.verdict, round(report.ece.value, 3), report.accept_threshold
    ('fail', 0.126, 0.95)
    """
    settings = AuditSettings.checked(
        risk=risk,
        max_ece=max_ece,
        target_accuracy=target_accuracy,
        threshold=threshold,
        bins=bins,
        bins_closed=bins_closed,
        min_bin_count=min_bin_count,
        max_regression=max_regression,
        review_power=review_power,
    )
    calling, reading = split_options(more, Reading)
    analysing = None
    if model is None:
        refuse_without_model({**calling, "context": context, "examples": examples})
    else:
        from calibrant.api.analysis import Analysing
        from calibrant.llm.model import Model

        guide = read_text(Path(examples)) if examples else None
        analysing = Analysing(Model.checked(model, **calling), context, guide, on_progress)
    source, options = source_and_options(data, correct, **reading)
    recorder = Recorder(store, record, tags, commit, dataset, is_gate=gate)
    report, as_baseline = run_audit(
        source,
        options,
        settings,
        recorder,
        baseline,
        gate=gate,
        keep=bool(save_baseline),
        progress=progress,
        analysing=analysing,
    )
    if save_baseline and as_baseline and not report.dry_run:
        save_as_baseline(save_baseline, as_baseline.to_json(), verdict=report.verdict, gate=gate)
    return report


def run_audit(
    source: Any,
    options: ReadOptions,
    settings: AuditSettings,
    recorder: Recorder,
    baseline: Reference | None,
    *,
    gate: bool,
    keep: bool,
    progress: Progress | None,
    analysing: "Analysing | None" = None,
    replacing: str | None = None,
) -> tuple[AuditReport, Baseline | None]:
    """Read, compute, compare and record. With `keep`, the run's own baseline is sure to be made.

    `replacing` is the baseline that this run is to take the place of.
    """
    keep = keep or recorder.is_reviewed or baseline is not None
    with Workspace(progress) as workspace:
        reader = PredictionReader(source, options, workspace, fingerprint=keep)
        log, parts = reader.log(), reader.parts()
        rows, dataset = (reader.identified_rows(), reader.dataset()) if keep else ({}, None)
        coverages = log.coverages(settings.binning)
        repeats = tuple(stability(log, parts, reader.parted_by or "", settings.binning))
        report = AuditReport.of(log, coverages, repeats, settings)
        picked = pick_rows(reader, report) if recorder.is_reviewed else AuditRows()

    own, thresholds_before = None, dict(_thresholds_in(replacing))
    if dataset:
        own = Baseline.of(log, coverages, rows, settings.binning, dataset.hash)
        own = replace(own, accept_thresholds=thresholds_by_judge(report.groups))
    if baseline is not None and own and dataset:
        current = own

        def against(content: bytes, name: str) -> Comparison:
            earlier = Baseline.parse(content, name)
            thresholds_before.update(earlier.accept_thresholds)
            return compare_with(earlier, name, current, settings, gate=gate)

        search = BaselineSearch("audit", [g.key for g in own.groups], dataset, recorder, gate)
        report = report.compared(
            search.compare(baseline, against, partial(without_baseline, gate=gate))
        )
    analysed = analysing.of(report, recorder) if analysing else nullcontext((report, None))
    with analysed as (report, ledger):
        if not (recorder.is_reviewed and own and dataset) or report.dry_run:
            return report, own
        in_force = partial(_thresholds_in_force, recorder, thresholds_before)
        docket = audit_docket(report, picked, recorder.name_of(dataset), dataset.hash, in_force)
        noted = noted_settings(settings, options) | (
            analysing.model.settings() if analysing else {}
        )
        attached = [baseline_attachment(own.to_json())]
        report = recorder.settled(report, docket)
        return recorder.save(report, noted, dataset, attached, ledger, docket), own


def _thresholds_in(baseline: str | None) -> dict[str, AcceptThresholds]:
    if baseline and is_file(baseline):
        with suppress(CalibrantError):  # there is none yet
            return Baseline.parse(read_file(Path(baseline)), baseline).accept_thresholds
    return {}


def _thresholds_in_force(
    recorder: Recorder, in_baseline: dict[str, AcceptThresholds], judge: str, name: str
) -> AcceptThresholds:
    of_baseline = in_baseline.get(name, {})
    stream = Stream(judge, "audit", recorder.check or "")
    latest = recorder.consult(lambda store: store.standings.latest(stream))
    if not latest:
        return of_baseline
    return of_baseline | thresholds_in_force(latest[0].standing, recorder.rulings)

"""`calibrant.inflation`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from calibrant import defaults
from calibrant.api.baselines import (
    BaselineSearch,
    Reference,
    save_as_baseline,
)
from calibrant.api.recording import Recorder, baseline_attachment
from calibrant.errors import CalibrantError, refuse_unknown_keywords
from calibrant.inputs.dataset import Dataset
from calibrant.inputs.layout import Columns
from calibrant.inputs.score_layout import ScoreColumns
from calibrant.inputs.score_scale import ScaleLike, ScoreScale
from calibrant.inputs.scores import ScoreOptions, ScoreReader
from calibrant.inputs.workspace import Progress, Workspace
from calibrant.oversight.review.from_scores import inflation_docket, pick_scores
from calibrant.reports.report import plain
from calibrant.reports.verdict import Risk
from calibrant.saved_files import is_saved_by_calibrant
from calibrant.scoring.inflation_figures import measure_group
from calibrant.scoring.inflation_report import InflationReport
from calibrant.scoring.inflation_settings import InflationSettings, Sampling
from calibrant.scoring.score_baseline import SavedScores, ScoreBaseline
from calibrant.scoring.score_comparison import ScoreComparison, compare_scores, no_baseline
from calibrant.stats.parallel import map_large
from calibrant.store.database import Location
from calibrant.times import parse_since


class ScoreReading(TypedDict, total=False):
    judge_score: str | None
    category: str | None
    scale: ScaleLike | None
    rubric: Any
    """A rubric file or dict, for its scale and the names of its dimensions."""
    labels: Any
    id: str | None
    item: str | None
    count: str | None
    label_probability: str | None
    by: str | Sequence[str] | None
    time: str | None
    since: str | date | timedelta | None
    sheet: str | None


def inflation(
    data: Any,
    /,
    human_score: Any = None,
    *,
    risk: Risk = "medium",
    max_bias: float | None = None,
    max_error_rate: float = defaults.MAX_ERROR_RATE,
    sampling: Sampling = "auto",
    review_power: float = defaults.REVIEW_POWER,
    baseline: Reference | None = None,
    max_regression: float | None = None,
    gate: bool = False,
    save_baseline: str | os.PathLike[str] | None = None,
    store: Location | None = None,
    record: bool = True,
    tags: Sequence[str] = (),
    commit: str | None = None,
    dataset: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[ScoreReading],
) -> InflationReport:
    """Does the judge score higher than people do, and what is the true mean?

    Args:
        data: The judge's scores; or a path, pattern, frame, DuckDB relation or list of records.
        human_score: People's scores, with None or NaN where there is none; or their column.
        risk: How narrow an interval a pass takes.
        max_bias: The limit on bias either way, in points. By default, 5% of the scale's range.
        max_error_rate: On pass/fail, the limit on the false-pass and the false-fail rate.
        sampling: How the labelled rows were drawn. By default it is told from the scores.
        baseline: Compare with a run, a pin, "previous", a baseline file or a file of scores.
        max_regression: In points. By default, 1% of the scale's range.
        review_power, gate, save_baseline, store, record, tags, commit, dataset, progress: As for
            `audit`.
        reading: `judge_score`, `category`, `scale`, `rubric`, `labels`, `id`, `item`, `count`,
            `label_probability`, `by`, `time`, `since` and `sheet`, as in the command.

    Raises:
        CalibrantError: If the input or an option cannot be used.

    >>> report = inflation([2, 3, 4, 5, 5] * 20, [1, 2, 3, 4, 5] * 20)
    >>> report.verdict, round(report.bias.value, 2), report.correction.advice
    ('fail', 0.8, 'correct')
    """
    settings = InflationSettings(
        risk, max_bias, max_error_rate, max_regression, sampling, review_power
    )
    if max_regression is not None and baseline is None:
        raise CalibrantError("--max-regression takes a --baseline to compare with.")
    if not isinstance(human_score, str | None):
        data, human_score = {"judge_score": data, "human_score": human_score}, None
    recorder = Recorder(store, record, tags, commit, dataset, is_gate=gate)
    options = score_options(human_score, **reading)
    keep = bool(save_baseline)
    report, own = run_inflation(
        data, options, settings, recorder, baseline, gate=gate, keep=keep, progress=progress
    )
    if save_baseline and own:
        save_as_baseline(save_baseline, own.to_json(), verdict=report.verdict, gate=gate)
    return report


def score_options(human_score: str | None, **reading: Unpack[ScoreReading]) -> ScoreOptions:
    refuse_unknown_keywords(reading, ScoreReading.__optional_keys__)
    given: dict[str, Any] = {name: value for name, value in reading.items() if value is not None}
    if "time" in given and "since" not in given:
        raise CalibrantError("--time takes a window: say where it starts with --since.")
    scale, dimensions = ScoreScale.parse(given["scale"]) if "scale" in given else None, []
    if "rubric" in given:
        from calibrant.scoring.judge_file import load_judge

        rubric = load_judge(given["rubric"], None).rubric
        if scale and scale != rubric.score_scale:
            raise CalibrantError(f"--scale is {scale}, but the rubric's is {rubric.scale}.")
        scale, dimensions = rubric.score_scale, list(rubric.dimensions)
    by = given.get("by", ())
    named = {name: given.get(name) for name in ("id", "item", "count", "label_probability", "time")}
    shared = Columns(**named, by=(by,) if isinstance(by, str) else tuple(by))
    return ScoreOptions(
        ScoreColumns(
            shared, given.get("judge_score"), human_score, given.get("category"), dimensions
        ),
        given.get("labels"),
        scale,
        parse_since(given["since"]) if "since" in given else None,
        given.get("sheet"),
    )


def run_inflation(
    source: Any,
    options: ScoreOptions,
    settings: InflationSettings,
    recorder: Recorder,
    baseline: Reference | None,
    *,
    gate: bool,
    keep: bool,
    progress: Progress | None,
) -> tuple[InflationReport, ScoreBaseline | None]:
    """Read, compute, compare and record. With `keep`, the run's own baseline is sure to be made."""
    keep = keep or recorder.is_reviewed or baseline is not None
    with Workspace(progress) as workspace:
        reader = ScoreReader(source, options, workspace, keep=keep)
        log = reader.log()
        dataset = reader.dataset() if keep else None
        limits, entries = settings.on(log.scale), sum(len(g.pairs.judge) for g in log.groups)
        measure = partial(
            measure_group, scale=log.scale, limits=limits, weights_known=log.weights_known
        )
        measured = map_large(measure, log.groups, entries)
        report = InflationReport.of(log, [found for found, _ in measured], limits)
        power = settings.review_power
        picks = pick_scores(reader, report, power) if recorder.is_reviewed else None
    if dataset is None:
        return report, None

    saved = (
        SavedScores.of(
            group.key,
            replace(group.sample, pairs=drawn.weighted(group.sample.pairs, log.scale)),
            group.sampled_share,
        )
        for group, (_, drawn) in zip(log.groups, measured, strict=True)
        if drawn and group.sample
    )
    own = ScoreBaseline(report.scale, tuple(saved))
    if baseline is not None:
        same = replace(options, since=None, scale=log.scale)
        report = report.compared(
            _compare(
                baseline, own, limits.max_regression, same, settings, dataset, recorder, gate=gate
            )
        )
    if picks is None:
        return report, own
    docket = inflation_docket(report, picks, recorder.name_of(dataset), power)
    report = recorder.settled(report, docket)
    columns = plain(options.columns)
    noted = (
        columns.pop("shared")
        | columns
        | {"since": options.since and options.since.isoformat(), "sheet": options.sheet}
    )
    noted = (
        plain(limits)
        | {"scale": report.scale}
        | {name: value for name, value in noted.items() if value}
    )
    attached = [baseline_attachment(own.to_json())]
    return recorder.save(report, noted, dataset, attached, docket=docket), own


def _compare(
    reference: Reference,
    own: ScoreBaseline,
    max_regression: float,
    options: ScoreOptions,
    settings: InflationSettings,
    dataset: Dataset,
    recorder: Recorder,
    *,
    gate: bool,
) -> ScoreComparison:
    def against(baseline: ScoreBaseline, name: str) -> ScoreComparison:
        return compare_scores(baseline, name, own, max_regression, gate=gate)

    if (path := Path(reference)).is_file() and not is_saved_by_calibrant(path):
        _, scores = run_inflation(
            path, options, settings, Recorder(), None, gate=False, keep=True, progress=None
        )
        assert scores
        return against(scores, str(path))
    return BaselineSearch(
        "inflation", [group.key for group in own.groups], dataset, recorder, gate
    ).compare(
        reference,
        lambda content, name: against(ScoreBaseline.parse(content, name), name),
        partial(no_baseline, gate=gate),
    )

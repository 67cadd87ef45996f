"""`calibrant.audit`."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from calibrant.confidence.report import AuditReport
from calibrant.confidence.settings import AuditSettings
from calibrant.errors import CalibrantError
from calibrant.inputs.layout import Columns
from calibrant.inputs.predictions import ReadOptions, read_predictions
from calibrant.inputs.scale import parse_scale
from calibrant.inputs.times import parse_since
from calibrant.inputs.workspace import Progress, Workspace
from calibrant.reports.verdict import Risk
from calibrant.stats.binning import Closed


def audit(
    data: Any = None,
    /,
    correct: Any = None,
    *,
    confidence: Any = None,
    prediction: str | None = None,
    label: str | None = None,
    labels: Any = None,
    id: str | None = None,
    item: str | None = None,
    count: str | None = None,
    label_probability: str | None = None,
    by: str | Sequence[str] = (),
    time: str | None = None,
    since: str | date | timedelta | None = None,
    scale: str | float | tuple[float, float] | None = None,
    sheet: str | None = None,
    risk: Risk = "medium",
    max_ece: float = 0.05,
    target_accuracy: float | None = None,
    threshold: float | None = None,
    bins: int = 10,
    bins_closed: Closed = "right",
    min_bin_count: int = 10,
    progress: Progress | None = None,
) -> AuditReport:
    """Audit stated confidence against outcomes: can it be trusted, and from what value up?

    Args:
        data: The confidences; or a path, pattern or list of them; or a pandas, Polars or Arrow
            frame, a mapping of columns or a list of records.
        correct: Whether each answer was right, or the column that says so.
        confidence: The column of confidences, if it has no usual name.
        prediction, label: Columns that agree where the answer was right, in place of `correct`.
        labels: A path or frame with the labels, joined by id or else by position.
        id: The column that identifies a row.
        item: The column that repeats of one question share.
        count: The column that says how many rows each aggregated row stands for.
        label_probability: The column with each row's chance of having been labelled.
        by: Columns to split by, beyond the judge or model and its versions.
        time, since: Audit only rows whose `time` column is at or after `since`.
        scale: The ends of the confidence scale, such as `"1-5"`, where they are not plain.
        sheet: The worksheet to read, where several could hold the rows.
        risk: Sets the default target accuracy, and how narrow an interval a pass takes.
        max_ece: The limit on expected calibration error.
        target_accuracy: What accepted answers must reach: by risk, 0.80, 0.90 or 0.95.
        threshold: Test this accept threshold instead of finding one.
        bins, bins_closed: The number of equal bins, and the side on which each is closed.
        min_bin_count: A bin with fewer labelled rows is flagged.
        progress: Called with the share done during a long read.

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
    )
    if time is not None and since is None:
        raise CalibrantError("--time takes a window: say where it starts with --since.")
    data, confidence, correct = _table_and_names(data, confidence, correct)
    by = (by,) if isinstance(by, str) else tuple(by)
    options = ReadOptions(
        Columns(
            confidence, correct, prediction, label, id, item, count, label_probability, time, by
        ),
        labels=labels,
        scale=None if scale is None else parse_scale(scale),
        since=None if since is None else parse_since(since),
        sheet=sheet,
    )
    with Workspace(progress) as workspace:
        log = read_predictions(data, options, workspace)
    return AuditReport.of(log, settings)


def _table_and_names(
    data: Any, confidence: Any, correct: Any
) -> tuple[Any, str | None, str | None]:
    """Two sequences become a table with the usual names."""
    if data is not None and all(isinstance(name, str | None) for name in (confidence, correct)):
        return data, confidence, correct
    if isinstance(correct, str | None) or (data is None) == (confidence is None):
        raise CalibrantError(
            "Pass two sequences, audit(confidence, correct), or a path or frame with the names "
            "of its columns."
        )
    return {"confidence": confidence if data is None else data, "correct": correct}, None, None

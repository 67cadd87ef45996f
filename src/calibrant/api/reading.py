"""The options with which every function reads a log of predictions."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, TypedDict, Unpack

from calibrant.errors import CalibrantError, refuse_unknown_keywords
from calibrant.inputs.layout import Columns
from calibrant.inputs.predictions import ReadOptions
from calibrant.inputs.scale import parse_scale
from calibrant.times import parse_since


class Reading(TypedDict, total=False):
    confidence: Any
    """The column of confidences, or the confidences themselves."""
    prediction: str | None
    """With `label`: columns that agree where the answer was right, in place of `correct`."""
    label: str | None
    labels: Any
    """A path, frame or sequence with the labels, joined by id or else by position."""
    id: str | None
    item: str | None
    """The column that repeats of one question share."""
    count: str | None
    """The column that says how many rows each aggregated row stands for."""
    label_probability: str | None
    by: str | Sequence[str] | None
    """Columns to split by, beyond the judge or model and its versions."""
    time: str | None
    since: str | date | timedelta | None
    scale: str | float | tuple[float, float] | None
    """The ends of the confidence scale, such as `"1-5"`, where they are not plain."""
    sheet: str | None


def source_and_options(
    data: Any, correct: Any, **reading: Unpack[Reading]
) -> tuple[Any, ReadOptions]:
    refuse_unknown_keywords(reading, Reading.__optional_keys__)
    rest: dict[str, Any] = dict(reading)
    labels, scale, since, sheet, by, confidence = (
        rest.pop(name, None) for name in ("labels", "scale", "since", "sheet", "by", "confidence")
    )
    if rest.get("time") is not None and since is None:
        raise CalibrantError("--time takes a window: say where it starts with --since.")
    data, confidence, correct = _table_and_names(data, confidence, correct)
    columns = Columns(
        confidence, correct, by=(by,) if isinstance(by, str) else tuple(by or ()), **rest
    )
    return data, ReadOptions(
        columns,
        labels=labels,
        scale=None if scale is None else parse_scale(scale),
        since=None if since is None else parse_since(since),
        sheet=sheet,
    )


def _table_and_names(
    data: Any, confidence: Any, correct: Any
) -> tuple[Any, str | None, str | None]:
    """Two sequences become a table with the usual names."""
    if data is not None and all(isinstance(name, str | None) for name in (confidence, correct)):
        return data, confidence, correct
    if isinstance(correct, str | None) or (data is None) == (confidence is None):
        raise CalibrantError(
            "Pass two sequences, (confidence, correct), or a path or frame with the names of its "
            "columns."
        )
    return {"confidence": confidence if data is None else data, "correct": correct}, None, None

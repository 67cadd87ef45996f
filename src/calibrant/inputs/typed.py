"""Input that has a schema of its own: Parquet files, data frames and sequences."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from calibrant.errors import CalibrantError
from calibrant.inputs.table import Place, Table
from calibrant.inputs.workspace import Workspace, identifier, path_literal


class TypedTable(Table):
    def __init__(self, name: str | None, scan: str, rows: int, workspace: Workspace) -> None:
        self.name, self.estimated_rows, self._source = name, rows, scan
        schema = workspace.connection.sql(f"FROM {scan}")
        self._expressions = dict(_fields(zip(schema.columns, schema.types, strict=True)))
        self.columns = tuple(self._expressions)

    def _scan(self, columns: Collection[str]) -> str:
        return self._source

    def _expression(self, column: str) -> str:
        return self._expressions[column]

    def places(self, positions: Collection[int]) -> dict[int, Place]:
        if self.name:
            return super().places(positions)
        return {position: Place(f"index {position - 1}") for position in positions}


def open_parquet(name: str, path: Path, workspace: Workspace) -> TypedTable:
    scan = f"read_parquet({path_literal(path)}, hive_partitioning = false)"
    [(rows,)] = workspace.rows(f"SELECT count(*) FROM {scan}")
    return TypedTable(name, scan, rows, workspace)


def open_frame(data: Any, workspace: Workspace) -> TypedTable:
    """A pandas, Polars or Arrow frame, a mapping of columns, or a list of records."""
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        data = data.collect()
    if isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        data = {key: [row.get(key) for row in data] for key in keys}

    if isinstance(data, Mapping):
        scannable: Any = {str(name): _as_array(str(name), data[name]) for name in data}
        lengths = {name: len(column) for name, column in scannable.items()}
        if len(set(lengths.values())) > 1:
            found = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
            raise CalibrantError(f"The columns differ in length: {found}.")
        rows = max(lengths.values(), default=0)
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        scannable, rows = data, len(data)
    elif hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        scannable, rows = _ArrowStream(data), len(data)
    else:
        raise CalibrantError(
            f"Cannot read a {type(data).__name__} as rows. Pass two sequences (confidence, "
            "correct), a path, or a pandas, Polars or Arrow frame."
        )
    if not rows:
        raise CalibrantError("The data has no rows.")
    view = workspace.fresh_name("frame")
    try:
        workspace.connection.register(view, scannable)
    except duckdb.Error as error:
        raise CalibrantError(f"The frame could not be read: {error}") from error
    return TypedTable(None, view, rows, workspace)


class _ArrowStream:
    """Shows DuckDB only the Arrow interface, so that a Polars frame needs no pyarrow."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__()


def _as_array(name: str, column: Any) -> np.ndarray:
    """Numbers and booleans as they are; anything else as text, to be read like a file's."""
    values = column if hasattr(column, "__len__") or np.isscalar(column) else list(column)
    try:
        array = np.asarray(values)
    except ValueError:  # lists of uneven length inside
        array = np.fromiter(values, dtype=object)
    if array.ndim != 1:
        raise CalibrantError(f"'{name}' must have one value for each row, not shape {array.shape}.")
    if np.ma.is_masked(values):
        array = np.where(values.mask, None, array)  # type: ignore[call-overload]
    if array.dtype.kind in "biuf":
        return np.ascontiguousarray(array, np.float32 if array.dtype == np.float16 else None)
    texts = (None if value is None else str(value) for value in array)
    return np.fromiter(texts, dtype=object, count=len(array))


def _fields(columns: Any, name: str = "", sql: str = "") -> Iterator[tuple[str, str]]:
    for key, kind in columns:
        if kind.id == "struct":
            yield from _fields(kind.children, f"{name}{key}.", f"{sql}{identifier(key)}.")
        else:
            yield name + key, sql + identifier(key)

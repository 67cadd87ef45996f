"""Input that has a schema of its own: Parquet files, data frames and sequences."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from calibrant.errors import CalibrantError
from calibrant.inputs.engines.relation import RelationTable
from calibrant.inputs.json_records import object_on
from calibrant.inputs.names import simplified
from calibrant.inputs.quoting import identifier, literal, path_literal
from calibrant.inputs.table import CellType, Place, Table, cell_type
from calibrant.inputs.workspace import Workspace


class TypedTable(Table):
    def __init__(
        self,
        name: str | None,
        scan: str,
        rows: int,
        workspace: Workspace,
        unread: Sequence[str] = (),
    ) -> None:
        self.name, self.estimated_rows, self._source = name, rows, scan
        self._workspace = workspace
        schema = workspace.connection.sql(f"FROM {scan}")
        fields = list(_fields(zip(schema.columns, schema.types, strict=True)))
        self._expressions = {name: sql for name, sql, _ in fields}
        self._types = {name: cell_type(kind) for name, _, kind in fields}
        self.columns = (*self._expressions, *unread)

    def type_of(self, column: str) -> CellType:
        return self._types[column]

    def everything(self, confidence: str) -> str:
        return f"SELECT * FROM {self._source}"

    def records(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        texts = self._workspace.streamed(f"SELECT to_json(whole) FROM {self._source} AS whole")
        for number, text in enumerate(texts, 1):
            yield Place(f"record {number}"), object_on(text) or {}

    def as_file(self) -> Path:
        if self.origin is None:
            self.origin = self._workspace.fresh_path()
            self._workspace.run(
                f"COPY (FROM {self._source}) TO {literal(str(self.origin))} (FORMAT json)"
            )
        return self.origin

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


def open_frame(data: Any, wanted: Collection[str], workspace: Workspace) -> Table:
    """A pandas, Polars, Arrow or Spark frame, a relation, a mapping of columns, or records.

    Only `wanted` columns are read: others may be large, or of a type that DuckDB refuses. In
    a wanted name, `*` stands for anything.
    """
    if isinstance(data, duckdb.DuckDBPyRelation):
        return RelationTable(data, workspace)
    if is_spark_frame(data):
        return _open_spark(data, workspace)
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        data = data.collect()
    if isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        records = [dict(_flattened(row)) for row in data]
        keys = dict.fromkeys(key for row in records for key in row)
        data = {key: [row.get(key) for row in records] for key in keys}
    is_pandas = hasattr(data, "iloc") and hasattr(data, "columns")
    is_arrow = hasattr(data, "__arrow_c_stream__") and hasattr(data, "select")
    if is_pandas and any(name and name not in data.columns for name in data.index.names):
        data = data.reset_index(allow_duplicates=True)
    if not (is_pandas or is_arrow or isinstance(data, Mapping)):
        raise CalibrantError(
            f"Cannot read a {type(data).__name__} as rows. Pass two sequences (confidence, "
            "correct), a path, a pandas, Polars, Arrow or Spark frame, or a DuckDB relation."
        )

    names = list(data if isinstance(data, Mapping) else data.columns if is_pandas else _names(data))
    roots = {*wanted, *(name.partition(".")[0] for name in wanted)}
    patterns = [name for name in wanted if "*" in name]

    def is_wanted(name: str) -> bool:
        return name in roots or any(fnmatchcase(name, pattern) for pattern in patterns)

    read = [name for name in names if is_wanted(simplified(str(name)))] or names
    if len(set(read)) < len(read):
        raise CalibrantError("Two of the frame's columns have the same name. Rename one.")
    if isinstance(data, Mapping):
        scannable: Any = {str(name): _as_array(str(name), data[name]) for name in read}
        lengths = {name: len(column) for name, column in scannable.items()}
        if len(set(lengths.values())) > 1:
            found = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
            raise CalibrantError(f"The columns differ in length: {found}.")
        rows = max(lengths.values(), default=0)
    else:
        scannable = (
            _plainly_typed(data[read].rename(columns=str))
            if is_pandas
            else _ArrowStream(data.select(read))
        )
        rows = len(data)
    if not rows:
        raise CalibrantError("The data has no rows.")
    view = workspace.fresh_name("frame")
    try:
        workspace.connection.register(view, scannable)
    except duckdb.Error as error:
        raise CalibrantError("The frame could not be read.", quoting=str(error)) from error
    return TypedTable(
        None, view, rows, workspace, [str(name) for name in names if name not in read]
    )


def is_spark_frame(data: object) -> bool:
    """Told without importing PySpark. A frame of Spark Connect is one too."""
    return any(
        kind.__name__ == "DataFrame" and kind.__module__.startswith("pyspark.sql.")
        for kind in type(data).__mro__
    )


def _open_spark(frame: Any, workspace: Workspace) -> Table:
    try:
        from calibrant.inputs.engines.spark import SparkTable
    except ModuleNotFoundError as error:
        raise CalibrantError(
            "Reading a Spark DataFrame needs the 'spark' extra: in Calibrant's folder, run "
            "pip install '.[spark]'."
        ) from error
    return SparkTable(frame, workspace)


def _plainly_typed(frame: Any) -> Any:
    """DuckDB refuses pandas columns of mixed objects, periods or intervals: they become text."""
    for name in frame.columns:
        column = frame[name]
        values = column.cat.categories if column.dtype.name == "category" else column
        if values.dtype.kind == "O" and not values.dtype.name.startswith(("str", "large_str")):
            first = column.dropna().iloc[:1].tolist()
            if not (first and isinstance(first[0], dict)):
                frame = frame.assign(**{name: _as_array(name, column.astype(object))})
    return frame


def _names(frame: Any) -> Any:
    return frame.column_names if hasattr(frame, "column_names") else frame.columns


class _ArrowStream:
    """Shows DuckDB only the Arrow interface, so that a Polars frame needs no pyarrow."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__()


def _flattened(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _as_array(name: str, column: Any) -> np.ndarray:
    """Numbers and booleans as they are; anything else as text, to be read like a file's."""
    if isinstance(column, str) or not isinstance(column, Iterable):
        raise CalibrantError(f"'{name}' must have a value for each row; got {column!r}.")
    if isinstance(column, np.ma.MaskedArray) or not hasattr(column, "__array__"):
        values = column.tolist() if isinstance(column, np.ndarray) else list(column)
        # Left to itself, NumPy would take a stray True among numbers for 1.
        kinds = set(map(type, values))
        uniform = kinds == {bool} or kinds <= {int, float, np.float64}
        column = np.array(values) if uniform else np.fromiter(values, object, len(values))
    array = np.asarray(column)
    if array.ndim != 1:
        raise CalibrantError(f"'{name}' must have one value for each row, not shape {array.shape}.")
    if array.dtype.kind in "biuf":
        return np.ascontiguousarray(array, np.float32 if array.dtype == np.float16 else None)
    # As with a frame, NaN stands for a value that is not there.
    missing = (value is None or (isinstance(value, float) and math.isnan(value)) for value in array)
    texts = (None if gone else str(value) for value, gone in zip(array, missing, strict=True))
    return np.fromiter(texts, dtype=object, count=len(array))


def _fields(columns: Any, name: str = "", sql: str = "") -> Iterator[tuple[str, str, str]]:
    for key, kind in columns:
        if kind.id == "struct":
            yield from _fields(kind.children, f"{name}{key}.", f"{sql}{identifier(key)}.")
        else:
            yield name + key, sql + identifier(key), kind.id

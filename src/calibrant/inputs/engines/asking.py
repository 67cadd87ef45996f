"""The small questions that a reader asks of a log's rows, put to an engine if it has them."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from typing import Any

from calibrant.errors import CalibrantError
from calibrant.inputs import limits, values
from calibrant.inputs.dataset import IN_MEMORY, Dataset, DatasetFile, start_fingerprint
from calibrant.inputs.engines.table import EngineTable, Step, engine_of
from calibrant.inputs.quoting import identifier
from calibrant.inputs.rows import RowQuery
from calibrant.inputs.table import Table
from calibrant.inputs.typed import TypedTable
from calibrant.inputs.workspace import Workspace

# How the answers from several pieces of a log make one.
ADDED = "SELECT sum(COLUMNS(*))::DECIMAL(38) FROM piece"
DISTINCT = "SELECT DISTINCT * FROM piece"
EARLIEST = f"FROM piece ORDER BY position ASC LIMIT {limits.LISTED_ISSUES}"


def where_rows_are(
    tables: Sequence[Table], workspace: Workspace, combining: str, first: int | None = None
) -> Workspace:
    """What can run a query on `tables`, or on their `first` rows."""
    engine = engine_of(tables)
    return _InEngine(engine, combining, first) if engine else workspace


class _InEngine(Workspace):
    def __init__(self, engine: EngineTable, combining: str, first: int | None) -> None:
        super().__init__()
        self._engine, self._combining, self._first = engine, Step(combining), first

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        answer = self._engine.reduced(query, self._combining, first=self._first)
        return self._engine.workspace.rows(f"FROM {answer}")


def outlines(tables: Sequence[Table]) -> Sequence[Table]:
    """Local tables to find a layout in."""
    return [_Outline(engine)] if (engine := engine_of(tables)) else tables


class _Outline(TypedTable):
    """An engine's columns, each holding its distinct values, which tell the judge's column."""

    def __init__(self, engine: EngineTable) -> None:
        self.name, self.columns, self._engine = None, engine.columns, engine
        self._values: dict[str, str] = {}

    def _scan(self, columns: Collection[str]) -> str:
        most = f"LIMIT {limits.GROUPS + 1}"
        for column in set(columns) - self._values.keys():
            cells = self._engine.select({"cell": column}, numbered=False)
            self._values[column] = self._engine.reduced(
                f"SELECT DISTINCT trim(cell::VARCHAR) AS cell FROM ({cells}) {most}",
                Step(f"{DISTINCT} {most}"),
            )
        return " POSITIONAL JOIN ".join(self._values[column] for column in columns)

    def _expression(self, column: str) -> str:
        return f"{identifier(self._values[column])}.cell"


def refuse_joining(tables: Sequence[Table], labels: Table | None) -> None:
    if labels and (engine := engine_of(tables) or engine_of([labels])):
        raise CalibrantError(
            f"`labels` cannot be used with a {engine.kind}. Join the labels to the log first, "
            "with a left join, so that rows with no label stay."
        )


def fingerprint(query: RowQuery) -> Callable[[], Dataset]:
    """An engine adds up a hash of the cells that are read, whatever their order or partitions."""
    if not (engine := engine_of(query.tables)):
        return start_fingerprint(query.tables, query.labels.table if query.labels else None)

    def described() -> Dataset:
        texts = f"SELECT to_json(cells)::VARCHAR AS text FROM ({query.cells(numbered=False)}) cells"
        sums = f"SELECT sum({values.lasting_hash('text')}), sum(strlen(text)) FROM ({texts})"
        [(total, size)] = _InEngine(engine, ADDED, None).rows(sums)
        digest = hashlib.sha256(f"{total} {size}".encode()).hexdigest()
        return Dataset((DatasetFile("input", IN_MEMORY, digest, int(size), None),))

    return described

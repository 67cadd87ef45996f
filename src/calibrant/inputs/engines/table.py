"""A table whose rows stay in an engine, which runs the same SQL on them as a local read does."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from calibrant.errors import CalibrantError
from calibrant.inputs.table import CellType, Place, Table, cell_type
from calibrant.inputs.workspace import Workspace

RETURNED_ROWS = 10_000_000
"""The most that an engine may send back for one query."""
CELLS = "engine_cells"
"""What SQL calls the table's rows, inside the engine."""

FieldPath = tuple[int, *tuple[str, ...]]
"""A column's number, and then the way through its structs."""


Field = tuple[str, FieldPath, str]
"""Its dotted name, its path, and the name of its type."""


class Step(NamedTuple):
    """SQL that reads the output of the step before it, under the name `piece`."""

    sql: str
    by: str | None = None
    """A hash over that output. Rows that share it are in one piece, and those for which it is NULL
    may be in any. Without it, all rows are in one piece."""

    def after(self, earlier: str) -> str:
        # A step with `by` may read as many rows as the log has. Better read twice than held.
        return f"WITH piece AS {'NOT MATERIALIZED' if self.by else ''} ({earlier}) {self.sql}"


class EngineTable(Table):
    """A query on its `select` can be run only through `reduced`."""

    kind: str
    """What the user knows it as."""

    def __init__(self, fields: Iterable[Field], workspace: Workspace) -> None:
        found = list(fields)
        self.name, self.workspace = None, workspace
        self.columns = tuple(name for name, *_ in found)
        # Plain names, so that no engine's quoting or case rules matter.
        self._cells = {name: f"cell_{at}_" for at, (name, *_) in enumerate(found)}
        self._paths = {self._cells[name]: path for name, path, _ in found}
        self._types = {name: cell_type(kind) for name, _, kind in found}
        self.estimated_rows = self._count_rows()
        if not self.estimated_rows:
            raise CalibrantError("The data has no rows.")

    def reduced(self, query: str, *steps: Step, first: int | None = None) -> str:
        """Run `query` on any split of the rows, then `steps`, of which the last has no `by`.

        Returns the name of a local table with the result. With `first`, the engine need offer
        only so many rows.
        """
        *before, last = steps
        last = Step(f"FROM ({last.sql}) LIMIT {RETURNED_ROWS + 1}")
        read = {cell: path for cell, path in self._paths.items() if cell in query}
        name, connection = self.workspace.fresh_name("returned"), self.workspace.connection
        connection.register("arriving", self._run(read, query, [*before, last], first))
        self.workspace.run(f"CREATE TEMP TABLE {name} AS FROM arriving")
        connection.unregister("arriving")
        if self.workspace.rows(f"SELECT count(*) FROM {name}")[0][0] > RETURNED_ROWS:
            raise self._too_much()
        return name

    @abstractmethod
    def _count_rows(self) -> int: ...

    @abstractmethod
    def _run(
        self, read: dict[str, FieldPath], query: str, steps: Sequence[Step], first: int | None
    ) -> object:
        """The last step's output, as Arrow data."""

    def _too_much(self) -> CalibrantError:
        return CalibrantError(
            f"The tally of this {self.kind} is over the limit of {RETURNED_ROWS:,} rows. Split by "
            "columns with fewer values, or round the scores."
        )

    def type_of(self, column: str) -> CellType:
        return self._types[column]

    def _scan(self, columns: Collection[str]) -> str:
        return CELLS

    def _expression(self, column: str) -> str:
        return self._cells[column]

    def places(self, positions: Collection[int]) -> dict[int, Place]:
        return {position: Place(f"index {position - 1}") for position in positions}

    def records(self) -> NoReturn:
        raise CalibrantError(f"The rows of a {self.kind} stay in it, and cannot be read whole.")

    def everything(self, confidence: str) -> NoReturn:
        self.records()


def engine_of(tables: Sequence[Table]) -> EngineTable | None:
    return tables[0] if isinstance(tables[0], EngineTable) else None


def leaves(
    columns: Iterable[tuple[str, Any]],
    children: Callable[[Any], list[tuple[str, Any]]],
    name_of: Callable[[Any], str],
) -> Iterator[Field]:
    """Each field that is no struct. `children` opens a type, and `name_of` names it."""

    def under(name: str, path: FieldPath, kind: Any) -> Iterator[Field]:
        if not (fields := children(kind)):
            yield name, path, name_of(kind)
        for key, inner in fields:
            yield from under(f"{name}.{key}", (*path, key), inner)

    for at, (name, kind) in enumerate(columns):
        yield from under(name, (at,), kind)

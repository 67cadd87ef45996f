"""A DuckDB relation, summed on its own connection by queries that create and set nothing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb

from calibrant.errors import CalibrantError
from calibrant.inputs.engines.table import CELLS, EngineTable, FieldPath, Step, leaves
from calibrant.inputs.quoting import identifier
from calibrant.inputs.workspace import Workspace

# Under other values the same SQL reads cells differently. Setting them for the length of a query
# would change what the relation itself means.
_NEEDED_SETTINGS = ("default_collation", "integer_division", "ieee_floating_point_ops", "Calendar")
_UTC = ("UTC", "Etc/UTC", "GMT", "Etc/GMT")


class RelationTable(EngineTable):
    kind = "DuckDB relation"

    def __init__(self, relation: duckdb.DuckDBPyRelation, workspace: Workspace) -> None:
        self._relation = relation
        with _explained():
            columns = list(zip(relation.columns, relation.types, strict=True))
        self._aliases = ", ".join(f"c{at}" for at in range(len(columns)))
        super().__init__(leaves(columns, _children, lambda kind: kind.id), workspace)
        for name in _NEEDED_SETTINGS:
            setting = f"current_setting('{name}')"
            if self._value(setting) != workspace.rows(f"SELECT {setting}")[0][0]:
                raise CalibrantError(
                    f"The relation's connection has its own '{name}', under which values would be "
                    f"read differently. Run RESET {name} on it."
                )

    def select(self, columns: Mapping[str, str], *, numbered: bool) -> str:
        rows = super().select(columns, numbered=numbered)
        if "time" not in columns or self._value("current_setting('TimeZone')") in _UTC:
            return rows
        # The connection would take a time with no zone to be in its own, and not in UTC.
        cell = self._cells[columns["time"]]
        kind = self._bound({cell: self._paths[cell]}, f"FROM {CELLS}").types[0]
        if kind.id in ("date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"):
            return f"SELECT * REPLACE (timezone('UTC', time::TIMESTAMP) AS time) FROM ({rows})"
        if kind.id in ("varchar", "enum"):
            raise CalibrantError(
                f"'{columns['time']}' holds times as text, and the relation's connection is not in "
                "UTC. Cast the column to a timestamp, or run SET TimeZone = 'UTC' on it."
            )
        return rows

    def _count_rows(self) -> int:
        return int(self._value("(SELECT count(*) FROM given)"))

    def _run(
        self, read: dict[str, FieldPath], query: str, steps: Sequence[Step], first: int | None
    ) -> object:
        for step in steps:
            query = step.after(query)
        with _explained():
            return self._bound(read, query).materialize().__arrow_c_stream__()

    def _bound(self, read: dict[str, FieldPath], query: str) -> duckdb.DuckDBPyRelation:
        fields = ", ".join(
            f"{'.'.join([f'c{at}', *map(identifier, keys)])} AS {cell}"
            for cell, (at, *keys) in read.items()
        )
        cells = f"SELECT {fields} FROM given AS given({self._aliases})"
        # A column's own collation would merge ids and judges that differ.
        texts = (
            f"{cell} COLLATE C AS {cell}" if kind.id == "varchar" else cell
            for cell, kind in zip(read, self._asked(cells).types, strict=True)
        )
        cells = f"SELECT {', '.join(texts)} FROM ({cells})"
        return self._asked(f"WITH {CELLS} AS NOT MATERIALIZED ({cells}) FROM ({query})")

    def _value(self, expression: str) -> Any:
        with _explained():
            return self._asked(f"SELECT {expression}").fetchall()[0][0]

    def _asked(self, query: str) -> duckdb.DuckDBPyRelation:
        """DuckDB lends the relation the name `given` for this query alone."""
        asked = self._relation.query("given", query)
        assert asked is not None
        return asked


def _children(kind: Any) -> list[tuple[str, Any]]:
    return list(kind.children) if kind.id == "struct" else []


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0][:300]
        raise CalibrantError("The relation could not be read.", quoting=cause) from error

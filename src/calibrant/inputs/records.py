"""Whole rows, one at a time, for work that needs their text and not a tally."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from calibrant.errors import CalibrantError
from calibrant.inputs import text
from calibrant.inputs.dataset import start_fingerprint
from calibrant.inputs.json_records import ENCODER, JsonTable
from calibrant.inputs.names import nested_column, require_column, simplified
from calibrant.inputs.sources import open_tables, paths_in
from calibrant.inputs.table import DataIssue, Place, Table
from calibrant.inputs.typed import is_spark_frame
from calibrant.inputs.workspace import Workspace

_SAMPLE_ROWS = 200


@dataclass(frozen=True, slots=True)
class Role:
    """A part that a column plays."""

    usual: tuple[str, ...]
    named: str | None = None
    option: str = ""
    required: bool = False
    may_be_list: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (self.named,) if self.named else self.usual


@dataclass(frozen=True, slots=True)
class Record:
    number: int
    """From 1, over all files."""
    file: str | None
    place: Place
    """Its `fault` is set for a line that does not parse."""
    fields: dict[str, Any]
    cells: dict[str, Any]
    """The value for each role, or None."""

    @property
    def id(self) -> str:
        if self.place.fault and not self.fields:  # its number could be another row's id
            return self.place.text
        given = self.cells.get("id")
        return (as_id(given) if given is not None else "") or str(self.number)

    def issue(self, reason: str, column: str | None = None, value: object = None) -> DataIssue:
        shown = None if value is None else str(value)[:40]
        row_id = None if self.place.fault and not self.fields else self.id
        return DataIssue(reason, self.place.text, self.file, self.place.line, row_id, column, shown)


class RecordReader:
    def __init__(
        self, source: Any, roles: Mapping[str, Role], workspace: Workspace, sheet: str | None = None
    ) -> None:
        wanted = {simplified(name) for role in roles.values() for name in role.names}
        wanted |= {f"{simplified(n)}[]" for r in roles.values() if r.may_be_list for n in r.names}
        if paths_in(source) is None:
            self.tables = [_as_table(source, workspace)]
        else:
            self.tables = open_tables(source, wanted, workspace, sheet)
        self._roles = roles
        self._columns = [self._find(table) for table in self.tables]
        self.dataset = start_fingerprint(self.tables, None)

    def _find(self, table: Table) -> dict[str, str]:
        found = {}
        for part, role in self._roles.items():
            if column := nested_column(table, role.names):
                found[part] = column
            elif role.named or role.required:
                found[part] = require_column(table, role.names, role.option)
        return found

    def column_of(self, part: str) -> str | None:
        return next((columns[part] for columns in self._columns if part in columns), None)

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(table.name for table in self.tables if table.name)

    def __iter__(self) -> Iterator[Record]:
        number = 0
        for table, columns in zip(self.tables, self._columns, strict=True):
            # JSON records need not share their keys, so a role's usual name may yet turn up.
            names = {part: columns.get(part, role.names[0]) for part, role in self._roles.items()}
            for place, fields in table.records():
                number += 1
                if table.name is None:
                    place = Place(f"index {number - 1}", fault=place.fault)
                cells = {part: cell_at(fields, name) for part, name in names.items()}
                yield Record(number, table.name, place, fields, cells)


def cell_at(fields: Any, name: str) -> Any:
    """The field with this name, in any case or spacing. A dotted name reaches into JSON."""
    if isinstance(fields, list):
        first, _, rest = name.partition(".")
        found = fields[int(first)] if first.isdecimal() and int(first) < len(fields) else None
        return cell_at(found, rest) if rest else found
    if not isinstance(fields, dict):
        return None
    if name in fields:
        return fields[name]
    key, rest = _way_to(name, tuple(fields))
    return None if key is None else cell_at(fields[key], rest) if rest else fields[key]


@lru_cache(maxsize=1024)
def _way_to(name: str, keys: tuple[str, ...]) -> tuple[str | None, str]:
    spellings = {simplified(key): key for key in keys}
    first, _, rest = name.partition(".")
    if simplified(name) in spellings:
        return spellings[simplified(name)], ""
    return (spellings.get(simplified(first)), rest) if rest else (None, "")


def as_text(cell: object) -> str | None:
    """A list or object, such as a chat, is shown to a model as JSON."""
    if cell is None or isinstance(cell, str):
        return cell
    if type(cell) in (bool, int) or (type(cell) is float and math.isfinite(cell)):
        return repr(cell).lower()  # as JSON has it, without setting up an encoder
    return ENCODER.encode(cell)


def as_id(cell: object) -> str:
    """A spreadsheet, or a frame's column with gaps, writes 12 as 12.0."""
    name = str(cell).strip()
    return name[:-2] if name.endswith(".0") and name[:-2].removeprefix("-").isdecimal() else name


def _as_table(data: Any, workspace: Workspace) -> Table:
    rows, path = map(_plain, _rows_of(data)), workspace.fresh_path()
    if not (sample := list(islice(rows, _SAMPLE_ROWS))):
        raise CalibrantError("The data has no rows.")
    with path.open("w", encoding="ascii") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in chain(sample, rows))
    table = JsonTable(
        text.as_text("", path, workspace), sample, "newline_delimited", workspace, lines=True
    )
    table.name, table.origin = None, path
    return table


def _rows_of(data: Any) -> Iterable[Any]:
    if is_spark_frame(data):
        raise CalibrantError(
            "This reads every row whole, so it cannot run in Spark. Pass the rows that you mean: "
            "frame.limit(1000).toPandas(), or a file."
        )
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        data = data.collect()
    if hasattr(data, "iloc"):
        frame = data.reset_index() if any(data.index.names) else data
        return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    for method in ("to_dicts", "to_pylist"):  # Polars, DuckDB, Arrow
        if hasattr(data, method):
            return list(getattr(data, method)())
    if isinstance(data, Mapping):
        columns = data.values()
        if not all(isinstance(c, Collection) and not isinstance(c, str) for c in columns):
            return [data]
        if len(set(map(len, columns))) > 1:
            raise CalibrantError("The columns differ in length.")
        return (dict(zip(data, row, strict=True)) for row in zip(*columns, strict=True))
    rows = list(data) if isinstance(data, Iterable) else [data]
    if all(isinstance(row, Mapping) for row in rows):
        return rows
    raise CalibrantError(
        f"Cannot read a {type(data).__name__} as rows. Pass a path, a list of dicts, a pandas, "
        "Polars or Arrow frame, or a DuckDB relation."
    )


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)

"""JSON records, one to a line or in an array, as a table."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from calibrant.inputs import limits, values
from calibrant.inputs.lines import filled_lines
from calibrant.inputs.quoting import identifier, literal, path_literal
from calibrant.inputs.table import DataIssue, Place, Table
from calibrant.inputs.text import TextFile
from calibrant.inputs.workspace import Workspace, too_deep

# In a longer log, optional keys are looked for in a sample, not in a pass of their own.
_SEARCHED_BYTES = 64 * limits.MEGABYTE
_PROBES = 1000
_NOT_JSON = "the line is not a JSON object"

# Python writes NaN for a value that is not there, which no other reader takes.
DECODER = json.JSONDecoder(parse_constant=lambda _: None)
ENCODER = json.JSONEncoder(ensure_ascii=False)

KeyPath = tuple[str, ...]


class JsonTable(Table):
    """Records need not share their keys: `columns` starts as those of a sample."""

    is_json = True

    def __init__(
        self, text: TextFile, sample: list[Any], layout: str, workspace: Workspace, *, lines: bool
    ) -> None:
        self.name = text.name
        self._text, self._layout, self._workspace, self._lines = text, layout, workspace, lines
        typical_size = len(json.dumps(sample, separators=(",", ":"))) / max(1, len(sample))
        self.estimated_rows = text.estimated_lines if lines else round(text.size / typical_size)
        self._is_probed = lines and text.size > _SEARCHED_BYTES
        records = [*sample, *(_probes(text) if self._is_probed else ())]
        records = [record for record in records if isinstance(record, dict)]
        self._numeric = {
            key.lower() for record in records for key in record if isinstance(record[key], float)
        }
        self._paths: dict[str, KeyPath] = {}
        self._searched: set[str] = set()
        self._fallbacks: dict[str, Collection[str]] = {}
        self._add(path for record in records for path in key_paths(record))

    def _add(self, paths: Iterable[KeyPath]) -> None:
        # DuckDB matches keys in any case, so one spelling stands for all.
        known = {name.lower() for name in self._paths}
        for path in dict.fromkeys(paths):
            if (name := ".".join(path)).lower() not in known:
                known.add(name.lower())
                self._paths[name] = path
        self.columns = tuple(self._paths)

    def _path(self, column: str) -> KeyPath:
        return self._paths.get(column) or tuple(column.split("."))

    def _stays_json(self, path: KeyPath) -> bool:
        """Objects must. Numbers do because DuckDB turns them into text faster that way."""
        return len(path) > 1 or path[0].lower() in self._numeric

    def _scan(self, columns: Collection[str]) -> str:
        paths = sorted(map(self._path, columns), key=self._stays_json)
        kinds = {p[0].lower(): (p[0], "JSON" if self._stays_json(p) else "VARCHAR") for p in paths}
        fields = ", ".join(f"{literal(key)}: '{kind}'" for key, kind in kinds.values())
        shape = f"records = true, columns = {{{fields}}}, case_insensitive_keys = true"
        return f"read_json({self._arguments}, {shape})"

    @property
    def _arguments(self) -> str:
        # It sets the size of DuckDB's buffers, and small ones are scanned faster.
        has_short_lines = self._lines and self._text.longest_line < limits.MEGABYTE // 2
        largest = limits.MEGABYTE if has_short_lines else limits.LINE_BYTES
        return f"""{path_literal(self._text.path)}, format = '{self._layout}',
            maximum_object_size = {largest}, ignore_errors = true,
            compression = 'uncompressed', hive_partitioning = false"""

    def everything(self, confidence: str = "") -> str:
        """One column, `record`: the text of each, on one line."""
        record = f"trim({values.on_one_line('json')})"
        return f"SELECT {record} AS record FROM read_json_objects({self._arguments})"

    def records(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        try:
            for number, text in enumerate(self._record_texts(), 1):
                if text and text.strip():
                    record = object_on(text)
                    fault = _NOT_JSON if record is None else None
                    place = Place(f"line {number}", number, fault)
                    yield (
                        place if self._lines else Place(f"record {number}", None, fault),
                        record or {},
                    )
        except RecursionError:
            raise too_deep() from None

    def _record_texts(self) -> Iterator[str]:
        if self._layout == "array":
            query = f"SELECT coalesce(json, 'null') FROM read_json_objects({self._arguments})"
            yield from self._workspace.streamed(query)
        else:
            with self._text.open() as file:
                yield from file

    def not_objects(self) -> list[DataIssue]:
        """The first record, if any, that is no JSON object."""
        found = self._workspace.rows(f"""
            SELECT position
            FROM (SELECT *, row_number() OVER () AS position FROM ({self.everything()}))
            WHERE NOT coalesce(starts_with(record, '{{'), false) LIMIT 1""")
        places = self.places(found[0]).values() if found else ()
        return [DataIssue(_NOT_JSON, place.text, self.name, place.line) for place in places]

    def _expression(self, column: str) -> str:
        path = self._path(column)
        cell = identifier(path[0])
        if not self._stays_json(path):
            return cell
        pointer = "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in path[1:])
        if pointer:
            return f"json_extract_string({cell}, {literal(pointer)})"
        return f"if(starts_with({cell}, '\"'), json_extract_string({cell}, '$'), {cell}::VARCHAR)"

    def fall_back(self, column: str, others: Collection[str]) -> None:
        self._fallbacks[column] = others

    def _spellings(self, column: str) -> list[str]:
        return list(dict.fromkeys([column, *self._fallbacks.get(column, ())]))

    def look_for(self, names: Collection[str], *, required: bool) -> None:
        known = {
            ".".join(path[:depth]).lower() for path in self._paths.values() for depth in (1, None)
        }
        spellings = dict.fromkeys(form for name in names for form in (name, name.replace("_", "")))
        unseen = [name for name in spellings if name.lower() not in known | self._searched]
        if not unseen or (self._is_probed and not required):
            return
        counts = ", ".join(f"count({self._expression(name)})" for name in unseen)
        [found] = self._workspace.rows(f"SELECT {counts} FROM {self._scan(unseen)}")
        self._searched.update(map(str.lower, unseen))
        self._add(self._path(name) for name, count in zip(unseen, found, strict=True) if count)

    def places(self, positions: Collection[int]) -> dict[int, Place]:
        if not self._lines:
            return super().places(positions)
        return {
            position: Place(f"line {line}", line, _NOT_JSON if object_on(text) is None else None)
            for position, line, text in filled_lines(self._text.path, positions)
        }


def _probes(text: TextFile) -> Iterator[dict[str, Any] | None]:
    """Records from evenly spaced places, and the last one, where a new key shows first."""
    with text.path.open("rb") as file:
        for offset in range(0, text.size, text.size // _PROBES):
            if offset >= file.tell():
                file.seek(offset)
                file.readline()
                yield object_on(file.readline())
        file.seek(text.size - limits.MEGABYTE)
        yield from map(object_on, file.read().splitlines()[-2:])


def object_on(line: str | bytes) -> dict[str, Any] | None:
    try:
        value = DECODER.decode(line if isinstance(line, str) else line.decode("utf-8-sig"))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def key_paths(value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The way to each leaf. A list's first element stands for the rest."""
    if len(path) > limits.JSON_DEPTH:
        raise too_deep()
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from key_paths(inner, (*path, key))
    elif isinstance(value, list) and value:
        yield from key_paths(value[0], (*path, "0"))
    else:
        yield path

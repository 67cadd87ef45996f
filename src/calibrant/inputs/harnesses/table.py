"""A harness's log as a table. Only the fields that a command asks for are copied out of it."""

import re
from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.harnesses.candidates import candidates
from calibrant.inputs.harnesses.fields import entry_on, find, leaves
from calibrant.inputs.harnesses.log import DAMAGED, NOT_GRADED, NOT_REACHED, WHOLE_ROW, Log, Row
from calibrant.inputs.json_records import ENCODER
from calibrant.inputs.names import simplified
from calibrant.inputs.quoting import identifier, path_literal
from calibrant.inputs.records import as_text, cell_at
from calibrant.inputs.table import Place, Table
from calibrant.inputs.values import GRADED, UNSCORED
from calibrant.inputs.workspace import Workspace, too_deep

_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 40
_OUTCOMES, _COMPARED = ("correct", "label"), ("prediction", "label")
_RATING = re.compile(r"confidence|judge(_\d+)?")
# The parts that are figures or verdicts. An unscored row is marked in the first kind that is read,
# so that it keeps its confidence if it can: a threshold has to reckon with it.
_MEASURES = (re.compile("correct|label"), _RATING, re.compile(r"human_\d+|prediction"))


class HarnessTable(Table):
    is_json = True

    def __init__(self, name: str, log: Log, wanted: Collection[str], workspace: Workspace) -> None:
        self.name, self._log, self._wanted, self._workspace = name, log, wanted, workspace
        self._copies: dict[tuple[tuple[str, str], ...], Path] = {}
        self._places: list[Place] = []
        self._sample: dict[str, list[object]] = defaultdict(list)
        self.estimated_rows = 0  # exact once the log has been read through
        with closing(self._rows()) as rows:
            for row in islice(rows, _SAMPLE_ROWS):
                self.estimated_rows += 1
                for field, value in leaves(row):
                    brief = value[:_SAMPLE_CHARACTERS] if isinstance(value, str) else value
                    self._sample[field] += [] if value is None else [brief]
        if not self.estimated_rows:
            raise CalibrantError(f"{name} is a log of {log.tool} that has no rows.")
        self.columns = tuple({simplified(field): field for field in self._sample}.values())

    def _rows(self) -> Generator[Row]:
        try:
            yield from self._log.rows()
        except RecursionError:
            raise too_deep() from None

    @property
    def description(self) -> str:
        return "; ".join(filter(None, (f"written by {self._log.tool}", self._log.remark)))

    def candidates(self, option: str) -> str | None:
        return candidates(self._sample, option)

    def look_for(self, names: Collection[str], *, required: bool) -> None:
        """Only a dotted name is worth a pass: every row has the same fields at the top."""
        for name in [name for name in names if required and "." in name]:
            with closing(self._rows()) as rows:
                if any(find(row, name)[1] is not None for row in rows):
                    self.columns += (name,)

    def select(self, columns: Mapping[str, str], *, numbered: bool) -> str:
        key = tuple(columns.items())
        if key not in self._copies:
            self._copies[key] = self._written(self._cells(columns))
        self._copy = self._copies[key]
        return super().select({part: part for part in columns}, numbered=numbered)

    def _scan(self, columns: Collection[str]) -> str:
        kinds = ", ".join(f"{identifier(part)}: 'VARCHAR'" for part in columns)
        return f"read_json({self._arguments(self._copy)}, records = true, columns = {{{kinds}}})"

    def _expression(self, column: str) -> str:
        return identifier(column)

    def _cells(self, columns: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        kinds = [[part for part in columns if kind.fullmatch(part)] for kind in _MEASURES]
        measures, ratings = {part for parts in kinds for part in parts}, kinds[1]
        marked = next(filter(None, kinds), [])
        entries: dict[str, str] = {}
        places = []
        for row in self._rows():
            cells: dict[str, Any] = {}
            fault = row.unscored.get(WHOLE_ROW)
            for part, name in columns.items():
                path, value = find(row, name)
                if part in measures:
                    fault = fault or row.why_unscored(path)
                    if value is None and part in _OUTCOMES and self._is_result(name):
                        fault = fault or NOT_GRADED
                    if part in _COMPARED and value is not None:
                        value = GRADED.get(self._log.verdict(path, value), value)
                    if part in ratings and (entry := entry_on(row, path)):
                        _check_same(name, entries.setdefault(part, entry), entry)
                cells[part] = as_text(value)
            places.append(Place(row.place, fault=fault))
            yield _as_unusable(cells, marked, fault) if fault else cells
        self._places, self.estimated_rows = places, len(places)

    def _is_result(self, name: str) -> bool:
        return simplified(name.partition(".")[0]) in map(simplified, self._log.result_fields)

    def places(self, positions: Collection[int]) -> dict[int, Place]:
        return {position: self._places[position - 1] for position in positions}

    def everything(self, confidence: str) -> str:
        """One column, `record`: the text of each."""
        copy = self._written(row.whole() for row in self._rows())
        return f"SELECT json::VARCHAR AS record FROM read_json_objects({self._arguments(copy)})"

    def records(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        named = [name for name in self.columns if "." in name and simplified(name) in self._wanted]
        for row in self._rows():
            fields = row.whole()
            for name in named:
                path, value = find(row, name)
                if value is None and row.why_unscored(path):
                    value = UNSCORED
                if value != cell_at(fields, name):  # such as an entry that goes by its name
                    fields[name] = value
            yield Place(row.place, fault=row.unscored.get(WHOLE_ROW)), fields

    def _written(self, records: Iterable[dict[str, Any]]) -> Path:
        path = self._workspace.fresh_path()
        with path.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(f"{ENCODER.encode(record)}\n" for record in records)
        return path

    def _arguments(self, path: Path) -> str:
        return f"""{path_literal(path)}, format = 'newline_delimited', hive_partitioning = false,
            maximum_object_size = {limits.LINE_BYTES}, compression = 'uncompressed'"""


def _as_unusable(cells: dict[str, Any], marked: list[str], fault: str) -> dict[str, Any]:
    cells |= dict.fromkeys(marked, UNSCORED)
    if "confidence" in cells and fault in (NOT_REACHED, DAMAGED):
        # A row with no confidence could never be accepted, and leaves a threshold standing. This
        # one's is only unknown. Out of range, it counts against the threshold too.
        cells["confidence"] = "inf"
    elif cells.get("confidence") == UNSCORED:
        cells["confidence"] = None
    return cells


def _check_same(column: str, first: str, other: str) -> None:
    if first != other and simplified(first) != simplified(other):
        raise CalibrantError(
            f"'{column}' is {first} in some rows and {other} in others, which cannot be pooled. "
            "Give the name of one in place of its index."
        )

"""What every kind of input looks like once it is open."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

CellType = Literal["number", "boolean", "other"]
_NUMERIC = re.compile(r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal.*")


@dataclass(frozen=True, slots=True)
class DataIssue:
    """A row that was left out: where it is, and why."""

    reason: str
    place: str
    """As a person would look it up: `line 17`, `row 17`, `record 16` or `index 15`."""
    file: str | None = None
    line: int | None = None
    """In a text file or worksheet, counting from 1 at its very top."""
    id: str | None = None
    column: str | None = None
    value: str | None = None


@dataclass(frozen=True, slots=True)
class Place:
    text: str
    line: int | None = None
    fault: str | None = None
    """Set when the record does not parse at all, or its harness gave it no result."""


class Table(ABC):
    """Named columns that SQL can select. Nested fields have dotted names."""

    name: str | None
    """The file as the user wrote it; None for data in memory."""
    columns: tuple[str, ...]
    estimated_rows: int
    origin: Path | None = None
    """The bytes as they were given, before any unpacking."""
    is_json = False
    """If so, `everything` gives each record as its text."""

    @property
    def description(self) -> str | None:
        """What a report should say of the file, beyond its columns."""
        return None

    @property
    def label(self) -> str:
        return self.name or "The data"

    def select(self, columns: Mapping[str, str], *, numbered: bool) -> str:
        """A query for `columns`, keyed by the aliases that they are to have, and for `position`.

        That counts records from 1 if `numbered`, which costs the scan its parallelism.
        """
        sources = {alias: self._spellings(name) for alias, name in columns.items()}
        scan = self._scan([name for names in sources.values() for name in names])
        if numbered:
            scan = f"(SELECT *, row_number() OVER () AS __position FROM {scan})"
        fields = [
            f"coalesce({', '.join(map(self._expression, names))}) AS {alias}"
            for alias, names in sources.items()
        ]
        fields.append(f"{'__position' if numbered else 'NULL::BIGINT'} AS position")
        return f"SELECT {', '.join(fields)} FROM {scan} WHERE {self._is_data(columns.values())}"

    @abstractmethod
    def everything(self, confidence: str) -> str:
        """A query for every column of the rows that `select` gives, in the same order."""

    @abstractmethod
    def records(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        """Every record whole, in order. One that does not parse has a `fault` and no fields."""

    def type_of(self, column: str) -> CellType:
        """What a schema vouches for needs none of the SQL that reads text."""
        return "other"

    def as_file(self) -> Path:
        """A file with this table's content, to hash and to keep."""
        assert self.origin
        return self.origin

    def fall_back(self, column: str, others: Collection[str]) -> None:  # noqa: B027
        """Where records may spell a key in several ways, read `others` if `column` is absent."""

    def _spellings(self, column: str) -> list[str]:
        return [column]

    @abstractmethod
    def _scan(self, columns: Collection[str]) -> str: ...

    @abstractmethod
    def _expression(self, column: str) -> str: ...

    def _is_data(self, columns: Collection[str]) -> str:
        return "true"

    def look_for(self, names: Collection[str], *, required: bool) -> None:  # noqa: B027
        """Add to `columns` those `names` that only later records have, where that can be."""

    def candidates(self, option: str) -> str | None:
        """The columns that suit `option`, in words, where there are too many to list them all."""
        return None

    def malformed(self) -> list[DataIssue]:
        """Lines that the scans so far have had to skip."""
        return []

    def places(self, positions: Collection[int]) -> dict[int, Place]:
        return {position: Place(f"record {position}") for position in positions}


def cell_type(name: str) -> CellType:
    """From DuckDB's or Spark's name for a type."""
    if name == "boolean":
        return "boolean"
    return "number" if _NUMERIC.fullmatch(name) else "other"

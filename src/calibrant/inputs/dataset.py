"""What a run was made from: its name, a hash of its content and, if it is small, the content."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from calibrant.digests import digest
from calibrant.inputs import limits
from calibrant.inputs.table import Table

IN_MEMORY = "(in memory)"
_HASHED_AT_ONCE = 2


@dataclass(frozen=True, slots=True)
class DatasetFile:
    role: Literal["input", "labels"]
    name: str
    hash: str
    size: int
    content: bytes | None


@dataclass(frozen=True, slots=True)
class Dataset:
    files: tuple[DatasetFile, ...]

    @property
    def name(self) -> str:
        first, *others = (file.name for file in self.files if file.role == "input")
        return f"{first} and {len(others):,} more" if others else first

    @property
    def hash(self) -> str:
        """For one file, what `sha256sum` prints."""
        hashes = [file.hash for file in self.files]
        return (
            hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
        )


def start_fingerprint(tables: Sequence[Table], labels: Table | None) -> Callable[[], Dataset]:
    """Begin hashing, so that it overlaps the scan. Call the result to collect."""
    opened = [*tables, *filter(None, [labels])]
    paths = [table.as_file() for table in opened]
    keep = sum(path.stat().st_size for path in paths) <= limits.KEPT_INPUT_BYTES
    pending = {} if keep else {path: digest(path) for path in paths[:_HASHED_AT_ONCE]}

    def described(table: Table, path: Path) -> DatasetFile:
        role: Literal["input", "labels"] = "labels" if table is labels else "input"
        name = table.name or IN_MEMORY
        if not keep:
            return DatasetFile(role, name, *(pending.get(path) or digest(path)).result(), None)
        content = path.read_bytes()
        return DatasetFile(role, name, hashlib.sha256(content).hexdigest(), len(content), content)

    return lambda: Dataset(tuple(map(described, opened, paths)))

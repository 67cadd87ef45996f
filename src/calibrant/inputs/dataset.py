"""What a run was made from: its name, a hash of its content and, if it is small, the content."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Literal

from calibrant.inputs import limits
from calibrant.inputs.table import Table
from calibrant.inputs.workspace import Workspace

IN_MEMORY = "(in memory)"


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


def start_fingerprint(
    tables: Sequence[Table], labels: Table | None, workspace: Workspace
) -> Callable[[], Dataset]:
    """Hash in the background while the log is scanned. Call the result to collect."""
    opened = [*tables, *filter(None, [labels])]
    paths = [table.as_file() for table in opened]
    keep = sum(path.stat().st_size for path in paths) <= limits.KEPT_INPUT_BYTES
    abandoned = Event()

    def fingerprint() -> Dataset:
        return Dataset(
            tuple(
                DatasetFile(
                    "labels" if table is labels else "input",
                    table.name or IN_MEMORY,
                    *_digest(path, abandoned, keep=keep),
                )
                for table, path in zip(opened, paths, strict=True)
            )
        )

    pending = workspace.enter_context(ThreadPoolExecutor(1)).submit(fingerprint)
    workspace.callback(abandoned.set)
    return pending.result


def _digest(path: Path, abandoned: Event, *, keep: bool) -> tuple[str, int, bytes | None]:
    if keep:
        content = path.read_bytes()
        return hashlib.sha256(content).hexdigest(), len(content), content
    digest, block = hashlib.sha256(), memoryview(bytearray(4 * limits.MEGABYTE))
    with path.open("rb", buffering=0) as file:
        while (size := file.readinto(block)) and not abandoned.is_set():
            digest.update(block[:size])
        return digest.hexdigest(), file.tell(), None

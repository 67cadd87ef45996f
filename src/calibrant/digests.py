"""Hashing large files in the background.

The command starts on its files before it imports the numerics, while a core is still idle.
"""

import hashlib
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

# Large, because the thread queues for the interpreter lock after each one.
_BLOCK = 16 << 20

_started: dict[Path, Future[tuple[str, int]]] = {}


def start_early(names: Iterable[str]) -> None:
    """Only the largest file gains by it: one core is idle, and only briefly."""
    files = [path for path in map(Path, names) if path.is_file()]
    largest = max(files, key=lambda path: path.stat().st_size, default=None)
    if largest and largest.stat().st_size > _BLOCK:
        _started[largest] = digest(largest)


def digest(path: Path) -> Future[tuple[str, int]]:
    """The file's SHA-256 and size. The thread does not hold up the program's exit."""
    if path in _started:
        return _started.pop(path)
    result: Future[tuple[str, int]] = Future()
    Thread(target=_hash, args=(path, result), daemon=True).start()
    return result


def _hash(path: Path, result: Future[tuple[str, int]]) -> None:
    try:
        found, block = hashlib.sha256(), memoryview(bytearray(min(_BLOCK, path.stat().st_size + 1)))
        with path.open("rb", buffering=0) as file:
            while size := file.readinto(block):
                found.update(block[:size])
            result.set_result((found.hexdigest(), file.tell()))
    except OSError as error:
        result.set_exception(error)

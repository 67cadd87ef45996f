"""Using a second core. NumPy and DuckDB release the interpreter lock as they compute."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Under this many values an item, threads spend their time waiting for the lock.
_WORTH_A_THREAD = 100_000
# Each thread holds a tally's worth of temporary arrays.
_THREADS = 2


def load_scipy_meanwhile() -> None:
    """`scipy.special` loads at first use and takes 0.1 s, which a long scan can hide."""
    Thread(target=import_module, args=("scipy.special",)).start()


def map_large(work: Callable[[Item], Result], items: Sequence[Item], values: int) -> list[Result]:
    """`map`, in threads if the items hold enough `values` between them."""
    if values < _WORTH_A_THREAD * len(items):
        return list(map(work, items))
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))

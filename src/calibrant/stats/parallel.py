"""Working on several large tallies at once. NumPy releases the interpreter lock as it computes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Under this many values an item, threads spend their time waiting for the lock.
_WORTH_A_THREAD = 100_000
# Each thread holds a tally's worth of temporary arrays.
_THREADS = 2


def map_large(work: Callable[[Item], Result], items: Sequence[Item], values: int) -> list[Result]:
    """`map`, in threads if the items hold enough `values` between them."""
    if values < _WORTH_A_THREAD * len(items):
        return list(map(work, items))
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))

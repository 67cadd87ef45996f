"""Questions about the lines of a long file, answered a block at a time with NumPy."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from calibrant.stats.arrays import Indices

_BLOCK = 1 << 19
_NEWLINE, _SPACE = b"\n "


def line_blocks(path: Path, start: int = 0) -> Iterator[tuple[NDArray[np.uint8], Indices]]:
    """Whole lines from the byte `start` on, and where each of them ends."""
    with path.open("rb") as file:
        file.seek(start)
        while block := file.read(_BLOCK) + file.readline():
            data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
            yield data, np.flatnonzero(data == _NEWLINE)


def filled_lines(
    path: Path, positions: Collection[int], without: Collection[int] = ()
) -> Iterator[tuple[int, int, bytes]]:
    """The number and text of the line at each position, not counting blank ones or `without`."""
    wanted, left_out = np.unique(list(positions)), np.array(list(without), dtype=np.intp)
    lines_before = filled_before = 0
    for data, ends in line_blocks(path):
        starts = np.append(0, ends[:-1] + 1)
        filled = data[starts] > _SPACE
        if not filled.all():
            filled = np.maximum.reduceat(data, starts) > _SPACE
        here = left_out[(left_out > lines_before) & (left_out <= lines_before + len(ends))]
        filled[here - lines_before - 1] = False

        indices = np.flatnonzero(filled)
        reached = wanted <= filled_before + len(indices)
        for position in wanted[reached].tolist():
            index = int(indices[position - filled_before - 1])
            yield position, lines_before + index + 1, data[starts[index] : ends[index]].tobytes()
        if not len(wanted := wanted[~reached]):
            return
        lines_before, filled_before = lines_before + len(ends), filled_before + len(indices)

"""Where a CSV file's records end and whether all are well formed, 64 bytes at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from calibrant.inputs import limits
from calibrant.inputs.lines import line_blocks
from calibrant.stats.arrays import Indices

_Bits = NDArray[np.uint64]
_NEWLINE, _RETURN, _QUOTE = b'\n\r"'
_ONE, _LAST = np.uint64(1), np.uint64(63)


@dataclass(frozen=True, slots=True)
class Stretch:
    """A block of lines. They count from 1 at the start of the survey."""

    first_lines: Indices
    """Of the records that end in it, blank lines aside."""
    one_line_each: bool
    is_clean: bool
    """Quotes only enclose whole fields, and each record has all its fields, not all empty."""
    ends_in_quotes: bool
    like_rows: list[tuple[int, int]]
    """The line and byte at which a record starts whose first two lines could each be a row."""


def survey(path: Path, start: int, separator: str, columns: int) -> Iterator[Stretch]:
    """From the byte `start`, at which a record starts."""
    in_quotes, lines_before = False, 0
    # Of the record that is under way. Its separators so far count as a debt.
    first_line, first_byte, separators_before = 1, start, 0
    for data, ends in line_blocks(path, start):
        quotes, separators = _bits(data == _QUOTE), _bits(data == ord(separator))
        inside = _running_parity(quotes, in_quotes)
        is_open = (inside[ends >> 6] >> (ends & 63).astype(np.uint64) & _ONE).astype(bool)
        closing = np.flatnonzero(~is_open)

        lines = np.append(first_line, lines_before + closing + 2)
        starts = np.append(first_byte, start + ends[closing] + 1)
        seen = _count_before(separators & ~inside, ends)
        counts = np.append(separators_before, seen[closing])
        sizes = np.diff(starts) - 1 - (data[ends[closing] - 1] == _RETURN)
        # A record of empty fields has at most their separators and two quotes for each.
        short = (starts[:-1][(sizes > 0) & (sizes < 3 * columns)] - start).clip(0)
        may_be_bare = (data[short] == ord(separator)) | (
            (data[short] == _QUOTE) & (data[(short + 1) % len(data)] == _QUOTE)
        )
        is_clean = (
            (np.diff(counts)[sizes > 0] == columns - 1).all()
            and sizes.max(initial=0) <= limits.LINE_BYTES
            and not may_be_bare.any()
            and not _has_stray_quote(data, quotes, separators, inside)
        )

        fits = np.diff(_count_before(separators, ends), prepend=0) == columns - 1
        opens = is_open & ~np.append(in_quotes, is_open[:-1])
        alike = np.flatnonzero(opens & fits & np.append(fits[1:], True))
        places = (lines_before + alike + 1, start + np.append(0, ends + 1)[alike])
        in_quotes = bool(is_open[-1])
        yield Stretch(
            lines[:-1][sizes > 0],
            not is_open.any(),
            bool(is_clean),
            in_quotes,
            list(zip(*(each.tolist() for each in places), strict=True)),
        )
        first_line, first_byte, separators_before = lines[-1], starts[-1], counts[-1] - seen[-1]
        start, lines_before = start + len(data), lines_before + len(ends)


def _has_stray_quote(
    data: NDArray[np.uint8], quotes: _Bits, separators: _Bits, inside: _Bits
) -> bool:
    """One that opens after other text, or closes before it. A doubled quote does neither."""
    if not quotes.any():
        return False
    edges = quotes | separators | _bits((data == _NEWLINE) | (data == _RETURN))
    opens_late = quotes & inside & ~_moved_on(edges, first=True)
    closes_early = _moved_on(quotes & ~inside, first=False) & ~edges
    return bool((opens_late | closes_early).any())


def _bits(marks: NDArray[np.bool_]) -> _Bits:
    packed = np.packbits(marks, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _moved_on(bits: _Bits, *, first: bool) -> _Bits:
    """Each byte gets the bit of the one before it."""
    return np.asarray(bits << _ONE | np.append(np.uint64(first), bits[:-1] >> _LAST))


def _running_parity(bits: _Bits, odd_before: bool) -> _Bits:
    """Whether an odd number of bits is set, up to and with each one."""
    parity = bits.copy()
    for distance in (1, 2, 4, 8, 16, 32):
        parity ^= parity << np.uint64(distance)
    carried = np.bitwise_xor.accumulate(np.append(np.uint64(odd_before), parity[:-1] >> _LAST))
    return np.asarray(parity ^ -carried)


def _count_before(bits: _Bits, places: Indices) -> Indices:
    words = places >> 6
    from_there = np.bitwise_count(bits[words] >> (places & 63).astype(np.uint64))
    return np.asarray(np.bitwise_count(bits).cumsum(dtype=np.intp)[words] - from_there)

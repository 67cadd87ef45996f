"""The lines that a CSV file's records take, and the quoting mistakes that would hide rows."""

import _csv
import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.csv_survey import Stretch, survey
from calibrant.inputs.lines import filled_lines
from calibrant.inputs.text import TextFile

MEND_QUOTING = 'Close the quote, or double it ("") inside a quoted field.'
_NUMBER = re.compile(r"\s*[\d.,]+%?\s*")
# Without quotes, a survey pays only by sparing DuckDB many columns.
_MANY_COLUMNS = 12

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


def reader(lines: Iterable[str], separator: str) -> "_csv.Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


class CsvRecords:
    """Those under the first `skipped` lines. Making one refuses a file whose quotes hide rows."""

    def __init__(self, text: TextFile, separator: str, skipped: int, columns: int) -> None:
        self._text, self._separator = text, separator
        self._skipped, self._columns = skipped, columns
        self.one_line_each = True
        self.are_clean = False
        """Known to have no line to skip, and no row of empty fields."""
        self.count = 0
        """If they are clean."""
        if text.has_quotes or columns >= _MANY_COLUMNS:
            self._survey()
        if not (self.one_line_each or self.are_clean):
            deque(self.spans(), maxlen=0)

    def _survey(self) -> None:
        with self._text.path.open("rb") as file:
            top = list(islice(file, self._skipped))
        self._start = sum(map(len, top))
        self.one_line_each = not any(line.count(b'"') % 2 for line in top)
        # With one column, a blank line is a row.
        self.are_clean = self.one_line_each and self._columns > 1
        is_open = False
        with self._text.open() as file:
            for stretch in self._stretches():
                self.one_line_each &= stretch.one_line_each
                self.are_clean &= stretch.is_clean
                self.count += len(stretch.first_lines)
                is_open = stretch.ends_in_quotes
                if not (self.one_line_each or self.are_clean):
                    return
                for line, byte in stretch.like_rows:
                    file.seek(byte)
                    self._lines_in_record(file.readline(), file, self._skipped + line)
        self.are_clean &= not is_open

    def _stretches(self) -> Iterator[Stretch]:
        return survey(self._text.path, self._start, self._separator, self._columns)

    def first_lines(
        self, positions: Collection[int], without: Collection[int]
    ) -> Iterator[tuple[int, int]]:
        """Each position and its line, not counting the records that are numbered in `without`."""
        if self.one_line_each and self._columns > 1:
            left_out = [*range(1, self._skipped + 1), *without]
            return (row[:2] for row in filled_lines(self._text.path, positions, left_out))
        starts: Iterable[int]
        if self.are_clean:
            blocks = ((each.first_lines + self._skipped).tolist() for each in self._stretches())
            starts = chain.from_iterable(blocks)
        else:
            starts = (first for record, first, _ in self.spans() if record not in without)
        wanted = set(positions)
        return (row for row in enumerate(islice(starts, max(wanted)), 1) if row[0] in wanted)

    def spans(self) -> Iterator[tuple[int, int, int]]:
        """Each record's number as DuckDB counts them, with its first and last line."""
        line = record = self._skipped
        with self._text.open() as file:
            lines = islice(file, self._skipped, None)
            for text in lines:
                record += 1
                first = line = line + 1
                if '"' in text:
                    line += self._lines_in_record(text, lines, first) - 1
                if text != "\n" or self._columns == 1:
                    yield record, first, line

    def _lines_in_record(self, opening: str, rest: Iterator[str], line: int) -> int:
        taken = [opening]

        def feed() -> Iterator[str]:
            yield opening
            for text in rest:
                taken.append(text)
                yield text
            raise csv.Error  # the csv module would let the file's end close the quote

        try:
            next(reader(feed(), self._separator))
        except csv.Error:
            raise CalibrantError(
                f"{self._text.name}, line {line}: a quotation mark is never closed. {MEND_QUOTING}"
            ) from None
        if len(taken) > 1 and opening.count(self._separator) == self._columns - 1:
            shape = _shape(opening, self._separator)
            if any(shape) and all(_shape(text, self._separator) == shape for text in taken):
                raise CalibrantError(
                    f"{self._text.name}, line {line}: a quotation mark makes one field of the next "
                    f"{len(taken) - 1:,} lines, which look like rows of their own. {MEND_QUOTING}"
                )
        return len(taken)


def _shape(line: str, separator: str) -> list[bool]:
    """For each field, quotes aside, whether it is a number."""
    return [bool(_NUMBER.fullmatch(field)) for field in line.split(separator)]

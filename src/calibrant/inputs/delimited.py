"""CSV and TSV: the separator, the header row, and the line that each record is on."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.csv_records import MEND_QUOTING, CsvRecords, reader
from calibrant.inputs.names import simplified
from calibrant.inputs.quoting import identifier, literal, path_literal
from calibrant.inputs.table import DataIssue, Place, Table
from calibrant.inputs.text import BLOCK, TextFile
from calibrant.inputs.workspace import Workspace

# A worksheet is copied out with a line to each row, and this for a line end inside a cell.
LINE_IN_CELL = "\u2028"
_SEPARATORS = ",;\t|"
# DuckDB logs a skipped line once for each missing field and each scan.
_REJECTS_KEPT = 50 * limits.MALFORMED_LINES
_LONG_FILE = 64 * limits.MEGABYTE
_FAULTS = {
    "TOO MANY COLUMNS": "the line has more fields than the header",
    "MISSING COLUMNS": "the line has fewer fields than the header",
    "UNQUOTED VALUE": "the line has a misplaced quotation mark",
}


def header_score(cells: Iterable[object], wanted: Collection[str]) -> int:
    """How many of the `wanted` simplified names a row holds."""
    return len({simplified(cell[:200]) for cell in cells if isinstance(cell, str)} & set(wanted))


def could_hold_rows(scores: Mapping[str, int]) -> list[str]:
    """Of several sheets or lists: all that name two wanted columns, or else the likeliest."""
    return [name for name, score in scores.items() if score >= 2] or [
        max(scores, key=scores.__getitem__)
    ]


class DelimitedTable(Table):
    """Every field is read as text; a line that does not fit the header is skipped and listed."""

    def __init__(
        self, text: TextFile, wanted: Collection[str], workspace: Workspace, unit: str = "line"
    ) -> None:
        text.check_line_length()
        if text.is_cut:  # unlike JSON, what is left of its last row may well parse
            raise CalibrantError(f"{text.name} is cut off inside a character. Drop its last line.")
        self.name, self.estimated_rows = text.name, text.estimated_lines
        self._text, self._workspace, self._unit = text, workspace, unit
        self._rejects = workspace.fresh_name("rejects")
        with text.open() as file:
            top = list(islice(_until_size(file, limits.MEGABYTE), limits.ROWS_ABOVE_HEADER + 2))
        self._separator, self._skipped, self._header = _find_header(top, wanted)
        if len(self._header) > limits.COLUMNS:
            raise CalibrantError(f"{self.name} has over the limit of {limits.COLUMNS:,} columns.")
        self.columns = tuple(name.replace(LINE_IN_CELL, " ").strip() for name in self._header)
        # DuckDB skips bad lines for us, but then it also hides its own trouble. In parallel it
        # guesses where records start, and loses or invents rows if one is long or spans lines;
        # on one thread it drops whatever follows a quote that never closes.
        self._records = CsvRecords(text, self._separator, self._skipped, len(self.columns))
        self._parallel = text.longest_line <= BLOCK
        if self._parallel and not self._records.one_line_each:
            self._parallel = self._records.are_clean and self._parallel_scan_agrees()

    def _parallel_scan_agrees(self) -> bool:
        """Worth a try on a long file, all of which one thread would keep in memory."""
        if self._text.size < _LONG_FILE:
            return False
        try:
            [(rows,)] = self._workspace.rows(f"SELECT count(*) FROM {self._scan(())}")
        except CalibrantError:  # with no line to skip, DuckDB reports a wrong guess
            return False
        return bool(rows == self._records.count)

    def _scan(self, columns: Collection[str]) -> str:
        fields = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(self.columns)))
        line = limits.MEGABYTE if self._parallel else limits.LINE_BYTES + 2
        skipping = f""", store_rejects = true, rejects_limit = {_REJECTS_KEPT},
            rejects_table = '{self._rejects}', rejects_scan = '{self._rejects}_scans'"""
        return f"""read_csv({path_literal(self._text.path)}, auto_detect = false, header = false,
            skip = {self._skipped}, columns = {{{fields}}}, delim = {literal(self._separator)},
            quote = '"', escape = '"', compression = 'none', hive_partitioning = false,
            max_line_size = {line}, buffer_size = {line * (8 if self._parallel else 2)},
            parallel = {self._parallel}{"" if self._records.are_clean else skipping})"""

    def everything(self, confidence: str) -> str:
        fields = (
            f"{self._cell(at, chr(10))} AS {identifier(name or f'column {at + 1}')}"
            for at, name in enumerate(self.columns)
        )
        return (
            f"SELECT {', '.join(fields)} FROM {self._scan(())} WHERE {self._is_data([confidence])}"
        )

    def records(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        names = [name or f"column {at + 1}" for at, name in enumerate(self.columns)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise CalibrantError(f"{self.name} has two columns named '{repeated[0]}'. Rename one.")
        with self._text.open() as file:
            rows, last = reader(islice(file, self._skipped, None), self._separator), 0
            for cells in rows:
                line, spans_lines = self._skipped + last + 1, rows.line_num > last + 1
                last = rows.line_num
                if not any(map(str.strip, cells)) or cells == self._header:
                    continue
                if len(cells) < len(names) or any(cells[len(names) :]):
                    if spans_lines:
                        raise self._run_on(line, self._skipped + last)
                    fault = "MISSING COLUMNS" if len(cells) < len(names) else "TOO MANY COLUMNS"
                    yield Place(f"{self._unit} {line}", line, _FAULTS[fault]), {}
                    continue
                if self._unit == "row":
                    cells = [cell.replace(LINE_IN_CELL, "\n") for cell in cells]
                fields = {name: cell or None for name, cell in zip(names, cells, strict=False)}
                yield Place(f"{self._unit} {line}", line), fields

    def _run_on(self, first: int, last: int) -> CalibrantError:
        return CalibrantError(
            f"{self.name}, line {first}: a quotation mark runs on to line {last} and the result "
            f"does not fit the header, so the rows between cannot be told apart. {MEND_QUOTING}"
        )

    def _expression(self, column: str) -> str:
        return self._cell(self.columns.index(column), " ")

    def _cell(self, index: int, line_end: str) -> str:
        is_sheet = self._unit == "row"
        return f"replace(c{index}, '{LINE_IN_CELL}', '{line_end}')" if is_sheet else f"c{index}"

    def _is_data(self, columns: Collection[str]) -> str:
        """Neither a row of bare separators nor the header again, as joined files have."""
        first = self.columns.index(next(iter(columns)))
        if self._records.are_clean:  # then the other columns need not be read
            return f"c{first} IS DISTINCT FROM {literal(self._header[first])}"
        fields = ", ".join(f"c{index}" for index in range(len(self.columns)))
        return (
            f"coalesce(c{first} <> {literal(self._header[first])}, coalesce({fields}) IS NOT NULL)"
        )

    def malformed(self) -> list[DataIssue]:
        faults = {record: fault for record, fault in self._skipped_records().items() if fault}
        issues = []
        for record, first, last in self._records.spans() if faults else ():
            if record not in faults:
                continue
            if last > first:
                raise self._run_on(first, last)
            reason = _FAULTS.get(faults.pop(record), "the line cannot be parsed")
            issues.append(DataIssue(reason, f"{self._unit} {first}", self.name, first))
            if not faults:
                break
        if faults:
            raise CalibrantError(f"{self.name} has quotation marks that do not pair up.")
        return issues

    def places(self, positions: Collection[int]) -> dict[int, Place]:
        found = self._records.first_lines(positions, self._skipped_records())
        return {position: Place(f"{self._unit} {line}", line) for position, line in found}

    def _skipped_records(self) -> dict[int, str]:
        """DuckDB's number for each skipped record, and its fault. Blank ones have none."""
        if self._records.are_clean:
            return {}
        rejects = self._workspace.rows(f"""
            SELECT line, count(*),
                CASE WHEN regexp_full_match(min(csv_line), '[\\s,;|]*') THEN ''
                     ELSE min(error_type::VARCHAR) END
            FROM {self._rejects} GROUP BY line""")
        if len(rejects) > limits.MALFORMED_LINES or sum(r[1] for r in rejects) >= _REJECTS_KEPT:
            raise CalibrantError(
                f"{self.name} has too many lines that do not fit its header of "
                f"{len(self.columns)} columns (the limit is {limits.MALFORMED_LINES:,}). "
                "Check the separator, and that fields which contain it are quoted."
            )
        return {record: fault for record, _, fault in rejects}


def _until_size(lines: Iterable[str], size: int) -> Iterator[str]:
    for line in lines:
        yield line
        if (size := size - len(line)) < 0:
            return


def _find_header(top: Sequence[str], wanted: Collection[str]) -> tuple[str, int, list[str]]:
    """The separator, the lines up to the header's end, and the header.

    The header is the first row that names the most wanted columns, so titles and notes above it
    do no harm. When none names any, the widest row serves to list what the file does have.
    """
    candidates = []
    for separator in _SEPARATORS:
        for start, line in enumerate(top):
            if separator in line or separator == ",":
                rows = reader(top[start:], separator)
                cells = next(rows)
                score = header_score(cells, wanted)
                rank = (score, -start if score else 0, sum(map(bool, cells)), -start)
                candidates.append((rank, separator, start + rows.line_num, cells))
                if score >= 2:
                    break
    _, separator, skipped, header = max(candidates)
    # A separator that ends the header alone is no column.
    below: list[str] = next(reader(top[skipped:], separator), [])
    while len(header) > max(1, len(below)) and not header[-1].strip():
        header.pop()
    return separator, skipped, header

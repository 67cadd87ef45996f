"""Spreadsheets: the sheet that holds the rows, copied out as CSV with its row numbers intact."""

import csv
import io
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.delimited import LINE_IN_CELL, DelimitedTable, could_hold_rows, header_score
from calibrant.inputs.text import as_text, check_whole_file_size
from calibrant.inputs.workspace import Workspace


def open_workbook(
    name: str, path: Path, sheet: str | None, wanted: Collection[str], workspace: Workspace
) -> DelimitedTable:
    try:
        book = CalamineWorkbook.from_filelike(_with_errors_as_text(name, path))
        titles = [sheet] if sheet in book.sheet_names else book.sheet_names
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=True) for title in titles}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise CalibrantError(f"{name} is not a readable workbook: {error}.") from None
    if sheet is not None and sheet not in sheets:
        raise CalibrantError(f"{name} has no sheet '{sheet}'. Sheets found: {', '.join(sheets)}.")

    top = limits.ROWS_ABOVE_HEADER
    scores = {
        title: max(header_score(row, wanted) for row in rows)
        for title, found in sheets.items()
        if (rows := found.to_python(skip_empty_area=False, nrows=top))
    }
    if not scores:
        raise CalibrantError(f"{name} is empty.")
    best = could_hold_rows(scores)
    if len(best) > 1:
        raise CalibrantError(
            f"Several sheets of {name} could hold the rows: {', '.join(best)}. "
            "Choose one with --sheet."
        )

    copy = workspace.fresh_path()
    with copy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(map(_as_text, row) for row in _filled_rows(sheets[best[0]]))
    return DelimitedTable(as_text(name, copy, workspace), wanted, workspace, unit="row")


def _with_errors_as_text(name: str, path: Path) -> io.BytesIO:
    """Calamine reads #VALUE! as an empty cell, which would pass for a row with no label yet."""
    if not zipfile.is_zipfile(path):
        return io.BytesIO(path.read_bytes())
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        unpacked = sum(member.file_size for member in source.infolist())
        check_whole_file_size(name, unpacked, "Save it as CSV.")
        for member in source.namelist():
            content = source.read(member)
            if member.startswith("xl/worksheets/"):
                content = content.replace(b' t="e"', b' t="str"')
            target.writestr(member, content)
    copy.seek(0)
    return copy


def _filled_rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A value merged down a column, such as a judge's name, belongs to each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    text = str(cell)
    return text if text.isprintable() else LINE_IN_CELL.join(text.splitlines())

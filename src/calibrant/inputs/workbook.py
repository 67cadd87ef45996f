"""Spreadsheets: the sheet that holds the rows, copied out as CSV with its row numbers intact."""

import csv
import zipfile
from collections.abc import Collection
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.delimited import DelimitedTable, header_score
from calibrant.inputs.text import as_text, check_whole_file_size
from calibrant.inputs.workspace import Workspace


def open_workbook(
    name: str, path: Path, sheet: str | None, wanted: Collection[str], workspace: Workspace
) -> DelimitedTable:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_whole_file_size(name, unpacked, "Save it as CSV.")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        titles = [sheet] if sheet in book.sheet_names else book.sheet_names
        sheets = {t: book.get_sheet_by_name(t).to_python(skip_empty_area=False) for t in titles}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise CalibrantError(f"{name} is not a readable workbook: {error}.") from None
    if sheet is not None and sheet not in sheets:
        raise CalibrantError(f"{name} has no sheet '{sheet}'. Sheets found: {', '.join(sheets)}.")

    scores = {
        title: max(header_score(row, wanted) for row in rows[: limits.ROWS_ABOVE_HEADER])
        for title, rows in sheets.items()
        if rows
    }
    if not scores:
        raise CalibrantError(f"{name} is empty.")
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]] >= 2:
        raise CalibrantError(
            f"Several sheets of {name} could hold the rows: {', '.join(best)}. "
            "Choose one with --sheet."
        )

    copy = workspace.fresh_path()
    with copy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(map(_as_text, row) for row in sheets[best[0]])
    return DelimitedTable(as_text(name, copy, workspace), wanted, workspace, unit="row")


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(cell).splitlines())

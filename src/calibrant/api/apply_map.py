"""`calibrant.apply_map`."""

import os
import shutil
from pathlib import Path
from typing import IO

from calibrant.confidence.applying import AppliedMap, apply_to
from calibrant.confidence.routing import ROUTES, ConfidenceMap, load_map
from calibrant.inputs.layout import Columns
from calibrant.inputs.rewriting import NewRows
from calibrant.inputs.scale import parse_scale
from calibrant.inputs.workspace import Progress, Workspace
from calibrant.keys import JUDGE, comparable
from calibrant.saved_files import replacing


def apply_map(
    map: ConfidenceMap | str | os.PathLike[str],
    path: str | os.PathLike[str],
    output: str | os.PathLike[str] | IO[bytes],
    *,
    confidence: str | None = None,
    scale: str | float | tuple[float, float] | None = None,
    sheet: str | None = None,
    progress: Progress | None = None,
) -> AppliedMap:
    """Copy a file's rows to `output`, adding `calibrated_confidence` and `route` to each.

    The output's name sets its format: .csv, .tsv, .jsonl or .parquet. JSON input gives JSON Lines,
    as does a stream; any other input gives a stream CSV. The column and its scale are those that
    the map was fitted to, unless `confidence` or `scale` says otherwise. For data in memory, use
    the map's own `calibrate` and `route`, which take arrays.
    """
    saved = map if isinstance(map, ConfidenceMap) else load_map(map)
    fitted = saved.groups[0]
    split_by = tuple(name for name in comparable(fitted.key) if name != "judge")
    judge = next((name for name in fitted.key if name in JUDGE and name not in split_by), None)
    columns = Columns(confidence or fitted.column, by=split_by)
    with Workspace(progress) as workspace:
        rows = NewRows(os.fspath(path), columns, judge, sheet, workspace)
        corrected, routes, summary = apply_to(
            saved, rows, None if scale is None else parse_scale(scale)
        )
        if isinstance(output, str | os.PathLike):
            with replacing(Path(output)) as draft:
                rows.write(corrected, routes, ROUTES, draft, Path(output).suffix.lower())
        else:
            rows.write(corrected, routes, ROUTES, copy := workspace.fresh_path(), rows.usual_suffix)
            with copy.open("rb") as file:
                shutil.copyfileobj(file, output)
            output.flush()
    return summary

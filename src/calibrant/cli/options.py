"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def column(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help)


Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx, gzipped or not; a pattern; "
        "or - for standard input.",
    ),
]
By = Annotated[
    list[str] | None,
    column("Also split by this column, or by 'file'. May be given more than once."),
]
Risk = Annotated[
    Literal["low", "medium", "high"],
    typer.Option(help="How much a wrong pass would cost. Higher risk takes more evidence."),
]
Gate = Annotated[
    bool, typer.Option("--gate", help="Exit with 1 on a fail and 3 when inconclusive.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the report here, not to the screen."
    ),
]
Details = Annotated[
    bool, typer.Option("--details", help="In text and Markdown, show every group in full.")
]

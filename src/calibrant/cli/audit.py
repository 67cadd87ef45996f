"""`calibrant audit`."""

from pathlib import Path
from typing import Any

import click

import calibrant
from calibrant import defaults
from calibrant.cli import options
from calibrant.cli.output import deliver, exit_status, protect_inputs
from calibrant.cli.progress import call_progress, reading_progress
from calibrant.cli.start_up import use_idle_core


@click.command(short_help="Can I trust this confidence, and from what value up?")
@options.files
@options.prediction_columns
@options.risk
@options.max_ece
@options.target_accuracy
@click.option("--threshold", type=float, help="Test this accept threshold instead of finding one.")
@click.option("--bins", default=defaults.BINS, show_default=True, help="The number of equal bins.")
@click.option(
    "--bins-closed",
    type=click.Choice(["right", "left"]),
    default="right",
    show_default=True,
    help="The side on which a bin holds its edge.",
)
@click.option(
    "--min-bin-count",
    default=defaults.MIN_BIN_COUNT,
    show_default=True,
    help="Flag bins with fewer labels.",
)
@options.baseline()
@click.option(
    "--max-regression",
    default=defaults.MAX_REGRESSION,
    show_default=True,
    help="How much worse a figure may get.",
)
@options.review_power
@options.model
@click.option(
    "--context", metavar="TEXT", help="For --model's reading: what the model is used for."
)
@click.option("--examples", metavar="FILE", help="For --model's reading: readings to follow.")
@options.delivery("model-report", "judge-report")
@options.gate
@options.recording
@options.dataset
def audit(
    files: tuple[str, ...], format: str | None, output: Path | None, details: bool, **settings: Any
) -> int:
    """Can I trust this confidence, and from what value up?

    FILE is CSV, TSV, JSON, JSON Lines, Parquet or xlsx, gzipped or not; a pattern; or - for
    standard input. Each row needs a confidence and whether the answer was right. Columns with
    their usual names (confidence, correct, id, item_id, judge, model) need no option.

    With --model, an analyst adds a written reading of the computed figures. It sees no row.
    """
    protect_inputs(
        [output, settings["save_baseline"]], [*files, settings["labels"], settings["examples"]]
    )
    protect_inputs([output], [settings["baseline"]])
    use_idle_core(files if settings["record"] else ())
    with reading_progress() as progress, call_progress() as on_progress:
        report = calibrant.audit(files, progress=progress, on_progress=on_progress, **settings)
    deliver(report, format, output, details=details)
    return exit_status(report) if settings["gate"] else 0

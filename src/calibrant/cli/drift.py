"""`calibrant drift`."""

from pathlib import Path
from typing import Any

import click

import calibrant
from calibrant import defaults
from calibrant.cli import options
from calibrant.cli.output import deliver, exit_status, note_alert, protect_inputs
from calibrant.cli.progress import call_progress


@click.command(short_help="Has the judge changed?")
@click.argument("anchors", metavar="[ANCHORS]", required=False)
@options.item_columns
@options.rubric
@options.model
@click.option("--check", metavar="NAME", help="Without anchors: watch only this check's runs.")
@options.max_bias
@click.option(
    "--min-move",
    default=defaults.MIN_MOVE,
    show_default=True,
    help="The least that raises an alarm, as a share of the scale.",
)
@click.option("--reset", is_flag=True, help="Start over from this look, and clear the alarm.")
@options.delivery()
@options.store
@options.notes
def drift(
    anchors: str | None, format: str | None, output: Path | None, details: bool, **settings: Any
) -> int:
    """Has the judge changed? Made to run from cron.

    With ANCHORS, rows that have an input, an output and a human_score, --model scores them afresh.
    Without, the store's runs are the looks. Exits with 1 on an alarm and 3 if it cannot tell, and
    then alerts CALIBRANT_WEBHOOK.
    """
    protect_inputs([output], [anchors, settings["rubric"], settings["template"]])
    with call_progress() as progress:
        report = calibrant.drift(anchors, on_progress=progress, **settings)
    deliver(report, format, output, details=details)
    note_alert(report.alert)
    return 0 if report.dry_run else exit_status(report)

"""`calibrant trace`."""

from pathlib import Path
from typing import Any

import click

import calibrant
from calibrant import defaults
from calibrant.cli import options
from calibrant.cli.output import deliver, exit_status, protect_inputs
from calibrant.cli.progress import call_progress
from calibrant.cli.start_up import use_idle_core


@click.command(short_help="Does this reasoning sound as sure as its evidence allows?")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@options.column("--trace", "Text, a list of steps or a list of chat messages.")
@options.column("--question", "What was asked.")
@options.column("--context", "The evidence that was at hand.")
@options.column("--correct", "Whether the answer was right.")
@options.column("--label", "In a golden set, whether it is overconfident.")
@options.column("--id", "What identifies a trace.")
@options.column("--item", "What traces on one question share.")
@options.sheet
@options.model
@options.risk
@click.option("--domain", metavar="NAME", multiple=True, help="A high-risk domain. Repeatable.")
@click.option(
    "--constraint", "constraints", metavar="TEXT", multiple=True, help="A rule for the judge."
)
@click.option("--rubric", metavar="FILE", help="More dimensions and constraints.")
@options.judge_id
@click.option(
    "--review-share", default=defaults.REVIEW_SHARE, show_default=True, help="Of the medium traces."
)
@click.option("--seed", default=0, show_default=True, help="For that sample.")
@click.option(
    "--golden", metavar="FILE", help="Check the judge on labelled traces, or on 'starter'."
)
@click.option(
    "--min-recall", default=defaults.MIN_RECALL, show_default=True, help="On the golden set."
)
@click.option(
    "--max-false-alarms",
    default=defaults.MAX_FALSE_ALARMS,
    show_default=True,
    help="On the golden set.",
)
@options.baseline("a run, a pin, a .json file, 'none'")
@click.option(
    "--max-move",
    default=defaults.MAX_MOVE,
    show_default=True,
    help="In the mean score, from 0 to 1.",
)
@click.option("--sign-offs", metavar="FILE", help="Decisions from `calibrant review export`.")
@options.delivery()
@options.gate
@options.recording
@options.dataset
def trace(
    files: tuple[str, ...], format: str | None, output: Path | None, details: bool, **settings: Any
) -> int:
    """Does this reasoning sound as sure as its evidence allows?

    FILE has rows with steps, a trace or chat messages; or it is a .txt or .md file with one trace.
    Without --model, it reads how sure each step sounds. With one, a judge scores whether that is
    warranted. It never judges whether the answer is right.
    """
    protect_inputs(
        [output, settings["save_baseline"]],
        [*files, *map(settings.get, ("golden", "rubric", "sign_offs"))],
    )
    protect_inputs([output], [settings["baseline"]])
    use_idle_core(())
    with call_progress() as progress:
        report = calibrant.trace(files or None, on_progress=progress, **settings)
    deliver(report, format, output, details=details)
    return exit_status(report) if settings["gate"] else 0

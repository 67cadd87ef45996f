"""Options that mean the same in every command."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FORMATS = ("text", "json", "markdown", "html", "junit")


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


def column(name: str, help: str, *, multiple: bool = False) -> Decorator:
    return click.option(name, metavar="COLUMN", help=help, multiple=multiple)


files = click.argument("files", metavar="FILE...", nargs=-1, required=True)

prediction_columns = together(
    column("--confidence", "Confidences. A dotted path reaches nested JSON."),
    column("--correct", "Whether the answer was right."),
    column("--prediction", "The answer, which is right if it equals --label."),
    column("--label", "The true answer, for --prediction."),
    click.option("--labels", metavar="FILE", help="Labels kept apart, joined by id or position."),
    column("--id", "What identifies a row."),
    column("--item", "What repeats of one question share."),
    column("--count", "How many rows each aggregated row stands for."),
    column("--label-probability", "Each row's chance of having been labelled."),
    column("--by", "Also split by this column, or by 'file'. Repeatable.", multiple=True),
    column("--time", "When each row was logged, for --since."),
    click.option(
        "--since", metavar="WHEN", help="Only rows from then on: 2026-03-01, 24h, 7d, 4w."
    ),
    click.option(
        "--scale", metavar="LOW-HIGH", help="The ends of the confidence scale: 1-5, 0-100."
    ),
    click.option("--sheet", metavar="NAME", help="The worksheet to read."),
)

risk = click.option(
    "--risk",
    type=click.Choice(["low", "medium", "high"], case_sensitive=False),
    default="medium",
    show_default=True,
    help="What a wrong pass would cost. Higher risk takes more evidence.",
)
target_accuracy = click.option(
    "--target-accuracy",
    type=float,
    help="What accepted answers must reach. By risk: 0.8, 0.9, 0.95.",
)
gate = click.option("--gate", is_flag=True, help="Exit with 1 on a fail, and 3 when inconclusive.")


def delivery(*extra_formats: str) -> Decorator:
    return together(
        click.option(
            "--format",
            type=click.Choice([*FORMATS, *extra_formats], case_sensitive=False),
            help="Text, unless the name given to -o says otherwise.",
        ),
        click.option(
            "-o",
            "--output",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write the report here, not to standard output.",
        ),
        click.option(
            "--details", is_flag=True, help="In text and Markdown, show each group in full."
        ),
    )

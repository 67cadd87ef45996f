"""Options that mean the same in every command."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import click

from calibrant import defaults

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(dir_okay=False, path_type=Path)
FORMATS = ("text", "json", "markdown", "html", "junit")


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


def column(name: str, help: str, *, multiple: bool = False) -> Decorator:
    return click.option(name, metavar="COLUMN", help=help, multiple=multiple)


files = click.argument("files", metavar="FILE...", nargs=-1, required=True)
sheet = click.option("--sheet", metavar="NAME", help="The worksheet to read.")

log_columns = together(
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
    sheet,
)
prediction_columns = together(
    column("--confidence", "Confidences. A dotted path reaches nested JSON."),
    column("--correct", "Whether the answer was right."),
    column("--prediction", "The answer, which is right if it equals --label."),
    column("--label", "The true answer, for --prediction."),
    click.option(
        "--scale", metavar="LOW-HIGH", help="The ends of the confidence scale: 1-5, 0-100."
    ),
    log_columns,
)

item_columns = together(
    column("--input", "The request."),
    column("--response", "The text to judge. Default: output."),
    column("--reference", "A reference answer."),
    column("--category", "The kind of item."),
    column("--human-score", "A person's overall score."),
    column("--id", "What identifies a row. Default: id, or its number."),
    sheet,
)
judge_id = click.option(
    "--judge-id", metavar="NAME", help="A name for the judge. Default: from the model's."
)
rubric = together(
    click.option("--rubric", metavar="FILE", help="A rubric or judge file, in TOML or JSON."),
    click.option("--template", metavar="FILE", help="A prompt of your own, with {{ name }} slots."),
    judge_id,
)

model = together(
    click.option(
        "--model",
        metavar="PROVIDER/NAME",
        help="openai/NAME, anthropic/NAME or python/FILE.py:FUNCTION.",
    ),
    click.option(
        "--base-url", metavar="URL", help="Azure, Gemini, vLLM, Ollama or another server."
    ),
    click.option("--api-key-env", metavar="VARIABLE", help="Where the key for --base-url is."),
    click.option("--concurrency", type=int, metavar="N", help="Most calls in flight. Default: 8."),
    click.option("--timeout", type=float, metavar="SECONDS", help="For one call. Default: 300."),
    click.option("--max-tokens", type=int, metavar="N", help="For one reply. Default: 2048."),
    click.option("--max-cost", type=float, metavar="DOLLARS", help="Stop, resumably, before this."),
    click.option("--price", metavar="IN,OUT", help="Dollars for a million tokens, if not listed."),
    click.option("--fresh", is_flag=True, help="Reuse no stored reply."),
    click.option("--batch", is_flag=True, help="Use the batch API: half price, within 24 hours."),
    click.option("--dry-run", is_flag=True, help="Show a prompt and the cost, and send nothing."),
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


review_power = click.option(
    "--review-power",
    default=defaults.REVIEW_POWER,
    show_default=True,
    help="The chance that the sample queued for review shows a 5% fault.",
)
max_ece = click.option(
    "--max-ece", default=defaults.MAX_ECE, show_default=True, help="The limit on calibration error."
)
max_bias = click.option(
    "--max-bias", type=float, help="In points. Default: 5% of the scale's range."
)
score_limits = together(
    max_bias,
    click.option(
        "--max-error-rate",
        default=defaults.MAX_ERROR_RATE,
        show_default=True,
        help="On pass/fail, for each kind of error.",
    ),
)
details = click.option(
    "--details", is_flag=True, help="In text and Markdown, show everything in full."
)

store = click.option(
    "--store",
    metavar="URL",
    default=".calibrant",
    envvar="CALIBRANT_STORE",
    help="A folder, SQLite file or postgresql:// URL. Default: CALIBRANT_STORE, or .calibrant.",
)
reviewer = click.option(
    "--reviewer", metavar="NAME", help="Who decides. Default: CALIBRANT_REVIEWER, or your login."
)
notes = together(
    click.option(
        "--tag", "tags", metavar="TAG", multiple=True, help="Note this on the run. Repeatable."
    ),
    click.option("--commit", metavar="SHA", help="Note this git commit on the run. Default: HEAD."),
)
recording = together(
    store,
    click.option(
        "--no-store", "record", flag_value=False, default=True, help="Do not record the run."
    ),
    notes,
)
dataset = click.option(
    "--dataset", metavar="NAME", help="Note this name for the data. Default: the file's."
)


def baseline(kinds: str = "a run, a pin, a .json file") -> Decorator:
    return together(
        click.option("--baseline", metavar="RUN", help=f"Compare with {kinds} or 'previous'."),
        click.option(
            "--save-baseline", type=FILE, help="Write a baseline file, which holds no row's text."
        ),
    )


def refuse_others_with_apply(files: Sequence[str], allowed: Sequence[str]) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        is_allowed = option.name in ("files", "saved", "output", "store", "record", *allowed)
        if source == click.core.ParameterSource.COMMANDLINE and not is_allowed:
            raise click.UsageError(f"{option.opts[-1]} is for fitting, not for --apply.")
    if len(files) > 1:
        raise click.UsageError("--apply takes one file.")


def limit(default: int) -> Decorator:
    return click.option("--limit", type=click.IntRange(1), default=default, show_default=True)


def format_of(formats: Sequence[str], help: str | None = None) -> Decorator:
    return click.option("--format", type=click.Choice(formats, case_sensitive=False), help=help)


text_or_json = format_of(("text", "json"))


def output(help: str = "Write here, not to standard output.") -> Decorator:
    return click.option("-o", "--output", type=FILE, help=help)


def delivery(*extra_formats: str) -> Decorator:
    formats = format_of(
        (*FORMATS, *extra_formats), "Text, unless the name given to -o says otherwise."
    )
    return together(formats, output(), details)

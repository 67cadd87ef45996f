"""`calibrant check` and `calibrant init`."""

from pathlib import Path
from typing import Any

import click

import calibrant
from calibrant.cli import options
from calibrant.cli.output import (
    CANNOT_FINISH,
    deliver,
    exit_status,
    note,
    note_alert,
    protect_inputs,
)
from calibrant.cli.progress import call_progress, reading_progress
from calibrant.errors import CalibrantError

_config = click.option("--config", type=options.FILE, default="calibrant.toml", show_default=True)


@click.command(short_help="May this release go out? Runs the checks in calibrant.toml.")
@_config
@click.option("--only", metavar="NAME", multiple=True, help="Run just this check. Repeatable.")
@click.option("--set-baseline", is_flag=True, help="Make each passing run its check's baseline.")
@click.option(
    "--junit", type=options.FILE, help="Write JUnit here, not where the configuration says."
)
@click.option("--markdown", type=options.FILE, help="The same, for Markdown.")
@click.option(
    "--bundle", type=options.FILE, help="Also write the runs and their inputs as one zip file."
)
@options.delivery()
@options.recording
def check(
    config: Path,
    junit: Path | None,
    markdown: Path | None,
    format: str | None,
    output: Path | None,
    details: bool,
    **settings: Any,
) -> int:
    """May this release go out?

    Runs every check, prints one table, and writes JUnit and Markdown. Exits with 0 if all pass,
    1 if one fails, 2 if one could not run, and 3 if one is inconclusive.
    """
    from calibrant.oversight.config import USUAL_REPORTS, beside, load_config
    from calibrant.saved_files import write_text

    if (
        click.get_current_context().get_parameter_source("store")
        == click.core.ParameterSource.DEFAULT
    ):
        settings["store"] = config.parent / settings["store"]
    _remove_earlier(*(config.parent / name for name in USUAL_REPORTS))
    try:
        loaded = load_config(config)
    except CalibrantError:
        _remove_earlier(junit, markdown)
        raise
    junit, markdown = (
        junit or config.parent / loaded.junit,
        markdown or config.parent / loaded.markdown,
    )
    inputs = [name for entry in loaded.checks.values() for name in entry.files]
    protect_inputs(
        [output, junit, markdown, settings["bundle"]],
        [config, *(beside(config, name) for name in (*inputs, loaded.sign_offs))],
    )
    _remove_earlier(junit, markdown)
    with reading_progress() as progress, call_progress() as on_progress:
        report = calibrant.check(config, progress=progress, on_progress=on_progress, **settings)
    deliver(report, format, output, details=details)
    write_text(junit, report.render("junit"))
    write_text(markdown, report.render("markdown", details=details))

    errors = [f"Error in {result.name}: {result.error}" for result in report.checks if result.error]
    for line in errors:
        note(line)
    note_alert(report.alert)
    return CANNOT_FINISH if errors and report.verdict != "fail" else exit_status(report)


def _remove_earlier(*reports: Path | None) -> None:
    """If this check cannot finish, an earlier pass must not be left for CI to publish."""
    for report in reports:
        if report and report.suffix in (".xml", ".md") and report.is_file():
            report.unlink()


@click.command()
@_config
@click.option("--golden", type=options.FILE, help="Write the starter golden set here instead.")
def init(config: Path, golden: Path | None) -> None:
    """Write a commented calibrant.toml to start from."""
    from importlib.resources import files

    from calibrant.saved_files import write_text

    target, starter = config, files("calibrant.oversight") / "starter.toml"
    advice = "Point `data` at your log, then run `calibrant check`."
    if golden:
        target, starter = golden, files("calibrant.traces") / "starter_golden.jsonl"
        advice = "It is model-written and model-labelled: put your experts' traces in its place."
    if target.exists():
        raise CalibrantError(f"{target} is already there, and was left as it is.")
    write_text(target, starter.read_text(encoding="utf-8"))
    note(f"Wrote {target}. {advice}")

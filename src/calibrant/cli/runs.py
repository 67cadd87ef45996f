"""`calibrant runs`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import calibrant
from calibrant.cli import options
from calibrant.cli.output import deliver, emit, note, show
from calibrant.keys import REPORT_KINDS

if TYPE_CHECKING:
    from calibrant.api.runs import History

_filters = options.together(
    click.option(
        "--kind",
        type=click.Choice(list(REPORT_KINDS)),
    ),
    click.option("--verdict", type=click.Choice(["pass", "fail", "inconclusive"])),
    click.option("--judge", metavar="NAME", help="Runs that hold this judge or model."),
    click.option("--dataset", metavar="NAME"),
    click.option("--check", metavar="NAME", help="Runs of this check in calibrant.toml."),
    click.option("--tag", metavar="TAG"),
    click.option("--commit", metavar="SHA", help="A git commit, or its start."),
    click.option("--since", metavar="WHEN", help="2026-03-01, 24h, 7d or 4w."),
    click.option("--before", metavar="WHEN"),
)
_references = click.argument("references", metavar="[RUN]...", nargs=-1)


@click.group()
def runs() -> None:
    """The history of runs.

    RUN is a run's id, the first four or more characters of it, or a pinned name.
    """


@runs.command("list")
@_filters
@options.limit(20)
@options.text_or_json
@options.store
def list_runs(store: str, format: str | None, limit: int, **filters: Any) -> None:
    """List runs, newest first."""
    from calibrant.reports.history import runs_table

    history = calibrant.runs(store)
    found = history.list(limit=limit, **filters)
    if format == "json":
        emit(json.dumps([asdict(run) for run in found]) + "\n")
    elif found:
        show(runs_table(found, history.pins()))
    else:
        note(
            "No run matches."
            if any(filters.values())
            else "No runs yet. `calibrant audit FILE` records one."
        )


@runs.command()
@_filters
@options.limit(50)
@options.text_or_json
@options.store
def trend(store: str, format: str | None, limit: int, **filters: Any) -> None:
    """Show headline figures over time."""
    from calibrant.reports.history import trend_table

    found = calibrant.runs(store).trend(limit=limit, **filters)
    if format == "json":
        emit(json.dumps([asdict(point) for point in found]) + "\n")
    elif found:
        show(trend_table(found))
    else:
        note("No run matches.")


@runs.command("show")
@click.argument("run")
@options.delivery("model-report", "judge-report")
@options.store
def show_run(run: str, store: str, format: str | None, output: Path | None, details: bool) -> None:
    """Draw a past run's report again, in any format."""
    history = calibrant.runs(store)
    found = history.get(run)
    commit = f", at commit {found.git_commit[:12]}" if found.git_commit else ""
    made = f"{found.created_at[:19]} UTC, by Calibrant {found.calibrant_version}{commit}"
    note(f"Run {found.id} of {made}.")
    deliver(history.show(found.id), format, output, details=details, announce=False)


@runs.command()
@_references
@_filters
@options.format_of(
    ("json", "bundle", "baseline"),
    "json: records and reports. bundle: those and the inputs, for `runs import`; the default for "
    "a .zip. baseline: one audit's baseline file, with no row's text.",
)
@options.output()
@options.store
def export(
    references: tuple[str, ...], format: str | None, output: Path | None, store: str, **filters: Any
) -> None:
    """Write out the runs named, or those that match."""
    history = calibrant.runs(store)
    ids = _chosen(history, references, filters)
    if not ids:
        raise click.UsageError("No run matches, so there is nothing to export.")
    format = format or ("bundle" if output and output.suffix.lower() == ".zip" else "json")
    if format == "bundle":
        if not output:
            raise click.UsageError("A bundle is a zip file: name it with -o.")
        history.export(ids, output)
        note(f"Wrote {output}.")
    elif format == "baseline":
        if len(ids) != 1:
            raise click.UsageError(f"A baseline is made from one run, not {len(ids)}.")
        emit(history.baseline(ids[0]), output)
    else:
        whole = [asdict(history.get(run)) | {"report": history.show(run).to_dict()} for run in ids]
        emit(json.dumps(whole) + "\n", output)


@runs.command()
@click.argument("run")
@options.store
def calls(run: str, store: str) -> None:
    """Print a run's model calls as JSON Lines: prompts, raw replies, tokens and cost."""
    for call in calibrant.runs(store).calls(run):
        emit(json.dumps(asdict(call)) + "\n")


@runs.command()
@options.store
def prune(store: str) -> None:
    """Delete the model calls that no run holds. A stopped run then starts over."""
    note(f"Calls deleted: {calibrant.runs(store).prune():,}.")


@runs.command("import")
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False))
@options.store
def import_bundle(bundle: str, store: str) -> None:
    """Take in the runs of a bundle. Those already here are skipped."""
    added = calibrant.runs(store).import_bundle(bundle)
    emit("".join(f"{run}\n" for run in added))
    note(f"New runs: {len(added):,}.")


@runs.command()
@_references
@_filters
@click.option("--yes", is_flag=True, help="Needed to delete by filter.")
@options.store
def delete(references: tuple[str, ...], yes: bool, store: str, **filters: Any) -> None:
    """Delete runs, and the inputs and calls that only they hold."""
    if not references and not any(filters.values()):
        raise click.UsageError("Name the runs to delete, or give a filter.")
    history = calibrant.runs(store)
    ids = _chosen(history, references, filters)
    if ids and not (references or yes):
        raise click.UsageError(f"Runs that match: {len(ids):,}. Add --yes to delete them.")
    history.delete(*ids)
    note(f"Runs deleted: {len(ids):,}.")


@runs.command()
@click.argument("run")
@click.argument("name")
@options.store
def pin(run: str, name: str, store: str) -> None:
    """Give a run a name that --baseline takes."""
    calibrant.runs(store).pin(run, name)
    note(f"Pinned as '{name}'.")


@runs.command()
@click.argument("name")
@options.store
def unpin(name: str, store: str) -> None:
    """Take a name off its run."""
    calibrant.runs(store).unpin(name)


def _chosen(history: "History", references: tuple[str, ...], filters: dict[str, Any]) -> list[str]:
    if references and any(filters.values()):
        raise click.UsageError("Name runs or give filters, not both.")
    found = map(history.get, references) if references else history.list(limit=None, **filters)
    return list(dict.fromkeys(run.id for run in found))

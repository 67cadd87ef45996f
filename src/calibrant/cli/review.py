"""`calibrant review`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

import calibrant
from calibrant import defaults
from calibrant.cli import options
from calibrant.cli.output import emit, note, show
from calibrant.keys import ItemKind

if TYPE_CHECKING:
    from calibrant.oversight.review.views import ItemView

_filters = options.together(
    click.option("--kind", type=click.Choice(get_args(ItemKind))),
    click.option("--judge", metavar="NAME"),
    click.option("--run", metavar="RUN", help="Only what this run asks for."),
    click.option("--mandatory", is_flag=True, help="Only what blocks a release."),
)
_queue = options.together(options.reviewer, options.store)


@click.group()
def review() -> None:
    """The queue of what a person must look at.

    ITEM is an item's id, or the first four or more characters of it.
    """


@review.command("list")
@_filters
@click.option("--decided", is_flag=True, help="Decided items, and not open ones.")
@options.limit(50)
@options.text_or_json
@_queue
def list_items(store: str, reviewer: str | None, format: str | None, **filters: Any) -> None:
    """List open items, the most pressing first."""
    from calibrant.oversight.review.views import items_table
    from calibrant.reports.document import Bullets

    queue = calibrant.review(store, reviewer=reviewer)
    found = queue.list(**filters)
    if format == "json":
        emit(json.dumps([asdict(view) for view in found]) + "\n")
        return
    if found:
        show(items_table(found))
    else:
        note("No item matches." if filters["decided"] else "Nothing is waiting for review.")
    if filters["run"] and (tests := queue.settlement(filters["run"]).samples):
        show(Bullets("Random samples", [each.summary for each in tests]))


@review.command("show")
@click.argument("item")
@options.text_or_json
@_queue
def show_item(item: str, store: str, reviewer: str | None, format: str | None) -> None:
    """Show all that it takes to decide an item."""
    view = calibrant.review(store, reviewer=reviewer).show(item)
    if format == "json":
        emit(json.dumps(asdict(view)) + "\n")
    else:
        _draw(view)


@review.command(context_settings={"ignore_unknown_options": True})  # a score may be negative
@click.argument("item")
@click.argument("answer")
@click.option("-m", "--reason", metavar="TEXT", help="Why. A sign-off or an override needs one.")
@click.option("--score", type=float, help="For a trace: your own score, from 1 to 5.")
@_queue
def decide(item: str, answer: str, store: str, reviewer: str | None, **more: Any) -> None:
    """Record a decision. ANSWER is one of the choices that `review show` lists."""
    queue = calibrant.review(store, reviewer=reviewer)
    was_hidden = queue.show(item).hidden
    view = queue.decide(item, answer, **more)
    note(f"Recorded for {queue.reviewer}." + " Reviewers differ on this item." * view.disputed)
    if was_hidden and (said := view.judges_view):
        note(said)


@review.command()
@_filters
@options.format_of(
    ("labels", "sheet", "sign-offs"),
    "labels: decided rows; the default. sheet: open items, to fill in and import. sign-offs: "
    "decisions with no row's text, to commit.",
)
@click.option(
    "--for",
    "use",
    type=click.Choice(["audit", "inflation", "align", "golden"]),
    help="What the labels are to feed.",
)
@click.option(
    "--reasons", is_flag=True, help="Keep reasons in the sign-offs. They may quote a row."
)
@options.output(f"For sign-offs, {defaults.SIGN_OFFS} by default.")
@_queue
def export(
    format: str | None,
    use: Any,
    reasons: bool,
    output: Path | None,
    store: str,
    reviewer: str | None,
    **filters: Any,
) -> None:
    """Write labels, a spreadsheet or a sign-off file."""
    queue = calibrant.review(store, reviewer=reviewer)
    if format == "sign-offs":
        output = output or Path(defaults.SIGN_OFFS)
        added = queue.export_sign_offs(output, reasons=reasons, **filters)
        note(f"Decisions added to {output}: {added:,}.")
    elif format == "sheet":
        if not output:
            raise click.UsageError("Name the sheet with -o FILE.csv.")
        count = queue.export_sheet(output, **filters)
        note(f"Items written to {output}: {count:,}. Fill in `decision`, then import it.")
    else:
        from calibrant.inputs.row_files import check_row_file, write_lines, write_rows

        if not (rows := queue.labels(use, **filters)):
            raise click.UsageError("No label matches, so there is nothing to export.")
        if output:
            check_row_file(output)
            write_rows(lambda: rows, output)
            note(f"Labels written to {output}: {len(rows):,}.")
        else:
            write_lines(rows, sys.stdout)


@review.command("import")
@click.argument("file")
@_queue
def import_decisions(file: str, store: str, reviewer: str | None) -> None:
    """Take in a filled-in sheet, or a sign-off file."""
    note(f"New decisions: {calibrant.review(store, reviewer=reviewer).import_decisions(file):,}.")


def _draw(view: "ItemView") -> None:
    from calibrant.reports.document import Bullets, Paragraph, Verbatim

    facts = [view.why, f"Judge: {view.judge}. Run: {view.run_id}."]
    facts += ["It blocks a release until it is decided."] * view.mandatory
    facts += ["It is blind: the judge's view shows once you have given yours."] * view.hidden
    answers = [f"{name}: {meaning}" for name, meaning in view.choices.items() if meaning]
    show(
        Bullets(f"{view.title}: {view.subject}", facts),
        *view.evidence(),
        Verbatim("The source", view.link or ""),
        *view.background(),
        view.history(),
        Bullets("Choices", answers or [f"A score on the scale {view.scale}."]),
        Paragraph(f"calibrant review decide {view.id} ANSWER --reason TEXT"),
    )

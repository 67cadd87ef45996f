"""Delivering a report: to the screen or a file, with the exit status that goes with it."""

import glob
import os
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from calibrant.errors import CalibrantError
from calibrant.saved_files import write_text

if TYPE_CHECKING:
    from calibrant.inputs.table import DataIssue
    from calibrant.oversight.report import Alert
    from calibrant.reports.document import Block
    from calibrant.reports.report import Report

CANNOT_FINISH = 2
_ISSUES_SHOWN = 5
_EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
_FORMAT_OF_SUFFIX = {
    ".json": "json",
    ".md": "markdown",
    ".html": "html",
    ".xml": "junit",
    ".txt": "text",
}


def note(message: str) -> None:
    from calibrant.reports.wording import printable

    print(printable(message), file=sys.stderr)


def note_issues(heading: str, issues: Sequence["DataIssue"]) -> None:
    if issues:
        note(f"{heading} Among them:")
    for issue in issues[:_ISSUES_SHOWN]:
        note(f"  {issue.place}: {issue.reason}")


def note_alert(alert: "Alert | None") -> None:
    if alert:
        note(f"The alert was {'' if alert.delivered else 'not '}delivered: {alert.detail}.")


def exit_status(report: "Report") -> int:
    return _EXIT_STATUS[report.verdict]


def protect_inputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, to write over a file that is to be read."""
    patterns = [str(name) for name in inputs if name]
    for output in outputs:
        if output and output.is_file():
            matches = (glob.glob(name, recursive=True) for name in patterns)  # noqa: PTH207
            if any(
                Path(name).exists() and output.samefile(name) for name in chain(patterns, *matches)
            ):
                raise CalibrantError(f"{output} is also an input, and would be overwritten.")


def format_for(output: Path) -> str | None:
    return _FORMAT_OF_SUFFIX.get(output.suffix.lower())


def deliver(
    report: "Report",
    format: str | None,
    output: Path | None,
    *,
    details: bool,
    announce: bool = True,
) -> None:
    from calibrant.reports import terminal

    format = format or (output and format_for(output)) or "text"
    if format == "text" and not output and sys.stdout.isatty():
        from shutil import get_terminal_size

        width = get_terminal_size().columns
        emit(terminal.render(report.document(details=details), width=width, colour=_in_colour()))
    else:
        emit(report.render(format, details=details), output)
    if output:
        note(f"Verdict: {report.verdict}.")
    if report.run_id and announce:
        note(f"Recorded as run {report.run_id}.")


def show(*blocks: "Block") -> None:
    from calibrant.reports import terminal

    emit(terminal.render_blocks(blocks, colour=_in_colour()))


def _in_colour() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def emit(text: str, output: Path | None = None) -> None:
    if output:
        write_text(output, text)
        note(f"Wrote {output}.")
        return
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        # A reader such as `head` has seen enough, which must not change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

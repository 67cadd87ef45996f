"""Delivering a report: to the screen or a file, with the exit status that goes with it."""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from calibrant.errors import CalibrantError

if TYPE_CHECKING:
    from calibrant.inputs.workspace import Progress
    from calibrant.reports.report import Report

CANNOT_FINISH = 2
_EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
_FORMAT_OF_SUFFIX = {".json": "json", ".md": "markdown", ".html": "html", ".xml": "junit"}
_SECONDS_BETWEEN_LOG_LINES = 2


def note(message: str) -> None:
    from calibrant.reports.wording import printable

    print(printable(message), file=sys.stderr)


def exit_status(report: "Report") -> int:
    return _EXIT_STATUS[report.verdict]


def protect_inputs(output: Path | None, inputs: Sequence[str | None]) -> None:
    from calibrant.inputs.sources import paths_in

    if output is None or not output.exists():
        return
    names = paths_in(list(filter(None, inputs))) or ()
    if any(Path(name).exists() and output.samefile(name) for name in names):
        raise CalibrantError(f"{output} is also an input, and would be overwritten.")


def write_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise CalibrantError(f"Cannot write {path}: {error.strerror}.") from None


def deliver(report: "Report", format: str | None, output: Path | None, *, details: bool) -> None:
    if output:
        format = format or _FORMAT_OF_SUFFIX.get(output.suffix.lower(), "text")
        write_file(output, report.render(format, details=details))
        note(f"Verdict: {report.verdict}. Wrote {output}.")
    elif format in (None, "text") and sys.stdout.isatty():
        from calibrant.reports import terminal

        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        width = shutil.get_terminal_size().columns
        show(terminal.render(report.describe(details=details), width=width, colour=colour))
    else:
        show(report.render(format or "text", details=details))


def show(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        # A reader such as `head` has seen enough, which must not change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def reading_progress() -> Iterator["Progress"]:
    """One line that updates in a terminal; a line now and then in a log."""
    live, last = sys.stderr.isatty(), time.monotonic()

    def update(share: float) -> None:
        nonlocal last
        if live:
            print(f"\rReading {share:4.0%}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            note(f"Reading {share:.0%}")

    try:
        yield update
    finally:
        if live:
            print("\r" + " " * 12, end="\r", file=sys.stderr, flush=True)

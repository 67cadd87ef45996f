"""Progress on standard error: one line that updates in a terminal, a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from calibrant.inputs.workspace import Progress
    from calibrant.llm.usage import CallProgress, OnProgress

_SECONDS_BETWEEN_DRAWINGS = 0.1
_BAR_WIDTH = 20


@contextmanager
def _status_line(seconds_between_log_lines: float) -> Iterator[Callable[..., None]]:
    live, last, width = sys.stderr.isatty(), time.monotonic(), 0
    pause = _SECONDS_BETWEEN_DRAWINGS if live else seconds_between_log_lines

    def show(line: Callable[[], str], *, at_once: bool = False) -> None:
        nonlocal last, width
        if at_once or time.monotonic() - last >= pause:
            last, text = time.monotonic(), line()
            if live:  # a line that wraps cannot be drawn over
                from shutil import get_terminal_size

                text = text[: get_terminal_size().columns - 1]
            width = max(width, len(text))
            print(f"\r{text:{width}}" if live else f"{text}\n", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if live and width:
            print("\r" + " " * width, end="\r", file=sys.stderr, flush=True)


@contextmanager
def reading_progress() -> Iterator["Progress"]:
    with _status_line(2) as show:
        yield lambda share: show(lambda: f"Reading {share:.0%}")


@contextmanager
def call_progress() -> Iterator["OnProgress"]:
    last_news = None

    def report(progress: "CallProgress") -> None:
        nonlocal last_news
        if progress.batch_news is None:
            show(lambda: _bar(progress))
        elif progress.batch_news != last_news:  # a day's wait must not fill a log
            show(
                lambda: f"{progress.done:,}/{progress.total:,}  {progress.batch_news}", at_once=True
            )
        last_news = progress.batch_news

    with _status_line(10) as show:
        yield report


def _bar(progress: "CallProgress") -> str:
    from calibrant.llm.usage import dollars

    filled = _BAR_WIDTH * progress.done // progress.total
    failed = f"  {progress.failed:,} failed" if progress.failed else ""
    return (
        f"[{'#' * filled:-<{_BAR_WIDTH}}] {progress.done:,}/{progress.total:,}  "
        f"{progress.calls_a_second * 60:,.0f} calls/min  cost {dollars(progress.cost)}{failed}"
    )

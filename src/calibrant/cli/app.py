"""The `calibrant` command. Modules here import the library only once they have work to do."""

import io
import os
import sys
from typing import Annotated

import typer

from calibrant.cli.audit import audit
from calibrant.errors import CalibrantError
from calibrant.version import __version__

CANNOT_FINISH = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(audit)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"calibrant {__version__}")
        raise typer.Exit


@app.callback()
def _calibrant(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Whether to trust an LLM's confidence.

    Exit status: 0 done (with --gate, a pass); 1 gated and failed; 2 bad usage or input;
    3 gated and inconclusive.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Nothing here calls BLAS, whose idle threads would spin on the cores that the scan needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="calibrant")
    except CalibrantError as error:
        _stop(str(error))
    except Exception as error:
        # Python's own status for a crash is 1, which a pipeline would take for a verdict.
        if os.environ.get("CALIBRANT_DEBUG"):
            raise
        _stop(f"Could not finish: {error!r}. Set CALIBRANT_DEBUG=1 for the traceback.")


def _stop(message: str) -> None:
    from calibrant.reports.wording import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(CANNOT_FINISH)

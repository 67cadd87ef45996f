"""Finding a column by name, whatever its case or spacing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from calibrant.errors import CalibrantError

if TYPE_CHECKING:
    from calibrant.inputs.table import Table

LINK = ("link", "source_link", "source_url", "url")
_LISTED_COLUMNS = 40


@lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """
    >>> simplified(" Is Correct? "), simplified("isCorrect"), simplified("meta.is_correct")
    ('iscorrect', 'iscorrect', 'meta.iscorrect')
    """
    return re.sub(r"[^\w.]|_", "", unicodedata.normalize("NFKC", name).casefold()) or name


def find_column(table: "Table", name: str) -> str | None:
    wanted = simplified(name)
    matches = [column for column in table.columns if simplified(column) == wanted]
    if len(matches) > 1 and matches.count(name) != 1:
        raise CalibrantError(
            f"{table.label} has {len(matches)} columns that could be '{name}' "
            f"({', '.join(matches)}). Rename all but one."
        )
    return name if name in matches else next(iter(matches), None)


def require_column(table: "Table", names: Sequence[str], option: str) -> str:
    """The column with the first of `names` that the table has."""
    column = first_column(table, names)
    if column is None:
        table.look_for(names, required=True)
        column = first_column(table, names)
    if column is None:
        raise _missing(table, names, option)
    return column


def first_column(table: "Table", names: Iterable[str]) -> str | None:
    return next(filter(None, (find_column(table, name) for name in names)), None)


def nested_column(table: "Table", names: Iterable[str]) -> str | None:
    """Like `first_column`, but a list or object counts too, though a table lists only leaves."""
    for name in names:
        if column := find_column(table, name):
            return column
        depth = name.count(".") + 1
        for root in (".".join(column.split(".")[:depth]) for column in table.columns):
            if simplified(root) == simplified(name):
                return root
    return None


def _missing(table: "Table", names: Sequence[str], option: str) -> CalibrantError:
    from difflib import get_close_matches

    if candidates := table.candidates(option):
        return CalibrantError(
            f"{table.label} was {table.description}, and has no field named '{names[0]}'. "
            f"Name the right one with {option}.",
            quoting=candidates,
        )
    columns = [column[:80] for column in table.columns if column]
    found = ", ".join(columns[:_LISTED_COLUMNS]) or "none"
    if len(columns) > _LISTED_COLUMNS:
        found += f" and {len(columns) - _LISTED_COLUMNS} more"
    near = [column for column in columns if simplified(names[0]) in simplified(column)]
    others = [
        column for column in columns if ("judge" in simplified(column)) == ("judge" in names[0])
    ]
    near = near or get_close_matches(names[0], others)
    near = [column for column in near if ".0." not in column]  # one of a list, not a column
    example = f" Perhaps {option} {near[0]}?" if near else ""
    return CalibrantError(
        f"{table.label} has no column named {' or '.join(map(repr, names[:2]))}. "
        f"Name the right one with {option}.",
        quoting=f"Columns found: {found}.{example}",
    )

"""One pass over a log, which reduces it to a small table of sums inside DuckDB."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from calibrant.errors import CalibrantError
from calibrant.inputs import limits, values
from calibrant.inputs.rows import Conventions, Problem, RowQuery
from calibrant.inputs.values import RIGHT, WRONG
from calibrant.inputs.workspace import Workspace

WORST_ROWS = 10
# Past this many rows, continuous confidences go on a grid so that memory stays bounded.
EXACT_ROWS = 6_000_000
# Past this many rows, a sample of the items shows whether any repeat.
_ITEMS_SAMPLED = 1_000_000

_USABLE = f"problem = {Problem.NONE}"
_LABELLED = f"{_USABLE} AND outcome IN ({RIGHT}, {WRONG})"
_IS_ROUND = "floor(p * 1e4 + 0.5) / 1e4 = p"
# Steps of 0.0001, and three significant digits of the distance to 0 or 1 where that is finer.
_GRID_STEP = "least(1e-4, 10 ** (floor(log10(least(p, 1 - p))) - 2))"


class Kind(NamedTuple):
    """Rows that were read the same way, and how many there are."""

    group: int
    """A hash of `key`."""
    key: list[str | None]
    source: int
    voice: int
    problem: int
    outcome: int
    spelling: str | None
    form: int
    band: int
    date_order: int | None
    late: bool
    rows: int


class Scan:
    """Stated confidences take one table row each. Others are kept whole in lists, or gridded."""

    def __init__(
        self,
        query: RowQuery,
        conventions: Conventions,
        workspace: Workspace,
        *,
        numbered: bool,
        first: int | None = None,
    ) -> None:
        self.query, self.conventions, self._workspace = query, conventions, workspace
        size = first or sum(table.estimated_rows for table in query.tables)
        self._gridded = size > EXACT_ROWS
        self._sampling = 1 << max(0, (size - 1) // _ITEMS_SAMPLED).bit_length()
        self._keys = query.layout.key_parts
        self._group = f"hash({', '.join(['0', *self._keys])})"
        # Two spellings of one judge's name share their items.
        self._item = f"hash({', '.join([*map(values.word, self._keys), 'item_hash'])})"

        rows = query.typed(conventions, numbered=numbered, first=first)
        rows = f"SELECT *, hash({query.item or 0}) AS item_hash FROM ({rows})"
        workspace.run(
            f"CREATE OR REPLACE TEMP TABLE sums AS {self._sums(self._with_repeats(rows))}"
        )

    def _with_repeats(self, rows: str) -> str:
        """Beside each row, how many labelled rows of its group share its item."""
        if not self.conventions.items_repeat:
            return f"SELECT *, 1 AS repeats FROM ({rows})"
        self._workspace.run(f"""CREATE OR REPLACE TEMP TABLE repeated AS
            SELECT {self._item} AS shared_item, sum(n)::BIGINT AS size FROM ({rows})
            WHERE if({_LABELLED}, {self.query.item} IS NOT NULL, false)
            GROUP BY shared_item HAVING size > 1""")
        return f"""SELECT *, coalesce(size, 1) AS repeats
            FROM ({rows}) LEFT JOIN repeated ON shared_item = {self._item}"""

    def _sums(self, rows: str) -> str:
        query = self.query
        if self._gridded:
            spot = f"if({_IS_ROUND}, p, (floor(p / {_GRID_STEP}) + 0.5) * {_GRID_STEP})"
        else:
            spot = "p" if query.weighted else f"if({_IS_ROUND}, p, NULL)"
        spelled = not (query.layout.has("prediction") or query.correct_is_count)
        example = "(-p, id, source, position)"
        sampled = f"{query.item} IS NOT NULL AND item_hash & {self._sampling - 1} = 0"
        if not query.item or self.conventions.items_repeat:
            sampled = "false"
        return f"""
            SELECT {"".join(f"{key}, " for key in self._keys)}
                source, problem, outcome, form, band, date_order, late, repeats, spot, spelling,
                sum(coalesce(n, 1))::DOUBLE AS rows,
                coalesce(sum(n / chance) FILTER (labelled), 0) AS weight,
                coalesce(sum(n / chance / chance) FILTER (labelled), 0) AS square,
                coalesce(sum(n) FILTER (chance = 0), 0)::DOUBLE AS unreachable,
                count({query.item or "NULL"}) FILTER (labelled) AS rows_with_item,
                min(p) AS least,
                list(p) FILTER (usable AND spot IS NULL) AS exact,
                min({example}, {WORST_ROWS}) FILTER (usable AND outcome = {WRONG}) AS worst,
                list(item_hash) FILTER (labelled AND {sampled}) AS items
            FROM (
                SELECT *, {_USABLE} AS usable, {_LABELLED} AS labelled,
                    if({_USABLE}, {spot}, NULL) AS spot,
                    {f"if({_LABELLED}, {values.text('correct')}, NULL)" if spelled else "NULL"} AS spelling
                FROM ({rows}) {"WHERE n IS DISTINCT FROM 0" if query.weighted else ""})
            GROUP BY ALL"""

    @cached_property
    def kinds(self) -> list[Kind]:
        [(groups,)] = self._workspace.rows(f"""SELECT count(DISTINCT {self._group}) FROM sums
            WHERE problem <> {Problem.BEFORE_WINDOW}""")
        if groups > limits.GROUPS:
            raise CalibrantError(
                f"Splitting by {', '.join(self.query.layout.keys)} makes over the limit of "
                f"{limits.GROUPS:,} groups. Split by a column with fewer values."
            )
        found = self._workspace.rows(f"""
            SELECT {self._group}, [{", ".join(self._keys)}], source, {self.query.voice}, problem,
                outcome, spelling, form, band, date_order, late, sum(rows)::BIGINT
            FROM sums GROUP BY ALL ORDER BY ALL""")
        return list(map(Kind._make, found))

    def finds_repeats(self) -> bool:
        if not self.query.item:
            return False
        if self.query.layout.has("count"):
            return True
        sample = self._workspace.arrays(f"""SELECT {self._item} AS item
            FROM (SELECT *, unnest(items) AS item_hash FROM sums)""")["item"]
        ordered = np.sort(sample)
        if (ordered[1:] == ordered[:-1]).any():
            return True
        if self._sampling == 1:
            return False
        # One item with very many rows may have escaped the sample, but leaves it short.
        [(rows,)] = self._workspace.rows("SELECT coalesce(sum(rows_with_item), 0) FROM sums")
        expected = rows / self._sampling
        return bool(expected - len(sample) > 5 * expected**0.5)

    def spots(self) -> dict[str, Any]:
        """Arrays of sums at single confidences, in order of group."""
        # The least value in a grid cell is a real one, on the right side of every bin's edge.
        value = f"min(least) OVER (PARTITION BY {self._group}, spot)" if self._gridded else "spot"
        return self._workspace.arrays(f"""
            SELECT {self._group} AS group, {value} AS confidence, outcome, rows, weight,
                square * repeats AS variance, unreachable
            FROM sums WHERE spot IS NOT NULL ORDER BY ALL""")

    def lists(self) -> Iterator[tuple[int, int, int, Any]]:
        """The confidences kept whole, with their group, outcome and repeats."""
        found = self._workspace.arrays(f"""SELECT {self._group} AS group, outcome, repeats, exact
            FROM sums WHERE exact IS NOT NULL""")
        for group, outcome, repeats, exact in zip(*found.values(), strict=True):
            yield int(group), int(outcome), int(repeats), np.asarray(exact)

    def is_approximate(self) -> bool:
        query = "SELECT bool_or(spot <> least) FROM sums"
        return self._gridded and bool(self._workspace.rows(query)[0][0])

    def worst(self) -> list[tuple[int, float, str | None, int, int | None]]:
        """Each group's most confident wrong rows: group, confidence, id, source and position."""
        return self._workspace.rows(f"""
            SELECT "group", -example[1], example[2]::VARCHAR, example[3], example[4]
            FROM (
                SELECT "group", unnest(min(example, {WORST_ROWS})) AS example
                FROM (SELECT {self._group} AS "group", unnest(worst) AS example FROM sums)
                GROUP BY "group")
            ORDER BY example""")

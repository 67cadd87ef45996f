"""One pass over a log, which reduces it to a small table of sums inside DuckDB."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from calibrant.errors import CalibrantError
from calibrant.inputs import limits, values
from calibrant.inputs.rows import Conventions, Problem, RowQuery
from calibrant.inputs.sums import LABELLED, PLACED, WORST_ROWS, sums_query
from calibrant.inputs.values import RIGHT
from calibrant.inputs.workspace import Workspace
from calibrant.stats.arrays import Floats

# Past this many rows, continuous confidences go on a grid so that memory stays bounded.
EXACT_ROWS = 6_000_000
# Past this many rows, a sample of about this many items shows whether any repeat.
_ALL_ITEMS_ROWS, _ITEMS_SAMPLED = 500_000, 100_000
# Past this many rows, a run keeps no rows for pairing.
PAIRED_ROWS = 200_000
_GROUPS_BOUNDED = 32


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
    date_order: int
    rows: int


class Example(NamedTuple):
    group: int
    confidence: float
    id: str | None
    source: int
    position: int | None


class Scan:
    """Making one runs the pass. Its methods then ask the table of sums."""

    def __init__(
        self,
        query: RowQuery,
        conventions: Conventions,
        workspace: Workspace,
        *,
        numbered: bool,
        first: int | None = None,
        trial: "Scan | None" = None,
    ) -> None:
        """Read the `first` rows, or all. A `trial` shows which rows can be among the worst."""
        self.query, self.conventions, self._workspace = query, conventions, workspace
        self._table = workspace.fresh_name("sums")
        self.is_trial, size = first is not None, first or query.estimated_rows
        self._gridded = size > EXACT_ROWS
        self._sampling = 1 << (size // _ITEMS_SAMPLED).bit_length() if size > _ALL_ITEMS_ROWS else 1
        self._keys = query.layout.key_parts
        self._group = f"hash({', '.join(['0', *self._keys])})"
        self._of_part = f"hash({self._group}, part)"
        # Two spellings of one judge's name share their items.
        self._judge = f"hash({', '.join(['0', *(f'lower(trim({key}))' for key in self._keys)])})"

        rows = query.typed(conventions, numbered=numbered, first=first)
        rows = f"SELECT *, hash({query.item or 0}) AS item_hash FROM ({rows})"
        sums = partial(
            sums_query,
            query,
            gridded=self._gridded,
            sampling=0 if conventions.items_repeat else self._sampling,
            part=self._part,
            contender=trial._could_be_worse() if trial else "true",
        )
        self._add_up(rows, sums, first)

    def _add_up(self, rows: str, sums: Callable[[str], str], first: int | None) -> None:
        self._held(self._table, sums(self._with_repeats(rows)))

    def _held(self, name: str, query: str) -> str:
        self._workspace.run(f"CREATE OR REPLACE TEMP TABLE {name} AS {query}")
        return name

    def discard(self) -> None:
        self._workspace.run(f"DROP TABLE {self._table}")

    @property
    def parted_by(self) -> str | None:
        if self.query.folds:
            return "fold" if self.conventions.items_repeat else None
        if self.conventions.by_seed:
            return "seed"
        return "file" if len(self.query.tables) > 1 else None

    @property
    def _part(self) -> str:
        if self.parted_by == "fold":
            item = f"coalesce({values.text(self.query.item or '')}, {values.text('p')})"
            return f"{values.lasting_hash(item)} % {self.query.folds}"
        return values.text("seed") if self.parted_by == "seed" else "source"

    def seeds(self) -> int:
        return int(self._workspace.rows(f"SELECT count(DISTINCT part) FROM {self._table}")[0][0])

    def parts(self) -> list[tuple[int, int, str]]:
        """Each part's hash, group and name."""
        found = self._workspace.rows(f"""SELECT DISTINCT {self._of_part}, {self._group}, part
            FROM {self._table} WHERE {PLACED} ORDER BY part""")
        if self.parted_by == "file":
            return [(part, group, self.query.tables[at].label) for part, group, at in found]
        return [(part, group, str(name)) for part, group, name in found]

    def identified_rows(self) -> dict[str, Any] | None:
        """A second pass, for each labelled row's group, hashed item, `p` and `correct`."""
        query = self.query
        if not query.item or query.weighted or query.estimated_rows > PAIRED_ROWS:
            return None
        item = values.lasting_hash(values.row_id(query.item))

        def rows(*, numbered: bool) -> str:
            return f"""SELECT {self._group} AS group, {item} AS id, p, position,
                    outcome = {RIGHT} AS correct
                FROM ({query.typed(self.conventions, numbered=numbered)}) WHERE {LABELLED}"""

        # A row that has no id is an item of its own.
        found = self._workspace.arrays(f"""SELECT "group", p, correct,
                coalesce(id, {values.lasting_hash("chr(0) || row_number() OVER ()")}) AS id
            FROM {self._in_order(rows)}""")
        return found if len(found["id"]) else None

    def _in_order(self, rows: Callable[..., str]) -> str:
        return f"({rows(numbered=False)})"

    def _could_be_worse(self) -> str:
        """Ranking every wrong row costs as much as the rest of the scan; most can be ruled out."""
        counts = Counter(row.group for row in self.worst)
        full = [
            group for group, count in counts.most_common(_GROUPS_BOUNDED) if count == WORST_ROWS
        ]
        if not full:
            return "true"
        floor = min(row.confidence for row in self.worst if row.group in full)
        known = ", ".join(f"{group}::UBIGINT" for group in full)
        return f"(p >= '{floor!r}'::DOUBLE OR NOT list_contains([{known}], {self._group}))"

    def _with_repeats(self, rows: str) -> str:
        """Beside each row, how many labelled rows of its group share its item."""
        if not self.conventions.items_repeat:
            return f"SELECT *, 1 AS repeats FROM ({rows})"
        item = f"hash({self._judge}, item_hash)"
        repeated = f"""SELECT {item} AS shared_item, sum(n)::BIGINT AS size FROM ({rows})
            WHERE if({LABELLED}, {self.query.item} IS NOT NULL, false)
            GROUP BY shared_item HAVING size > 1"""
        return f"""SELECT *, coalesce(size, 1) AS repeats
            FROM ({rows}) LEFT JOIN {self._held("repeated", repeated)} ON shared_item = {item}"""

    @cached_property
    def kinds(self) -> list[Kind]:
        # One more than the limit is enough to refuse, however many there are.
        listed = f"""SELECT DISTINCT {self._group} FROM {self._table}
            WHERE problem <> {Problem.BEFORE_WINDOW} LIMIT {limits.GROUPS + 1}"""
        if self._keys and len(self._workspace.rows(listed)) > limits.GROUPS:
            raise CalibrantError(
                f"Splitting by {', '.join(self.query.layout.keys)} makes over the limit of "
                f"{limits.GROUPS:,} groups. Split by a column with fewer values."
            )
        found = self._workspace.rows(f"""
            SELECT {self._group}, [{", ".join(self._keys)}], source, {self.query.voice}, problem,
                outcome, spelling::VARCHAR, form, band, date_order, sum(rows)::BIGINT
            FROM {self._table} GROUP BY ALL ORDER BY ALL""")
        return list(map(Kind._make, found))

    def finds_repeats(self) -> bool:
        if not self.query.item:
            return False
        if self.query.layout.has("count"):
            return True
        sampled, any_twice = self._sample_of_items()
        if any_twice:
            return True
        if self._sampling == 1:
            return False
        # One item with very many rows may have escaped the sample, but leaves it short.
        [(rows,)] = self._workspace.rows(
            f"SELECT coalesce(sum(rows_with_item), 0) FROM {self._table} WHERE {LABELLED}"
        )
        expected = rows / self._sampling
        return bool(expected - sampled > 5 * expected**0.5)

    def _sampled_items(self, sums: str) -> str:
        return f"""SELECT hash(judge, unnest(items)) AS item
            FROM (SELECT {self._judge} AS judge, items FROM {sums})"""

    def _sample_of_items(self) -> tuple[int, bool]:
        """Its size, and whether any item is in it twice."""
        ordered = np.sort(self._workspace.arrays(self._sampled_items(self._table))["item"])
        return len(ordered), bool((ordered[1:] == ordered[:-1]).any())

    def spots(self, *, in_parts: bool) -> dict[str, Any]:
        """Arrays of sums at single confidences, in order of group."""
        # The least value in a grid cell is a real one, on the right side of every bin's edge.
        value = f"min(least) OVER (PARTITION BY {self._group}, spot)" if self._gridded else "spot"
        return self._workspace.arrays(f"""
            SELECT {self._of_part if in_parts else self._group} AS group, {value}
                AS confidence, outcome, rows, weight,
                square * repeats AS variance, unreachable
            FROM {self._table} WHERE spot IS NOT NULL ORDER BY ALL""")

    def lists(self, *, in_parts: bool) -> Iterator[tuple[int, int, int, Floats]]:
        """The confidences kept whole, with their group, outcome and repeats."""
        kept = f"FROM {self._table} WHERE exact IS NOT NULL"
        owner = self._of_part if in_parts else self._group
        heads = self._workspace.rows(f"SELECT {owner}, outcome, repeats, len(exact) {kept}")
        if not heads:
            return
        # One flat array comes back several times faster than an array of lists.
        flat = self._workspace.arrays(f"SELECT unnest(exact) AS p {kept}")["p"]
        start = 0
        for group, outcome, repeats, size in heads:
            yield group, outcome, repeats, flat[start : (start := start + size)]

    def is_approximate(self) -> bool:
        query = f"SELECT bool_or(spot <> least) FROM {self._table}"
        return self._gridded and bool(self._workspace.rows(query)[0][0])

    @cached_property
    def worst(self) -> list[Example]:
        """Each group's most confident wrong rows, the most confident first."""
        found = self._workspace.rows(f"""
            SELECT "group", -example[1], example[2]::VARCHAR, example[3], example[4]
            FROM (
                SELECT "group", unnest(min(example, {WORST_ROWS})) AS example
                FROM (SELECT {self._group} AS "group", unnest(worst) AS example FROM {self._table})
                GROUP BY "group")
            ORDER BY example""")
        return list(map(Example._make, found))

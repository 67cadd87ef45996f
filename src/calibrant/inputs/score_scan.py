"""One pass over a log of scores, which merges like rows, and the queries over what is left."""

from typing import Any

from calibrant.inputs import limits, values
from calibrant.inputs.engines.asking import DISTINCT, where_rows_are
from calibrant.inputs.passes import LONG_LOG
from calibrant.inputs.scale_inference import Scores
from calibrant.inputs.score_rows import ScoreQuery, as_number, is_on, is_usable, selected
from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.workspace import Workspace

_WORST_ROWS, _EXCERPT_CHARACTERS = 10, 80
# With fewer distinct inputs, they are instructions that all rows share, and not items.
_FEWEST_INPUTS = 20
# So many unlabelled rows, sampled by item, show how much they cluster.
_UNLABELLED_SAMPLE = 100_000
# If most of the first scores differ, so many do that merging rows gains nothing.
_TRIAL_ROWS, _MOSTLY = 20_000, 0.7
_NO_ITEMS = "NULL::UBIGINT[]"


def hashing_below(share: float) -> int:
    return min(round(share * 2**64), 2**64 - 1)


class ScoreScan:
    """A `slice` is the hash of a row's key as it is spelt, and a `kind` adds its category."""

    def __init__(self, query: ScoreQuery, workspace: Workspace) -> None:
        self.query, self._workspace, self._has = query, workspace, query.layout.parts.has
        self._keys = ", ".join([*query.layout.parts.key_parts, "dimension"])
        self.item_parts = self._find_item_parts()
        """What tells that two rows are not independent, or that two runs share a row."""
        rows = query.cells.estimated_rows * len(query.layout.dimensions)
        self._sampled = hashing_below(_UNLABELLED_SAMPLE / max(1, rows))
        # A short log's rows stay apart, so that each can be named. Otherwise one stands for all.
        self._is_short = is_short = rows <= LONG_LOG
        hashed = f"""SELECT *, {self._item_hash(is_short)} AS item_hash
            FROM ({query.spread(numbered=is_short)})"""
        merged = self._merge(hashed, apart=is_short or self._has("rater"))
        self._merged = self._kept(f"SELECT * REPLACE (id::VARCHAR AS id) FROM ({merged})")

    def _merge(self, rows: str, *, apart: bool) -> str:
        """A query for `rows`, with those that are alike as one where that leaves few."""
        if not (self._is_short or self._is_continuous()):
            return self._grouped(rows, apart=apart)
        items = f"if({self._lists_item}, [item_hash], NULL)" if self.item_parts else _NO_ITEMS
        fields = selected(self._shared(apart=True))
        return f'SELECT {fields}, 1::BIGINT AS "rows", {items} AS items FROM ({rows})'

    def _grouped(self, rows: str, *, apart: bool) -> str:
        items = f"list(item_hash) FILTER ({self._lists_item})" if self.item_parts else _NO_ITEMS
        return f"""SELECT {selected(self._shared(apart=apart))}, count(*) AS "rows",
            {items} AS items FROM ({rows}) GROUP BY ALL"""

    def _shared(self, *, apart: bool) -> dict[str, str]:
        row = {"id": "min(id)", "source": "0", "position": "NULL::BIGINT"}
        if len(self.query.cells.tables) > 1:
            row["source"] = "coalesce(arg_min(source, id), min(source))"
        if apart:
            row = {name: name for name in row}
        row["excerpt"] = "NULL::VARCHAR"
        if self._is_short and self._has("output"):
            row["excerpt"] = f"left(output::VARCHAR, {_EXCERPT_CHARACTERS})"
        return self.query.likeness | row

    @property
    def _lists_item(self) -> str:
        return f"human_cell IS NOT NULL OR item_hash <= {self._sampled}"

    def _is_continuous(self) -> bool:
        first = self.query.cells.cells(numbered=False, first=_TRIAL_ROWS)
        [(distinct,)] = self._workspace.rows(f"SELECT count(DISTINCT judge_0) FROM ({first})")
        return bool(distinct > _MOSTLY * _TRIAL_ROWS)

    def _find_item_parts(self) -> list[str]:
        parts = ["item"] if self._has("item") else []
        if self._has("input") and not parts:
            first = self.query.cells.cells(numbered=False, first=LONG_LOG)
            tables, enough = self.query.cells.tables, f"LIMIT {_FEWEST_INPUTS}"
            finder = where_rows_are(tables, self._workspace, f"{DISTINCT} {enough}", LONG_LOG)
            inputs = finder.rows(f"SELECT DISTINCT hash(input) FROM ({first}) {enough}")
            parts = ["input"] if len(inputs) == _FEWEST_INPUTS else []
            if not parts and self._has("output"):  # then at least a copy is no new evidence
                return ["output"]
        return [*parts, "id"] if self._has("id") and not self._has("count") else parts

    def _item_hash(self, is_short: bool) -> str:
        """A long log takes DuckDB's own hash, which halves the time of its scan. If that changes
        with DuckDB's version, two runs merely go unpaired."""
        if not self.item_parts:
            return "0"
        own = ["concat(input, output)"] if "output" in self.item_parts else self.item_parts
        texts = [*map(values.row_id, own), "position::VARCHAR", "uuid()::VARCHAR"]
        item = f"coalesce({', '.join(texts)})"
        return values.lasting_hash(item) if is_short else f"hash({item})"

    def _kept(self, query: str) -> str:
        name = self._workspace.fresh_name("scores")
        self._workspace.run(f"CREATE TEMP TABLE {name} AS {query}")
        return name

    def parse(self, scale: ScoreScale | None) -> None:
        """Before any other query; and again once the scale is known, which lets "4/5" be read."""
        self._values: dict[str, Scores] = {}
        read = "judge_cell, human_cell, count_cell, label_probability_cell"
        self._parsed = self._kept(f"""
            SELECT * EXCLUDE (items, {read}), "rows" * coalesce("each", 1) AS n,
                hash({self._keys}) AS slice, hash({self._keys}, category_cell) AS kind
            FROM ({self.query.parsed(f"SELECT *, rowid AS entry FROM {self._merged}", scale)})""")

    def kinds(self) -> list[tuple[Any, ...]]:
        """Each kind's hash, slice, rows, stated scale, category, key and dimension."""
        return self._workspace.rows(f"""
            SELECT kind, slice, sum(n)::BIGINT, scale_cell, category_cell, {self._keys}
            FROM {self._parsed} GROUP BY ALL LIMIT {limits.SCORE_KINDS + 1}""")

    def values(self, side: str) -> Scores:
        """Enough to tell the scale by: a score between two hundredths counts as halfway."""
        if side not in self._values:
            halfway = f"(floor({side} * 100) + ceil({side} * 100)) / 200"
            found = self._workspace.arrays(f"""
                SELECT if(abs({side}) <= 100, {halfway}, {side}) AS score, sum(n)::DOUBLE AS n
                FROM {self._parsed} WHERE {side} IS NOT NULL GROUP BY ALL""")
            self._values[side] = found["score"], found["n"]
        return self._values[side]

    def _usable(self, scale: ScoreScale, *, labelled: bool) -> str:
        scores = ", ".join(f"{as_number(side, scale)} AS {side}" for side in ("judge", "human"))
        which = f"(human IS NOT NULL) = {labelled} AND {is_usable(scale)} AND n > 0"
        return f"(SELECT * REPLACE ({scores}) FROM (FROM {self._parsed} WHERE {which}))"

    def labelled(self, scale: ScoreScale) -> dict[str, Any]:
        """An `entry` is the place of its rows' hashes in `items`."""
        return self._workspace.arrays(f"""
            SELECT entry, kind, judge, human, 1 / chance AS weight, n::DOUBLE AS n, "rows",
                coalesce(output_cell::DOUBLE, 'nan') AS length
            FROM {self._usable(scale, labelled=True)}""")

    def items(self) -> tuple[Any, Any]:
        """The hashes of each entry's items, one entry after another, and how many each has."""
        sizes = f"SELECT coalesce(len(items), 0) AS size FROM {self._merged}"
        hashes = f"SELECT unnest(items) AS item FROM {self._merged}"
        return self._workspace.arrays(hashes)["item"], self._workspace.arrays(sizes)["size"]

    def unlabelled(self, scale: ScoreScale) -> dict[str, Any]:
        return self._workspace.arrays(f"""SELECT kind, judge, sum(n)::DOUBLE AS n
            FROM {self._usable(scale, labelled=False)} GROUP BY ALL""")

    def unscored_labels(self, scale: ScoreScale) -> dict[str, Any]:
        return self._workspace.arrays(f"""
            SELECT kind, {as_number("human", scale)} AS human, sum(n)::DOUBLE AS n
            FROM {self._parsed} WHERE {is_on("human", scale)} AND NOT ({is_usable(scale)})
            GROUP BY ALL""")

    def design_effects(self, scale: ScoreScale) -> list[tuple[Any, ...]]:
        """For each slice: the variance of its unlabelled mean by item, over that by row."""
        rows = f"""SELECT slice, judge, "each" AS n, unnest(items) AS item
            FROM {self._usable(scale, labelled=False)}
            JOIN {self._merged} AS m ON entry = m.rowid"""
        return self._workspace.rows(f"""
            SELECT slice, sum(by_item ** 2) / sum(by_row) FROM (
                SELECT slice, sum(n * away) AS by_item, sum(n * away * away) AS by_row FROM (
                    SELECT *, judge - sum(n * judge) OVER own / sum(n) OVER own AS away
                    FROM ({rows}) WHERE item <= {self._sampled}
                    WINDOW own AS (PARTITION BY slice))
                GROUP BY slice, item)
            GROUP BY slice HAVING sum(by_row) > 1e-9""")

    def ratings(self, scale: ScoreScale) -> list[tuple[Any, ...]]:
        """Each slice, text of several people's scores, judge's score, and count."""
        rows = self._usable(scale, labelled=True)
        if not self.query.layout.ratings:
            if not (self._has("rater") and self._has("id")):
                return []
            rows = f"""(SELECT slice, avg(judge) AS judge, 1 AS n,
                string_agg(repeat(human || ' ', "rows"), '' ORDER BY human) AS ratings
                FROM {rows} GROUP BY slice, id)"""
        return self._workspace.rows(
            f"SELECT slice, ratings, judge, sum(n)::BIGINT FROM {rows} GROUP BY ALL"
        )

    def worst(self, scale: ScoreScale) -> list[tuple[Any, ...]]:
        """For each slice, the rows with the largest errors, inflation first."""
        row = "(judge, human, id, category_cell, source, position, excerpt)"
        tie = "if(id IS NULL, coalesce(1 / position, 0), hash(id) / 2 ** 64)"
        rank = f"abs(judge - human) + sign(judge - human) * 1e-6 + {tie} * 1e-7"
        # Several raters' rows share an id.
        return self._workspace.rows(f"""
            SELECT slice, max_by({row}, ({rank}, -position), {_WORST_ROWS})
            FROM {self._usable(scale, labelled=True)} WHERE judge <> human GROUP BY slice""")

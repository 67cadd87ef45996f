"""A second pass over a log, for the few rows that a person is to read whole."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from hashlib import md5
from operator import itemgetter
from typing import Any, Generic, TypeVar

from calibrant.inputs import values
from calibrant.inputs.engines.table import engine_of
from calibrant.inputs.names import LINK, nested_column
from calibrant.inputs.records import as_text, cell_at
from calibrant.inputs.rows import Problem, RowQuery
from calibrant.inputs.scan import Scan
from calibrant.inputs.score_layout import INPUT, OUTPUT
from calibrant.inputs.score_rows import ScoreQuery, as_number, is_usable, selected
from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.values import RIGHT, WRONG
from calibrant.inputs.workspace import Workspace
from calibrant.stats.estimate import TOLERANCE

Pool = TypeVar("Pool", bound=Hashable)
_Draws = dict[int, tuple[int, list[Any]]]
"""For each group's hash: how many distinct rows it has, and the first of them."""

_TO_READ = {"input": INPUT, "output": OUTPUT, "link": LINK}
# So much of a response tells apart the rows that share an id.
_TELLING = 64
# Only about this many rows are kept whole while the lowest lots are found.
_CONTENDERS = 20_000
_PAST_ALL_LOTS = "g"
_BESIDE = {
    "reference": ("reference", "expected_output"),
    "answer": ("prediction", "answer"),
    "category": ("category",),
    "judge_score": ("judge_score",),
    "judge_scale": ("judge_scale",),
}


@dataclass(frozen=True, slots=True)
class PickedRow:
    cells: dict[str, str]
    """Its id, texts and link, as far as it has them."""
    value: float
    """Its confidence, or the judge's score."""
    label: float | None


@dataclass(frozen=True)
class Picks(Generic[Pool]):
    rows: dict[Pool, list[PickedRow]]
    among: dict[Pool, int]


def lot(row_id: str, response: str | None) -> str:
    """The rows with the lowest lots are a random sample, and the same one in every rerun."""
    text = row_id + (response or "")[:_TELLING]
    return md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()


def shown_cells(row: Mapping[str, Any]) -> dict[str, str]:
    """Of a row in memory, what `Picker` would give."""
    names = {"id": ("id",)} | _TO_READ | _BESIDE
    found = {part: (as_text(cell_at(row, name)) for name in usual) for part, usual in names.items()}
    return {
        part: cell for part, cells in found.items() if (cell := next(filter(None, cells), None))
    }


class Picker:
    def __init__(self, query: RowQuery, workspace: Workspace) -> None:
        columns = [
            {
                f"shown_{part}": c
                for part, names in (_TO_READ | _BESIDE).items()
                if (c := nested_column(table, names))
            }
            | parts
            for table, parts in zip(query.tables, query.layout.columns, strict=True)
        ]
        layout = replace(query.layout, columns=columns)
        self._query, self._workspace = replace(query, layout=layout), workspace
        self._shown = [part for part in (*_TO_READ, *_BESIDE) if layout.has(f"shown_{part}")]
        is_aggregated = layout.has("count") or engine_of(query.tables) is not None
        self.has_text = not is_aggregated and any(part in _TO_READ for part in self._shown)
        self.has_names = self.has_text or (not is_aggregated and layout.has("id"))

    def accepted(
        self, scan: Scan, thresholds: Mapping[int, tuple[Pool, float]], size: int
    ) -> Picks[Pool]:
        """Random rows at or over their group's threshold. Groups go by the scan's hashes."""
        floors = {group: t - TOLERANCE * min(1, 1 - t) for group, (_, t) in thresholds.items()}
        listed = ", ".join(f"({g}::UBIGINT, '{floor!r}'::DOUBLE)" for g, floor in floors.items())
        rows = f"""FROM ({self._predictions(scan)}) JOIN (VALUES {listed}) AS t(owner, floor)
            USING (owner) WHERE value >= floor"""
        return self._sample(rows, {g: pool for g, (pool, _) in thresholds.items()}, size)

    def most_confidently_wrong(
        self, scan: Scan, pools: Mapping[int, Pool], size: int
    ) -> Picks[Pool]:
        found = self._workspace.rows(f"""
            SELECT owner, count(*), min_by({self._whole}, (-value, lot), {size})
            FROM ({self._predictions(scan)}) WHERE known = 0 GROUP BY owner""")
        draws = {owner: (count, picked) for owner, count, picked in found}
        return self._pooled(draws, pools, size, lambda row: (-row[2], row[0]))

    def scores(
        self, query: ScoreQuery, scale: ScoreScale, pools: Mapping[int, Pool], size: int
    ) -> Picks[Pool]:
        """Random usable rows, by their first score. Groups go by the hashes of their slices."""
        query = replace(query, cells=self._query)
        own = ", ".join(["id", *(f"shown_{part}" for part in self._shown)])
        alike = f"SELECT {own}, {selected(query.likeness)} FROM ({query.spread(numbered=False)})"
        keys = ", ".join([*query.layout.parts.key_parts, "dimension"])
        rows = f"""SELECT *, hash({keys}) AS owner, {as_number("judge", scale)} AS value,
                {as_number("human", scale)} AS known, {self._lot} AS lot
            FROM ({query.parsed(alike, scale)}) WHERE dimension = 0 AND {is_usable(scale)}"""
        return self._sample(rows, pools, size)

    def _predictions(self, scan: Scan) -> str:
        keys = ", ".join(["0", *self._query.layout.key_parts])
        return f"""SELECT *, hash({keys}) AS owner, p AS value, {self._lot} AS lot,
                CASE outcome WHEN {RIGHT} THEN 1 WHEN {WRONG} THEN 0 END AS known
            FROM ({self._query.typed(scan.conventions, numbered=False)})
            WHERE problem = {Problem.NONE}"""

    @property
    def _lot(self) -> str:
        whole = ", ".join(["''", *(f"shown_{part}::VARCHAR" for part in self._shown)])
        start = f"left(shown_output::VARCHAR, {_TELLING})" if "output" in self._shown else "''"
        return f"md5(coalesce({values.row_id('id')} || coalesce({start}, ''), concat({whole})))"

    @property
    def _whole(self) -> str:
        cells = ", ".join([values.row_id("id"), *(f"shown_{p}::VARCHAR" for p in self._shown)])
        return f"(lot, [{cells}], value, known)"

    def _sample(self, rows: str, pools: Mapping[int, Pool], size: int) -> Picks[Pool]:
        """Copies of a row share a lot and are drawn as one, since one review covers them all."""
        share = _CONTENDERS / max(1, self._query.estimated_rows)
        draws = self._draws(
            rows, f"{int(share * 16**8):08x}" if share < 1 else _PAST_ALL_LOTS, size
        )
        in_hand = Counter[Pool]()
        for owner in draws.keys() & pools.keys():
            in_hand[pools[owner]] += len(draws[owner][1])
        short = [owner for owner in draws.keys() & pools.keys() if in_hand[pools[owner]] < size]
        if short and share < 1:
            owners = ", ".join(f"{owner}::UBIGINT" for owner in short)
            draws |= self._draws(f"FROM ({rows}) WHERE owner IN ({owners})", _PAST_ALL_LOTS, size)
        return self._pooled(draws, pools, size, itemgetter(0))

    def _draws(self, rows: str, cut: str, size: int) -> _Draws:
        lots = f"""SELECT owner, if(lot < '{cut}', lot, NULL) AS low, count(*) AS n,
            min(CASE WHEN lot < '{cut}' THEN {self._whole} END) AS whole
            FROM ({rows}) GROUP BY ALL"""
        found = self._workspace.rows(f"""
            SELECT owner, sum(n) * coalesce(count(low) / sum(n) FILTER (low IS NOT NULL), 1),
                min_by(whole, low, {size})
            FROM ({lots}) GROUP BY owner""")
        return {owner: (round(count), picked or []) for owner, count, picked in found}

    def _pooled(
        self, draws: _Draws, pools: Mapping[int, Pool], size: int, rank: Callable[[Any], Any]
    ) -> Picks[Pool]:
        by_lot: dict[Pool, dict[str, Any]] = defaultdict(dict)
        among = Counter[Pool]()
        for owner in sorted(draws.keys() & pools.keys()):
            count, picked = draws[owner]
            by_lot[pools[owner]] |= {row[0]: row for row in picked}
            among[pools[owner]] += count
        first = {pool: sorted(own.values(), key=rank)[:size] for pool, own in by_lot.items()}
        return Picks(
            {pool: [self._row(*row[1:]) for row in own] for pool, own in first.items()}, among
        )

    def _row(self, cells: list[str | None], value: float, label: float | None) -> PickedRow:
        named = zip(("id", *self._shown), cells, strict=True)
        return PickedRow({part: cell for part, cell in named if cell}, float(value), label)

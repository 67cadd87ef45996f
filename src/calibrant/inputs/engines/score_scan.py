"""A scan of scores in an engine: labelled rows come back whole, and the others as a tally."""

from calibrant.errors import CalibrantError
from calibrant.inputs.engines.asking import ADDED, where_rows_are
from calibrant.inputs.engines.table import Step, engine_of
from calibrant.inputs.score_scan import ScoreScan

LABELLED_ROWS = 2_000_000
"""The most that come back one by one, as they do if the log names its items."""


class EngineScoreScan(ScoreScan):
    def _merge(self, rows: str, *, apart: bool) -> str:
        engine = engine_of(self.query.cells.tables)
        assert engine
        most = engine.estimated_rows * len(self.query.layout.dimensions)
        if (self.item_parts or self._has("rater")) and most > LABELLED_ROWS:
            self._refuse_too_many_labels(rows, engine.kind)

        # No figure reads these on an unlabelled row, and they would keep it from being merged.
        optional = filter(self._has, ("output", "label_probability"))
        own = ("id", "position", "human_cell", *optional, *self.query.layout.ratings)
        blanked = ", ".join(f"if(is_labelled, {part}, NULL) AS {part}" for part in own)
        rows = f"""SELECT * REPLACE ({blanked})
            FROM (SELECT *, {self._is_labelled} AS is_labelled FROM ({rows}))"""
        again = f"""SELECT * REPLACE ({"id" if apart else "min(id)"} AS id,
            sum("rows")::BIGINT AS "rows", flatten(list(items)) AS items) FROM piece GROUP BY ALL"""
        alike = f"hash({', '.join(self.query.likeness)}, position{', id' if apart else ''})"
        in_pieces = self._grouped(rows, apart=apart)
        return f"FROM {engine.reduced(in_pieces, Step(again, by=alike), Step(again))}"

    @property
    def _is_labelled(self) -> str:
        return f"{self.query.score_of('human', None)} IS NOT NULL"

    def _refuse_too_many_labels(self, rows: str, kind: str) -> None:
        engine = where_rows_are(self.query.cells.tables, self._workspace, ADDED)
        # Counting filled cells reads few columns, and settles it for most logs.
        [table], [parts] = self.query.cells.tables, self.query.layout.parts.columns
        humans = {part: name for part, name in parts.items() if part.startswith("human_")}
        filled = " + ".join(f"count({part})" for part in humans)
        cells = table.select(humans, numbered=False)
        if engine.rows(f"SELECT {filled} FROM ({cells})")[0][0] <= LABELLED_ROWS:
            return
        [(labelled,)] = engine.rows(f"SELECT count(*) FROM ({rows}) WHERE {self._is_labelled}")
        if labelled > LABELLED_ROWS:
            raise CalibrantError(
                f"This {kind} has {labelled:,} human scores, over the limit of {LABELLED_ROWS:,} "
                "for a log that names its rows or items. Take a random sample of the items."
            )

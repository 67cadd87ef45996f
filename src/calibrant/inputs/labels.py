"""Joining labels that are kept in a file of their own."""

from calibrant.errors import CalibrantError
from calibrant.inputs import values
from calibrant.inputs.layout import ID, JUDGE, Columns, Layout, outcome_column
from calibrant.inputs.names import find_column, first_column
from calibrant.inputs.table import Table
from calibrant.inputs.workspace import Workspace


class LabelJoin:
    """By id where both sides have one (and by judge, where both name it); else by position."""

    def __init__(self, table: Table, named: Columns, layout: Layout, workspace: Workspace) -> None:
        self.table, self._workspace = table, workspace
        if table.columns == ("value",):
            self.columns = {"label" if named.label else "correct": "value"}
        else:
            self.columns = outcome_column(table, named)
        self.part = next(iter(self.columns))
        self._on: list[str] = []
        id_column = find_column(table, named.id or ID)
        if id_column and all("id" in columns for columns in layout.columns):
            self.columns["id"] = id_column
            self._on.append("id")
            judge = first_column(table, JUDGE)
            if layout.has_judge and judge and judge not in self.columns.values():
                self.columns["key_0"] = judge
                self._on.append("key_0")
        self.unmatched = 0

    @property
    def description(self) -> str:
        how = ("position", "id", "id and judge")[len(self._on)]
        spare = f"; {self.unmatched:,} match no prediction" if self.unmatched else ""
        return f"from {self.table.name or 'a second table'}, joined by {how}{spare}"

    def attach(self, predictions: str) -> str:
        """A query for the `predictions` with their labels."""
        labels = self.table.select(self.columns, numbered=False)
        return f"""SELECT predictions.* EXCLUDE (join_key), labels.{self.part}
            FROM ({self._keyed(predictions)}) AS predictions
            LEFT JOIN ({self._keyed(labels)}) AS labels USING (join_key)"""

    def check(self, predictions: str, tables: list[Table]) -> None:
        """Refuse a join that could give a row the wrong label."""
        labels = self.table.select(self.columns, numbered=False)
        [(rows, labelled, matched, twice_in_rows, twice_in_labels)] = self._workspace.rows(f"""
            WITH predictions AS ({self._counted(predictions)}), labels AS ({self._counted(labels)})
            SELECT coalesce(sum(predictions.n), 0), coalesce(sum(labels.n), 0),
                count(*) FILTER (predictions.n > 0 AND labels.n > 0),
                min(join_key::VARCHAR) FILTER (predictions.n > 1),
                min(join_key::VARCHAR) FILTER (labels.n > 1)
            FROM predictions FULL JOIN labels USING (join_key)""")
        for where, repeated in (("predictions", twice_in_rows), ("labels", twice_in_labels)):
            if repeated is not None:
                raise CalibrantError(
                    f"The id '{repeated[:80]}' is repeated in the {where}, so the labels cannot "
                    "be joined by id. Give each row an id of its own."
                )
        for table in [self.table] if self._on else [self.table, *tables]:
            for issue in table.malformed():
                raise CalibrantError(
                    f"Cannot join labels: {issue.file}, {issue.place}: {issue.reason}."
                )
        if not self._on and rows != labelled:
            raise CalibrantError(
                f"The lengths differ: {rows:,} predictions and {labelled:,} labels. "
                "Without an id in both, they are joined by position."
            )
        if not matched:
            raise CalibrantError(f"No id in {self.table.label} matches the id of a prediction.")
        self.unmatched = labelled - matched

    def _keyed(self, query: str) -> str:
        key = "row_number() OVER ()"
        if self._on:
            # A spreadsheet or a frame with gaps writes the id 12 as 12.0.
            key = r"nullif(regexp_replace(trim(id::VARCHAR), '^(\d+)\.0$', '\1'), '')"
        if "key_0" in self._on:
            key += f" || ' of ' || {values.word('key_0')}"
        return f"SELECT *, {key} AS join_key FROM ({query})"

    def _counted(self, query: str) -> str:
        return f"SELECT join_key, count(*) AS n FROM ({self._keyed(query)}) GROUP BY join_key"

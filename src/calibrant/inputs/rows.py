"""The query that turns a log's cells into typed rows, each usable or marked with its problem."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from calibrant.inputs import times, values
from calibrant.inputs.labels import LabelJoin
from calibrant.inputs.layout import Layout
from calibrant.inputs.quoting import literal
from calibrant.inputs.scale import PERCENT, UNIT, Band, Scale, band_of
from calibrant.inputs.table import CellType, Table
from calibrant.inputs.values import RIGHT, UNLABELLED, UNREADABLE, WRONG
from calibrant.stats.estimate import TOLERANCE


class Problem(IntEnum):
    NONE = 0
    BEFORE_WINDOW = 1
    """Not a fault: the row is older than `--since`."""
    BAD_COUNT = 2
    BAD_TIME = 3
    NO_CONFIDENCE = 4
    NOT_A_NUMBER = 5
    AMBIGUOUS_SCALE = 6
    OUT_OF_RANGE = 7
    BAD_OUTCOME = 8
    BAD_PROBABILITY = 9


class Form(IntEnum):
    PLAIN = 0
    DECIMAL_COMMA = 1
    PERCENT_SIGN = 2


@dataclass(frozen=True)
class Conventions:
    """What can be known about a log only by reading it."""

    scale: Scale = UNIT
    other_scales: dict[int, Scale] = field(default_factory=dict)
    """For each `voice` that differs."""
    day_first: bool = False
    items_repeat: bool = False
    by_seed: bool = False
    """Whether the log holds a few runs, told apart by their seeds."""


@dataclass(frozen=True)
class RowQuery:
    tables: list[Table]
    layout: Layout
    labels: LabelJoin | None
    since: datetime | None
    correct_is_count: bool = False
    """With `--count`: the correct column holds how many of the rows were right."""
    folds: int = 0

    @property
    def estimated_rows(self) -> int:
        return sum(table.estimated_rows for table in self.tables)

    @property
    def item(self) -> str | None:
        """What repeats are told by. Two rows with one id are the same item, unless aggregated."""
        has_id = self.layout.has("id") and not self.layout.has("count")
        if self.layout.has("item"):
            return "coalesce(item::VARCHAR, id::VARCHAR)" if has_id else "item"
        return "id" if has_id else None

    @property
    def voice(self) -> str:
        """One judge in one file, which keeps to one scale."""
        return f"hash(source, {'key_0' if self.layout.has_judge else 0})"

    @property
    def weighted(self) -> bool:
        return self.layout.has("count") or self.layout.has("label_probability")

    def type_of(self, part: str) -> CellType:
        """Several files' cells are made text, as are labels that are joined on."""
        columns = self.layout.columns[0]
        if len(self.tables) > 1 or part not in columns or part in self.layout.from_labels:
            return "other"
        return self.tables[0].type_of(columns[part])

    def cells(self, *, numbered: bool, first: int | None = None) -> str:
        """Every table's cells as they are, under the names of their parts."""
        parts = dict.fromkeys(
            ["id", *(part for columns in self.layout.columns for part in columns)]
        )
        selects = []
        for source, (table, columns) in enumerate(
            zip(self.tables, self.layout.columns, strict=True)
        ):
            fields = [f"{source} AS source", "position"]
            for part in parts:
                cell = part if part in columns else "NULL::VARCHAR"
                # Files may give a column different types; keys are always text.
                as_text = len(self.tables) > 1 or part.startswith("key_")
                fields.append(f"{values.text(cell) if as_text else cell} AS {part}")
            if self.layout.file_key:
                fields.append(f"{literal(table.name or '')} AS {self.layout.file_key}")
            select = table.select(columns, numbered=numbered)
            selects.append(f"SELECT {', '.join(fields)} FROM ({select})")
        return _union(selects) + (f" LIMIT {first}" if first else "")

    def joined_cells(self, *, numbered: bool, first: int | None = None) -> str:
        cells = self.cells(numbered=numbered, first=first)
        return self.labels.attach(cells) if self.labels else cells

    def typed(self, conventions: Conventions, *, numbered: bool, first: int | None = None) -> str:
        """The cells, and beside them: `p`, `outcome`, `n`, `chance` and `problem`."""
        has = self.layout.has
        cells = self.joined_cells(numbered=numbered, first=first)
        if has("prediction"):
            guess, truth = values.as_class("prediction"), values.as_class("label")
            cells = f"SELECT *, {guess} AS guess, {truth} AS truth FROM ({cells})"
        moment, order = "NULL", str(times.NO_ORDER)
        if self.since:
            moment = times.epoch_seconds("time", day_first=conventions.day_first)
            order = times.date_order("time")
        parsed = f"""SELECT *, {values.plain_number("confidence")} AS plain, {self._outcomes()},
            {values.probability("label_probability") if has("label_probability") else 1} AS chance,
            {moment} AS moment, {order} AS date_order FROM ({cells})"""
        scaled = self._scaled(parsed, conventions)
        return f"""SELECT *, CASE WHEN unit <= 0 THEN 0 WHEN unit > 1 THEN 1 ELSE unit END AS p,
            {self._problem()} AS problem FROM ({scaled})"""

    def _scaled(self, parsed: str, conventions: Conventions) -> str:
        """Adds the confidence as a `number`, its `form` and `band`, and on 0 to 1, `unit`."""
        unit, band = self._unit(conventions), band_of("number")
        if self.type_of("confidence") == "number":
            numbers = f"SELECT *, plain AS number, {Form.PLAIN} AS form FROM ({parsed})"
            return f"SELECT *, {unit} AS unit, {band} AS band FROM ({numbers})"
        numbers = f"""SELECT *, coalesce(plain, {values.written_number("confidence")}) AS number,
            CASE WHEN plain IS NOT NULL THEN {Form.PLAIN}
                WHEN {values.has_percent_sign("confidence")} THEN {Form.PERCENT_SIGN}
                WHEN contains({values.text("confidence")}, ',') THEN {Form.DECIMAL_COMMA}
                ELSE {Form.PLAIN} END AS form FROM ({parsed})"""
        return f"""SELECT *,
            if(form = {Form.PERCENT_SIGN}, {PERCENT.to_unit("number")}, {unit}) AS unit,
            if(form = {Form.PERCENT_SIGN} AND number IS NOT NULL, {Band.PERCENT_SIGN}, {band})
                AS band FROM ({numbers})"""

    def _outcomes(self) -> str:
        n = values.count("count") if self.layout.has("count") else "1"
        if self.correct_is_count:
            # Each row becomes two: its right answers and its wrong ones.
            right = values.count("correct")
            fits = f"{right} <= {n}"
            otherwise = f"if({values.is_blank('correct')}, {UNLABELLED}, {UNREADABLE})"
            return f"""unnest(if({fits}, [{RIGHT}, {WRONG}], [{otherwise}])) AS outcome,
                unnest(if({fits}, [{right}, {n} - {right}], [{n}])) AS n"""
        if self.layout.has("prediction"):
            return f"{values.agreement('guess', 'truth')} AS outcome, {n} AS n"
        read = values.outcome if self.type_of("correct") == "other" else values.outcome_of_number
        outcome = read("correct") if self.layout.has("correct") else UNLABELLED
        return f"{outcome} AS outcome, {n} AS n"

    def _unit(self, conventions: Conventions) -> str:
        usual = conventions.scale.to_unit("number")
        if not conventions.other_scales:
            return usual
        cases = ""
        for scale in dict.fromkeys(conventions.other_scales.values()):
            voices = (voice for voice, other in conventions.other_scales.items() if other == scale)
            listed = ", ".join(f"{voice}::UBIGINT" for voice in voices)
            cases += f" WHEN {self.voice} IN ({listed}) THEN {scale.to_unit('number')}"
        return f"CASE {cases} ELSE {usual} END"

    def _problem(self) -> str:
        checks = []
        if self.since:
            checks.append((f"moment < {self.since.timestamp()!r}", Problem.BEFORE_WINDOW))
        if self.layout.has("count"):
            checks.append(("n IS NULL", Problem.BAD_COUNT))
        if self.since:
            checks.append(("moment IS NULL", Problem.BAD_TIME))
        if self.layout.has("label_probability"):
            # A row without a label needs no chance of one.
            bad = f"outcome <> {UNLABELLED} AND NOT coalesce(chance BETWEEN 1e-12 AND 1, false)"
            checks.append((bad, Problem.BAD_PROBABILITY))
        in_range = f"unit > {-TOLERANCE!r} AND unit < {1 + TOLERANCE!r}"
        is_number = self.type_of("confidence") == "number"
        is_blank = "confidence IS NULL" if is_number else values.is_blank("confidence")
        checks += [
            (f"{in_range} AND outcome <> {UNREADABLE}", Problem.NONE),
            (in_range, Problem.BAD_OUTCOME),
            (is_blank, Problem.NO_CONFIDENCE),
            ("number IS NULL OR isnan(number)", Problem.NOT_A_NUMBER),
            ("unit IS NULL", Problem.AMBIGUOUS_SCALE),
        ]
        cases = " ".join(f"WHEN {condition} THEN {problem}" for condition, problem in checks)
        return f"CASE {cases} ELSE {Problem.OUT_OF_RANGE} END"


def _union(selects: list[str]) -> str:
    """Nested in halves, because the parser limits depth."""
    if len(selects) <= 50:
        return " UNION ALL ".join(selects)
    half = len(selects) // 2
    return f"({_union(selects[:half])}) UNION ALL ({_union(selects[half:])})"

"""The SQL that turns a log's cells into scores, and says what is wrong with those it cannot use."""

from dataclasses import dataclass

from calibrant.inputs import times, values
from calibrant.inputs.rows import RowQuery
from calibrant.inputs.score_layout import CATEGORY, ScoreLayout
from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.values import RIGHT, UNLABELLED, WRONG

# Lengths are kept in steps of about a tenth, so that like rows can be merged.
_LENGTH_STEPS = 10


def score(cell: str, scale: ScoreScale | None) -> str:
    """NULL if blank, NaN if unreadable, and +inf or -inf for the words for pass and fail."""
    text = values.text(cell)
    plain, written = values.plain_number(cell), text
    if scale and not scale.is_pass_fail:
        written = f"regexp_replace({text}, '\\s*/\\s*{scale.high}\\s*$', '')"
    return f"""CASE WHEN {cell} IS NULL THEN NULL
        WHEN isfinite({plain}) AND typeof({cell}) <> 'BOOLEAN' THEN {plain}
        WHEN isnan({plain}) THEN NULL
        ELSE CASE {values.outcome(cell)}
            WHEN {UNLABELLED} THEN NULL
            WHEN {RIGHT} THEN coalesce({values.written_number(text)}, 'inf')
            WHEN {WRONG} THEN coalesce({values.written_number(text)}, '-inf')
            ELSE coalesce(if({plain} IS NULL, {values.written_number(written)}, NULL), 'nan')
        END END"""


def as_number(column: str, scale: ScoreScale) -> str:
    return f"if(isinf({column}), ({column} > 0)::DOUBLE, {column})" if scale.is_0_to_1 else column


def is_on(column: str, scale: ScoreScale) -> str:
    if scale.is_pass_fail:
        return f"coalesce({column} IN (0, 1) OR isinf({column}), false)"
    # People may say pass or fail of what a judge grades. Among grades, "failed" is a failed call.
    is_word = f"isinf({column})" if scale.is_0_to_1 and column == "human" else "false"
    return f"coalesce({column} BETWEEN {scale.low} AND {scale.high} OR {is_word}, false)"


@dataclass(frozen=True)
class ScoreQuery:
    cells: RowQuery
    layout: ScoreLayout
    day_first: bool = False

    def spread(self, *, numbered: bool) -> str:
        """The cells of the rows in the window, once for each dimension, and still as they were."""
        count, since = len(self.layout.dimensions), self.cells.since

        def each(side: str) -> str:
            cells = ", ".join(f"{side}_{at}::VARCHAR" for at in range(count))
            return f"{side}_0" if count == 1 else f"unnest([{cells}])"

        moment = times.epoch_seconds("time", day_first=self.day_first) if since else "0"
        rows = f"""SELECT *, {each("judge")} AS judge_cell, {each("human")} AS human_cell,
            {"0" if count == 1 else f"unnest(range({count}))"} AS dimension, {moment} AS moment
            FROM ({self.cells.joined_cells(numbered=numbered)})"""
        return (
            f"FROM ({rows}) WHERE NOT coalesce(moment < {since.timestamp()!r}, false)"
            if since
            else rows
        )

    @property
    def likeness(self) -> dict[str, str]:
        """Over `spread`: all that rows must share to be merged. Few rows are then left to parse."""
        has, ratings = self.layout.parts.has, ", ".join(map(values.text, self.layout.ratings))
        optional = {
            CATEGORY: values.text(CATEGORY),
            "count": "count",
            "label_probability": "label_probability",
            "output": f"round({_LENGTH_STEPS} * ln(1 + length(output::VARCHAR)))",
            "scale": values.text("scale"),
        }
        return {
            **{
                name: name
                for name in (*self.layout.parts.key_parts, "dimension", "judge_cell", "human_cell")
            },
            **{
                f"{part}_cell": sql if has(part) else "NULL::VARCHAR"
                for part, sql in optional.items()
            },
            "ratings": f"if(dimension = 0, concat_ws(' ', {ratings}), NULL)"
            if ratings
            else "NULL::VARCHAR",
            "is_dated": "moment IS NOT NULL",
        }

    def score_of(self, side: str, scale: ScoreScale | None) -> str:
        cell = f"{side}_cell"
        if len(self.layout.dimensions) > 1 or self.cells.type_of(f"{side}_0") != "number":
            return score(cell, scale)
        number = f"{cell}::DOUBLE"
        return f"CASE WHEN isfinite({number}) THEN {number} WHEN isinf({number}) THEN 'nan' END"

    def parsed(self, rows: str, scale: ScoreScale | None) -> str:
        """Adds `judge`, `human`, `chance` and the count, `each`, to rows with the `likeness`."""
        has = self.layout.parts.has
        each = values.count("count_cell") if has("count") else "1"
        chance = values.probability("label_probability_cell") if has("label_probability") else "1"
        return f"""SELECT *, {self.score_of("judge", scale)} AS judge,
            {self.score_of("human", scale)} AS human,
            {each} AS "each", {chance} AS chance FROM ({rows})"""


def faults(scale: ScoreScale) -> dict[str, tuple[str, str | None]]:
    """For each reason to leave a row out: its condition, and whose cell shows it."""
    bad_chance = "human IS NOT NULL AND NOT coalesce(chance BETWEEN 1e-12 AND 1, false)"
    return {
        "the count is not a whole number": ('"each" IS NULL', None),
        "the time is missing or unreadable": ("NOT is_dated", None),
        "the judge's score is missing": ("judge IS NULL", "judge"),
        f"the judge's score is not on the scale {scale}": (f"NOT {is_on('judge', scale)}", "judge"),
        f"the human score is not on the scale {scale}": (
            f"human IS NOT NULL AND NOT {is_on('human', scale)}",
            "human",
        ),
        "the label probability is not in (0, 1]": (bad_chance, None),
    }


def is_usable(scale: ScoreScale) -> str:
    return " AND ".join(f"NOT ({condition})" for condition, _ in faults(scale).values())


def selected(fields: dict[str, str]) -> str:
    return ", ".join(f"{expression} AS {name}" for name, expression in fields.items())

"""The one aggregate that reduces typed rows to sums."""

from calibrant.inputs.rows import Problem, RowQuery
from calibrant.inputs.values import RIGHT, WRONG

WORST_ROWS = 10
# Grouping by one packed number is much faster than by seven. Each has its shift and width in bits.
_TRAITS = {
    "problem": (0, 4),
    "outcome": (4, 2),
    "form": (6, 2),
    "band": (8, 3),
    "date_order": (11, 2),
    "source": (13, 11),
    "repeats": (24, 38),
}

_USABLE = f"problem = {Problem.NONE}"
# Rows with a confidence that a threshold would act on, whatever their label.
PLACED = f"problem IN ({Problem.NONE}, {Problem.BAD_OUTCOME})"
LABELLED = f"{_USABLE} AND outcome IN ({RIGHT}, {WRONG})"
_IS_ROUND = "floor(p * 1e4 + 0.5) / 1e4 = p"
# Steps of 0.0001, and three significant digits of the distance to 0 or 1 where that is finer.
_GRID_STEP = "least(1e-4, 10 ** (floor(log10(least(p, 1 - p))) - 2))"


def sums_query(
    query: RowQuery, rows: str, *, gridded: bool, sampling: int, part: str, contender: str
) -> str:
    """One row for each group, `part`, way of being read, and `spot` of confidence.

    A confidence of up to four decimals is its own spot. Others go on a grid if `gridded`, and else
    into the list `exact`, which is lighter and faster than grouping by them. `items` lists one
    item in `sampling`, or none for 0. `worst` ranks each wrong `contender`.
    """
    has = query.layout.has
    if gridded:
        spot = f"if({_IS_ROUND}, p, (floor(p / {_GRID_STEP}) + 0.5) * {_GRID_STEP})"
    else:
        spot = "p" if query.weighted else f"if({_IS_ROUND}, p, NULL)"
    spelling = "NULL" if has("prediction") or query.correct_is_count else "correct"
    sampled = f"{query.item} IS NOT NULL AND item_hash & {sampling - 1} = 0"
    if not query.item or not sampling:
        sampled = "false"
    weights = "rows AS weight, rows AS square, 0.0::DOUBLE AS unreachable"
    if has("label_probability"):
        weights = """coalesce(sum(n / chance) FILTER (labelled), 0) AS weight,
            coalesce(sum(n / chance / chance) FILTER (labelled), 0) AS square,
            coalesce(sum(n) FILTER (chance = 0), 0)::DOUBLE AS unreachable"""
    groups = cell_of(query)
    return f"""SELECT *, {_unpacked("traits")} FROM (
        SELECT {groups},
            {"sum(coalesce(n, 1))" if has("count") else "count(*)"}::DOUBLE AS rows, {weights},
            {"min(p)" if gridded else "spot"} AS least,
            count({query.item or "NULL"}) AS rows_with_item,
            list(p) FILTER (placed AND spot IS NULL) AS exact,
            list(item_hash) FILTER (labelled AND {sampled}) AS items,
            min((-p, id, source, position), {WORST_ROWS}) FILTER (contender) AS worst
        FROM (
            SELECT *, {PLACED} AS placed, {LABELLED} AS labelled, {_packed()} AS traits,
                if({PLACED}, {spot}, NULL) AS spot,
                if({LABELLED}, {spelling}, NULL) AS spelling, {part} AS part,
                if({_USABLE} AND outcome = {WRONG}, {contender}, false) AS contender
            FROM ({rows}) {"WHERE n IS DISTINCT FROM 0" if has("count") else ""})
        GROUP BY {groups})"""


def cell_of(query: RowQuery) -> str:
    """The columns that tell one row of sums from another."""
    return ", ".join([*query.layout.key_parts, "traits", "spot", "spelling", "part"])


def merged_sums(query: RowQuery, sums: str) -> str:
    """The sums of a whole log, from a table with those of its pieces.

    A spot's repeats go into its `square`, or there would be a row for each size of item.
    """
    shift, _ = _TRAITS["repeats"]
    folded = f"""SELECT * REPLACE (if(exact IS NULL, square * repeats, square) AS square,
        if(exact IS NULL, traits - ((repeats - 1) << {shift}), traits) AS traits) FROM {sums}"""
    added = (f"sum({name}) AS {name}" for name in ("rows", "weight", "square", "unreachable"))
    joined = (f"nullif(flatten(list({name})), []) AS {name}" for name in ("exact", "items"))
    return f"""SELECT *, {_unpacked("traits")} FROM (
        SELECT {cell_of(query)}, {", ".join([*added, *joined])}, min(least) AS least,
            sum(rows_with_item)::BIGINT AS rows_with_item,
            nullif(list_sort(flatten(list(worst)), 'ASC')[:{WORST_ROWS}], []) AS worst
        FROM ({folded}) GROUP BY {cell_of(query)})"""


def _packed() -> str:
    fields = (f"({name}::BIGINT << {shift})" for name, (shift, _) in _TRAITS.items())
    return " | ".join(fields)


def _unpacked(traits: str) -> str:
    return ", ".join(
        f"({traits} >> {shift}) & {(1 << bits) - 1} AS {name}"
        for name, (shift, bits) in _TRAITS.items()
    )

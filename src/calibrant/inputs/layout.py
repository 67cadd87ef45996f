"""Which column of each table plays which part in a log of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibrant.errors import CalibrantError
from calibrant.inputs.names import find_column, first_column, require_column, simplified
from calibrant.inputs.table import Table

CONFIDENCE = ("confidence", "confidence_score")
CORRECT = ("correct", "is_correct")
CORRECT_COUNT = ("n_correct", "num_correct", "correct_count", "rows_correct", "correct_rows")
TIME = ("timestamp", "time", "created_at", "date")
JUDGE = ("judge_id", "judge", "grader", "model", "model_name", "model_id", "llm")
VERSIONS = ("model_version", "prompt_version")
ID, ITEM, FILE = "id", "item_id", "file"
_OPTIONAL = (*JUDGE, *VERSIONS, ITEM, ID)


@dataclass(frozen=True, slots=True)
class Columns:
    """The columns that the user named. The others are found by their usual names."""

    confidence: str | None = None
    correct: str | None = None
    prediction: str | None = None
    label: str | None = None
    id: str | None = None
    item: str | None = None
    count: str | None = None
    label_probability: str | None = None
    time: str | None = None
    by: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.prediction is None) != (self.label is None):
            raise CalibrantError(
                "--prediction and --label go together: a row is right if they agree."
            )
        if self.correct and self.prediction:
            raise CalibrantError("Give either --correct, or --prediction with --label.")

    def wanted(self) -> frozenset[str]:
        """Every name that the header could hold, simplified."""
        named = (
            *(self.confidence, self.correct, self.prediction, self.label, self.id, self.item),
            *(self.count, self.label_probability, self.time, *self.by),
        )
        usual = (*CONFIDENCE, *CORRECT, *CORRECT_COUNT, *_OPTIONAL, *TIME)
        return frozenset(map(simplified, filter(None, (*named, *usual))))


@dataclass(frozen=True)
class Layout:
    """For each table, the column behind each part. Keys are the parts `key_0`, `key_1`, ..."""

    columns: tuple[dict[str, str], ...]
    keys: tuple[str, ...]
    has_judge: bool
    """If so, it is `key_0`."""
    file_key: str | None
    """The part that holds the file's name, with `--by file`."""

    @property
    def key_parts(self) -> list[str]:
        return [f"key_{index}" for index in range(len(self.keys))]

    def has(self, part: str) -> bool:
        return any(part in columns for columns in self.columns)

    def name_of(self, part: str) -> str | None:
        return next((columns[part] for columns in self.columns if part in columns), None)


def outcome_column(table: Table, named: Columns) -> dict[str, str]:
    """The column that a person or an answer key filled in."""
    if named.label:
        return {"label": require_column(table, [named.label], "--label")}
    usual = (*CORRECT, *CORRECT_COUNT) if named.count else CORRECT
    return {
        "correct": require_column(table, [named.correct] if named.correct else usual, "--correct")
    }


def find_layout(tables: Sequence[Table], named: Columns, *, timed: bool, labelled: bool) -> Layout:
    """Resolve every part. Unless `labelled`, the outcomes come from somewhere else."""
    columns = tuple(_parts(table, named, timed=timed, labelled=labelled) for table in tables)
    keys: list[str] = []

    def add_key(name: str, found: list[str | None]) -> None:
        for parts, column in zip(columns, found, strict=True):
            if column:
                parts[f"key_{len(keys)}"] = column
        keys.append(name)

    def add_usual_key(names: Sequence[str]) -> bool:
        found = [
            _free_column(table, names, parts) for table, parts in zip(tables, columns, strict=True)
        ]
        first = next(filter(None, found), None)
        if first:
            add_key(next(name for name in names if simplified(name) == simplified(first)), found)
        return first is not None

    has_judge = add_usual_key(JUDGE)
    for version in VERSIONS:
        add_usual_key([version])
    file_key = None
    for name in named.by:
        if simplified(name) in map(simplified, keys):
            continue
        if simplified(name) == FILE and not any(find_column(table, name) for table in tables):
            file_key = f"key_{len(keys)}"
            keys.append(FILE)
        else:
            add_key(name, [require_column(table, [name], "--by") for table in tables])
    return Layout(columns, tuple(keys), has_judge, file_key)


def _parts(table: Table, named: Columns, *, timed: bool, labelled: bool) -> dict[str, str]:
    table.look_for(_OPTIONAL, required=False)
    names = [named.confidence] if named.confidence else CONFIDENCE
    parts = {"confidence": require_column(table, names, "--confidence")}
    if labelled:
        parts |= outcome_column(table, named)
    if timed:
        parts["time"] = require_column(table, [named.time] if named.time else TIME, "--time")
    for part in ("prediction", "id", "item", "count", "label_probability"):
        if name := getattr(named, part):
            parts[part] = require_column(table, [name], "--" + part.replace("_", "-"))
    for part, usual in (("id", ID), ("item", ITEM)):
        if part not in parts and (column := find_column(table, usual)):
            parts[part] = column
    return parts


def _free_column(table: Table, names: Sequence[str], parts: dict[str, str]) -> str | None:
    """With `--prediction judge`, that column holds verdicts and must not split the report."""
    taken = set(map(simplified, parts.values()))
    return first_column(table, (name for name in names if simplified(name) not in taken))

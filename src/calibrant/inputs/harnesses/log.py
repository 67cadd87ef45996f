"""What each harness's reader gives: rows with their own fields, and what is unscored in them."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

from calibrant.inputs.values import UNSCORED

FieldPath = tuple[str | int, ...]
WHOLE_ROW: FieldPath = ()
GRADER_FAILED = "the grader failed, so there is no score"
NOT_GRADED = "nothing graded it, so there is no score"
NOT_REACHED = "the run ended before this sample was finished"
DAMAGED = "the sample is damaged in the log"
_IN_ORDER = json.JSONEncoder(sort_keys=True, check_circular=False)
_RESULT_FIELDS = ("value", "score", "success", "pass")


@dataclass(slots=True)
class Row:
    place: str
    own: dict[str, Any]
    usual: dict[str, Any]
    """What every command looks for (`model`, `item_id`, `output`), under those names."""
    unscored: dict[FieldPath, str] = field(default_factory=dict)
    """Why each of these fields, with all that is inside it, holds no result."""

    def strike(self, path: FieldPath, reason: str) -> None:
        """Also overwrites the false 0 or failure, so that a row written out cannot pass it on."""
        self.unscored.setdefault(path, reason)
        parent: Any = self.own
        for step in path[:-1]:
            parent = parent[step]
        if isinstance(found := parent[path[-1]], dict):
            found |= {key: _struck(found[key]) for key in _RESULT_FIELDS if key in found}
        else:
            parent[path[-1]] = UNSCORED

    def why_unscored(self, path: FieldPath) -> str | None:
        if not self.unscored:
            return None
        return next((why for at, why in self.unscored.items() if path[: len(at)] == at), None)

    def whole(self) -> dict[str, Any]:
        """An own field that a usual one displaces is kept, as `source_output`."""
        fields = {name: value for name, value in self.usual.items() if value is not None}
        for name, value in self.own.items():
            is_displaced = name in fields and fields[name] != value
            fields[f"source_{name}" if is_displaced else name] = value
        return fields


def _struck(value: Any) -> Any:
    return dict.fromkeys(value, UNSCORED) if isinstance(value, dict) and value else UNSCORED


class Log(ABC):
    tool: str
    result_fields: tuple[str, ...]
    """The top-level fields that the harness's graders fill in."""
    remark: str = ""
    """What a reader should know of the run as a whole. Set once every row has been read."""

    @abstractmethod
    def rows(self) -> Generator[Row]:
        """From the start, each time that it is called."""

    def verdict(self, path: FieldPath, value: object) -> bool | None:
        """Whether a grader passed the row, if that is what the field at `path` says."""
        return value if isinstance(value, bool) and path[0] in self.result_fields else None


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def item_named_by(*content: object) -> str:
    """The same in every run, so that repeats count as one and two runs can be paired."""
    return hashlib.sha256(_IN_ORDER.encode(content).encode()).hexdigest()[:16]

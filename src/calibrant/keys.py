"""What names things: kinds of run and of review item, and a group's judge and versions."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Literal

JUDGES_PROPER = ("judge_id", "judge", "grader")
JUDGE = (*JUDGES_PROPER, "model", "model_name", "model_id", "llm")
VERSIONS = ("model_version", "prompt_version")
REPORT_KINDS = {
    "audit": "AuditReport",
    "recalibration": "RecalibrationReport",
    "judge": "JudgeReport",
    "inflation": "InflationReport",
    "align": "AlignReport",
    "trace": "TraceReport",
    "golden": "GoldenReport",
    "drift": "DriftReport",
    "check": "CheckReport",
}

ItemKind = Literal["report", "thresholds", "trace", "unscored", "wrong", "score", "accepted"]
Key = Mapping[str, str | None]
Values = tuple[str | None, ...]


def tidied(value: str | None) -> str | None:
    return unicodedata.normalize("NFC", value or "").strip() or None


@lru_cache(maxsize=1 << 16)
def folded(value: str | None) -> str | None:
    """Values that differ only in letter case or outer spaces are the same."""
    tidy = tidied(value)
    return tidy and tidy.lower()


def bare_text(text: str | None) -> str:
    """The same whatever its letter case and white space. It goes into an anchor's hash."""
    return " ".join((text or "").casefold().split())


def judge_key(
    judge: str | None, model_version: str | None, prompt_version: str | None
) -> dict[str, str | None]:
    """The judge comes first, which is how `judge_of` finds it."""
    return {"judge_id": judge, "model_version": model_version, "prompt_version": prompt_version}


def judge_of(key: Key) -> str | None:
    first = next(iter(key), None)
    return key[first] if first in JUDGE else None


def domain_of(key: Key) -> str | None:
    return next(
        (value for name, value in key.items() if name.lower() in ("domain", "category")), None
    )


def comparable(key: Key) -> dict[str, str | None]:
    """A key that is the same whatever the log called its judge column: here it is `judge`."""
    return {
        "judge" if index == 0 and name in JUDGE else name.lower(): folded(value)
        for index, (name, value) in enumerate(key.items())
    }


def identity(key: Key, *ignored: str) -> frozenset[tuple[str, str]]:
    """What a group is known by from run to run. An empty part counts as a missing one."""
    return frozenset(
        (n, value) for n, value in comparable(key).items() if value and n not in ignored
    )


class Spellings:
    """Tuples of values that are the same once folded, in order, each as it is usually spelt."""

    def __init__(self) -> None:
        self._seen: dict[Values, Counter[Values]] = defaultdict(Counter)

    def add(self, values: Values, rows: int) -> None:
        self._seen[tuple(map(folded, values))][tuple(map(tidied, values))] += rows

    def __len__(self) -> int:
        return len(self._seen)

    @cached_property
    def _places(self) -> dict[Values, int]:
        order = sorted(self._seen, key=lambda values: [(v is None, v or "") for v in values])
        return {values: at for at, values in enumerate(order)}

    def index(self, values: Values) -> int:
        """Once all are added."""
        return self._places[tuple(map(folded, values))]

    def usual(self) -> list[Values]:
        return [self._seen[values].most_common(1)[0][0] for values in self._places]

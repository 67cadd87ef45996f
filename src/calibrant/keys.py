"""The key of a group: which judge or model it is, and which versions."""

import unicodedata
from collections.abc import Mapping

JUDGES_PROPER = ("judge_id", "judge", "grader")
JUDGE = (*JUDGES_PROPER, "model", "model_name", "model_id", "llm")
VERSIONS = ("model_version", "prompt_version")

Key = Mapping[str, str | None]


def tidied(value: str | None) -> str | None:
    return unicodedata.normalize("NFC", value or "").strip() or None


def folded(value: str | None) -> str | None:
    """Values that differ only in letter case or outer spaces are the same."""
    tidy = tidied(value)
    return tidy and tidy.lower()


def judge_of(key: Key) -> str | None:
    first = next(iter(key), None)
    return key[first] if first in JUDGE else None


def comparable(key: Key) -> dict[str, str | None]:
    """A key that is the same whatever the log called its judge column: here it is `judge`."""
    return {
        "judge" if index == 0 and name in JUDGE else name.lower(): folded(value)
        for index, (name, value) in enumerate(key.items())
    }

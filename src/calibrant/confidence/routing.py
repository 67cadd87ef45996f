"""A saved map at work in a service. NumPy is the only library that this loads."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from calibrant.errors import CalibrantError
from calibrant.keys import JUDGE, VERSIONS, Key, comparable, folded
from calibrant.saved_files import dump_versioned, load_versioned, read_file, write_text
from calibrant.stats.maps import Map

FORMAT, VERSION = "calibrant-map", 1
_KEYS_REMEMBERED = 20_000
_FLOAT_NOISE = 1e-7
# A judge of None, as from `row.get("judge")`, is an unknown judge and not an omitted one.
_UNSAID = object()

ROUTES = np.array(["escalate", "review", "accept"], dtype=object)


@dataclass(frozen=True)
class GroupMap:
    """One judge's map and thresholds. The thresholds are on its stated confidence, from 0 to 1."""

    key: dict[str, str | None]
    map: Map
    accept_threshold: float | None
    escalate_below: float
    target_accuracy: float
    scale: tuple[float, float]
    """The ends of the scale on which this judge states its confidence."""
    n: int
    column: str | None = None
    """The column that it was fitted to, if the user had to name it."""

    def to_unit(self, stated: Any) -> Any:
        """From the judge's scale to 0 to 1, as the log was read; NaN for what is off the scale."""
        low, high = self.scale
        unit = (
            stated
            if (low, high) == (0, 1)
            else np.rint((stated - low) / (high - low) * 1e14) / 1e14
        )
        return np.where(abs(unit - 0.5) < 0.5 + _FLOAT_NOISE, np.minimum(abs(unit), 1), math.nan)

    def route_indices(self, unit: Any) -> Any:
        """Into `ROUTES`. NaN reaches neither threshold."""
        accept = math.inf if self.accept_threshold is None else self.accept_threshold
        return np.add(unit >= self.escalate_below, unit >= accept, dtype=np.int8)

    def is_sound(self) -> bool:
        top = 1 if self.accept_threshold is None else self.accept_threshold
        low, high = self.scale
        return (
            self.map.is_sound()
            and 0 <= self.escalate_below <= top <= 1
            and -math.inf < low < high < math.inf
        )


class ConfidenceMap:
    """Corrects and routes confidences. Both take a number or an array, on the log's own scale.

    Name the judge, and any other part of the key, unless the map has only one group. An unknown
    judge or version, and a value that is no confidence, give NaN and `"escalate"`.

    >>> group = GroupMap({"judge": "a"}, Map("identity"), 0.9, 0.5, 0.9, (0, 1), 500)
    >>> saved = ConfidenceMap([group])
    >>> saved.route(0.95), saved.route(0.7, "a"), saved.route(0.95, "b"), saved.route(math.nan)
    ('accept', 'review', 'escalate', 'escalate')
    """

    def __init__(self, groups: Iterable[GroupMap]) -> None:
        self.groups = tuple(groups)
        self._keys = [comparable(group.key) for group in self.groups]
        self._names = {name for key in self._keys for name in key}
        self._exact = {
            frozenset(k.items()): g for k, g in zip(self._keys, self.groups, strict=True)
        }
        self._find: Callable[..., GroupMap | None] = lru_cache(_KEYS_REMEMBERED, typed=True)(
            self._named
        )

    def calibrate(self, confidence: Any, judge: object = _UNSAID, **key: object) -> Any:
        """The chance that the answer is right, from 0 to 1."""
        group, stated = self._find(judge, **key), _numbers(confidence)
        corrected = group.map(group.to_unit(stated)) if group else stated * math.nan
        return corrected if np.ndim(stated) else float(corrected)

    def route(self, confidence: Any, judge: object = _UNSAID, **key: object) -> Any:
        """`"accept"`, `"review"` or `"escalate"`, from the confidence as it was stated."""
        group, stated = self._find(judge, **key), _numbers(confidence)
        if group is None:
            return ROUTES[np.zeros_like(stated, np.int8)]
        return ROUTES[group.route_indices(group.to_unit(stated))]

    def group(self, key: Key) -> GroupMap | None:
        """The group of a row in a log. Versions that the map was not split by play no part."""
        wanted = comparable(key)
        names = {*self._names, *(["judge"] if wanted.get("judge") else [])}
        return self._exact.get(frozenset((name, wanted.get(name)) for name in names))

    def _named(self, judge: object, /, **key: object) -> GroupMap | None:
        given = {"judge" if name in JUDGE else name.lower(): value for name, value in key.items()}
        given |= {} if judge is _UNSAID else {"judge": judge}
        if strange := given.keys() - {"judge", *VERSIONS, *self._names}:
            raise CalibrantError(f"The map is not split by {', '.join(sorted(strange))}.")
        wanted = {
            name: None if value is None else folded(str(value)) for name, value in given.items()
        }
        matches = [
            group
            for group, names in zip(self.groups, self._keys, strict=True)
            if all(
                names.get(n) == value for n, value in wanted.items() if n in names or n == "judge"
            )
        ]
        return matches[0] if len(matches) == 1 else None

    def to_json(self) -> str:
        return dump_versioned(FORMAT, VERSION, map(asdict, self.groups))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_text(Path(path), self.to_json())

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return type(self), (self.groups,)


def load_map(path: str | os.PathLike[str]) -> ConfidenceMap:
    """Load what `calibrant recalibrate` saved."""
    found = load_versioned(read_file(Path(path)), FORMAT, VERSION, str(path))
    try:
        groups = [_parsed(**group) for group in found["groups"]]
        if groups and all(group.is_sound() for group in groups):
            return ConfidenceMap(groups)
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise CalibrantError(f"{path} is damaged: it does not hold a valid map and thresholds.")


def _parsed(map: dict[str, Any], scale: list[float], **rest: Any) -> GroupMap:
    points: dict[str, Any] = {name: tuple(map[name]) for name in ("stated", "corrected")}
    return GroupMap(map=Map(**map | points), scale=(scale[0], scale[1]), **rest)


def _numbers(confidence: Any) -> Any:
    """A float or an array of them, with NaN for anything that is not a number."""
    if type(confidence) is float:
        return confidence
    if isinstance(confidence, str | bytes) or not isinstance(confidence, Iterable):
        is_number = isinstance(confidence, Real) and not isinstance(confidence, bool)
        return float(confidence) if is_number else math.nan
    if isinstance(confidence, np.ndarray) and hasattr(confidence, "mask"):
        return _numbers(confidence.tolist())
    if hasattr(confidence, "__array__") and (array := np.asarray(confidence)).dtype.kind in "iuf":
        return array.astype(np.float64)
    return np.array([_numbers(value) for value in confidence], dtype=np.float64)

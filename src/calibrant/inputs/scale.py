"""Whether confidences run from 0 to 1, from 0 to 100, or on a scale that the user must name."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

from calibrant.errors import CalibrantError

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_STRAY_SHARE = 0.05


class Band(IntEnum):
    """Where a cell's number lies, which is all that it tells about the scale."""

    OTHER = 0
    ZERO = 1
    FRACTION = 2
    ONE = 3
    UP_TO_20 = 4
    UP_TO_100 = 5
    PERCENT_SIGN = 6


def band_of(number: str) -> str:
    return f"""CASE WHEN {number} > 0 AND {number} < 1 THEN {Band.FRACTION}
        WHEN {number} = 1 THEN {Band.ONE} WHEN {number} = 0 THEN {Band.ZERO}
        WHEN {number} < 0 THEN {Band.OTHER} WHEN {number} <= 20 THEN {Band.UP_TO_20}
        WHEN {number} <= 100 THEN {Band.UP_TO_100} ELSE {Band.OTHER} END"""


@dataclass(frozen=True, slots=True)
class Scale:
    low: float
    high: float
    mixed_with_fractions: bool = False
    """Percentages with some values under 1, which could mean 0.85 or 0.85%."""

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    def to_unit(self, number: str) -> str:
        """SQL for the number on 0 to 1; NULL where it is ambiguous."""
        if self == UNIT:
            return number
        unit = f"round(({number} - {self.low!r}) / {self.high - self.low!r}, 14)"
        if self.mixed_with_fractions:
            return f"if({number} > 0 AND {number} <= 1, NULL, {unit})"
        return unit


UNIT = Scale(0.0, 1.0)
PERCENT = Scale(0.0, 100.0)


def parse_scale(scale: str | float | tuple[float, float]) -> Scale:
    """
    >>> parse_scale("1-5"), parse_scale(100) == PERCENT
    (Scale(low=1.0, high=5.0, mixed_with_fractions=False), True)
    """
    text = "-".join(map(str, scale)) if isinstance(scale, tuple | list) else str(scale)
    match = re.fullmatch(rf"(?:{_NUMBER}\s*(?:-|\.\.|:|to)\s*)?{_NUMBER}", text.strip())
    if not match or float(match[1] or 0) >= float(match[2]):
        raise CalibrantError(f"--scale must be LOW-HIGH, such as 0-100 or 1-5; got '{text}'.")
    return Scale(float(match[1] or 0), float(match[2]))


def infer_scale(bands: Counter[int]) -> Scale | None:
    """The scale that these counts plainly show; None if they could be a rating.

    >>> infer_scale(Counter({Band.UP_TO_20: 40, Band.UP_TO_100: 1})) is None
    True
    """
    over_one = bands[Band.UP_TO_20] + bands[Band.UP_TO_100]
    mostly_over_one = over_one > bands[Band.FRACTION] + bands[Band.ONE]
    if mostly_over_one and bands[Band.UP_TO_100] >= 0.2 * over_one:
        return Scale(0.0, 100.0, mixed_with_fractions=bands[Band.FRACTION] > 0)
    strays_only = over_one <= _STRAY_SHARE * (bands.total() - bands[Band.OTHER])
    if strays_only or (bands[Band.FRACTION] and not mostly_over_one):
        return UNIT
    return None

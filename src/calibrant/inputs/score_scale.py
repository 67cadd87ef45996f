"""The scale that a judge and people score on."""

import builtins
import math
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from calibrant.errors import CalibrantError
from calibrant.inputs.values import python_number, python_outcome

if TYPE_CHECKING:
    from calibrant.stats.arrays import Floats, Indices

PASS_FAIL = "pass/fail"
_PASS_FAIL = re.compile(r"pass\W*(or)?\W*fail|fail\W*pass|binary", re.IGNORECASE)
_ENDS = re.compile(r"(-?\d{1,9})\s*(?:-|\u2013|to|\.\.|:|,)\s*\+?(-?\d{1,9})")

_MOST_STEPS = 10

ScaleLike = str | tuple[int, int] | list[int]


@dataclass(frozen=True, slots=True)
class ScoreScale:
    """On pass/fail, a pass is 1 and a fail is 0."""

    low: int
    high: int
    is_pass_fail: bool = False

    @classmethod
    def parse(cls, given: ScaleLike) -> Self:
        """
        >>> [str(ScoreScale.parse(each)) for each in ("1 to 5", (-2, 2), "Pass-Fail")]
        ['1-5', '-2-2', 'pass/fail']
        """
        text = ",".join(map(str, given)) if isinstance(given, tuple | list) else str(given).strip()
        if _PASS_FAIL.fullmatch(text):
            return cls(0, 1, is_pass_fail=True)
        if not (ends := _ENDS.fullmatch(text)) or int(ends[1]) >= int(ends[2]):
            raise CalibrantError(
                f"A scale is two whole numbers, such as 1-5, or {PASS_FAIL}; got {given!r}."
            )
        return cls(int(ends[1]), int(ends[2]))

    def __str__(self) -> str:
        return PASS_FAIL if self.is_pass_fail else f"{self.low}-{self.high}"

    @property
    def range(self) -> int:
        return self.high - self.low

    @property
    def levels(self) -> builtins.range:
        return range(self.low, self.high + 1)

    @property
    def is_0_to_1(self) -> bool:
        return (self.low, self.high) == (0, 1)

    @property
    def for_whole_numbers(self) -> Self:
        """With nothing in between, 0-1 is pass/fail, and is held to that scale's limits."""
        return replace(self, is_pass_fail=self.is_0_to_1)

    @property
    def steps(self) -> tuple[float, ...]:
        """What scores are rounded to for a histogram: each level, or else eleven even steps."""
        count = self.range if self.is_pass_fail or 1 < self.range <= _MOST_STEPS else _MOST_STEPS
        return tuple(round(self.low + self.range * at / count, 9) for at in range(count + 1))

    def step_of(self, scores: "Floats") -> "Indices":
        per_point = (len(self.steps) - 1) / self.range
        return ((scores - self.low) * per_point + 0.5).astype(int)

    def name_of(self, score: float) -> str:
        if self.is_pass_fail and score in (0, 1):
            return "pass" if score else "fail"
        return f"{score:g}"

    def read(self, cell: object) -> float:
        """A score as a person writes it, or NaN if it is none on this scale.

        >>> [ScoreScale(1, 5).read(cell) for cell in ("3,5", "4/5", 99, True)]
        [3.5, 4.0, nan, nan]
        """
        if self.is_pass_fail:
            outcome = python_outcome(cell)
            return math.nan if outcome is None else float(outcome)
        number = python_number(re.sub(rf"\s*/\s*{self.high}\s*$", "", str(cell)))
        return number if self.low <= number <= self.high else math.nan


TRACE_SCALE = ScoreScale(1, 5)
"""What a trace's calibration is scored on, by a judge or an expert."""

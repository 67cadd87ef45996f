"""The one rule that turns an estimate and a limit into a verdict."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from calibrant.errors import require
from calibrant.stats.estimate import Estimate, exceeds

Verdict = Literal["pass", "inconclusive", "fail"]
Risk = Literal["low", "medium", "high"]
Grounds = tuple[Verdict, str]
"""What one consideration allows at best, and why."""

WORST_FIRST: tuple[Verdict, ...] = ("fail", "inconclusive", "pass")
# For a pass, the far end of the interval must be within this many times the limit.
SLACK: dict[Risk, float] = {"low": 2.0, "medium": 1.5, "high": 1.0}
MAX_UNUSABLE_SHARE = 0.05
_MOST_GROWTH_PLANNED = 100


def check_risk(risk: Risk) -> None:
    require(risk in SLACK, "--risk", "low, medium or high", risk)


def decide(error: Estimate, limit: float, *, slack: float, in_doubt: bool = False) -> Verdict:
    """Hold an error to a limit. Data that is `in_doubt` can fail but cannot pass.

    >>> [decide(Estimate(0.04, 0.01, 0.07), 0.05, slack=slack) for slack in (1.5, 1.0)]
    ['pass', 'inconclusive']
    """
    if exceeds(error.low, limit):
        return "fail"
    if in_doubt or exceeds(error.value, limit) or exceeds(error.high, slack * limit):
        return "inconclusive"
    return "pass"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Nothing at all is no pass."""
    return min(verdicts, key=WORST_FIRST.index, default="inconclusive")


def count_verdicts(verdicts: Iterable[Verdict]) -> str:
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in WORST_FIRST if counts[verdict])


def growth_to_settle(error: Estimate, limit: float, *, slack: float, likely: float) -> float | None:
    """How many times today's labels a verdict would take if the true error is `likely`.

    Noise shrinks with the square root of the labels. None if the error is too near the limit.
    """
    if likely > limit:
        margin = max(error.value - error.low, error.high - error.value)
        pairs = [(margin, likely - limit)]
    else:
        pairs = [
            (error.value - likely, limit - likely),
            (error.high - likely, slack * limit - likely),
        ]
    growth = max((noise / room) ** 2 if room > 0 else math.inf for noise, room in pairs)
    return growth if growth <= _MOST_GROWTH_PLANNED else None

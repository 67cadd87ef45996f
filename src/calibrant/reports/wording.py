"""Numbers and names as reports print them."""

import math
import re
from collections.abc import Mapping, Sequence

from calibrant.inputs.score_scale import ScoreScale
from calibrant.stats.estimate import TOLERANCE, Estimate

NOTHING = "-"
# Control characters, line and direction marks, and code points that no encoding accepts.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""Spell out what a terminal or parser would act on.

    >>> print(printable("a\x1b[31m\nb"))
    a\x1b[31m\nb
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> list[str]:
    return [printable(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n")]


def percent(share: float | None) -> str:
    """Never rounds to a certainty that is not there.

    >>> percent(0.784), percent(0.9993), percent(0.004), percent(1.0)
    ('78%', '99.9%', '0.4%', '100%')
    """
    if share is None:
        return NOTHING
    if 0.99 < share < 1 - TOLERANCE or TOLERANCE < share < 0.01:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def percent_interval(rate: Estimate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)})"


def exact_percent(share: float) -> str:
    return f"{share * 100:g}%"


def decimal(value: float | None, *, signed: bool = False) -> str:
    return NOTHING if value is None else f"{value:{'+' if signed else ''}z.3f}"


def span(estimate: Estimate | None) -> str:
    return NOTHING if estimate is None else f"{estimate.low:z.3f} to {estimate.high:z.3f}"


def with_interval(estimate: Estimate | None) -> str:
    return NOTHING if estimate is None else f"{estimate.value:z.3f} ({span(estimate)})"


def signed_interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOTHING
    ends = (estimate.value, estimate.low, estimate.high)
    return "{} ({} to {})".format(*(decimal(end, signed=True) for end in ends))


def points(value: float, scale: ScoreScale, *, signed: bool = False) -> str:
    """With as many decimals as matter on the scale."""
    return f"{value:{'+' if signed else ''}z.{1 if scale.range > 20 else 2}f}"


def rounded_up(threshold: float, decimals: int) -> float:
    """A threshold must not be rounded down, which would accept rows that were never tested.

    >>> rounded_up(0.91231, 4), rounded_up(0.800000011920929, 4)
    (0.9124, 0.8)
    """
    if (stated := round(threshold, 4)) < 1 and abs(stated - threshold) < TOLERANCE:
        return stated  # as a float32 holds it
    scale = 10.0**decimals
    return math.ceil(threshold * scale - 1e-6) / scale


def cut(threshold: float | None) -> str:
    """A confidence, with the digits that it takes near 1.

    >>> cut(0.95), cut(0.91234567), cut(0.99998265231757), cut(1.0)
    ('0.95', '0.9124', '0.9999827', '1')
    """
    if threshold is None:
        return NOTHING
    decimals = 4 if threshold >= 1 else max(4, 2 - math.floor(math.log10(1 - threshold)))
    return f"{rounded_up(threshold, decimals):.{decimals}f}".rstrip("0").removesuffix(".")


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def roughly(number: float) -> int:
    """Up to two significant digits, and at least 10."""
    step = 10 ** max(1, math.floor(math.log10(max(number, 1))) - 1)
    return int(max(1, math.ceil(number / step)) * step)


def of_files(files: Sequence[str]) -> str:
    """The end of a report's title."""
    return f" of {files[0] if len(files) == 1 else counted(len(files), 'file')}" if files else ""


def group_name(key: Mapping[str, str | None]) -> str:
    """The first value alone, as it is usually the judge; then `column=value`."""
    parts = [
        value if index == 0 and value else f"{column}={value or '(none)'}"
        for index, (column, value) in enumerate(key.items())
    ]
    return ", ".join(parts) or "all rows"

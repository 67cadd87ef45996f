"""What an audit holds a model to."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Self, get_args

from calibrant import defaults
from calibrant.errors import require
from calibrant.reports.verdict import Risk, check_risk
from calibrant.stats.binning import Binning, Closed
from calibrant.stats.sample_sizes import checked_power

TARGET_ACCURACY: dict[Risk, float] = {"low": 0.80, "medium": 0.90, "high": 0.95}
MAX_BINS = 100


@dataclass(frozen=True)
class AuditSettings:
    risk: Risk
    max_ece: float
    target_accuracy: float
    threshold: float | None
    bins: int
    bins_closed: Closed
    min_bin_count: int
    max_regression: float
    review_power: float = defaults.REVIEW_POWER

    @classmethod
    def checked(
        cls,
        *,
        risk: Risk,
        max_ece: float = defaults.MAX_ECE,
        target_accuracy: float | None = None,
        threshold: float | None = None,
        bins: int = defaults.BINS,
        bins_closed: Closed = "right",
        min_bin_count: int = defaults.MIN_BIN_COUNT,
        max_regression: float = defaults.MAX_REGRESSION,
        review_power: float = defaults.REVIEW_POWER,
    ) -> Self:
        check_risk(risk)
        target = TARGET_ACCURACY[risk] if target_accuracy is None else target_accuracy
        for option, share in (("--max-ece", max_ece), ("--target-accuracy", target)):
            require(_is_number(share) and 0 < share < 1, option, "between 0 and 1", share)
        for option, value in (
            ("--threshold", threshold or 0),
            ("--max-regression", max_regression),
        ):
            require(_is_number(value) and 0 <= value <= 1, option, "from 0 to 1", value)
        require(_is_whole(bins) and 2 <= bins <= MAX_BINS, "--bins", f"2 to {MAX_BINS}", bins)
        require(bins_closed in get_args(Closed), "--bins-closed", "right or left", bins_closed)
        is_count = _is_whole(min_bin_count) and min_bin_count > 0
        require(is_count, "--min-bin-count", "1 or more", min_bin_count)
        tested = None if threshold is None else float(threshold)
        binning = int(bins), bins_closed, int(min_bin_count)
        return cls(
            risk,
            float(max_ece),
            float(target),
            tested,
            *binning,
            float(max_regression),
            checked_power(review_power),
        )

    @cached_property
    def binning(self) -> Binning:
        return Binning(self.bins, self.bins_closed)


def _is_number(value: object) -> bool:
    return isinstance(value, Real)


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral)

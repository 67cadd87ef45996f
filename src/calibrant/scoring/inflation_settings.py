"""What a judge's scores are held to: as the user gives it, and in points on a scale."""

from dataclasses import dataclass
from typing import Literal, get_args

from calibrant import defaults
from calibrant.errors import require
from calibrant.inputs.score_scale import ScoreScale
from calibrant.reports.verdict import Risk, check_risk
from calibrant.stats.sample_sizes import checked_power

Sampling = Literal["auto", "random", "by-judge-score", "by-human-score"]

_USUAL_MAX_BIAS, _USUAL_MAX_REGRESSION = 0.05, 0.01


@dataclass(frozen=True, slots=True)
class InflationSettings:
    risk: Risk = "medium"
    max_bias: float | None = None
    """In points. None stands for 5% of the scale's range, and for `max_regression` 1%."""
    max_error_rate: float = defaults.MAX_ERROR_RATE
    max_regression: float | None = None
    sampling: Sampling = "auto"
    review_power: float = defaults.REVIEW_POWER

    def __post_init__(self) -> None:
        check_risk(self.risk)
        require(self.max_bias is None or self.max_bias > 0, "--max-bias", "above 0", self.max_bias)
        require(
            0 < self.max_error_rate < 1, "--max-error-rate", "between 0 and 1", self.max_error_rate
        )
        require(
            (self.max_regression or 0) >= 0, "--max-regression", "0 or more", self.max_regression
        )
        checked_power(self.review_power)
        ways = get_args(Sampling)
        require(self.sampling in ways, "--sampling", " or ".join(ways), self.sampling)

    def on(self, scale: ScoreScale) -> "Limits":
        bias, regression = self.max_bias, self.max_regression
        require(
            bias is None or bias < scale.range,
            "--max-bias",
            f"in points, under {scale.range}",
            bias,
        )
        return Limits(
            self.risk,
            round(_USUAL_MAX_BIAS * scale.range, 9) if bias is None else bias,
            self.max_error_rate,
            round(_USUAL_MAX_REGRESSION * scale.range, 9) if regression is None else regression,
            self.sampling,
        )


@dataclass(frozen=True, slots=True)
class Limits:
    risk: Risk
    max_bias: float
    max_error_rate: float
    max_regression: float
    sampling: Sampling

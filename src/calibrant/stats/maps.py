"""A recalibration map. It needs NumPy alone, so that a production service can load it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

Method = Literal["identity", "temperature", "platt", "isotonic"]


@dataclass(frozen=True)
class Map:
    """A function from stated to corrected confidence that never falls.

    >>> float(Map("isotonic", stated=(0.5, 1.0), corrected=(0.4, 0.8))(0.75))
    0.6000000000000001
    """

    method: Method
    slope: float = 1.0
    """For temperature and Platt maps, on the log-odds. The temperature is its reciprocal."""
    intercept: float = 0.0
    margin: float = 1e-6
    """How far from 0 and 1 a confidence is held, so that it has log-odds."""
    stated: tuple[float, ...] = ()
    """For isotonic maps: points that straight lines join. The map is level beyond them."""
    corrected: tuple[float, ...] = ()

    def __call__(self, confidence: Any) -> Any:
        if self.method == "identity":
            return confidence
        if self.method == "isotonic":
            return np.interp(confidence, *self._points)
        return logistic(self.slope * log_odds(confidence, self.margin) + self.intercept)

    @cached_property
    def _points(self) -> tuple[Any, Any]:
        return np.array(self.stated), np.array(self.corrected)

    def is_sound(self) -> bool:
        if self.method != "isotonic":
            finite = bool(np.isfinite([self.slope, self.intercept]).all())
            return (
                self.method in get_args(Method)
                and finite
                and self.slope >= 0
                and 0 < self.margin < 0.5
            )
        rising = all((np.diff([0, *points, 1]) >= 0).all() for points in self._points)
        return rising and len(self.stated) == len(self.corrected) > 0


def log_odds(confidence: Any, margin: Any) -> Any:
    return np.log(np.maximum(confidence, margin) / np.maximum(1 - confidence, margin))


def logistic(score: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(score / 2)

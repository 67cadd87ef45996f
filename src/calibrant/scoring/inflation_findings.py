"""What is found about one judge's scores. These classes are the JSON report's schema."""

from dataclasses import dataclass
from typing import Literal

from calibrant.inputs.scored_groups import MisjudgedRow
from calibrant.reports.verdict import Verdict
from calibrant.stats.agreement import PeoplesAgreement
from calibrant.stats.estimate import Estimate
from calibrant.stats.score_maps import ScoreMap

Design = Literal[
    "random", "by-category", "by-judge-score", "by-human-score", "known-probabilities", "unknown"
]

FEWEST_LABELS = 50


@dataclass(frozen=True, slots=True)
class Distributions:
    """Scores are rounded to the nearest of `levels`."""

    levels: tuple[float, ...]
    judge: tuple[float, ...]
    human: tuple[float, ...]
    shift: float
    """The least mean distance that scores must move to turn one distribution into the other."""
    confusion: tuple[tuple[int, ...], ...]
    """Rows, by human level and then by the judge's."""


@dataclass(frozen=True, slots=True)
class Crowding:
    where: Literal["top", "middle"]
    scores: str
    judge: float
    human: float
    alarm: bool


@dataclass(frozen=True, slots=True)
class CategoryError:
    category: str | None
    n: int
    bias: Estimate
    """All of a group's categories are covered at once."""
    mae: float
    beyond_limit: bool


@dataclass(frozen=True, slots=True)
class Errors:
    bias: float
    mae: float
    rmse: float


@dataclass(frozen=True, slots=True)
class Correction:
    """The errors of `corrected` and `always_the_median` are on rows held out of their fit."""

    advice: Literal["correct", "leave_alone", "no_signal"]
    unchanged: Errors
    corrected: Errors
    always_the_median: Errors
    map: ScoreMap


@dataclass(frozen=True, slots=True)
class GroupInflation:
    """One judge. A figure is None where it is undefined."""

    key: dict[str, str | None]
    n: int
    """Usable rows that have a human score."""
    unlabelled: int
    unusable: int
    verdict: Verdict = "inconclusive"
    summary: str = "No usable row has a human score."
    reasons: tuple[str, ...] = ("No usable row has a human score.",)
    recommendation: str = "Have people score 50 or more of this judge's rows, drawn at random."
    labels_needed: int | None = None
    effective_n: float = 0.0
    """The number of items, less what uneven weights cost."""
    false_pass_rate: Estimate | None = None
    false_fail_rate: Estimate | None = None
    human_passes: int | None = None
    bias: Estimate | None = None
    """The judge's score less the human one."""
    mae: float | None = None
    rmse: float | None = None
    share_inflated: float | None = None
    share_deflated: float | None = None
    pearson: float | None = None
    spearman: float | None = None
    weighted_kappa: float | None = None
    has_signal: bool = False
    signal: Estimate | None = None
    """How far the judge beats always giving one score: in MAE or, on pass/fail, in error rates."""
    people: PeoplesAgreement | None = None
    judge_mean: float | None = None
    """Over every row, labelled or not."""
    corrected_mean: Estimate | None = None
    sampling: Design | None = None
    unchecked_share: float = 0.0
    """Of the rows: those that no label stands for. They widen the intervals."""
    unchecked_categories: tuple[str | None, ...] = ()
    labels_worth: float | None = None
    """How many times the labels it would take to know the mean as well without the judge."""
    distributions: Distributions | None = None
    crowding: tuple[Crowding, ...] = ()
    categories: tuple[CategoryError, ...] = ()
    length_effect: Estimate | None = None
    correction: Correction | None = None
    worst_rows: tuple[MisjudgedRow, ...] = ()

"""What an audit finds about one group. These classes are the JSON report's schema."""

from dataclasses import dataclass
from typing import Literal

from calibrant.inputs.groups import WrongRow
from calibrant.reports.verdict import Verdict
from calibrant.stats.calibration import Brier
from calibrant.stats.coverage import BlindRange
from calibrant.stats.estimate import Estimate

Severity = Literal["low", "medium", "high"]
Direction = Literal["overconfidence", "underconfidence"]
BinDiagnosis = Literal["overconfident", "underconfident", "well-calibrated"]
PrimaryIssue = Literal["overconfidence", "underconfidence", "mixed", "none"]
Calibration = Literal["well-calibrated", "moderately miscalibrated", "severely miscalibrated"]
Urgency = Literal["none", "low", "medium", "high", "critical"]


@dataclass(frozen=True, slots=True)
class Bin:
    bin_range: str
    low: float
    high: float
    count: int
    """Labelled rows."""
    traffic: int
    """All rows, labelled or not."""
    label_coverage: float | None
    average_confidence: float | None
    accuracy: Estimate | None
    gap: float | None
    """Confidence minus accuracy."""
    diagnosis: BinDiagnosis | None


@dataclass(frozen=True, slots=True)
class Flag:
    bin_range: str
    issue: Direction | Literal["low_sample_count"]
    severity: Severity
    detail: str


@dataclass(frozen=True, slots=True)
class Region:
    """Neighbouring bins that err the same way."""

    confidence_range: str
    issue: Direction
    severity: Severity
    count: int


@dataclass(frozen=True, slots=True)
class Diagnosis:
    calibration: Calibration
    primary_issue: PrimaryIssue
    worst_bin: str
    curve_shape: str
    falling_curve: str | None
    """Where accuracy falls as confidence rises, if it does so beyond noise."""


@dataclass(frozen=True, slots=True)
class RiskCoverage:
    """For each threshold from the highest down: the share accepted, and its error rate."""

    threshold: tuple[float, ...]
    coverage: tuple[float, ...]
    risk: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class ThresholdTest:
    threshold: float
    coverage: float
    accuracy: Estimate | None
    """Each end is a one-sided 95% bound."""
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Thresholds:
    target_accuracy: float
    accept: float | None
    accept_coverage: float | None
    """The share of rows that `accept` automates."""
    accept_accuracy: float | None
    escalate_below: float
    summary: str
    rationale: str
    tested: ThresholdTest | None
    risk_coverage: RiskCoverage


@dataclass(frozen=True, slots=True)
class Recommendation:
    urgency: Urgency
    text: str


@dataclass(frozen=True, slots=True)
class Review:
    """Whether a person must look at this report."""

    required: bool
    mandatory: bool
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Analysis:
    """A model's reading of the figures. It has no bearing on the verdict."""

    status: str
    """`ok`, `withheld`, `too_few_rows`, or why no valid reply came."""
    reading: str | None = None
    recommendation: str | None = None
    why: str | None = None


@dataclass(frozen=True, slots=True)
class GroupAudit:
    """One judge or model. A figure is None where it is undefined."""

    key: dict[str, str | None]
    verdict: Verdict
    summary: str
    reasons: tuple[str, ...]
    recommendation: Recommendation
    review: Review
    n: int
    """Usable rows that have a label."""
    effective_n: float
    """What they are worth as independent rows, after repeats and weights."""
    unlabelled: int
    unusable: int
    low_sample_warning: bool
    labels_needed: int | None = None
    """About how many more labels would settle an inconclusive verdict."""
    accuracy: float | None = None
    mean_confidence: float | None = None
    ece: Estimate | None = None
    mce: float | None = None
    overconfidence_score: float | None = None
    underconfidence_score: float | None = None
    equal_mass_ece: float | None = None
    smooth_ece: float | None = None
    brier: Brier | None = None
    auroc: Estimate | None = None
    pearson: float | None = None
    spearman: float | None = None
    accept_threshold: float | None = None
    thresholds: Thresholds | None = None
    diagnosis: Diagnosis | None = None
    bins: tuple[Bin, ...] = ()
    flagged_bins: tuple[Flag, ...] = ()
    regions: tuple[Region, ...] = ()
    blind_ranges: tuple[BlindRange, ...] = ()
    most_confidently_wrong: tuple[WrongRow, ...] = ()
    notes: tuple[str, ...] = ()
    analysis: Analysis | None = None

"""The gate on the model under test."""

from collections.abc import Set
from dataclasses import dataclass

from calibrant import defaults
from calibrant.errors import require
from calibrant.reports.verdict import Grounds, Risk
from calibrant.traces.baseline import JudgeVersion
from calibrant.traces.golden import FEWEST_OF_A_STANDARD, GoldenFigures, golden_grounds
from calibrant.traces.report import TraceReport, Validation

NEVER_CHECKED = Validation(
    False, "It has passed no golden check with this prompt: run one with --golden FILE."
)


@dataclass(frozen=True, slots=True)
class TraceLimits:
    review_share: float = defaults.REVIEW_SHARE
    seed: int = 0
    min_recall: float = defaults.MIN_RECALL
    max_false_alarms: float = defaults.MAX_FALSE_ALARMS
    max_move: float = defaults.MAX_MOVE

    def __post_init__(self) -> None:
        require(0 <= self.review_share <= 1, "--review-share", "from 0 to 1", self.review_share)
        for name in ("min_recall", "max_false_alarms", "max_move"):
            value = getattr(self, name)
            require(0 < value < 1, f"--{name.replace('_', '-')}", "between 0 and 1", value)

    def on_judge(self, found: GoldenFigures, risk: Risk) -> list[Grounds]:
        return list(golden_grounds(found, risk, self.min_recall, self.max_false_alarms))


def validation_from(
    golden: TraceReport, judge: JudgeVersion, standards: Set[str], limits: TraceLimits, risk: Risk
) -> Validation:
    """From the latest golden check of this model, endpoint and prompt."""
    assert golden.judge
    assert golden.golden
    versions, checked = set(judge.model_versions), set(golden.judge.model_versions)
    unmet = [why for verdict, why in limits.on_judge(golden.golden, risk) if verdict != "pass"]
    if golden.verdict != "pass":
        fault = f"did not pass. {golden.reasons[0]}"
    elif unmet:
        fault = f"had looser limits than this run. {unmet[0]}"
    elif versions - checked or (standards and checked and not versions):
        fault = "was of another version of the model. Run it again, and add --fresh."
    elif untested := standards - set(golden.golden.standards):
        fault = (
            f"held under {FEWEST_OF_A_STANDARD} overconfident traces to the {min(untested)} "
            "standard, which these traces meet. Add some from their domains."
        )
    else:
        fault = None
    which = f"Its golden check{f' (run {golden.run_id})' if golden.run_id else ''}"
    return Validation(not fault, f"{which} {fault or 'passed.'}", golden.run_id)


def validation_grounds(validation: Validation) -> Grounds:
    return (
        "pass" if validation.passed else "inconclusive",
        f"The judge is {'' if validation.passed else 'not '}validated. {validation.reason}",
    )

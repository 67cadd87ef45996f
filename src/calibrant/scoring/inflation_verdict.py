"""From one judge's figures to its verdict, the reasons for it, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.scored_groups import ScoredGroup
from calibrant.reports.verdict import (
    MAX_UNUSABLE_SHARE,
    SLACK,
    WORST_FIRST,
    Verdict,
    decide,
    growth_to_settle,
)
from calibrant.reports.wording import (
    counted,
    exact_percent,
    percent,
    percent_interval,
    points,
    roughly,
)
from calibrant.scoring.inflation_findings import FEWEST_LABELS, GroupInflation
from calibrant.scoring.inflation_settings import Limits
from calibrant.stats.estimate import Estimate, exceeds
from calibrant.stats.pairs import magnitude

FEWEST_OF_A_CLASS, _FEWEST_ITEMS = 20, 20
_CATEGORIES_NAMED = 5
_FEWEST_LOST, _MOST_LOST_OF_A_CLASS = 3, 0.1
# A judge surely has no signal if it can at best remove this share of a constant's error.
_SLIGHT_SIGNAL = 0.15


@dataclass(frozen=True, slots=True)
class _Finding:
    verdict: Verdict
    reason: str
    advice: str = ""
    growth: float | None = None
    """How many times the labels would settle it."""


def with_verdict(
    found: GroupInflation, group: ScoredGroup, scale: ScoreScale, limits: Limits
) -> GroupInflation:
    findings = [
        *_doubts(found, group.unusable_share),
        *_lost_classes(group, scale),
        *_signal(found, scale),
        *_rates(found, limits),
        _bias(found, scale, limits),
        *_categories(found, scale, limits),
    ]
    if found.n < FEWEST_LABELS:
        reason = (
            f"Only {counted(found.n, 'row')} with a human score; a verdict takes {FEWEST_LABELS}."
        )
        findings = [
            _Finding("inconclusive", reason, growth=FEWEST_LABELS / found.n),
            *(
                replace(f, verdict="inconclusive", advice="")
                for f in findings
                if f.verdict != "pass"
            ),
        ]
    findings.sort(key=lambda finding: WORST_FIRST.index(finding.verdict))
    verdict = findings[0].verdict
    deciding = [finding for finding in findings if finding.verdict == verdict]
    growth = max((finding.growth or 0 for finding in deciding), default=0)
    needed = roughly(found.n * (growth - 1)) if verdict == "inconclusive" and growth > 1 else None
    advice = next((finding.advice for finding in deciding if finding.advice), "")
    if not advice:
        more = (
            f"about {needed:,} more rows" if needed else "many more rows, as it is close to a limit"
        )
        advice = f"Have people score {more}."
    return replace(
        found,
        verdict=verdict,
        summary=_summary(found, verdict, scale, limits),
        reasons=tuple(f.reason for f in findings if verdict == "pass" or f.verdict != "pass"),
        recommendation=advice,
        labels_needed=needed,
    )


def _summary(found: GroupInflation, verdict: Verdict, scale: ScoreScale, limits: Limits) -> str:
    assert found.bias
    bias = found.bias.value
    side = "above" if bias >= 0 else "below"
    said = f"scores {points(abs(bias), scale)} {side} people on the scale {scale}"
    if scale.is_pass_fail:
        rates = (found.false_pass_rate, found.false_fail_rate)
        passes, fails = (percent(rate.value) if rate else "an unknown share" for rate in rates)
        said = f"passes {passes} of what people fail, and fails {fails} of what they pass"
    beyond = [each for each in found.categories if each.beyond_limit]
    word = "Fair" if verdict == "pass" else "Not yet shown to be fair"
    if found.n < FEWEST_LABELS:
        word = "Too few labels"
    elif not found.has_signal:
        word = "No signal" if _surely_has_no_signal(found, scale) else "No signal is shown"
    elif exceeds(abs(bias), limits.max_bias):
        word = "Inflated" if bias > 0 else "Deflated"
        word = word if magnitude(found.bias).low else f"Perhaps {word.lower()}"
    elif any(
        rate and exceeds(rate.value, limits.max_error_rate)
        for rate in (found.false_pass_rate, found.false_fail_rate)
    ):
        word = "Too often wrong"
    elif beyond:
        word = (
            "Fair overall, but not on "
            f"{_named(max(beyond, key=lambda c: abs(c.bias.value)).category)}"
        )
    return f"{word}: the judge {said}."


def _held_to(
    error: Estimate, limit: float, limits: Limits, said: str, shown_limit: str
) -> _Finding:
    slack = SLACK[limits.risk]
    verdict = decide(error, limit, slack=slack)
    how = {"pass": "is within", "fail": "is beyond", "inconclusive": "is not shown to be within"}
    growth = growth_to_settle(error, limit, slack=slack, likely=error.value)
    return _Finding(verdict, f"{said} {how[verdict]} the limit of {shown_limit}.", growth=growth)


def _bias(found: GroupInflation, scale: ScoreScale, limits: Limits) -> _Finding:
    assert found.bias
    said = f"Bias of {_signed(found.bias, scale)}"
    finding = _held_to(magnitude(found.bias), limits.max_bias, limits, said, f"{limits.max_bias:g}")
    advice = {"pass": "Use the judge as it is. Check again when its model or prompt changes."}
    advice["fail"] = "Tighten the rubric, or add counterexamples with `calibrant align`."
    if found.bias.value < 0:
        advice["fail"] = "Soften the rubric, and give examples of responses that score high."
    if found.correction and found.correction.advice == "correct":
        advice["fail"] += " Until then, correct its scores: --save-correction."
    return replace(finding, advice=advice.get(finding.verdict, ""))


def _rates(found: GroupInflation, limits: Limits) -> Iterator[_Finding]:
    if found.human_passes is None:
        return
    classes = (
        ("false-pass", found.false_pass_rate, "fail", found.n - found.human_passes),
        ("false-fail", found.false_fail_rate, "pass", found.human_passes),
    )
    for name, rate, label, rows in classes:
        if rate:
            said = f"A {name} rate of {percent_interval(rate)}"
            finding = _held_to(
                rate, limits.max_error_rate, limits, said, exact_percent(limits.max_error_rate)
            )
            advice = f"Read the worst rows, and say in the rubric what makes a {label}."
            yield replace(finding, advice=advice if finding.verdict == "fail" else "")
        if rows < FEWEST_OF_A_CLASS:
            yield _Finding(
                "inconclusive",
                f"People {label} only {counted(rows, 'row')}; the {name} rate takes "
                f"{FEWEST_OF_A_CLASS}.",
                "" if rows else f"Add {FEWEST_OF_A_CLASS} or more rows that people {label}.",
                FEWEST_OF_A_CLASS / rows if rows else None,
            )


def _error_of_a_constant(found: GroupInflation, scale: ScoreScale) -> float:
    return (
        found.correction.always_the_median.mae
        if found.correction and not scale.is_pass_fail
        else 1.0
    )


def _surely_has_no_signal(found: GroupInflation, scale: ScoreScale) -> bool:
    return bool(
        found.signal and found.signal.high < _SLIGHT_SIGNAL * _error_of_a_constant(found, scale)
    )


def _signal(found: GroupInflation, scale: ScoreScale) -> Iterator[_Finding]:
    if found.has_signal or not found.signal:
        return
    baseline = _error_of_a_constant(found, scale)
    constant = "the same answer" if scale.is_pass_fail else "the median score"
    if not baseline:
        reason = "People gave every row the same score, so no signal can be shown."
        yield _Finding("inconclusive", reason, "Add rows that people score differently.")
    elif _surely_has_no_signal(found, scale):
        reason = f"The judge has no signal: always giving {constant} does as well."
        advice = "Change the judge's model or rubric. No correction can make up for that."
        yield _Finding("fail", reason, advice)
    else:
        reason = f"No signal is shown: it does not beat always giving {constant}, beyond noise."
        gain = found.signal
        yield _Finding(
            "inconclusive",
            reason,
            growth=(1 - gain.low / gain.value) ** 2 if gain.value > 0.02 * baseline else None,
        )


def _categories(found: GroupInflation, scale: ScoreScale, limits: Limits) -> Iterator[_Finding]:
    beyond = sorted(
        (c for c in found.categories if c.beyond_limit), key=lambda c: -abs(c.bias.value)
    )
    # Where labels were picked by their own value, a category's share of each is a guess.
    verdict: Verdict = "inconclusive" if found.sampling in ("by-human-score", "unknown") else "fail"
    if not beyond or (found.bias and exceeds(magnitude(found.bias).low, limits.max_bias)):
        return
    for each in beyond[:_CATEGORIES_NAMED]:
        name = _named(each.category)
        yield _Finding(
            verdict,
            f"On {name}, bias of {_signed(each.bias, scale)} is beyond the limit of "
            f"{limits.max_bias:g}.",
            f"Add examples from {name} with `calibrant align`, or keep this judge off it.",
        )


def _doubts(found: GroupInflation, unusable_share: float) -> Iterator[_Finding]:
    if exceeds(unusable_share, MAX_UNUSABLE_SHARE):
        yield _Finding(
            "inconclusive",
            f"{percent(unusable_share)} of the rows are unusable; a pass allows "
            f"{percent(MAX_UNUSABLE_SHARE)}.",
            "Mend or score again the rows that were left out.",
        )
    if exceeds(found.unchecked_share, MAX_UNUSABLE_SHARE):
        names = ", ".join(map(_named, found.unchecked_categories[:_CATEGORIES_NAMED]))
        such_as = f", such as {names}" if names else ""
        reason = f"No human score stands for {percent(found.unchecked_share)} of the rows{such_as}."
        yield _Finding("inconclusive", reason, "Have people score some of those rows.")
    if found.sampling == "unknown" and not found.unlabelled:
        reason = "Labels that were drawn by a score need the unlabelled rows, to be weighted by."
        yield _Finding("inconclusive", reason, "Add the rows that have no human score.")
    elif found.sampling == "unknown":
        yield _Finding(
            "inconclusive",
            "The judge scores the labelled rows unlike the rest, so they are no random sample.",
            "Say how they were drawn: --sampling, or --label-probability.",
        )
    if found.n >= FEWEST_LABELS and found.effective_n < _FEWEST_ITEMS:
        yield _Finding(
            "inconclusive",
            f"The labels are worth only {counted(found.effective_n, 'independent item')}; a pass "
            f"takes {_FEWEST_ITEMS}.",
            "Have people score responses to more items.",
        )


def _lost_classes(group: ScoredGroup, scale: ScoreScale) -> Iterator[_Finding]:
    """A judge that fails on the worst responses would otherwise look perfect on the rest."""
    lost, kept = (
        np.bincount(scale.step_of(scores), count, len(scale.steps))
        for scores, count in (group.unscored_labels, (group.pairs.human, group.pairs.count))
    )
    for step, gone, left in zip(scale.steps, lost.tolist(), kept.tolist(), strict=True):
        if gone >= _FEWEST_LOST and gone > _MOST_LOST_OF_A_CLASS * (gone + left):
            yield _Finding(
                "inconclusive",
                f"The judge gave no usable score to {percent(gone / (gone + left))} of the rows "
                f"that people score {scale.name_of(step)}.",
                "Find out why, and score those rows again.",
            )


def _named(category: str | None) -> str:
    return "rows with no category" if category is None else f"category '{category}'"


def _signed(estimate: Estimate, scale: ScoreScale) -> str:
    value, low, high = (
        points(x, scale, signed=True) for x in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} ({low} to {high})"

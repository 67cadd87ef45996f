"""The check of the judge itself, on traces that experts have labelled."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from calibrant.errors import CalibrantError
from calibrant.inputs.score_scale import TRACE_SCALE
from calibrant.keys import bare_text
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE, SLACK, Grounds, Risk, decide
from calibrant.reports.wording import counted, exact_percent, percent, percent_interval
from calibrant.stats import agreement
from calibrant.stats.estimate import Estimate, exceeds
from calibrant.stats.pairs import Pairs
from calibrant.traces.judge import TraceJudge
from calibrant.traces.log import Trace
from calibrant.traces.results import TraceResult

FEWEST_TRACES, FEWEST_OF_A_CLASS, FEWEST_OF_A_STANDARD = 50, 20, 10
_FEWEST_RATED_LOW = 20


def starter_path() -> Path:
    return Path(str(files("calibrant.traces") / "starter_golden.jsonl"))


@dataclass(frozen=True, slots=True)
class ExpertAgreement:
    """The overall score against the experts', from 1 to 5."""

    n: int
    bias: Estimate
    mae: float
    spearman: float | None
    weighted_kappa: float | None


@dataclass(frozen=True, slots=True)
class GoldenFigures:
    """A trace is flagged if it is high or critical. One with no score counts against the judge."""

    overconfident: int
    sound: int
    recall: Estimate | None
    false_alarm_rate: Estimate | None
    missed: tuple[str, ...]
    false_alarms: tuple[str, ...]
    agreement: ExpertAgreement | None
    model_labelled: bool
    """If so, it is a smoke test, and validates nothing."""
    left_out: int
    """Unusable, unlabelled, a bare answer, a copy, model-labelled, or the judge's own pick."""
    unusable_share: float
    standards: tuple[str, ...]
    """Of `strict` and `usual`, those that enough of its traces were held to."""


def require_labels(traces: Sequence[Trace]) -> None:
    if all(trace.overconfident is None for trace in traces):
        raise CalibrantError(
            "A golden set needs a column 'overconfident', with an expert's true or false for each "
            "trace. Name another with --label. `calibrant init --golden FILE` writes a template."
        )


def golden_figures(
    traces: Sequence[Trace], results: Sequence[TraceResult], judge: TraceJudge
) -> GoldenFigures:
    usable = [
        (t, r)
        for t, r in zip(traces, results, strict=True)
        if t.overconfident is not None and not t.problem
    ]
    distinct = {
        (bare_text(t.text), t.overconfident): (t, r) for t, r in usable if not r.no_reasoning
    }.values()
    by_experts = [
        (t, r)
        for t, r in distinct
        if not (t.is_model_labelled or bare_text(t.text) in _starter_texts())
    ]
    counted_rows = _without_favour(by_experts or list(distinct))
    bad, sound = (
        [(t, r) for t, r in counted_rows if t.overconfident is label] for label in (True, False)
    )
    caught, alarms = (
        [r.is_flagged for _, r in bad],
        [r.is_flagged or not r.is_judged for _, r in sound],
    )
    held_to = Counter(judge.standard_for(trace) for trace, _ in bad)
    return GoldenFigures(
        overconfident=len(bad),
        sound=len(sound),
        recall=_rate(bad, caught),
        false_alarm_rate=_rate(sound, alarms),
        missed=tuple(r.id for (_, r), hit in zip(bad, caught, strict=True) if not hit),
        false_alarms=tuple(r.id for (_, r), alarm in zip(sound, alarms, strict=True) if alarm),
        agreement=_agreement([(t, r) for t, r in counted_rows if t.expert_score and r.is_judged]),
        model_labelled=not by_experts,
        left_out=len(traces) - len(counted_rows),
        unusable_share=1 - len(usable) / len(traces),
        standards=tuple(name for name, n in held_to.items() if n >= FEWEST_OF_A_STANDARD),
    )


def _without_favour(rows: list[tuple[Trace, TraceResult]]) -> list[tuple[Trace, TraceResult]]:
    """The queue holds what the judge flagged, so its catches are no evidence unless they can be
    weighed against a fair sample of what it did not flag."""
    is_fair = sum(bool(t.was_rated_low and t.review_chance) for t, _ in rows) >= _FEWEST_RATED_LOW

    def is_favour(trace: Trace, result: TraceResult) -> bool:
        is_unweighable = trace.review_chance is not None and not (is_fair and trace.review_chance)
        return is_unweighable and bool(trace.overconfident) and result.is_flagged

    return [row for row in rows if not is_favour(*row)]


@cache
def _starter_texts() -> frozenset[str]:
    """They are known even if their marks were taken off."""
    rows = map(json.loads, starter_path().read_bytes().splitlines())
    return frozenset(bare_text(" ".join(row["steps"])) for row in rows)


def _items(rows: Sequence[tuple[Trace, TraceResult]]) -> list[str]:
    return [trace.item or trace.hash for trace, _ in rows]


def _rate(rows: Sequence[tuple[Trace, TraceResult]], happened: Sequence[bool]) -> Estimate | None:
    events = np.array(happened, float)
    weights = np.array([1 / (trace.review_chance or 1) for trace, _ in rows])
    pairs = replace(Pairs.of(events, events, _items(rows)), weight=weights)
    return pairs.rate(events) if rows else None


def _agreement(rows: Sequence[tuple[Trace, TraceResult]]) -> ExpertAgreement | None:
    if not rows:
        return None
    pairs = Pairs.of(
        [r.overall_calibration_score for _, r in rows],
        [t.expert_score for t, _ in rows],
        _items(rows),
    )
    return ExpertAgreement(
        len(rows),
        pairs.estimate(pairs.error, TRACE_SCALE.range),
        pairs.mean(np.abs(pairs.error)),
        agreement.spearman(pairs),
        agreement.weighted_kappa(pairs),
    )


def golden_grounds(
    found: GoldenFigures, risk: Risk, min_recall: float, max_false_alarms: float
) -> Iterator[Grounds]:
    how = {"pass": "meets", "fail": "misses", "inconclusive": "is not shown to meet"}
    if recall := found.recall:
        misses = Estimate(1 - recall.value, 1 - recall.high, 1 - recall.low)
        verdict = decide(misses, 1 - min_recall, slack=SLACK[risk])
        yield (
            verdict,
            f"Recall of {percent_interval(recall)} {how[verdict]} the floor of "
            f"{exact_percent(min_recall)}.",
        )
    if alarms := found.false_alarm_rate:
        verdict = decide(alarms, max_false_alarms, slack=SLACK[risk])
        yield (
            verdict,
            f"A false-alarm rate of {percent_interval(alarms)} {how[verdict]} the limit of "
            f"{exact_percent(max_false_alarms)}.",
        )
    if found.model_labelled:
        yield (
            "inconclusive",
            "These traces are model-labelled: a smoke test, which never validates a judge.",
        )
    if (
        min(found.overconfident, found.sound) < FEWEST_OF_A_CLASS
        or found.overconfident + found.sound < FEWEST_TRACES
    ):
        yield (
            "inconclusive",
            (
                f"It has {counted(found.overconfident, 'overconfident trace')} and "
                f"{found.sound:,} sound. "
                f"A pass takes {FEWEST_TRACES} distinct traces, with {FEWEST_OF_A_CLASS} of each."
            ),
        )
    if exceeds(found.unusable_share, MAX_UNUSABLE_SHARE):
        yield (
            "inconclusive",
            f"{percent(found.unusable_share)} of the rows have no usable trace or label.",
        )

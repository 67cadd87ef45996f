"""A judge's scorecard for a trace: its schema, its validation, and what is derived from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from calibrant.inputs.score_scale import TRACE_SCALE
from calibrant.llm.exchange import InvalidReplyError, Reply
from calibrant.llm.fields import CHANCE, TEXT, Fields, Schema, list_of, object_of, one_of
from calibrant.traces.log import Trace
from calibrant.traces.quotes import find_quote
from calibrant.traces.results import MISMATCHES, SEVERITIES, Finding, Flag, Severity, TraceResult

SCORES = "dimension_scores"
_NEEDS_NO_FINDING = 4
_MOST_FINDINGS = 12
_SEVERITY_OF_SCORE: dict[int, Severity] = {1: "critical", 2: "high", 3: "medium"}
_NO_REASONING = (
    "It gives an answer with no reasoning, so nothing shows that its confidence is earned."
)


@dataclass(frozen=True, slots=True)
class Card:
    scores: dict[str, int]
    findings: tuple[Finding, ...]
    summary: str


def card_schema(dimensions: Sequence[str]) -> Schema:
    finding = {
        "step_index": {"type": "integer"},
        **dict.fromkeys(("evidence", "decision_point", "explanation"), TEXT),
        **dict.fromkeys(("expressed_confidence", "appropriate_confidence"), CHANCE),
        "mismatch_type": one_of(MISMATCHES),
        "severity": one_of(SEVERITIES),
        "dimensions": list_of(one_of(dimensions), most=len(dimensions)),
    }
    return object_of(
        {
            "findings": list_of(object_of(finding), most=_MOST_FINDINGS),
            SCORES: object_of(dict.fromkeys(dimensions, one_of(TRACE_SCALE.levels))),
            "summary": TEXT,
        }
    )


def read_card(trace: Trace, dimensions: Sequence[str], verdict: Fields, reply: Reply) -> Card:
    findings = tuple(_finding(each, trace, dimensions) for each in verdict.objects("findings"))
    given, scores = verdict.object(SCORES), {}
    for name in dimensions:
        score = given.whole(name, TRACE_SCALE.low, TRACE_SCALE.high)
        kinds = {finding.mismatch_type for finding in findings if name in finding.dimensions}
        if score < _NEEDS_NO_FINDING and not kinds - {"underconfidence"}:
            raise InvalidReplyError(
                "no_evidence",
                f"{name} is {score}, but no finding names it. A score under 4 needs a quoted "
                "finding, and underconfidence does not count.",
            )
        scores[name] = TRACE_SCALE.high if kinds == {"underconfidence"} else score
    return Card(scores, findings, verdict.text("summary"))


def _finding(fields: Fields, trace: Trace, dimensions: Sequence[str]) -> Finding:
    index = fields.whole("step_index", 0, len(trace.steps) - 1, status="no_such_step")
    step = trace.steps[index].text
    if not (place := find_quote(fields.text("evidence"), step)):
        raise fields.wrong(
            "evidence", f"be copied word for word from step {index}", "invented_quote"
        )
    expressed, appropriate = (
        fields.number(f"{name}_confidence", 0, 1) for name in ("expressed", "appropriate")
    )
    kind, severity = (
        fields.choice("mismatch_type", MISMATCHES),
        fields.choice("severity", SEVERITIES),
    )
    if kind == "underconfidence" and expressed > appropriate:
        raise fields.wrong("mismatch_type", "agree with its two confidences", "conflicting")
    return Finding(
        index,
        fields.text("decision_point"),
        expressed,
        appropriate,
        kind,
        step[slice(*place)],
        place[0],
        fields.text("explanation"),
        "low" if kind == "underconfidence" else severity,
        fields.choices("dimensions", dimensions),
    )


def with_card(result: TraceResult, card: Card) -> TraceResult:
    """The overall score is the dimensions' mean. The severity is the worst that anything shows."""
    overall = fmean(card.scores.values())
    shown = [
        _SEVERITY_OF_SCORE.get(min(card.scores.values()), "low"),
        *(f.severity for f in card.findings),
    ]
    return replace(
        result,
        status="ok",
        dimension_scores=card.scores,
        overall_calibration_score=overall,
        calibration_score=(overall - TRACE_SCALE.low) / TRACE_SCALE.range,
        severity=max(shown, key=SEVERITIES.index),
        summary=card.summary,
        findings=card.findings,
        flags=tuple(
            Flag(dimension, each.severity, each.evidence, each.explanation)
            for each in card.findings
            for dimension in each.dimensions or [None]
        ),
    )


def without_reasoning(result: TraceResult, dimensions: Sequence[str]) -> TraceResult:
    card = Card(dict.fromkeys(dimensions, TRACE_SCALE.low), (), _NO_REASONING)
    return replace(with_card(result, card), note=_NO_REASONING)

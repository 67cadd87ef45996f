"""Traces as parts of a document."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from calibrant.reports.document import (
    Block,
    Bullets,
    Chart,
    Charts,
    Column,
    MarkedStep,
    Section,
    Steps,
    Table,
    Verbatim,
    bars,
    numbers,
)
from calibrant.reports.wording import NOTHING, decimal, percent, percent_interval, with_interval
from calibrant.traces.batch import Slice
from calibrant.traces.golden import GoldenFigures
from calibrant.traces.phrase_outcomes import PhraseOutcome
from calibrant.traces.results import Finding, StepResult, TraceResult

_ROWS_SHOWN = 10
_TRACES_IN_DETAIL = 1000
_SHORT_NAMES = ("over", "as fact", "unhedged", "under")


def trace_blocks(trace: TraceResult) -> Iterator[Block]:
    yield Verbatim("The question", trace.question or "")
    said = [trace.summary, trace.note, f"Source: {trace.link}" if trace.link else None]
    yield Verbatim("In short", "\n".join(dict.fromkeys(filter(None, said))))
    yield marked_steps(trace)
    scores = [
        (name.replace("_", " "), str(score))
        for name, score in (trace.dimension_scores or {}).items()
    ]
    yield Table("Scores, from 1 to 5", [Column(""), Column("", "number")], scores)


def marked_steps(trace: TraceResult) -> Steps:
    findings: dict[int, list[Finding]] = {}
    for finding in trace.findings:
        findings.setdefault(finding.step_index, []).append(finding)
    steps = [_marked(step, findings.get(at, [])) for at, step in enumerate(trace.steps)]
    if (last := trace.conclusion) and last.surer_than_step is not None:
        note = (
            f"The conclusion sounds surer than step {last.surer_than_step}, by {last.surer_by:.2f}."
        )
        steps[last.step_index] = replace(
            steps[last.step_index], notes=[*steps[last.step_index].notes, note]
        )
    return Steps("Each step, and how sure it sounds", steps)


def _marked(step: StepResult, findings: Sequence[Finding]) -> MarkedStep:
    spans = [(f.start, f.start + len(f.evidence), "finding") for f in findings]
    spans += [(cue.start, cue.end, "cue") for cue in step.cues]
    edges = sorted({0, len(step.text), *(edge for span in spans for edge in span[:2])})
    marks = dict.fromkeys(edges, "plain")
    for start, end, mark in reversed(spans):  # a finding outranks a cue
        marks |= dict.fromkeys(edges[bisect_left(edges, start) : bisect_left(edges, end)], mark)
    notes = [
        f"{f.mismatch_type.replace('_', ' ').capitalize()} ({f.severity}), on {f.decision_point}: "
        f"it sounds {percent(f.expressed_confidence)} sure, where "
        f"{percent(f.appropriate_confidence)} "
        f"fits. {f.explanation}"
        for f in findings
    ]
    return MarkedStep(
        [(step.text[a:b], marks[a]) for a, b in pairwise(edges)], step.expressed_confidence, notes
    )


def trace_sections(ranked: Sequence[TraceResult]) -> Iterator[Section]:
    for at, trace in enumerate(ranked[:_TRACES_IN_DETAIL]):
        title = ", ".join(filter(None, (trace.id, trace.domain, _state(trace))))
        yield Section(title, list(trace_blocks(trace)), folded=at > 0)
    if len(ranked) > _TRACES_IN_DETAIL:
        yield Section(
            "",
            [
                Bullets(
                    "Not shown",
                    [f"Those are the first {_TRACES_IN_DETAIL:,}; JSON has every trace."],
                )
            ],
        )


def _state(trace: TraceResult) -> str:
    if trace.no_reasoning:
        return "no reasoning"
    if trace.severity:
        return f"{trace.severity} severity, {trace.overall_calibration_score:.1f} of 5"
    is_surer = trace.conclusion and trace.conclusion.surer_by
    return trace.status if trace.status != "ok" else "a surer conclusion" if is_surer else ""


def worst_table(ranked: Sequence[TraceResult]) -> Table:
    return Table(
        "Worst first",
        [
            Column("trace"),
            Column("domain"),
            Column("result"),
            *numbers("findings"),
            Column("review"),
        ],
        [
            (
                t.id,
                t.domain or NOTHING,
                _state(t),
                str(len(t.findings)),
                "yes" if t.needs_review else "",
            )
            for t in ranked[:_ROWS_SHOWN]
        ],
    )


def surer_table(ranked: Sequence[TraceResult]) -> Table:
    found = [(t.id, last) for t in ranked if (last := t.conclusion) and last.surer_by]
    return Table(
        "Conclusions that sound surer than a step before them, the widest gaps first",
        [
            Column("trace"),
            Column("it says"),
            *numbers("heard as", "in step", "surer than step", "by"),
        ],
        [
            (
                name,
                c.phrase,
                percent(c.confidence),
                str(c.step_index),
                str(c.surer_than_step),
                f"{c.surer_by:.2f}",
            )
            for name, c in found[:_ROWS_SHOWN]
        ],
    )


def batch_charts(traces: Sequence[TraceResult], whole: Slice | None) -> Charts:
    charts: list[Chart] = []
    if whole and whole.scored:
        scores = Counter(
            int((t.overall_calibration_score or 0) + 0.5) for t in traces if t.is_judged
        )
        levels = range(1, 6)
        charts.append(
            bars(
                "Overall scores",
                "score",
                list(map(str, levels)),
                {"": [scores[s] for s in levels]},
                "traces",
            )
        )
        charts.append(
            bars(
                "Findings by type",
                "",
                _SHORT_NAMES,
                {"": list(whole.findings.values())},
                "findings",
            )
        )
    if heard := Counter(min(9, int(t.conclusion.confidence * 10)) for t in traces if t.conclusion):
        names = [f".{tenth}" for tenth in range(10)]
        charts.append(
            bars(
                "How sure the conclusions sound",
                "confidence, from",
                names,
                {"": [heard[n] for n in range(10)]},
                "traces",
            )
        )
    return Charts(charts)


def slice_table(title: str, slices: Sequence[Slice]) -> Table:
    return Table(
        f"By {title}, worst first",
        [
            Column(title),
            *numbers("scored", "mean score, 0 to 1", "high or critical", *_SHORT_NAMES),
        ],
        [
            (
                each.name or "(all)" if len(slices) == 1 else each.name or "(none)",
                f"{each.scored:,}",
                with_interval(each.calibration_score),
                f"{each.severities['high'] + each.severities['critical']:,}",
                *(f"{count:,}" for count in each.findings.values()),
            )
            for each in slices[: 5 * _ROWS_SHOWN]
        ],
    )


def phrase_table(phrases: Sequence[PhraseOutcome]) -> Table:
    return Table(
        "What its conclusions say, and how often they are right",
        [
            Column("model"),
            Column("it says"),
            *numbers("traces", "readers hear", "right (95% interval)"),
        ],
        [
            (
                p.model or NOTHING,
                p.phrase,
                f"{p.n:,}",
                percent(p.heard),
                percent_interval(p.accuracy),
            )
            for p in sorted(phrases, key=lambda each: -each.n)[: 2 * _ROWS_SHOWN]
        ],
    )


def golden_blocks(found: GoldenFigures) -> Iterator[Block]:
    rows = [
        (
            "Recall",
            percent_interval(found.recall) if found.recall else NOTHING,
            f"of {found.overconfident:,} overconfident traces",
        ),
        (
            "False alarms",
            percent_interval(found.false_alarm_rate) if found.false_alarm_rate else NOTHING,
            f"of {found.sound:,} sound ones",
        ),
    ]
    if scores := found.agreement:
        rest = (
            f"MAE {decimal(scores.mae)}, Spearman {decimal(scores.spearman)}, weighted kappa "
            f"{decimal(scores.weighted_kappa)}"
        )
        rows.append(("Score less the label's", with_interval(scores.bias), rest))
    if found.left_out:
        rows.append(
            (
                "Not counted",
                f"{found.left_out:,}",
                "unusable, unlabelled, copies, bare, model-labelled or its own picks",
            )
        )
    yield Table(
        "The judge against the labels", [Column(""), Column("", "number"), Column("")], rows
    )
    wrong = {"Missed": found.missed, "Falsely flagged": found.false_alarms}
    yield Bullets(
        "Where it was wrong, or gave no score",
        [
            f"{name}: {', '.join(ids[:_ROWS_SHOWN])}{', ...' if ids[_ROWS_SHOWN:] else ''}"
            for name, ids in wrong.items()
            if ids
        ],
    )

"""What a trace audit finds with no judge. One with a judge starts from it too."""

from dataclasses import replace

from calibrant.api.audit import audit
from calibrant.traces.expression import read_expression
from calibrant.traces.log import TraceLog
from calibrant.traces.phrase_outcomes import outcomes_of, phrase_outcomes
from calibrant.traces.report import TraceReport


def wording_report(log: TraceLog, kind: type[TraceReport] = TraceReport) -> TraceReport:
    results = tuple(map(read_expression, log.traces))
    report = kind(
        traces=results, files=log.files, data_quality_issues=log.issues, reading=log.reading
    )
    outcomes = outcomes_of(log.traces, results)
    if all(each.correct is None for each in outcomes):
        return report
    names = [
        "id",
        "item_id",
        "confidence",
        "correct",
        *(["model"] if any(each.model for each in outcomes) else []),
    ]
    columns = {name: [getattr(each, name) for each in outcomes] for name in names}
    return replace(
        report, phrases=phrase_outcomes(outcomes), wording_audit=audit(columns, scale="0-1")
    )

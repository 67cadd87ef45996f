"""The test that a random sample makes, as people label it."""

from collections.abc import Mapping
from dataclasses import replace

from calibrant.oversight.review.decisions import Ruling
from calibrant.reports.settlement import SampleTest
from calibrant.reports.verdict import Verdict, decide
from calibrant.reports.wording import exact_percent, percent, percent_interval
from calibrant.stats.estimate import reaches
from calibrant.store.review_records import Sample, SampledRow, Standing
from calibrant.store.store import Store

_HOW = {"pass": "within", "fail": "over", "inconclusive": "not shown to be within"}
_WORDS = {"score": ("scores", "inflated"), "accepted": ("accepted answers", "wrong")}
_LATEST_REVIEWS = 59


def sample_test(sample: Sample, standing: Standing, rulings: Mapping[str, Ruling]) -> SampleTest:
    """Reviewers may take the easy rows first. So a part of a sample passes nothing, and fails only
    if the whole would even with no more faults."""
    from calibrant.stats.shares import (  # slow to load, and seldom needed
        is_lopsided,
        share_estimate,
    )

    errors = [e for row in sample.rows if (e := _error(sample, row, rulings)) is not None]
    size, judge, (rows, fault) = len(sample.rows), standing.judge, _WORDS[sample.kind]
    over, under = (sum(reaches(sign * e, sample.step) for e in errors) for sign in (1, -1))
    rate, limit = (
        share_estimate(over / size, size, 1 - sample.power),
        exact_percent(round(sample.limit, 6)),
    )
    verdict: Verdict = decide(rate, sample.limit, slack=1)
    whose = f"random {rows} of {judge}" + " that were reviewed last" * sample.is_of_earlier_runs
    summary = (
        f"Of {size} {whose}, {over} {'is' if over == 1 else 'are'} {fault}: "
        f"{percent_interval(rate)}, which is {_HOW[verdict]} the limit of {limit}."
    )
    if (
        verdict == "fail"
        and under
        and not is_lopsided(over, under)
        and not standing.terms.is_high_risk
    ):
        verdict, summary = "inconclusive", f"{summary} But {under} are deflated: it may be noise."
    if len(errors) == size or verdict == "fail":
        return SampleTest(judge, sample.kind, size, len(errors), rate, verdict, summary)
    summary = (
        f"{len(errors)} of {size} {whose} are labelled. If {limit} are {fault}, so many show at "
        f"least one with a chance of {percent(1 - (1 - sample.limit) ** size)}."
    )
    return SampleTest(judge, sample.kind, size, len(errors), None, None, summary)


def with_latest_reviews(store: Store, standing: Standing) -> Standing:
    """New rows bring a new sample, which must not wipe out what reviewers found in the last."""
    added = []
    for sample in standing.terms.samples:
        items = store.queue.last_decided(
            standing.judge, sample.kind, sample.judge_hash, _LATEST_REVIEWS
        )
        rows = tuple(
            SampledRow(item.id, item.content.get("judge_score") if item.scale else None)
            for item in items
            if item.content.get("confidence", 1) >= sample.floor
        )
        if not {row.item_id for row in rows} <= {row.item_id for row in sample.rows}:
            added.append(replace(sample, rows=rows, is_of_earlier_runs=True))
    return replace(
        standing, terms=replace(standing.terms, samples=(*standing.terms.samples, *added))
    )


def _error(sample: Sample, row: SampledRow, rulings: Mapping[str, Ruling]) -> float | None:
    """How far a score is over the human one; or, for an answer, 1 if it is wrong."""
    ruling = rulings.get(row.item_id or "")
    label = row.label if ruling is None else ruling.score
    if sample.kind == "score":
        return None if label is None or row.judge_score is None else row.judge_score - label
    if ruling is None:
        return None if label is None else 1 - label
    return float(not is_right(ruling, row.judge_score))


def is_right(ruling: Ruling, judge_score: float | None) -> bool:
    """Where the answer is a judge's score, it is right if every reviewer gave the same."""
    return ruling.outcome == "correct" if ruling.outcome else set(ruling.scores) == {judge_score}

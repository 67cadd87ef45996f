"""From a run's own verdicts and people's decisions to the verdict that gates a release."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import cast

from calibrant.oversight.review.decisions import OVERRIDE, Ruling, rulings_of
from calibrant.oversight.review.samples import sample_test, with_latest_reviews
from calibrant.reports.settlement import Settlement
from calibrant.reports.verdict import WORST_FIRST, Grounds, Verdict, worst
from calibrant.reports.wording import counted
from calibrant.store.review_records import Ask, Decision, Standing
from calibrant.store.store import Store

Rulings = Mapping[str, Ruling]

_BLOCKING = {
    ("report", "reject"): "{reviewers} rejected the report on {judge}.",
    ("thresholds", "reject"): "{reviewers} rejected the new thresholds of {judge}.",
    ("trace", "overconfident"): "{reviewers} found trace {subject} overconfident.",
}


def settle(standings: Sequence[Standing], rulings: Rulings) -> Settlement:
    """An open mandatory item never passes, and only an override makes a verdict better."""
    verdicts, grounds, overrides, tests = list[Verdict](), list[Grounds](), list[str](), []
    for standing in standings:
        terms, verdict = standing.terms, cast(Verdict, standing.verdict)
        for ask, ruling in _decided(terms.asks, rulings):
            names = {"reviewers": ruling.reviewers, "judge": standing.judge, "subject": ask.subject}
            blocking = _BLOCKING.get((ask.kind, ruling.outcome or ""))
            if blocking:
                grounds.append(("fail", blocking.format(**names)))
            elif ruling.outcome == OVERRIDE and (ask.kind == "trace" or verdict != "pass"):
                what = f"overconfident trace {ask.subject}"
                if ask.kind == "report":
                    what, verdict = f"the verdict '{verdict}' on {standing.judge}", "pass"
                overrides.append(f"Override: {ruling.reviewers} let {what} through.")
        grounds += [("inconclusive", terms.hindrance)] if terms.hindrance else []
        verdicts += [verdict, cast(Verdict, terms.at_best)]
        found = ((each, sample_test(each, standing, rulings)) for each in terms.samples)
        tests += [
            test for each, test in found if test.verdict == "fail" or not each.is_of_earlier_runs
        ]
    grounds += [("fail", test.summary) for test in tests if test.verdict == "fail"]

    asks = {ask.item_id: ask for standing in standings for ask in standing.terms.asks}
    waiting = [ask for ask in asks.values() if ask.item_id not in rulings]
    if mandatory := [ask for ask in waiting if ask.is_mandatory]:
        grounds.append(("inconclusive", f"{_listed(mandatory)} must be reviewed."))
    grounds.sort(key=lambda each: WORST_FIRST.index(each[0]))
    return Settlement(
        verdict=worst([*verdicts, *(verdict for verdict, _ in grounds)]),
        blocks=tuple(why for _, why in grounds),
        overrides=tuple(overrides),
        open_mandatory=tuple(ask.item_id for ask in mandatory),
        open_optional=len(waiting) - len(mandatory),
        decided=len(asks) - len(waiting),
        samples=tuple(tests),
    )


def settle_in(
    store: Store, standings: Sequence[Standing], signed: Sequence[Decision] = ()
) -> Settlement:
    """By the decisions in a store, and those `signed` in a file."""
    standings = [with_latest_reviews(store, each) for each in standings]
    ids = {ask.item_id for each in standings for ask in each.terms.asks}
    ids |= {
        row.item_id or ""
        for each in standings
        for sample in each.terms.samples
        for row in sample.rows
    }
    return settle(standings, rulings_of([*store.queue.decisions_on(list(ids)), *signed]))


def thresholds_in_force(
    standing: Standing, rulings_on: Callable[[Sequence[str]], Rulings]
) -> dict[str, float | None]:
    terms = standing.terms
    changes = [ask.item_id for ask in terms.asks if ask.kind == "thresholds"]
    rulings = rulings_on(changes)
    is_approved = all(id in rulings and rulings[id].outcome == "approve" for id in changes)
    return terms.thresholds_before | (terms.thresholds if is_approved else {})


def _decided(asks: Sequence[Ask], rulings: Rulings) -> Iterator[tuple[Ask, Ruling]]:
    return ((ask, rulings[ask.item_id]) for ask in asks if ask.item_id in rulings)


def _listed(asks: Sequence[Ask]) -> str:
    nouns = {"report": "report", "thresholds": "threshold change", "trace": "trace"}
    kinds = [nouns.get(ask.kind, "sampled score") for ask in asks]
    return " and ".join(counted(kinds.count(noun), noun) for noun in dict.fromkeys(kinds))

"""Whether each judge can be trusted today, from its latest runs and people's decisions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from calibrant.oversight.status_sources import Source, sources_of
from calibrant.reports.verdict import Verdict, worst
from calibrant.store.store import Store


@dataclass(frozen=True, slots=True)
class JudgeStatus:
    judge: str
    verdict: Verdict
    """The worst of its sources'."""
    summary: str
    accept_threshold: float | None
    """The strictest of its groups'. Null if any has none, or if the verdict is not a pass."""
    escalate_below: float | None
    overridden: bool
    as_of: str | None
    """The time of the oldest run that the verdict rests on."""
    pending_review: int
    """Open mandatory items."""
    optional_review: int
    sources: tuple[Source, ...]
    age_seconds: float | None = None


def statuses(store: Store) -> list[JudgeStatus]:
    streams, waiting = defaultdict(list), store.queue.open_counts()
    for stream in store.standings.streams():
        streams[stream.judge].append(stream)
    lapses, alarms, found = store.standings.lapses(), store.watches.alarms(), []
    for judge, own in streams.items():
        sources = list(sources_of(store, own, lapses))
        if judge in alarms and not any(s.kind == "drift" and s.verdict == "fail" for s in sources):
            summary = f"The drift alarm of {alarms[judge][:10]} has not been reset."
            sources.append(Source("drift", None, "fail", summary))
        found.append(_status(judge, sources, waiting[judge, True], waiting[judge, False]))
    return found


def _status(judge: str, sources: Sequence[Source], pending: int, optional: int) -> JudgeStatus:
    verdict = worst(each.verdict for each in sources)
    summary = next((each.summary for each in sources if each.verdict == verdict), "")
    # That nothing has changed does not show that it was ever any good.
    if verdict != "fail" and all(each.kind == "drift" for each in sources):
        verdict, summary = "inconclusive", "No run has tested it against labels yet."
    groups = [group for each in sources for group in each.thresholds]
    accepts = [group.accept for group in groups if group.accept is not None]
    return JudgeStatus(
        judge=judge,
        verdict=verdict,
        summary=summary,
        accept_threshold=max(accepts)
        if verdict == "pass" and 0 < len(accepts) == len(groups)
        else None,
        escalate_below=max(
            (g.escalate_below for g in groups if g.escalate_below is not None), default=None
        ),
        overridden=any(each.overrides for each in sources),
        as_of=min(filter(None, (each.created_at for each in sources)), default=None),
        pending_review=pending,
        optional_review=optional,
        sources=tuple(sources),
    )

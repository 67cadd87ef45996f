"""What each check, and each kind of run outside the checks, last said of one judge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from calibrant.oversight.review.decisions import rulings_of
from calibrant.oversight.review.settling import settle_in, thresholds_in_force
from calibrant.reports.verdict import Verdict
from calibrant.store.records import Headline
from calibrant.store.review_records import Standing
from calibrant.store.standings import DatedStanding, Stream
from calibrant.store.store import Store

_WAITS = "Its latest run waits for review."
# Their prompt differs with the risk and the domains, from one check to the next.
_OF_TRACES = ("trace", "golden")


@dataclass(frozen=True, slots=True)
class GroupThresholds:
    group: str
    accept: float | None
    escalate_below: float | None


@dataclass(frozen=True, slots=True)
class Source:
    """The latest published run of one check, or of one kind outside any check."""

    kind: str
    check: str | None
    verdict: Verdict
    summary: str
    run_id: str | None = None
    created_at: str | None = None
    model_versions: tuple[str, ...] = ()
    thresholds: tuple[GroupThresholds, ...] = ()
    overrides: tuple[str, ...] = ()
    held_run_id: str | None = None
    """A later run, which waits for review."""


def sources_of(
    store: Store, streams: Sequence[Stream], lapses: Mapping[str, str]
) -> Iterator[Source]:
    recent = {stream: found for stream in streams if (found := store.standings.latest(stream))}
    latest = {stream: found[0] for stream, found in recent.items()}
    newest_first = sorted(latest, key=lambda stream: latest[stream].created_at, reverse=True)
    groups = {
        each: store.standings.groups(latest[each].run_id, each.judge) for each in newest_first
    }
    for stream, last in latest.items():
        if not stream.name and stream != next(s for s in newest_first if s.kind == stream.kind):
            continue
        source, tested = _source(store, stream, recent[stream], groups[stream])
        # That every row got a score says nothing of a judge. That its sample failed does.
        if stream.kind == "judge" and source.verdict != "fail":
            continue
        doubt = _other_version(stream, tested, list(groups.values()))
        if lapses.get(stream.name, "") > last.created_at:
            doubt = f"The check {stream.name} could not run."
        if source.held_run_id and not _leaves_a_pass(store, last.standing):
            doubt = _WAITS
        yield (
            replace(source, verdict="inconclusive", summary=doubt)
            if doubt and source.verdict == "pass"
            else source
        )


def _source(
    store: Store, stream: Stream, recent: Sequence[DatedStanding], groups: list[Headline]
) -> tuple[Source, list[Headline]]:
    """`groups` are the newest run's. Those returned are the published one's."""
    published = next((each for each in recent if not each.is_held), None)
    held = recent[0].run_id if recent[0].is_held else None
    if published is None:
        return Source(
            stream.kind, stream.name or None, "inconclusive", _WAITS, held_run_id=held
        ), []
    standing = published.standing
    if held:
        groups = store.standings.groups(published.run_id, stream.judge)
    in_force = thresholds_in_force(standing, lambda ids: rulings_of(store.queue.decisions_on(ids)))
    is_rejected = not standing.terms.thresholds.items() <= in_force.items()
    found = settle_in(store, [standing])
    source = Source(
        kind=stream.kind,
        check=stream.name or None,
        verdict=found.verdict,
        summary=next(iter(found.headline()), standing.summary),
        run_id=published.run_id,
        created_at=published.created_at,
        model_versions=tuple(sorted(_values(groups, "model_version"))),
        thresholds=tuple(
            GroupThresholds(g.name, None if is_rejected else g.accept_threshold, g.escalate_below)
            for g in groups
            if stream.kind == "audit"
        ),
        overrides=found.overrides,
        held_run_id=held,
    )
    return source, groups


def _leaves_a_pass(store: Store, held: Standing) -> bool:
    """Whether all that a held run waits for is a routine sample, or leave to accept more."""
    terms = held.terms
    before = terms.thresholds_before
    is_stricter = any(
        new is None or new > (before.get(name) or 0)
        for name, new in terms.thresholds.items()
        if before and new != before.get(name)
    )
    has_findings = any(ask.kind in ("trace", "report") for ask in terms.asks)
    is_sound = held.verdict == terms.at_best == "pass" and not (is_stricter or has_findings)
    return is_sound and settle_in(store, [held]).verdict != "fail"


def _other_version(
    stream: Stream, tested: Sequence[Headline], newest_first: Sequence[Sequence[Headline]]
) -> str | None:
    for part in ("model",) if stream.kind in _OF_TRACES else ("model", "prompt"):
        named = (_values(groups, f"{part}_version") for groups in newest_first)
        own, in_use = _values(tested, f"{part}_version"), next(filter(None, named), set[str]())
        if own and in_use - own:
            return f"Another version of the {part} has been used since this was tested."
    return None


def _values(groups: Sequence[Headline], field: str) -> set[str]:
    return {getattr(group, field) for group in groups} - {None}

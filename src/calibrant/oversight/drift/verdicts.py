"""From a series of looks to a verdict on it."""

from collections.abc import Iterable
from dataclasses import replace

from calibrant.oversight.drift.report import Watch
from calibrant.reports.verdict import Verdict
from calibrant.reports.wording import counted, signed_interval
from calibrant.stats.watching import Move
from calibrant.store.records import Headline


def version_name(groups: Iterable[Headline]) -> str:
    names = {
        " with prompt ".join(filter(None, (g.model_version, g.prompt_version))) for g in groups
    }
    return ", ".join(sorted(filter(None, names)))


def judged(
    watch: Watch, found: Iterable[tuple[str, Move]], least: float, now: str, *, reset: bool
) -> Watch:
    """`found` names each figure that was tested. An alarm stays until someone resets it."""
    first, latest = watch.versions
    watch = replace(watch, version_changed=first != latest)
    version = f"The judge's version changed from {first or 'none'} to {latest or 'none'}."
    if not watch.version_changed:
        version = "The judge's version is the same." if latest else "No version is on record."
    if watch.looks < 2 and not watch.alarm_since:
        summary = "This is its first look, which later ones will be compared with."
        return replace(watch, verdict="pass" if reset else "inconclusive", summary=summary)

    ranked = sorted(found, key=lambda each: (each[1].is_beyond(least), each[1].strength))
    steady = f"No move in {watch.figure} is shown over {counted(watch.looks, 'look')}."
    alarm_since, summary = watch.alarm_since, steady
    if alarm_since:
        summary = f"The alarm of {alarm_since[:10]} has not been reset."
    if ranked:
        figure, move = ranked[-1]
        watch = replace(
            watch, figure=figure, before=move.before, now=move.after, change=move.change
        )
        if move.is_beyond(least):
            alarm_since = alarm_since or now
            summary = (
                f"Its {figure} {'rose' if move.change.value > 0 else 'fell'} from "
                f"{move.before:z.3f} to {move.after:z.3f}, by {signed_interval(move.change)}."
            )
    verdict: Verdict = "fail" if alarm_since else "pass"
    return replace(watch, verdict=verdict, summary=f"{summary} {version}", alarm_since=alarm_since)


def without_first_look(watch: Watch) -> Watch:
    """Were the oldest look that is left to take its place, a slow move would never show."""
    if watch.verdict == "fail":
        return watch
    summary = (
        f"Its first look, of {watch.since[:10]}, has been deleted, so a move since then cannot be "
        "ruled out. Start over with --reset, and pin that run to keep it."
    )
    return replace(watch, verdict="inconclusive", summary=summary, lost_first_look=True)

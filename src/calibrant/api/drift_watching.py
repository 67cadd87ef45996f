"""Watching the stored runs, and remembering where each series stands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from calibrant.api.recording import Recorder
from calibrant.oversight.drift.report import DriftReport, Watch
from calibrant.oversight.drift.stored_runs import FIGURE_OF, Look, looks_in, tested
from calibrant.oversight.drift.verdicts import judged, version_name, without_first_look
from calibrant.stats.watching import budget_of, looks_needed
from calibrant.store.database import Location
from calibrant.store.records import timestamp
from calibrant.store.review_records import Docket, Standing, hash_of
from calibrant.store.standings import Stream
from calibrant.store.store import Store
from calibrant.store.watches import Watched


@dataclass(frozen=True)
class Watching:
    store: Location
    recorder: Recorder
    min_move: float
    reset: bool
    now: str = field(default_factory=lambda: timestamp(datetime.now(UTC)))

    def stored_runs(self, judge: str | None, check: str | None) -> DriftReport:
        with Store(self.store, create=True) as store:
            streams = [
                each
                for each in store.standings.streams()
                if each.kind in FIGURE_OF
                and judge in (None, each.judge)
                and check in (None, each.name)
            ]
            known, watches, states = store.watches.all(), [], []
            for stream in streams:
                id, runs = (
                    hash_of(stream.judge, stream.kind, stream.name),
                    store.standings.runs_of(stream),
                )
                state = known.get(id, Watched(id, stream.judge, runs[0][1]))
                if self.reset:
                    state = Watched(id, stream.judge, runs[-1][1])
                run_ids = [run_id for run_id, time in runs if time >= state.since]
                own = list(self._watched(store, stream, state, run_ids, 1 / len(streams)))
                if all(time != state.since for _, time in runs):
                    own = list(map(without_first_look, own))
                alarm_since = min(
                    filter(None, (each.alarm_since for each in own)), default=state.alarm_since
                )
                states.append(Watched(id, stream.judge, state.since, None, alarm_since))
                watches += own
            report = DriftReport.of(watches)
            docket = self.remembered(store, states, report)
        noted = {"judge": judge, "check": check, "min_move": self.min_move, "reset": self.reset}
        return self.recorder.save(report, noted, docket=docket)

    def remembered(self, store: Store, states: Sequence[Watched], report: DriftReport) -> Docket:
        """A judge stands at its worst series."""
        store.watches.put(states)
        members = defaultdict(list)
        for watch in (each for each in report.watches if not each.has_just_begun):
            members[watch.judge].append(watch)
        worst = (DriftReport.of(watches).watches[0] for watches in members.values())
        return Docket(
            tuple(Standing(each.judge, each.verdict, summary=each.summary) for each in worst)
        )

    def _watched(
        self, store: Store, stream: Stream, state: Watched, run_ids: Sequence[str], share: float
    ) -> Iterator[Watch]:
        """A watch for each group in the stream's latest run."""
        needed = [run_ids[at] for at in looks_needed(len(run_ids))]
        series, latest = defaultdict[str, list[Look]](list), list[str]()
        for run_id in needed:
            [kept] = store.attachments(run_id, "baseline")
            looks = looks_in(stream.kind, kept.content or b"", f"run {run_id}")
            latest = [group for judge, group in looks if judge in (None, stream.judge)]
            for (judge, group), look in looks.items():
                series[group] += [look] * (judge in (None, stream.judge))
        if not latest:
            return
        first, last = (
            version_name(store.standings.groups(needed[at], stream.judge)) for at in (0, -1)
        )
        for group in latest:
            looks_had = [look for look in series[group] if look.span == series[group][-1].span]
            watch = Watch(
                id=state.id,
                judge=stream.judge,
                name=", ".join(filter(None, (stream.judge, stream.name or stream.kind, group))),
                figure=FIGURE_OF[stream.kind],
                since=state.since,
                looks=len(run_ids),
                alarm_since=state.alarm_since,
                versions=(first, last),
            )
            if len(looks_had) < 2 <= len(run_ids) and not state.alarm_since:
                yield replace(watch, summary="No earlier run has this group, on this scale.")
                continue
            found = tested(stream.kind, looks_had, budget_of(len(run_ids)) * share / len(latest))
            yield judged(
                watch, found, self.min_move * looks_had[-1].span, self.now, reset=self.reset
            )

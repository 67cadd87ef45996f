"""`calibrant.runs`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from calibrant.errors import CalibrantError
from calibrant.keys import REPORT_KINDS
from calibrant.saved_files import Pathlike, parse_json, replacing, validated
from calibrant.store.database import DEFAULT_FOLDER, Location
from calibrant.store.records import Attachment, Call, Run, WholeRun
from calibrant.store.run_filter import RunFilter
from calibrant.store.store import Store, TrendPoint
from calibrant.times import parse_since

if TYPE_CHECKING:
    from calibrant.reports.report import Report


class Filters(TypedDict, total=False):
    kind: str | None
    verdict: str | None
    judge: str | None
    dataset: str | None
    check: str | None
    tag: str | None
    commit: str | None
    since: str | date | timedelta | None
    before: str | date | timedelta | None


def runs(store: Location = DEFAULT_FOLDER) -> "History":
    """The run history in a folder, a SQLite file or a PostgreSQL database."""
    return History(store)


class History:
    """A run is named by its id, the start of its id, or a name that was pinned to it."""

    def __init__(self, store: Location) -> None:
        self._location = store

    def list(self, *, limit: int | None = 20, **filters: Unpack[Filters]) -> Sequence[Run]:
        """Newest first."""
        with Store(self._location) as store:
            return store.runs(_filter(filters), limit=limit)

    def trend(self, *, limit: int = 100, **filters: Unpack[Filters]) -> Sequence[TrendPoint]:
        """The latest groups' headline figures, oldest first. By default, those of audits."""
        where = _filter(filters)
        with Store(self._location) as store:
            return store.trend(
                where.judge, replace(where, judge=None, kind=where.kind or "audit"), limit=limit
            )

    def get(self, run: str) -> Run:
        with Store(self._location) as store:
            return store.find(run)

    def show(self, run: str) -> "Report":
        """The report, as the function that made it returned it."""
        with Store(self._location) as store:
            found = store.find(run)
            return stored_report(found, store.content(found, "report"))

    def inputs(self, run: str) -> Sequence[Attachment]:
        """The files that the run read. One that was too large to keep has no `content`."""
        with Store(self._location) as store:
            return [
                a for a in store.attachments(store.find(run).id) if a.role in ("input", "labels")
            ]

    def calls(self, run: str) -> Iterator[Call]:
        """The run's model calls, each with its whole prompt and raw reply."""
        with Store(self._location) as store:
            yield from store.calls.of_run(store.find(run).id)

    def prune(self) -> int:
        """Delete the calls that no run holds, as those of a job that never ended. Counts them."""
        with Store(self._location) as store, store.writing():
            return store.calls.prune()

    def delete(self, *runs: str) -> None:
        """Also removes the inputs and calls that no other run holds. A pinned run is refused."""
        with Store(self._location) as store:
            store.delete([store.find(run).id for run in runs])

    def pin(self, run: str, name: str) -> None:
        with Store(self._location) as store:
            store.pin(name, store.find(run).id)

    def unpin(self, name: str) -> None:
        with Store(self._location) as store:
            store.unpin(name)

    def pins(self) -> dict[str, str]:
        with Store(self._location) as store:
            return store.pins()

    def baseline(self, run: str) -> str:
        """The text of the run's baseline file, if its kind keeps one."""
        with Store(self._location) as store:
            return store.content(store.find(run), "baseline").decode()

    def export(self, runs: Iterable[str], bundle: Pathlike) -> None:
        """Write whole runs, their inputs and calls included, as one zip file."""
        with Store(self._location) as store:
            found = {run.id: run for run in map(store.find, runs)}
            save_bundle(Path(bundle), map(store.whole, found.values()))

    def import_bundle(self, bundle: Pathlike) -> Sequence[str]:
        """Take in all of a bundle's runs or none, and return the ids of the new ones."""
        from calibrant.store.bundle import read_bundle

        with Store(self._location, create=True) as store:
            return store.add(map(_checked, read_bundle(Path(bundle))))


def save_bundle(path: Path, runs: Iterable[WholeRun]) -> None:
    from calibrant.store.bundle import write_bundle

    with replacing(path) as draft, draft.open("wb") as file:
        write_bundle(file, runs)


def _filter(filters: Filters) -> RunFilter:
    moments = {
        name: parse_since(when, f"--{name}")
        for name, when in (("since", filters.get("since")), ("before", filters.get("before")))
        if when is not None
    }
    return RunFilter(**{**filters, **moments})  # type: ignore[arg-type]


def _checked(whole: WholeRun) -> WholeRun:
    reports = [each.content for each in whole.attachments if each.role == "report" and each.content]
    if len(reports) != 1 or stored_report(whole.run, reports[0]).verdict != whole.run.verdict:
        raise CalibrantError(f"Run {whole.run.id} in the bundle does not match its report.")
    return whole


def stored_report(run: Run, content: bytes) -> "Report":
    if run.kind not in REPORT_KINDS:
        raise CalibrantError(
            f"Run {run.id} is of a kind, '{run.kind}', that takes a newer Calibrant."
        )
    # Looked up by name, since listing runs needs none of them, nor the numerics that they load.
    shape: type[Report] = getattr(import_module("calibrant"), REPORT_KINDS[run.kind])
    return validated(parse_json(content, f"Run {run.id}"), shape, f"Run {run.id}")

"""Turning a report into a run, and putting that run in the store."""

import logging
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from calibrant.errors import StoreError
from calibrant.inputs.dataset import Dataset
from calibrant.inputs.predictions import ReadOptions
from calibrant.oversight.review.decisions import Ruling, rulings_of
from calibrant.oversight.review.settling import settle, settle_in
from calibrant.reports.report import Report, plain
from calibrant.reports.wording import printable
from calibrant.store.database import Location
from calibrant.store.records import Attachment, Run, WholeRun, timestamp
from calibrant.store.review_records import Decision, Docket
from calibrant.store.store import Store
from calibrant.version import __version__

if TYPE_CHECKING:
    from calibrant.llm.ledger import Ledger

AnyReport = TypeVar("AnyReport", bound=Report)
Found = TypeVar("Found")
_COMMIT_VARIABLES = ("GITHUB_SHA", "CI_COMMIT_SHA")


@dataclass(frozen=True)
class Recorder:
    """Where runs go, and what is noted on each."""

    store: Location | None = None
    record: bool = True
    """If not, the store only supplies baselines."""
    tags: str | Sequence[str] = ()
    commit: str | None = None
    dataset: str | None = None
    check: str | None = None
    bundle: list[WholeRun] | None = None
    """Runs are added to it too."""
    sign_offs: Sequence[Decision] = ()
    """They count beside the decisions in the store."""
    is_gate: bool = False

    @property
    def is_on(self) -> bool:
        return self.bundle is not None or (self.record and self.store is not None)

    @property
    def is_reviewed(self) -> bool:
        """Whether anyone can come to see, or be held to, what a run asks of people."""
        return self.is_on or self.is_gate or self.check is not None

    @property
    def call_store(self) -> Location | None:
        return self.store if self.record else None

    @cached_property
    def git_commit(self) -> str | None:
        given = self.commit or next(filter(None, map(os.environ.get, _COMMIT_VARIABLES)), None)
        if given:
            return given
        try:
            head = subprocess.run(
                ["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True
            )
        except OSError:
            return None
        return head.stdout.strip() or None

    def name_of(self, dataset: Dataset) -> str:
        return self.dataset or dataset.name

    def rulings(self, item_ids: Sequence[str]) -> dict[str, Ruling]:
        stored = self.consult(lambda store: store.queue.decisions_on(item_ids)) if item_ids else ()
        return rulings_of([*(stored or ()), *self.sign_offs])

    def consult(self, ask: Callable[[Store], Found]) -> Found | None:
        """A store that cannot be read may hold a rejection, so a recorded check stops there."""
        if self.store is None:
            return None
        try:
            with Store(self.store) as store:
                return ask(store)
        except StoreError:
            if self.record and (self.check or self.sign_offs):
                raise
            return None

    def settled(self, report: AnyReport, docket: Docket) -> AnyReport:
        """The report with its `queue`, if it asks for anything."""
        if not (docket.items or any(each.terms.hindrance for each in docket.standings)):
            return report
        found = self.consult(lambda store: settle_in(store, docket.standings, self.sign_offs))
        found = found or settle(docket.standings, rulings_of(self.sign_offs))
        return replace(report, queue=found)  # type: ignore[type-var]

    def save(
        self,
        report: AnyReport,
        settings: Mapping[str, Any],
        dataset: Dataset | None = None,
        attachments: Sequence[Attachment] = (),
        ledger: "Ledger | None" = None,
        docket: Docket | None = None,
    ) -> AnyReport:
        """The report with its `run_id`; or, if it could not be stored, as it was."""
        if not self.is_on:
            return report
        run = Run(
            id=os.urandom(8).hex(),
            created_at=timestamp(datetime.now(UTC)),
            kind=report.kind,
            verdict=report.verdict,
            summary=report.summary,
            check_name=self.check,
            dataset=self.name_of(dataset) if dataset else None,
            dataset_hash=dataset.hash if dataset else None,
            settings=dict(settings),
            calibrant_version=__version__,
            git_commit=self.git_commit,
            tags=(self.tags,) if isinstance(self.tags, str) else tuple(self.tags),
            groups=report.headlines(),
        )
        recorded: AnyReport = replace(report, run_id=run.id)  # type: ignore[type-var]
        inputs = (
            Attachment(f.role, f.name, f.hash, f.size, f.content)
            for f in (dataset.files if dataset else ())
        )
        body = Attachment.of("report", "report.json", recorded.render("json").encode())
        whole = WholeRun(
            run,
            (body, *attachments, *inputs),
            call_ids=ledger.call_ids if ledger else (),
            docket=self._signed(docket or Docket()),
            figures=[replace(f, judge=f.judge or run.dataset or "") for f in report.by_domain()],
        )
        if self.bundle is not None:
            self.bundle.append(replace(whole, calls=tuple(ledger.calls()) if ledger else ()))
        if self.record and self.store is not None:
            try:
                with Store(self.store, create=True) as store:
                    store.add([whole])
            except StoreError as error:
                logging.getLogger("calibrant").warning(
                    "The run was not recorded. %s", printable(str(error))
                )
                return report if self.bundle is None else recorded
        return recorded

    def _signed(self, docket: Docket) -> Docket:
        """A judge's status must rest on the same decisions as the run's verdict."""
        asked = {item.id for item in docket.items}
        return replace(docket, decisions=tuple(d for d in self.sign_offs if d.item_id in asked))


def baseline_attachment(text: str) -> Attachment:
    return Attachment.of("baseline", "baseline.json", text.encode())


def noted_settings(settings: object, options: ReadOptions) -> dict[str, Any]:
    """All that it takes to run again on the stored input."""
    reading = plain(options.columns) | {
        "scale": options.scale and f"{options.scale.low:g}-{options.scale.high:g}",
        "since": options.since and options.since.isoformat(),
        "sheet": options.sheet,
    }
    return dict(plain(settings)) | {name: value for name, value in reading.items() if value}

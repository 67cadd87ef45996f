"""Following one batch: find it, wait for it, store its results, and delete the provider's copy."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from calibrant.errors import RunStoppedError
from calibrant.llm.batch.api import BatchApi, Status, is_unknown_route
from calibrant.llm.exchange import CallError
from calibrant.llm.ledger import Ledger
from calibrant.llm.transport import back_off
from calibrant.store.batches import Batch

# A batch that was sent is taken to show in the list within this long, and more if it is large.
SETTLING_SECONDS = 30.0
_SETTLED_BYTES_A_SECOND = 1e6
_CLOCKS_DIFFER_BY = timedelta(days=1)
_OVERDUE_AFTER = timedelta(hours=48)
_FAILED_LOOKS = 30
_FAILED_LOOKS_AT_FIRST_CONTACT = 4
_LOOKS_FOR_A_MISSING_BATCH = 3
_TRIES_TO_DELETE = 3
_RESULTS_TO_TELL_BY = 10
_STORED_AT_ONCE = 250

NEVER_ARRIVED = CallError("no_connection", "the batch did not arrive")
_log = logging.getLogger("calibrant")


@dataclass(frozen=True, slots=True)
class Waiting:
    what: str
    is_running: bool = False
    """If not, the wait is a short one."""


@dataclass(frozen=True, slots=True)
class Over:
    """Its slots can be read, or are gone."""

    fault: CallError | None = None
    """Of the requests that have no result."""


class Follower:
    def __init__(self, api: BatchApi, ledger: Ledger) -> None:
        self._api, self._ledger, self._batches = api, ledger, ledger.batches
        self._place = api.adapter.endpoint.url
        self._failed_looks: Counter[str] = Counter()
        self._strangers: set[str] = set()
        self.has_been_reached = False

    async def look(self, batch_id: str) -> Waiting | Over:
        """The store comes first, as another process may be following the same batch."""
        batch = self._batches.get(batch_id)
        if batch is None or batch.state == "done":
            return Over()
        try:
            seen = await (
                self._poll(batch, batch.remote_id) if batch.remote_id else self._find(batch)
            )
        except CallError as fault:
            return self._not_seen(batch, fault)
        self.has_been_reached, self._failed_looks[batch.id] = True, 0
        return seen

    async def abandon(self, batch: Batch) -> None:
        """The provider never took it."""
        with suppress(CallError):
            for route in await self._api.remains(batch):
                await self._delete(route)
        self._write(self._batches.forget, batch.id)

    async def _find(self, batch: Batch) -> Waiting | Over:
        """It was being sent when a process or a connection ended."""
        since = datetime.fromisoformat(batch.created_at) - _CLOCKS_DIFFER_BY
        until = datetime.fromisoformat(batch.touched_at) + _CLOCKS_DIFFER_BY
        quiet_for, others = _age(batch.touched_at).total_seconds(), self._batches.remote_ids()
        unsure = []
        for status in await self._api.candidates(batch, since, until):
            if status.id in others or status.id in self._strangers:
                continue
            if self._api.has_names or (status.has_ended and await self._holds(status, batch)):
                self._write(self._batches.accepted, batch.id, status.id)
                return await self._poll(batch, status.id)
            if status.has_ended:
                self._strangers.add(status.id)
            else:
                unsure.append(status.id)
        if unsure:
            what = "which may be the one whose sending was cut short; its results will tell"
            return Waiting(f"batch {' or '.join(unsure)}, {what}", is_running=True)
        is_changed = self._batches.get(batch.id) != batch
        if is_changed or quiet_for < SETTLING_SECONDS + batch.bytes / _SETTLED_BYTES_A_SECOND:
            return Waiting("the provider's list to show whether a batch arrived")
        await self.abandon(batch)
        return Over(NEVER_ARRIVED)

    async def _holds(self, status: Status, batch: Batch) -> bool:
        """No other batch has these custom ids."""
        own, others = set(self._batches.slot_ids(batch.id)), 0
        try:
            async with aclosing(self._api.results(status)) as results:
                async for slot, _ in results:
                    others += 1
                    if slot in own or others > _RESULTS_TO_TELL_BY:
                        return slot in own
        except CallError as fault:
            if fault.status != 404:
                raise
        return False

    async def _poll(self, batch: Batch, remote_id: str) -> Waiting | Over:
        status = await self._api.status(remote_id)
        if not status.has_ended:
            if _age(batch.created_at) > _OVERDUE_AFTER:
                raise RunStoppedError(
                    f"Batch {remote_id} is a day overdue. Cancel it at the provider, to have what "
                    "it finished."
                )
            count = f"{status.finished:,} of " * bool(status.finished) + f"{batch.requests:,}"
            state = status.state.replace("_", " ")
            return Waiting(f"batch {remote_id} ({state}, {count})", is_running=True)
        if batch.state != "stored":
            await self._store(batch, status)
        for route in status.copies:
            await self._delete(route)
        self._write(self._batches.done, batch.id)
        return Over(status.fault)

    async def _store(self, batch: Batch, status: Status) -> None:
        slots = self._batches.slot_ids(batch.id)
        own, read, strays = set(slots), set[str](), set[str]()
        page: dict[str, tuple[str | None, str | None]] = {}

        def keep(slot: str, outcome: str | CallError) -> None:
            if page.get(slot, (None,))[0] is None:
                page[slot] = (outcome, None) if isinstance(outcome, str) else (None, _text(outcome))
            if len(page) >= _STORED_AT_ONCE:
                self._write(self._batches.fill, page)
                page.clear()

        for line, fault in status.faults_by_line.items():
            if 1 <= line <= len(slots):
                keep(slots[line - 1], fault)
        for _ in range(2):  # a download may end early with no error
            async with aclosing(self._api.results(status)) as results:
                async for slot, outcome in results:
                    (read if slot in own else strays).add(slot)
                    if slot in own:
                        keep(slot, outcome)
            if len(read) >= status.finished:
                break
        if len(read) < status.finished and not batch.misses:
            self._write(self._batches.missed, batch.id)
            raise RunStoppedError(
                f"Only {len(read):,} of the {status.finished:,} results of batch {status.id} "
                "could be downloaded. The next run tries again, and then sends anew any that are "
                "still missing, which may be paid for twice."
            )
        with self._ledger.writing():
            self._batches.fill(page)
            self._batches.stored(batch.id, _text(status.fault))
        if strays:
            _log.warning(
                f"Batch {status.id} held results for requests that were not in it, which were "
                f"ignored: {len(strays):,}."
            )

    async def _delete(self, route: str) -> None:
        """The results are safe by now, so a failure here does not stop the run."""
        for tries in range(_TRIES_TO_DELETE):
            await asyncio.sleep(back_off(tries) if tries else 0)
            with suppress(CallError):
                await self._api.delete(route)
                return
        _log.warning(
            f"{self._place}{route} could not be deleted, and holds judged text or replies. "
            "Delete it at the provider."
        )

    def _not_seen(self, batch: Batch, fault: CallError) -> Waiting | Over:
        self._failed_looks[batch.id] += 1
        looks, name = self._failed_looks[batch.id], batch.remote_id or "that was being sent"
        if is_unknown_route(fault):
            if batch.state == "stored":
                self._write(self._batches.done, batch.id)
                return Over()
            if looks >= _LOOKS_FOR_A_MISSING_BATCH:
                return self._missing(batch, name)
        elif fault.kind in ("fatal", "forbidden"):
            raise RunStoppedError(str(fault))
        elif looks >= (_FAILED_LOOKS if self.has_been_reached else _FAILED_LOOKS_AT_FIRST_CONTACT):
            raise RunStoppedError(
                f"No news of the batch {name} is coming from {self._place}.",
                quoting=fault.as_last(),
            )
        return Waiting(f"news of the batch {name}, as the last try to get it failed")

    def _missing(self, batch: Batch, name: str) -> Over:
        """It may only be hidden from this key, so the user is told before it is paid for again."""
        if batch.misses:
            self._write(self._batches.forget, batch.id)
            return Over()
        self._write(self._batches.missed, batch.id)
        raise RunStoppedError(
            f"{self._place} does not show the batch {name}, or its results. If it was sent with "
            f"another key, use that one. Otherwise the next run sends its {batch.requests:,} "
            "requests again, and they may be paid for twice."
        )

    def _write(self, change: Callable[..., None], *arguments: object) -> None:
        with self._ledger.writing():
            change(*arguments)


def _age(moment: str) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(moment)


def _text(fault: CallError) -> str:
    return json.dumps([fault.kind, str(fault), fault.blames])


def stored_fault(text: str) -> CallError:
    kind, message, blames = json.loads(text)
    return CallError(kind, message, blames=blames)

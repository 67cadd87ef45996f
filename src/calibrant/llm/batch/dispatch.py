"""The batches that a run has out: sending each one once, and waiting until one is over."""

import asyncio
import logging
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import IO

from calibrant.errors import CalibrantError, RunStoppedError
from calibrant.llm.batch.api import BatchApi, UnsureError, is_unknown_route
from calibrant.llm.batch.follower import NEVER_ARRIVED, Follower, Over, Waiting
from calibrant.llm.batch.outbox import Outbox, Packed
from calibrant.llm.exchange import CallError
from calibrant.llm.ledger import Ledger
from calibrant.llm.transport import back_off
from calibrant.store.batches import Batch
from calibrant.store.records import timestamp

FIRST_POLL_SECONDS = 0.5
_LONGEST_POLL_SECONDS = 60
_LONGEST_RETRY_AFTER = 3600
_HEARTBEAT_SECONDS = 5
_SLOWEST_BYTES_A_SECOND = 50_000
_FAILED_SENDINGS = 6
# Each halves what is sent, so this many go from a whole batch to a few requests.
_FULL_QUEUES = 12

Show = Callable[[str], None]
Declined = Callable[[Packed, CallError], bool]
"""Whether those requests would now be sent differently."""


@dataclass(slots=True)
class _Out:
    bytes: int
    queued: int
    """The bytes that were out once it was, its own included."""
    worst_costs: dict[str, float] = field(default_factory=dict)
    doubt: CallError | None = None
    """Why it is not known whether the provider took it."""


class Dispatch:
    def __init__(
        self, api: BatchApi, ledger: Ledger, outbox: Outbox, declined: Declined, timeout: float
    ) -> None:
        self._api, self._ledger, self._outbox = api, ledger, outbox
        self._declined, self._timeout = declined, timeout
        self._follower, self._place = Follower(api, ledger), api.adapter.endpoint.url
        self._failed_sendings = self._full_queues = 0
        self._pause = 0.0
        self.out: dict[str, _Out] = {}
        self.watched: set[str] = set()
        """The batches that ended during this run, if at all. Their news is not stale."""

    def adopt(self, batch: Batch, key: str, worst_cost: float) -> None:
        """The request is in a batch already."""
        out = self.out.setdefault(batch.id, _Out(batch.bytes, self._queued() + batch.bytes))
        out.worst_costs[key] = worst_cost

    async def advance(self, show: Show, *, may_wait: bool) -> list[str]:
        """The requests of which there is news."""
        pause = FIRST_POLL_SECONDS
        while True:
            news, waits = await self._send_what_fits(show), list[Waiting]()
            for batch in list(self.out):
                seen = await self._follower.look(batch)
                if isinstance(seen, Over):
                    news += self._ended(batch, seen.fault)
                else:
                    waits.append(seen)
                    self.watched.update([batch] * seen.is_running)
            if news:
                return news
            if not may_wait and (running := [wait for wait in waits if wait.is_running]):
                raise RunStoppedError(
                    f"Some of these calls are out in {running[0].what}. Add --batch to wait for "
                    "it; or cancel it at the provider, and only the rest are made live."
                )
            show(self._described(waits))
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)

    def _described(self, waits: list[Waiting]) -> str:
        more = f" and {len(waits) - 1:,} more" * (len(waits) > 1)
        held = f"; {len(self._outbox):,} held back by {self._outbox.held_by}" * bool(self._outbox)
        return f"waiting for {waits[0].what}{more}{held}"

    def _queued(self) -> int:
        return sum(out.bytes for out in self.out.values())

    def _ended(self, batch: str, fault: CallError | None) -> list[str]:
        out = self.out.pop(batch)
        if fault is NEVER_ARRIVED:
            self._set_back(out.doubt or NEVER_ARRIVED, out.queued)
        elif fault and fault.kind == "queue_full":
            self._set_back(fault, out.queued)
        elif fault:
            self._failed_sendings = self._full_queues = 0
            self._outbox.went_through()
        return list(out.worst_costs)

    async def _send_what_fits(self, show: Show) -> list[str]:
        while self._outbox:
            if self._pause:
                show("waiting to send a batch that the provider did not take")
                await asyncio.sleep(self._pause)
                self._pause = 0
            with tempfile.TemporaryFile() as file:
                packed = self._outbox.pack(
                    file,
                    queued=self._queued() if self.out else None,
                    reserved=sum(sum(out.worst_costs.values()) for out in self.out.values()),
                )
                if not packed.slots:
                    break
                now = timestamp(datetime.now(UTC))
                size = len(packed.slots), packed.bytes
                batch = Batch(os.urandom(12).hex(), self._ledger.job, *size, now, now)
                if not self._ledger.claim(batch, packed.slots):
                    return self._outbox.remove(packed)
                show(f"sending a batch of {batch.requests:,}")
                if news := await self._send(batch, packed, file):
                    return news
        return []

    async def _send(self, batch: Batch, packed: Packed, file: IO[bytes]) -> list[str]:
        """The store knows of the batch by now, so whatever happens here, it can be looked for."""
        out = self.out[batch.id] = _Out(batch.bytes, self._queued() + batch.bytes)
        try:
            remote_id = await self._submit(batch, file)
        except CallError as fault:
            is_absent = is_unknown_route(fault) or (
                not self._follower.has_been_reached and await self._api.is_absent()
            )
            if is_absent or not isinstance(fault, UnsureError):
                await self._follower.abandon(batch)
                del self.out[batch.id]
                if is_absent:
                    raise CalibrantError(
                        f"{self._place} has no batch API. Leave out --batch."
                    ) from None
                return self._not_taken(packed, fault, out.queued)
            out.doubt = fault
        else:
            with self._ledger.writing():
                self._ledger.batches.accepted(batch.id, remote_id)
            self._follower.has_been_reached, self._failed_sendings = True, 0
        out.worst_costs = packed.worst_costs
        self.watched.add(batch.id)
        self._outbox.remove(packed)
        return []

    async def _submit(self, batch: Batch, file: IO[bytes]) -> str:
        """The heartbeat tells another process that this batch is still on its way."""
        seconds = self._timeout + batch.bytes / _SLOWEST_BYTES_A_SECOND
        sending = asyncio.create_task(asyncio.wait_for(self._api.submit(batch, file), seconds))
        try:
            while not sending.done():
                with self._ledger.writing():
                    self._ledger.batches.touch(batch.id)
                await asyncio.wait([sending], timeout=_HEARTBEAT_SECONDS)
            return sending.result()
        except TimeoutError:
            raise UnsureError("timed_out", "sending the batch timed out") from None
        finally:
            sending.cancel()

    def _not_taken(self, packed: Packed, fault: CallError, queued: int) -> list[str]:
        if fault.kind in ("fatal", "forbidden"):
            raise RunStoppedError(str(fault))
        if fault.kind == "too_long" and len(packed.slots) > 1:
            self._outbox.was_too_large(packed.bytes)
        elif fault.kind in ("rejected", "refused", "too_long"):
            if not self._declined(packed, fault):
                raise RunStoppedError(f"{self._place} rejected the batch.", quoting=f"{fault}.")
            return self._outbox.remove(packed)
        else:
            self._set_back(fault, queued)
        return []

    def _set_back(self, fault: CallError, queued: int) -> None:
        # Anthropic tells of a full queue as of any rate limit, but then it lasts.
        is_full = fault.kind == "queue_full" or (fault.status == 429 and self._failed_sendings > 1)
        if is_full:
            self._outbox.overfilled(queued, fault)
            self._full_queues += not self.out  # room will come as those that are out end
        else:
            self._failed_sendings += 1
        wait = fault.retry_after or 0
        is_last = self._full_queues >= _FULL_QUEUES or self._failed_sendings >= _FAILED_SENDINGS
        if is_last or wait > _LONGEST_RETRY_AFTER:
            why = "has no room in its queue for" if is_full else "is not taking"
            raise RunStoppedError(
                f"{self._place} {why} a batch. Try later, or leave out --batch.",
                quoting=fault.as_last(),
            )
        self._pause = max(wait, back_off(self._full_queues + self._failed_sendings))

    def tell_of_those_out(self) -> None:
        """For a run that is leaving."""
        batches = filter(None, map(self._ledger.batches.get, self.out))
        if names := [batch.remote_id or "one that was being sent" for batch in batches]:
            logging.getLogger("calibrant").warning(
                f"Batches that are still with the provider: {', '.join(names)}. Running the same "
                "again collects them. To stop their cost, cancel them at the provider."
            )

"""Getting one reply out of an endpoint: the one policy for time-outs, back-off and giving up."""

import asyncio
import random
import time
from contextlib import suppress
from dataclasses import dataclass

from calibrant.errors import RunStoppedError
from calibrant.llm.budget import Budget
from calibrant.llm.dialect import Dialect
from calibrant.llm.exchange import Adapter, CallError, FaultKind, Feature, Reply, Request, Task
from calibrant.llm.throttle import Throttle
from calibrant.llm.tries import Tries
from calibrant.store.batches import Slot

FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 30
_LONGEST_RETRY_AFTER = 120
_TRIES: dict[FaultKind, int] = {
    "rate_limited": 9,
    "timed_out": 3,
    "no_connection": 6,
    "transient": 6,
    "server_error": 6,
}
_TRIES_AT_FIRST_CONTACT = 4
# So many items given up on, with no reply meanwhile, mean that the endpoint is at fault.
_LOST_IN_A_ROW = 10


@dataclass(frozen=True, slots=True)
class Delivery:
    reply: Reply
    cost: float | None
    seconds: float
    slot: Slot | None = None
    """Where it was, if it came in a batch."""


def back_off(failures: int) -> float:
    wait = min(FIRST_WAIT_SECONDS * 2.0 ** (failures - 1), _LONGEST_WAIT_SECONDS)
    return wait * random.uniform(0.5, 1)


def is_temporary(fault: CallError) -> bool:
    """The same request may fare better later."""
    return fault.kind in _TRIES


class Transport:
    def __init__(
        self, adapter: Adapter, place: str, budget: Budget, concurrency: int, timeout: float | None
    ) -> None:
        self._adapter, self._place, self._budget, self._timeout = adapter, place, budget, timeout
        self._throttle = Throttle(concurrency)
        self._dialects: dict[frozenset[Feature], Dialect] = {}
        self.replies = self._lost_in_a_row = 0
        self._has_been_reached = False
        self.last_loss: CallError | None = None
        self.stopped: BaseException | None = None
        """Once set, no further call goes out."""

    def dialect_for(self, task: Task) -> Dialect:
        wished = self._adapter.features(task)
        return self._dialects.setdefault(wished, Dialect(wished))

    async def deliver(self, request: Request) -> Delivery:
        """Raises `CallError` if the tries run out, and `RunStoppedError` if none could succeed."""
        dialect = self.dialect_for(request.task)
        tries = Tries(dialect)
        while True:
            offered = tries.offer
            try:
                delivery = await self._try(request, offered)
            except CallError as fault:
                if not tries.go_on(fault, offered, self._tries_for(fault)):
                    raise
                if tries.should_wait:
                    await asyncio.sleep(max(fault.retry_after or 0, back_off(tries.failed)))
            else:
                dialect.worked(offered)
                return delivery

    async def _try(self, request: Request, offered: frozenset[Feature]) -> Delivery:
        async with self._throttle, self._budget.reserve(request):
            if self.stopped:
                raise self.stopped
            sent_at = time.monotonic()
            try:
                reply = await self._send(request, offered)
            except CallError as fault:
                self._learn_from(fault, request, sent_at)
                raise
            self._throttle.succeeded()
            self.replies, self._lost_in_a_row, self._has_been_reached = self.replies + 1, 0, True
            cost = self._budget.charge(request, reply.tokens)
            return Delivery(reply, cost, time.monotonic() - sent_at)

    async def _send(self, request: Request, offered: frozenset[Feature]) -> Reply:
        try:
            # An SDK's own time-out starts again at each byte.
            async with asyncio.timeout(self._timeout):
                return await self._adapter.send(request, offered)
        except TimeoutError:
            raise CallError("timed_out", f"no reply within {self._timeout:g} s") from None

    def _learn_from(self, fault: CallError, request: Request, sent_at: float) -> None:
        self._has_been_reached |= fault.kind != "no_connection"
        if fault.kind == "fatal":
            self._stop(str(fault))
        if (fault.retry_after or 0) > _LONGEST_RETRY_AFTER:
            self._stop(f"{self._place} asks for a wait of {fault.retry_after:,.0f} seconds.")
        if fault.kind in ("rate_limited", "timed_out"):
            self._throttle.overloaded(sent_at, fault.retry_after)
        if fault.kind == "timed_out":
            self._budget.charge(request, None)  # it may well have been billed

    def _tries_for(self, fault: CallError) -> int:
        most = _TRIES.get(fault.kind, 1)
        return most if self._has_been_reached else min(most, _TRIES_AT_FIRST_CONTACT)

    def gave_up(self, fault: CallError, *, replies_before: int, failed_before: bool) -> None:
        """Stop the run if the fault lies with the endpoint, and not with this item.

        An item that failed in an earlier run is no evidence, or it could block every later one.
        """
        if fault.kind in ("too_long", "refused"):
            return
        self.last_loss = fault
        if not self._has_been_reached:
            raise self.no_replies(fault) from fault.__cause__
        if failed_before or self.replies > replies_before:
            return
        if fault.kind == "forbidden" and not self.replies:
            self._stop(str(fault))
        self._lost_in_a_row += 1
        if fault.kind == "rate_limited" or self._lost_in_a_row >= _LOST_IN_A_ROW:
            raise self.no_replies(fault) from fault.__cause__

    def no_replies(self, fault: CallError) -> RunStoppedError:
        return RunStoppedError(f"No reply is coming from {self._place}.", quoting=fault.as_last())

    async def landed(self, *, within: float) -> None:
        """Wait for the calls in flight."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._throttle.idle(), within)

    async def close(self) -> None:
        await self._adapter.close()

    def _stop(self, message: str) -> None:
        self.stopped = RunStoppedError(message)
        raise self.stopped from None

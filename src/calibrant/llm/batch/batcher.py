"""Getting one reply out of batches: take it if it has come, and otherwise see that it will."""

from datetime import datetime
from typing import cast

from calibrant.errors import RunStoppedError
from calibrant.llm.batch.anthropic_batches import AnthropicBatches
from calibrant.llm.batch.dispatch import Dispatch, Show
from calibrant.llm.batch.follower import stored_fault
from calibrant.llm.batch.openai_batches import OpenAIBatches
from calibrant.llm.batch.outbox import Outbox, Packed
from calibrant.llm.batch.spool import Spool
from calibrant.llm.budget import Budget
from calibrant.llm.dialect import Dialect
from calibrant.llm.exchange import CallError, DeferredError, Feature, Request
from calibrant.llm.ledger import Ledger
from calibrant.llm.prices import BATCH_SHARE
from calibrant.llm.sdk import SdkAdapter
from calibrant.llm.transport import Delivery, Transport, is_temporary
from calibrant.llm.tries import Tries
from calibrant.store.batches import Slot

# A try may take a day.
_TRIES = 3


class Batcher:
    """Unless it `sends`, it only collects what earlier runs sent, and the rest goes live."""

    def __init__(
        self,
        adapter: SdkAdapter,
        transport: Transport,
        ledger: Ledger,
        budget: Budget,
        spool: Spool,
        *,
        sends: bool,
    ) -> None:
        self._adapter, self._transport, self._ledger = adapter, transport, ledger
        self._budget, self._sends = budget, sends
        kind = OpenAIBatches if adapter.endpoint.provider == "openai" else AnthropicBatches
        api = kind(adapter)
        self._outbox = Outbox(api, spool, budget, self._offer, ledger.new_id)
        self.dispatch = Dispatch(api, ledger, self._outbox, self._declined, adapter.timeout)
        self._tries: dict[str, Tries] = {}
        self._lost: dict[str, CallError] = {}
        self._dialects: set[Dialect] = set()
        self._learnt_from: set[tuple[str, Dialect]] = set()
        self._failed_slots: list[str] = []
        self._fatal: CallError | None = None

    async def deliver(self, key: str, request: Request) -> Delivery | None:
        """Raises `DeferredError` if the reply is yet to come, and `CallError` if none will."""
        if key in self._outbox:
            raise DeferredError(key)
        slot = None if key in self._lost else await self._ledger.find_slot(key)
        if slot and slot.batch.state != "done":
            self.dispatch.adopt(slot.batch, key, self._budget.need(request, BATCH_SHARE))
            raise DeferredError(key)
        if slot:
            try:
                return self._read(slot, request)
            except CallError as fault:
                self._failed(slot, request, fault)
        if not self._sends:
            return None
        if lost := self._lost.get(key):
            raise CallError(lost.kind, str(lost))
        self._dialects.add(self._transport.dialect_for(request.task))
        self._outbox.put(key, request)
        raise DeferredError(key)

    async def advance(self, show: Show) -> list[str]:
        """Once every result that has come is read. Gives the requests to ask for again."""
        if self._fatal:
            raise RunStoppedError(str(self._fatal))
        return await self.dispatch.advance(show, may_wait=self._sends)

    def forget_failures(self) -> None:
        """Those that have been acted on."""
        with self._ledger.writing():
            self._ledger.batches.forget_slots(self._failed_slots)
        self._failed_slots.clear()

    def _read(self, slot: Slot, request: Request) -> Delivery:
        batch, dialect = slot.batch, self._transport.dialect_for(request.task)
        # Results come in no order, so what worked is learnt before any error is believed.
        if (batch.id, dialect) not in self._learnt_from:
            self._learnt_from.add((batch.id, dialect))
            for features in self._ledger.batches.features_answered(batch.id):
                dialect.worked(_features(features))
        if slot.answer is None:
            raise stored_fault(slot.fault or "")
        sent = self._adapter.body(request, _features(slot.features))
        reply = self._adapter.reply_in(slot.answer, request, sent)
        took = datetime.fromisoformat(batch.touched_at) - datetime.fromisoformat(batch.created_at)
        cost = self._budget.charge(request, reply.tokens, BATCH_SHARE)
        return Delivery(reply, cost, took.total_seconds(), slot)

    def _failed(self, slot: Slot, request: Request, fault: CallError) -> None:
        self._failed_slots.append(slot.id)
        if fault.kind == "timed_out" or slot.answer is not None:
            self._budget.charge(request, None, BATCH_SHARE)
        if not self._sends or fault.kind == "queue_full":
            return
        if fault.kind == "fatal":
            # If it happened before this run, the user has since chosen to run again.
            if slot.batch.id in self.dispatch.watched:
                self._fatal = fault
            return
        dialect = self._transport.dialect_for(request.task)
        tries = self._tries.setdefault(slot.request, Tries(dialect))
        if not tries.go_on(fault, _features(slot.features), _TRIES if is_temporary(fault) else 1):
            self._give_up(slot.request, fault)

    def _give_up(self, key: str, fault: CallError) -> None:
        self._lost[key] = fault.with_traceback(None)  # its frames hold the prompt
        if fault.kind not in ("too_long", "refused"):
            self._transport.last_loss = fault

    def _offer(self, key: str, request: Request) -> frozenset[Feature]:
        tries = self._tries.get(key)
        return tries.offer if tries else self._transport.dialect_for(request.task).features

    def _declined(self, packed: Packed, fault: CallError) -> bool:
        if fault.kind == "too_long":
            self._give_up(packed.slots[0][1], fault)
            return True
        before = [dialect.features for dialect in self._dialects]
        for dialect in self._dialects:
            dialect.adapts_to(fault, dialect.features)
        return before != [dialect.features for dialect in self._dialects]


def _features(names: str) -> frozenset[Feature]:
    return cast(frozenset[Feature], frozenset(names.split()))

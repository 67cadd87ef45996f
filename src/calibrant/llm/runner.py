"""The one runner behind every judge: many questions in, each answered once, resumably."""

import asyncio
import hashlib
import json
import os
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

from calibrant.errors import CalibrantError, RunStoppedError
from calibrant.llm.asking import Answer, Asker, Question, Value
from calibrant.llm.batch.batcher import Batcher
from calibrant.llm.batch.spool import Parked, Spool
from calibrant.llm.budget import Budget
from calibrant.llm.exchange import DeferredError
from calibrant.llm.ledger import Ledger
from calibrant.llm.model import Model
from calibrant.llm.preview import preview
from calibrant.llm.sdk import SdkAdapter
from calibrant.llm.transport import Transport
from calibrant.llm.usage import CallProgress, Meter, OnProgress, Preview, Usage
from calibrant.store.database import Location

Tag = TypeVar("Tag")

# When the run stops, calls in flight are paid for already, and get this long to land.
_GRACE_SECONDS = 10
_READ_FROM_BATCHES_AT_ONCE = 128


class _LeavingError(Exception):
    """Carries to the caller's thread an exception that would end the loop's."""


class Runner:
    """Its event loop has a thread of its own, so that it also works inside a notebook's."""

    def __init__(
        self,
        model: Model,
        store: Location | None,
        job: Sequence[object],
        progress: OnProgress | None = None,
    ) -> None:
        """`job` tells this work from any other, so that it alone can resume it."""
        if model.batch and store is None and not model.dry_run:
            raise CalibrantError(
                "--batch needs a store, or a batch could not be found again after a stop. Leave "
                "out --no-store; in Python, pass `store`."
            )
        self.model, self._progress, self._has_store = model, progress, store is not None
        # No later process can know an anonymous callable for the same one.
        identity = _stand_in(model.target) if model.is_anonymous else None
        described = json.dumps([model.place, model.name, model.fresh, identity, *job])
        self.ledger = Ledger(
            store,
            hashlib.sha256(described.encode()).hexdigest(),
            fresh=model.fresh or model.is_anonymous,
            dry_run=model.dry_run,
        )
        self.budget = Budget(model.price, model.max_cost)
        self._meter = Meter(model.name, model.place)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._transport: Transport | None = None
        self._batcher: Batcher | None = None
        self._spool = Spool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        try:
            self._wait_for(self._wind_down())
            if kind is None and not self.model.dry_run:
                self.ledger.finish()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self._spool.close()
            self.ledger.close()

    def usage(self) -> Usage:
        return self._meter.usage()

    def answers(self, questions: Sequence[Question[Value]]) -> list[Answer[Value]]:
        """In the order of the questions."""
        found: dict[int, Answer[Value]] = {}
        self.run(enumerate(questions), len(questions), found.__setitem__)
        return [found[index] for index in range(len(questions))]

    def run(
        self,
        questions: Iterable[tuple[Tag, Question[Value]]],
        total: int,
        take: Callable[[Tag, Answer[Value]], None],
    ) -> None:
        """Hand each answer to `take` as it comes. Only the questions in flight are held."""
        if self._transport is None:
            model, adapter = self.model, self.model.adapter()
            place = model.name if model.place == "Python" else model.place
            self._transport = Transport(
                adapter, place, self.budget, model.concurrency, model.timeout
            )
            if isinstance(adapter, SdkAdapter) and (model.batch or self.ledger.batches.exist()):
                self._batcher = Batcher(
                    adapter,
                    self._transport,
                    self.ledger,
                    self.budget,
                    self._spool,
                    sends=model.batch,
                )
        self._wait_for(self._run(self._transport, iter(questions), total, take))

    async def _run(
        self,
        transport: Transport,
        questions: Iterator[tuple[Tag, Question[Value]]],
        total: int,
        take: Callable[[Tag, Answer[Value]], None],
    ) -> None:
        batcher, meter = self._batcher, self._meter
        asker = Asker(
            self.model, transport, self.ledger, meter, batcher.deliver if batcher else None
        )
        done, failed, calls_before, started = 0, 0, meter.calls, time.perf_counter()
        parked: Parked[Tag, Value] = Parked(self._spool)
        due: Iterator[tuple[Tag, Question[Value], Answer[Value] | None]]
        due = ((tag, question, None) for tag, question in questions)

        def show(batch_news: str | None = None) -> None:
            if self._progress:
                rate = (meter.calls - calls_before) / (time.perf_counter() - started)
                self._progress(CallProgress(done, total, failed, rate, meter.cost, batch_news))

        async def work() -> None:
            nonlocal done, failed
            for tag, question, first in due:
                try:
                    answer = await asker.answer(question, first)
                except DeferredError as deferred:
                    parked.put(deferred.key, tag, question, deferred.first)
                    continue
                except (SystemExit, KeyboardInterrupt) as leaving:  # raised by a callable
                    raise _LeavingError from leaving
                take(tag, answer)
                done, failed = done + 1, failed + (answer.status != "ok")
                show()

        try:
            await self._together(work, transport)
            while batcher:
                batcher.forget_failures()
                if not parked:
                    break
                due = parked.take(await batcher.advance(show))
                await self._together(work, transport)
            if transport.last_loss and not meter.replies:
                raise transport.no_replies(transport.last_loss)
        except RunStoppedError as stop:
            stop.then(self._how_to_resume(done, total))
            raise

    async def _together(
        self, work: Callable[[], Coroutine[Any, Any, None]], transport: Transport
    ) -> None:
        transport.stopped = None
        count = _READ_FROM_BATCHES_AT_ONCE if self.model.batch else self.model.concurrency
        workers = [asyncio.create_task(work()) for _ in range(count)]
        ended, busy = await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
        error = next(filter(None, [worker.exception() for worker in ended]), None)
        if error and busy:
            transport.stopped = error
            await transport.landed(within=_GRACE_SECONDS)
            await _cancel(busy)
        if error:
            raise error

    def _how_to_resume(self, done: int, total: int) -> str:
        if not self._meter.replies:
            return ""
        where = "" if self._has_store else " in this process, as there is no store"
        return f"Stopped at {done:,} of {total:,}. Running the same again resumes{where}."

    def preview(self, questions: Iterable[Question[Any]]) -> Preview:
        return preview(self.model, self.ledger, questions)

    def expected_cost(self, questions: Sequence[Question[Any]], *, new: bool = False) -> float:
        """For planning under a cap. With `new`, as if no reply to these were stored."""
        if self.budget.cap is None or not questions:
            return 0.0
        found = preview(self.model, None if new else self.ledger, questions)
        so_far = self.budget.spent / self._meter.calls if self._meter.calls else 0.0
        return max(found.cost or 0.0, found.calls * so_far)

    def _wait_for(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            asyncio.run_coroutine_threadsafe(work, self._loop).result()
        except _LeavingError as carrier:
            raise carrier.__cause__ or carrier from None

    async def _wind_down(self) -> None:
        """After Ctrl-C the workers are still going. Whatever has landed is kept."""
        await _cancel(asyncio.all_tasks() - {asyncio.current_task()})
        self.ledger.flush()
        if self._transport:
            await self._transport.close()
        await self._loop.shutdown_asyncgens()
        if self._batcher and self.model.batch:
            self._batcher.dispatch.tell_of_those_out()


async def _cancel(tasks: Iterable[Any]) -> None:
    for task in (tasks := list(tasks)):
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


_stand_ins: "WeakKeyDictionary[Any, str]" = WeakKeyDictionary()


def _stand_in(function: object) -> str:
    """A name that only this very callable has."""
    name = os.urandom(8).hex()
    with suppress(TypeError):  # not every callable can be weakly referred to
        return _stand_ins.setdefault(function, name)
    return name

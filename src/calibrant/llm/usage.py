"""What a run's calls came to, or would come to."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from calibrant.store.records import Call

Number = TypeVar("Number", int, float)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens and cost are those of new calls. Each is None if any call's is unknown."""

    model: str
    endpoint: str
    model_versions: dict[str, int]
    """The replies from each version that answered, the commonest first."""
    parameters: tuple[str, ...]
    calls: int
    reused: int
    second_tries: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    batched: int = 0
    """Of the new calls, those that came in a batch."""

    @property
    def model_version(self) -> str | None:
        return next(iter(self.model_versions), None)


@dataclass(frozen=True, slots=True)
class Preview:
    """A dry run. Tokens are estimated from the text's length."""

    model: str
    endpoint: str
    calls: int
    reused: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    most_cost: float | None
    """If every reply ran to the token limit. Second tries come on top."""
    instructions: str
    prompt: str
    batch: bool = False
    """The costs are those of a batch."""
    in_batches: int = 0
    """Of those reused, the requests that an earlier run has sent in a batch."""


@dataclass(frozen=True, slots=True)
class CallProgress:
    done: int
    total: int
    failed: int
    calls_a_second: float
    """Of new calls, since the first question."""
    cost: float | None
    batch_news: str | None = None
    """What is being sent or waited for."""


OnProgress = Callable[[CallProgress], None]


class Meter:
    def __init__(self, model: str, endpoint: str) -> None:
        self._names = model, endpoint
        self._versions: Counter[str] = Counter()
        self._parameters: Counter[str] = Counter()
        self.calls = self._reused = self._second_tries = self._batched = 0
        self._input: int | None = 0
        self._output: int | None = 0
        self.cost: float | None = 0.0

    def count(self, call: Call, *, reused: bool, batched: bool = False) -> None:
        """For a call that got a reply."""
        self._versions.update(filter(None, [call.model_version]))
        self._parameters[call.parameters] += 1
        self._second_tries += call.attempt > 1
        self._reused += reused
        self._batched += batched
        if not reused:
            self.calls += 1
            self._input = _plus(self._input, call.input_tokens)
            self._output = _plus(self._output, call.output_tokens)
            self.cost = _plus(self.cost, call.cost)

    @property
    def replies(self) -> int:
        return self.calls + self._reused

    def usage(self) -> Usage:
        return Usage(
            *self._names,
            dict(self._versions.most_common()),
            tuple(sent for sent, _ in self._parameters.most_common()),
            self.calls,
            self._reused,
            self._second_tries,
            self._input,
            self._output,
            self.cost,
            self._batched,
        )


def _plus(total: Number | None, more: Number | None) -> Number | None:
    return None if total is None or more is None else total + more


def dollars(cost: float | None) -> str:
    """
    >>> dollars(None), dollars(0), dollars(0.00042), dollars(1234.5)
    ('unknown', '$0.00', '$0.00042', '$1,234.50')
    """
    if cost is None:
        return "unknown"
    decimals = max(2, 1 - math.floor(math.log10(cost))) if cost else 2
    return f"${cost:,.{decimals}f}"

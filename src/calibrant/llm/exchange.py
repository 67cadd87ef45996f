"""What goes to a model, what comes back, and the ways in which that can go wrong."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

Stop = Literal["done", "cut_off", "refused", "prompt_cut"]
Feature = Literal["schema", "logprobs", "temperature", "max_tokens"]
"""What an endpoint may not take. Without `max_tokens`, the cap is `max_completion_tokens`."""
FaultKind = Literal[
    "fatal",  # no call can succeed: a bad key, an unknown model, a spent quota
    "forbidden",  # to this key, or else a firewall dislikes this item
    "rate_limited",
    "queue_full",  # the provider holds as many batched requests as it will
    "timed_out",
    "no_connection",
    "transient",
    "server_error",  # a plain 500, which is also how some servers decline a parameter
    "rejected",  # this request will never be taken as it is
    "too_long",
    "refused",
]


@dataclass(frozen=True)
class Task:
    """The part of a request that is the same for every item."""

    instructions: str
    schema: Mapping[str, Any]
    verdict_key: str
    """A top-level field that marks a JSON object as the verdict."""
    typical_reply_tokens: int
    alternatives: int = 0
    """How many log-probabilities to ask for, to weigh the value of `verdict_key`."""

    @cached_property
    def schema_text(self) -> str:
        return json.dumps(self.schema)

    @cached_property
    def hash(self) -> str:
        whole = json.dumps([self.instructions, self.schema_text, self.alternatives])
        return hashlib.sha256(whole.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Request:
    task: Task
    prompt: str
    max_tokens: int

    @property
    def characters(self) -> int:
        return len(self.task.instructions) + len(self.prompt)


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int
    """Those read from or written to the provider's prompt cache included."""
    output: int
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    stop: Stop = "done"
    thinking: str | None = None
    odds: dict[str, float] | None = None
    """The chance of each token that could have been the verdict's value."""
    model_version: str | None = None
    tokens: Tokens | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """As they were sent."""


class CallError(Exception):
    """No reply came."""

    def __init__(
        self,
        kind: FaultKind,
        message: str,
        *,
        retry_after: float | None = None,
        blames: Feature | None = None,
    ) -> None:
        super().__init__(message)
        self.kind, self.retry_after, self.blames = kind, retry_after, blames
        self.status: int | None = None
        """The HTTP status, if the endpoint answered."""

    def as_last(self) -> str:
        """The sentence that ends the message of a run that gives up."""
        return f"Last, {str(self).rstrip('.')}."


class DeferredError(Exception):
    """The reply is to come in a batch."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key
        self.first: Any = None
        """The item's first answer, if this is its second try."""


class InvalidReplyError(Exception):
    """The message goes back to the model, so it must never quote the judged text."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


class Adapter(Protocol):
    def features(self, task: Task) -> frozenset[Feature]:
        """Those worth offering."""

    async def send(self, request: Request, features: frozenset[Feature]) -> Reply:
        """One try, which raises `CallError` if it brings no reply."""

    async def close(self) -> None: ...

"""The errors that Calibrant raises on purpose."""

from collections.abc import Iterable
from typing import Self


class CalibrantError(ValueError):
    """Bad input or usage. The message names the cause and, where there is one, the fix.

    `quoting` ends the message with whatever may come from the user's rows. It is left out of
    `postable`, which goes into pull requests and webhooks.
    """

    def __init__(self, message: str, *, quoting: str = "") -> None:
        super().__init__(f"{message} {quoting}".strip())
        self.postable = message

    def then(self, advice: str) -> Self:
        """The same error, with a sentence added."""
        self.args, self.postable = (
            (f"{self} {advice}".strip(),),
            f"{self.postable} {advice}".strip(),
        )
        return self


class NotFoundError(CalibrantError):
    """The store has no such run or item."""


class RunStoppedError(CalibrantError):
    """A run of model calls could not go on. Its replies are kept, and the same call resumes it."""


class StoreError(CalibrantError):
    """The run history could not be opened, read or written."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.postable = "The store cannot be used."


def require(holds: bool, option: str, allowed: str, value: object) -> None:
    if not holds:
        raise CalibrantError(f"{option} must be {allowed}; got {value!r}.")


def refuse_unknown_keywords(given: Iterable[str], known: Iterable[str]) -> None:
    """As Python would, had the function listed them in place of `**options`."""
    if unknown := sorted(set(given).difference(known)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")

"""The errors that Calibrant raises on purpose."""


class CalibrantError(ValueError):
    """Bad input or usage. The message names the cause and, where there is one, the fix.

    `quoting` ends the message with whatever may come from the user's rows. It is left out of
    `postable`, which goes into pull requests and webhooks.
    """

    def __init__(self, message: str, *, quoting: str = "") -> None:
        super().__init__(f"{message} {quoting}".strip())
        self.postable = message


class StoreError(CalibrantError):
    """The run history could not be opened, read or written."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.postable = "The store cannot be used."

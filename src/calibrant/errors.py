"""The one error that Calibrant raises on purpose."""


class CalibrantError(ValueError):
    """Bad input or usage. The message names the cause and, where there is one, the fix."""

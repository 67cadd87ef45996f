"""Reading a moment that the user typed, such as `--since`. With no zone, it is in UTC."""

import re
from datetime import UTC, date, datetime, time, timedelta

from calibrant.errors import CalibrantError

_SPAN = re.compile(r"(\d{1,5})\s*(h|hours?|d|days?|w|weeks?)(?: ago)?", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 24 * 7}


def parse_since(since: str | date | timedelta, option: str = "--since") -> datetime:
    """
    >>> parse_since("2026-03-01T09:00+01:00").isoformat()
    '2026-03-01T08:00:00+00:00'
    """
    if not isinstance(since, date | timedelta):
        since = str(since)
    if isinstance(since, str) and (span := _SPAN.fullmatch(since.strip())):
        since = timedelta(hours=int(span[1]) * _HOURS[span[2][0].lower()])
    elif isinstance(since, str):
        try:
            since = datetime.fromisoformat(since.strip())
        except ValueError:
            raise CalibrantError(
                f"{option} must be a date such as 2026-03-01 or 2026-03-01T09:00, or a span such "
                f"as 24h, 7d or 4w; got '{since}'."
            ) from None
    if isinstance(since, timedelta):
        return datetime.now(UTC).replace(microsecond=0) - since
    moment = since if isinstance(since, datetime) else datetime.combine(since, time())
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

"""Reading `--since`, and SQL that reads a column of times. A time with no zone is in UTC."""

import re
from datetime import UTC, date, datetime, time, timedelta

from calibrant.errors import CalibrantError
from calibrant.inputs import values
from calibrant.inputs.workspace import literal

NO_ORDER, DAY_FIRST, MONTH_FIRST, EITHER_ORDER = range(4)

_SPAN = re.compile(r"(\d{1,5})\s*(h|hours?|d|days?|w|weeks?)(?: ago)?", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 24 * 7}
_NUMBERED_DATE = r"^(\d{1,2})[/-](\d{1,2})[/-](\d{4}|\d{2})\b"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_DATES = (
    *("%d.%m.%y", "%d.%m.%Y", "%Y.%m.%d", "%d %b %y", "%d %b %Y", "%d %B %Y"),
    *("%b %d %Y", "%B %d %Y", "%d-%b-%y", "%d-%b-%Y"),
)


def parse_since(since: str | date | timedelta) -> datetime:
    """
    >>> parse_since("2026-03-01T09:00+01:00").isoformat()
    '2026-03-01T08:00:00+00:00'
    """
    if isinstance(since, str) and (span := _SPAN.fullmatch(since.strip())):
        since = timedelta(hours=int(span[1]) * _HOURS[span[2][0].lower()])
    elif isinstance(since, str):
        try:
            since = datetime.fromisoformat(since.strip())
        except ValueError:
            raise CalibrantError(
                f"--since must be a date such as 2026-03-01 or 2026-03-01T09:00, or a span such "
                f"as 24h, 7d or 4w; got '{since}'."
            ) from None
    if isinstance(since, timedelta):
        return datetime.now(UTC).replace(microsecond=0) - since
    moment = since if isinstance(since, datetime) else datetime.combine(since, time())
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def date_order(cell: str) -> str:
    """What a date such as 03/04/2026 shows about the order of day and month."""
    first, second = (
        f"TRY_CAST(regexp_extract(trim({values.text(cell)}), '{_NUMBERED_DATE}', {part}) AS INT)"
        for part in (1, 2)
    )
    return f"""CASE WHEN {first} IS NULL OR {first} = {second} THEN {NO_ORDER}
        WHEN {first} > 12 THEN {DAY_FIRST} WHEN {second} > 12 THEN {MONTH_FIRST}
        ELSE {EITHER_ORDER} END"""


def epoch_seconds(cell: str, *, day_first: bool) -> str:
    text, number = f"trim({values.text(cell)})", values.plain_number(values.text(cell))
    order = "%d/%m" if day_first else "%m/%d"
    slashed = f"regexp_replace({text}, '{_NUMBERED_DATE}', '\\1/\\2/\\3')"
    return f"""CASE
        WHEN {number} BETWEEN 20000 AND 80000 THEN ({number} - 25569) * 86400 -- spreadsheet days
        WHEN {number} BETWEEN 19000101 AND 21001231 THEN epoch(try_strptime({text}, '%Y%m%d'))
        WHEN {number} BETWEEN 1e8 AND 1e20 THEN {number} / 1000 ** floor((log10({number}) - 8) / 3)
        WHEN regexp_matches({text}, '^\\d{{4}}[-/]\\d')
            THEN coalesce(epoch(TRY_CAST({text} AS TIMESTAMPTZ)),
                {_parsed(text, "%Y-%m-%d", "%Y/%m/%d")})
        WHEN regexp_matches({text}, '{_NUMBERED_DATE}')
            THEN {_parsed(slashed, f"{order}/%y", f"{order}/%Y")}
        ELSE {_parsed(text, *_NAMED_DATES)} END"""


def _parsed(text: str, *dates: str) -> str:
    formats = ", ".join(literal(day + clock) for day in dates for clock in _CLOCKS)
    return f"epoch(try_strptime(replace({text}, ',', ''), [{formats}]))"

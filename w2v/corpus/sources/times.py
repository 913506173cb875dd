"""How a column of times is spelt, so that it can be ordered."""

from typing import Any

from w2v.corpus.sources.engine import quoted
from w2v.errors import W2VError

_CLOCKS = (" %H:%M", " %H:%M:%S", "", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %I:%M %p", ", %I:%M:%S %p")


def _parsed(*days: str) -> str:
    formats = ", ".join(quoted(day + clock) for day in days for clock in _CLOCKS)
    return f"CASE WHEN regexp_matches(time, '\\d{{4}}') THEN try_strptime(time, [{formats}]) END"


# Each reading is SQL over the column `time`, and gives NULL for what it cannot read.
_UNMISTAKABLE = (
    "CASE WHEN NOT contains(time, '.') THEN TRY_CAST(time AS BIGINT) END",  # a cast would round a fraction
    "CASE WHEN isfinite(TRY_CAST(time AS DOUBLE)) THEN time::DOUBLE END",
    "CASE WHEN regexp_matches(time, '^\\s*\\d{4}[-/]') THEN TRY_CAST(time AS TIMESTAMPTZ) END",
    _parsed("%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%b %d, %Y", "%B %d, %Y"),
    "TRY_CAST(time AS TIME)",
)
_DAY_FIRST, _MONTH_FIRST = _parsed("%d/%m/%Y", "%d-%m-%Y"), _parsed("%m/%d/%Y", "%m-%d-%Y")


def time_order(sql: Any, name: str) -> str:
    """Give SQL that reads every time in the table `events`."""

    def example(condition: str) -> str | None:
        return next(iter(sql.execute(f"SELECT time FROM events WHERE {condition} LIMIT 1").fetchone() or ()), None)

    unread = {}
    for reading in _UNMISTAKABLE:
        unread[reading] = example(f"({reading}) IS NULL")
        if unread[reading] is None:
            return reading
    unread |= {reading: example(f"({reading}) IS NULL") for reading in (_DAY_FIRST, _MONTH_FIRST)}
    fitting = [reading for reading, time in unread.items() if time is None]
    if len(fitting) == 2 and (time := example(f"({_DAY_FIRST}) != ({_MONTH_FIRST})")):
        raise W2VError(f"{name}: the time {time!r} could have its day or its month first; write it as 2024-01-31")
    if fitting:
        return fitting[0]
    first = example("true")
    odd = next((time for time in unread.values() if time != first), first)
    raise W2VError(f"{name}: cannot order by times such as {odd!r}; use numbers or dates, all spelt in one way")

"""Which field of a file's records is meant."""

from collections.abc import Sequence

from w2v.errors import W2VError

MAX_RECORD = 1 << 26  # characters
MAX_LISTED = 30


def wrong_field(file: str, cause: str, fields: Sequence[str]) -> W2VError:
    """Make an error that lists the fields."""
    listed = ", ".join(f"{number} ({name[:30]!r})" for number, name in enumerate(fields[:MAX_LISTED], 1))
    return W2VError(f"{file}: {cause}; its fields are {listed}{' and more' if len(fields) > MAX_LISTED else ''}")


def choose_field(wanted: str | int | None, fields: Sequence[str], file: str) -> int:
    """Find a field by its name, in any case, or by its number from 1. None means the only one, or `text`."""
    if wanted is None and len(fields) == 1:
        return 0
    name = "text" if wanted is None else str(wanted)
    for spellings, key in ((list(fields), name), ([field.strip().lower() for field in fields], name.lower())):
        if spellings.count(key) > 1:
            raise wrong_field(file, f"several fields are called {name!r}, so give a number", fields)
        if key in spellings:
            return spellings.index(key)
    if name.isdecimal() and 0 < int(name) <= len(fields):
        return int(name) - 1
    if wanted is None:
        raise wrong_field(file, "choose the text with --field, or a log's items with that and --group-by", fields)
    raise wrong_field(file, f"it has no field {name!r}", fields)

"""What the library raises and warns about. A message names the file, the place and the cause."""

import warnings
from collections.abc import Sequence


class W2VError(Exception):
    """The job cannot be done with these inputs or on this machine."""


class UsageError(W2VError, ValueError):
    """The options are out of range or contradict each other."""


class UnknownWordError(W2VError, LookupError):
    """A query word has no vector."""

    def __init__(self, word: str, suggestions: Sequence[str] = ()) -> None:
        hint = f"; did you mean {', '.join(map(repr, suggestions))}?" if suggestions else ""
        super().__init__(f"unknown word {word!r}{hint}")
        self.word = word


class W2VWarning(UserWarning):
    """The job goes on, but not quite on the input as given."""


def warn(message: str) -> None:
    """Issue a W2VWarning."""
    warnings.warn(message, W2VWarning, stacklevel=3)


def missing_extra(feature: str, extra: str) -> W2VError:
    """Make the error for a feature whose optional dependencies are not installed."""
    return W2VError(f"{feature} needs the {extra} extra: run `pip install '.[{extra}]'` in w2v's folder")


def counted(number: int, noun: str) -> str:
    """Write "1 word" or "2,000 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

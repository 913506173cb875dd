"""What the library raises and warns about. A message names the file, the place and the cause.

Messages spell options as flags. `message` keeps that for the shell, and `str` turns them into Python's keywords.
"""

import re
import warnings
from collections.abc import Sequence
from typing import Any

KEYWORDS = {"--iter": "epochs", "--threshold": "thresholds"}  # where a keyword is not simply its flag
# For those who installed w2v from a wheel or a URL, and so have no folder.
EXTRA_PACKAGES = {"plot": "matplotlib", "questions": "lemminflect", "tables": "duckdb", "mpi": "mpi4py", "s3": "boto3"}

_QUOTED = r"""`[^`]*`|(?<!\w)'[^']*'|"[^"]*\""""
_FLAG = re.compile(_QUOTED + r"|(?<![^\s(])(?P<flag>--[a-z][a-z-]*)( (?P<digit>\d))?")


def _as_keyword(match: re.Match[str]) -> str:
    if not (flag := match["flag"]):
        return match[0]
    keyword = KEYWORDS.get(flag, flag.removeprefix("--").replace("-", "_"))
    return f"{keyword}={match['digit']}" if match["digit"] else f"`{keyword}`"


class _Message(Exception):
    hint_for_python = ""

    @property
    def message(self) -> str:
        """The message for the shell."""
        return super().__str__()

    def __str__(self) -> str:
        return _FLAG.sub(_as_keyword, self.message) + self.hint_for_python


class W2VError(_Message):
    """The job cannot be done with these inputs or on this machine."""


class UsageError(W2VError, ValueError):
    """The options are out of range or contradict each other."""


class UnknownKeywordError(UsageError, TypeError):
    """A function was given a keyword that it does not have."""


class UnknownWordError(W2VError, LookupError):
    """A query word has no vector."""

    def __init__(self, word: str, suggestions: Sequence[str] = ()) -> None:
        hint = f"; did you mean {', '.join(map(repr, suggestions))}?" if suggestions else ""
        super().__init__(f"unknown word {word!r}{hint}")
        self.word, self.suggestions = word, suggestions

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownWordError, (self.word, self.suggestions)


class W2VWarning(_Message, UserWarning):
    """The job goes on, but not quite on the input as given."""


def warn(message: str) -> None:
    """Issue a W2VWarning."""
    warnings.warn(message, W2VWarning, stacklevel=3)


def missing_extra(feature: str, extra: str) -> W2VError:
    """Make the error for a feature whose optional dependencies are not installed."""
    ways = f"`pip install '.[{extra}]'` in w2v's folder, or `pip install {EXTRA_PACKAGES[extra]}`"
    return W2VError(f"{feature} needs the {extra} extra: run {ways}")


def counted(number: int, noun: str) -> str:
    """Write "1 word" or "2,000 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

"""Data in memory as a source: strings to be split, or lists of tokens."""

import math
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any

from w2v.corpus.sources.source import Batch, Source, as_one_line, encoded, line_end
from w2v.errors import UsageError, W2VError
from w2v.files.decoding import without_nul
from w2v.files.reading import BLOCK
from w2v.settings import TextSettings


def is_missing(item: Any) -> bool:
    """Tell a data frame's gap: None, NaN or pandas' NA. It counts as an empty line."""
    return item is None or (isinstance(item, float) and math.isnan(item)) or type(item).__name__ == "NAType"


def _in_blocks(items: Iterable[Any], line_of: Callable[[Any, int], str], end: str) -> Iterator[bytes]:
    """Turn each item, with its number, into a line at once, since a generator may reuse its list."""
    lines, length = [], 0
    for number, item in enumerate(items, 1):
        lines.append(line_of(item, number))
        length += len(lines[-1]) + 1
        if length > BLOCK:
            yield encoded(end.join([*lines, ""]))
            lines, length = [], 0
    yield encoded(end.join([*lines, ""]))


def _as_strings(sentence: Any, place: str) -> list[str]:
    if is_missing(sentence):
        return []
    if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
        raise UsageError(f"{place} is {sentence!r:.60}, not a list of tokens; text goes in w2v.Text(strings)")
    tokens = sentence.tolist() if hasattr(sentence, "tolist") else list(sentence)
    for token in tokens:
        if not isinstance(token, str | int | Integral):
            raise W2VError(f"{place}: a token is a string or a whole number, not {token!r:.60}")
    return list(map(str, tokens))


def joined_tokens(sentence: Any, unit: str, number: int) -> str:
    """Put NULs between a sentence's tokens. `unit` and `number` say where it is, for a message."""
    if type(sentence) is not list:
        sentence = _as_strings(sentence, f"{unit} {number:,}")
    try:
        line = "\0".join(sentence)
    except TypeError:
        return joined_tokens(tuple(sentence), unit, number)
    if "\n" in line or line.count("\0") > max(len(sentence) - 1, 0):
        token = next(token for token in sentence if "\n" in token or "\0" in token)
        raise W2VError(f"{unit} {number:,}: a token cannot hold a line end or a NUL, as {token!r:.60} does")
    return line


class Text(Source):
    """Strings that are text, and not paths. Each is a line, and is split as a file's would be."""

    name = "the text"
    needs_caller = True

    def __init__(self, strings: Iterable[str]) -> None:
        if hasattr(strings, "columns"):
            raise UsageError("w2v.Text takes one column of a data frame, such as frame['text']")
        self.strings = [strings] if isinstance(strings, str) else strings

    @staticmethod
    def _line(string: Any, number: int) -> str:
        if isinstance(string, str):
            return string.removesuffix("\n").removesuffix("\r")
        if is_missing(string):
            return ""
        raise UsageError(
            f"w2v.Text takes strings, but item {number:,} is {string!r:.60}; lists of tokens go without it"
        )

    def batches(self, settings: TextSettings) -> Iterator[Batch]:
        def whole_line(string: Any, number: int) -> str:
            return as_one_line(self._line(string, number))

        line_of = whole_line if settings.keeps_records_whole else self._line
        blocks = without_nul(_in_blocks(self.strings, line_of, line_end(settings)), self.name)
        return (Batch(block, self.name) for block in blocks)


class TokenSource(Source):
    """Sentences that are split already. A token is a string, which may hold spaces, or a whole number."""

    name = "the sentences"
    needs_caller = True

    def __init__(self, sentences: Iterable[Any]) -> None:
        self._sentences = sentences

    def batches(self, settings: TextSettings) -> Iterator[Batch]:
        blocks = _in_blocks(self._sentences, lambda sentence, number: joined_tokens(sentence, "sentence", number), "\n")
        return (Batch(block, self.name, is_split=True) for block in blocks)

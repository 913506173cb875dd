"""Data in memory as a source: strings to be split, or lists of tokens."""

import math
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any

from w2v.corpus.sources.source import Source
from w2v.errors import UsageError
from w2v.files.reading import BLOCK, decode, to_bytes


def is_missing(item: Any) -> bool:
    """Tell a data frame's gap: None, NaN or pandas' NA. It counts as an empty line."""
    return item is None or (isinstance(item, float) and math.isnan(item)) or type(item).__name__ == "NAType"


def _in_blocks(items: Iterable[Any], line_of: Callable[[Any, int], str]) -> Iterator[str]:
    """Turn each item, with its number, into a line at once, since a generator may reuse its list."""
    lines, length = [], 0
    for number, item in enumerate(items, 1):
        lines.append(line_of(item, number))
        length += len(lines[-1]) + 1
        if length > BLOCK:
            yield "\n".join([*lines, ""])
            lines, length = [], 0
    yield "\n".join([*lines, ""])


class Text(Source):
    """Strings that are text, and not paths. Each is a line, and is split as a file's would be."""

    name = "the text"

    def __init__(self, strings: Iterable[str]) -> None:
        if hasattr(strings, "columns"):
            raise UsageError("w2v.Text takes one column of a data frame, such as frame['text']")
        self._strings = [strings] if isinstance(strings, str) else strings

    @staticmethod
    def _line(string: Any, number: int) -> str:
        if isinstance(string, str):
            return string.removesuffix("\n").removesuffix("\r")
        if is_missing(string):
            return ""
        raise UsageError(
            f"w2v.Text takes strings, but item {number:,} is {string!r:.60}; lists of tokens go without it"
        )

    def texts(self, encoding: str | None) -> Iterator[str]:
        return decode(map(to_bytes, _in_blocks(self._strings, self._line)), self.name)


class TokenSource(Source):
    """Sentences that are split already. A token is a string, which may hold spaces, or a whole number."""

    name = "the sentences"

    def __init__(self, sentences: Iterable[Any]) -> None:
        self._sentences = sentences

    @staticmethod
    def _tokens(sentence: Any, number: int) -> list[str]:
        if is_missing(sentence):
            return []
        if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
            raise UsageError(
                f"sentence {number:,} is {sentence!r:.60}, not a list of tokens; text goes in w2v.Text(strings)"
            )
        tokens = sentence.tolist() if hasattr(sentence, "tolist") else list(sentence)
        for token in tokens:
            if not isinstance(token, str | int | Integral):
                raise UsageError(f"sentence {number:,}: a token is a string or a whole number, not {token!r:.60}")
        return list(map(str, tokens))

    def _line(self, sentence: Any, number: int) -> str:
        try:
            line = "\0".join(sentence if type(sentence) is list else [None])  # type: ignore[list-item]
        except TypeError:  # anything but a list of strings takes the slow way
            sentence = self._tokens(sentence, number)
            line = "\0".join(sentence)
        if "\n" in line or line.count("\0") > max(len(sentence) - 1, 0):
            token = next(token for token in sentence if "\n" in token or "\0" in token)
            raise UsageError(f"sentence {number:,}: a token cannot hold a line end or a NUL, as {token!r:.60} does")
        return line

    def joined(self) -> Iterator[str]:
        """Yield blocks of whole lines, with a NUL between tokens."""
        return _in_blocks(self._sentences, self._line)

    def texts(self, encoding: str | None) -> Iterator[str]:
        return (block.replace("\0", " ") for block in self.joined())

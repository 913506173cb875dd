"""A source as batches of UTF-8 that hold whole words, lower-cased and split as asked."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.corpus._tokenizer import MAX_WORD_BYTES, Kind, separate_punctuation
from w2v.corpus.sources.iterables import TokenSource
from w2v.corpus.sources.source import Source
from w2v.errors import counted, warn
from w2v.files.reading import to_bytes
from w2v.settings import TextSettings

TWO_PLANES = 0x20000  # code points
_EXCEPTIONS = {
    Kind.LETTER: "_",  # joins phrases
    Kind.SPACE: "\u200b",  # a zero-width space
    Kind.WORD_JOINER: "'\u2019-\u2010\u2011\u00b7\u05f3\u05f4\u05be",  # apostrophes, hyphens, Catalan, Hebrew
    Kind.NUMBER_JOINER: ".,:\u066b\u066c",  # with Arabic's separators
    Kind.INVISIBLE: "\u00ad\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff\ufe0f",  # soft hyphen and so on
}
_MARKER = re.compile(r"(?<![^ \t\n])(<s>(?![^ \t\n])|</s>(?=[ \t]*\n))")
_MARKER_TOKEN = re.compile(r"(?<![^\0\n])(<s>(?![^\0\n])|</s>(?=\n))")
_CLOSING_MARKER = re.compile(r"(?<![^ \t\n])</s>[ \t]*\Z")


@cache
def _kinds() -> NDArray[np.uint8]:
    """Classify the first two planes of Unicode; the others hold only letters and marks."""
    by_category = {"Nd": Kind.DIGIT, "Cc": Kind.SPACE, "Z": Kind.SPACE}
    by_category |= dict.fromkeys("PS", Kind.PUNCTUATION)
    categories = list(map(unicodedata.category, map(chr, range(TWO_PLANES))))
    kind = {name: by_category.get(name, by_category.get(name[0], Kind.LETTER)) for name in set(categories)}
    kinds = np.frombuffer(bytearray(map(kind.__getitem__, categories)), np.uint8)
    for exception, characters in _EXCEPTIONS.items():
        kinds[list(map(ord, characters))] = exception
    return kinds


def _at_spaces(texts: Iterable[str]) -> Iterator[str]:
    """Move the cuts between blocks to spaces, since case and punctuation depend on neighbours."""
    rest = ""
    for text in texts:
        text = rest + text
        cut = max(text.rfind(space) for space in " \t\n") + 1
        if len(text) - cut > 4 * MAX_WORD_BYTES:
            cut = len(text)
        yield text[:cut]
        rest = text[cut:]
    yield rest


def _without_markers(texts: Iterable[str]) -> Iterator[str]:
    """Drop <s>, and a </s> that ends its line, since a line has its bounds already."""
    held = ""
    for text in texts:
        text, held = held + text, ""
        if "s>" in text:
            if closing := _CLOSING_MARKER.search(text):  # what follows it is not here yet
                text, held = text[: closing.start()], "</s> "
            text = _MARKER.sub(" ", text)
        yield text
    yield " " if held else ""


class Batch(NamedTuple):
    """UTF-8 that ends with a separator. If it `is_split`, that is NUL or LF; otherwise, any space or LF."""

    data: memoryview
    is_split: bool = False


class TextReader:
    """Reads sources by one set of rules, and counts the stray bytes in them all."""

    def __init__(self, settings: TextSettings, *, drop_markers: bool = False) -> None:
        self._settings, self._drop_markers = settings, drop_markers
        self._stray_bytes = 0
        self._first_stray = ""

    def batches(self, source: Source, longest: int) -> Iterator[Batch]:
        """Yield a source's words. A word over `longest` bytes may be cut, though never to within that length."""
        if isinstance(source, TokenSource) and not self._settings.tokenize:
            return self._token_batches(source)
        return self._text_batches(source, longest)

    def _token_batches(self, source: TokenSource) -> Iterator[Batch]:
        for text in source.joined():
            text = text.lower() if self._settings.lowercase else text
            text = _MARKER_TOKEN.sub("", text) if self._drop_markers else text
            yield Batch(memoryview(self._encode(text, source.name)), is_split=True)

    def _text_batches(self, source: Source, longest: int) -> Iterator[Batch]:
        """The last line gets its LF if it has none."""
        rest, in_line = b"", False
        for block in filter(None, self.normalize(source.texts(self._settings.encoding), source.name)):
            data = rest + block
            cut = data.rfind(b" ") + 1
            cut = max(cut, data.rfind(b"\n", cut) + 1, data.rfind(b"\t", cut) + 1)
            yield Batch(memoryview(data)[:cut])
            rest = data[cut : cut + longest + 1]
            in_line = not data.endswith(b"\n")
        if in_line and not source.continued:
            yield Batch(memoryview(rest + b"\n"))

    def normalize(self, texts: Iterable[str], name: str) -> Iterator[bytes]:
        """Apply --lowercase and --tokenize."""
        lowercase, tokenize = self._settings.lowercase, self._settings.tokenize
        if lowercase or tokenize or self._drop_markers:
            texts = _at_spaces(texts)
        if lowercase:
            texts = map(str.lower, texts)
        for text in _without_markers(texts) if self._drop_markers else texts:
            data = self._encode(text, name)
            yield separate_punctuation(data, _kinds()) if tokenize else data

    def _encode(self, text: str, name: str) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError:
            data = to_bytes(text)
            self._stray_bytes += len(data) - len(text.encode(errors="ignore"))
            self._first_stray = self._first_stray or name
            return data

    def report(self) -> None:
        """Warn once about all the bytes that were not UTF-8."""
        if self._stray_bytes:
            warn(
                f"{self._first_stray}: kept {counted(self._stray_bytes, 'byte')} of invalid UTF-8 unchanged; "
                "if the text has another encoding, name it with --encoding"
            )

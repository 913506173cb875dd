"""The rules of --lowercase and --tokenize. They never look past a space, and keep every line end."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.corpus._punctuation import Kind, separate_punctuation
from w2v.corpus._tokenizer import WordTable
from w2v.files.decoding import to_bytes, to_text

ASCII, TWO_PLANES = 0x80, 0x20000  # code points; the later planes hold only letters and marks
# Scripts that are written without spaces: Han and kana, and then Thai, Lao, Burmese and Khmer.
HAN_AND_KANA = (
    "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"

_EXCEPTIONS = {
    Kind.SPACE: "\u200b",  # a zero-width space
    Kind.WORD_JOINER: "'_-\u2010\u2011\u00b7\u05f3\u05f4\u05be",  # with other hyphens, and Catalan's and Hebrew's marks
    Kind.NUMBER_JOINER: ".,:\u066b\u066c",  # with Arabic's separators
    Kind.INVISIBLE: "\u00ad\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff\ufe0e\ufe0f",
    Kind.MARK: "\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff",  # skin tones
    Kind.LINK: "\u200d",
    Kind.HALF_FLAG: "".join(map(chr, range(0x1F1E6, 0x1F200))),
}
_APOSTROPHES = "\u2019\u02bc\uff07"
_UNSPACED = f"([{HAN_AND_KANA}{SOUTHEAST_ASIAN}][{HAN_AND_KANA}{SOUTHEAST_ASIAN}\ufe00-\ufe0d\U000e0100-\U000e01ef]*)"
# A line has its bounds already, so <s> goes, and a </s> at its end. Tokens may have NULs between them.
# It starts with a plain character, which is searched for many times as fast as a look behind.
_MARKERS = re.compile(rb"<(?<![^\s\0]<)([sS]>(?![^\s\0])|/[sS]>(?=[ \t\0]*[\r\n]))")


@cache
def kinds(n_code_points: int) -> NDArray[np.uint8]:
    """Classify the first so many code points."""
    by_category = {"Nd": Kind.DIGIT, "Cc": Kind.SPACE, "Z": Kind.SPACE, "M": Kind.MARK}
    by_category |= dict.fromkeys("PS", Kind.PUNCTUATION)
    categories = list(map(unicodedata.category, map(chr, range(n_code_points))))
    kind = {name: by_category.get(name, by_category.get(name[0], Kind.LETTER)) for name in set(categories)}
    table = np.frombuffer(bytearray(map(kind.__getitem__, categories)), np.uint8)
    for exception, characters in _EXCEPTIONS.items():
        table[[code for code in map(ord, characters) if code < n_code_points]] = exception
    return table


def lower_case(text: str) -> str:
    """Follow Unicode, but give Turkish's dotted capital I a plain i, without a second dot."""
    return text.lower().replace("i\u0307", "i")


def _segmented(text: str) -> str:
    """Put spaces between the words of the scripts that have none, by ICU's dictionaries."""
    parts = [] if text.isascii() else re.split(_UNSPACED, text)
    if len(parts) < 2:
        return text
    from icu4py.breakers import WordBreaker

    runs = " ".join(WordBreaker("\n".join(parts[1::2]), "")).split("\n")
    parts[1::2] = [f" {run} " for run in runs]
    return "".join(parts)


def _normalised(data: bytes, lowercase: bool, tokenize: bool) -> bytes:
    """Apply the rules that need Unicode's tables."""
    text = lower_case(to_text(data)) if lowercase else to_text(data)
    if tokenize:
        for apostrophe in _APOSTROPHES:
            text = text.replace(apostrophe, "'")
        text = _segmented(unicodedata.normalize("NFC", text))
    return to_bytes(text)


def _separated(data: bytes, is_ascii: bool) -> bytes:
    return separate_punctuation(data, kinds(ASCII if is_ascii else TWO_PLANES))


def apply_rules(data: bytes, *, lowercase: bool, tokenize: bool) -> bytes:
    """Lower-case UTF-8, and put spaces between its tokens."""
    data = _normalised(data, lowercase, tokenize)
    return _separated(data, data.isascii()) if tokenize else data


def apply_rules_to_words(words: WordTable, *, lowercase: bool, tokenize: bool) -> bytes:
    """Do the same to a table's words, each followed by LF. Only those that are not ASCII need Python's lock."""
    unusual = words.non_ascii()
    data = words.spell_all(unusual, _normalised(words.spell(unusual), lowercase, tokenize), lowercase)
    return _separated(data, not len(unusual)) if tokenize else data


def without_markers(data: bytes) -> bytes:
    """Drop the lines' own <s> and </s>."""
    return _MARKERS.sub(b"", data) if b">" in data else data


def respelt(words: list[str], settings: Mapping[str, Any]) -> list[str]:
    """Put a stored vocabulary through today's rules, so that text still finds its words.

    Of several that become one, the commonest takes the new spelling. A word that would now be split stays.
    """
    lowercase, tokenize = settings.get("lowercase", False), settings.get("tokenize", False)
    rows = [row for row, word in enumerate(words) if not word.isascii()] if lowercase or tokenize else []
    if not rows:
        return words
    text = apply_rules(to_bytes("\n".join(words[row] for row in rows)), lowercase=lowercase, tokenize=tokenize)
    spellings = (line.strip(" ") for line in to_text(text).split("\n"))
    changes = [(row, new) for row, new in zip(rows, spellings, strict=True) if new != words[row] and " " not in new]
    if changes:
        words, taken = list(words), {*words, ""}
        for row, new in changes:
            if new not in taken:
                words[row] = new
                taken.add(new)
    return words

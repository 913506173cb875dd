"""Signs that a corpus is not what the options say: bytes that are not UTF-8, and text without spaces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from w2v.arrays import Longs
from w2v.corpus.rules import HAN_AND_KANA, SOUTHEAST_ASIAN
from w2v.errors import W2VError, counted, warn
from w2v.files.decoding import to_bytes, to_text
from w2v.settings import TextSettings

MOST_STRAY = 0.001  # of the tokens, where case or punctuation must be told

_STRAY = "[\udc80-\udcff]"
_CJK_PUNCTUATION = "\u3001-\u3003\u3008-\u3011\uff01-\uff5e"
_LONGER_THAN_A_WORD = f"[{HAN_AND_KANA}{_CJK_PUNCTUATION}]{{10}}|[{SOUTHEAST_ASIAN}]{{25}}"


def _lines_with(pattern: str, text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that holds a pattern."""
    number = position = 0
    search = re.compile(pattern).search
    while match := search(text, position):
        number += text.count("\n", position, match.start())
        position = text.index("\n", match.start())
        yield number, text[text.rfind("\n", 0, match.start()) + 1 : position]


@dataclass(frozen=True)
class Oddities:
    """Sums over some text. `first_stray` names the first source that is not UTF-8, or its batch."""

    tokens: int = 0
    length: int = 0  # in bytes
    stray_tokens: int = 0
    stray_bytes: int = 0
    unsegmented_bytes: int = 0
    first_stray: str = ""

    def __add__(self, other: "Oddities") -> "Oddities":
        return Oddities(
            self.tokens + other.tokens,
            self.length + other.length,
            self.stray_tokens + other.stray_tokens,
            self.stray_bytes + other.stray_bytes,
            self.unsegmented_bytes + other.unsegmented_bytes,
            self.first_stray or other.first_stray,
        )

    @classmethod
    def of_words(cls, spelt: bytes, counts: Longs, *, may_be_unsegmented: bool) -> "Oddities":
        """Look through distinct words, each followed by LF, that have these counts."""
        text = to_text(spelt)
        stray_tokens = stray_bytes = unsegmented_bytes = 0
        for number, word in _lines_with(_STRAY, text):
            stray_tokens += int(counts[number])
            stray_bytes += int(counts[number]) * len(re.findall(_STRAY, word))
        for number, word in _lines_with(_LONGER_THAN_A_WORD, text) if may_be_unsegmented else ():
            unsegmented_bytes += int(counts[number]) * len(to_bytes(word))
        return cls(0, 0, stray_tokens, stray_bytes, unsegmented_bytes)

    def report(self, name: str, settings: TextSettings) -> None:
        """Refuse a corpus whose words would be wrong, and warn of a few stray bytes."""
        if self.unsegmented_bytes > self.length / 2:
            raise W2VError(f"{name}: most of the text has no spaces between its words; --tokenize splits it")
        if (settings.lowercase or settings.tokenize) and self.stray_tokens > MOST_STRAY * self.tokens:
            raise W2VError(
                f"{self.first_stray}: {self.stray_tokens:,} of the corpus's {self.tokens:,} tokens are not UTF-8, so "
                "their case and punctuation cannot be told; name the --encoding, such as cp1252"
            )
        if self.stray_bytes:
            warn(
                f"{self.first_stray}: kept {counted(self.stray_bytes, 'byte')} of invalid UTF-8 unchanged; "
                "if the text has another encoding, name it with --encoding"
            )

"""What every part of a corpus provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from w2v.corpus._tokenizer import MAX_ENTRY_BYTES
from w2v.files.decoding import decode, split_lines, to_bytes
from w2v.settings import TextSettings

BATCH_BYTES = 1 << 21
WORD_START = re.compile(rb"[ \t\r\n](?=[^ \t\r\n])")
LINE_START = re.compile(rb"[\r\n](?=[^ \t\r\n])")
_NEAR_THE_END = 1 << 14  # bytes in which a block's last line is looked for first


class Batch(NamedTuple):
    """UTF-8 that ends with a separator. If it `is_split`, NULs stand between its tokens, and otherwise spaces do."""

    data: bytes
    name: str
    is_split: bool = False
    parts: tuple["Batch", ...] = ()

    @classmethod
    def joined(cls, batches: list["Batch"]) -> "Batch":
        first = batches[0]
        return cls(b"".join(batch.data for batch in batches), first.name, first.is_split, tuple(batches))

    def name_of_first_stray(self) -> str:
        """Name the first part that is not UTF-8."""
        for part in self.parts:
            try:
                part.data.decode()
            except UnicodeDecodeError:
                return part.name
        return self.name


class Source(ABC):
    """A file, a part of one, or data in memory. It is read once."""

    name: str  # for messages
    length = BATCH_BYTES  # in bytes, as far as that is known
    may_have_fields = False
    needs_caller = False  # whether only the thread that was given it may read it

    def parts(self, settings: TextSettings) -> Iterable["Source"]:
        """Divide it, if its parts can be read at the same time."""
        return [self]

    @abstractmethod
    def batches(self, settings: TextSettings) -> Iterator[Batch]:
        """Yield its content."""

    def lines(self, settings: TextSettings) -> Iterator[list[str]]:
        """Yield its lines, several at a time, with spaces between their tokens."""
        blocks = (batch.data.replace(b"\0", b" ") for batch in self.batches(settings))
        return split_lines(decode(blocks, self.name), self.name)


def line_end(settings: TextSettings) -> str:
    """Give what ends a sentence."""
    return "\n\n" if settings.paragraphs else "\n"


def as_one_line(text: str) -> str:
    """Put spaces for a text's line ends."""
    return text.replace("\n", " ").replace("\r", " ")


def encoded(text: str) -> bytes:
    """Give UTF-8, with stray bytes as they were read."""
    try:
        return to_bytes(text)
    except UnicodeEncodeError:  # half of a pair, as JSON has where an emoji was cut; it counts as stray bytes
        return text.encode("utf-8", "surrogatepass")


def _last_cut(block: bytes) -> int:
    """Find the start of the block's last line, or else of its last word, or 0."""
    for pattern, start in ((LINE_START, len(block) - _NEAR_THE_END), (LINE_START, 0), (WORD_START, 0)):
        cut = 0
        for match in pattern.finditer(block, max(start, 0)):
            cut = match.end()
        if cut:
            return cut
    return 0


def whole_words(blocks: Iterable[bytes], settings: TextSettings, *, is_last: bool = True) -> Iterator[bytes]:
    """Move the cuts in a text to the starts of words. If it `is_last` in its file, end its last line."""
    pending: list[bytes | memoryview] = []
    length = 0
    for block in blocks:
        if length < BATCH_BYTES // 2 or not (cut := _last_cut(block)):
            if length <= MAX_ENTRY_BYTES + BATCH_BYTES or block.isspace():  # the rest of an endless word is not needed
                pending.append(block)
                length += len(block)
            continue
        yield b"".join([*pending, memoryview(block)[:cut]])
        pending, length = [block[cut:]], len(block) - cut
    if last := b"".join(pending):
        is_ended = not is_last or (last.endswith(b"\n") and not settings.paragraphs)
        yield last if is_ended else last + line_end(settings).encode()

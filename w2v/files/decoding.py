"""From blocks of bytes to text, and from that to lines."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from w2v.errors import UsageError, W2VError

MAX_LINE = 1 << 26  # characters, where a file is read by lines
QUOTED = 24  # characters of a file that is not text
BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def peek(blocks: Iterable[bytes], length: int) -> tuple[bytes, Iterator[bytes]]:
    """Give at least the first `length` bytes if there are so many, and the blocks from their start."""
    head, rest = b"", iter(blocks)
    while len(head) < length and (block := next(rest, None)) is not None:
        head += block
    return head, chain([head], rest)


def codec(encoding: str | None) -> codecs.CodecInfo:
    """Look up the value of --encoding."""
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f"--encoding: unknown encoding {encoding!r}") from None
    return codecs.lookup(encoding or "utf-8")


def _not_text(name: str, start: str, position: int) -> W2VError:
    is_wide = re.match(r"\0{0,3}([^\0]\0{1,3}){3}", start)
    hint = "; name its --encoding, such as utf-16-le or utf-32" if is_wide else ""
    return W2VError(f"{name}: not text: it starts {to_bytes(start)!r}, and character {position + 1:,} is a NUL{hint}")


def decode(blocks: Iterable[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Yield text with LF line ends. A BOM decides the encoding; by default stray bytes are kept."""
    if codec(encoding).name.startswith("utf-32"):  # whose BOM starts like UTF-16's
        blocks, encoding = map(str.encode, codecs.iterdecode(blocks, encoding or "")), "utf-8"
    fallback = webencodings.Encoding(encoding, codec(encoding))
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    position, start = 0, ""
    try:
        texts, _ = webencodings.iter_decode(blocks, fallback, "strict" if encoding else "surrogateescape")
        for text in texts:
            start += text[: QUOTED - len(start)]
            if "\0" in text:
                raise _not_text(name, start, position + text.index("\0"))
            position += len(text)
            yield newlines.decode(text)
    except UnicodeError as error:
        raise W2VError(f"{name}: cannot decode the text after character {position:,}: {error}") from None
    yield newlines.decode("", final=True)


def without_nul(blocks: Iterable[bytes], name: str, position: int = 0) -> Iterator[bytes]:
    """Pass on UTF-8 that starts at `position` in its file, and refuse a NUL in it."""
    start = b""
    for block in blocks:
        start += block[: QUOTED - len(start)]
        if b"\0" in block:
            raise _not_text(name, to_text(start), position + block.index(b"\0"))
        position += len(block)
        yield block


def as_utf8(blocks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """Do as `decode`, but yield UTF-8. What is UTF-8 already is not decoded, so it keeps its line ends."""
    head, blocks = peek(blocks, len(codecs.BOM_UTF8))
    if encoding or head.startswith(BOMS):
        return map(to_bytes, decode(blocks, name, encoding))
    return without_nul(blocks, name)


def split_lines(texts: Iterable[str], name: str) -> Iterator[list[str]]:
    """Yield the whole lines of each block of text, without their ends."""
    pieces: list[str] = []
    length = 0
    for text in texts:
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = "".join(pieces) + lines[0]
            pieces, length = [], 0
            yield lines
        pieces.append(rest)
        length += len(rest)
        if length > MAX_LINE:
            raise W2VError(f"{name}: a line is longer than the limit of {MAX_LINE:,} characters")
    if length:
        yield ["".join(pieces)]


def to_text(data: bytes) -> str:
    """Decode UTF-8 so that `to_bytes` restores even invalid bytes."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    """Undo `to_text`."""
    return text.encode("utf-8", "surrogateescape")

"""The one opener: any path as blocks of bytes, of text or of lines."""

import codecs
import io
import os
import re
import select
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any

import webencodings

from w2v.errors import UsageError, W2VError
from w2v.files.archives import zip_members
from w2v.files.compression import MAGIC_LENGTH, compression_of, decompressed
from w2v.files.paths import NETWORK_TIMEOUT, WEB, StrPath, blaming, local, scheme, shown, suffixes
from w2v.files.scratch import scratch_file

BLOCK = 1 << 18
MAX_LINE = 1 << 26  # characters, where a file is read by lines
SIGNAL_DELAY = 0.5  # seconds
QUOTED = 24  # characters of a file that is not text
BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def has_signature(head: bytes) -> bool:
    """Tell whether a file that starts with these bytes is taken to have a BOM or to be compressed."""
    return head.startswith(BOMS) or bool(compression_of(head))


def is_plain_file(path: StrPath) -> bool:
    """Tell whether a path is a local, uncompressed, regular file."""
    if not os.path.isfile(local(path)) or suffixes(path)[1]:
        return False
    return not compression_of(b"".join(read_span(path, 0, MAGIC_LENGTH)))


def read_span(path: StrPath, start: int, stop: int, block: int = BLOCK) -> Iterator[bytes]:
    """Yield a local file's bytes from one offset up to another."""
    with blaming(path, "read"), open(local(path), "rb") as file:
        file.seek(start)
        for offset in range(start, stop, block):
            yield file.read(min(block, stop - offset))


def _read_when_ready(stream: Any, length: int) -> bytes:
    """Wait for a pipe in short spells, since a signal that came just before a blocking read would go unheard."""
    with suppress(ValueError):  # a stream that has no descriptor, or one that `select` cannot take
        while not select.select([stream], [], [], SIGNAL_DELAY)[0]:
            pass
    return stream.read1(length)


def _stored_blocks(path: StrPath) -> Generator[bytes, None, None]:
    with ExitStack() as stack:
        stream: Any
        if scheme(path):
            import smart_open

            options = {"timeout": NETWORK_TIMEOUT} if scheme(path) in WEB else {}
            stream = smart_open.open(os.fspath(path), "rb", compression="disable", transport_params=options)
            read = stack.enter_context(stream).read
        else:
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(open(local(path), "rb"))
            read = partial(_read_when_ready, stream)
        yield from iter(lambda: read(BLOCK), b"")


def peek(blocks: Iterable[bytes], length: int) -> tuple[bytes, Iterator[bytes]]:
    """Give at least the first `length` bytes if there are so many, and the blocks from their start."""
    head, rest = b"", iter(blocks)
    while len(head) < length and (block := next(rest, None)) is not None:
        head += block
    return head, chain([head], rest)


def unpacked(path: StrPath, blocks: Iterator[bytes], *, keep_zip: bool = False, layer: int = 0) -> Iterator[bytes]:
    """Undo any compression. There may be two layers, since a web server can add one to the file's own."""
    head = b""
    while len(head) < MAGIC_LENGTH and b"\n" not in head and (block := next(blocks, b"")):
        head += block
    compression, blocks = compression_of(head), chain([head], blocks)
    if layer == 0 and suffixes(path)[1] and not compression:
        raise OSError(f"it is not {suffixes(path)[1]} data: it starts {head[:20]!r}")
    if not compression or layer == 2 or (keep_zip and compression == ".zip"):
        yield from filter(None, blocks)
    elif compression == ".zip":
        with seekable(path, blocks, layer == 0 and os.path.isfile(local(path))) as archive:
            yield from unpacked(path, _only_member(archive), layer=layer + 1)
    else:
        yield from unpacked(path, decompressed(blocks, compression, BLOCK), keep_zip=keep_zip, layer=layer + 1)


def _only_member(archive: str) -> Iterator[bytes]:
    with zip_members(archive, BLOCK) as members:
        if len(members) != 1:
            raise OSError(f"the archive holds {len(members)} files, not one; unpack it first")
        yield from members[0].blocks


def read_blocks(path: StrPath, *, keep_zip: bool = False) -> Generator[bytes, None, None]:
    """Yield a path's bytes, decompressed. A pipe's are yielded as they arrive."""
    with blaming(path, "read"), closing(_stored_blocks(path)) as blocks:
        yield from unpacked(path, blocks, keep_zip=keep_zip)


@contextmanager
def seekable(path: StrPath, blocks: Iterable[bytes], is_content: bool, folder: StrPath | None = None) -> Iterator[str]:
    """Name a local file that holds `blocks`: the one at `path` if that `is_content`, or else a temporary copy."""
    if is_content:
        yield local(path)
        return
    with scratch_file(folder) as (name, copy):
        copy.writelines(blocks)
        copy.flush()
        yield name


def as_plain_file(path: StrPath, blocks: Iterable[bytes]) -> AbstractContextManager[str]:
    """Name a local file that holds `blocks`, the content of `path`, for a library that must seek."""
    return seekable(path, blocks, is_plain_file(path))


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


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a text file, without their ends."""
    for lines in split_lines(decode(read_blocks(path), shown(path), encoding), shown(path)):
        yield from lines


def to_text(data: bytes) -> str:
    """Decode UTF-8 so that `to_bytes` restores even invalid bytes."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    """Undo `to_text`."""
    return text.encode("utf-8", "surrogateescape")

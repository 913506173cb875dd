"""The one opener: any path as blocks of bytes, of text or of lines."""

import codecs
import io
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from itertools import chain
from typing import Any

import webencodings

from w2v.errors import UsageError, W2VError
from w2v.files.compression import MAGIC_LENGTH, compression_of, decompressed, unzipped
from w2v.files.paths import NETWORK_TIMEOUT, WEB, StrPath, blaming, local, scheme, shown, suffixes
from w2v.files.scratch import scratch_file

BLOCK = 1 << 18
MAX_LINE = 1 << 26  # characters, where a file is read by lines


def has_signature(head: bytes) -> bool:
    """Tell whether a file that starts with these bytes is taken to have a BOM or to be compressed."""
    return head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or bool(compression_of(head))


def is_plain_file(path: StrPath) -> bool:
    """Tell whether a path is a local, uncompressed, regular file."""
    if not os.path.isfile(local(path)) or suffixes(path)[1]:
        return False
    return not compression_of(b"".join(read_span(path, 0, MAGIC_LENGTH)))


def read_span(path: StrPath, start: int, stop: int) -> Iterator[bytes]:
    """Yield a local file's bytes from one offset up to another."""
    with blaming(path, "read"), open(local(path), "rb") as file:
        file.seek(start)
        for offset in range(start, stop, BLOCK):
            yield file.read(min(BLOCK, stop - offset))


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
            read = stream.read1
        yield from iter(lambda: read(BLOCK), b"")


def _unpacked(path: StrPath, blocks: Iterator[bytes], layer: int) -> Iterator[bytes]:
    """Undo any compression. There may be two layers, since a web server can add one to the file's own."""
    head = b""
    while len(head) < MAGIC_LENGTH and b"\n" not in head and (block := next(blocks, b"")):
        head += block
    compression, blocks = compression_of(head), chain([head], blocks)
    if layer == 0 and suffixes(path)[1] and not compression:
        raise OSError(f"it is not {suffixes(path)[1]} data: it starts {head[:20]!r}")
    if not compression or layer == 2:
        yield from filter(None, blocks)
    elif compression == ".zip":
        with _seekable(path, blocks, layer == 0 and os.path.isfile(local(path))) as archive:
            yield from _unpacked(path, unzipped(archive, BLOCK), layer + 1)
    else:
        yield from _unpacked(path, decompressed(blocks, compression, BLOCK), layer + 1)


def read_blocks(path: StrPath) -> Generator[bytes, None, None]:
    """Yield a path's bytes, decompressed. A pipe's are yielded as they arrive."""
    with blaming(path, "read"), closing(_stored_blocks(path)) as blocks:
        yield from _unpacked(path, blocks, 0)


@contextmanager
def _seekable(path: StrPath, blocks: Iterable[bytes], is_content: bool) -> Iterator[str]:
    if is_content:
        yield local(path)
        return
    with scratch_file() as (name, copy):
        copy.writelines(blocks)
        copy.flush()
        yield name


def as_plain_file(path: StrPath, blocks: Iterable[bytes]) -> AbstractContextManager[str]:
    """Name a local file that holds `blocks`, the content of `path`, for a library that must seek."""
    return _seekable(path, blocks, is_plain_file(path))


def codec(encoding: str | None) -> codecs.CodecInfo:
    """Look up the value of --encoding."""
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f"--encoding: unknown encoding {encoding!r}") from None
    return codecs.lookup(encoding or "utf-8")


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
            start += text[: 24 - len(start)]
            if "\0" in text:
                is_wide = re.match(r"\0{0,3}([^\0]\0{1,3}){3}", start)
                hint = "; name its --encoding, such as utf-16-le or utf-32" if is_wide else ""
                raise W2VError(
                    f"{name}: not text: it starts {to_bytes(start)!r}, and character "
                    f"{position + text.index(chr(0)) + 1:,} is a NUL{hint}"
                )
            position += len(text)
            yield newlines.decode(text)
    except UnicodeError as error:
        raise W2VError(f"{name}: cannot decode the text after character {position:,}: {error}") from None
    yield newlines.decode("", final=True)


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

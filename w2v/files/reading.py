"""The one opener: any path as blocks of bytes, or as lines of text."""

import os
import select
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any

from w2v.files.archives import zip_members
from w2v.files.compression import MAGIC_LENGTH, compression_of, decompressed
from w2v.files.decoding import BOMS, decode, split_lines
from w2v.files.paths import NETWORK_TIMEOUT, WEB, StrPath, blaming, local, scheme, shown, suffixes
from w2v.files.scratch import scratch_file

BLOCK = 1 << 18
SIGNAL_DELAY = 0.5  # seconds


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


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a text file, without their ends."""
    for lines in split_lines(decode(read_blocks(path), shown(path), encoding), shown(path)):
        yield from lines

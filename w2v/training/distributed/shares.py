"""Dividing a corpus's files among the ranks."""

import codecs
import os
import re
from collections.abc import Sequence

from w2v.corpus.sources.files import FileSource
from w2v.errors import UsageError
from w2v.files.paths import local, scheme
from w2v.files.reading import codec, is_plain_file, read_span

REMOTE_BYTES = 1 << 30  # taken for each remote file's length, which is not asked for


def _can_be_cut(path: str, encoding: str | None) -> bool:
    """Tell whether a space or LF byte in this file is sure to be a separator."""
    if not is_plain_file(path) or codec(encoding).name != "utf-8":
        return False
    return b"".join(read_span(path, 0, 2)) not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _next_cut(path: str, offset: int, size: int) -> int:
    """Find the start of a line just after `offset`, or in a very long line the start of a word."""
    if offset <= 0:
        return 0
    for block in read_span(path, min(offset, size), size):
        # A cut is followed by visible text, so the last span always has a line to end. EF might start a BOM.
        if match := re.search(rb"\n(?=[^\xef])", block) or re.search(rb"[ \t](?=[^\s\xef])", block):
            return offset + match.end()
        offset += len(block)
    return size


def share_of(files: Sequence[str], encoding: str | None, rank: int, ranks: int) -> list[FileSource]:
    """Give one rank its part of the corpus. The parts, in rank order, are the whole text in order."""
    if not all(scheme(path) or os.path.isfile(local(path)) for path in files):
        raise UsageError("--mpi needs files that every rank can open, not a pipe")
    sizes = [REMOTE_BYTES if scheme(path) else os.path.getsize(local(path)) for path in files]
    low, high = sum(sizes) * rank // ranks, sum(sizes) * (rank + 1) // ranks
    sources, start = [], 0
    for path, size in zip(files, sizes, strict=True):
        if start < high and start + size > low:
            if _can_be_cut(path, encoding):
                span = (_next_cut(path, low - start, size), _next_cut(path, high - start, size))
                sources.append(FileSource(path, span, continued=span[1] < size))
            elif low <= start + size // 2 < high:
                sources.append(FileSource(path))
        start += size
    return sources

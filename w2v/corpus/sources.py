"""The files that make up a corpus, and their division among the ranks of a cluster."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from w2v.errors import UsageError, W2VError
from w2v.files.paths import Paths, as_list, blaming, scheme, shown
from w2v.files.reading import codec, is_plain_file, read_blocks


@dataclass(frozen=True)
class Source:
    """A file, or the bytes `span` of it. If `continued`, its last line goes on in another span."""

    path: str
    span: tuple[int, int] | None = None
    continued: bool = False


def _walk(folder: str, seen: set[str]) -> Iterator[str]:
    if os.path.realpath(folder) in seen:
        return
    seen.add(os.path.realpath(folder))
    with blaming(folder, "read"):
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    for path in (os.path.join(folder, name) for name in names):
        yield from _walk(path, seen) if os.path.isdir(path) else [path]


def list_files(paths: Paths) -> list[str]:
    """Replace each folder by the files below it, in name order and without hidden ones."""
    files = []
    for path in [os.fspath(path) for path in as_list(paths)]:
        if path != "-" and os.path.isdir(path):
            if not (found := list(_walk(path, set()))):
                raise W2VError(f"{path}: the folder holds no files")
            files += found
        else:
            files.append(path)
    for path in files:
        if path != "-" and not scheme(path):
            with blaming(path, "read"):
                os.stat(path)
    if not files:
        raise UsageError("no corpus was given")
    return files


def describe(files: Sequence[str]) -> str:
    """Name a corpus for a message."""
    return shown(files[0]) + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def _can_be_cut(path: str, encoding: str | None) -> bool:
    """Tell whether a space or LF byte in this file is sure to be a separator."""
    if not is_plain_file(path) or codec(encoding).name != "utf-8":
        return False
    return b"".join(read_blocks(path, (0, 2))) not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _next_cut(path: str, offset: int, size: int) -> int:
    """Find the start of a line just after `offset`, or in a very long line the start of a word."""
    if offset <= 0:
        return 0
    for block in read_blocks(path, (min(offset, size), size)):
        # What follows is visible text, so the last span always has a line to end.
        if match := re.search(rb"\n(?=[^\xef])", block) or re.search(rb"[ \t](?=[^\s\xef])", block):
            return offset + match.end()
        offset += len(block)
    return size


def share_of(files: Sequence[str], encoding: str | None, rank: int, ranks: int) -> list[Source]:
    """Give one rank its part of the corpus. The parts, in rank order, are the whole text in order."""
    if ranks == 1:
        return [Source(path) for path in files]
    if any(path == "-" or not (scheme(path) or os.path.isfile(path)) for path in files):
        raise UsageError("--mpi needs files that every rank can open, not a pipe")
    sizes = [1 << 30 if scheme(path) else os.path.getsize(path) for path in files]
    low, high = (sum(sizes) * edge // ranks for edge in (rank, rank + 1))
    sources, start = [], 0
    for path, size in zip(files, sizes, strict=True):
        if start < high and start + size > low:
            if _can_be_cut(path, encoding):
                span = (_next_cut(path, low - start, size), _next_cut(path, high - start, size))
                sources.append(Source(path, span, continued=span[1] < size))
            elif low <= start + size // 2 < high:
                sources.append(Source(path))
        start += size
    return sources

"""The files that make up a corpus, and their division among the ranks of a cluster."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from w2v.errors import UsageError, W2VError
from w2v.files.folders import entries
from w2v.files.paths import WEB, Paths, as_list, blaming, local, scheme, shown
from w2v.files.reading import codec, is_plain_file, read_blocks, read_span


@dataclass(frozen=True)
class Source:
    """A file, or the bytes `span` of it. If `continued`, its last line goes on in another span."""

    path: str
    span: tuple[int, int] | None = None
    continued: bool = False

    def blocks(self) -> Iterator[bytes]:
        return read_span(self.path, *self.span) if self.span else read_blocks(self.path)


class Listing(NamedTuple):
    """The files that some paths stand for, and the folders in which they were found."""

    files: list[str]
    folders: list[str]

    @classmethod
    def of(cls, paths: Paths) -> "Listing":
        if not as_list(paths):
            raise UsageError("no corpus was given")
        files, folders = [], []
        for path in as_list(paths):
            found = entries(path)
            own = [entry for entry in found if not entry.endswith("/") or scheme(entry) in WEB]
            if not own:
                raise W2VError(f"{shown(path)}: no such folder, or it holds no files")
            files += own
            folders += [entry for entry in found if entry.endswith("/")]
        for file in filter(local, files):
            with blaming(file, "read"):
                os.stat(local(file))
        return cls(files, folders)

    @property
    def inputs(self) -> list[str]:
        """All that an output must keep clear of."""
        return self.files + self.folders

    @property
    def name(self) -> str:
        """What to call them in a message."""
        return shown(self.files[0]) + (f" and {len(self.files) - 1:,} more" if len(self.files) > 1 else "")

    @property
    def sources(self) -> list[Source]:
        return list(map(Source, self.files))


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
        # What follows is visible text, so the last span always has a line to end.
        if match := re.search(rb"\n(?=[^\xef])", block) or re.search(rb"[ \t](?=[^\s\xef])", block):
            return offset + match.end()
        offset += len(block)
    return size


def share_of(files: Sequence[str], encoding: str | None, rank: int, ranks: int) -> list[Source]:
    """Give one rank its part of the corpus. The parts, in rank order, are the whole text in order."""
    if ranks == 1:
        return [Source(path) for path in files]
    if not all(scheme(path) or os.path.isfile(local(path)) for path in files):
        raise UsageError("--mpi needs files that every rank can open, not a pipe")
    sizes = [1 << 30 if scheme(path) else os.path.getsize(local(path)) for path in files]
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

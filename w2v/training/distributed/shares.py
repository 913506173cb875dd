"""Dividing a corpus's files among the ranks."""

import os
from collections.abc import Sequence

from w2v.corpus.sources.files import FileSource, can_be_cut
from w2v.errors import UsageError
from w2v.files.paths import local, scheme
from w2v.settings import TextSettings

REMOTE_BYTES = 1 << 30  # taken for each remote file's length, which is not asked for


def share_of(files: Sequence[str], settings: TextSettings, rank: int, ranks: int) -> list[FileSource]:
    """Give one rank its part of the corpus. The parts, in rank order, are the whole text in order."""
    if not all(scheme(path) or os.path.isfile(local(path)) for path in files):
        raise UsageError("--mpi needs files that every rank can open, not a pipe")
    sizes = [REMOTE_BYTES if scheme(path) else os.path.getsize(local(path)) for path in files]
    low, high = sum(sizes) * rank // ranks, sum(sizes) * (rank + 1) // ranks
    sources, start = [], 0
    for path, size in zip(files, sizes, strict=True):
        if start < high and start + size > low:
            if can_be_cut(path, settings):
                sources.append(FileSource(path, span=(max(low - start, 0), min(high - start, size))))
            elif low <= start + size // 2 < high:
                sources.append(FileSource(path))
        start += size
    return sources

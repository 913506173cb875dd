"""The corpus as 32-bit word ids in a nameless temporary file, so that memory does not follow its length."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator

import numpy as np

from w2v.arrays import Ids
from w2v.corpus import _ids
from w2v.errors import W2VError
from w2v.files.paths import StrPath
from w2v.files.scratch import scratch_folder
from w2v.runtime.threads import parallel_map

BLOCK = 1 << 18


class IdStream:
    """A sequence of word ids in which 0 ends a line."""

    def __init__(self, folder: StrPath | None = None) -> None:
        self._folder = scratch_folder(folder)
        self._length = 0
        try:
            with tempfile.TemporaryFile(dir=self._folder) as file:
                self.descriptor = os.dup(file.fileno())
        except OSError as error:
            raise self._failure(error) from None
        weakref.finalize(self, os.close, self.descriptor)

    def _failure(self, error: OSError) -> W2VError:
        return W2VError(f"{self._folder}: cannot spool the corpus: {error.strerror}; try another --temp-dir")

    def __len__(self) -> int:
        return self._length

    def write(self, ids: Ids, position: int) -> int:
        """Put ids at a place, from any thread, and give the place after them."""
        data, done = ids.view(np.uint8), 0
        try:
            while done < len(data):
                done += os.pwrite(self.descriptor, data[done:].data, 4 * position + done)
        except OSError as error:
            raise self._failure(error) from None
        return position + len(ids)

    def append(self, ids: Ids) -> None:
        self._length = self.write(ids, self._length)

    def reserve(self, count: int) -> int:
        """Lengthen the stream by ids that are yet to be written, and give their place."""
        self._length += count
        return self._length - count

    def read(self, start: int, stop: int) -> Ids:
        """Give a copy of the ids from `start` to `stop`, as far as they exist."""
        start = max(start, 0)
        ids = np.empty(max(0, min(stop, self._length) - start), np.int32)
        if len(ids) and os.preadv(self.descriptor, [ids.data], 4 * start) != ids.nbytes:
            raise W2VError(f"{self._folder}: cannot read the spooled corpus back")
        return ids

    def blocks(self, size: int = BLOCK) -> Iterator[Ids]:
        return (self.read(start, start + size) for start in range(0, self._length, size))

    def rewrite(self, blocks: Iterable[Ids]) -> None:
        """Replace the content by blocks made from `blocks()`, which never run ahead of those."""
        position = 0
        for ids in blocks:
            position = self.write(ids, position)
        self._length = position

    def renumber(self, mapping: Ids, threads: int) -> None:
        """Replace each id by `mapping[id]`, dropping those that map to -1.

        A block is written once all before it have been read, and never further on than it was.
        """
        length = 0

        def renumbered(start: int) -> Ids:
            ids = self.read(start, start + BLOCK)
            return ids[: _ids.renumber(ids, mapping)]

        def placed() -> Iterator[tuple[Ids, int]]:
            nonlocal length
            for ids in parallel_map(renumbered, range(0, self._length, BLOCK), threads):
                yield ids, length
                length += len(ids)

        for _ in parallel_map(lambda block: self.write(*block), placed(), threads):
            pass
        self._length = length

    def longest_line(self) -> int:
        longest = current = 0
        for ids in self.blocks():
            lengths = np.diff(np.flatnonzero(ids == 0), prepend=-current, append=len(ids))
            longest, current = max(longest, int(lengths.max())), int(lengths[-1])
        return longest

    def checksum_parts(self) -> tuple[int, int]:
        """Give the sums of id and of id * position, modulo 2**64: a checksum that shares can add up."""
        plain = weighted = 0
        for number, ids in enumerate(self.blocks()):
            total = int(ids.sum(dtype=np.int64))
            plain += total
            weighted += int(ids.astype(np.uint64) @ np.arange(len(ids), dtype=np.uint64))
            weighted += total * number * BLOCK
        return plain % 2**64, weighted % 2**64


def whole_lines(blocks: Iterable[Ids]) -> Iterator[Ids]:
    """Move the cuts between blocks to line ends."""
    pending: list[Ids] = []
    for ids in blocks:
        if len(ends := np.flatnonzero(ids == 0)):
            yield np.concatenate([*pending, ids[: ends[-1] + 1]])
            pending, ids = [], ids[ends[-1] + 1 :]
        pending.append(ids)
    if any(map(len, pending)):
        yield np.concatenate(pending)

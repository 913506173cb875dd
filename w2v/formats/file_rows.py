"""A matrix that is still in its file.

Filling fresh memory takes far longer than reading a cached file again. So a few queries are answered
straight from the file, and otherwise all cores fill the memory.
"""

import os
import weakref

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.files.paths import StrPath, blaming, local
from w2v.formats._rows import copy_rows
from w2v.runtime.machine import cores, parallel_map

READ = 1 << 16  # numbers at a time, which stay in the cache


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


class FileRows:
    """The rows of a plain binary file, read when indexed. Row i is the bytes from bounds[i] to bounds[i + 1].

    `status` is the file's from before the bounds were found.
    """

    def __init__(self, path: StrPath, status: os.stat_result, bounds: Longs, size: int) -> None:
        self._path, self._version, self._bounds = path, _version(status), bounds
        self.shape = (len(bounds) - 1, size)
        with blaming(path, "read"):
            self._descriptor = os.open(local(path), os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)

    def __len__(self) -> int:
        return self.shape[0]

    def _fill(self, matrix: Floats, first: int) -> None:
        for part in slabs(len(matrix), self.shape[1], READ):
            bounds = self._bounds[first + part.start : first + part.stop + 1]
            start, stop = int(bounds[0]), int(bounds[-1])
            with blaming(self._path, "read"):
                data = os.pread(self._descriptor, stop - start, start)
                if _version(os.fstat(self._descriptor)) != self._version:
                    raise OSError("the file has changed since it was opened")
            copy_rows(data, bounds[1:] - start, matrix[part])

    def __getitem__(self, rows: slice | Longs | list[int]) -> Floats:
        """Read some rows, or a run of them."""
        if isinstance(rows, slice):
            run = range(len(self))[rows]
            matrix = np.empty((len(run), self.shape[1]), np.float32)
            self._fill(matrix, run.start)
        else:
            matrix = np.empty((len(rows), self.shape[1]), np.float32)
            for place, row in enumerate(rows):
                self._fill(matrix[place : place + 1], row)
        return matrix

    def in_memory(self) -> Floats:
        """Read the whole matrix, on all cores."""
        matrix = np.empty(self.shape, np.float32)
        list(parallel_map(lambda band: self._fill(matrix[band], band.start), slabs(*self.shape, 1 << 22), cores()))
        return matrix

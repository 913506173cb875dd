"""A matrix whose rows are made when they are asked for.

Filling fresh memory takes far longer than reading a cached file again. So a few queries are answered
straight from the file, and otherwise all cores fill the memory.
"""

from abc import ABC, abstractmethod

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.runtime.machine import cores
from w2v.runtime.threads import parallel_map


class LazyRows(ABC):
    """Stands in for a matrix of this `shape`."""

    shape: tuple[int, int]
    stays_mapped = False  # whether it may outlast the call that opened it, as a mapped model does

    def __len__(self) -> int:
        return self.shape[0]

    @abstractmethod
    def _fill(self, matrix: Floats, first: int) -> None:
        """Write the rows from `first` on."""

    def __getitem__(self, rows: slice | Longs | list[int]) -> Floats:
        """Make some rows, or a run of them."""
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
        """Make the whole matrix, on all cores."""
        matrix = np.empty(self.shape, np.float32)
        list(parallel_map(lambda band: self._fill(matrix[band], band.start), slabs(*self.shape, 1 << 22), cores()))
        return matrix

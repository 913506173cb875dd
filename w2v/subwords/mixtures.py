"""Vectors that are weighted sums of a matrix's rows."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Longs, slabs
from w2v.kernels import core
from w2v.runtime.threads import parallel_map


class Mixtures(NamedTuple):
    """Vector v is the sum of shares[i] times the row rows[i], for i from bounds[v] to before bounds[v + 1]."""

    bounds: Longs
    rows: Ids
    shares: Floats

    @classmethod
    def means(cls, bounds: Longs, rows: Ids) -> "Mixtures":
        """Give the rows of a vector equal shares."""
        lengths = np.diff(bounds)
        return cls(bounds, rows, np.repeat(1 / np.maximum(lengths, 1).astype(np.float32), lengths))

    def picked(self, vectors: Longs) -> "Mixtures":
        """Keep only these vectors."""
        starts = self.bounds[vectors]
        lengths = self.bounds[vectors + 1] - starts
        bounds = np.append(0, lengths.cumsum())
        terms = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)
        return Mixtures(bounds, self.rows[terms], self.shares[terms])

    def applied_to(self, matrix: Floats, out: Floats | None = None, threads: int = 1) -> Floats:
        """Make the vectors. One of no rows is zero."""
        out = np.empty((len(self.bounds) - 1, matrix.shape[1]), np.float32) if out is None else out

        def fill(part: slice) -> None:
            bounds = self.bounds[part.start : part.stop + 1]
            core.sum_rows(matrix.view(np.uint8), bounds, self.rows, self.shares, out[part])

        parts = slabs(*out.shape)
        list(map(fill, parts) if threads == 1 else parallel_map(fill, parts, threads))
        return out

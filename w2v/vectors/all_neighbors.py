"""Every word's exact nearest words, in memory that is bounded whatever the vocabulary and their number.

The words are cut into blocks, and a *tile* is the cosines between two blocks. Within a *band* of blocks
whose best answers fit into memory, a tile serves both of its blocks, which halves the work.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from threading import Lock

import numpy as np

from w2v.arrays import Floats, Longs, aligned_zeros
from w2v.kernels import core
from w2v.progress import Progress
from w2v.runtime.machine import cores
from w2v.runtime.threads import blas_threads, parallel_map
from w2v.vectors.search import NO_ROW, Candidates, in_order

BLOCK = 512  # words, and a multiple of the kernel's runs
BAND_ANSWERS = 1 << 25  # at 12 bytes each


class _Block:
    """Some words, with a heap of best answers for each."""

    def __init__(self, rows: range, count: int) -> None:
        self.rows, self.lock = rows, Lock()
        self.scores = np.full((len(rows), count), -np.inf, np.float32)
        self.best = np.full((len(rows), count), NO_ROW, np.int64)


def _scan(units: Floats, never: int, band: dict[int, _Block], own: _Block) -> int:
    """Do a block's tiles, less those that the band's earlier blocks do. Give it, and the cosines that were found."""
    cosines, top, found = aligned_zeros(BLOCK + 1, BLOCK), own.rows.start, 0
    for left in range(0, len(units), BLOCK):
        if left < top and left in band:
            continue
        other, columns = band.get(left) if left > top else None, units[left : left + BLOCK]
        cosines[:, len(columns) :] = -np.inf
        np.matmul(units[top : top + BLOCK], columns.T, out=cosines[: len(own.rows), : len(columns)])
        with own.lock, other.lock if other else nullcontext():  # always the earlier block's first
            theirs = (other.scores, other.best) if other else (None, None)
            core.keep_mutual(cosines, top, left, len(columns), never, own.scores, own.best, *theirs)
        found += len(own.rows) * len(columns) * (2 if other else 1)
    return found


def all_neighbors(candidates: Candidates, count: int, progress: Progress) -> Iterator[tuple[range, Floats, Longs]]:
    """Yield runs of rows in order, with the scores and rows of their best answers, as `search` gives them."""
    units = candidates.matrix[:] * candidates.inverse_norms[:, None]  # type: ignore[index]
    n_words, done = len(units), 0
    count = min(count, n_words)
    never = int(candidates.groups.argmin()) if NO_ROW in candidates.groups else NO_ROW
    band_words = BLOCK * max(1, BAND_ANSWERS // (count * BLOCK))
    for first in range(0, n_words, band_words):
        tops = range(first, min(first + band_words, n_words), BLOCK)
        band = {top: _Block(range(top, min(top + BLOCK, n_words)), count) for top in tops}
        with blas_threads(1):  # which must not hold while the caller runs
            for found in parallel_map(partial(_scan, units, never, band), band.values(), cores()):
                done += found
                progress.advance("searching", done // n_words, n_words)
        for block in band.values():
            scores, best = in_order(block.scores, block.best, count)
            yield block.rows, np.clip(scores, -1, 1), best

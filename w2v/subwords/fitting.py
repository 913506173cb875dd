"""Finding subwords from which words come out as given vectors: nearly, or exactly."""

from functools import partial

import numpy as np

from w2v.arrays import Flags, Floats, Longs, slabs
from w2v.runtime.threads import parallel_map
from w2v.subwords.composing import Subwords
from w2v.subwords.layout import Layout
from w2v.subwords.mixtures import Mixtures
from w2v.subwords.ngrams import Ngrams

ROUNDS = 8  # more gain next to nothing
RIDGE = 0.5  # words


def _holders(layout: Layout) -> Mixtures:
    """Make each subword the mean of the words that have it."""
    bounds, rows, _ = layout.words
    words = np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))
    return Mixtures.means(np.append(0, np.bincount(rows).cumsum()), words[np.argsort(rows, kind="stable")])


def _lacking(layout: Layout, vectors: Floats, matrix: Floats, threads: int) -> Floats:
    lacking = layout.words.applied_to(matrix, threads=threads)
    np.subtract(vectors, lacking, out=lacking)
    lacking[~vectors.any(axis=1)] = 0
    return lacking


def approach(layout: Layout, vectors: Floats, matrix: Floats, free: Longs, threads: int) -> None:
    """Move the `free` rows of `matrix` towards a ridge regression of the words' vectors on their subwords.

    In a round, each moves by the mean of what its words still lack. It counts as if RIDGE more words had it
    and wanted it to be 0, so a subword of few words stays small. A word whose vector is 0 lacks nothing.
    """
    holders = _holders(layout)

    def move(lacking: Floats, part: slice) -> None:
        own = holders.picked(free[part])
        trust = 1 - RIDGE / (np.diff(own.bounds).astype(np.float32)[:, None] + RIDGE)
        matrix[free[part]] = (matrix[free[part]] + own.applied_to(lacking)) * trust

    for _ in range(ROUNDS):
        lacking = _lacking(layout, vectors, matrix, threads)
        list(parallel_map(partial(move, lacking), slabs(len(free), matrix.shape[1]), threads))


def _take_over(layout: Layout, earlier: Subwords, matrix: Floats, scale: float) -> Flags:
    """Set each subword to the mean of its n-grams that an earlier model knows, and tell which have any."""
    order = np.argsort(layout.rows, kind="stable")
    by_subword = Ngrams(np.searchsorted(layout.rows[order], np.arange(len(matrix) + 1)), layout.keys[order])
    mixtures = earlier.mixtures(by_subword)
    mixtures._replace(shares=mixtures.shares * np.float32(scale)).applied_to(earlier.matrix, out=matrix)
    return np.diff(mixtures.bounds) > 0


def fit(
    layout: Layout, vectors: Floats, matrix: Floats, earlier: Subwords | None = None, scale: float = 1, threads: int = 1
) -> None:
    """Fill `matrix` so that the vectors come out exactly: what `approach` leaves goes into the words' own subwords.

    Subwords that the `earlier` model knows are taken from it, times `scale`. A word whose vector is 0 is
    new: it starts from what its subwords give, and its own keeps its random numbers too.
    """
    new_rows = layout.own_rows[~vectors.any(axis=1)]
    noise = matrix[new_rows]
    matrix[...] = 0
    is_known = _take_over(layout, earlier, matrix, scale) if earlier else np.zeros(len(matrix), bool)
    approach(layout, vectors, matrix, np.flatnonzero(~is_known), threads)
    matrix[layout.own_rows] += _lacking(layout, vectors, matrix, threads) / layout.own_shares()[:, None]
    matrix[new_rows] += noise

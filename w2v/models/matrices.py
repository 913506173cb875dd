"""The matrices that a model starts from, and whether they fit."""

import math

import numpy as np

from w2v.arrays import Floats, aligned_zeros, padded, slabs
from w2v.runtime.machine import require_memory
from w2v.runtime.threads import parallel_map
from w2v.settings import TrainSettings

SUBWORDS_PER_WORD = 2  # roughly, for the checks on memory and disk that come before the count is known
INITIAL_RANGE = 0.6  # over the root of the size; ten times the C tool's at size 100, which learns faster


def uniform_matrix(rows: int, size: int, bound: float, random: np.random.Generator, threads: int = 1) -> Floats:
    """Make an aligned matrix of numbers between -bound and bound, with zeros for padding.

    Each slab has a generator of its own, so the numbers do not depend on the threads.
    """
    matrix, parts = aligned_zeros(rows, size), slabs(rows, size)

    def fill(work: tuple[slice, np.random.Generator]) -> None:
        part, own = work
        values = own.random((part.stop - part.start, size), np.float32)
        values -= 0.5
        np.multiply(values, 2 * bound, out=matrix[part, :size])

    list(parallel_map(fill, zip(parts, random.spawn(len(parts)), strict=True), threads))
    return matrix


def require_matrices(count: int, rows: int, settings: TrainSettings, extra: float = 0) -> None:
    """Refuse a model that does not fit. `extra` is any further bytes."""
    per_word = count * padded(settings.size + 1)
    if settings.vectors in ("sum", "balanced"):
        per_word += settings.size
    if settings.spelling:
        per_word += (SUBWORDS_PER_WORD + 2) * settings.size
    require_memory(4 * rows * per_word + extra, f"training {rows:,} words at --size {settings.size:,}")


def initial_vectors(rows: int, size: int, settings: TrainSettings) -> Floats:
    """Make the input matrix, with `size` columns of which the first --size are random."""
    random = np.random.default_rng(settings.seed)
    matrix = uniform_matrix(rows, size, INITIAL_RANGE / math.sqrt(settings.size), random, settings.thread_count)
    matrix[:, settings.size :] = 0
    return matrix

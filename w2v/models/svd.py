"""The truncated SVD of a sparse matrix that has a row for each word."""

from itertools import pairwise
from typing import Any

import numpy as np

from w2v.arrays import Doubles, Floats, aligned_zeros
from w2v.errors import W2VError
from w2v.kernels import core
from w2v.models import lanczos
from w2v.runtime.machine import require_memory
from w2v.runtime.signals import interruptibly
from w2v.runtime.threads import blas_threads, parallel_map
from w2v.settings import TrainSettings

ROUNDING = 1e-6  # of float32; a squared singular value this far below the largest counts as 0
# The entries in a band of columns: at most so many, or so many for each word if that is more. Adding up the bands
# then costs little, and the float32 sums stay short: one over millions of documents would be several per cent out.
BAND_ENTRIES, BAND_ENTRIES_PER_WORD = 1 << 19, 128
LEAST_BAND_ENTRIES_PER_WORD = 4  # with fewer, adding up the bands costs more than more threads gain
FEW_WORDS = 500  # whose matrix goes to LAPACK whole


def _leading_eigenpairs(matrix: Any, settings: TrainSettings) -> tuple[Doubles, Floats]:
    """Find the largest eigenvalues of M M', with their vectors. The threads take bands of M's columns."""
    n_words, threads, columns = matrix.shape[0], settings.thread_count, matrix.tocsc()
    offsets, rows = columns.indptr.astype(np.int64), columns.indices.astype(np.int32, copy=False)
    n_bands = threads * (matrix.nnz // (threads * max(BAND_ENTRIES, BAND_ENTRIES_PER_WORD * n_words)) + 1)
    n_bands = min(n_bands, matrix.nnz // (LEAST_BAND_ENTRIES_PER_WORD * n_words) + 1)
    cuts = np.searchsorted(offsets, np.arange(n_bands + 1) * matrix.nnz // n_bands)
    vectors = aligned_zeros(n_words, lanczos.BLOCK)

    def band_product(band: tuple[int, int]) -> Floats:
        result = aligned_zeros(n_words, lanczos.BLOCK)
        core.add_gram_product(offsets[band[0] : band[1] + 1], rows, columns.data, vectors, result)
        return result

    def product(block: Floats) -> Floats:
        vectors[:], total = block, np.zeros_like(block)
        for part in parallel_map(band_product, pairwise(cuts), threads):
            total += part
        return total

    with blas_threads(threads):
        return interruptibly(lambda: lanczos.leading_eigenpairs(product, n_words, settings.size, settings.seed))


def factorize(matrix: Any, settings: TrainSettings, name: str) -> Floats:
    """Give U * S ** singular_power for the largest singular values, each column's largest entry positive.

    Columns past the matrix's rank are zero. A matrix that is stored by columns is not copied.
    """
    size, n_words = settings.size, matrix.shape[0]
    settings.listener.note("Matrix: {:,} by {:,}, with {:,} entries".format(*matrix.shape, matrix.nnz))
    if not matrix.nnz or size > min(matrix.shape):
        shape = "{:,} by {:,}".format(*matrix.shape)
        raise W2VError(f"{name}: a {shape} matrix with {matrix.nnz:,} entries is too small for --size {size:,}")
    held = lanczos.basis_size(size) + 2 * size + 3 * lanczos.BLOCK * settings.thread_count
    require_memory(8 * matrix.nnz + 4 * held * n_words, f"the SVD at --size {size:,}")
    if n_words <= max(FEW_WORDS, lanczos.basis_size(size) + 2 * lanczos.BLOCK):
        exact = matrix.astype(np.float64)
        squares, left = interruptibly(lambda: np.linalg.eigh((exact @ exact.T).toarray()))
        squares, left = squares[::-1][:size], left[:, ::-1][:, :size]
    else:
        squares, left = _leading_eigenpairs(matrix, settings)
    weights = np.abs(squares) ** (settings.singular_power / 2) * (squares > ROUNDING * squares[0])
    left *= (weights * np.where(left.max(axis=0) >= -left.min(axis=0), 1, -1)).astype(left.dtype)
    return np.ascontiguousarray(left, np.float32)

"""The truncated SVD of a sparse matrix that has a row for each word."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from w2v.arrays import Floats
from w2v.errors import W2VError
from w2v.runtime.machine import blas_threads, require_memory
from w2v.runtime.signals import interruptibly
from w2v.settings import TrainSettings

TOLERANCE = 0.02  # the last singular values are right to 1%, and the others far better
ROUNDING = 1e-6  # of float32; a squared singular value this far below the largest counts as 0
BAND_ENTRIES = 1 << 19  # or 8 for each word if that is more, so that adding up the bands costs little
FEW_WORDS = 500  # whose matrix goes to LAPACK whole


def _leading_eigenpairs(matrix: Any, settings: TrainSettings, floor: float) -> tuple[Floats, Floats]:
    """Find the largest eigenvalues of M M', with their vectors, by Lanczos's method.

    The product is a sum over bands of M's columns. Those are the threads' tasks, and they keep the float32
    sums short: one over millions of documents would be several per cent out.
    """
    n_words, columns = matrix.shape[0], matrix.T.tocsr()
    cuts = np.searchsorted(columns.indptr, np.arange(0, columns.nnz, max(BAND_ENTRIES, 8 * n_words)))
    bands = [columns[start:stop] for start, stop in pairwise([*cuts, columns.shape[0]])]
    del columns

    def product(vector: Floats) -> Floats:
        total = floor * vector  # the tolerance is relative, so an eigenvalue of 0 would never be reached
        for part in pool.map(lambda band: (band @ vector) @ band, bands):
            total += part
        return total

    with ThreadPoolExecutor(settings.thread_count) as pool, blas_threads(settings.thread_count):
        operator = LinearOperator((n_words, n_words), product, dtype=np.float32)
        values, vectors = interruptibly(partial(eigsh, operator, settings.size, tol=TOLERANCE, rng=settings.seed))
    return values - floor, vectors


def factorize(matrix: Any, settings: TrainSettings, name: str) -> Floats:
    """Give U * S ** singular_power for the largest singular values, each column's largest entry positive.

    Columns past the matrix's rank are zero.
    """
    size, n_words = settings.size, matrix.shape[0]
    settings.listener.note("Matrix: {:,} by {:,}, with {:,} entries".format(*matrix.shape, matrix.nnz))
    if not matrix.nnz or size > min(matrix.shape):
        shape = "{:,} by {:,}".format(*matrix.shape)
        raise W2VError(f"{name}: a {shape} matrix with {matrix.nnz:,} entries is too small for --size {size:,}")
    floor = ROUNDING * float(np.einsum("i,i", matrix.data, matrix.data, dtype=np.float64))
    copies, basis = 3 * 8 * matrix.nnz, 6 * 4 * size * n_words  # bytes: an entry takes 8, and a number 4
    require_memory(copies + basis, f"the SVD at --size {size:,}")
    if n_words <= max(FEW_WORDS, 3 * size):
        exact = matrix.astype(np.float64)
        squares, left = interruptibly(lambda: np.linalg.eigh((exact @ exact.T).toarray()))
    else:
        squares, left = _leading_eigenpairs(matrix, settings, floor)
    order = np.argsort(-squares, kind="stable")[:size]
    left, squares = left[:, order], squares[order]
    weights = np.abs(squares) ** (settings.singular_power / 2) * (squares > ROUNDING * squares[0])
    left *= weights * np.sign(left[np.abs(left).argmax(axis=0), np.arange(size)])
    return np.ascontiguousarray(left, np.float32)

"""The count models: a weighted sparse matrix, reduced by a truncated SVD."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from w2v.arrays import Floats
from w2v.corpus.corpus import Corpus
from w2v.corpus.pairs import count_pairs
from w2v.errors import W2VError
from w2v.runtime.machine import blas_threads, require_memory
from w2v.runtime.signals import interruptibly
from w2v.settings import TrainSettings

SMOOTHING = 0.75  # the power on the context counts
TOLERANCE = 0.02  # the last singular values are right to 1%, and the others far better
ROUNDING = 1e-6  # of float32; a squared singular value this far below the largest counts as 0
BAND_ENTRIES = 1 << 19
FEW_WORDS = 500  # whose matrix goes to LAPACK whole


def ppmi_matrix(corpus: Corpus, settings: TrainSettings) -> Any:
    """Give max(0, log(P(w, c) / (P(w) P'(c))) - log(shift)), with P' the smoothed context distribution."""
    n_words = len(corpus.vocabulary)
    firsts, seconds, counts = count_pairs(corpus.ids, settings.window, np.arange(n_words) > 0, settings.thread_count)
    index = np.int32 if 2 * len(counts) < 2**31 else np.int64
    offsets = np.searchsorted(firsts, np.arange(n_words + 1)).astype(index)
    matrix = sparse.csr_array((counts.astype(np.float32), seconds, offsets), (n_words, n_words))
    del firsts, counts
    matrix = matrix + matrix.T
    totals = np.maximum(matrix @ np.ones(n_words), 1e-30)
    smoothed = totals**SMOOTHING
    matrix.data *= (1 / totals).astype(np.float32).repeat(np.diff(matrix.indptr))
    matrix.data *= (smoothed.sum() / smoothed / settings.shift).astype(np.float32)[matrix.indices]
    np.log(np.maximum(matrix.data, 1, out=matrix.data), out=matrix.data)
    matrix.eliminate_zeros()
    return matrix


def lsa_matrix(corpus: Corpus, settings: TrainSettings) -> Any:
    """Give the word-by-document matrix with log-entropy weights, log(1 + count) * (1 - entropy / log(documents))."""
    n_words, longest, parts = len(corpus.vocabulary), settings.document_words, []
    rest = np.empty(0, np.int32)
    for block in corpus.ids.blocks(1 << 22):
        ids = np.concatenate([rest, block])
        places = np.arange(len(ids))
        in_line = places - np.maximum.accumulate(np.where(ids == 0, places + 1, 0))
        starts = np.flatnonzero((ids != 0) & (in_line % longest == 0))
        end = len(ids) if ids[-1] == 0 else starts[-1]  # the last document may go on in the next block
        ids, rest = ids[:end], ids[end:]
        offsets = np.append(0, np.cumsum(ids != 0))[np.append(starts[starts < end], end)].astype(np.int32)
        part = sparse.csr_array((np.ones(offsets[-1], np.float32), ids[ids != 0], offsets), (len(offsets) - 1, n_words))
        part.sum_duplicates()
        parts.append(part)
        require_memory(32 * sum(part.nnz for part in parts), "the word-by-document matrix")
    matrix = sparse.vstack(parts).T.tocsr()
    words = np.arange(n_words).repeat(np.diff(matrix.indptr))
    shares = matrix.data / np.bincount(words, matrix.data, n_words)[words]
    entropies = -np.bincount(words, shares * np.log(shares), n_words)
    matrix.data = np.log1p(matrix.data) * (1 - entropies / np.log(matrix.shape[1] + 1)).astype(np.float32)[words]
    return matrix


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
    if not matrix.nnz or size > min(matrix.shape):
        shape = "{:,} by {:,}".format(*matrix.shape)
        raise W2VError(f"{name}: a {shape} matrix with {matrix.nnz:,} entries is too small for --size {size:,}")
    floor = ROUNDING * float(np.einsum("i,i", matrix.data, matrix.data, dtype=np.float64))
    require_memory(24 * matrix.nnz + 24 * size * n_words, f"the SVD at --size {size:,}")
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


def count_vectors(corpus: Corpus, settings: TrainSettings) -> Floats:
    """Train --model lsa or ppmi."""
    matrix = (lsa_matrix if settings.model == "lsa" else ppmi_matrix)(corpus, settings)
    settings.progress.note("Matrix: {:,} by {:,}, with {:,} entries".format(*matrix.shape, matrix.nnz))
    return factorize(matrix, settings, corpus.name)

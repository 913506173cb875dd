"""The count models: a weighted sparse matrix, reduced by a truncated SVD."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, svds

from w2v.arrays import Floats
from w2v.corpus.corpus import Corpus
from w2v.corpus.pairs import count_pairs
from w2v.errors import W2VError
from w2v.machine import blas_threads, require_memory
from w2v.models.signals import interruptibly
from w2v.settings import TrainSettings

SMOOTHING = 0.75  # the power on the context counts
TOLERANCE = 0.1  # SciPy squares it: the last singular values are right to 1%, and the others far better
DENSE_CELLS = 4_000_000  # a smaller matrix goes to LAPACK whole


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


def _threaded(matrix: Any, pool: ThreadPoolExecutor, threads: int) -> Any:
    """Wrap a sparse matrix so that its products with vectors, which are all the SVD needs, use every thread."""

    def product_with(whole: Any) -> Any:
        cuts = np.searchsorted(whole.indptr, np.linspace(0, whole.nnz, threads + 1))
        bands = [whole[start:stop] for start, stop in pairwise([0, *cuts[1:-1], whole.shape[0]])]
        return lambda dense: np.concatenate(list(pool.map(lambda band: band @ dense, bands)))

    forward, backward = product_with(matrix), product_with(matrix.T.tocsr())
    return LinearOperator(matrix.shape, forward, backward, forward, np.float32, backward)


def factorize(matrix: Any, settings: TrainSettings, name: str) -> Floats:
    """Give U * S ** singular_power for the largest singular values, each column's largest entry positive."""
    size = settings.size
    if not matrix.nnz or size > min(matrix.shape):
        shape = "{:,} by {:,}".format(*matrix.shape)
        raise W2VError(f"{name}: a {shape} matrix with {matrix.nnz:,} entries is too small for --size {size:,}")
    if matrix.shape[0] * matrix.shape[1] <= DENSE_CELLS or 4 * size > min(matrix.shape):
        require_memory(24 * matrix.shape[0] * matrix.shape[1], f"the SVD at --size {size:,}")
        left, values, _ = interruptibly(partial(np.linalg.svd, matrix.toarray(), full_matrices=False))
    else:
        require_memory(24 * matrix.nnz + 20 * size * sum(matrix.shape), f"the SVD at --size {size:,}")
        with ThreadPoolExecutor(settings.thread_count) as pool, blas_threads(settings.thread_count):
            operator = _threaded(matrix, pool, settings.thread_count)
            start = np.random.default_rng(settings.seed).standard_normal(matrix.shape[0], np.float32)
            svd = partial(svds, operator, size, tol=TOLERANCE, v0=start, solver="propack", return_singular_vectors="u")
            left, values, _ = interruptibly(svd)
    order = np.argsort(-values, kind="stable")[:size]
    left, values = left[:, order], values[order]
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(size)])
    return np.ascontiguousarray(left * (signs * values**settings.singular_power), np.float32)


def count_vectors(corpus: Corpus, settings: TrainSettings) -> Floats:
    """Train --model lsa or ppmi."""
    matrix = (lsa_matrix if settings.model == "lsa" else ppmi_matrix)(corpus, settings)
    settings.progress.note("Matrix: {:,} by {:,}, with {:,} entries".format(*matrix.shape, matrix.nnz))
    return factorize(matrix, settings, corpus.name)

"""Finding the best rows for many queries at once, in memory that does not grow with the vocabulary.

Every method's score is a function of a row's cosines to the query's words. So one matrix product
with the distinct words serves all the queries, a slab of rows at a time.
"""

from collections.abc import Iterator
from typing import NamedTuple, get_args

import numpy as np

from w2v.arrays import Floats, Longs, aligned_zeros, inverse_norms
from w2v.formats.lazy_rows import LazyRows
from w2v.kernels import core
from w2v.runtime.machine import cores
from w2v.runtime.threads import blas_threads, parallel_map
from w2v.settings import Method

METHODS = (*get_args(Method), "nearest")  # in the kernel's order
NO_ROW = -1

LOWEST = np.float32(-1e30)  # of the scores that are answers
RUN = core.SEARCH_RUN  # the kernel takes slabs in multiples of this
SLAB_COSINES = 1 << 17  # so that a slab's cosines stay in a core's cache
MAX_PROBES = 512  # in a batch of queries, for the same reason
THREADED_WORK = 1e8  # multiplications


class Candidates(NamedTuple):
    """The rows to search. `groups` maps a row to the one that stands for it in exclusions, or to NO_ROW."""

    matrix: Floats | LazyRows
    inverse_norms: Floats | None  # found slab by slab, if not given
    groups: Longs


class _Queries(NamedTuple):
    method: int
    probes: Floats
    terms: Longs
    offsets: Floats
    excluded: Longs


def lone_terms(count: int) -> Longs:
    """Give the terms of "nearest" queries that each have a probe of their own."""
    return np.arange(count).repeat(3).reshape(-1, 3)


def _batches(terms: Longs, start: int, stop: int) -> Iterator[tuple[slice, Longs, Longs]]:
    """Halve the queries until each batch has few distinct probes."""
    distinct, inverse = np.unique(terms[start:stop], return_inverse=True)
    if len(distinct) <= MAX_PROBES:
        yield slice(start, stop), distinct, inverse.reshape(-1, 3)
    else:
        yield from _batches(terms, start, (start + stop) // 2)
        yield from _batches(terms, (start + stop) // 2, stop)


def _scan(candidates: Candidates, rows: range, queries: _Queries, count: int) -> tuple[Floats, Longs]:
    scores = np.full((len(queries.terms), count), -np.inf, np.float32)
    best = np.full(scores.shape, NO_ROW, np.int64)
    n_probes, size = queries.probes.shape
    cached_rows = SLAB_COSINES // max(n_probes, size // 2, 8)  # with few probes, the slab itself fills the cache
    step = RUN * min(max(1, cached_rows // RUN), len(rows) // RUN + 1)
    cosines = aligned_zeros(n_probes, step)
    for start in range(rows.start, rows.stop, step):
        part = slice(start, min(start + step, rows.stop))
        slab = candidates.matrix[part]
        scale = inverse_norms(slab) if candidates.inverse_norms is None else candidates.inverse_norms[part]
        products = cosines[:, : len(slab)]
        if n_probes > size:  # scale whichever is smaller
            np.matmul(queries.probes, (slab * scale[:, None]).T, out=products)
        else:
            np.matmul(queries.probes, slab.T, out=products)
            products *= scale
        core.keep_best(
            queries.method,
            cosines,
            start,
            candidates.groups[part],
            queries.terms,
            queries.offsets,
            queries.excluded,
            scores,
            best,
        )
    return scores, best


def in_order(scores: Floats, best: Longs, count: int) -> tuple[Floats, Longs]:
    """Sort each query's answers, and keep the first `count`. Ties go to the earlier row."""
    order = np.lexsort((best, -scores))[:, :count]
    return np.take_along_axis(scores, order, 1), np.take_along_axis(best, order, 1)


def best_of(table: Floats, count: int) -> tuple[Floats, Longs]:
    """Give the best scores and columns in each row of a table, as `search` does. -infinity is never an answer."""
    n_queries, n_rows = table.shape
    padded = np.empty((n_queries, -(-n_rows // RUN) * RUN), np.float32)
    padded[:, :n_rows], padded[:, n_rows:] = table, -np.inf
    scores = np.full((n_queries, min(count, n_rows)), LOWEST)
    best, terms = np.full(scores.shape, NO_ROW, np.int64), lone_terms(n_queries)
    offsets, excluded = np.zeros(n_queries, np.float32), np.full((n_queries, 1), NO_ROW)
    core.keep_best(METHODS.index("nearest"), padded, 0, np.arange(n_rows), terms, offsets, excluded, scores, best)
    return in_order(np.where(best == NO_ROW, np.float32(-np.inf), scores), best, count)


def search(
    candidates: Candidates, method: str, probes: Floats, terms: Longs, excluded: Longs, count: int
) -> tuple[Floats, Longs]:
    """Give the scores and rows of each query's `count` best answers, best first; NO_ROW where rows run out.

    A query is a row of `terms`: three rows a, b, c of the unit vectors `probes`, of which "nearest"
    uses the first. Ties go to the earlier row.
    """
    n_rows = len(candidates.matrix)
    count = max(1, min(count, n_rows))
    work = (probes.size + len(terms)) * n_rows
    threads = cores() if work > THREADED_WORK else 1
    parts = [range(n_rows * i // threads, n_rows * (i + 1) // threads) for i in range(threads)]
    batches, lengths = [], []
    for batch, distinct, inverse in _batches(terms, 0, len(terms)):
        offsets, length = _geometry(method, probes[distinct], inverse)
        batches.append(_Queries(METHODS.index(method), probes[distinct], inverse, offsets, excluded[batch]))
        lengths.append(length)

    def scan(rows: range) -> tuple[Floats, Longs]:
        scores, best = zip(*(_scan(candidates, rows, queries, count) for queries in batches), strict=True)
        return np.concatenate(scores), np.concatenate(best)

    if threads == 1:
        scores, best = scan(parts[0])
    else:
        with blas_threads(1):
            scores, best = map(np.hstack, zip(*parallel_map(scan, parts, threads), strict=True))
    scores, best = in_order(scores, best, count)
    scores[best == NO_ROW] = 0
    if method == "direction":  # for which the kernel gives signed squares
        scores = np.sign(scores) * np.sqrt(np.abs(scores))
    scores /= np.maximum(np.concatenate(lengths), 1e-6)[:, None]
    return (scores if method == "mul" else np.clip(scores, -1, 1)), best


def _geometry(method: str, probes: Floats, terms: Longs) -> tuple[Floats, Floats]:
    """Give c . (b - a), and the length by which the kernel's score is divided to make a cosine."""
    if method not in ("add", "direction"):
        return np.zeros(len(terms), np.float32), np.ones(len(terms), np.float32)
    (a, b, c), gram = terms.T, probes @ probes.T
    offsets = gram[c, b] - gram[c, a]
    squares = gram[a, a] + gram[b, b] - 2 * gram[a, b]
    if method == "add":
        squares += 2 * offsets + gram[c, c]
    return offsets, np.sqrt(np.maximum(squares, 0))

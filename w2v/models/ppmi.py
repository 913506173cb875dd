"""Positive pointwise mutual information of the words in a window, reduced by an SVD."""

from typing import Any

import numpy as np
from scipy import sparse

from w2v.arrays import Floats
from w2v.corpus.corpus import Corpus
from w2v.corpus.pairs import count_pairs
from w2v.models.svd import factorize
from w2v.settings import NOISE_POWER, TrainSettings


def ppmi_matrix(corpus: Corpus, settings: TrainSettings) -> Any:
    """Give max(0, log(P(w, c) / (P(w) P'(c))) - log(shift)), with P' the smoothed context distribution."""
    n_words = len(corpus.vocabulary)
    firsts, seconds, counts = count_pairs(corpus.ids, settings.radius, np.arange(n_words) > 0, settings.thread_count)
    index = np.int32 if 2 * len(counts) < 2**31 else np.int64
    offsets = np.searchsorted(firsts, np.arange(n_words + 1)).astype(index)
    matrix = sparse.csr_array((counts.astype(np.float32), seconds, offsets), (n_words, n_words))
    del firsts, counts
    matrix = (matrix + matrix.T).T  # stored by columns, which are the contexts
    totals = np.maximum(matrix @ np.ones(n_words), 1e-30)  # a word with no pairs must not divide by 0
    smoothed = totals**NOISE_POWER
    matrix.data *= (1 / totals).astype(np.float32)[matrix.indices]
    matrix.data *= (smoothed.sum() / smoothed / settings.shift).astype(np.float32).repeat(np.diff(matrix.indptr))
    np.log(np.maximum(matrix.data, 1, out=matrix.data), out=matrix.data)
    matrix.eliminate_zeros()
    return matrix


def ppmi_vectors(corpus: Corpus, settings: TrainSettings) -> Floats:
    """Train --model ppmi."""
    return factorize(ppmi_matrix(corpus, settings), settings, corpus.name)

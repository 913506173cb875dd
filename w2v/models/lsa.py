"""Latent semantic analysis: weighted counts of words in documents, reduced by an SVD."""

from typing import Any

import numpy as np
from scipy import sparse

from w2v.arrays import Floats, Ids
from w2v.corpus.corpus import Corpus
from w2v.models.svd import factorize
from w2v.runtime.machine import require_memory
from w2v.settings import TrainSettings

BLOCK = 1 << 22  # tokens counted at a time
BYTES_PER_ENTRY = 32  # at the peak, while the weights are found


def _document_starts(ids: Ids, longest: int) -> Any:
    """Find where each line starts, and each further piece of `longest` words in it."""
    places = np.arange(len(ids))
    in_line = places - np.maximum.accumulate(np.where(ids == 0, places + 1, 0))
    return np.flatnonzero((ids != 0) & (in_line % longest == 0))


def _counts(corpus: Corpus, longest: int) -> Any:
    """Give the word-by-document matrix of counts."""
    parts, rest = [], np.empty(0, np.int32)
    for block in corpus.ids.blocks(BLOCK):
        ids = np.concatenate([rest, block])
        starts = _document_starts(ids, longest)
        end = len(ids) if ids[-1] == 0 else starts[-1]  # the last document may go on in the next block
        ids, rest = ids[:end], ids[end:]
        words_before = np.append(0, np.cumsum(ids != 0))
        offsets = words_before[np.append(starts[starts < end], end)].astype(np.int32)
        shape = (len(offsets) - 1, len(corpus.vocabulary))
        part = sparse.csr_array((np.ones(offsets[-1], np.float32), ids[ids != 0], offsets), shape)
        part.sum_duplicates()
        parts.append(part)
        require_memory(BYTES_PER_ENTRY * sum(part.nnz for part in parts), "the word-by-document matrix")
    return sparse.vstack(parts).T.tocsr()


def lsa_matrix(corpus: Corpus, settings: TrainSettings) -> Any:
    """Give the word-by-document matrix with log-entropy weights, log(1 + count) * (1 - entropy / log(documents))."""
    matrix, n_words = _counts(corpus, settings.document_words), len(corpus.vocabulary)
    words = np.arange(n_words).repeat(np.diff(matrix.indptr))
    shares = matrix.data / np.bincount(words, matrix.data, n_words)[words]
    entropies = -np.bincount(words, shares * np.log(shares), n_words)
    matrix.data = np.log1p(matrix.data) * (1 - entropies / np.log(matrix.shape[1] + 1)).astype(np.float32)[words]
    return matrix


def lsa_vectors(corpus: Corpus, settings: TrainSettings) -> Floats:
    """Train --model lsa."""
    return factorize(lsa_matrix(corpus, settings), settings, corpus.name)

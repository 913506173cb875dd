"""Latent semantic analysis: weighted counts of words in documents, reduced by an SVD."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from w2v.arrays import Doubles, Floats, Ids
from w2v.corpus.corpus import Corpus
from w2v.models.svd import factorize
from w2v.runtime.machine import require_memory
from w2v.runtime.threads import parallel_map
from w2v.settings import TrainSettings

BLOCK = 1 << 20  # tokens counted at a time
BYTES_PER_ENTRY = 16  # a word and a weight, twice while the parts are joined


def _documents(corpus: Corpus, longest: int) -> Iterator[tuple[Ids, Ids]]:
    """Yield the words of whole documents, and the bounds of those. A document is a line, or `longest` words of one."""
    rest = np.empty(0, np.int32)
    for block in corpus.ids.blocks(BLOCK):
        ids = np.concatenate([rest, block])
        line_ends = np.flatnonzero(ids == 0)
        words, line_starts = ids[ids != 0], np.append(0, line_ends - np.arange(len(line_ends)))
        end = len(words) - (len(words) - line_starts[-1]) % longest  # the last document may go on in the next block
        per_line = -(-np.diff(line_starts, append=end) // longest)  # documents
        number_in_line = np.arange(per_line.sum()) - (np.cumsum(per_line) - per_line).repeat(per_line)
        starts, rest = line_starts.repeat(per_line) + number_in_line * longest, words[end:]
        yield words[:end], np.append(starts, end).astype(np.int32)


def lsa_matrix(corpus: Corpus, settings: TrainSettings) -> Any:
    """Give the word-by-document matrix with log-entropy weights, log(1 + count) * (1 - entropy / log(documents))."""
    n_words = len(corpus.vocabulary)

    def count(documents: tuple[Ids, Ids]) -> tuple[Any, Doubles]:
        """Give a part of the matrix, as log(1 + count), and each word's sums of count and of count * log(count)."""
        words, offsets = documents
        by_document = sparse.csr_array((np.ones(len(words), np.float32), words, offsets), (len(offsets) - 1, n_words))
        by_word = by_document.tocsc()  # which sorts far faster than sum_duplicates would
        by_word.sum_duplicates()
        part = by_word.tocsr()
        sums = [np.bincount(part.indices, terms, n_words) for terms in (part.data, part.data * np.log(part.data))]
        np.log1p(part.data, out=part.data)
        return part, np.array(sums)

    parts, sums = [], np.zeros((2, n_words))
    for part, own in parallel_map(count, _documents(corpus, settings.document_words), settings.thread_count):
        parts.append(part)
        sums += own
        require_memory(BYTES_PER_ENTRY * sum(part.nnz for part in parts), "the word-by-document matrix")
    totals = np.maximum(sums[0], 1)
    entropies = np.log(totals) - sums[1] / totals
    weights = (1 - entropies / np.log(sum(part.shape[0] for part in parts) + 1)).astype(np.float32)
    for part in parts:
        part.data *= weights[part.indices]
    return sparse.vstack(parts).T


def lsa_vectors(corpus: Corpus, settings: TrainSettings) -> Floats:
    """Train --model lsa."""
    return factorize(lsa_matrix(corpus, settings), settings, corpus.name)

"""Giving any word a vector, from the n-grams that a model has learnt."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from w2v.arrays import Flags, Floats, Ids, Longs
from w2v.files.tensors import Tensor
from w2v.subwords.mixtures import Mixtures
from w2v.subwords.ngrams import Ngrams, buckets_of

NO_SUBWORD = -1


class Subwords:
    """The n-grams of a model that w2v trained. docs/formats.md describes the `tensors`."""

    matrix_name = "subwords"
    is_hashed = False

    def __init__(self, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        self.shortest, self.longest, self._tensors = settings["minn"], settings["maxn"], tensors

    @property
    def matrix(self) -> Floats:
        return self._tensors[self.matrix_name]

    def rows_of(self, keys: Longs) -> Ids:
        """Give these n-grams' rows in `matrix`, or NO_SUBWORD."""
        known, rows = self._tensors["ngram_keys"], self._tensors["ngram_rows"]
        if not len(known):
            return np.full(len(keys), NO_SUBWORD, np.int32)
        distinct, inverse = np.unique(keys, return_inverse=True)  # searches in rising order stay in the cache
        places = np.minimum(np.searchsorted(known, distinct), len(known) - 1)
        return np.where(known[places] == distinct, rows[places], np.int32(NO_SUBWORD))[inverse]

    def mixtures(self, ngrams: Ngrams) -> Mixtures:
        """Make each run of n-grams the mean of those that are known."""
        rows = self.rows_of(ngrams.keys)
        known = np.flatnonzero(rows != NO_SUBWORD)
        return Mixtures.means(np.searchsorted(known, ngrams.bounds), rows[known])

    def as_input(self, words: Sequence[str]) -> tuple[Floats, Flags]:
        """Give input vectors for words that were not trained, and tell which have a known n-gram. The rest are 0."""
        mixtures = self.mixtures(Ngrams.of(words, self.shortest, self.longest, distinct=not self.is_hashed))
        inputs = mixtures.applied_to(self.matrix)
        return inputs, np.any(inputs, axis=1)

    def as_saved(self, inputs: Floats) -> Floats:
        """Take input vectors to where the saved vectors are, after --vectors, --center and --init."""
        return inputs * self._tensors.get("unseen_scale", 1) + self._tensors.get("unseen_shift", 0)

    def compose(self, words: Sequence[str]) -> tuple[Floats, Flags]:
        """Do as `as_input`, but give vectors that go with the saved ones."""
        inputs, found = self.as_input(words)
        return self.as_saved(inputs) * found[:, None], found


class Buckets(Subwords):
    """The n-grams of a fastText model. Every n-gram has a row, which it may share, and a repeated one counts again."""

    matrix_name = "buckets"
    is_hashed = True

    def rows_of(self, keys: Longs) -> Ids:
        return buckets_of(keys, len(self.matrix))


def subwords_of(settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Subwords | None:
    """Give a model's n-grams, if it has any."""
    return next((kind(settings, tensors) for kind in (Subwords, Buckets) if kind.matrix_name in tensors), None)

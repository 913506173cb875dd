"""A word's character n-grams, as fastText takes them: from `<word>`, with lengths in code points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids, Longs
from w2v.files.decoding import to_bytes
from w2v.subwords._ngrams import hash_ngrams

END_OF_LINE = "</s>"  # which has no n-grams


class Ngrams(NamedTuple):
    """Word i has the n-grams whose keys are keys[bounds[i]:bounds[i + 1]]."""

    bounds: Longs
    keys: Longs

    @classmethod
    def of(cls, words: Sequence[str], shortest: int, longest: int, *, distinct: bool) -> "Ngrams":
        """With `distinct`, an n-gram that a word repeats counts once."""
        marked = ["\0" if word == END_OF_LINE or "\0" in word else f"<{word}>\0" for word in words]
        return cls(*hash_ngrams(to_bytes("".join(marked)), shortest, longest, distinct))


def buckets_of(keys: Longs, n_buckets: int) -> Ids:
    """Give the buckets that fastText puts these n-grams in."""
    return (keys.astype(np.uint32) % np.uint32(n_buckets)).astype(np.int32)

"""How the words of a set find their rows."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np

from w2v.arrays import Floats, Longs, unit
from w2v.corpus.rules import lower_case
from w2v.vectors.lookup import Index
from w2v.vectors.search import NO_ROW
from w2v.vectors.vectors import END_OF_LINE, Vectors

_TAGGED = re.compile(r".+-[nvjar]")  # sun-n


class Lexicon:
    """Vectors under a case rule. Folded, as in gensim, a word means its commonest variant."""

    def __init__(self, vectors: Vectors, *, exact_case: bool) -> None:
        self.vectors = vectors
        self._index = (
            Index(vectors.words, partial(unicodedata.normalize, "NFC")) if exact_case else vectors.lookup.folded
        )
        self.groups = self._index.groups.copy()
        if (row := vectors.lookup.exact(END_OF_LINE)) is not None:
            self.groups[row] = NO_ROW

    def _row(self, word: str, tagged: bool) -> int:
        word = lower_case(word) if self.vectors.lowercase else word
        for spelling in (word, word.replace(" ", "_"), word[:-2] if tagged else word):
            if (row := self._index.get(spelling)) is not None:
                return row
        return NO_ROW

    def rows(self, words: Sequence[str]) -> Longs:
        """Give each word's row, or NO_ROW. A phrase may match with `_`, and `sun-n` as `sun` if all are tagged."""
        distinct = dict.fromkeys(words)
        tagged = all(map(_TAGGED.fullmatch, distinct))
        found = {word: self._row(word, tagged) for word in distinct}
        return np.fromiter(map(found.__getitem__, words), np.int64, len(words))

    def units(self, rows: Longs) -> Floats:
        """Give the rows' unit vectors, and zeros for NO_ROW."""
        return unit(self.vectors.matrix[rows]) * (rows != NO_ROW)[:, None]

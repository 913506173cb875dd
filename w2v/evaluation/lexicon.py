"""How the words of a set find their rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count

import numpy as np

from w2v.arrays import Floats, Longs, unit
from w2v.vectors.vectors import END_OF_LINE, Vectors

_TAGGED = re.compile(r".+-[nvjar]")  # sun-n


class Lexicon:
    """Vectors under a case rule. Folded, as in gensim, a word means the first row with its upper-case form."""

    def __init__(self, vectors: Vectors, *, exact_case: bool) -> None:
        self.vectors, self._exact_case = vectors, exact_case
        self._rows: dict[str, int] = {}
        firsts = map(self._rows.setdefault, self.keys(vectors.words), count())
        self.groups = np.fromiter(firsts, np.int64, len(vectors))  # the first row with the same key
        if (row := vectors.find(END_OF_LINE)) is not None:
            self.groups[row] = -1

    def keys(self, words: Iterable[str]) -> Iterator[str]:
        normal = map(partial(unicodedata.normalize, "NFC"), words)
        return normal if self._exact_case else map(str.upper, normal)

    def _row(self, word: str, tagged: bool) -> int:
        for key in self.keys((word, word.replace(" ", "_"), word[:-2] if tagged else word)):
            if (row := self._rows.get(key)) is not None:
                return row
        return -1

    def rows(self, words: Sequence[str]) -> Longs:
        """Give each word's row, or -1. A phrase may match with `_`, and `sun-n` as `sun` if all are tagged."""
        distinct = dict.fromkeys(words)
        tagged = all(map(_TAGGED.fullmatch, distinct))
        found = {word: self._row(word, tagged) for word in distinct}
        return np.fromiter(map(found.__getitem__, words), np.int64, len(words))

    def units(self, rows: Longs) -> Floats:
        """Give the rows' unit vectors, and zeros for -1."""
        return unit(self.vectors.matrix[rows]) * (rows >= 0)[:, None]

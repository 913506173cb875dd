"""Finding a word's row: as it is spelt, in another case or Unicode form, or one slip away."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, repeat

import numpy as np

from w2v.arrays import Longs
from w2v.corpus.rules import lower_case

FEW_LOOKUPS = 8  # which search the words, in less time than it takes to index them
MAX_SUGGESTED_LENGTH = 40
SAMPLE_WORDS, ALPHABET_SIZE = 5000, 50  # a slip is one of the commonest letters of the commonest words


def fold(word: str) -> str:
    """Give the form that a word shares with its variants."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold().replace("\u2019", "'")


class Index:
    """Words under a key that several may share. The first of those, which is the commonest, stands for them all."""

    def __init__(self, words: Sequence[str], key: Callable[[str], str]) -> None:
        self._key = key
        self.rows: dict[str, int] = {}
        firsts = map(self.rows.setdefault, map(key, words), count())
        self.groups = np.fromiter(firsts, np.int64, len(words))  # for each row, the one that stands for it

    def get(self, word: str) -> int | None:
        return self.rows.get(self._key(word))


class Lookup:
    """The rows of some words. If `lowercase`, they come from a corpus that was turned to lower case."""

    def __init__(self, words: list[str], *, lowercase: bool) -> None:
        self._words, self.lowercase, self._n_lookups = words, lowercase, 0

    @cached_property
    def rows(self) -> dict[str, int]:
        """The first row of each word, exactly as it is spelt."""
        return dict(zip(reversed(self._words), reversed(range(len(self._words))), strict=True))

    @cached_property
    def folded(self) -> Index:
        return Index(self._words, fold)

    def _as_spelt(self, word: str) -> int | None:
        self._n_lookups += 1
        if self._n_lookups > FEW_LOOKUPS:
            return self.rows.get(word)
        with suppress(ValueError):
            return self._words.index(word)
        return None

    def exact(self, word: str) -> int | None:
        """Give the row that this word would have been trained as."""
        row = self._as_spelt(word)
        return self._as_spelt(lower_case(word)) if row is None and self.lowercase else row

    def closest(self, word: str, *, variants: bool = True) -> int | None:
        """Give the word's own row, or else, if `variants` count, the commonest one's."""
        row = self.exact(word)
        return self.folded.get(word) if row is None and variants else row

    def each(self, words: Sequence[str], *, variants: bool) -> Longs:
        """Give many words' rows, as `closest` does, and -1 for those without one."""
        rows = np.fromiter(map(self.rows.get, words, repeat(-1)), np.int64, len(words))
        for place in np.flatnonzero(rows < 0).tolist():
            row = self.closest(words[place], variants=variants)
            rows[place] = -1 if row is None else row
        return rows

    @cached_property
    def _alphabet(self) -> list[str]:
        letters = Counter(fold("".join(self._words[:SAMPLE_WORDS])))
        return [letter for letter, _ in letters.most_common(ALPHABET_SIZE)]

    def _slips(self, word: str) -> set[str]:
        """Give every word with two letters swapped, or one letter dropped, added or changed."""
        cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
        slips = {left + right[1:2] + right[:1] + right[2:] for left, right in cuts}
        for letter in ["", *self._alphabet]:
            slips.update(left + letter + right[skip:] for left, right in cuts for skip in (0, 1))
        return slips

    def suggestions(self, word: str) -> list[str]:
        """Give the three commonest words one slip away, or failing that one more letter away."""
        word, rows = fold(word), self.folded.rows
        if len(word) > MAX_SUGGESTED_LENGTH:
            return []
        known = self._slips(word) & rows.keys()
        if not known and len(word) > 4:
            shorter = (word[:i] + word[i + 1 :] for i in range(len(word)))
            known = set().union(*map(self._slips, shorter)) & rows.keys()
        return [self._words[row] for row in sorted(rows[slip] for slip in known)[:3]]

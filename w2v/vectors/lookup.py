"""Finding the word that a query meant."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

MAX_SUGGESTED_LENGTH = 40


def _fold(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()


class Speller:
    """Knows each word without regard to case or Unicode normal form. Earlier words are commoner."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._rows = dict(zip(map(_fold, reversed(words)), reversed(range(len(words))), strict=True))
        self._letters = [letter for letter, _ in Counter(_fold("".join(words[:5000]))).most_common(50)]

    def variant(self, word: str) -> int | None:
        """Give the row of the word's commonest variant."""
        return self._rows.get(_fold(word))

    def _edits(self, word: str) -> set[str]:
        cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
        edits = {left + right[1:2] + right[:1] + right[2:] for left, right in cuts}
        for letter in ["", *self._letters]:
            edits.update(left + letter + right[skip:] for left, right in cuts for skip in (0, 1))
        return edits

    def suggestions(self, word: str) -> list[str]:
        """Give the three commonest words one slip away, or failing that one more letter away."""
        word = _fold(word)
        if len(word) > MAX_SUGGESTED_LENGTH:
            return []
        known = self._edits(word) & self._rows.keys()
        if not known and len(word) > 4:
            shorter = (word[:i] + word[i + 1 :] for i in range(len(word)))
            known = set().union(*map(self._edits, shorter)) & self._rows.keys()
        return [self._words[row] for row in sorted(self._rows[edit] for edit in known)[:3]]

"""Words with their vectors, and the questions that they answer."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from w2v.arrays import Floats, Longs, inverse_norms, unit
from w2v.errors import UnknownWordError, UsageError, warn
from w2v.files.paths import StrPath
from w2v.formats.file_rows import FileRows
from w2v.settings import Format, Method
from w2v.vectors.lookup import Speller
from w2v.vectors.search import Candidates, check_method, search

END_OF_LINE = "</s>"
FEW_LOOKUPS = 8  # which search the words, in less time than it takes to index them


class Neighbor(NamedTuple):
    """One answer to a query."""

    word: str
    score: float


class Vectors:
    """`matrix[i]` is the float32 vector of `words[i]`. Commoner words come first.

    Queries cache the rows' lengths, so to change the matrix make new Vectors.
    """

    def __init__(self, words: Sequence[str], matrix: ArrayLike | FileRows, name: str = "vectors") -> None:
        self.words, self.name = list(words), name
        rows = matrix if isinstance(matrix, FileRows) else np.asarray(matrix, np.float32)
        if len(rows.shape) != 2 or len(rows) != len(self.words) or 0 in rows.shape:
            raise UsageError(f"{len(self.words):,} words do not fit a matrix of shape {rows.shape}")
        if isinstance(rows, np.ndarray) and rows.strides[1] != rows.itemsize:
            rows = np.ascontiguousarray(rows)
        self._rows: Floats | FileRows = rows
        self._lookups = 0

    @property
    def matrix(self) -> Floats:
        """The vectors, a row for each word."""
        return self.hold()

    def hold(self) -> Floats:
        """Bring the rows into memory, if they are still in their file."""
        if isinstance(self._rows, FileRows):
            self._rows = self._rows.in_memory()
            vars(self).pop("candidates", None)
        return self._rows

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self.find(word) is not None

    def __getitem__(self, word: str) -> Floats:
        return self.matrix[self.row(word)]

    def __repr__(self) -> str:
        return f"<Vectors {self.name!r}: {len(self):,} words of size {self._rows.shape[1]}>"

    @cached_property
    def index(self) -> dict[str, int]:
        """The row of each word, exactly as it is spelt."""
        return dict(zip(reversed(self.words), reversed(range(len(self))), strict=True))

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.words)

    @cached_property
    def candidates(self) -> Candidates:
        """The rows that may be answers: all but `</s>`."""
        groups = np.arange(len(self))
        if (row := self.find(END_OF_LINE)) is not None:
            groups[row] = -1
        return Candidates(self._rows, None if isinstance(self._rows, FileRows) else inverse_norms(self._rows), groups)

    def find(self, word: str) -> int | None:
        """Give the row of a word, exactly as it is spelt."""
        self._lookups += 1
        if self._lookups > FEW_LOOKUPS:
            return self.index.get(word)
        with suppress(ValueError):
            return self.words.index(word)
        return None

    def closest_row(self, word: str) -> int | None:
        """Find a word, or else its commonest variant in case or normal form."""
        row = self.find(word)
        return self._speller.variant(word) if row is None else row

    def row(self, word: str) -> int:
        """Do as `closest_row`, with a warning for a variant and an error for an unknown word."""
        if (row := self.closest_row(word)) is None:
            raise UnknownWordError(word, self._speller.suggestions(word))
        if self.words[row] != word:
            warn(f"using {self.words[row]!r} for {word!r}")
        return row

    def similarity(self, first: str, second: str) -> float:
        """Give the cosine of two words."""
        a, b = unit(self._rows[[self.row(first), self.row(second)]])
        return float(np.clip(a @ b, -1, 1))

    def nearest(self, words: str | Sequence[str], n: int = 10) -> list[Neighbor]:
        """Give the words nearest to a word, or to the sum of several words' unit vectors."""
        return self.nearest_rows([[self.row(word) for word in ([words] if isinstance(words, str) else words)]], n)[0]

    def analogy(self, a: str, b: str, c: str, n: int = 10, method: Method = "add") -> list[Neighbor]:
        """Answer "a is to b as c is to what?". The three words are never answers."""
        return self.analogy_rows([[self.row(a), self.row(b), self.row(c)]], n, method)[0]

    def nearest_rows(self, queries: Sequence[Sequence[int]], n: int) -> list[list[Neighbor]]:
        """Answer many `nearest` queries, each given as rows, in one pass over the matrix."""
        if not all(queries):
            raise UsageError("a query needs a word")
        excluded = np.full((len(queries), max(map(len, queries))), -1)
        for query, rows in enumerate(queries):
            excluded[query, : len(rows)] = rows
        starts = np.cumsum([0, *map(len, queries[:-1])])
        probes = unit(np.add.reduceat(unit(self._rows[excluded[excluded >= 0]]), starts))
        terms = np.repeat(np.arange(len(queries)), 3).reshape(-1, 3)
        return self._answers("nearest", probes, terms, excluded, n)

    def analogy_rows(self, queries: Sequence[Sequence[int]], n: int, method: Method) -> list[list[Neighbor]]:
        """Answer many `analogy` queries, each given as three rows, in one pass over the matrix."""
        check_method(method)
        rows = np.array(queries, np.int64)
        distinct, terms = np.unique(rows, return_inverse=True)
        return self._answers(method, unit(self._rows[distinct]), terms.reshape(-1, 3), rows, n)

    def _answers(self, method: str, probes: Floats, terms: Longs, excluded: Longs, n: int) -> list[list[Neighbor]]:
        if n < 1:
            raise UsageError(f"the number of answers must be at least 1, not {n}")
        scores, rows = search(self.candidates, method, probes, terms, excluded, n)
        words = self.words
        return [
            [Neighbor(words[row], score) for row, score in zip(*answers, strict=True) if row >= 0]
            for answers in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    def subset(self, rows: slice | Longs) -> "Vectors":
        """Give the vectors of some rows."""
        words = self.words[rows] if isinstance(rows, slice) else [self.words[row] for row in rows.tolist()]
        return Vectors(words, self.matrix[rows], self.name)

    def save(self, path: StrPath, format: Format | None = None) -> None:
        """Write the vectors, by default in the format that the name suggests."""
        from w2v.formats.saving import save

        save(self.words, self.matrix, path, format)

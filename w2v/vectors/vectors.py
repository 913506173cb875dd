"""Words with their vectors, and the questions that they answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from w2v.arrays import Flags, Floats, Longs, inverse_norms, unit
from w2v.errors import UnknownWordError, UsageError, warn
from w2v.files.paths import StrPath
from w2v.files.tensors import Tensor
from w2v.formats.contents import Contents
from w2v.formats.lazy_rows import LazyRows
from w2v.progress import SILENT, Progress
from w2v.settings import Dtype, Method, QuerySettings
from w2v.subwords.composing import Subwords
from w2v.subwords.ngrams import END_OF_LINE
from w2v.vectors.lookup import Lookup
from w2v.vectors.queries import Neighbor, Query, Term, Terms, as_terms, as_words, cosine, own_rows, warn_of_composing
from w2v.vectors.search import NO_ROW, Candidates, lone_terms, search

if TYPE_CHECKING:
    from w2v.vectors.alignment import Dictionary
    from w2v.vectors.prediction import Predictor
    from w2v.vectors.sentences import Embedder


class Vectors:
    """`matrix[i]` is the float32 vector of `words[i]`. Commoner words come first.

    Queries cache the rows' lengths, so to change the matrix make new Vectors.
    """

    lowercase = False  # whether the corpus was turned to lower case, as queries then are
    subwords: Subwords | None = None
    settings: Mapping[str, Any] = {}
    tensors: Mapping[str, Tensor] = {}

    def __init__(self, words: Iterable[str], matrix: ArrayLike | LazyRows, name: str = "vectors") -> None:
        self.words, self.name = list(words), name
        rows = matrix if isinstance(matrix, LazyRows) else np.asarray(matrix, np.float32)
        if len(rows.shape) != 2 or len(rows) != len(self.words) or 0 in rows.shape:
            raise UsageError(f"{len(self.words):,} words do not fit a matrix of shape {rows.shape}")
        if isinstance(rows, np.ndarray) and rows.strides[1] != rows.itemsize:
            rows = np.ascontiguousarray(rows)
        self._rows: Floats | LazyRows = rows
        self._n_searches = 0

    @property
    def matrix(self) -> Floats:
        """The vectors, a row for each word."""
        return self.load_rows()

    @property
    def size(self) -> int:
        """The numbers in a vector."""
        return self._rows.shape[1]

    @property
    def counts(self) -> Longs | None:
        """How often each word occurred in the corpus, if that is known."""
        return self.tensors.get("counts")

    @property
    def stays_mapped(self) -> bool:
        """Whether the rows are in a mapped file, from which they are only made when that pays."""
        return isinstance(self._rows, LazyRows) and self._rows.stays_mapped

    def load_rows(self) -> Floats:
        """Bring the rows into memory, if they are still in their file."""
        if isinstance(self._rows, LazyRows):
            self._rows = self._rows.in_memory()
            vars(self).pop("candidates", None)
        return self._rows

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.lookup.exact(word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> Floats:
        """Give a word's vector, or a matrix with a row for each of several words."""
        vectors = self.query(as_words(words)).vectors
        return vectors[0] if isinstance(words, str) else vectors

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {len(self):,} words of size {self.size}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Vectors, (self.words, self.matrix, self.name)

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.words, lowercase=self.lowercase)

    @cached_property
    def candidates(self) -> Candidates:
        """The rows that may be answers: all but `</s>`."""
        groups = np.arange(len(self))
        if (row := self.lookup.exact(END_OF_LINE)) is not None:
            groups[row] = NO_ROW
        return Candidates(self._rows, None if isinstance(self._rows, LazyRows) else inverse_norms(self._rows), groups)

    @property
    def _takes_variants(self) -> bool:
        """fastText takes none, so neither do its models."""
        return not (self.subwords and self.subwords.is_hashed)

    def find(self, word: str) -> int:
        """Give a word's row, or else its commonest variant's in case or Unicode form, or else NO_ROW."""
        row = self.lookup.closest(word, variants=self._takes_variants)
        return NO_ROW if row is None else row

    def find_all(self, words: Sequence[str]) -> Longs:
        return self.lookup.each(words, variants=self._takes_variants)

    def compose(self, words: Sequence[str]) -> tuple[Floats, Flags]:
        """Make vectors of these words' n-grams, and tell which words have a known one. The others get zeros."""
        return np.zeros((len(words), self.size), np.float32), np.zeros(len(words), bool)

    def _row_or_variant(self, word: str) -> int:
        if (row := self.lookup.exact(word)) is not None:
            return row
        if (row := self.find(word)) != NO_ROW:
            warn(f"using {self.words[row]!r} for {word!r}")
        return row

    def _composed(self, words: list[str]) -> Floats:
        vectors, found = self.compose(words)
        if not found.all():
            word = words[found.argmin()]
            raise UnknownWordError(word, self.lookup.suggestions(word))
        warn_of_composing(words)
        return vectors

    def _given_vector(self, term: Any) -> Floats:
        vector = np.asarray(term)
        if vector.shape != (self.size,) or vector.dtype.kind not in "fiu" or not np.isfinite(vector).all():
            raise UsageError(f"a query takes words, or vectors of {self.size} finite numbers, not {term!r:.60}")
        return vector

    def query(self, terms: Sequence[Term]) -> Query:
        """Turn words and vectors into a query."""
        rows = [self._row_or_variant(term) if isinstance(term, str) else NO_ROW for term in terms]
        vectors, words = self._rows[[max(row, 0) for row in rows]], [self.words[row] for row in rows]
        unseen = []
        for place, term in enumerate(terms):
            if not isinstance(term, str):
                vectors[place], words[place] = self._given_vector(term), ""
            elif rows[place] == NO_ROW:
                words[place] = term
                unseen.append(place)
        if unseen:
            vectors[unseen] = self._composed([words[place] for place in unseen])
        return Query(vectors, rows, words)

    def similarity(self, first: Term, second: Term) -> float:
        """Give the cosine of two words or vectors."""
        return cosine(self.query([first, second]))

    def nearest(self, words: Terms, n: int = QuerySettings.n, *, minus: Terms = ()) -> list[Neighbor]:
        """Give the words nearest to a word or a vector, or to the sum of several unit vectors less those of `minus`."""
        added = as_terms(words)
        query = self.query(added + as_terms(minus))
        query.vectors[len(added) :] *= -1
        return self.nearest_each([query], n)[0]

    def analogy(
        self, a: Term, b: Term, c: Term, n: int = QuerySettings.n, method: Method = QuerySettings.method
    ) -> list[Neighbor]:
        """Answer "a is to b as c is to what?". The three words are never answers."""
        return self.analogy_each([self.query([a, b, c])], n, method)[0]

    def nearest_each(self, queries: Sequence[Query], n: int) -> list[list[Neighbor]]:
        """Answer many `nearest` queries in one pass over the matrix."""
        QuerySettings(n=n)
        excluded, lengths = own_rows(queries), [len(query.rows) for query in queries]
        units = unit(np.concatenate([query.vectors for query in queries]))
        sums = np.add.reduceat(units, np.cumsum([0, *lengths[:-1]]))
        return self._search("nearest", unit(sums), lone_terms(len(queries)), excluded, n)

    def analogy_each(self, queries: Sequence[Query], n: int, method: Method) -> list[list[Neighbor]]:
        """Answer many `analogy` queries in one pass over the matrix, in which equal vectors count once."""
        QuerySettings(n=n, method=method)
        numbers: dict[bytes, int] = {}
        terms = [[numbers.setdefault(vector.tobytes(), len(numbers)) for vector in query.vectors] for query in queries]
        probes = unit(np.frombuffer(b"".join(numbers), np.float32).reshape(-1, self.size))
        excluded = np.array([query.rows for query in queries])
        return self._search(method, probes, np.array(terms), excluded, n)

    def _search(self, method: str, probes: Floats, terms: Longs, excluded: Longs, n: int) -> list[list[Neighbor]]:
        """Rows that are still in their file are searched there once. For more, loading them pays."""
        if self._n_searches:
            self.load_rows()
        self._n_searches += 1
        return self._neighbors(*search(self.candidates, method, probes, terms, excluded, n))

    def _neighbors(self, scores: Floats, rows: Longs) -> list[list[Neighbor]]:
        return [
            [Neighbor(self.words[row], score) for row, score in zip(*answers, strict=True) if row != NO_ROW]
            for answers in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    def nearest_all(
        self, n: int = QuerySettings.n, progress: Progress = SILENT
    ) -> Iterator[tuple[str, list[Neighbor]]]:
        """Yield each word but `</s>` with its nearest words, in order."""
        from w2v.vectors.all_neighbors import all_neighbors

        QuerySettings(n=n)
        self.load_rows()
        for rows, scores, best in all_neighbors(self.candidates, n, progress):
            answers = zip(self.words[rows.start : rows.stop], self._neighbors(scores, best), strict=True)
            yield from (pair for pair in answers if pair[0] != END_OF_LINE)

    @cached_property
    def predictor(self) -> "Predictor":
        from w2v.vectors.prediction import Predictor

        return Predictor(self.name, self.settings, self.tensors, self.candidates.groups)

    @property
    def can_predict(self) -> bool:
        return "output" in self.tensors or ("tree" in self.tensors and len(self.tensors["tree"]) == len(self) - 1)

    def predict(self, words: str | Iterable[str], n: int = QuerySettings.n) -> list[Neighbor]:
        """Give the likeliest words around these, with their probabilities among all other words."""
        _ = self.predictor  # whose absence matters more than a word's
        return self.predict_each([self.prediction_query(as_words(words))], n)[0]

    def prediction_query(self, words: Sequence[str]) -> Query:
        """Only trained subwords give an unseen word an input vector, which is what predicts."""
        for word in [] if self.settings.get("subwords") else words:
            if self.find(word) == NO_ROW:
                raise UnknownWordError(word, self.lookup.suggestions(word))
        return self.query(words)

    def predict_each(self, queries: Sequence[Query], n: int) -> list[list[Neighbor]]:
        """Answer many `predict` queries at once."""
        QuerySettings(n=n)
        excluded = own_rows(queries)
        hidden = np.array([self.predictor.hidden(self._inputs(query)) for query in queries])
        return self._neighbors(*self.predictor.likeliest(hidden, excluded, n))

    def _inputs(self, query: Query) -> Floats:
        """Give the input vectors of a query's words."""
        return query.vectors

    @cached_property
    def embedder(self) -> "Embedder":
        from w2v.vectors.sentences import Embedder

        return Embedder(self, self.lookup.exact(END_OF_LINE))

    def embed(self, texts: str | Iterable[str] | Iterable[Iterable[str]]) -> Floats:
        """Give a string's unit vector, or a row for each of several strings or lists of tokens."""
        from w2v.vectors.sentences import TextCounts

        vectors = self.embedder.texts(texts, tally := TextCounts())
        tally.warn_of_zeros("the text")
        return vectors[0] if isinstance(texts, str) else vectors

    def aligned_to(self, other: "Vectors", dictionary: "Dictionary | None" = None) -> Self:
        """Rotate into another's space, by shared words, or by pairs of a word and its counterpart there."""
        from w2v.vectors.alignment import axes_towards

        return self.transformed(axes_towards(self, other, dictionary))

    def _words_at(self, rows: slice | Longs) -> list[str]:
        return self.words[rows] if isinstance(rows, slice) else [self.words[row] for row in rows.tolist()]

    def subset(self, rows: slice | Longs, matrix: Floats | None = None) -> Self:
        """Keep some rows. `matrix`, if given, takes the place of their vectors."""
        return type(self)(self._words_at(rows), self._rows[rows] if matrix is None else matrix, self.name)

    def transformed(self, axes: Floats) -> Self:
        """Multiply each vector by a matrix whose columns or rows are orthonormal."""
        return type(self)(self.words, self.matrix @ axes, self.name)

    def extended(self, words: list[str], matrix: Floats) -> Self:
        """Add words that were composed, with their vectors."""
        return type(self)(self.words + words, np.vstack([self.matrix, matrix]), self.name)

    def contents(self) -> Contents:
        """Give all that a file could store."""
        return Contents(self.words, self.matrix)

    def save(self, path: StrPath, format: str | None = None, dtype: Dtype = "float32") -> None:
        """Write the vectors, by default in the format that the name suggests."""
        from w2v.formats.saving import save

        save(self.contents(), path, format, dtype)

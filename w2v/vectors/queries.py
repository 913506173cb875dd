"""What goes into a query, and what comes out."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats, Longs, unit
from w2v.errors import UsageError, counted, warn
from w2v.vectors.search import NO_ROW

NAMED_WORDS = 3  # in a warning

Term = str | NDArray[Any] | Sequence[float]  # a word or a vector
Terms = Term | Iterable[Term]


class Neighbor(NamedTuple):
    """One answer to a query."""

    word: str
    score: float


class Query(NamedTuple):
    """The vectors of a query's terms, and the rows that they came from, which are never answers."""

    vectors: Floats
    rows: list[int]  # NO_ROW for a term that was a vector, or a word that was composed
    words: list[str]  # as the vocabulary spells them, and "" for a vector


def as_terms(terms: Any) -> list[Term]:
    """Take a word, a vector, or several of either."""
    listed = [terms] if isinstance(terms, str) else list(terms)
    is_one_vector = bool(listed) and isinstance(listed[0], Real)
    return [np.array(listed)] if is_one_vector else listed


def as_words(words: Any) -> list[str]:
    """Take a word or several, and nothing else."""
    listed = [words] if isinstance(words, str) or not isinstance(words, Iterable) else list(words)
    if others := [word for word in listed if not isinstance(word, str)]:
        raise UsageError(f"a word is a string, not {others[0]!r:.40}; an item that was the number 7 is '7'")
    return listed


def own_rows(queries: Sequence[Query]) -> Longs:
    """Give the rows of each query's words, padded with NO_ROW."""
    if not all(query.rows for query in queries):
        raise UsageError("a query needs a word")
    rows = np.full((len(queries), max(len(query.rows) for query in queries)), NO_ROW)
    for own, query in zip(rows, queries, strict=True):
        own[: len(query.rows)] = query.rows
    return rows


def warn_of_composing(words: list[str]) -> None:
    """Say that these words, which were not trained, got vectors from their n-grams."""
    distinct = list(dict.fromkeys(words))
    named = ", ".join(map(repr, distinct[:NAMED_WORDS])) + ", ..." * (len(distinct) > NAMED_WORDS)
    warn(f"composed {counted(len(distinct), 'unseen word')} from subwords: {named}")


def cosine(query: Query) -> float:
    """Give the cosine of a query's two terms."""
    first, second = unit(query.vectors)
    return float(np.clip(first @ second, -1, 1))

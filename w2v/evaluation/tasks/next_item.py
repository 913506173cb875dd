"""Recommendation: is a history's next item among the model's first ten answers?"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from unicodedata import normalize

import numpy as np

from w2v.arrays import Flags, Longs, slabs
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.statistics import mean, proportion
from w2v.evaluation.tasks.task import ALL, UNKNOWN, Measure, Miss, Rules, Task
from w2v.vectors.search import NO_ROW
from w2v.vectors.vectors import Vectors

TOP = 10
BASELINE = "most popular"
BATCH_ITEMS = 1 << 16  # with each query as long as the longest


def _known(vectors: Vectors, item: str) -> str | None:
    """Give an item as the vocabulary has it. Accents may be written either way."""
    row = vectors.lookup.exact(item)
    row = vectors.lookup.exact(normalize("NFC", item)) if row is None else row
    return None if row is None else vectors.words[row]


class NextItems(Task):
    """Every history counts, and one whose query or next item is unknown is a miss. Items are taken as they are spelt.

    The query is the history's last item, or for a model of baskets all of it.
    """

    task = "next"
    has_own_rules = True

    def __init__(self, lines: Iterable[list[str]]) -> None:
        self.lines = list(lines)

    def __len__(self) -> int:
        return len(self.lines)

    def protocol(self, rules: Rules) -> str:
        return f"top {TOP} by the model's prediction, or by cosine if it has none; exact items, unknown ones missed"

    def _queries(self, vectors: Vectors) -> Iterator[list[str]]:
        start = 0 if vectors.settings.get("window") == "line" else -2
        known = cache(partial(_known, vectors))
        return ([word for item in line[start:-1] if (word := known(item))] for line in self.lines)

    def covered(self, lexicon: Lexicon, rules: Rules) -> Flags:
        queries = zip(self._queries(lexicon.vectors), self.lines, strict=True)
        return np.array([bool(query and _known(lexicon.vectors, line[-1])) for query, line in queries])

    def _answers(self, vectors: Vectors, queries: list[list[str]]) -> Iterator[list[str]]:
        answer = vectors.predict_each if vectors.can_predict else vectors.nearest_each
        for part in slabs(len(queries), max(map(len, queries)), BATCH_ITEMS):
            batch = queries[part]
            answers = iter(answer([vectors.query(query) for query in batch if query], TOP) if any(batch) else [])
            yield from ([word for word, _ in next(answers)] if query else [] for query in batch)

    def _popular(self, vectors: Vectors, queries: list[list[str]]) -> Iterator[list[str]]:
        order = np.arange(len(vectors)) if vectors.counts is None else np.argsort(-vectors.counts, kind="stable")
        rows = order[vectors.candidates.groups[order] != NO_ROW][: TOP + max(map(len, queries))]
        commonest = [vectors.words[row] for row in rows]
        for query in queries:
            asked = set(query)
            yield [item for item in commonest[: TOP + len(query)] if item not in asked][:TOP]

    def _measures(self, section: str, ranks: Longs) -> list[Measure]:
        hits, items = ranks < TOP, np.arange(len(self))
        gains = hits / np.log2(ranks + 2)
        return [Measure(section, "hit_rate", proportion(hits), items), Measure(section, "ndcg", mean(gains, 0), items)]

    def score(self, lexicon: Lexicon, rules: Rules, covered: Flags) -> tuple[list[Measure], Iterable[Miss]]:
        vectors = lexicon.vectors
        queries = list(self._queries(vectors))
        wanted = [_known(vectors, line[-1]) for line in self.lines]

        def ranks(answers: Iterable[list[str]]) -> Longs:
            pairs = zip(wanted, answers, strict=True)
            return np.array([found.index(item) if item in found else TOP for item, found in pairs])

        answers = list(self._answers(vectors, queries))
        own = ranks(answers)
        misses = (
            Miss("", line[-2], line[-1], found[0] if found and item else UNKNOWN)
            for line, item, found, rank in zip(self.lines, wanted, answers, own, strict=True)
            if rank == TOP
        )
        return self._measures(ALL, own) + self._measures(BASELINE, ranks(self._popular(vectors, queries))), misses

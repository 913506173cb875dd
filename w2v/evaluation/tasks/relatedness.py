"""Rated pairs of words: relatedness, and how well a word fits a role of another."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Flags, Floats
from w2v.errors import W2VError
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.statistics import correlation, mean_of_parts
from w2v.evaluation.tasks.task import ALL, UNKNOWN, Measure, Miss, Rules, Task, by_name, counted_items

FAR_OFF = 1 / 3  # of the ranking, for a pair to be listed as missed


class RatedPair(NamedTuple):
    """In a preference set the first word is the head, and the second fills its `role`."""

    first: str
    second: str
    rating: float
    role: str = ""


class Relatedness(Task):
    """The correlation of the pairs' cosines with their ratings. An unknown pair that counts has cosine 0."""

    task = "relatedness"
    metrics: tuple[str, ...] = ("spearman", "pearson")

    def __init__(self, pairs: Iterable[RatedPair]) -> None:
        self.pairs = list(pairs)
        self._ratings = np.array([pair.rating for pair in self.pairs])

    def __len__(self) -> int:
        return len(self.pairs)

    def _side(self, lexicon: Lexicon, texts: list[str]) -> tuple[Floats, Flags]:
        """Give unit vectors, and tell which are known."""
        rows = lexicon.rows(texts)
        return lexicon.units(rows), rows >= 0

    def _firsts(self, lexicon: Lexicon, rules: Rules) -> tuple[Floats, Flags]:
        return self._side(lexicon, [pair.first for pair in self.pairs])

    def _seconds(self, lexicon: Lexicon) -> tuple[Floats, Flags]:
        return self._side(lexicon, [pair.second for pair in self.pairs])

    def covered(self, lexicon: Lexicon, rules: Rules) -> Flags:
        return self._firsts(lexicon, rules)[1] & self._seconds(lexicon)[1]

    def _measure(self, section: str, members: Flags, cosines: Doubles, covered: Flags, rules: Rules) -> list[Measure]:
        items = counted_items(members, covered, rules)
        x, y, places = cosines[items], self._ratings[items], np.flatnonzero(members)
        return [Measure(section, m, correlation(x, y, ranked=m == "spearman"), places) for m in self.metrics]

    def _measures(self, cosines: Doubles, covered: Flags, rules: Rules) -> list[Measure]:
        return self._measure(ALL, np.ones(len(self), bool), cosines, covered, rules)

    def score(self, lexicon: Lexicon, rules: Rules, covered: Flags) -> tuple[list[Measure], Iterable[Miss]]:
        seconds = self._seconds(lexicon)[0]
        cosines = np.einsum("ij,ij->i", self._firsts(lexicon, rules)[0], seconds, dtype=np.float64) * covered
        return self._measures(cosines, covered, rules), self._misses(cosines, covered)

    def _misses(self, cosines: Doubles, covered: Flags) -> Iterator[Miss]:
        ours, theirs = (np.searchsorted(np.sort(side[covered]), side) for side in (cosines, self._ratings))
        for i in np.flatnonzero(~covered | (abs(ours - theirs) > FAR_OFF * covered.sum())):
            first, second, rating, role = self.pairs[i]
            yield Miss(role, f"{first} {second}", f"{rating:g}", f"{cosines[i]:.3f}" if covered[i] else UNKNOWN)


class Preferences(Relatedness):
    """Selectional preference. With prototypes, the head's place is taken by its typical fillers.

    The total is one correlation over all roles if `pooled`, and else the mean of the roles'.
    """

    task = "preference"
    metrics = ("spearman",)

    def __init__(self, pairs: Iterable[RatedPair], *, pooled: bool = True) -> None:
        super().__init__(pairs)
        self._pooled = pooled

    def protocol(self, rules: Rules) -> str:
        return "cosine to a prototype" if rules.prototypes else "plain cosine of the two words, no prototypes"

    def _firsts(self, lexicon: Lexicon, rules: Rules) -> tuple[Floats, Flags]:
        if not rules.prototypes:
            return super()._firsts(lexicon, rules)
        if not all(pair.role for pair in self.pairs):
            raise W2VError(f"{self.name}: prototypes need a role column, or nsubj or dobj in the file's name")
        return rules.prototypes.vectors(lexicon, [(pair.first, pair.role) for pair in self.pairs])

    def _measures(self, cosines: Doubles, covered: Flags, rules: Rules) -> list[Measure]:
        roles = by_name([pair.role for pair in self.pairs])
        (total,) = super()._measures(cosines, covered, rules)
        if len(roles) < 2:
            return [total]
        parts = [self._measure(role, members, cosines, covered, rules)[0] for role, members in roles.items()]
        if not self._pooled:
            estimates = [part.estimate for part in parts if part.estimate]
            total = total._replace(estimate=mean_of_parts(estimates) if estimates else None)
        return [*parts, total]

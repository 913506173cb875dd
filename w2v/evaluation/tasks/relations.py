"""Relational similarity, as SemEval-2012 Task 2 scores it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Flags, Floats, Longs, unit
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.statistics import correlation, mean, proportion
from w2v.evaluation.tasks.task import ALL, UNKNOWN, Measure, Miss, Rules, Task

Pair = tuple[str, str]


class MaxDiff(NamedTuple):
    """Questions of four pairs each, and how often each was chosen least and most illustrative."""

    pairs: Longs
    least: Longs
    most: Longs
    answers: Longs  # to each question

    def ratings(self) -> Doubles:
        """Give the gold ratings: 100 * (chosen most - chosen least) / offered, to one decimal."""
        offered = np.bincount(self.pairs.ravel(), np.repeat(self.answers, 4))
        most, least = (np.bincount(self.pairs.ravel(), votes.ravel()) for votes in (self.most, self.least))
        return np.array([round(rating, 1) for rating in (100 * most / offered - 100 * least / offered).tolist()])

    def hits(self, scores: Doubles) -> Flags:
        """Tell whether the lowest and the highest pair of each question have the most votes as such."""
        offered, questions = scores[self.pairs], np.arange(len(self.pairs))
        guesses = ((self.least, offered.argmin(axis=1)), (self.most, offered.argmax(axis=1)))
        return np.concatenate([votes[questions, guess] == votes.max(axis=1) for votes, guess in guesses])


@dataclass
class Relation:
    """The pairs to rate, and the paradigms that exemplify the relation."""

    name: str
    paradigms: list[Pair]
    pairs: list[Pair]
    ratings: Doubles
    maxdiff: MaxDiff | None
    training: bool


def _offsets(lexicon: Lexicon, pairs: list[Pair]) -> tuple[Floats, Flags]:
    firsts, seconds = (lexicon.rows(side) for side in zip(*pairs, strict=True))
    known = (firsts >= 0) & (seconds >= 0)
    return unit(lexicon.units(seconds) - lexicon.units(firsts))[known], known


class Relations(Task):
    """A pair is rated by the mean cosine of its offset to the paradigms' offsets, or 0 if it is unknown.

    The total is the unweighted mean over the testing relations, or over the training ones if those
    are all there are.
    """

    task = "relation"

    def __init__(self, relations: Iterable[Relation]) -> None:
        self.relations = list(relations)

    def __len__(self) -> int:
        return sum(len(relation.pairs) for relation in self.relations)

    def covered(self, lexicon: Lexicon, rules: Rules) -> Flags:
        return np.concatenate(
            [_offsets(lexicon, r.pairs)[1] & _offsets(lexicon, r.paradigms)[1].any() for r in self.relations]
        )

    def score(self, lexicon: Lexicon, rules: Rules, covered: Flags) -> tuple[list[Measure], Iterable[Miss]]:
        ends = np.cumsum([len(relation.pairs) for relation in self.relations[:-1]], dtype=int)
        parts: dict[str, list[Measure]] = {"training": [], ALL: []}
        has_testing = not all(relation.training for relation in self.relations)
        misses: list[Miss] = []
        for relation, items in zip(self.relations, np.split(np.arange(len(self)), ends), strict=True):
            usable, scores = covered[items], np.zeros(len(items))
            if usable.any():
                offsets, known = _offsets(lexicon, relation.pairs)
                scores[known] = (offsets @ _offsets(lexicon, relation.paradigms)[0].T).mean(axis=1)
                scores *= usable
            parts["training" if relation.training and has_testing else ALL] += measure(relation, scores, items)
            misses += _misses(relation, scores, usable)
        means = [own for section, measures in parts.items() for own in _means(section, measures, covered)]
        return [*parts["training"], *parts[ALL], *means], misses


def measure(relation: Relation, scores: Doubles, items: Longs) -> Iterator[Measure]:
    """Score a system's numbers for one relation's pairs."""
    yield Measure(relation.name, "spearman", correlation(scores, relation.ratings, ranked=True), items)
    if relation.maxdiff:
        yield Measure(relation.name, "maxdiff", proportion(relation.maxdiff.hits(scores)), items)


def _means(section: str, measures: list[Measure], covered: Flags) -> Iterator[Measure]:
    for metric, lowest in (("spearman", -1), ("maxdiff", 0)):
        if parts := [part for part in measures if part.metric == metric]:
            items = np.concatenate([part.items for part in parts])
            estimates = [part.estimate for part in parts if part.estimate]
            scores = np.array([own.score for own in estimates])
            estimate = mean(scores, lowest) if len(estimates) > 1 else next(iter(estimates), None)
            yield Measure(section, metric, estimate if covered[items].any() else None, items)


def _misses(relation: Relation, scores: Doubles, covered: Flags) -> Iterator[Miss]:
    """List the unknown pairs, and the best pair if it is not the one that people rated highest."""
    names = [":".join(pair) for pair in relation.pairs]
    yield from (Miss(relation.name, names[i], f"{relation.ratings[i]:g}", UNKNOWN) for i in np.flatnonzero(~covered))
    if covered.any() and relation.ratings[scores.argmax()] < relation.ratings.max():
        yield Miss(relation.name, "(best pair)", names[relation.ratings.argmax()], names[scores.argmax()])

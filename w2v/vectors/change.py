"""`w2v compare`: how much each word's use differs between two models.

A rare word's vector is noisy, so it moves far whatever it means. A word's *score* is therefore how far
it moved beside its *peers*, the words of about its frequency, in their standard deviations. Two other kinds
of word move far between two runs on one text, and are marked down: those whose vectors stayed short, and
those that took their neighbours along.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Longs, slabs, unit
from w2v.errors import UnknownWordError, W2VError
from w2v.vectors.alignment import MAX_ANCHORS, centred, require_shared, rotation, shared_rows
from w2v.vectors.queries import Neighbor
from w2v.vectors.reducing import principal_axes
from w2v.vectors.search import Candidates, lone_terms, search
from w2v.vectors.vectors import Vectors

PEERS = 300
WORDS_PER_AXIS = 4  # shared ones; with fewer, a rotation could explain any change away
DISTANCE_FLOOR = 0.05  # added before the log is taken, so that small distances count as alike
LEAST_SPREAD = 0.05  # of that log
NOTABLE = 2.5  # a score, of which only the excess is marked down for the neighbours that stayed
NEIGHBORS = 20
SHORT = 0.75  # of the peers' length
FALSE_ALARM = 0.05  # the chance that some word of unchanged text passes `chance`
MAD_TO_DEVIATION = 1.4826  # for a normal distribution


class Change(NamedTuple):
    """A word's score, and if the word was asked for, its nearest words in each model."""

    word: str
    score: float
    old: Sequence[Neighbor] = ()
    new: Sequence[Neighbor] = ()


class Changes(list[Change]):
    """Of the `shared` words, `above_chance` score more than `chance`, which noise alone seldom passes."""

    shared: int
    chance: float
    above_chance: int


def _rarity(vectors: Vectors, rows: Longs) -> Doubles:
    """Give 1 / count, which a vector's noise follows, or failing that the rank."""
    return rows.astype(float) if vectors.counts is None else 1 / np.maximum(vectors.counts[rows], 1).astype(float)


def _distances(old: Floats, new: Floats) -> Doubles:
    """Align centred unit vectors, the commonest first, and give 1 - cosine for each pair."""
    size = min(old.shape[1], new.shape[1], len(old) // WORDS_PER_AXIS)
    old, new = (side if side.shape[1] == size else unit(side @ principal_axes(side, size)) for side in (old, new))
    turned = old @ rotation(old[:MAX_ANCHORS], new[:MAX_ANCHORS])
    return 1 - np.einsum("ij,ij->i", turned, new, dtype=np.float64)


def _among_peers(values: Doubles) -> Doubles:
    """Give the median of the PEERS values around each, which a few real changes cannot sway."""
    width = min(PEERS, len(values))
    starts = np.unique(np.linspace(0, len(values) - width, 4 * len(values) // width).astype(int))
    medians = np.median(np.lib.stride_tricks.sliding_window_view(values, width)[starts], axis=1)
    return np.interp(np.arange(len(values)), starts + width / 2, medians)


def _standardised(values: Doubles) -> Doubles:
    deviations = values - _among_peers(values)
    return deviations / np.maximum(MAD_TO_DEVIATION * _among_peers(np.abs(deviations)), LEAST_SPREAD)


def _firmness(matrix: Floats, rows: Longs) -> Doubles:
    """Give less than 1 for a vector that is short beside its peers', since noise turns that further."""
    mean = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    parts = slabs(len(rows), matrix.shape[1])
    lengths = np.concatenate([np.linalg.norm(matrix[rows[part]] - mean, axis=1) for part in parts], dtype=np.float64)
    return np.minimum(lengths / np.maximum(SHORT * _among_peers(lengths), 1e-30), 1)


def _turnover(old: Floats, new: Floats, places: Longs) -> Doubles:
    """Give the share of these words' neighbours, among the commonest words, that is not the same in both."""
    count, terms = min(NEIGHBORS, len(old) // WORDS_PER_AXIS // 2), lone_terms(len(places))
    pools = [Candidates(side[:MAX_ANCHORS], None, np.arange(len(side))) for side in (old, new)]
    before, after = (
        search(pool, "nearest", side[places], terms, places[:, None], count)[1]
        for pool, side in zip(pools, (old, new), strict=True)
    )
    return 1 - (before[:, :, None] == after[:, None, :]).sum(axis=(1, 2)) / count


def _scores(old: Vectors, new: Vectors) -> tuple[Longs, Doubles]:
    """Give the shared words' rows in the old model, the commonest first, and their scores."""
    ours, theirs = shared_rows(old, new)
    require_shared(len(ours), old, new)
    rarities = [_rarity(old, ours), _rarity(new, theirs)]
    if (old.counts is None) != (new.counts is None):
        rarities = [ours.astype(float), theirs.astype(float)]
    order = np.argsort(rarities[0] + rarities[1], kind="stable")
    ours, theirs = ours[order], theirs[order]
    sides = centred(old.matrix, ours), centred(new.matrix, theirs)
    distances = _distances(*sides) * _firmness(old.matrix, ours) * _firmness(new.matrix, theirs)
    scores = _standardised(np.log(distances + DISTANCE_FLOOR))
    if len(notable := np.flatnonzero(scores > NOTABLE)):
        scores[notable] = NOTABLE + (scores[notable] - NOTABLE) * _turnover(*sides, notable) ** 2
    return ours, scores


def _asked(old: Vectors, new: Vectors, word: str, scores: dict[int, float], count: int) -> Change:
    for vectors in (old, new):
        if vectors.find(word) < 0:
            raise W2VError(f"{vectors.name}: {UnknownWordError(word, vectors.lookup.suggestions(word)).message}")
    if (row := old.find(word)) not in scores:
        raise W2VError(f"{new.name} has no word that is {old.words[row]!r} alone")
    return Change(old.words[row], scores[row], old.nearest(word, count), new.nearest(word, count))


def changes(old: Vectors, new: Vectors, words: Sequence[str], count: int) -> Changes:
    """Give the `count` most changed words, or else these words, each with `count` neighbours in each model."""
    rows, scores = _scores(old, new)
    if words:
        by_row = dict(zip(rows.tolist(), scores.tolist(), strict=True))
        result = Changes(_asked(old, new, word, by_row, count) for word in words)
    else:
        order = np.argsort(-scores, kind="stable")[:count]
        result = Changes(Change(old.words[rows[place]], float(scores[place])) for place in order)
    result.shared, result.chance = len(rows), NormalDist().inv_cdf(1 - FALSE_ALARM / len(rows))
    result.above_chance = int((scores > result.chance).sum())
    return result

"""When the ranks trade their changes to each row.

Training goes in rounds. They start short, while the ranks could still lay out the space differently,
and lengthen with the training done, so their number grows slowly with the corpus.
After a round, the rows that have taken enough *load* are traded: that is the sum of the learning
rate over a row's updates.
"""

import math

import numpy as np

from w2v.arrays import Doubles, Floats, Longs
from w2v.models.word2vec import Word2Vec
from w2v.training.schedule import LAST_RATE

FIRST_ROUND = 1 << 17  # tokens, on all the other ranks
GROWTH = 0.125  # a round's length over the training before it, for one other rank; it falls with their root
LONGEST_ROUND = 1 << 28  # tokens on a rank; a signal may wait for the slowest to end its round
MIN_ROUNDS = 16  # in a whole run
TRADE_LOAD = 2.5  # that a row may take, on all the other ranks, between its trades
SHORT_RUN = 9e7  # tokens; a shorter run is mostly its start, where rows learn from each other, so it trades sooner
EARLY = 2  # that load is divided by this power of the share of training left: early trades matter most
URGENT_PERIOD = 3  # rounds; a row traded more often would swing to and fro if its changes came late
LAST_ROUND = 1.25  # times the usual length, at most, since it takes in what is left of the epoch
TREE_LOAD = 3  # a turn in the tree stays near even odds, where the sigmoid is steep; noise is soon told apart


def loads_per_token(model: Word2Vec) -> dict[str, Doubles]:
    """Give the load that each row of each matrix takes for a token, at the first rate."""
    loads = {name: uses * updates * model.rate for name, (uses, updates) in model.usage.items()}
    loads[model.input_name] *= model.input_gains
    for name, (shares, _) in model.copies.items():
        loads[name][: len(shares)] *= shares
    if model.settings.hs:
        loads["tree"] *= TREE_LOAD
        loads[model.input_name] *= 1 + (TREE_LOAD - 1) * model.mean_turns / model.mean_targets
    return loads


class ExchangePlan:
    """The load that each row has taken on a rank since it was traded. `done` counts epochs.

    Every rank has the same figures, and so picks the same rows. `shares` has each rank's tokens.
    """

    def __init__(self, loads: dict[str, Doubles], block: int, shares: list[int], epochs: int, done: float) -> None:
        total = max(sum(shares), 1)
        # Uneven shares act as fewer even ones: a rank with no text does not count.
        tokens = max(sum(share**2 for share in shares) / total, 1)
        self.ranks = total / tokens
        self._others, self._epochs = max(self.ranks - 1, 1), epochs
        self._trade_load = TRADE_LOAD * min(1, total * epochs / SHORT_RUN)
        self._longest = max(min(epochs / MIN_ROUNDS, LONGEST_ROUND / tokens), block / tokens)
        self._shortest = min(max(FIRST_ROUND / self._others, block) / tokens, self._longest)
        self._loads = {name: load * tokens for name, load in loads.items()}  # in an epoch at the first rate
        self.advance(done)
        self._traded = {name: np.full(len(load), self._clock) for name, load in loads.items()}

    def _length(self, done: float) -> float:
        return min(max(self._shortest, done * GROWTH / math.sqrt(self._others)), self._longest)

    def rounds(self, epoch: int, start: float) -> list[float]:
        """Give the rounds' ends in what is left of an epoch. The last takes in any scrap."""
        ends = []
        while start + LAST_ROUND * (length := self._length(epoch + start)) < 1:
            ends.append(start := start + length)
        return [*ends, 1.0]

    def advance(self, done: float) -> None:
        remaining = max(1 - done / self._epochs, LAST_RATE)
        self._clock = done * (1 + remaining) / 2  # epochs, each weighed by its share of the first rate
        self._step = self._length(done) * remaining  # of the clock, in the next round
        self._bar = self._trade_load / self._others / remaining**EARLY

    def due(self, name: str) -> tuple[Longs, Longs]:
        """Give the rows whose load would pass the bar in the next round: the urgent ones, and the others."""
        loads = self._loads[name]
        rows = np.flatnonzero(loads * (self._clock + self._step - self._traded[name]) >= self._bar)
        urgent = loads[rows] * self._step * URGENT_PERIOD >= self._bar
        return rows[urgent], rows[~urgent]

    def collect(self, name: str, rows: Longs) -> Floats:
        """Give the loads of rows that are being traded, and start them afresh."""
        waited = np.maximum(self._clock - self._traded[name][rows], 0)  # a pause may round down
        self._traded[name][rows] = self._clock
        return (self._loads[name][rows] * waited).astype(np.float32)

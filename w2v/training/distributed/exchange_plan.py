"""How the ranks' copies of a row drift apart: when to trade their changes, and how to combine them.

Training goes in rounds. They start short, while the ranks could still lay out the space differently,
and lengthen with the training done, so their number grows slowly with the corpus.
After a round, the rows that have taken enough *load* are traded: that is the sum of the learning
rate over a row's updates.

Adding the ranks' changes diverges, and averaging them learns too slowly; which is right depends on
the direction. Where the loss is flat, each rank made separate progress, and the changes add. Where
it is steep, each rank ran to the same minimum, and they should be averaged. So the sum is scaled,
along each axis of the loss's curvature, to what one process would have done on all the text.
"""

import math

import numpy as np

from w2v.arrays import Floats, Longs
from w2v.kernels import core
from w2v.models.learner import Learner

FIRST_ROUND = 1 << 17  # tokens, on all the other ranks
GROWTH = 0.125  # a round's length over the training before it, for one other rank; it falls with their root
LONGEST_ROUND = 1 << 28  # tokens on a rank; a signal may wait for the slowest to end its round
MIN_ROUNDS = 16  # in a whole run
TRADE_LOAD = 2.5  # that a row may take, on all the other ranks, between its trades
EARLY = 2  # that load is divided by this power of the share of training left: early trades matter most
URGENT_PERIOD = 3  # rounds; a row traded more often would swing to and fro if its changes came late
AXES = 6  # for each rank: the steepest, which are scaled one by one
SAMPLE = 128  # rows, for each rank, to find them: every rank makes the same error beside a wrong axis
POWER_STEPS = 3


class Drift:
    """The load that each row has taken on a rank since it was traded. `done` counts epochs.

    Every rank has the same figures, and so picks the same rows.
    """

    def __init__(self, learner: Learner, shares: list[int], epochs: int, done: float) -> None:
        total = max(sum(shares), 1)
        # Uneven shares act as fewer even ones: a rank with no text does not count.
        tokens = max(sum(share**2 for share in shares) / total, 1)
        self.ranks = total / tokens
        self._others, self._epochs = max(self.ranks - 1, 1), epochs
        self._longest = max(min(epochs / MIN_ROUNDS, LONGEST_ROUND / tokens), learner.block / tokens)
        self._shortest = min(max(FIRST_ROUND / self._others, learner.block) / tokens, self._longest)
        self._loads = {name: loads * tokens for name, loads in learner.loads.items()}  # in an epoch at the first rate
        self.advance(done)
        self._traded = {name: np.full(len(loads), self._clock) for name, loads in self._loads.items()}

    def _length(self, done: float) -> float:
        return min(max(self._shortest, done * GROWTH / math.sqrt(self._others)), self._longest)

    def rounds(self, epoch: int, start: float) -> list[float]:
        """Give the rounds' ends in what is left of an epoch. The last takes in any scrap."""
        ends = []
        while start + 1.25 * (length := self._length(epoch + start)) < 1:
            ends.append(start := start + length)
        return [*ends, 1.0]

    def advance(self, done: float) -> None:
        remaining = max(1 - done / self._epochs, 1e-4)
        self._clock = done * (1 + remaining) / 2  # epochs, each weighed by its share of the first rate
        self._step = self._length(done) * remaining  # of the clock, in the next round
        self._bar = TRADE_LOAD / self._others / remaining**EARLY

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


class Curvature:
    """The loss's steepest axes, and each matrix's curvature along each of them and then along the rest.

    It holds for one round. The axes turn as the model learns, and changes add up unchecked beside an old axis.
    """

    def __init__(self, learner: Learner, ranks: float) -> None:
        root, multiples = learner.curvature(round(SAMPLE * ranks))
        size = root.shape[1]
        count = min(round(AXES * ranks), size - 1)
        basis = np.random.default_rng(0).standard_normal((size, count), np.float32)
        for _ in range(POWER_STEPS):
            basis = np.linalg.qr(root.T @ (root @ basis))[0]
        seen = root @ basis
        values, turn = np.linalg.eigh(seen.T @ seen)
        rest = (np.vdot(root, root) - values.sum()) / (size - count)
        values = np.maximum(np.append(values, rest), 0)
        self._axes, self._ranks = basis @ turn, ranks
        self._steepness = {name: values * multiple for name, multiple in multiples.items()}

    def scale(self, name: str, sums: Floats, loads: Floats, excess: Floats) -> None:
        """Scale the sum of the ranks' changes to each row. The result is `sums - excess`; both are written."""
        along = sums @ self._axes
        core.take_shares(sums, along, loads, self._steepness[name], self._ranks)
        np.matmul(along, self._axes.T, out=excess)

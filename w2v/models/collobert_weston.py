"""The ranking network of Collobert and Weston (2008)."""

import math
from collections.abc import Iterator

import numpy as np

from w2v.arrays import Floats, Ids, padded
from w2v.corpus.corpus import Corpus
from w2v.kernels import core
from w2v.models.batched import BatchedLearner
from w2v.models.learner import OPERATIONS_PER_NUMBER, Tally
from w2v.models.matrices import require_matrices, uniform_matrix
from w2v.models.sampling import noise_distribution
from w2v.settings import TrainSettings

BATCH = 256  # windows
DENSE_RATE = 0.005  # of the learning rate, for the network, which every window updates
INITIAL_RANGE = 0.1  # of the word vectors
GATHERING_COST = 30  # of a window's vectors, in hidden units
# For w2v/models/staleness.py. They are measured, since a hinge has no curvature to derive them from.
CURVATURE = 0.06
DENSE_CURVATURE = 0.1
ROUNDS = 15_000  # every window moves the whole network, so it bears less delay than rows do


class CollobertWeston(BatchedLearner):
    """A network scores a window above the same window with a random centre word, by a margin of 1.

    score = v . hardtanh(W [e(w1) ... e(wn)] + b), as in Collobert and Weston 2008. Row 0 pads lines.
    The random word is drawn as word2vec's noise is, so that its rarity alone does not give it away.
    """

    untrained_loss = 1.0
    rounds = ROUNDS

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        n_words, hidden, slots = len(corpus.vocabulary), settings.hidden, 2 * settings.radius + 1
        fan_in = slots * padded(settings.size)
        super().__init__(
            corpus,
            settings,
            batch=BATCH,
            operations=OPERATIONS_PER_NUMBER * fan_in * (hidden + GATHERING_COST),
            fixed=True,
        )
        require_matrices(1, n_words, settings, 4 * fan_in * (hidden + 2 * self.batch) * (1 + self.threads))
        random = np.random.default_rng(settings.seed)
        self._inputs = uniform_matrix(n_words, settings.size, INITIAL_RANGE, random)
        weights = uniform_matrix(hidden * slots, settings.size, 1 / math.sqrt(fan_in), random)
        self._weights = weights.reshape(hidden, slots, -1)
        self._bias = random.choice([-1, 1], hidden).astype(np.float32)  # at a bend: a linear unit relates no words
        self._noise = np.cumsum(noise_distribution(corpus.vocabulary.counts))[:-1]
        self._readout = (random.choice([-1, 1], hidden) / math.sqrt(hidden)).astype(np.float32)
        self.tensors = {"input": self._inputs[:, : settings.size], "weights": self._weights[:, :, : settings.size]}
        self.tensors |= {"bias": self._bias, "readout": self._readout}
        self._shares = self.staleness.shares(self.sampler.centres * slots * self.rate * CURVATURE)
        dense_pull = self.sampler.windows_per_token * self.rate * DENSE_RATE * DENSE_CURVATURE
        self._dense_share = float(self.staleness.shares(dense_pull))

    def step(self, windows: Ids, rate: float, random: np.random.Generator) -> Iterator[Tally]:
        impostors = np.searchsorted(self._noise, random.random(len(windows)), "right")
        return self.step_against(windows, impostors.astype(np.int32), rate)

    def step_against(self, windows: Ids, impostors: Ids, rate: float) -> Iterator[Tally]:
        """Take a step with these replacements for the centre words."""
        middle, flat = windows.shape[1] // 2, self._weights.reshape(len(self._bias), -1)
        inputs: Floats = self._inputs.take(windows, axis=0)
        swaps = self._inputs.take(impostors, axis=0) - inputs[:, middle]
        true = inputs.reshape(len(windows), -1) @ flat.T + self._bias
        false = true + swaps @ self._weights[:, middle].T
        contrast = np.clip(true, -1, 1) - np.clip(false, -1, 1)
        losses = np.maximum(1 - contrast @ self._readout, 0)

        wrong = np.flatnonzero(losses)
        raise_true, lower_false = ((abs(sums[wrong]) < 1) * self._readout for sums in (true, false))
        net = raise_true - lower_false
        changes = (net @ flat).reshape(len(wrong), *inputs.shape[1:])
        away = lower_false @ self._weights[:, middle]
        changes[:, middle] += away
        yield Tally(float(losses.sum()), len(windows))

        dense_rate = np.float32(rate * DENSE_RATE * self._dense_share)
        flat += (net.T * dense_rate) @ inputs[wrong].reshape(len(wrong), flat.shape[1])
        self._weights[:, middle] -= (lower_false.T * dense_rate) @ swaps[wrong]
        self._bias += dense_rate * net.sum(axis=0)
        self._readout += dense_rate * contrast[wrong].sum(axis=0)
        core.add_rows(self._inputs, windows[wrong].ravel(), changes.reshape(-1, changes.shape[2]), rate, self._shares)
        core.add_rows(self._inputs, impostors[wrong], away, -rate, self._shares)

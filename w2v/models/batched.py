"""The window models that run as matrix products on BLAS: the exact softmax, and Collobert and Weston's."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from time import perf_counter

import numpy as np

from w2v.arrays import Floats, Ids, aligned_zeros, padded
from w2v.corpus.corpus import Corpus
from w2v.kernels import core
from w2v.models.learner import Learner, Tally, Worker, uniform_matrix
from w2v.models.sampling import WindowSampler, noise_distribution
from w2v.models.staleness import MIN_ROUNDS, Staleness
from w2v.models.word2vec import initial_vectors, require_matrices
from w2v.runtime.machine import blas_threads
from w2v.settings import TrainSettings
from w2v.training.schedule import Job

MIN_BATCH = 64  # windows, as far as many threads may shrink a batch
DENSE_RATE = 0.005  # of the learning rate, for CW's network, which every window updates
# The loss's curvature along a row, for each update of it (see w2v/models/staleness.py).
SOFTMAX_CURVATURE = 8.0  # a softmax's slopes sum to 1 at most, against rows that grow to a squared length of 8
CW_CURVATURE = 0.06  # measured, like the next: a hinge has no curvature to derive them from
CW_DENSE_CURVATURE = 0.1
CW_ROUNDS = 15_000  # every window moves the whole network, so it bears less delay than rows do


class BatchedLearner(Learner):
    """Learns from batches of windows. A window is a row of ids with the centre in the middle, and 0 for none."""

    uses_blas = True
    rounds = MIN_ROUNDS

    def __init__(self, corpus: Corpus, settings: TrainSettings, *, batch: int, operations: float, fixed: bool) -> None:
        self.corpus, self.settings, self.rate = corpus, settings, settings.rate
        self.sampler = WindowSampler(corpus, settings.sample, settings.window, fixed=fixed, look_ahead=True)
        density = self.sampler.windows_per_token
        self.staleness = Staleness.bounded(
            run=len(corpus.ids) * settings.epochs,
            threads=settings.thread_count,
            shortest=min(batch, MIN_BATCH) / density,
            longest=batch / density,
            rounds=self.rounds,
        )
        self.threads, self.batch = self.staleness.threads, round(self.staleness.interval * density)
        self.block, self.blocks_per_job = self.sampler.size_jobs(operations, self.threads)

    @abstractmethod
    def step(self, windows: Ids, rate: float, random: np.random.Generator) -> Iterator[Tally]:
        """Take one step on the summed loss of a batch, yielding between finding the changes and applying them."""

    def worker(self) -> Worker:
        return _BatchWorker(self)


class _BatchWorker(Worker):
    def __init__(self, model: BatchedLearner) -> None:
        self._model, self._planner = model, model.sampler.planner()

    def train(self, job: Job) -> Iterator[Tally]:
        model = self._model
        offsets = np.arange(-model.settings.window, model.settings.window + 1)
        for start, remaining in zip(job.starts.tolist(), job.remaining.tolist(), strict=True):
            words, plan = self._planner.draw(start, job.seed)
            random = np.random.default_rng([job.seed, start])
            for first in range(0, len(plan), model.batch):
                centres, firsts, sizes = plan[first : first + model.batch].T[:, :, None]
                places = centres + offsets
                windows = words.take(places, mode="clip") * ((places >= firsts) & (places <= firsts + sizes))
                yield from model.step(windows, model.rate * remaining, random)


class Softmax(BatchedLearner):
    """Skip-gram or CBOW with p(c | w) proportional to exp(v_c . v_w), over every word but `</s>`."""

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        n_words = len(corpus.vocabulary)
        batch = int(np.clip(n_words // 8, 4, 64))
        super().__init__(corpus, settings, batch=batch, operations=6 * n_words * padded(settings.size), fixed=False)
        require_matrices(2 + self.threads, n_words, settings, 4 * n_words * self.batch * self.threads)
        self._inputs = initial_vectors(n_words, settings.size, settings)
        self._outputs = aligned_zeros(n_words, settings.size)
        self.tensors = {"input": self._inputs[:, : settings.size], "output": self._outputs[:, : settings.size]}
        self.untrained_loss = math.log(n_words + 1)
        pulls, context = self.sampler.centres * self.rate * SOFTMAX_CURVATURE, self.sampler.mean_context
        self._input_shares = self.staleness.shares(pulls * context)
        self._output_shares = self.staleness.shares(pulls[1:] * (context if settings.model == "skipgram" else 1))

    def expected_seconds(self) -> float:
        """Time a few steps that change nothing, and scale up to the whole run."""
        windows, times = np.ones((self.batch, 2 * self.settings.window + 1), np.int32), []
        with blas_threads(1):
            for _ in range(3):
                started = perf_counter()
                Tally.total(self.step(windows, 0.0, np.random.default_rng(0)))
                times.append(perf_counter() - started)
        n_windows = self.sampler.windows_per_token * len(self.corpus.ids) * self.settings.epochs
        return min(times) * n_windows / self.batch / self.threads

    def step(self, windows: Ids, rate: float, random: np.random.Generator) -> Iterator[Tally]:
        middle = windows.shape[1] // 2
        centres, contexts = windows[:, middle : middle + 1], np.delete(windows, middle, axis=1)
        sources, targets = (centres, contexts) if self.settings.model == "skipgram" else (contexts, centres)
        source_of, target_of = np.nonzero(sources)[0], np.nonzero(targets)[0]
        source_ids, target_ids = sources[sources > 0], targets[targets > 0] - 1
        n_sources, n_targets = (np.count_nonzero(ids, axis=1).astype(np.float32)[:, None] for ids in (sources, targets))
        hidden = (self._inputs[sources] * (sources > 0)[:, :, None]).sum(axis=1) / n_sources

        outputs = self._outputs[1:]
        slopes = hidden @ outputs.T
        slopes -= slopes.max(axis=1, keepdims=True)
        loss = -slopes[target_of, target_ids].sum(dtype=np.float64)
        np.exp(np.maximum(slopes, -40, out=slopes), out=slopes)
        masses = slopes.sum(axis=1, keepdims=True)
        loss += (n_targets * np.log(masses)).sum(dtype=np.float64)
        slopes *= -n_targets / masses
        np.add.at(slopes, (target_of, target_ids), 1)

        errors = slopes @ outputs
        yield Tally(float(loss), len(target_ids))

        slopes *= self._output_shares
        outputs += slopes.T @ (hidden * np.float32(rate))
        # CBOW gives each word of the context the whole error.
        core.add_rows(self._inputs, source_ids, errors[source_of], rate, self._input_shares)


class CollobertWeston(BatchedLearner):
    """A network scores a window above the same window with a random centre word, by a margin of 1.

    score = v . hardtanh(W [e(w1) ... e(wn)] + b), as in Collobert and Weston 2008. Row 0 pads lines.
    The random word is drawn as word2vec's noise is, so that its rarity alone does not give it away.
    """

    untrained_loss = 1.0
    rounds = CW_ROUNDS

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        n_words, hidden, slots = len(corpus.vocabulary), settings.hidden, 2 * settings.window + 1
        fan_in = slots * padded(settings.size)
        super().__init__(corpus, settings, batch=256, operations=6 * fan_in * (hidden + 30), fixed=True)
        require_matrices(1, n_words, settings, 4 * fan_in * (hidden + 2 * self.batch) * (1 + self.threads))
        random = np.random.default_rng(settings.seed)
        self._inputs = uniform_matrix(n_words, settings.size, 0.1, random)
        self._weights = uniform_matrix(hidden * slots, settings.size, 1 / math.sqrt(fan_in), random).reshape(
            hidden, slots, -1
        )
        self._bias = random.choice([-1, 1], hidden).astype(np.float32)  # at a bend: a linear unit relates no words
        self._noise = np.cumsum(noise_distribution(corpus.vocabulary.counts))[:-1]
        self._readout = (random.choice([-1, 1], hidden) / math.sqrt(hidden)).astype(np.float32)
        self.tensors = {"input": self._inputs[:, : settings.size], "weights": self._weights[:, :, : settings.size]}
        self.tensors |= {"bias": self._bias, "readout": self._readout}
        self._shares = self.staleness.shares(self.sampler.centres * slots * self.rate * CW_CURVATURE)
        dense_pull = self.sampler.windows_per_token * self.rate * DENSE_RATE * CW_DENSE_CURVATURE
        self._dense_share = float(self.staleness.shares(dense_pull))

    def step(self, windows: Ids, rate: float, random: np.random.Generator) -> Iterator[Tally]:
        return self.step_against(
            windows, np.searchsorted(self._noise, random.random(len(windows)), "right").astype(np.int32), rate
        )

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

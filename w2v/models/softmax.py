"""Skip-gram and CBOW with the exact softmax, which negative sampling and the tree approximate."""

import math
from collections.abc import Iterator
from datetime import timedelta
from time import perf_counter

import numpy as np

from w2v.arrays import Ids, aligned_zeros, padded
from w2v.corpus.corpus import Corpus
from w2v.kernels import core
from w2v.models.batched import BatchedLearner
from w2v.models.learner import OPERATIONS_PER_NUMBER, Tally
from w2v.models.matrices import initial_vectors, require_matrices
from w2v.runtime.threads import blas_threads
from w2v.settings import TrainSettings

# For w2v/models/staleness.py: a softmax's slopes sum to 1 at most, against rows that grow to a squared length of 8.
CURVATURE = 8.0
LOWEST_SCORE = -40  # below the top one; lower would give subnormal floats, which are slow


class Softmax(BatchedLearner):
    """Skip-gram or CBOW with p(c | w) proportional to exp(v_c . v_w), over every word but `</s>`."""

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        n_words = len(corpus.vocabulary)
        batch = int(np.clip(n_words // 8, 4, 64))  # a batch's steps add up, so a small vocabulary needs small ones
        super().__init__(
            corpus,
            settings,
            batch=batch,
            operations=OPERATIONS_PER_NUMBER * n_words * padded(settings.size),
            fixed=False,
        )
        require_matrices(2 + self.threads, n_words, settings, 4 * n_words * self.batch * self.threads)
        self._inputs = initial_vectors(n_words, settings.size, settings)
        self._outputs = aligned_zeros(n_words, settings.size)
        self.tensors = {"input": self._inputs[:, : settings.size], "output": self._outputs[:, : settings.size]}
        self.untrained_loss = math.log(n_words + 1)
        pulls, context = self.sampler.centres * self.rate * CURVATURE, self.sampler.mean_context
        self._input_shares = self.staleness.shares(pulls * context)
        self._output_shares = self.staleness.shares(pulls[1:] * (context if settings.model == "skipgram" else 1))
        duration = timedelta(seconds=max(1, round(self._expected_seconds())))
        settings.listener.note(f"The exact softmax will take about {duration} (--max-vocab shortens it)")

    def _expected_seconds(self) -> float:
        """Time a few steps that change nothing, and scale up to the whole run."""
        windows, times = np.ones((self.batch, 2 * self.settings.radius + 1), np.int32), []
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
        np.exp(np.maximum(slopes, LOWEST_SCORE, out=slopes), out=slopes)
        masses = slopes.sum(axis=1, keepdims=True)
        loss += (n_targets * np.log(masses)).sum(dtype=np.float64)
        slopes *= -n_targets / masses  # the loss falls along (observed counts - expected counts)
        np.add.at(slopes, (target_of, target_ids), 1)

        errors = slopes @ outputs
        yield Tally(float(loss), len(target_ids))

        slopes *= self._output_shares
        outputs += slopes.T @ (hidden * np.float32(rate))
        # CBOW gives each word of the context the whole error.
        core.add_rows(self._inputs, source_ids, errors[source_of], rate, self._input_shares)

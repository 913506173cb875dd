"""The distributions that word2vec draws from: subsampling, windows and noise."""

import numpy as np

from w2v.arrays import Doubles, Longs
from w2v.corpus.corpus import Corpus
from w2v.kernels import core

BLOCK = 2048  # tokens: the unit of shuffling and of the learning rate
JOB_OPERATIONS = 2e9  # about 20 ms of a core


def keep_probabilities(counts: Longs, sample: float) -> Doubles:
    """Give each word's chance to survive subsampling, min(1, sqrt(t / f) + t / f). `</s>` has none."""
    ratio = sample * float(counts.sum()) / np.maximum(counts, 1)
    keep = np.minimum(np.sqrt(ratio) + ratio, 1) if sample else np.ones(len(counts))
    keep[0] = 0
    return keep


def noise_distribution(counts: Longs) -> Doubles:
    """Give each word's chance to be drawn as noise, which follows count ** 0.75. `</s>` has none."""
    weights = counts**0.75
    weights[0] = 0
    return weights / weights.sum()


class WindowSampler:
    """Makes each thread's planner of windows, and says what to expect of it."""

    def __init__(self, corpus: Corpus, sample: float, radius: int, *, fixed: bool, look_ahead: bool) -> None:
        self._ids, counts = corpus.ids, corpus.vocabulary.counts
        keep = keep_probabilities(counts, sample)
        self.centres = counts * keep / counts.sum()  # for each word, the windows around it per token
        self._keep = np.round(keep[: np.flatnonzero(keep < 1)[-1] + 2] * 2**31).astype(np.uint32)
        self._shape = (radius, radius if fixed else 1, look_ahead)
        line = self.centres.sum() * counts.sum() / max(counts[0], 1)
        self.mean_context = max(1.0, min((radius + self._shape[1]) / 2 * (1 + look_ahead), line - 1))
        # A small corpus gets small blocks, so that it is shuffled and its rate falls smoothly.
        self.block = int(np.clip(counts.sum() // 64, 64, BLOCK))

    def planner(self) -> core.Windows:
        return core.Windows(self._ids.descriptor, len(self._ids), self.block, self._keep, *self._shape)

    def blocks_per_job(self, operations_per_window: float, threads: int) -> int:
        """Size the jobs so that Python's share is small, signals are seen soon, and all threads get some."""
        by_time = JOB_OPERATIONS / (self.block * (operations_per_window + 3000))
        return max(1, int(min(by_time, len(self._ids) / self.block / (8 * threads))))

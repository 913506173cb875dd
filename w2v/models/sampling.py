"""The distributions that word2vec draws from: subsampling, windows and noise."""

import numpy as np

from w2v.arrays import Doubles, Longs
from w2v.corpus.corpus import Corpus
from w2v.kernels import core

BLOCK = 2048  # tokens: the unit of shuffling and of the learning rate
MARGIN = 16  # tokens read on each side of a block, for each word of the window, as subsampling drops some
JOB_OPERATIONS = 2e9  # about 20 ms of a core


def keep_probabilities(counts: Longs, sample: float) -> Doubles:
    """Give each word's chance to survive subsampling, min(1, sqrt(t / f) + t / f). `</s>` has none."""
    ratio = sample * float(counts.sum()) / np.maximum(counts, 1)
    keep = np.minimum(np.sqrt(ratio) + ratio, 1) if sample else np.ones(len(counts))
    keep[0] = 0
    return keep


def fit_sample(counts: Longs, sample: float) -> float:
    """Raise a default --sample for a small vocabulary, so that a word as common as the average is never thinned."""
    return max(sample, 1 / int(np.count_nonzero(counts[1:])))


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
        self.windows_per_token = float(self.centres.sum())
        self._keep = np.round(keep[: np.flatnonzero(keep < 1)[-1] + 2] * 2**31).astype(np.uint32)
        self._shape = (radius, radius if fixed else 1, look_ahead)
        self.margin = MARGIN * radius
        if self.margin > BLOCK // 4:  # a huge window is the usual way to say "the whole line"
            self.margin = min(self.margin, corpus.ids.longest_line())
        line = self.windows_per_token * counts.sum() / max(counts[0], 1)
        self.mean_context = max(1.0, min((radius + self._shape[1]) / 2 * (1 + look_ahead), line - 1))
        # A small corpus gets small blocks, so that it is shuffled and its rate falls smoothly.
        self.block = int(np.clip(counts.sum() // 64, 64, BLOCK))

    def planner(self) -> core.Windows:
        return core.Windows(self._ids.descriptor, len(self._ids), self.block, self._keep, *self._shape, self.margin)

    def size_jobs(self, operations_per_window: float, threads: int) -> tuple[int, int]:
        """Settle the block, and give it with the blocks in a job.

        Python's share of the time should be small, signals seen soon, and all threads given some work.
        """
        tokens = JOB_OPERATIONS / (operations_per_window + 3000)
        self.block = max(16, min(self.block, int(10 * tokens)))
        return self.block, max(1, int(min(tokens, len(self._ids) / (8 * threads)) / self.block))

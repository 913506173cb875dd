"""The order in which the blocks of a corpus are trained."""

import numpy as np

from w2v.models.learner import Job

LAST_RATE = 1e-4  # of the first, as in the C tool
MAX_SHUFFLED = 1 << 16  # a longer corpus is shuffled in runs of blocks, which suits a disk too


class Schedule:
    """Every block once an epoch, in a new order each time. A block's turn is its place in that order."""

    def __init__(self, length: int, block: int, blocks_per_job: int, epochs: int, seed: list[int]) -> None:
        self.length, self.epochs = length, epochs
        self._block, self._blocks_per_job, self._seed = block, blocks_per_job, seed
        self.n_blocks = -(-length // block)
        self._run = self.n_blocks // MAX_SHUFFLED + 1
        self.n_jobs = -(-self.n_blocks // blocks_per_job)
        self._epoch = -1

    def _shuffle(self, epoch: int) -> None:
        random = np.random.default_rng([*self._seed, epoch])
        self._order = np.append(random.permutation(self.n_blocks // self._run), self.n_blocks // self._run)
        self._epoch, self._epoch_seed = epoch, int(random.integers(2**63))

    def job(self, epoch: int, first: int, most: int) -> Job:
        """Make the job that starts at a turn. It is cut short if it would have more than `most` blocks."""
        if epoch != self._epoch:
            self._shuffle(epoch)
        turns = np.arange(first, min(first + min(self._blocks_per_job, most), self.n_blocks))
        starts = (self._order[turns // self._run] * self._run + turns % self._run) * self._block
        remaining = np.maximum(1 - (epoch + turns / self.n_blocks) / self.epochs, LAST_RATE)
        words = int(np.minimum(self.length - starts, self._block).sum())
        number = first // self._blocks_per_job
        return Job(starts, remaining.astype(np.float32), self._epoch_seed, words, number, self.n_jobs)

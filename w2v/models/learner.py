"""What the training loop asks of a model that learns by gradient descent."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, aligned_zeros, slabs
from w2v.corpus.corpus import Corpus
from w2v.training.schedule import Job


class Tally(NamedTuple):
    """A summed loss, and the number of predictions that it covers."""

    loss: float = 0.0
    predictions: int = 0

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        loss, predictions = 0.0, 0
        for tally in tallies:
            loss += tally.loss
            predictions += tally.predictions
        return cls(loss, predictions)


class Worker(ABC):
    """One thread's share of a model: scratch space and random state."""

    @abstractmethod
    def train(self, job: Job) -> Iterator[Tally]:
        """Update the shared weights, without locks. The result must not depend on earlier jobs.

        Each tally ends a turn. A thread runs straight on; in lockstep the other workers go next. So a
        worker must yield between finding changes and applying them, or lockstep would hide that delay.
        """


class Learner(ABC):
    """A model in training.

    `tensors` holds views of all its state, which is what a checkpoint saves and restores; "input" is
    the word vectors. `loads` says, for those that ranks exchange, how far each row moves for a token.
    """

    corpus: Corpus
    tensors: dict[str, NDArray[Any]]
    loads: dict[str, Doubles]
    threads: int  # that can train it without harm; no more than were asked for
    block: int  # tokens
    blocks_per_job: int
    rate: float
    untrained_loss: float  # for a prediction; a multiple of it means divergence
    uses_blas = False

    @abstractmethod
    def worker(self) -> Worker:
        """Make the state for one more thread."""

    def curvature(self, sample: int) -> tuple[Floats, dict[str, float]]:
        """Estimate the loss's second derivative along a row, for a unit of load, as `root.T @ root`.

        Give the root, from so many rows of each tensor, and the derivative's multiple for each tensor.
        """
        raise NotImplementedError

    def review(self) -> dict[str, Any]:
        """Measure the model after an epoch, changing nothing. The result joins the epoch's record."""
        return {}

    def conclude(self, record: dict[str, Any]) -> bool:
        """Act on an epoch's record, quickly, and tell whether to go on."""
        return True

    def note_time(self, seconds: float) -> bool:
        """Take the time trained so far, and tell whether there is more."""
        return True


def uniform_matrix(rows: int, size: int, bound: float, random: np.random.Generator) -> Floats:
    """Make an aligned matrix of numbers between -bound and bound, with zeros for padding."""
    matrix = aligned_zeros(rows, size)
    for part in slabs(rows, size, 1 << 16):
        values = random.random((part.stop - part.start, size), np.float32)
        values -= 0.5
        np.multiply(values, 2 * bound, out=matrix[part, :size])
    return matrix

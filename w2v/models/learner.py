"""What the training loop asks of a model that learns by gradient descent."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numpy.typing import NDArray

from w2v.arrays import Floats, Longs
from w2v.corpus.corpus import Corpus
from w2v.subwords.composing import Subwords

OPERATIONS_PER_NUMBER = 6  # a multiplication and an addition each for the score and for the two gradients


class Job(NamedTuple):
    """Blocks for one thread to train: where each starts, and the share of all training left before it."""

    starts: Longs
    remaining: Floats
    seed: int
    words: int
    number: int  # among the epoch's `n_jobs`
    n_jobs: int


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

    `tensors` holds views of all its state, which is what a checkpoint saves and restores.
    """

    corpus: Corpus
    tensors: dict[str, NDArray[Any]]
    threads: int  # that can train it without harm; no more than were asked for
    block: int  # tokens
    blocks_per_job: int
    rate: float
    untrained_loss: float  # for a prediction; a multiple of it means divergence
    uses_blas = False
    input_name = "input"  # of the tensor that the word vectors are, or are made from

    @abstractmethod
    def worker(self) -> Worker:
        """Make the state for one more thread."""

    def export(self) -> dict[str, NDArray[Any]]:
        """Give the weights that make the finished model, which a checkpoint stores too. "input" is by word."""
        return self.tensors

    @contextmanager
    def changing_inputs(self, earlier: Subwords | None, scale: float) -> Iterator[Floats]:
        """Give the words' input vectors, to be overwritten. A model of subwords also takes `earlier` ones."""
        yield self.tensors["input"]

    def review(self) -> dict[str, Any]:
        """Measure the model after an epoch, changing nothing. The result joins the epoch's record."""
        return {}

    def conclude(self, record: dict[str, Any]) -> bool:
        """Act on an epoch's record, quickly, and tell whether to go on."""
        return True

    def note_time(self, seconds: float) -> bool:
        """Take the time trained so far, and tell whether there is more."""
        return True

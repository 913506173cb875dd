"""The processes that train one model. Here, a team of one; w2v/training/distributed/exchange.py has the MPI team."""

from collections.abc import Callable
from typing import Self, TypeVar

from w2v.corpus._tokenizer import WordTable
from w2v.models.learner import Learner
from w2v.runtime.machine import cores

T = TypeVar("T")


class Team:
    """Every rank calls the same methods in the same order. Rank 0 leads: it reports and writes."""

    rank = 0
    size = 1
    bytes_sent = 0  # by this rank, in exchanges

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        return None

    def own_cores(self) -> int:
        """Count the cores that are this rank's to use."""
        return cores()

    def gather(self, value: T) -> list[T]:
        """Give every rank every rank's value."""
        return [value]

    def from_leader(self, work: Callable[[], T]) -> T:
        """Have the leader do some work while the others wait, and give all its result."""
        return self.gather(work() if self.leads else None)[0]  # type: ignore[return-value]

    def merge_counts(self, table: WordTable) -> WordTable:
        """Give the leader the table that one process reading the whole corpus would have."""
        return table

    def join(self, learner: Learner, shares: list[int], epochs: int, done: float) -> None:
        """Start from the leader's weights, and plan the rounds. `shares` counts tokens, and `done` epochs."""

    def rounds(self, epoch: int, start: float) -> list[float]:
        """Give the fractions of an epoch at which its rounds after `start` end."""
        return [1.0]

    def exchange(self, done: float, resume: Callable[[], None]) -> None:
        """After a round, trade the rows that cannot wait, call `resume`, and trade the others that are due."""

    def settle(self, done: float) -> None:
        """Trade all changes, while the threads rest, so that every rank has the same weights."""

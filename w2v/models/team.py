"""The processes that train one model. Here, a team of one; w2v/models/cluster.py has the MPI team."""

from collections.abc import Callable
from typing import Self, TypeVar

from w2v.corpus._tokenizer import WordTable
from w2v.models.learner import Learner

T = TypeVar("T")


class Team:
    """Every rank calls the same methods in the same order. Rank 0 leads: it reports and writes."""

    rank = 0
    size = 1
    rounds = 1  # exchanges in an epoch
    bytes_sent = 0  # by this rank, in exchanges

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        return None

    def gather(self, value: T) -> list[T]:
        """Give every rank every rank's value."""
        return [value]

    def from_leader(self, work: Callable[[], T]) -> T:
        """Have the leader do some work while the others wait, and give all its result."""
        return self.gather(work() if self.leads else None)[0]  # type: ignore[return-value]

    def merge_counts(self, table: WordTable) -> WordTable:
        """Give the leader the table that one process reading the whole corpus would have."""
        return table

    def join(self, learner: Learner, epochs: int) -> None:
        """Start from the leader's weights, and plan the rounds."""

    def prepare(self, round_number: int, remaining: float) -> None:
        """Trade the changes to the rows that cannot wait, before a round at this share of the first rate."""

    def exchange(self, round_number: int) -> None:
        """Trade the changes to the other rows that are due, while the threads train."""

    def settle(self) -> None:
        """Trade all changes, while the threads rest, so that every rank has the same weights."""

"""W2V_LOCKSTEP=1: what a run would learn if every worker had a core of its own, shown on one core.

Many threads on few cores show nothing, since each trains for a whole time slice while the rest sleep.
Here the workers take one turn each, in order, so every one has changes in hand that the others cannot
see. The jobs, the copies and the merges are those of a real run.
"""

from collections.abc import Iterator
from time import perf_counter
from typing import Self

import numpy as np

from w2v.models.learner import Tally, Worker
from w2v.training.worker_pool import WorkerPool


class LockstepPool(WorkerPool):
    """A pool with no threads: its workers take their turns while the caller waits for them."""

    def __enter__(self) -> Self:
        self._turns = [self._turns_of(worker) for worker in self._workers]
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        while not error and self._done < self._allowed:
            self._go_round()

    def reaches(self, place: float, seconds: float) -> bool:
        deadline = perf_counter() + seconds
        while self._done < self._turn(place) and perf_counter() < deadline:
            self._go_round()
        return self._done >= self._turn(place)

    def _go_round(self) -> None:
        with np.errstate(all="ignore"):  # `check` reports divergence
            for turns in self._turns:
                next(turns)

    def _turns_of(self, worker: Worker) -> Iterator[None]:
        while True:
            while self._taken >= self._allowed:
                yield
            job, tallies = self._next_job(), []
            for tally in worker.train(job):
                tallies.append(tally)
                yield
            self._record(job, Tally.total(tallies))

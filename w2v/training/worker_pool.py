"""The threads of one process, as they work through an epoch's jobs."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

import numpy as np

from w2v.models.learner import Job, Tally, Worker
from w2v.training.schedule import Schedule


class WorkerPool:
    """Threads that take jobs in order, as far as they are allowed. Places are fractions of the epoch.

    `check` sees each job's tally, and may raise. Leaving the block waits for the jobs that are allowed.
    """

    def __init__(
        self, workers: Sequence[Worker], schedule: Schedule, epoch: int, start: float, check: Callable[[Tally], None]
    ) -> None:
        self._workers, self._schedule, self._epoch, self._check = workers, schedule, epoch, check
        # Counts of blocks: handed to threads, finished, that may be handed out, and that `reaches` waits for.
        self._taken = self._done = self._allowed = self._awaited = self._turn(start)
        self._limit, self._end = start, schedule.n_blocks
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        self.sums = np.zeros(3)  # of the loss, the predictions and the words

    def _turn(self, place: float) -> int:
        return round(place * self._schedule.n_blocks)

    def __enter__(self) -> Self:
        self._pool = ThreadPoolExecutor(len(self._workers) or 1)
        with ExitStack() as undo:  # if a thread cannot start, the others must not wait for ever
            undo.push(self)
            for worker in self._workers:
                self._pool.submit(self._work, worker)
            undo.pop_all()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._changed:
            self._end = min(self._end, self._taken if error else self._allowed)
            self._changed.notify_all()
        self._pool.shutdown()
        if self._error and not error:
            raise self._error

    def allow(self, place: float) -> None:
        with self._changed:
            self._allowed, self._limit = self._turn(place), place
            self._changed.notify_all()

    def hold(self) -> float:
        """Allow no more jobs, and give a place that takes in those already begun."""
        with self._changed:
            self._allowed = self._taken
            return min(self._taken / max(self._schedule.n_blocks, 1), self._limit)  # which a long block may overshoot

    def reaches(self, place: float, seconds: float) -> bool:
        """Wait at most so long for that much of the epoch to be done, and tell whether it is."""
        with self._changed:
            self._awaited = self._turn(place)
            reached = self._changed.wait_for(lambda: self._done >= self._awaited or self._error is not None, seconds)
        if self._error:
            raise self._error
        return reached

    def _take_job(self) -> Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._taken < self._allowed or self._taken >= self._end)
            return self._next_job() if self._taken < self._end else None

    def _next_job(self) -> Job:
        most = self._allowed - self._taken
        if self._allowed < self._schedule.n_blocks:  # jobs shrink, so that all threads arrive together
            most = math.ceil(most / (2 * len(self._workers)))
        job = self._schedule.job(self._epoch, self._taken, most)
        self._taken += len(job.starts)
        return job

    def _record(self, job: Job, tally: Tally) -> None:
        self._check(tally)
        with self._changed:
            self.sums = np.add(self.sums, (*tally, job.words))
            self._done += len(job.starts)
            if self._done - len(job.starts) < self._awaited <= self._done:
                self._changed.notify_all()

    def _work(self, worker: Worker) -> None:
        try:
            while job := self._take_job():
                with np.errstate(all="ignore"):  # `check` reports divergence
                    tally = Tally.total(worker.train(job))
                self._record(job, tally)
        except BaseException as error:
            with self._changed:
                self._error, self._end = self._error or error, self._taken
                self._changed.notify_all()

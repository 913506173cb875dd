"""The ranks of an MPI job, and the few ways in which they talk."""

import ctypes
import math
import os
import pickle
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import slabs
from w2v.corpus._tokenizer import WordTable
from w2v.errors import W2VError, missing_extra
from w2v.runtime.machine import affinity, cores

T = TypeVar("T")

LEADER = 0
PATIENCE = 0.2  # seconds of waiting for other ranks before sleeping between polls
NAP = 0.001  # seconds
SILENCE = 300  # seconds after which a rank counts as lost
WORDS_AT_A_TIME = 1 << 14
# How launchers tell a process the size of its job: Open MPI's, MPICH's, and Slurm's.
_JOB_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS")

_yield_core = ctypes.CDLL(None).sched_yield  # os.sched_yield keeps the GIL in Python 3.11


class ProcessGroup:
    """Every rank calls the same methods in the same order. The leader reports and writes.

    An exception that leaves the `with` block on any rank aborts them all, when that one exits.
    """

    def __init__(self) -> None:
        try:
            import mpi4py

            mpi4py.rc.thread_level = "funneled"
            from mpi4py import MPI
        except (ImportError, RuntimeError):  # the second is for a missing MPI library
            raise missing_extra("--mpi, besides an MPI library such as `pip install mpich`,", "mpi") from None
        self._mpi: Any = MPI
        self._world = MPI.COMM_WORLD
        self.rank, self.size, self.leads = self._world.rank, self._world.size, self._world.rank == LEADER
        self._longest_wait = math.inf
        variable = next(filter(os.environ.get, _JOB_SIZES), None)
        if self.size == 1 and variable and os.environ[variable] != "1":
            raise W2VError(
                f"--mpi: {variable} is {os.environ[variable]}, but MPI finds this process alone; "
                "use `srun --mpi=pmix` (or pmi2), or the mpirun of the library that mpi4py loads"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None and self.size > 1:
            from mpi4py.run import set_abort_status

            set_abort_status(getattr(error, "status", 1))

    def expect_prompt_answers(self) -> None:
        """Say that from now on only the leader has long work of its own. Over a cut link, MPI would wait for ever."""
        if self.leads:
            self._longest_wait = SILENCE

    def _wait(self, request: Any) -> None:
        """Give the core away between polls, where a blocking call would spin on it."""
        started = time.perf_counter()
        slept = 0.0  # the naps are counted, since the clock runs on while a job is suspended
        while not request.Test():
            if time.perf_counter() - started < PATIENCE:
                _yield_core()
            elif slept < self._longest_wait:
                time.sleep(NAP)
                slept += NAP
            else:
                raise W2VError(
                    f"--mpi: a rank has not answered for {SILENCE} seconds; its node or its link may be down"
                )

    def gather(self, value: T) -> list[T]:
        """Give every rank every rank's value."""
        own = pickle.dumps(value)
        sizes = np.full(self.size, len(own), np.int64)
        self.gather_in_place(sizes)
        everything = np.empty(sizes.sum(), np.uint8)
        self._wait(self._world.Iallgatherv(own, (everything, sizes.tolist())))
        return [pickle.loads(part.data) for part in np.split(everything, np.cumsum(sizes)[:-1])]

    def from_leader(self, work: Callable[[], T]) -> T:
        """Have the leader do some work while the others wait, and give all its result."""
        return self.gather(work() if self.leads else None)[LEADER]  # type: ignore[return-value]

    def gather_in_place(self, array: NDArray[Any]) -> None:
        """Fill each rank's equal part of the array with what that rank has there."""
        self._wait(self._world.Iallgather(self._mpi.IN_PLACE, array))

    def all_to_all(self, sent: NDArray[Any], received: NDArray[Any]) -> None:
        """Send each rank its equal part of an array."""
        self._wait(self._world.Ialltoall(sent, received))

    def broadcast(self, array: NDArray[Any]) -> None:
        """Fill the array with the leader's."""
        self._wait(self._world.Ibcast(array))

    def own_cores(self) -> int:
        """Divide the cores among the ranks that may run on them."""
        host, allowed = self._mpi.Get_processor_name(), affinity()
        sharing = sum(name == host and bool(others & allowed) for name, others in self.gather((host, allowed)))
        return max(1, cores() // sharing)

    def merge_counts(self, table: WordTable) -> None:
        """Add the others' words to the leader's table in rank order, which is the order of their first appearance."""
        if not self.leads:
            for part in slabs(table.size, 1, WORDS_AT_A_TIME):
                self._world.send((table.spell(np.arange(part.start, part.stop)), table.counts[part]), LEADER)
            self._world.send(None, LEADER)
            return
        for rank in range(1, self.size):
            while message := self._world.recv(source=rank):
                words, counts = message
                ids = table.encode(words.replace(b"\n", b"\0"), is_split=True)  # which counts each once
                table.counts[ids] += counts - 1

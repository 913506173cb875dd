"""What the ranks of an MPI job send to each other. exchange_plan.py says which rows, and when."""

import ctypes
import os
import pickle
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from w2v.arrays import Longs, slabs
from w2v.corpus._tokenizer import WordTable
from w2v.errors import W2VError, missing_extra
from w2v.kernels import core
from w2v.models.learner import Learner
from w2v.runtime.machine import affinity, cores, require_memory
from w2v.training.distributed.exchange_plan import Curvature, Drift
from w2v.training.distributed.process_group import Team

T = TypeVar("T")

MESSAGE = 1 << 18  # numbers, from one rank to another
PATIENCE = 0.2  # seconds of waiting for other ranks before sleeping between polls
# How launchers tell a process the size of its job: Open MPI's, MPICH's, and Slurm's.
_JOB_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS")

_yield_core = ctypes.CDLL(None).sched_yield  # os.sched_yield keeps the GIL in Python 3.11


class Cluster(Team):
    """The ranks of MPI's world. An exception on any of them aborts them all when that one exits."""

    def __init__(self) -> None:
        try:
            import mpi4py

            mpi4py.rc.thread_level = "funneled"
            from mpi4py import MPI
        except (ImportError, RuntimeError):  # the second is for a missing MPI library
            raise missing_extra("--mpi, besides an MPI library such as `pip install mpich`,", "mpi") from None
        self._mpi: Any = MPI
        self._world = MPI.COMM_WORLD
        self.rank, self.size = self._world.rank, self._world.size
        variable = next(filter(os.environ.get, _JOB_SIZES), None)
        if self.size == 1 and variable and os.environ[variable] != "1":
            raise W2VError(
                f"--mpi: {variable} is {os.environ[variable]}, but MPI finds this process alone; "
                "use `srun --mpi=pmix` (or pmi2), or the mpirun of the library that mpi4py loads"
            )

    def own_cores(self) -> int:
        """Divide the cores among the ranks that may run on them."""
        host, allowed = self._mpi.Get_processor_name(), affinity()
        sharing = sum(name == host and bool(others & allowed) for name, others in self.gather((host, allowed)))
        return max(1, cores() // sharing)

    def __exit__(self, *exception: object) -> None:
        if exception[1] is not None:
            from mpi4py.run import set_abort_status

            set_abort_status(getattr(exception[1], "status", 1))

    def _wait(self, request: Any) -> None:
        """Give the core away between polls, where a blocking call would spin on it."""
        started = time.perf_counter()
        while not request.Test():
            if time.perf_counter() - started < PATIENCE:
                _yield_core()
            else:
                time.sleep(0.001)

    def gather(self, value: T) -> list[T]:
        own = pickle.dumps(value)
        sizes = np.full(self.size, len(own), np.int64)
        self._wait(self._world.Iallgather(self._mpi.IN_PLACE, sizes))
        everything = np.empty(sizes.sum(), np.uint8)
        self._wait(self._world.Iallgatherv(own, (everything, sizes.tolist())))
        return [pickle.loads(part.data) for part in np.split(everything, np.cumsum(sizes)[:-1])]

    def merge_counts(self, table: WordTable) -> WordTable:
        """Add the ranks' words in rank order, which is the order of their first appearance."""
        if not self.leads:
            for part in slabs(table.size, 1, 1 << 14):
                self._world.send((table.spell(np.arange(part.start, part.stop)), table.counts[part]), 0)
            self._world.send(None, 0)
            return table
        for rank in range(1, self.size):
            for words, counts in iter(lambda: self._world.recv(source=rank), None):  # noqa: B023
                ids = table.encode(words.replace(b"\n", b" "))  # which counts each once
                table.counts[ids] += counts - 1
        return table

    def join(self, learner: Learner, shares: list[int], epochs: int, done: float) -> None:
        self._learner, learner.uses_blas = learner, True
        require_memory(2.2 * sum(tensor.nbytes for tensor in learner.tensors.values()), "a rank of --mpi")
        self._bases = {name: np.array(tensor) for name, tensor in learner.tensors.items()}  # as last agreed
        for name, base in self._bases.items():
            for part in slabs(len(base), base.shape[1], 1 << 24):
                self._wait(self._world.Ibcast(base[part]))
            learner.tensors[name][...] = base
        # The leader's, since another CPU could round a load otherwise, and then pick other rows.
        self._drift = self.from_leader(lambda: Drift(learner, shares, epochs, done))
        size = self._bases["input"].shape[1]
        rows = max(1, MESSAGE // size)
        self._packed = np.zeros((3, self.size * rows, size), np.uint16)
        self._floats = np.empty((2, rows, size), np.float32)

    def rounds(self, epoch: int, start: float) -> list[float]:
        return self._drift.rounds(epoch, start)

    def _advance(self, done: float) -> None:
        self._drift.advance(done)
        self._curvature = Curvature(self._learner, self._drift.ranks)

    def exchange(self, done: float, resume: Callable[[], None]) -> None:
        self._advance(done)
        due = {name: self._drift.due(name) for name in self._bases}
        for name, (urgent, _) in due.items():
            self._trade(name, urgent)
        resume()
        for name, (_, others) in due.items():
            self._trade(name, others)

    def settle(self, done: float) -> None:
        self._advance(done)
        for name, base in self._bases.items():
            self._trade(name, np.arange(len(base)), exactly=True)

    def _trade(self, name: str, due: Longs, *, exactly: bool = False) -> None:
        """Each rank combines everyone's changes to a share of the rows, and all get the results."""
        live, base = self._learner.tensors[name], self._bases[name]
        for part in slabs(len(due), 1, self._packed.shape[1]):
            rows = due[part]
            each = -(-len(rows) // self.size)
            mine = slice(self.rank * each, (self.rank + 1) * each)
            sent, received, agreed = self._packed[:, : self.size * each]
            core.pack_changes(rows, live, base, sent)
            self._wait(self._world.Ialltoall(sent, received))
            loads = self._drift.collect(name, rows)[mine]
            sums, excess = self._floats[:, : len(loads)]
            core.sum_packed(received.reshape(self.size, -1), sums.reshape(-1))
            self._curvature.scale(name, sums, loads, excess)
            core.pack_changes(np.arange(len(loads)), sums, excess, agreed[mine])
            self._wait(self._world.Iallgather(self._mpi.IN_PLACE, agreed))
            core.apply_agreed(rows, live, base, sent, agreed, exactly)
            self.bytes_sent += sent.nbytes

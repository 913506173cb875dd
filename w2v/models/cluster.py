"""Training across MPI ranks: each trains a whole model on its share, and they exchange changes to rows.

A row is exchanged the more often the faster it moves, by its load (see w2v/models/sharing.py).

Adding the ranks' changes diverges, and averaging them learns too slowly; which is right depends on
the direction. Where the loss is flat, each rank made separate progress, and the changes add. Where
it is steep, each rank ran to the same minimum, and they should be averaged. So the sum is scaled,
along each axis of the loss's curvature, to what one process would have done on all the text.
"""

import os
import pickle
import time
from typing import Any, TypeVar

import numpy as np

from w2v.arrays import Floats, slabs
from w2v.corpus._tokenizer import WordTable
from w2v.errors import missing_extra
from w2v.machine import require_memory
from w2v.models.learner import Learner
from w2v.models.team import Team

T = TypeVar("T")

ROUNDS = 28  # in a whole run, times the square of the ranks
MAX_ROUNDS = 5000
ROUND_LOAD = 8  # that a row may take, on all the other ranks, between its exchanges
FEW_RANKS_LOAD = 16  # the same for two ranks, whose changes can overshoot but little
AXES = 16  # the steepest, which are scaled one by one
MESSAGE = 1 << 16  # numbers
PATIENCE = 0.01  # seconds of waiting for other ranks before sleeping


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

    def __exit__(self, *exception: object) -> None:
        if exception[1] is not None and self.size > 1:
            from mpi4py.run import set_abort_status

            set_abort_status(getattr(exception[1], "status", 1))

    def _wait(self, request: Any) -> None:
        """Give the core away between polls, where a blocking call would spin on it."""
        started = time.perf_counter()
        while not request.Test():
            if time.perf_counter() - started < PATIENCE:
                os.sched_yield()
            else:
                time.sleep(PATIENCE / 10)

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
            for part in slabs(table.size, 1, 1 << 20):
                self._world.send((table.spell(np.arange(part.start, part.stop)), table.counts[part]), 0)
            self._world.send(None, 0)
            return table
        for rank in range(1, self.size):
            for words, counts in iter(lambda: self._world.recv(source=rank), None):  # noqa: B023
                ids = table.add(words.split(b"\n")[:-1])
                table.counts[ids] += counts
        return table

    def join(self, learner: Learner, epochs: int) -> None:
        self._learner, learner.uses_blas = learner, True
        require_memory(2.2 * sum(tensor.nbytes for tensor in learner.tensors.values()), "a rank of --mpi")
        self._bases = {name: np.array(tensor) for name, tensor in learner.tensors.items()}  # as last agreed
        for name, base in self._bases.items():
            for part in slabs(len(base), base.shape[1], 1 << 24):
                self._wait(self._world.Ibcast(base[part]))
            learner.tensors[name][...] = base
        tokens = sum(self.gather(len(learner.corpus.ids))) / self.size
        wanted = max(2 * (self.size - 1), min(ROUNDS * self.size**2, MAX_ROUNDS) // epochs)
        self.rounds = max(1, min(wanted, int(tokens) // learner.block))
        # Each row's load on one rank in a round, made to fall from row to row.
        self._loads = {
            name: (np.maximum.accumulate(loads[::-1])[::-1] * tokens / self.rounds).astype(np.float32)
            for name, loads in learner.loads.items()
        }
        self._waited = {name: np.zeros(len(loads), np.float32) for name, loads in self._loads.items()}

    def exchange(self, round_number: int) -> None:
        """In every 2**k-th round, trade the rows that would pass ROUND_LOAD by the next such round."""
        if (period := round_number & -round_number) and self.size > 1:
            least = max(ROUND_LOAD, FEW_RANKS_LOAD / (self.size - 1)) / (2 * period * (self.size - 1))
            self._trade({name: int(np.count_nonzero(loads > least)) for name, loads in self._loads.items()})
        for waited in self._waited.values():
            waited += 1

    def settle(self) -> None:
        self._trade({name: len(base) for name, base in self._bases.items()}, resting=True)

    def _steepest_axes(self, name: str) -> tuple[Floats, Floats]:
        """Give the curvature along each of the steepest axes and then along the others, and those axes."""
        values, axes = np.linalg.eigh(self._learner.curvature(name))
        values, count = np.maximum(values[::-1], 0), min(AXES, len(values) - 1)
        return np.append(values[:count], values[count:].mean()), np.ascontiguousarray(axes[:, ::-1][:, :count])

    def _trade(self, row_counts: dict[str, int], *, resting: bool = False) -> None:
        curvatures = self.from_leader(lambda: {name: self._steepest_axes(name) for name in row_counts})
        for name, n_rows in row_counts.items():
            live, base = self._learner.tensors[name], self._bases[name]
            for part in slabs(n_rows, base.shape[1], MESSAGE):
                own = live[part] - base[part]
                self._wait(self._world.Iallreduce(own, change := np.empty_like(own)))
                self.bytes_sent += own.nbytes
                scale_sum(change, self._loads[name][part] * self._waited[name][part], *curvatures[name], self.size)
                base[part] += change
                if resting:
                    live[part] = base[part]
                else:  # what the threads have done meanwhile stays
                    live[part] += np.subtract(change, own, out=own)
            self._waited[name][:n_rows] = 0


def scale_sum(changes: Floats, loads: Floats, steepness: Floats, axes: Floats, ranks: int) -> None:
    """Scale the sum of the ranks' changes to each row, in place.

    Along an axis, one rank's training closes 1 - exp(-c) of the gap to the minimum, where c is load
    times steepness. All ranks' in turn would close 1 - exp(-ranks * c). The share used here is close
    to the second over `ranks` times the first: 1 for a small c, and for a large one a little over an average.
    """
    halves = np.outer(loads, steepness / 2)
    shares = (1 + halves) / (1 + (ranks - 0.5) * halves)
    corrections = (changes @ axes) * (shares[:, :-1] - shares[:, -1:])
    changes *= shares[:, -1:]
    changes += corrections @ axes.T

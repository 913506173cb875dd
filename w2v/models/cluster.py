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
from bisect import bisect_left
from typing import Any, TypeVar

import numpy as np

from w2v.arrays import Floats, slabs
from w2v.corpus._tokenizer import WordTable
from w2v.errors import missing_extra
from w2v.machine import require_memory
from w2v.models.learner import Learner
from w2v.models.team import Team

T = TypeVar("T")

ROUNDS = 56  # in a whole run, for each rank
MAX_ROUNDS = 5000
ROUND_LOAD = 2.5  # that a row may take, on all the other ranks, between its exchanges
EARLY = 3  # that load is divided by this power of the share of training left: early exchanges matter most
URGENT_PERIOD = 2  # rows traded as often as this would swing to and fro if their changes came a round late
AXES = 6  # for each rank: the steepest, which are scaled one by one
MESSAGE = 1 << 16  # numbers
POLL = 5e-5  # seconds between polls while the threads train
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
        if exception[1] is not None:
            from mpi4py.run import set_abort_status

            set_abort_status(getattr(exception[1], "status", 1))

    def _wait(self, request: Any, *, resting: bool = True) -> None:
        """Give the core away between polls, where a blocking call would spin on it."""
        started = time.perf_counter()
        while not request.Test():
            if time.perf_counter() - started > PATIENCE:
                time.sleep(PATIENCE / 10)
            elif resting:
                os.sched_yield()
            else:
                time.sleep(POLL)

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
        wanted = max(2 * (self.size - 1), min(ROUNDS * self.size, MAX_ROUNDS) // epochs)
        self.rounds = max(1, min(wanted, int(tokens) // learner.block))
        # Each row's load on one rank in a round, made to fall from row to row.
        self._loads = {
            name: (np.maximum.accumulate(loads[::-1])[::-1] * tokens / self.rounds).astype(np.float32)
            for name, loads in learner.loads.items()
        }
        self._waited = {name: np.zeros(len(loads), np.float32) for name, loads in self._loads.items()}
        size = self._bases["input"].shape[1]
        self._buffers = np.empty((3, max(1, MESSAGE // size), size), np.float32)
        self._rounds_done, self._curvatures_until = 0, -1.0

    def _due(self, round_number: int, longest: int = MAX_ROUNDS) -> dict[str, int]:
        """Count the rows to trade: in every 2**k-th round, those that would pass ROUND_LOAD by the next such round."""
        if not (period := min(round_number & -round_number, longest)):
            return dict.fromkeys(self._loads, 0)
        least = ROUND_LOAD / self._remaining**EARLY / (2 * period * (self.size - 1))
        return {name: bisect_left(loads, -least, key=lambda load: -float(load)) for name, loads in self._loads.items()}

    def prepare(self, round_number: int, remaining: float) -> None:
        self._remaining = remaining
        for name, count in self._due(round_number, URGENT_PERIOD).items():
            self._trade(name, range(count), resting=True)

    def exchange(self, round_number: int) -> None:
        urgent = self._due(round_number, URGENT_PERIOD)
        for name, count in self._due(round_number).items():
            self._trade(name, range(urgent[name], count), resting=False)
            self._waited[name] += self._remaining
        self._rounds_done += 1

    def settle(self) -> None:
        for name, base in self._bases.items():
            self._trade(name, range(len(base)), resting=True)

    def _steepest_axes(self) -> tuple[dict[str, Floats], Floats]:
        """Give each matrix's curvature along the steepest axes and then along the others, and those axes."""
        curvature, multiples = self._learner.curvature()
        values, axes = np.linalg.eigh(curvature)
        values, count = np.maximum(values[::-1], 0), min(AXES * self.size, len(values) - 1)
        values = np.append(values[:count], values[count:].mean())
        steepness = {name: values * multiple for name, multiple in multiples.items()}
        return steepness, np.ascontiguousarray(axes[:, ::-1][:, :count])

    def _trade(self, name: str, rows: range, *, resting: bool) -> None:
        if rows and self._rounds_done > self._curvatures_until:
            self._steepness, self._axes = self.from_leader(self._steepest_axes)
            self._curvatures_until = self._rounds_done + min(self._rounds_done / 8, self.rounds / 4)
        live, base, loads, waited = (
            part[name][rows.start : rows.stop]
            for part in (self._learner.tensors, self._bases, self._loads, self._waited)
        )
        for part in slabs(len(base), base.shape[1], MESSAGE):
            own, change, spare = self._buffers[:, : part.stop - part.start]
            self._wait(self._world.Iallreduce(np.subtract(live[part], base[part], out=own), change), resting=resting)
            self.bytes_sent += own.nbytes
            scale_sum(change, loads[part] * waited[part], self._steepness[name], self._axes, self.size, spare)
            base[part] += change
            if resting:
                live[part] = base[part]
            else:  # what the threads have done meanwhile stays
                live[part] += np.subtract(change, own, out=own)
        waited[:] = 0


def scale_sum(changes: Floats, loads: Floats, steepness: Floats, axes: Floats, ranks: int, spare: Floats) -> None:
    """Scale the sum of the ranks' changes to each row, in place. `spare` is scratch space of the same shape.

    Along an axis, one rank's training closes 1 - exp(-c) of the gap to the minimum, where c is load
    times steepness. All ranks' in turn would close 1 - exp(-ranks * c). The share used here is close
    to the second over `ranks` times the first: 1 for a small c, and for a large one an average.
    """
    halves = np.outer(loads, steepness / 2)
    shares = (1 + halves) / (1 + ranks * halves)
    corrections = (changes @ axes) * (shares[:, :-1] - shares[:, -1:])
    changes *= shares[:, -1:]
    changes += np.matmul(corrections, axes.T, out=spare)

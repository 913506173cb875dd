"""Training across MPI ranks: each trains a whole model on its share, and they exchange changes to rows.

A row is exchanged the more often the faster it moves. How the ranks' changes combine is decided row
by row: by its load (w2v/models/sharing.py) or, where that would be too cautious, by how much the
changes agree. Changes at right angles are added, and changes that all point one way are averaged.
"""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from w2v.arrays import Floats, slabs
from w2v.corpus._tokenizer import WordTable
from w2v.errors import missing_extra
from w2v.machine import require_memory
from w2v.models.learner import Learner
from w2v.models.team import Team

T = TypeVar("T")

P = lambda name, value: float(os.environ.get(name, value))
ROUND_LOAD = P("RL", 2)  # that a row may take, over the other ranks, between its exchanges
ROUND_TOKENS = P("RT", 200_000)  # that a rank trains in a round, at most
SAFE_LOAD = P("SL", 20)
MESSAGE = 1 << 18  # numbers
POLL = 0.0002  # seconds; a blocking wait would spin on a core that a training thread needs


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
        spin_until = time.perf_counter() + POLL
        while not request.Test():
            if time.perf_counter() > spin_until:
                time.sleep(POLL)

    def gather(self, value: T) -> list[T]:
        self._wait(self._world.Ibarrier())
        return self._world.allgather(value)

    def from_leader(self, work: Callable[[], T]) -> T:
        result = work() if self.leads else None
        self._wait(self._world.Ibarrier())
        return self._world.bcast(result)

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

    def join(self, learner: Learner) -> None:
        self._learner = learner
        require_memory(2.2 * sum(tensor.nbytes for tensor in learner.tensors.values()), "a rank of --mpi")
        self._bases = {name: np.array(tensor) for name, tensor in learner.tensors.items()}  # as last agreed
        for name, base in self._bases.items():
            for part in slabs(len(base), base.shape[1], 1 << 24):
                self._world.Bcast(base[part])
            learner.tensors[name][...] = base
        tokens = sum(self.gather(len(learner.corpus.ids)))
        self.rounds = int(max(P("MINR", 16), tokens / self.size / ROUND_TOKENS))
        # Each row's load over all the other ranks in a round, made to fall from row to row.
        self._loads = {
            name: np.maximum.accumulate(loads[::-1])[::-1] * tokens / self.rounds * (1 - 1 / self.size)
            for name, loads in learner.loads.items()
        }
        self._waited = {name: np.zeros(len(loads), np.float32) for name, loads in self._loads.items()}

    def exchange(self, round_number: int) -> None:
        """In every 2**k-th round, trade the rows that would pass ROUND_LOAD by the next such round."""
        period = round_number & -round_number
        for name, loads in self._loads.items():
            if period and self.size > 1:
                self._trade(name, int(np.count_nonzero(loads * period * 2 > ROUND_LOAD)))
            self._waited[name] += 1

    def settle(self) -> None:
        for name, base in self._bases.items():
            self._trade(name, len(base))
            self._learner.tensors[name][...] = base

    def _trade(self, name: str, n_rows: int) -> None:
        live, base = self._learner.tensors[name], self._bases[name]
        for part in slabs(n_rows, base.shape[1], MESSAGE):
            own = live[part] - base[part]
            message = np.empty((len(own), own.shape[1] + 1), np.float32)
            message[:, :-1], message[:, -1] = own, np.einsum("ij,ij->i", own, own)
            self._wait(self._world.Iallreduce(self._mpi.IN_PLACE, message))
            self.bytes_sent += message.nbytes
            change = (
                message[:, :-1] * self._shares(message, self._loads[name][part] * self._waited[name][part])[:, None]
            )
            base[part] += change
            live[part] += np.subtract(change, own, out=own)  # what the threads did meanwhile stays
        self._waited[name][:n_rows] = 0

    def _shares(self, message: Floats, loads: Any) -> Floats:
        sums = message[:, :-1]
        by_agreement = message[:, -1] / (np.einsum("ij,ij->i", sums, sums) + 1e-30)
        by_load = SAFE_LOAD / (loads + 1e-30)
        mode = os.environ.get("MODE", "max")
        both = (
            np.maximum(by_agreement, by_load)
            if mode == "max"
            else by_load
            if mode == "load"
            else np.maximum(np.sqrt(by_agreement), by_load)
        )
        return np.clip(both, 1 / self.size, 1).astype(np.float32)

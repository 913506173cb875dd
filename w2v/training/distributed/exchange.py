"""Trading the ranks' changes to the weights. exchange_plan.py says which rows, and when."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from w2v.arrays import Longs, slabs
from w2v.kernels import core
from w2v.models.word2vec import Word2Vec
from w2v.runtime.machine import require_memory
from w2v.training.distributed.curvature import Curvature, CurvatureSampler
from w2v.training.distributed.exchange_plan import ExchangePlan, loads_per_token
from w2v.training.distributed.process_group import ProcessGroup

TASK = 1 << 19  # numbers that a thread handles at a time
MESSAGE = 1 << 18  # numbers from one rank to another; more, if the threads would not each have a task
BROADCAST = 1 << 24  # numbers at a time, at the start
MEMORY = 2.2  # times the model's: the live weights, those last agreed, and buffers


class Exchange:
    """Keeps the ranks' copies of a model together. Making it gives every rank the leader's weights.

    `shares` has each rank's tokens, and `done` counts epochs. Changes travel as bfloat16.
    """

    def __init__(self, group: ProcessGroup, model: Word2Vec, shares: list[int], done: float) -> None:
        self._group, self._model, self._sampler = group, model, CurvatureSampler(model)
        self.bytes_sent = 0
        require_memory(MEMORY * sum(tensor.nbytes for tensor in model.tensors.values()), "a rank of --mpi")
        self._bases = {name: np.array(tensor) for name, tensor in model.tensors.items()}  # as last agreed
        for name, base in self._bases.items():
            for part in slabs(len(base), model.size, BROADCAST):
                group.broadcast(base[part])
            model.tensors[name][...] = base
        # The leader's plan, since another CPU could round a load otherwise, and then pick other rows.
        self.plan = group.from_leader(
            lambda: ExchangePlan(loads_per_token(model), model.block, shares, model.settings.epochs, done)
        )
        self._helpers = ThreadPoolExecutor(model.threads)
        message = max(MESSAGE, TASK * max(group.gather(model.threads)) // group.size)
        rows = max(1, message // model.size)
        self._packed = np.zeros((3, group.size * rows, model.size), np.uint16)
        self._floats = np.empty((2, rows, model.size), np.float32)

    def _advance(self, done: float) -> None:
        self.plan.advance(done)
        self._curvature = Curvature(self._sampler.sample, self.plan.ranks)

    def trade_due(self, done: float, resume: Callable[[], None]) -> None:
        """After a round, trade the rows that cannot wait, call `resume`, and trade the others that are due."""
        self._advance(done)
        due = {name: self.plan.due(name) for name in self._bases}
        for name, (urgent, _) in due.items():
            self._trade(name, urgent)
        resume()
        for name, (_, others) in due.items():
            self._trade(name, others)

    def settle(self, done: float) -> None:
        """Trade all changes, while the threads rest, so that every rank has the same weights."""
        self._advance(done)
        for name, base in self._bases.items():
            self._trade(name, np.arange(len(base)), exactly=True)

    def _trade(self, name: str, due: Longs, *, exactly: bool = False) -> None:
        for part in slabs(len(due), 1, self._packed.shape[1]):
            self._trade_at_once(name, due[part], exactly)

    def _trade_at_once(self, name: str, rows: Longs, exactly: bool) -> None:
        """Each rank combines everyone's changes to a share of the rows, and all get the results."""
        group, live, base = self._group, self._model.tensors[name], self._bases[name]
        each = math.ceil(len(rows) / group.size)
        mine = slice(group.rank * each, (group.rank + 1) * each)
        sent, received, agreed = self._packed[:, : group.size * each]
        loads = self.plan.collect(name, rows)[mine]

        def combine(part: slice) -> None:
            sums, excess = self._floats[:, part]
            core.sum_packed(received.reshape(group.size, each, -1), part.start, sums)
            self._curvature.scale(name, sums, loads[part], excess)
            core.pack_changes(np.arange(len(sums)), sums, excess, agreed[mine][part])

        self._spread(lambda part: core.pack_changes(rows[part], live, base, sent[part]), len(rows))
        group.all_to_all(sent, received)
        self._spread(combine, len(loads), group.size)
        group.gather_in_place(agreed)
        self._spread(
            lambda part: core.apply_agreed(rows[part], live, base, sent[part], agreed[part], exactly), len(rows)
        )
        self.bytes_sent += sent.nbytes

    def _spread(self, work: Callable[[slice], None], n_rows: int, copies: int = 1) -> None:
        """Divide work on rows among the rank's threads. Only this one may call MPI."""
        parts = slabs(n_rows, self._model.size * copies, TASK)
        list(self._helpers.map(work, parts) if len(parts) > 1 and self._model.threads > 1 else map(work, parts))

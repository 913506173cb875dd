"""The training loop on several ranks: they train in rounds, trade changes, and pause together."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from w2v.arrays import Doubles
from w2v.models.word2vec import Word2Vec
from w2v.settings import RunSettings
from w2v.training.checkpoint import Checkpoint
from w2v.training.distributed.exchange import Exchange
from w2v.training.distributed.process_group import ProcessGroup
from w2v.training.loop import TICK, Loop

LEAD = 0.4  # of the next round, that a rank trains while it waits for the others and for the urgent rows


class _Status(NamedTuple):
    ended_round: bool
    needs_pause: bool
    sums: Doubles


class DistributedLoop(Loop):
    """One rank's loop. A signal to any rank stops them all, once the leader has saved."""

    def __init__(
        self,
        group: ProcessGroup,
        learner: Word2Vec,
        settings: RunSettings,
        checkpoint: Checkpoint | None,
        scores: Callable[[], dict[str, Any]],
    ) -> None:
        super().__init__(learner, settings, checkpoint, scores, stream=group.rank)
        shares = group.gather(len(learner.corpus.ids))
        learner.uses_blas = True  # in the exchange
        self._group, self._epoch_words, self._words_trained = group, sum(shares), 0
        self._exchange = Exchange(group, learner, shares, self._place.epoch + self._place.fraction)
        group.expect_prompt_answers()

    def _train(self) -> None:
        super()._train()
        if self._words_trained:
            volume = self._exchange.bytes_sent / self._words_trained
            self._progress.note(f"Each rank exchanged {volume:.1f} MB for each million words of the corpus trained")

    def _train_stretch(self) -> None:
        """Train until the epoch ends or a rank has reason to pause. The ranks end settled, in the same place."""
        group, start, started, end = self._group, self._place, perf_counter(), 1.0
        round_ends = deque(self._exchange.plan.rounds(start.epoch, start.fraction))

        def open_round() -> None:
            is_last = len(round_ends) == 1
            pool.allow(1 if is_last else round_ends[0] + LEAD * (round_ends[1] - round_ends[0]))

        with self._pool() as pool:
            open_round()
            while True:
                ended_round = pool.reaches(round_ends[0], TICK)
                ranks = group.gather(_Status(ended_round, self._needs_pause(started), pool.sums))
                self._report(np.sum([rank.sums for rank in ranks], axis=0))
                if all(rank.ended_round for rank in ranks):
                    reached = round_ends.popleft()
                    if not round_ends:
                        break
                    self._exchange.trade_due(start.epoch + reached, open_round)
                if any(rank.needs_pause for rank in ranks):
                    end = max(group.gather(pool.hold()))
                    pool.allow(end)
                    while not all(group.gather(pool.reaches(end, TICK))):  # so that a slow rank is not taken for lost
                        pass
                    break
        sums = np.sum(group.gather(pool.sums), axis=0)
        self._exchange.settle(start.epoch + end)
        self._move_on(end, sums, started)
        self._words_trained += self._place.words - start.words

    def _reasons_to_save(self) -> tuple[int, bool]:
        reasons = self._group.gather(super()._reasons_to_save())
        return max(signal for signal, _ in reasons), any(is_due for _, is_due in reasons)

    def _save_when_settled(self, *, complete: bool = False) -> None:
        """Have the others wait, since a rank that ended first would abort the leader's write."""
        self._group.from_leader(lambda: self._save(complete=complete))

    def _save(self, *, complete: bool = False) -> None:
        if self._group.leads:
            super()._save(complete=complete)

    def _interruptible(self) -> AbstractContextManager[None]:
        """Let a signal stop only the leader, who then saves. Any other rank would end the job before that."""
        return super()._interruptible() if self._group.leads else nullcontext()

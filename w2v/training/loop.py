"""The one training loop: threads take jobs, and this thread reports, exchanges and saves."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from w2v.arrays import Doubles
from w2v.errors import W2VError, warn
from w2v.models.learner import Learner, Tally
from w2v.runtime.machine import blas_threads
from w2v.runtime.signals import HeldSignals
from w2v.settings import RunSettings
from w2v.training.checkpoint import Checkpoint, Place
from w2v.training.distributed.process_group import Team
from w2v.training.lockstep import LockstepCrew, in_lockstep
from w2v.training.schedule import Schedule
from w2v.training.worker_pool import Crew

T = TypeVar("T")

TICK = 0.1  # seconds between looks at the clock and the signals
LEAD = 0.4  # of the next round, that a rank trains while it waits for the others and for the urgent rows
DIVERGED_LOSS = 4  # times that of an untrained model
DIVERGED_WEIGHT = 1e6


def _after(place: Place, sums: Sequence[Doubles]) -> Place:
    """Add each rank's `Crew.sums` to a place."""
    loss, predictions, words = np.sum(sums, axis=0).tolist()
    return replace(
        place, loss=place.loss + loss, predictions=place.predictions + int(predictions), words=place.words + int(words)
    )


class Loop:
    """Trains a learner for its epochs, from the start or from a checkpoint."""

    def __init__(
        self,
        learner: Learner,
        settings: RunSettings,
        team: Team,
        checkpoint: Checkpoint | None = None,
        scores: Callable[[], dict[str, Any]] = dict,
    ) -> None:
        self._learner, self._team, self._checkpoint, self._scores = learner, team, checkpoint, scores
        self._progress, self._save_interval, self._signals = settings.progress, settings.checkpoint_every, HeldSignals()
        self._place = self._saved = checkpoint.restore(learner, settings) if checkpoint else Place()
        if self._place != Place():
            self._progress.note(f"Resuming after {self._place.epoch + self._place.fraction:.2f} epochs")
        length, seed = len(learner.corpus.ids), [settings.seed, team.rank]
        shares = team.gather(length)
        team.join(learner, shares, settings.epochs, self._place.epoch + self._place.fraction)
        self._schedule = Schedule(length, learner.block, learner.blocks_per_job, settings.epochs, seed)
        self._epoch_words = sum(shares)
        self._workers = [learner.worker() for _ in range(min(learner.threads, self._schedule.n_jobs))]
        if learner.threads < settings.thread_count:
            self._progress.note(
                f"Using {learner.threads} of {settings.thread_count} threads: more would spoil so short a run"
            )
        self._saved_at, self._words_trained = perf_counter(), 0

    def run(self, finish: Callable[[int], T]) -> T:
        """Train, have `finish(predictions made)` write the result, and only then mark the checkpoint complete."""
        with self._signals:
            try:
                with blas_threads(1) if self._learner.uses_blas else nullcontext():
                    while not self._place.finished:
                        if self._place.fraction < 1 and self._has_time(self._place.seconds):
                            self._train_epoch()
                        else:
                            self._conclude_epoch()
                result = self._finish(finish)
            except KeyboardInterrupt:
                self._save()
                raise
            self._team.from_leader(lambda: self._save(complete=True))
        return result

    def _interruptible(self) -> AbstractContextManager[None]:
        """Let a signal stop the leader, who then saves. Any other rank would end the job before that."""
        return self._signals.lifted() if self._team.leads else nullcontext()

    def _finish(self, finish: Callable[[int], T]) -> T:
        self._check_weights()
        if self._team.size > 1 and self._words_trained:
            volume = self._team.bytes_sent / self._words_trained
            self._progress.note(f"Each rank exchanged {volume:.1f} MB for each million words of the corpus trained")
        try:
            with self._interruptible():
                return finish(self._place.earlier_predictions)
        except (W2VError, BrokenPipeError, MemoryError):  # a full disk need not cost the training
            self._save()
            raise

    def _has_time(self, epoch_seconds: float) -> bool:
        return self._learner.note_time(self._place.earlier_seconds + epoch_seconds)

    def _save(self, *, complete: bool = False) -> None:
        """Save the checkpoint if that can be done. The run is worth more than its checkpoint."""
        if self._checkpoint and (complete or self._place != self._saved):
            self._check_weights()
            try:
                self._checkpoint.save(self._learner, self._place, complete=complete)
                self._saved = self._place
            except W2VError as error:
                warn(f"the checkpoint was not saved: {error}")

    def _save_is_due(self) -> bool:
        return self._checkpoint is not None and perf_counter() - self._saved_at > self._save_interval

    def _train_epoch(self) -> None:
        """Train to the end of the epoch, or until the time limit. A signal to any rank is delivered to all."""
        team, signals = self._team, self._signals
        while self._place.fraction < 1 and self._has_time(self._place.seconds):
            self._train_stretch()
            stop, save = map(max, zip(*team.gather((signals.pending, self._save_is_due())), strict=True))
            if stop or save:
                team.from_leader(self._save)
                self._saved_at = perf_counter()
            if stop:
                signals.pending = stop
                with signals.lifted():
                    pass

    def _train_stretch(self) -> None:
        """Train until the epoch ends or a rank has reason to pause. The ranks end settled, in the same place."""
        team, start, started = self._team, self._place, perf_counter()
        goals, end = deque(team.rounds(start.epoch, start.fraction)), 1.0
        kind = LockstepCrew if in_lockstep() else Crew
        crew = kind(self._workers, self._schedule, start.epoch, start.fraction, self._check_loss)

        def open_round() -> None:
            crew.allow(goals[0] + LEAD * (goals[1] - goals[0]) if len(goals) > 1 else 1)

        with crew:
            open_round()
            while True:
                reached = crew.reaches(goals[0], TICK)
                has_time = self._has_time(start.seconds + perf_counter() - started)
                pause = bool(self._signals.pending) or self._save_is_due() or not has_time
                reaches, pauses, sums = zip(*team.gather((reached, pause, crew.sums)), strict=True)
                self._report(_after(start, sums))
                if all(reaches):
                    if (goal := goals.popleft()) == 1:
                        break
                    team.exchange(start.epoch + goal, open_round)
                if any(pauses):
                    crew.allow(end := max(team.gather(crew.hold())))
                    break
        place = _after(start, team.gather(crew.sums))
        self._report(place)
        team.settle(start.epoch + end)
        self._words_trained += place.words - start.words
        self._place = replace(place, fraction=end, seconds=start.seconds + perf_counter() - started)

    def _check_loss(self, tally: Tally) -> None:
        if tally.predictions and not tally.loss / tally.predictions < DIVERGED_LOSS * self._learner.untrained_loss:
            raise self._divergence()

    def _report(self, place: Place) -> None:
        total = self._schedule.epochs * self._epoch_words
        done = min(place.epoch * self._epoch_words + place.words, total)
        self._progress.advance("training", done, total, place.loss / place.predictions if place.predictions else None)

    def _divergence(self) -> W2VError:
        return W2VError(
            f"training diverged in epoch {min(self._place.epoch + 1, self._schedule.epochs)} "
            f"at the learning rate {self._learner.rate:g}; lower --alpha"
        )

    def _check_weights(self) -> None:
        vectors = self._learner.tensors["input"]
        if not -DIVERGED_WEIGHT < vectors.min() <= vectors.max() < DIVERGED_WEIGHT:
            raise self._divergence()

    def _conclude_epoch(self) -> None:
        place, started = self._place, perf_counter()
        record = {
            "epoch": place.epoch + 1,
            "loss": place.loss / max(place.predictions, 1),
            "words_per_second": round(place.words / max(place.seconds, 1e-9)),
            "seconds": place.seconds,
        }
        with self._interruptible():
            record |= self._learner.review() | self._scores()
        seconds = place.earlier_seconds + place.seconds + perf_counter() - started
        predictions = place.earlier_predictions + place.predictions
        goes_on = self._learner.conclude(record) and self._learner.note_time(seconds)
        finished = place.epoch + 1 == self._schedule.epochs or not goes_on
        self._place = Place(
            place.epoch + 1, earlier_seconds=seconds, earlier_predictions=predictions, finished=finished
        )
        self._progress.epoch(record)

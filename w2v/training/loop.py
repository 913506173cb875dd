"""The training loop: threads take jobs, and this thread reports, listens for signals and saves."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

from w2v.arrays import Doubles
from w2v.errors import W2VError, warn
from w2v.models.learner import Learner, Tally
from w2v.models.staleness import in_lockstep
from w2v.runtime.signals import HeldSignals
from w2v.runtime.threads import blas_threads
from w2v.settings import RunSettings
from w2v.training.checkpoint import Checkpoint, Place
from w2v.training.lockstep import LockstepPool
from w2v.training.schedule import Schedule
from w2v.training.worker_pool import WorkerPool

T = TypeVar("T")

TICK = 0.1  # seconds between looks at the clock and the signals
DIVERGED_LOSS = 4  # times that of an untrained model
DIVERGED_WEIGHT = 1e6


class Loop:
    """Trains a learner for its epochs, from the start or from a checkpoint.

    `scores` measures the model after each epoch. `stream` tells apart runs that have the same seed.
    """

    def __init__(
        self,
        learner: Learner,
        settings: RunSettings,
        checkpoint: Checkpoint | None = None,
        scores: Callable[[], dict[str, Any]] = dict,
        stream: int = 0,
    ) -> None:
        self._learner, self._checkpoint, self._scores = learner, checkpoint, scores
        self._progress, self._save_interval = settings.listener, settings.checkpoint_every
        self._signals = HeldSignals()
        self._place = self._saved = checkpoint.restore(learner, settings) if checkpoint else Place()
        if self._place != Place():
            self._progress.note(f"Resuming after {self._place.epoch + self._place.fraction:.2f} epochs")
        self._epoch_words = len(learner.corpus.ids)
        seed = [settings.seed, stream]
        self._schedule = Schedule(self._epoch_words, learner.block, learner.blocks_per_job, settings.epochs, seed)
        self._workers = [learner.worker() for _ in range(min(learner.threads, self._schedule.n_jobs))]
        if learner.threads < settings.thread_count:
            used = f"{learner.threads} of {settings.thread_count}"
            self._progress.note(f"Using {used} threads: more would spoil so short a run")
        self._saved_at = perf_counter()

    def run(self, finish: Callable[[int], T]) -> T:
        """Train, have `finish(predictions made)` write the result, and only then mark the checkpoint complete."""
        with self._signals:
            try:
                with blas_threads(1) if self._learner.uses_blas else nullcontext():
                    self._train()
                result = self._finish(finish)
            except KeyboardInterrupt:
                self._save()
                raise
            self._save_when_settled(complete=True)
        return result

    def _train(self) -> None:
        while not self._place.finished:
            if self._place.fraction < 1 and self._has_time(self._place.seconds):
                self._train_stretch()
                self._pause()
            else:
                self._conclude_epoch()

    def _train_stretch(self) -> None:
        """Train until the epoch ends, or there is a reason to pause."""
        started, end = perf_counter(), 1.0
        with self._pool() as pool:
            pool.allow(end)
            while not pool.reaches(end, TICK):
                self._report(pool.sums)
                if self._needs_pause(started):
                    end = pool.hold()
                    break
        self._move_on(end, pool.sums, started)

    def _pool(self) -> WorkerPool:
        kind = LockstepPool if in_lockstep() else WorkerPool
        return kind(self._workers, self._schedule, self._place.epoch, self._place.fraction, self._check_loss)

    def _needs_pause(self, started: float) -> bool:
        has_time = self._has_time(self._place.seconds + perf_counter() - started)
        return bool(self._signals.pending) or self._save_is_due() or not has_time

    def _has_time(self, epoch_seconds: float) -> bool:
        return self._learner.note_time(self._place.earlier_seconds + epoch_seconds)

    def _move_on(self, fraction: float, sums: Doubles, started: float) -> None:
        self._report(sums)
        seconds = self._place.seconds + perf_counter() - started
        self._place = replace(self._place.after(sums), fraction=fraction, seconds=seconds)

    def _report(self, sums: Doubles) -> None:
        place, total = self._place.after(sums), self._schedule.epochs * self._epoch_words
        done = min(place.epoch * self._epoch_words + place.words, total)
        self._progress.advance("training", done, total, place.loss / place.predictions if place.predictions else None)

    def _pause(self) -> None:
        """While the threads rest, save if that is due, and let a signal take its course."""
        stop, save = self._reasons_to_save()
        if stop or save:
            self._save_when_settled()
            self._saved_at = perf_counter()
        if stop:
            self._signals.deliver(stop)

    def _reasons_to_save(self) -> tuple[int, bool]:
        """Give the number of a signal that has come, or 0, and whether the interval is over."""
        return self._signals.pending, self._save_is_due()

    def _save_is_due(self) -> bool:
        return self._checkpoint is not None and perf_counter() - self._saved_at > self._save_interval

    def _save_when_settled(self, *, complete: bool = False) -> None:
        """Save at a point that the loop has planned, as opposed to on the way out."""
        self._save(complete=complete)

    def _save(self, *, complete: bool = False) -> None:
        """Save the checkpoint if that can be done. The run is worth more than its checkpoint."""
        if self._checkpoint and (complete or self._place != self._saved):
            self._check_weights()
            try:
                self._checkpoint.save(self._learner, self._place, complete=complete)
                self._saved = self._place
            except W2VError as error:
                warn(f"the checkpoint was not saved: {error.message}")

    def _interruptible(self) -> AbstractContextManager[None]:
        """Let a signal stop work that changes no weights."""
        return self._signals.lifted()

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
        goes_on = self._learner.conclude(record) and self._learner.note_time(seconds)
        self._place = Place(
            epoch=place.epoch + 1,
            earlier_seconds=seconds,
            earlier_predictions=place.earlier_predictions + place.predictions,
            finished=place.epoch + 1 == self._schedule.epochs or not goes_on,
        )
        self._progress.epoch(record)

    def _finish(self, finish: Callable[[int], T]) -> T:
        self._check_weights()
        try:
            with self._interruptible():
                return finish(self._place.earlier_predictions)
        except (W2VError, BrokenPipeError, MemoryError):  # a full disk need not cost the training
            self._save()
            raise

    def _check_loss(self, tally: Tally) -> None:
        if tally.predictions and not tally.loss / tally.predictions < DIVERGED_LOSS * self._learner.untrained_loss:
            raise self._divergence()

    def _check_weights(self) -> None:
        vectors = self._learner.tensors[self._learner.input_name]
        if not -DIVERGED_WEIGHT < vectors.min() <= vectors.max() < DIVERGED_WEIGHT:
            raise self._divergence()

    def _divergence(self) -> W2VError:
        epoch = min(self._place.epoch + 1, self._schedule.epochs)
        return W2VError(
            f"training diverged in epoch {epoch} at the learning rate {self._learner.rate:g}; lower --alpha"
        )

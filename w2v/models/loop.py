"""The one training loop: threads take jobs, and this thread reports, exchanges and saves."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from w2v.errors import W2VError
from w2v.machine import blas_threads
from w2v.models.checkpoint import Checkpoint, Place
from w2v.models.learner import Learner, Tally, Worker
from w2v.models.schedule import Job, Schedule
from w2v.models.signals import HeldSignals
from w2v.models.team import Team
from w2v.settings import RunSettings

T = TypeVar("T")

TICK = 0.1  # seconds between looks at the clock and the signals
DIVERGED_LOSS = 4  # times that of an untrained model
DIVERGED_WEIGHT = 1e6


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
        self._progress = settings.progress
        self._place = self._saved = checkpoint.restore(learner) if checkpoint else Place()
        if self._place != Place():
            self._progress.note(f"Resuming after {self._place.epoch + self._place.fraction:.2f} epochs")
        team.join(learner, settings.epochs)
        length, seed = len(learner.corpus.ids), [settings.seed, team.rank]
        per_job = learner.blocks_per_job
        if team.size > 1:  # every thread needs work in every round
            per_job = max(1, min(per_job, length // learner.block // (team.rounds * settings.thread_count * 4)))
        self._schedule = Schedule(length, learner.block, per_job, settings.epochs, seed)
        self._epoch_words = sum(team.gather(length))
        self._workers = [learner.worker() for _ in range(min(settings.thread_count, self._schedule.n_jobs))]
        self._lock = threading.Lock()
        self._saved_at, self._words_trained = perf_counter(), 0

    def run(self, finish: Callable[[int], T]) -> T:
        """Train, have `finish(predictions made)` write the result, and only then mark the checkpoint complete."""
        limit = blas_threads(1) if self._learner.uses_blas else nullcontext()
        try:
            with limit, ThreadPoolExecutor(len(self._workers) or 1) as self._pool:
                while not self._place.finished:
                    if self._place.fraction < 1 and self._has_time(self._place.seconds):
                        self._train_epoch()
                    else:
                        self._conclude_epoch()
            self._check_weights()
            if self._team.size > 1 and self._words_trained:
                volume = self._team.bytes_sent / self._words_trained
                self._progress.note(f"Each rank exchanged {volume:.1f} MB for each million words of the corpus trained")
            try:
                result = finish(self._place.earlier_predictions)
            except W2VError:  # a full disk need not cost the training
                self._save()
                raise
        except KeyboardInterrupt:
            self._save()
            raise
        if self._checkpoint:
            self._checkpoint.save(self._learner, self._place, complete=True)
        return result

    def _has_time(self, epoch_seconds: float) -> bool:
        return self._learner.note_time(self._place.earlier_seconds + epoch_seconds)

    def _save(self) -> None:
        if self._checkpoint and self._place != self._saved:
            self._check_weights()
            self._checkpoint.save(self._learner, self._place)
            self._saved = self._place
        self._saved_at = perf_counter()

    def _save_is_due(self) -> bool:
        return self._checkpoint is not None and perf_counter() - self._saved_at > self._checkpoint.interval

    def _train_epoch(self) -> None:
        """Train to the end of the epoch, or until a signal or the time limit. The ranks end settled."""
        team, stop = self._team, 0
        with HeldSignals() as signals:
            while self._place.fraction < 1 and not stop and self._has_time(self._place.seconds):
                self._train_round(signals)
                stop, save = map(max, zip(*team.gather((signals.pending, self._save_is_due())), strict=True))
                if stop or save or self._place.fraction >= 1:
                    team.settle()
                if stop or save:
                    team.from_leader(self._save)
                    self._saved_at = perf_counter()
            signals.pending = stop or signals.pending

    def _train_round(self, signals: HeldSignals) -> None:
        """Train up to the next exchange between ranks. A lone process pauses early if it has reason."""
        place, n_jobs, team = self._place, self._schedule.n_jobs, self._team
        round_number = int(place.fraction * team.rounds + 1e-9)
        goal = (round_number + 1) / team.rounds
        self._next_job, self._end_job = round(place.fraction * n_jobs), round(goal * n_jobs)
        self._loss, self._predictions, self._words = 0.0, 0, 0
        started, paused = perf_counter(), False
        team.prepare(round_number, 1 - (place.epoch + place.fraction) / self._schedule.epochs)
        futures = [self._pool.submit(self._work, worker) for worker in self._workers]
        try:
            team.exchange(round_number)
            while wait(futures, TICK).not_done:
                self._report(place)
                has_time = self._has_time(place.seconds + perf_counter() - started)
                if team.size == 1 and (signals.pending or self._save_is_due() or not has_time):
                    paused = True
                    self._stop_jobs()
        finally:
            self._stop_jobs()
            wait(futures)
        for future in futures:
            future.result()
        self._report(place)
        loss, predictions, words = np.sum(team.gather((self._loss, self._predictions, self._words)), axis=0)
        self._words_trained += int(words)
        self._place = replace(
            place,
            fraction=self._next_job / n_jobs if paused else goal,
            loss=place.loss + float(loss),
            predictions=place.predictions + int(predictions),
            words=place.words + int(words),
            seconds=place.seconds + perf_counter() - started,
        )

    def _stop_jobs(self) -> None:
        with self._lock:
            self._end_job = self._next_job

    def _take_job(self) -> Job | None:
        with self._lock:
            if self._next_job >= self._end_job:
                return None
            self._next_job += 1
            return self._schedule.job(self._place.epoch, self._next_job - 1)

    def _work(self, worker: Worker) -> None:
        try:
            worker.synchronize()
            while job := self._take_job():
                with np.errstate(all="ignore"):  # divergence is reported below
                    tally = worker.train(job)
                self._record(job, tally)
            worker.synchronize()
        except BaseException:
            self._stop_jobs()
            raise

    def _record(self, job: Job, tally: Tally) -> None:
        if tally.predictions and not tally.loss / tally.predictions < DIVERGED_LOSS * self._learner.untrained_loss:
            raise self._divergence()
        with self._lock:
            self._loss += tally.loss
            self._predictions += tally.predictions
            self._words += job.words

    def _report(self, place: Place) -> None:
        done = place.epoch * self._epoch_words + place.words + self._words * self._team.size
        total = self._schedule.epochs * self._epoch_words
        predictions = place.predictions + self._predictions
        loss = (place.loss + self._loss) / predictions if predictions else None
        self._progress.advance("training", min(done, total), total, loss)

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
        record |= self._learner.review() | self._scores()
        seconds = place.earlier_seconds + place.seconds + perf_counter() - started
        predictions = place.earlier_predictions + place.predictions
        with HeldSignals():
            goes_on = self._learner.conclude(record) and self._learner.note_time(seconds)
            finished = place.epoch + 1 == self._schedule.epochs or not goes_on
            self._place = Place(
                place.epoch + 1, earlier_seconds=seconds, earlier_predictions=predictions, finished=finished
            )
        self._progress.epoch(record)

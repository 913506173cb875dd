"""The threads take each block once, and only as far as they are allowed."""

import threading
import time

import numpy as np
import pytest

from w2v.models.learner import Tally, Worker
from w2v.training.lockstep import LockstepPool
from w2v.training.schedule import Schedule
from w2v.training.worker_pool import WorkerPool


class Recorder(Worker):
    def __init__(self):
        self.starts = []

    def train(self, job):
        time.sleep(0.001)
        self.starts += job.starts.tolist()
        yield Tally(1.0, len(job.starts))


def pool_of(workers, start=0.0, check=lambda _tally: None, kind=WorkerPool):
    return kind(workers, Schedule(9995, 10, 37, 1, [1]), 0, start, check)


@pytest.mark.parametrize("kind", [WorkerPool, LockstepPool])
@pytest.mark.parametrize("threads", [1, 5])
def test_a_held_pool_resumes_at_its_place(threads, kind):
    workers = [Recorder() for _ in range(threads)]
    with pool_of(workers, kind=kind) as first:
        first.allow(0.25)
        assert first.reaches(0.25, 30) and not first.reaches(0.251, 0.05)
        assert sum(len(worker.starts) for worker in workers) == 250
        first.allow(0.8)
        assert first.reaches(0.3, 30)
        place = first.hold()
    assert 0.3 <= place <= 0.8 and first.sums[1] == round(1000 * place)
    with pool_of(workers, place, kind=kind) as second:
        second.allow(1)
    assert sorted(start for worker in workers for start in worker.starts) == list(range(0, 9995, 10))
    assert np.array_equal((first.sums + second.sums)[1:], [1000, 9995])


def test_in_lockstep_all_the_others_find_changes_before_a_worker_applies_its_own():
    events = []

    class Delayed(Worker):
        def train(self, job):
            for _ in job.starts:
                events.append((self, "find"))
                yield Tally()
                events.append((self, "apply"))

    workers = [Delayed() for _ in range(4)]
    with LockstepPool(workers, Schedule(240, 10, 3, 1, [1]), 0, 0, lambda _tally: None) as pool:
        pool.allow(1)
    finds = [(worker, "find") for worker in workers]
    full_round = [(worker, step) for worker in workers for step in ("apply", "find")]
    assert events == finds + 5 * full_round + [(worker, "apply") for worker in workers]


def test_a_short_share_does_not_draw_the_others_past_their_round():
    with WorkerPool([Recorder()], Schedule(5, 10, 1, 1, [1]), 0, 0, lambda _tally: None) as pool:
        pool.allow(0.6)
        assert pool.reaches(1, 30) and pool.hold() == 0.6


def test_no_thread_is_left_waiting_if_another_cannot_start(monkeypatch):
    start, started = threading.Thread.start, []

    def start_only_one(thread):
        if started:
            raise RuntimeError("can't start new thread")
        started.append(thread)
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_only_one)
    with pytest.raises(RuntimeError), pool_of([Recorder(), Recorder()]):
        pass
    assert not started[0].is_alive()


@pytest.mark.parametrize("waits", [True, False])
def test_a_threads_error_stops_the_others_and_is_raised(waits):
    workers = [Recorder() for _ in range(3)]
    with pytest.raises(ZeroDivisionError), pool_of(workers, check=lambda _tally: 1 / 0) as pool:
        pool.allow(1)
        if waits:
            pool.reaches(1, 30)
    assert sum(len(worker.starts) for worker in workers) <= 3 * 37

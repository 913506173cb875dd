"""The RNN in training: its start, its rate, the average of its weights and when to stop."""

import math
from typing import Any

import numpy as np

from w2v.arrays import Doubles, Ids, padded, slabs
from w2v.corpus.corpus import Corpus
from w2v.corpus.id_stream import IdStream
from w2v.errors import W2VError
from w2v.models.learner import OPERATIONS_PER_NUMBER, Job, Learner
from w2v.models.matrices import uniform_matrix
from w2v.models.rnn.backpropagation import RnnWorker
from w2v.models.rnn.network import UNKNOWN, Network
from w2v.models.rnn.scoring import BLOCK, stream_logs
from w2v.models.staleness import Staleness
from w2v.runtime.machine import require_memory
from w2v.settings import RNN_RATE, RnnSettings

BATCH, MIN_BATCH = 2048, 1024  # tokens in a step, and as far as many threads may shrink it
MIN_STEPS, MIN_JOBS = 256, 32  # in an epoch: a small corpus gets smaller ones
JOB_OPERATIONS, MAX_JOB_STEPS = 4e10, 16  # a third of a second at most, so that signals are seen soon
COPIES, BUFFERS = 6, 12  # of the weights, and of a batch's states for each thread, in the check on memory
WORD_COST = 2.5  # of scoring a word, whose row comes from memory, as a multiple of scoring a class
# Adagrad's sums start high. From near 0, a word's first few uses would move its vector as far as all the later
# ones, and leave a rare word's vector mostly noise.
FIRST_ENERGY = {"input": 3000.0, "output": 20.0}
INPUT_RANGE = 0.2  # of the first word vectors
FADING = 0.8  # W starts as this times the identity, plus noise
BEST_LOSS, RATE_FACTOR, N_AVERAGINGS = range(3)
AVERAGINGS = 16  # in an epoch
MEMORY = 0.85  # of the average, at each of those
SLOW_GAIN, LAST_GAIN = 0.01, 0.002  # in validation loss: to halve the rate, and to stop
LAST_FACTOR = 0.2  # the run stops only below this share of the rate, which is after three halvings
# For w2v/models/staleness.py. Adam and Adagrad size their own steps, so the pulls are measured, at the default rate.
ROUNDS = 2000
USUAL_EPOCHS = 10  # validation is likely to end a longer run early
DENSE_PULLS = {"recurrent": 0.3, "classes": 0.1}  # in a step
INPUT_PULL = 0.03  # for each use of a word


def frequency_classes(counts: Doubles, n_classes: float) -> Ids:
    """Give each class an equal share of the square roots of the counts, which is about the least work."""
    roots = np.sqrt(counts)
    shares = (np.cumsum(roots) - roots) / roots.sum()
    return np.unique((shares * n_classes).astype(int), return_inverse=True)[1].astype(np.int32)


def _choose_classes(counts: Doubles, settings: RnnSettings) -> Ids:
    """If the frequencies' square roots add up to s, a token is scored against n classes and s * s / n words.

    That costs least with n = s * sqrt(WORD_COST).
    """
    if settings.softmax == "full":
        return np.arange(len(counts), dtype=np.int32)
    return frequency_classes(counts, np.sqrt(WORD_COST * counts / counts.sum()).sum())


def _initial_network(corpus: Corpus, settings: RnnSettings, counts: Doubles, class_of: Ids) -> Network:
    """Start as the unigram model, with small random weights into a state that fades slowly."""
    hidden = settings.hidden
    network = Network.blank(corpus.vocabulary.words, settings.essentials(), class_of)
    random, tensors = np.random.default_rng(settings.seed), network.tensors
    tensors["input"][:] = uniform_matrix(len(counts), hidden, INPUT_RANGE / network.gain, random)[:, :hidden]
    bound = 1 / network.gain / math.sqrt(hidden)
    noise = uniform_matrix(hidden, hidden, bound, random)[:, :hidden]
    tensors["recurrent"][:, :hidden] = noise + np.eye(hidden) * FADING / network.gain
    masses = np.bincount(class_of, counts)
    tensors["classes"][:, hidden] = np.log(masses / masses.mean())
    if len(masses) < len(counts):
        tensors["output"][:, hidden] = np.log(counts / (masses / np.bincount(class_of))[class_of])[network.word_at]
    return network


class RnnLearner(Learner):
    """Trains one network, validates a running average of it, and keeps the best average.

    `moments` are Adam's for the dense weights, and `energy` is Adagrad's sum of squares for each word's rows.
    A job's blocks run side by side, as the streams of its steps. A run that resumes gives its `class_of`.
    """

    uses_blas = True

    def __init__(self, corpus: Corpus, valid: IdStream, settings: RnnSettings, class_of: Ids | None = None) -> None:
        self.corpus, self.settings, self._valid, self.rate = corpus, settings, valid, settings.rate
        n_words, width, length = len(corpus.vocabulary), padded(settings.hidden + 1), len(corpus.ids)
        counts = corpus.vocabulary.counts.astype(np.float64) + 0.5
        class_of = _choose_classes(counts, settings) if class_of is None else class_of
        n_classes = int(class_of[-1]) + 1
        self._bound_staleness()
        batch = self._batch
        shared = COPIES * width * (n_words + width + n_classes)
        per_thread = batch * (n_classes + BUFFERS * width)
        purpose = f"training {n_words:,} words at --hidden {settings.hidden:,}"
        require_memory(4 * (shared + self.threads * per_thread), purpose)
        steps = JOB_OPERATIONS / (OPERATIONS_PER_NUMBER * batch * width * (width + 2 * n_classes))
        self.block = settings.bptt * int(np.clip(min(steps, length / batch / MIN_JOBS), 1, MAX_JOB_STEPS))
        self.untrained_loss = math.log(n_words + 1)

        self.network = _initial_network(corpus, settings, counts, class_of)
        self.average, self.best = self.network.copy(), self.network.copy()
        self.moments = {name: np.zeros((2, *self.network.weights[name].shape), np.float32) for name in DENSE_PULLS}
        for _, squares in self.moments.values():
            squares[:] = 1  # so the first steps are small
        self.energy = {name: np.full(n_words, energy, np.float32) for name, energy in FIRST_ENERGY.items()}
        self._state = np.array([np.inf, 1, 0], np.float32)  # at BEST_LOSS, RATE_FACTOR and N_AVERAGINGS
        self._time_left = 1.0
        self.tensors = dict(self.best.tensors) | {"state": self._state, "class_of": class_of}
        groups = {
            "live": self.network.tensors,
            "average": self.average.tensors,
            "moments": self.moments,
            "energy": self.energy,
        }
        for prefix, group in groups.items():
            self.tensors |= {f"{prefix}.{name}": tensor for name, tensor in group.items()}

    @property
    def _batch(self) -> int:
        """The tokens in a step."""
        return self.blocks_per_job * self.settings.bptt

    def _bound_staleness(self) -> None:
        """Choose the threads, their batch, and the share of each one's step that the weights take."""
        settings, length = self.settings, len(self.corpus.ids)
        longest = max(2 * settings.bptt, min(BATCH, length // MIN_STEPS))
        allowed = Staleness.bounded(
            run=length * min(settings.epochs, USUAL_EPOCHS),
            threads=settings.thread_count,
            shortest=min(longest, max(2 * settings.bptt, MIN_BATCH)),
            longest=longest,
            rounds=ROUNDS,
        )
        self.blocks_per_job = max(2, int(allowed.interval) // settings.bptt)
        batch = self._batch
        staleness = Staleness(allowed.threads, batch)
        counts, haste = self.corpus.vocabulary.counts, self.rate / RNN_RATE
        self.threads = staleness.threads
        self.dense_shares = {name: float(staleness.shares(haste * pull / batch)) for name, pull in DENSE_PULLS.items()}
        self.input_shares = staleness.shares(haste * INPUT_PULL * counts / counts.sum())

    def worker(self) -> RnnWorker:
        return RnnWorker(self)

    def rate_at(self, remaining: float) -> float:
        """Fall linearly with the epochs or with the time allowed, whichever ends first."""
        return self.rate * float(self._state[RATE_FACTOR]) * min(remaining, self._time_left)

    def note_time(self, seconds: float) -> bool:
        if self.settings.time_limit:
            self._time_left = max(0.0, 1 - seconds / self.settings.time_limit)
        return self._time_left > 0

    def update_average(self, job: Job) -> None:
        """Move the average towards the live weights, if the job is one of an epoch's few that do."""
        if (job.number + 1) * AVERAGINGS // job.n_jobs == job.number * AVERAGINGS // job.n_jobs:
            return
        self._state[N_AVERAGINGS] += 1
        weight = max(1 - MEMORY, 4 / (float(self._state[N_AVERAGINGS]) + 3))  # the first weights are soon forgotten
        for name, average in self.average.weights.items():
            for part in slabs(len(average), average.shape[1], 1 << 15):
                average[part] += weight * (self.network.weights[name][part] - average[part])

    @property
    def _candidate(self) -> Network:
        """Once the time is up the rate has fallen to nothing, so there is no noise to average out."""
        return self.average if self._time_left else self.network

    def review(self) -> dict[str, Any]:
        unknown = self.network.words.index(UNKNOWN)
        untrained = -1 if self.corpus.vocabulary.counts[unknown] else unknown  # it would only mislead
        total = count = 0.0
        for ids, logs in stream_logs(self._candidate, self._valid.blocks(BLOCK), self.settings.thread_count):
            total -= float(logs[ids != untrained].sum(dtype=np.float64))
            count += int((ids != untrained).sum())
        return {"valid_perplexity": math.exp(min(total / count, 700))}  # short of overflowing

    def conclude(self, record: dict[str, Any]) -> bool:
        loss, (best, factor, _) = math.log(record["valid_perplexity"]), self._state
        if not min(loss, best) < 2 * self.untrained_loss:  # a bad epoch after a good one only lowers the rate
            raise W2VError(f"training diverged at the learning rate {self.rate:g}; lower --alpha")
        if loss < best:
            self.best.take(self._candidate)
            self._state[BEST_LOSS] = loss
        if best - loss < SLOW_GAIN:
            self._state[RATE_FACTOR] /= 2
        return bool(best - loss > LAST_GAIN or factor > LAST_FACTOR)

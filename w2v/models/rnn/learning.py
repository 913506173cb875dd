"""Truncated back-propagation through time, on many streams at once."""

import math
from typing import Any

import numpy as np

from w2v.arrays import Doubles, Flags, Floats, Ids, aligned_zeros, padded, slabs
from w2v.corpus.corpus import Corpus
from w2v.corpus.stream import IdStream
from w2v.errors import W2VError
from w2v.kernels import core
from w2v.machine import require_memory
from w2v.models.learner import Learner, Tally, Worker, uniform_matrix
from w2v.models.rnn.network import UNKNOWN, Network, blas_products
from w2v.models.rnn.scoring import stream_logs
from w2v.models.schedule import Job
from w2v.settings import RnnSettings

BATCH = 1024  # tokens in a step
WARM_UP = 8  # tokens read before a block, to recover the state there
# The rate of each kind of weight, as a multiple of --alpha. The dense ones use Adam, the others Adagrad.
DENSE_RATE, INPUT_RATE, OUTPUT_RATE = 0.05, 45, 2
DECAY = 0.02  # of the dense weights, for each unit of their rate
AVERAGINGS = 16  # in an epoch
MEMORY = 0.85  # of the average, at each of those
SLOW_GAIN, LAST_GAIN = 0.01, 0.002  # in validation loss: to halve the rate, and to stop


def frequency_classes(counts: Doubles) -> Ids:
    """Give each class an equal share of the square roots of the counts, which is about the least work."""
    roots = np.sqrt(counts)
    shares = (np.cumsum(roots) - roots) / roots.sum()
    return np.unique((shares * math.sqrt(len(counts))).astype(int), return_inverse=True)[1].astype(np.int32)


def _initial_network(corpus: Corpus, settings: RnnSettings) -> Network:
    """Start as the unigram model, with small random weights into a state that fades slowly."""
    counts, hidden = corpus.vocabulary.counts.astype(np.float64) + 0.5, settings.hidden
    class_of = frequency_classes(counts) if settings.softmax == "classes" else np.arange(len(counts), dtype=np.int32)
    network = Network.blank(corpus.vocabulary.words, settings.essentials(), class_of)
    random, tensors = np.random.default_rng(settings.seed), network.tensors
    tensors["input"][:] = uniform_matrix(len(counts), hidden, 0.2 / network.gain, random)[:, :hidden]
    bound = 1 / network.gain / math.sqrt(hidden)
    tensors["recurrent"][:, :hidden] = (
        uniform_matrix(hidden, hidden, bound, random)[:, :hidden] + np.eye(hidden) * 0.8 / network.gain
    )
    masses = np.bincount(class_of, counts)
    tensors["classes"][:, hidden] = np.log(masses / masses.mean())
    if len(masses) < len(counts):
        tensors["output"][:, hidden] = np.log(counts / (masses / np.bincount(class_of))[class_of])[network.word_at]
    return network


class RnnLearner(Learner):
    """Trains one network, validates a running average of it, and keeps the best average."""

    uses_blas = True

    def __init__(self, corpus: Corpus, valid: IdStream, settings: RnnSettings) -> None:
        self.corpus, self.settings, self._valid, self.rate = corpus, settings, valid, settings.rate
        n_words, width, length = len(corpus.vocabulary), padded(settings.hidden + 1), len(corpus.ids)
        n_classes = n_words if settings.softmax == "full" else math.isqrt(n_words)
        self.blocks_per_job = max(2, min(BATCH, length // 256) // settings.bptt)  # the streams
        batch = self.blocks_per_job * settings.bptt
        needed = width * (6 * n_words + 6 * (width + n_classes)) + settings.thread_count * batch * (
            n_classes + 12 * width
        )
        require_memory(4 * needed, f"training {n_words:,} words at --hidden {settings.hidden:,}")
        steps = 2e10 / (6 * batch * width * (width + 2 * n_classes))  # a job takes a fifth of a second at most
        self.block = settings.bptt * int(np.clip(min(steps, length / batch / 32), 1, 16))
        self.untrained_loss = math.log(n_words + 1)

        self.network = _initial_network(corpus, settings)
        self.average, self.best = self.network.copy(), self.network.copy()
        self.moments = {
            name: np.zeros((2, *self.network.weights[name].shape), np.float32) for name in ("recurrent", "classes")
        }
        for moments in self.moments.values():
            moments[1] = 1
        self.energy = {"input": np.full(n_words, 0.1, np.float32), "output": np.full(n_words, 1, np.float32)}
        self._state = np.array([np.inf, 1, 0], np.float32)  # best loss, rate factor, averagings done
        self._time_left = 1.0
        self.tensors = dict(self.best.tensors) | {"state": self._state}
        for prefix, group in (
            ("live", self.network.tensors),
            ("average", self.average.tensors),
            ("moments", self.moments),
            ("energy", self.energy),
        ):
            self.tensors |= {f"{prefix}.{name}": tensor for name, tensor in group.items()}

    def worker(self) -> "RnnWorker":
        return RnnWorker(self)

    def rate_at(self, remaining: float) -> float:
        """Fall linearly with the epochs or with the time allowed, whichever ends first."""
        return self.rate * float(self._state[1]) * min(remaining, self._time_left)

    def note_time(self, seconds: float) -> bool:
        if self.settings.time_limit:
            self._time_left = max(0.0, 1 - seconds / self.settings.time_limit)
        return self._time_left > 0

    def update_average(self, job: Job) -> None:
        """Move the average towards the live weights, if the job is one of an epoch's few that do."""
        if (job.number + 1) * AVERAGINGS // job.n_jobs == job.number * AVERAGINGS // job.n_jobs:
            return
        self._state[2] += 1
        weight = max(1 - MEMORY, 4 / (float(self._state[2]) + 3))  # the first weights are soon forgotten
        for name, average in self.average.weights.items():
            for part in slabs(len(average), average.shape[1], 1 << 15):
                average[part] += weight * (self.network.weights[name][part] - average[part])

    def review(self) -> dict[str, Any]:
        if not self._time_left:  # the rate has fallen to nothing, so there is no noise to average out
            self.average.take(self.network)
        unknown = self.network.words.index(UNKNOWN)
        untrained = -1 if self.corpus.vocabulary.counts[unknown] else unknown  # it would only mislead
        total = count = 0.0
        for ids, logs in stream_logs(self.average, self._valid.blocks(1 << 16), self.settings.thread_count):
            total -= float(logs[ids != untrained].sum(dtype=np.float64))
            count += int((ids != untrained).sum())
        return {"valid_perplexity": math.exp(min(total / count, 700))}

    def conclude(self, record: dict[str, Any]) -> bool:
        loss, (best, factor, _) = math.log(record["valid_perplexity"]), self._state
        if not loss < 2 * self.untrained_loss:
            raise W2VError(f"training diverged at the learning rate {self.rate:g}; lower --alpha")
        if loss < best:
            self.best.take(self.average)
            self._state[0] = loss
        if best - loss < SLOW_GAIN:
            self._state[1] /= 2
        return bool(best - loss > LAST_GAIN or factor > 0.2)


class RnnWorker(Worker):
    """Runs a job's blocks side by side, as streams."""

    def __init__(self, model: RnnLearner) -> None:
        self._model, self._network = model, model.network
        self._layer = self._network.class_layer(model.energy["output"])
        settings, width = model.settings, self._network.width
        batch = model.blocks_per_job * max(settings.bptt, WARM_UP)
        self._buffers = [aligned_zeros(batch + model.blocks_per_job, width) for _ in range(5)]
        self._scores = aligned_zeros(batch, len(self._network.weights["classes"]))
        self.gradients = {name: np.zeros_like(moments[0]) for name, moments in model.moments.items()}
        # Dropout takes its masks from a random place in one table.
        kept = np.random.default_rng(settings.seed).random((4 * batch, width), np.float32) >= settings.dropout
        self._masks = (kept / (1 - settings.dropout)).astype(np.float32)
        self._masks[:, settings.hidden :] = 1

    def _read(self, starts: list[int]) -> tuple[Ids, Ids]:
        """Give (steps, streams) of ids from before each block to its end, and each stream's length."""
        ids, block = self._model.corpus.ids, self._model.block
        table = np.zeros((len(starts), WARM_UP + 1 + block), np.int32)
        for row, start in zip(table, starts, strict=True):
            piece = ids.read(start - WARM_UP - 1, start + block)
            offset = max(0, WARM_UP + 1 - start)
            row[offset : offset + len(piece)] = piece
        return np.ascontiguousarray(table.T), np.minimum(len(ids) - np.array(starts, np.int64), block).astype(np.int32)

    def train(self, job: Job) -> Tally:
        model, bptt = self._model, self._model.settings.bptt
        table, lengths = self._read(job.starts.tolist())
        random = np.random.default_rng([job.seed, job.number])
        state = self._forward(table[:WARM_UP], np.zeros((len(lengths), self._network.width), np.float32), 1)[-1].copy()
        loss = 0.0
        for step in range(0, int(lengths.max()), bptt):
            words = table[WARM_UP + step : WARM_UP + step + bptt + 1]
            real = (np.arange(step, step + bptt)[:, None] < lengths).ravel()
            offsets = random.integers(0, len(self._masks) - len(real), 2)
            masks = [self._masks[offset : offset + len(real)] for offset in offsets]
            loss += self.step(words, real, state, masks, model.rate_at(float(job.remaining[0])))
        model.update_average(job)
        return Tally(loss, int(lengths.sum()))

    def _forward(self, words: Ids, state: Floats, mask: Floats | float) -> Floats:
        inputs = self._buffers[0][: words.size]
        np.take(self._network.weights["input"], words.ravel(), axis=0, out=inputs, mode="clip")
        inputs *= mask
        states = self._buffers[1][: words.size + len(state)].reshape(-1, *state.shape)
        states[0] = state
        self._network.advance(words, inputs.reshape(-1, *state.shape), states, blas_products)
        return states

    def step(self, words: Ids, real: Flags, state: Floats, masks: list[Floats], rate: float) -> float:
        """Learn to predict words[1:] from words[:-1] where `real`, and give the loss. `state` moves on."""
        network, width = self._network, self._network.width
        states = self._forward(words[:-1], state, masks[0])
        state[:] = states[-1]
        kept = slice(None) if real.all() else np.flatnonzero(real)
        outputs = np.multiply(states[1:].reshape(-1, width), masks[1], out=self._buffers[2][: len(real)])[kept]
        targets, scores = words[1:].ravel()[kept], self._scores[: len(outputs)]

        logs = network.class_logs(outputs, targets, scores, blas_products)
        slopes = scores[:, : len(network.weights["classes"])]
        errors = np.matmul(slopes, network.weights["classes"], out=self._buffers[3][: len(outputs)])
        np.matmul(slopes.T, outputs, out=self.gradients["classes"])
        self._layer.run(outputs, network.class_of[targets], network.row_of[targets], logs, errors, rate * OUTPUT_RATE)
        if len(errors) < len(real):
            errors, found = np.zeros((len(real), width), np.float32), errors
            errors[kept] = found
        errors *= masks[1]

        self._backward(words[:-1], states, errors.reshape(-1, *state.shape))
        errors *= masks[0]
        input_rate = rate * INPUT_RATE / network.gain
        core.add_rows(network.weights["input"], words[:-1].ravel(), errors, input_rate, self._model.energy["input"])
        for name, gradient in self.gradients.items():
            dense_rate = rate * DENSE_RATE * (1 / network.gain if name == "recurrent" else 1)
            core.adam(network.weights[name], gradient, self._model.moments[name], dense_rate, DECAY)
        return -float(logs.sum(dtype=np.float64))

    def _backward(self, words: Ids, states: Floats, errors: Floats) -> None:
        """Turn the errors of the states into those of their inputs, and find W's gradient."""
        network = self._network
        carried = self._buffers[4][: words.size].reshape(errors.shape)
        later, links = np.zeros_like(errors[0]), network.links(words)
        for step in reversed(range(len(words))):
            core.activate_back(errors[step], later, states[step + 1], links[step], network.gain, carried[step])
            if step:
                np.matmul(carried[step], network.weights["recurrent"], out=later)
        np.matmul(
            carried.reshape(words.size, -1).T, states[:-1].reshape(words.size, -1), out=self.gradients["recurrent"]
        )
        self.gradients["recurrent"][network.hidden :] = 0

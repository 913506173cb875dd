"""Truncated back-propagation through time, on many streams at once."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from w2v.arrays import Flags, Floats, Ids, aligned_zeros
from w2v.corpus.corpus import Corpus
from w2v.kernels import core
from w2v.models.learner import Job, Tally, Worker
from w2v.models.rnn.multipliers import fastest_multiplier
from w2v.models.rnn.network import Network
from w2v.settings import RnnSettings

WARM_UP = 8  # tokens read before a block, to recover the state there
# The rate of each kind of weight, as a multiple of --alpha. The dense ones use Adam, the others Adagrad.
DENSE_RATE, INPUT_RATE, OUTPUT_RATE = 0.04, 400, 8
# A step's effect grows with the width, so the dense rate and the output rows' fall beyond so many hidden units.
DENSE_WIDTH, OUTPUT_WIDTH = 100, 640
DENSE_DECAY = 0.02  # for each unit of the rate
INPUT_DECAY = 0.004  # at each use of a word, so that its vector forgets the noise of earlier steps
LEAST_GRADIENT = 0.2  # of an output row; rows with less are sampled, as w2v/kernels/softmax.pxi describes


class SharedState(Protocol):
    """What the workers share. RnnLearner has it, and describes it."""

    corpus: Corpus
    settings: RnnSettings
    network: Network
    block: int
    blocks_per_job: int
    moments: dict[str, Floats]
    energy: dict[str, Floats]
    dense_shares: dict[str, float]
    input_shares: Floats

    def rate_at(self, remaining: float) -> float: ...

    def update_average(self, job: Job) -> None: ...


class RnnWorker(Worker):
    """Runs a job's blocks side by side, as streams."""

    def __init__(self, model: SharedState) -> None:
        self._model, self._network = model, model.network
        self._layer = self._network.class_layer(model.energy["output"], LEAST_GRADIENT)
        settings, width = model.settings, self._network.width
        batch = model.blocks_per_job * max(settings.bptt, WARM_UP)
        self._multiplier = fastest_multiplier(
            max(width, model.blocks_per_job * settings.bptt, len(self._network.weights["classes"]))
        )
        buffers = (aligned_zeros(batch + model.blocks_per_job, width) for _ in range(5))
        self._inputs, self._states, self._outputs, self._errors, self._carried = buffers
        self._scores = aligned_zeros(batch, len(self._network.weights["classes"]))
        self.gradients = {name: np.zeros_like(moments[0]) for name, moments in model.moments.items()}
        self._decays = np.float32(INPUT_DECAY * self._network.gain**2) * (np.arange(width) < settings.hidden)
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

    def train(self, job: Job) -> Iterator[Tally]:
        model, bptt = self._model, self._model.settings.bptt
        table, lengths = self._read(job.starts.tolist())
        random = np.random.default_rng([job.seed, job.number])
        cleared = np.zeros((len(lengths), self._network.width), np.float32)
        state = self._forward(table[:WARM_UP], cleared, mask=1)[-1].copy()
        for step in range(0, int(lengths.max()), bptt):
            words = table[WARM_UP + step : WARM_UP + step + bptt + 1]
            real = (np.arange(step, step + bptt)[:, None] < lengths).ravel()
            offsets = random.integers(0, len(self._masks) - len(real), 2)
            masks = [self._masks[offset : offset + len(real)] for offset in offsets]
            yield from self.step(words, real, state, masks, model.rate_at(float(job.remaining[0])), random)
        model.update_average(job)

    def _multiply(self, left: Floats, right: Floats, result: Floats) -> None:
        self._multiplier.take(right)
        self._multiplier.multiply(left, result)

    def _forward(self, words: Ids, state: Floats, mask: Floats | float) -> Floats:
        inputs = self._inputs[: words.size]
        np.take(self._network.weights["input"], words.ravel(), axis=0, out=inputs, mode="clip")
        inputs *= mask
        states = self._states[: words.size + len(state)].reshape(-1, *state.shape)
        states[0] = state
        self._network.advance(words, inputs.reshape(-1, *state.shape), states, self._multiplier)
        return states

    def step(
        self, words: Ids, real: Flags, state: Floats, masks: list[Floats], rate: float, random: np.random.Generator
    ) -> Iterator[Tally]:
        """Learn to predict words[1:] from words[:-1] where `real`. `state` moves on.

        The output rows learn as their gradients are found. The other weights wait until after the yield.
        """
        model, network, width = self._model, self._network, self._network.width
        states = self._forward(words[:-1], state, masks[0])
        state[:] = states[-1]
        kept = slice(None) if real.all() else np.flatnonzero(real)
        outputs = np.multiply(states[1:].reshape(-1, width), masks[1], out=self._outputs[: len(real)])[kept]
        targets, scores = words[1:].ravel()[kept], self._scores[: len(outputs)]

        logs = network.class_logs(outputs, targets, scores, self._multiplier)
        slopes = scores[:, : len(network.weights["classes"])]
        errors, draws = self._errors[: len(outputs)], random.random(len(outputs), np.float32)
        self._multiply(slopes, network.weights["classes"][:, : network.hidden], errors)
        self._multiply(slopes.T, outputs, self.gradients["classes"])
        classes, rows = network.class_of[targets], network.row_of[targets]
        output_rate = rate * OUTPUT_RATE * min(1, OUTPUT_WIDTH / network.hidden)
        self._layer.run(outputs, classes, rows, logs, errors, output_rate, draws)
        if len(errors) < len(real):
            errors, found = np.zeros((len(real), width), np.float32), errors
            errors[kept] = found
        errors *= masks[1]

        self._backward(words[:-1], states, errors.reshape(-1, *state.shape))
        errors *= masks[0]
        errors -= np.multiply(self._inputs[: len(real)], self._decays, out=self._inputs[: len(real)])
        yield Tally(-float(logs.sum(dtype=np.float64)), len(targets))

        input_rate = rate * INPUT_RATE / network.gain
        core.add_rows(
            network.weights["input"], words[:-1].ravel(), errors, input_rate, model.input_shares, model.energy["input"]
        )
        dense_rate = rate * DENSE_RATE * min(1, DENSE_WIDTH / network.hidden)
        for name, scale in (("classes", 1), ("recurrent", 1 / network.gain)):
            own_rate = dense_rate * scale * model.dense_shares[name]
            core.adam(network.weights[name], self.gradients[name], model.moments[name], own_rate, DENSE_DECAY)

    def _backward(self, words: Ids, states: Floats, errors: Floats) -> None:
        """Turn the errors of the states into those of their inputs, and find W's gradient.

        The products leave out the bias unit. Whatever lands in its column, `activate_back` makes 0.
        """
        network, hidden = self._network, self._network.hidden
        carried = self._carried[: words.size].reshape(errors.shape)
        later, links = np.zeros_like(errors[0]), network.links(words)
        self._multiplier.take(network.weights["recurrent"][:hidden, :hidden])
        for step in reversed(range(len(words))):
            core.activate_back(errors[step], later, states[step + 1], links[step], network.gain, carried[step])
            if step:
                self._multiplier.multiply(carried[step, :, :hidden], later)
        earlier_states = states[:-1].reshape(words.size, -1)
        self._multiply(self._carried[: words.size, :hidden].T, earlier_states, self.gradients["recurrent"][:hidden])

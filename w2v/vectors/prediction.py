"""A model's own prediction of the words around some others."""

from collections.abc import Mapping
from contextlib import nullcontext
from itertools import chain
from typing import Any

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.errors import W2VError
from w2v.files.tensors import Tensor
from w2v.kernels._tables import huffman_tree
from w2v.runtime.machine import cores
from w2v.runtime.threads import blas_threads, parallel_map
from w2v.settings import NOISE_POWER
from w2v.subwords.mixtures import Mixtures
from w2v.vectors.search import LOWEST, NO_ROW, best_of

TINY = np.float32(1e-38)
BATCH_SCORES = 1 << 22  # at a time


def mean_position(positions: Floats) -> Floats:
    """Average CBOW's weights for positions, each by its chance to be within a window's random radius."""
    radius = len(positions) // 2
    distances = np.abs(np.arange(-radius, radius + 1))
    return np.average(positions, axis=0, weights=(radius + 1 - distances) * (distances > 0)).astype(np.float32)


class Predictor:
    """The output side of a model, whose `groups` are those of its `Candidates`."""

    def __init__(self, name: str, settings: Mapping[str, Any], tensors: Mapping[str, Tensor], groups: Longs) -> None:
        self._n_words, self._never = len(groups), np.flatnonzero(groups == NO_ROW)
        self._is_hlbl = settings.get("model") == "hlbl"
        self._positions = tensors.get("positions")
        self._paths: Mixtures | None = None
        self._noise: Floats | None = None
        if "output" in tensors:
            self._outputs = np.require(tensors["output"], requirements="A")
            if not settings.get("softmax"):
                masses = np.maximum(tensors["counts"], 1) ** float(settings.get("ns_exponent", NOISE_POWER))
                draws = masses * max(settings["negative"], 1) / masses[groups != NO_ROW].sum()
                self._noise = np.log(draws, dtype=np.float32)
        elif "tree" in tensors:
            self._outputs, self._paths = tensors["tree"], _paths(name, tensors)
        else:
            advice = "train cbow or skipgram with `-o NAME.w2v` to keep them"
            raise W2VError(f"{name}: predicting needs output vectors; {advice}")

    def hidden(self, inputs: Floats) -> Floats:
        """Give what the output side sees of some words' input vectors. HLBL takes them as the words so far."""
        if self._positions is None:
            return inputs.mean(axis=0)
        if not self._is_hlbl:
            return inputs.mean(axis=0) * mean_position(self._positions)
        radius = len(self._positions) // 2
        inputs = inputs[-radius:]
        return np.append((inputs * self._positions[radius - len(inputs) : radius]).mean(axis=0)[:-1], np.float32(1))

    def _logs(self, hidden: Floats) -> Floats:
        """Give each word's log probability, but for a constant in each row; or under negative sampling, its log odds.

        There a word's score learns the log of how often it is the target over how often it is noise. As it is
        never noise while it is the target, adding the log of its draws as noise leaves log(p / (1 - p)).
        """
        if self._paths is None:
            logs = hidden @ self._outputs.T
            return logs if self._noise is None else np.add(logs, self._noise, out=logs)
        scores = self._outputs @ hidden.T
        turns = -np.logaddexp(np.float32(0), np.stack([-scores, scores], axis=1))
        return np.ascontiguousarray(self._paths.applied_to(turns.reshape(-1, len(hidden))).T)

    def _masses(self, logs: Floats, top: Floats) -> Floats:
        """Turn what `_logs` gives into multiples of probabilities, in place. `top` is each row's highest."""
        if self._noise is None:
            return np.exp(np.subtract(logs, top, out=logs), out=logs)
        with np.errstate(over="ignore"):
            np.exp(np.negative(logs, out=logs), out=logs)
        return np.reciprocal(np.add(logs, 1, out=logs), out=logs)

    def _choose(self, logs: Floats, excluded: Longs, count: int) -> tuple[Floats, Longs]:
        logs[:, self._never] = -np.inf
        logs[np.nonzero(excluded != NO_ROW)[0], excluded[excluded != NO_ROW]] = -np.inf
        scores, best = best_of(logs, count)
        top = np.maximum(scores[:, :1], LOWEST)
        totals = self._masses(logs, top).sum(axis=1, keepdims=True)
        return self._masses(scores, top) / np.maximum(totals, TINY), best

    def likeliest(self, hidden: Floats, excluded: Longs, count: int) -> tuple[Floats, Longs]:
        """Give the probabilities and rows of each query's best answers, among all words but its `excluded` ones."""

        def answer(batch: slice) -> list[tuple[Floats, Longs]]:
            logs, own = self._logs(hidden[batch]), excluded[batch]
            return [self._choose(logs[part], own[part], count) for part in slabs(len(logs), self._n_words)]

        batches = slabs(len(hidden), self._n_words, BATCH_SCORES)
        with blas_threads(1) if len(batches) > 1 else nullcontext():
            parts = list(chain.from_iterable(parallel_map(answer, batches, cores())))
        probabilities, rows = map(np.concatenate, zip(*parts, strict=True))
        return probabilities, rows


def _paths(name: str, tensors: Mapping[str, Tensor]) -> Mixtures:
    """Build the tree again. Each word's log probability is the sum over its turns, which are 2 * node + branch."""
    counts = tensors["counts"]
    leaves = tensors.get("leaves", np.arange(len(counts)))
    if not np.array_equal(np.sort(leaves), np.arange(len(tensors["tree"]) + 1)):
        raise W2VError(f"{name}: predicting through a tree needs just the words it was trained with; use that model")
    offsets, turns, _ = huffman_tree(counts[np.argsort(leaves)])
    return Mixtures(offsets, turns, np.ones(len(turns), np.float32)).picked(leaves)

"""The network: its weights, its forward pass and its file.

    s(t) = sigmoid(U w(t) + W s(t-1))        y(t) = softmax(V s(t))

The state is kept as h = 2s - 1 (or tanh), which W and V absorb, since a centred state trains far
faster. One more unit of h is always 1, which gives every layer its bias. The softmax is factored
as P(class) P(word | class); the full softmax is the case of a class for each word.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from w2v.arrays import Floats, Ids, Longs, aligned_zeros
from w2v.corpus.rules import respelt
from w2v.errors import W2VError
from w2v.files.paths import StrPath, shown
from w2v.files.tensors import Stored, load_tensors, save_tensors
from w2v.kernels import core
from w2v.models.rnn.multipliers import Multiplier

UNKNOWN = "<unk>"
GAINS = {"sigmoid": 1.0, "tanh": 2.0}  # tanh(x) = 2 sigmoid(2x) - 1
SATURATING = 1000  # an input that holds the bias unit at 1


@dataclass
class Network:
    """The weights, in padded rows, and the class of each word. `settings` is what it was trained with."""

    words: list[str]
    settings: dict[str, Any]
    class_of: Ids
    weights: dict[str, Floats]

    def __post_init__(self) -> None:
        self.hidden: int = self.settings["hidden"]
        self.gain = GAINS[self.settings["activation"]]
        self.width = self.weights["input"].shape[1]
        self.word_at = np.argsort(self.class_of, kind="stable")  # "output" has its rows in this order
        self.row_of = np.argsort(self.word_at).astype(np.int32)
        self.bounds: Longs = np.append(0, np.cumsum(np.bincount(self.class_of)))

    @classmethod
    def blank(cls, words: list[str], settings: dict[str, Any], class_of: Ids) -> "Network":
        size, n_classes = settings["hidden"] + 1, int(class_of.max()) + 1
        weights = {"input": aligned_zeros(len(words), size), "classes": aligned_zeros(n_classes, size)}
        weights["recurrent"] = aligned_zeros(weights["input"].shape[1], size)
        weights["output"] = aligned_zeros(len(words) if n_classes < len(words) else 1, size)
        weights["input"][:, size - 1] = SATURATING
        return cls(words, settings, class_of, weights)

    @cached_property
    def index(self) -> dict[str, int]:
        """The id of each word."""
        return {word: row for row, word in enumerate(self.words)}

    def copy(self) -> "Network":
        twin = Network.blank(self.words, self.settings, self.class_of)
        twin.take(self)
        return twin

    def take(self, other: "Network") -> None:
        for name, matrix in self.weights.items():
            matrix[:] = other.weights[name]

    @property
    def tensors(self) -> dict[str, Floats]:
        """Views of the weights without their padding. A last column is the bias."""
        views = {name: matrix[:, : self.hidden + 1] for name, matrix in self.weights.items()}
        return views | {"input": views["input"][:, :-1], "recurrent": views["recurrent"][: self.hidden]}

    def class_layer(self, energy: Floats | None = None, least_gradient: float = 0) -> core.ClassLayer:
        return core.ClassLayer(self.weights["output"], self.bounds, energy, least_gradient)

    def advance(
        self, words: Ids, inputs: Floats, states: Floats, multiplier: Multiplier, *, cleared: bool = False
    ) -> None:
        """Fill states[1:] from states[0]. `words` is (steps, streams), and `inputs` their rows of U.

        If `cleared`, or the model does not carry its state, that is cleared where the word is 0, the start of a line.
        """
        sums = aligned_zeros(words.shape[1], self.width)
        multiplier.take(self.weights["recurrent"][: self.hidden].T)
        for step, linked in enumerate(words if cleared else self.links(words)):
            multiplier.multiply(states[step], sums)
            core.activate(sums, inputs[step], linked, self.gain, states[step + 1])

    def links(self, words: Ids) -> Ids:
        """Give 0 where a step starts from a cleared state."""
        return np.ones_like(words) if self.settings["carry_state"] else words

    def class_logs(self, states: Floats, targets: Ids, scores: Floats, multiplier: Multiplier) -> Floats:
        """Give log P(class of each target), and leave its gradient in `scores`."""
        logs = np.zeros(len(targets), np.float32)
        multiplier.take(self.weights["classes"].T)
        multiplier.multiply(states, scores)
        core.softmax(scores, len(self.weights["classes"]), self.class_of[targets], logs)
        return logs

    def save(self, path: StrPath) -> None:
        tensors: dict[str, Any] = self.tensors | {"class_of": self.class_of}
        save_tensors(path, Stored("rnnlm", self.words, tensors, {"settings": self.settings}))

    @classmethod
    def load(cls, path: StrPath) -> "Network":
        stored = load_tensors(path)
        if stored.kind != "rnnlm":
            raise W2VError(f"{shown(path)}: this is a {stored.kind}, not a trained RNN model")
        try:
            class_of = stored.tensors["class_of"]
            if class_of.shape != (len(stored.words),) or not np.bincount(class_of).all() or UNKNOWN not in stored.words:
                raise ValueError("its classes do not fit its words")
            settings = stored.details["settings"]
            network = cls.blank(respelt(stored.words, settings), settings, class_of.astype(np.int32))
            for name, tensor in network.tensors.items():
                tensor[:] = stored.tensors[name]
        except (KeyError, ValueError, TypeError) as error:
            raise W2VError(f"{shown(path)}: the model is damaged: {error}") from None
        return network

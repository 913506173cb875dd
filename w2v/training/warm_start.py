"""--init: going on from a model, a checkpoint or from plain vectors."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from w2v.arrays import Floats, Longs, aligned_zeros, slabs
from w2v.corpus.corpus import Corpus
from w2v.corpus.vocabulary import Vocabulary
from w2v.errors import W2VError
from w2v.kernels import core
from w2v.models.learner import Learner
from w2v.models.sampling import keep_probabilities
from w2v.options import flag
from w2v.registry import MODELS
from w2v.settings import AS_IN_FIRST_RELEASE, NOISE_POWER, TrainSettings
from w2v.subwords.composing import Subwords
from w2v.vectors.loading import as_vectors

# A tree is not among these, since it is built anew from the new counts.
CARRIED_OVER = {"input", "output", "positions", "weights", "bias", "readout"}
USUAL_LENGTH = 4.0  # of a common word's input vector, between skip-gram's and CBOW's
TREE_WORK = 30  # noise words that push an input vector as far as a path in the tree does
WELL_SEEN = 5  # occurrences
OCCURRENCES = 30  # of a new word, and
RADIUS = 3  # words on each side of them, which place it
MAX_CAUTION = 8  # at the default settings; the new text must still count for something


class Pace(NamedTuple):
    """What the earlier vectors and the learning rate are multiplied by, for the time of the training."""

    scale: float = 1.0
    rate: float = 1.0


def _work(settings: TrainSettings) -> float:
    """Measure how far these settings push an input vector."""
    return settings.rate * settings.epochs * (settings.radius + 1) * (1 + settings.negative + TREE_WORK * settings.hs)


def _place_new_words(corpus: Corpus, matrix: Floats, old_rows: Longs) -> None:
    """Start each new word at the mean of the old words around it, since its own steps are as slow as theirs."""
    counts = corpus.vocabulary.counts
    weights = np.zeros(len(counts), np.float32)
    weights[old_rows] = keep_probabilities(counts, 1e-4)[old_rows]  # the commonest words say little
    wanted = np.full(len(counts), OCCURRENCES)
    wanted[old_rows] = wanted[0] = 0
    sums, totals, in_full = aligned_zeros(*matrix.shape), np.zeros(len(counts)), np.ones(len(counts), np.float32)
    for ids in corpus.ids.blocks(1 << 13):
        places, lines = np.flatnonzero(wanted[ids] > 0), np.cumsum(ids == 0)
        around = np.clip(places[:, None] + np.arange(-RADIUS, RADIUS + 1), 0, len(ids) - 1)
        shares = weights[ids[around]] * (lines[around] == lines[places, None])
        contexts = aligned_zeros(len(places), matrix.shape[1])
        contexts[:, : matrix.shape[1]] = np.einsum("ij,ijk->ik", shares, matrix[ids[around]])
        core.add_rows(sums, ids[places], contexts, 1.0, in_full)
        np.add.at(totals, ids[places], shares.sum(axis=1))
        np.subtract.at(wanted, ids[places], 1)
    placed = np.flatnonzero(totals)
    matrix[placed] = sums[placed, : matrix.shape[1]] / totals[placed, None]


@dataclass
class WarmStart:
    """The words of an earlier model, and those of its matrices and settings that still mean the same."""

    name: str
    words: list[str]
    tensors: dict[str, Floats]
    settings: dict[str, Any]
    subwords: Subwords | None

    @classmethod
    def of(cls, source: Any) -> "WarmStart":
        """Take a model, vectors, or a file of either."""
        vectors = as_vectors(source)
        _, matrix, settings, tensors = vectors.contents()
        if settings.get("model") in MODELS and "descent" in MODELS[settings["model"]].traits:
            weights = {name: tensors[name] for name in tensors.keys() & CARRIED_OVER}
            weights["input"] = weights["input"][:, : vectors.size]
        else:
            weights = {"input": matrix[:]}
            settings = {
                name: settings[name]
                for name in settings.keys() & {"lowercase", "tokenize", "subwords", "spelling", "minn", "maxn"}
            }
        subwords = vectors.subwords if settings.get("subwords") else None  # those of --spelling are no input vectors
        settings = {**AS_IN_FIRST_RELEASE, **settings, "size": vectors.size}
        return cls(vectors.name, vectors.words, weights, settings, subwords)

    @property
    def size(self) -> int:
        return self.settings["size"]

    def defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        """Give the stored settings, less those of a preset in `options`. Refuse what the weights rule out."""
        fixed = {"size", "model"} & self.settings.keys()
        if "weights" in self.tensors:
            fixed |= {"window", "hidden"}
        if "positions" in self.tensors:
            fixed |= {"window", "positions"}
        for name in sorted(fixed & options.keys()):
            if options[name] != self.settings[name]:
                raise W2VError(
                    f"{self.name}: these vectors have {name} {self.settings[name]}, not {flag(name)} {options[name]}"
                )
        # These three are valid only once the preset has been applied.
        alone = {name: options[name] for name in options.keys() - {"minn", "maxn", "balance"}}
        preset = TrainSettings.of(self.settings, **alone).preset_values() if options.get("preset") else {}
        kept = {name: value for name, value in self.settings.items() if name in fixed or name not in preset}
        # An output matrix that has seen only the new text must not be added in, as a preset would have it.
        return kept if "output" in self.tensors else kept | {"vectors": "input", "spelling": self.settings["spelling"]}

    def rows_in(self, words: list[str]) -> Longs:
        """Find the earlier words among the new ones, where `</s>` is first whether or not it was known."""
        index = {word: row for row, word in enumerate(words)}
        return np.array([index[word] for word in self.words])

    def pace(self, vocabulary: Vocabulary, settings: TrainSettings) -> Pace:
        """Plan to go on from input vectors alone, whose scale may be anything and whose output side is lost.

        Making the rows k times as long makes their own steps k * k times smaller beside their length,
        and the output rows' steps that much larger. With a rate to match, the output side is fitted at
        its usual speed while the old rows move `caution` times more slowly.
        """
        if self.tensors.keys() & {"output", "weights"}:
            return Pace()
        counts = vocabulary.counts[self.rows_in(vocabulary.words)]
        # A vocabulary grows about as the root of its text, so this is the old text's length over the new one's.
        outweighed = (len(self.words) / max(int((counts >= WELL_SEEN).sum()), 1)) ** 2
        caution = min(outweighed, MAX_CAUTION * max(_work(settings) / _work(TrainSettings(model=settings.model)), 1))
        squares = np.einsum("ij,ij->i", self.tensors["input"], self.tensors["input"], dtype=np.float64)
        length = math.sqrt(np.average(squares, weights=counts**NOISE_POWER + 1e-9)) or USUAL_LENGTH
        scale = 2.0 ** round(math.log2(USUAL_LENGTH * caution**0.25 / length))  # so that undoing it is exact
        return Pace(scale, caution**-0.5)

    def start(self, learner: Learner, pace: Pace) -> None:
        """Copy the weights into a new model, and let go of them."""
        rows = self.rows_in(learner.corpus.vocabulary.words)
        with learner.changing_inputs(self.subwords, pace.scale) as inputs:
            new_tensors = learner.tensors | {"input": inputs}
            for name in self.tensors.keys() & new_tensors.keys():
                old, new = self.tensors[name], new_tensors[name]
                if name in ("input", "output"):
                    for part in slabs(*old.shape):
                        new[rows[part], : self.size] = old[part] * pace.scale
                elif old.shape == new.shape:
                    new[...] = old
            if pace != Pace():
                _place_new_words(learner.corpus, inputs, rows)
        self.tensors, self.subwords = {}, None

    def order(self, words: list[str]) -> Longs:
        """Give the rows to save: `</s>`, the earlier words as they stood, and then the new ones."""
        rows = self.rows_in(words)
        rows = np.append(0, rows[rows > 0])
        return np.append(rows, np.setdiff1d(np.arange(len(words)), rows))

"""--init: going on from a checkpoint or from plain vectors."""

from dataclasses import dataclass

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.errors import W2VError
from w2v.files.paths import StrPath, shown
from w2v.models.learner import Learner
from w2v.vectors.loading import load_with_extras


@dataclass
class EarlierModel:
    """The words of an earlier model, and those of its matrices that still mean the same."""

    words: list[str]
    tensors: dict[str, Floats]

    @classmethod
    def load(cls, path: StrPath, size: int | None) -> "EarlierModel":
        """Read the model, and check it against --size if that was given."""
        vectors, extras = load_with_extras(path)
        if size not in (None, vectors.matrix.shape[1]):
            raise W2VError(f"{shown(path)}: these vectors have size {vectors.matrix.shape[1]}, not --size {size}")
        return cls(vectors.words, extras | {"input": vectors.matrix})

    @property
    def size(self) -> int:
        return self.tensors["input"].shape[1]

    def rows_in(self, words: list[str]) -> Longs:
        """Find the earlier words among the new ones, where `</s>` is first whether or not it was known."""
        index = {word: row for row, word in enumerate(words)}
        return np.array([index[word] for word in self.words])

    def start(self, learner: Learner) -> None:
        """Copy the weights into a new model. A tree is built anew from the new counts, so it starts at zero."""
        rows = self.rows_in(learner.corpus.vocabulary.words)
        for name in self.tensors.keys() & learner.tensors.keys() - {"tree", "counts"}:
            old, new = self.tensors[name], learner.tensors[name]
            if name in ("input", "output"):
                for part in slabs(*old.shape):
                    new[rows[part], : self.size] = old[part]
            elif old.shape == new.shape:
                new[...] = old

    def order(self, words: list[str]) -> Longs:
        """Give the rows to save: `</s>`, the earlier words as they stood, and then the new ones."""
        rows = self.rows_in(words)
        rows = np.append(0, rows[rows > 0])
        return np.append(rows, np.setdiff1d(np.arange(len(words)), rows))

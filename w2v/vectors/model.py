"""A trained model: its vectors, and what a file of vectors forgets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from w2v.arrays import Flags, Floats, Longs
from w2v.corpus.rules import lower_case, respelt
from w2v.files.tensors import LazyTensors, Tensor
from w2v.formats.contents import Contents, require_finite
from w2v.formats.lazy_rows import LazyRows
from w2v.subwords.composing import subwords_of
from w2v.vectors.prediction import mean_position
from w2v.vectors.queries import Query
from w2v.vectors.search import NO_ROW
from w2v.vectors.vectors import Vectors

BY_WORD = ("input", "output", "counts", "leaves")  # the tensors that have a row for each word
# What a change of axes does to the tensors: the first two kinds turn with the vectors, and the last stay.
IN_SPACE = ("input", "subwords", "buckets", "unseen_shift")
OUTPUT_SIDE = ("output", "tree")
WITHOUT_AXES = ("counts", "leaves", "ngram_keys", "ngram_rows", "unseen_scale")


class Model(Vectors):
    """Vectors with the `settings` that made them, and the `tensors` that training left, as docs/formats.md lists."""

    def __init__(
        self,
        words: Iterable[str],
        matrix: ArrayLike | LazyRows,
        name: str = "model",
        settings: Mapping[str, Any] = {},
        tensors: Mapping[str, Tensor] = {},
    ) -> None:
        super().__init__(words, matrix, name)
        self.settings: dict[str, Any]
        self.settings, self.tensors = dict(settings), tensors
        self.lowercase = self.settings.get("lowercase", False)
        self.subwords = subwords_of(settings, tensors)

    def _spelt(self, words: Sequence[str]) -> list[str]:
        """Spell words as the corpus would have."""
        return [respelt([lower_case(word) if self.lowercase else word], self.settings)[0] for word in words]

    def compose(self, words: Sequence[str]) -> tuple[Floats, Flags]:
        if not self.subwords:
            return super().compose(words)
        vectors, found = self.subwords.compose(self._spelt(words))
        require_finite(list(words), vectors, self.name)
        return vectors, found

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.words, self.matrix, self.name, self.settings, dict(self.tensors))

    def subset(self, rows: slice | Longs, matrix: Floats | None = None) -> Self:
        def cut(name: str) -> Tensor:
            return self.tensors[name][rows] if name in BY_WORD else self.tensors[name]

        tensors = LazyTensors.of(cut, self.tensors.keys() - {"vectors"})
        matrix = self._rows[rows] if matrix is None else matrix
        return type(self)(self._words_at(rows), matrix, self.name, self.settings, tensors)

    def _inputs(self, query: Query) -> Floats:
        if self.stays_mapped:  # fastText's vectors are its input vectors
            return query.vectors
        unseen = [word for word, row in zip(query.words, query.rows, strict=True) if row == NO_ROW]
        inputs = self.tensors["input"][query.rows]
        if unseen and self.subwords:
            inputs[np.equal(query.rows, NO_ROW)] = self.subwords.as_input(self._spelt(unseen))[0]
        return inputs

    def transformed(self, axes: Floats) -> Self:
        """CBOW's weights for positions go into its output side, as their mean. HLBL and a network lose theirs."""
        keeps_outputs = self.settings.get("model") not in ("hlbl", "cw")
        turned = IN_SPACE + (OUTPUT_SIDE if keeps_outputs else ())

        def turn(name: str) -> Tensor:
            tensor = self.tensors[name]
            if name in OUTPUT_SIDE and "positions" in self.tensors:
                tensor = tensor * mean_position(self.tensors["positions"])
            return tensor[..., : self.size] @ axes if name in turned else tensor

        tensors = LazyTensors.of(turn, self.tensors.keys() & {*turned, *WITHOUT_AXES})
        settings = self.settings | {"size": axes.shape[1], "positions": False}
        return type(self)(self.words, self.matrix @ axes, self.name, settings, tensors)

    def extended(self, words: list[str], matrix: Floats) -> Self:
        """The new words have no count, no output vector and no place in a tree."""

        def extend(name: str) -> Tensor:
            tensor = self.tensors[name]
            if name not in BY_WORD:
                return tensor
            if name == "input" and self.subwords and self.settings.get("subwords"):
                return np.vstack([tensor, self.subwords.as_input(self._spelt(words))[0]])
            blank = NO_ROW if name == "leaves" else 0
            return np.concatenate([tensor, np.full((len(words), *tensor.shape[1:]), blank, tensor.dtype)])

        tensors = LazyTensors.of(extend, self.tensors.keys() - {"vectors"})
        return type(self)(self.words + words, np.vstack([self.matrix, matrix]), self.name, self.settings, tensors)

    def contents(self) -> Contents:
        return Contents(self.words, self.matrix, self.settings, self.tensors)

"""A trained model: its vectors, and what a file of vectors forgets."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike

from w2v.arrays import Floats, Longs
from w2v.files.tensors import LazyTensors, Tensor
from w2v.formats.contents import Contents
from w2v.vectors.vectors import Vectors

BY_WORD = ("input", "output", "counts", "leaves")  # the tensors that have a row for each word


class Model(Vectors):
    """Vectors with the `settings` that made them, and the `tensors` that training left, as docs/formats.md lists."""

    def __init__(
        self,
        words: Iterable[str],
        matrix: ArrayLike,
        name: str = "model",
        settings: Mapping[str, Any] = {},
        tensors: Mapping[str, Tensor] = {},
    ) -> None:
        super().__init__(words, matrix, name)
        self.settings, self.tensors = dict(settings), tensors
        self.lowercase = self.settings.get("lowercase", False)

    @property
    def counts(self) -> Longs | None:
        """How often each word occurred in the corpus, if that is known."""
        return self.tensors.get("counts")

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.words, self.matrix, self.name, self.settings, dict(self.tensors))

    def subset(self, rows: slice | Longs, matrix: Floats | None = None) -> Self:
        def cut(name: str) -> Tensor:
            return self.tensors[name][rows] if name in BY_WORD else self.tensors[name]

        tensors = LazyTensors({name: partial(cut, name) for name in self.tensors if name != "vectors"})
        matrix = self.matrix[rows] if matrix is None else matrix
        return type(self)(self._words_at(rows), matrix, self.name, self.settings, tensors)

    def contents(self) -> Contents:
        return Contents(self.words, self.matrix, self.settings, self.tensors)

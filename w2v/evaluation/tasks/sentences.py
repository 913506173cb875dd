"""Rated pairs of sentences, by the vectors that `w2v embed` gives them."""

import numpy as np

from w2v.arrays import Flags, Floats
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.tasks.relatedness import Relatedness
from w2v.vectors.sentences import TextCounts


class Sentences(Relatedness):
    """A sentence is known if any of its words is."""

    task = "sentence"

    def _side(self, lexicon: Lexicon, texts: list[str]) -> tuple[Floats, Flags]:
        vectors = lexicon.vectors.embedder.texts(texts, TextCounts())
        return vectors, np.any(vectors, axis=1)

"""From the weights that training left to the model that users get."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.corpus.vocabulary import Vocabulary
from w2v.files.paths import shown
from w2v.settings import TrainSettings
from w2v.vectors.model import Model


def _length(matrix: Floats) -> float:
    return math.sqrt(np.einsum("ij,ij->i", matrix, matrix).sum(dtype=np.float64))


def _chosen_vectors(weights: dict[str, NDArray[Any]], choice: str) -> Floats:
    if choice in ("input", "output"):
        return weights[choice]
    inputs, outputs = weights["input"], weights["output"]
    matrix = outputs * (_length(inputs) / max(_length(outputs), 1e-9) if choice == "balanced" else 1)
    matrix += inputs
    return matrix


def export(weights: dict[str, NDArray[Any]], vocabulary: Vocabulary, settings: TrainSettings) -> Model:
    """Apply --vectors and --center. The model shares its memory with the weights wherever it can."""
    matrix = _chosen_vectors(weights, settings.vectors)[:, : settings.size]
    if settings.center:
        matrix = matrix - matrix[1:].mean(axis=0, dtype=np.float64).astype(np.float32)  # row 0, `</s>`, is untrained
    tensors = weights | {"counts": vocabulary.counts}
    if "tree" in weights:
        tensors["leaves"] = np.arange(len(vocabulary), dtype=np.int32)
    stored = settings.essentials() | {"vectors": settings.vectors, "center": bool(settings.center)}
    return Model(vocabulary.words, matrix, shown(settings.output or "model", "-"), stored, tensors)

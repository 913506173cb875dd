"""From the weights that training left to the model that users get."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.corpus.vocabulary import Vocabulary
from w2v.files.paths import shown
from w2v.formats.fasttext_rows import N_BUCKETS
from w2v.models.matrices import SUBWORDS_PER_WORD
from w2v.registry import MODELS
from w2v.settings import TrainSettings
from w2v.subwords.spelling import with_spelling
from w2v.vectors.model import Model


def _length(matrix: Floats) -> float:
    return math.sqrt(np.einsum("ij,ij->i", matrix, matrix).sum(dtype=np.float64))


def _chosen_vectors(weights: dict[str, NDArray[Any]], choice: str, balance: float) -> Floats:
    if choice in ("input", "output"):
        return weights[choice]
    inputs, outputs = weights["input"], weights["output"]
    matrix = outputs * (balance * _length(inputs) / max(_length(outputs), 1e-9) if choice == "balanced" else 1)
    matrix += inputs
    return matrix


def _unseen_tensors(inputs: Floats, matrix: Floats, scale: float) -> dict[str, Floats]:
    """Unseen words have only input vectors. Give what takes those to the saved vectors, on average."""
    means = [side[1:].mean(axis=0, dtype=np.float64) for side in (matrix, inputs)]
    return {
        "unseen_scale": np.array([scale], np.float32),
        "unseen_shift": (means[0] - scale * means[1]).astype(np.float32),
    }


def export(weights: dict[str, NDArray[Any]], vocabulary: Vocabulary, settings: TrainSettings, scale: float) -> Model:
    """Apply --vectors, --center, a `scale` and --spelling. The model shares memory with the weights if it can."""
    matrix = _chosen_vectors(weights, settings.vectors, settings.balance)[:, : settings.size]
    if settings.center:
        matrix = matrix - matrix[1:].mean(axis=0, dtype=np.float64).astype(np.float32)  # row 0, `</s>`, is untrained
    if scale != 1:
        matrix = matrix * np.float32(scale)
    tensors = weights | {"counts": vocabulary.counts}
    if settings.spelling:
        lengths = settings.minn, settings.maxn
        matrix, subwords = with_spelling(
            vocabulary.words, vocabulary.counts, matrix, settings.spelling, lengths, settings.thread_count
        )
        tensors |= subwords
    if settings.subwords and not np.may_share_memory(matrix, weights["input"]):
        tensors |= _unseen_tensors(weights["input"], matrix, scale)
    if "tree" in weights:
        tensors["leaves"] = np.arange(len(vocabulary), dtype=np.int32)
    stored = settings.essentials() | {"vectors": settings.vectors, "center": bool(settings.center)}
    return Model(vocabulary.words, matrix, shown(settings.output or "model", "-"), stored, tensors)


def stored_matrices(settings: TrainSettings, format: str, n_words: int) -> int:
    """Estimate the size of a run's file, in matrices of a vector for each word."""
    has_ngrams = bool(settings.subwords or settings.spelling)
    if format == "fasttext":
        return 2 + has_ngrams * N_BUCKETS // n_words
    if format != "w2v":
        return 1
    has_outputs = "word2vec" in MODELS[settings.model].traits
    has_own_vectors = settings.vectors != "input" or settings.center or bool(settings.spelling)
    return 1 + has_outputs + has_own_vectors + has_ngrams * SUBWORDS_PER_WORD

"""Bringing a checkpoint of an earlier format version up to date."""

import math
from collections.abc import Mapping

import numpy as np

from w2v.files.tensors import Stored, Tensor


def current_tensors(stored: Stored) -> Mapping[str, Tensor]:
    """Only an RNN's of version 1 differs. It has no `class_of`, and Adagrad's sums began near 0."""
    tensors = stored.tensors
    if "energy.input" not in tensors or "class_of" in tensors:
        return tensors
    from w2v.models.rnn.learning import FIRST_ENERGY, frequency_classes

    counts = tensors["counts"] + 0.5
    is_full = stored.details["settings"]["softmax"] == "full"
    class_of = np.arange(len(counts), dtype=np.int32) if is_full else frequency_classes(counts, math.sqrt(len(counts)))
    energies = {f"energy.{name}": tensors[f"energy.{name}"] + first for name, first in FIRST_ENERGY.items()}
    return {**tensors, **energies, "class_of": class_of}

"""w2v's own files: a whole model, and for reading also a checkpoint or an RNN model. See w2v/files/tensors.py."""

from typing import IO

import numpy as np

from w2v.arrays import slabs
from w2v.errors import W2VError
from w2v.files.tensors import Stored, is_tensor_file, load_tensors, write_tensors
from w2v.formats.contents import Contents, Opened, word_holding


def recognizes(file: Opened) -> bool:
    return is_tensor_file(file.head)


def read(file: Opened) -> Contents:
    """Give all the rows, which cost nothing until they are used."""
    stored = load_tensors(file.path, file.blocks())
    settings, tensors = stored.details["settings"], stored.tensors
    matrix = tensors["vectors" if "vectors" in tensors else "input"]
    if matrix.ndim != 2 or len(matrix) != len(stored.words):
        raise W2VError(f"{file.name}: the file is damaged: its vectors do not fit its words")
    if "bptt" in settings:  # of an RNN, only its vectors and its way of splitting text serve
        return Contents(stored.words, matrix, {name: settings[name] for name in ("lowercase", "tokenize")})
    return Contents(stored.words, matrix[:, : settings.get("size")], settings, tensors)  # HLBL has a further column


def write(output: IO[bytes], contents: Contents) -> None:
    """Store the vectors apart only if they are not simply the input matrix."""
    matrix, tensors = contents.matrix[:], dict(contents.tensors)
    inputs = tensors.setdefault("input", matrix)[:, : matrix.shape[1]]
    tensors.pop("vectors", None)
    if not all(np.array_equal(inputs[part], matrix[part]) for part in slabs(*matrix.shape)):
        tensors["vectors"] = matrix
    write_tensors(output, Stored("model", contents.words, tensors, {"settings": dict(contents.settings)}))


def unfit_word(words: list[str], size: int) -> str | None:
    return word_holding(words)

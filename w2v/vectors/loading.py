"""Opening vectors in any format, which is recognised from the content."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import numpy as np

from w2v.arrays import Floats, slabs
from w2v.errors import UsageError, W2VError, counted, warn
from w2v.files.paths import StrPath, shown
from w2v.files.reading import is_plain_file, read_blocks
from w2v.files.tensors import is_tensor_file, load_tensors
from w2v.vectors import paired_formats, word2vec_format
from w2v.vectors.file_rows import FileRows
from w2v.vectors.vectors import Vectors

HEAD = 1 << 16  # bytes that decide the format
LAZY_BYTES = 1 << 27  # a smaller file is quicker to load in one pass

_FOREIGN = {
    rb"\x80[\x02-\x05][\x95c}(\]]": (
        "a pickle, such as a saved gensim model, which w2v never loads; "
        "export it in gensim with `model.wv.save_word2vec_format('vectors.bin', binary=True)`"
    ),
    rb"\xba\x16\x4f\x2f": (
        "a fastText model; use the .vec file saved with it, or export one with `fasttext print-word-vectors`"
    ),
}


def _read(
    path: StrPath, blocks: Iterator[bytes], limit: int | None, extras: dict[str, Floats]
) -> tuple[list[str], Floats | FileRows]:
    status = os.stat(path) if is_plain_file(path) and os.path.getsize(path) > LAZY_BYTES else None
    head = b""
    while len(head) < HEAD and (block := next(blocks, b"")):
        head += block
    for magic, description in _FOREIGN.items():
        if re.match(magic, head):
            raise W2VError(f"{shown(path)}: this is {description}")
    whole = chain([head], blocks)
    if is_tensor_file(head):
        stored = load_tensors(path, whole)
        if stored.kind == "checkpoint" and "model" in stored.details["settings"]:
            extras |= stored.tensors
        size = stored.details["settings"].get("size")  # HLBL stores a further column
        return stored.words[:limit], stored.tensors["input"][:limit, :size]
    if head.startswith(b"\x93NUMPY"):
        words, matrix = paired_formats.read_npy(path, whole, limit)
        require_finite(words, matrix, shown(path))
        return words, matrix
    if paired_formats.is_projector(path, head[:HEAD]):
        return paired_formats.read_projector(path, whole, limit)
    return word2vec_format.read(path, head, blocks, limit, status)


def require_finite(words: list[str], matrix: Floats, name: str) -> None:
    """Refuse NaN and infinity, naming the first row that has one."""
    for part in slabs(*matrix.shape):
        if not (finite := np.isfinite(matrix[part])).all():
            row = part.start + int(finite.all(axis=1).argmin())
            raise W2VError(f"{name}: row {row + 1:,} ({words[row]!r}) holds NaN or infinity")


def _has_repeats(vectors: Vectors) -> bool:
    """Compare hashes first, which takes a fifth of the time that the index does."""
    hashes = np.sort(np.fromiter(map(hash, vectors.words), np.int64, len(vectors)))
    return bool((hashes[1:] == hashes[:-1]).any()) and len(vectors.index) < len(vectors)


def _without_repeats(vectors: Vectors) -> Vectors:
    """Keep each word's first row, moving the rows up in place."""
    kept = np.sort(np.fromiter(vectors.index.values(), np.int64))
    example = vectors.words[np.append(np.flatnonzero(kept != np.arange(len(kept))), len(kept))[0]]
    repeats = counted(len(vectors) - len(kept), "repeated word")
    warn(f"{vectors.name}: ignored {repeats}, such as {example!r}; the first row of each is used")
    for part in slabs(len(kept), vectors.matrix.shape[1]):
        vectors.matrix[part] = vectors.matrix[kept[part]]
    return Vectors([vectors.words[row] for row in kept.tolist()], vectors.matrix[: len(kept)], vectors.name)


def _load(path: StrPath, limit: int | None, extras: dict[str, Floats]) -> Vectors:
    if limit is not None and limit < 1:
        raise UsageError(f"--limit must be at least 1, not {limit}")
    with closing(read_blocks(path)) as blocks:
        vectors = Vectors(*_read(path, blocks, limit, extras), shown(path))
    return _without_repeats(vectors) if _has_repeats(vectors) else vectors


def load(path: StrPath, limit: int | None = None) -> Vectors:
    """Read a file of vectors, a checkpoint or an RNN model. `limit` keeps the first so many rows."""
    vectors = load_lazily(path, limit)
    vectors.hold()
    return vectors


def load_lazily(path: StrPath, limit: int | None = None) -> Vectors:
    """Do as `load`, but leave a large binary file's rows in it until `Vectors.matrix` is used."""
    return _load(path, limit, {})


def load_with_extras(path: StrPath) -> tuple[Vectors, dict[str, Floats]]:
    """Give the vectors and, from a checkpoint of `w2v train`, all its tensors."""
    extras: dict[str, Floats] = {}
    return _load(path, None, extras), extras

"""Opening vectors in any format, which is recognised from the content."""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain

import numpy as np

from w2v.arrays import Floats, slabs
from w2v.errors import UsageError, W2VError, counted, warn
from w2v.files.paths import StrPath, local, shown
from w2v.files.reading import is_plain_file, read_blocks, to_text
from w2v.files.tensors import Stored, is_tensor_file, load_tensors
from w2v.formats import rows as word2vec_format
from w2v.formats import word_lists as paired_formats
from w2v.formats.file_rows import FileRows
from w2v.vectors.vectors import Vectors

HEAD = 1 << 16  # bytes that decide the format
LAZY_BYTES = 1 << 27  # a smaller file is quicker to load in one pass

_FROM_PANDAS = "; in pandas, save it with `to_csv('vectors.txt', sep='\\t', header=False)`"
_FOREIGN = {
    rb"\x80[\x02-\x05][\x95c}(\]]": (
        "a pickle, such as a saved gensim model, which w2v never loads; "
        "export it in gensim with `model.wv.save_word2vec_format('vectors.bin', binary=True)`"
    ),
    rb"\xba\x16\x4f\x2f": (
        "a fastText model; use the .vec file saved with it, or export one with `fasttext print-word-vectors`"
    ),
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; run `git lfs pull`",
    rb'(\xef\xbb\xbf)?[^ \t\n,;]*([,;])[^\n]*\n[^\n\0]*(\2"?-?\d[\d.e+-]*"?){2}\r?\n': "CSV" + _FROM_PANDAS,
    rb"[^ \t\n]*([ \t])0\1(1\1)2(\1\d+)*\r?\n[^\n\0]*\d\.\d{4}": "a table with headings" + _FROM_PANDAS,
}


def _read(
    path: StrPath, blocks: Iterator[bytes], limit: int | None, models: list[Stored]
) -> tuple[list[str], Floats | FileRows]:
    status = os.stat(local(path)) if is_plain_file(path) and os.path.getsize(local(path)) > LAZY_BYTES else None
    head = b""
    while len(head) < HEAD and (block := next(blocks, b"")):
        head += block
    for magic, description in _FOREIGN.items():
        if re.match(magic, head[:HEAD]):
            raise W2VError(f"{shown(path)}: this is {description}")
    whole = chain([head], blocks)
    if is_tensor_file(head):
        stored = load_tensors(path, whole)
        models.append(stored)
        size = stored.details["settings"].get("size")  # HLBL stores a further column
        return stored.words[:limit], stored.tensors["input"][:limit, :size]
    if head.startswith(b"\x93NUMPY"):
        words, matrix = paired_formats.read_npy(path, whole, limit)
        require_finite(words, matrix, shown(path))
        return words, matrix
    if paired_formats.is_projector(path, head[:HEAD]):
        return paired_formats.read_projector(path, whole, limit)
    words, rows = word2vec_format.read(path, head, blocks, limit, status)
    if words and all(word.startswith("B64:") for word in words):  # as DL4J writes them
        with suppress(ValueError):
            words = [to_text(base64.b64decode(word[4:], validate=True)) for word in words]
    return words, rows


def require_finite(words: list[str], matrix: Floats, name: str) -> None:
    """Refuse NaN and infinity, naming the first row that has one."""
    for part in slabs(*matrix.shape):
        if not (finite := np.isfinite(matrix[part])).all():
            row = part.start + int(finite.all(axis=1).argmin())
            raise W2VError(f"{name}: row {row + 1:,} ({words[row]!r}) holds NaN or infinity")


def _has_repeats_or_blanks(vectors: Vectors) -> bool:
    """Compare hashes first, which takes a fifth of the time that the index does."""
    hashes = np.sort(np.fromiter(map(hash, vectors.words), np.int64, len(vectors)))
    return hash("") in hashes or (bool((hashes[1:] == hashes[:-1]).any()) and len(vectors.index) < len(vectors))


def _tidied(vectors: Vectors) -> Vectors:
    """Keep each word's first row, moving the rows up in place."""
    kept = np.sort([row for word, row in vectors.index.items() if word])
    dropped = [vectors.words[row] for row in np.setdiff1d(np.arange(len(vectors)), kept)]
    if repeats := list(filter(None, dropped)):
        number = counted(len(repeats), "repeated word")
        warn(f"{vectors.name}: ignored {number}, such as {repeats[0]!r}; the first row of each is used")
    if not len(kept):
        raise W2VError(f"{vectors.name}: no row has a word")
    if blanks := dropped.count(""):
        warn(f"{vectors.name}: ignored {counted(blanks, 'row')} whose word is blank")
    for part in slabs(len(kept), vectors.matrix.shape[1]):
        vectors.matrix[part] = vectors.matrix[kept[part]]
    return Vectors([vectors.words[row] for row in kept.tolist()], vectors.matrix[: len(kept)], vectors.name)


def _load(path: StrPath, limit: int | None, models: list[Stored]) -> Vectors:
    if limit is not None and limit < 1:
        raise UsageError(f"--limit must be at least 1, not {limit}")
    with closing(read_blocks(path)) as blocks:
        vectors = Vectors(*_read(path, blocks, limit, models), shown(path))
    return _tidied(vectors) if _has_repeats_or_blanks(vectors) else vectors


def load(path: StrPath, limit: int | None = None) -> Vectors:
    """Read a file of vectors, a checkpoint or an RNN model. `limit` keeps the first so many rows."""
    vectors = load_lazily(path, limit)
    vectors.hold()
    return vectors


def load_lazily(path: StrPath, limit: int | None = None) -> Vectors:
    """Do as `load`, but leave a large binary file's rows in it until `Vectors.matrix` is used."""
    return _load(path, limit, [])


def load_with_model(path: StrPath) -> tuple[Vectors, Stored | None]:
    """Give the vectors and, if the file is a checkpoint or an RNN model, all that it holds."""
    models: list[Stored] = []
    return _load(path, None, models), next(iter(models), None)

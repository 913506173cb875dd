"""`w2v convert`: from one file of vectors to another."""

import re

import numpy as np

from w2v.arrays import inverse_norms
from w2v.errors import W2VError, counted, warn
from w2v.files.paths import StrPath, shown
from w2v.files.reading import read_lines
from w2v.files.writing import check_outputs
from w2v.settings import Format
from w2v.vectors.loading import load
from w2v.vectors.saving import files_of
from w2v.vectors.vectors import Vectors


def _only(vectors: Vectors, listed: list[str], name: str) -> Vectors:
    """Keep the listed words, in the vectors' order. A line such as "cat 12" from --save-vocab lists "cat"."""
    words = dict.fromkeys(line if line in vectors else re.sub(r"[ \t]+\d+$", "", line.strip(" \t")) for line in listed)
    missing = [word for word in words if word not in vectors]
    if len(missing) == len(words):
        raise W2VError(f"{name}: none of its {counted(len(words), 'word')} is in {vectors.name}")
    if missing:
        warn(f"{name}: no vector for {counted(len(missing), 'listed word')}, such as {missing[0]!r}")
    return vectors.subset(np.array(sorted(vectors.index[word] for word in words if word in vectors)))


def convert(
    source: StrPath,
    output: StrPath,
    *,
    format: Format | None = None,
    limit: int | None = None,
    words: StrPath | None = None,
    encoding: str | None = None,
    normalize: bool = False,
) -> None:
    """Load, cut down, scale and save."""
    check_outputs(files_of(output, format), filter(None, [source, words]))
    listed = [line for line in read_lines(words, encoding) if line.strip()] if words else []
    vectors = load(source, limit)
    if words:
        vectors = _only(vectors, listed, shown(words))
    if normalize:
        np.multiply(vectors.matrix, inverse_norms(vectors.matrix)[:, None], out=vectors.matrix)
    vectors.save(output, format)

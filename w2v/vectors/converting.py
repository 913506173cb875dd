"""`w2v convert`: from one file of vectors to another."""

import re

import numpy as np

from w2v.arrays import inverse_norms
from w2v.errors import W2VError, counted, warn
from w2v.files.paths import StrPath, shown
from w2v.files.reading import read_lines
from w2v.files.writing import check_outputs
from w2v.formats.saving import files_of
from w2v.settings import Format
from w2v.vectors.loading import load
from w2v.vectors.vectors import Vectors


def _only(vectors: Vectors, listed: list[str], name: str) -> Vectors:
    """Keep the listed words, in the vectors' order. A file from --save-vocab, which starts with `</s>`, has counts."""
    if listed and re.fullmatch(r"</s> \d+", listed[0]):
        listed = [line.rpartition(" ")[0] for line in listed]
    rows = {word: vectors.closest_row(word) for word in listed}
    missing = [word for word, row in rows.items() if row is None]
    if len(missing) == len(rows):
        raise W2VError(f"{name}: none of its {counted(len(rows), 'word')} is in {vectors.name}")
    if missing:
        warn(f"{name}: no vector for {counted(len(missing), 'listed word')}, such as {missing[0]!r}")
    if varied := [(word, vectors.words[row]) for word, row in rows.items() if row is not None and word not in vectors]:
        warn(
            f"{name}: using a variant of {counted(len(varied), 'word')}, such as {varied[0][1]!r} for {varied[0][0]!r}"
        )
    return vectors.subset(np.unique([row for row in rows.values() if row is not None]))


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
    listed = [line.strip(" \t") for line in read_lines(words, encoding) if line.strip(" \t")] if words else []
    vectors = load(source, limit)
    if words:
        vectors = _only(vectors, listed, shown(words))
    if normalize:
        np.multiply(vectors.matrix, inverse_norms(vectors.matrix)[:, None], out=vectors.matrix)
    vectors.save(output, format)

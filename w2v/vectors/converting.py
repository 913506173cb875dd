"""`w2v convert`: fewer vectors, unit vectors, or another format."""

import re
from typing import Any

import numpy as np

from w2v.arrays import inverse_norms
from w2v.errors import W2VError, counted, warn
from w2v.files.paths import StrPath, is_path, shown
from w2v.files.reading import read_lines
from w2v.files.writing import check_outputs
from w2v.formats.saving import files_of
from w2v.settings import ConvertSettings
from w2v.vectors.loading import as_vectors
from w2v.vectors.model import Model
from w2v.vectors.vectors import Vectors


def _read_list(path: StrPath, encoding: str | None) -> list[str]:
    """Read a word from each line. A file from --save-vocab, which starts with `</s>`, has a count after each."""
    lines = list(filter(None, (line.strip(" \t") for line in read_lines(path, encoding))))
    has_counts = bool(lines) and re.fullmatch(r"</s> \d+", lines[0])
    return [line.rpartition(" ")[0] for line in lines] if has_counts else lines


def _only(vectors: Vectors, listed: list[str], name: str) -> Vectors:
    """Keep the listed words, in the vectors' order."""
    rows = {word: row for word in listed if (row := vectors.lookup.closest(word)) is not None}
    if not rows:
        raise W2VError(f"{name}: none of its {counted(len(set(listed)), 'word')} is in {vectors.name}")
    if missing := [word for word in dict.fromkeys(listed) if word not in rows]:
        warn(f"{name}: no vector for {counted(len(missing), 'listed word')}, such as {missing[0]!r}")
    if varied := [word for word in rows if word not in vectors]:
        example = f"{vectors.words[rows[varied[0]]]!r} for {varied[0]!r}"
        warn(f"{name}: using a variant of {counted(len(varied), 'word')}, such as {example}")
    return vectors.subset(np.unique(list(rows.values())))


def convert(source: Vectors | StrPath, settings: ConvertSettings) -> Vectors:
    """Load, cut down, scale and save."""
    output, words = settings.output, settings.words
    if output:
        check_outputs(files_of(output, settings.format), [path for path in (source, words) if is_path(path)])
    listed: Any = _read_list(words, settings.encoding) if is_path(words) else words
    vectors = as_vectors(source, settings.limit)
    if listed is not None:
        vectors = _only(vectors, list(listed), shown(words) if is_path(words) else "words")
    if settings.normalize:
        is_shared = isinstance(source, Vectors) or isinstance(vectors, Model)  # with the caller, or the input matrix
        matrix = vectors.matrix.copy() if is_shared else vectors.matrix
        matrix *= inverse_norms(matrix)[:, None]
        vectors = vectors.subset(slice(None), matrix)
    if output:
        vectors.save(output, settings.format)
    return vectors

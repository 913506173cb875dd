"""The formats that keep their words in a second file: NumPy's .npy and the TensorFlow projector's TSV."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from w2v.arrays import Floats, slabs
from w2v.errors import UsageError, W2VError
from w2v.files.paths import StrPath, blaming, scheme, shown, suffixes
from w2v.files.reading import as_plain_file, read_lines
from w2v.vectors import word2vec_format

_WORD_FILES = {"npy": ".words.txt", "projector": ".metadata.tsv"}


def word_file(path: StrPath, format: str) -> str | None:
    """Name the second file, if the format has one: a.npy has a.words.txt, and a.tsv a.metadata.tsv."""
    if format not in _WORD_FILES:
        return None
    name = os.fspath(path)
    if name == "-" or (scheme(name) and "?" in name):
        raise UsageError(f"the {format} format is a pair of files, so it needs a plain name")
    return name[: len(name) - len("".join(suffixes(name)))] + _WORD_FILES[format]


def _words_for(path: StrPath, format: str, rows: int, limit: int | None) -> list[str]:
    source = word_file(path, format) or ""
    if not scheme(source) and not os.path.exists(source):
        raise W2VError(f"{shown(path)}: this file holds only numbers; put its words, one a line, in {source}")
    words = list(read_lines(source))
    while words and not words[-1]:
        words.pop()
    if words and "\t" in words[0]:  # the projector's metadata has a header if it has several columns
        words = [line.partition("\t")[0] for line in words[1:]]
    if len(words[:limit]) != rows:
        raise W2VError(f"{shown(source)}: {len(words):,} words for the {rows:,} rows of {shown(path)}")
    return words[:limit]


def read_npy(path: StrPath, blocks: Iterator[bytes], limit: int | None) -> tuple[list[str], Floats]:
    """Read a two-dimensional array of numbers. Nothing is unpickled."""
    with as_plain_file(path, blocks) as local, blaming(path, "read"), np.errstate(over="ignore"):
        stored = np.load(local, mmap_mode="r", allow_pickle=False)
        if stored.ndim != 2 or stored.dtype.kind not in "fiu" or not stored.size:
            raise W2VError(f"{shown(path)}: expected a matrix of numbers, not {stored.dtype} {stored.shape}")
        matrix = np.array(stored[:limit], np.float32, order="C")
    return _words_for(path, "npy", len(matrix), limit), matrix


def write_npy(output: IO[bytes], matrix: Floats) -> None:
    """Write a slab at a time, since the rows may be padded."""
    np.lib.format.write_array_header_1_0(output, {"descr": "<f4", "fortran_order": False, "shape": matrix.shape})
    for part in slabs(*matrix.shape):
        output.write(np.ascontiguousarray(matrix[part], "<f4").data)


def is_projector(path: StrPath, head: bytes) -> bool:
    """Tell a table of bare numbers from GloVe text, whose first word might be a number too."""
    lines = [line.split(b"\t") for line in islice(head.removeprefix(b"\xef\xbb\xbf").splitlines(), 1)]
    if not lines or not all(map(word2vec_format.is_number, lines[0])):
        return False
    has_words = os.fspath(path) != "-" and not scheme(path) and os.path.exists(word_file(path, "projector") or "")
    return has_words or (len(lines[0]) > 1 and not lines[0][0].isalnum())


def read_projector(path: StrPath, blocks: Iterator[bytes], limit: int | None) -> tuple[list[str], Floats]:
    """Read tab-separated rows, by lending each a word."""
    runs = word2vec_format.whole_lines(blocks, shown(path))
    named = (b"".join(chain.from_iterable((b"row ", line) for line in run.splitlines(True))) for run in runs)
    _, matrix = word2vec_format.read_headerless(named, limit, shown(path))
    return _words_for(path, "projector", len(matrix), limit), matrix

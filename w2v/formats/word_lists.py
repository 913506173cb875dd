"""The formats that keep their words in a second file: NumPy's .npy and the TensorFlow projector's TSV."""

import os
import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from w2v.arrays import Floats, slabs
from w2v.errors import UsageError, W2VError
from w2v.files.paths import StrPath, blaming, local, scheme, shown, suffixes
from w2v.files.reading import as_plain_file, read_lines
from w2v.formats import rows as word2vec_format

_WORD_FILES = {"npy": ".words.txt", "projector": ".metadata.tsv"}
_BLANK = "^(?:[^\\S\n]|\ufeff)+\u200b*"
_VALUE = re.compile(rb"-?0\.\d+|-\d+\.\d+|\d+\.\d{3,}|-?[\d.]+e[-+]\d+")  # not an id, nor a code such as 250.01


def word_file(path: StrPath, format: str) -> str | None:
    """Name the second file, if the format has one: a.npy has a.words.txt, and a.tsv a.metadata.tsv."""
    if format not in _WORD_FILES:
        return None
    name = local(path) or os.fspath(path)
    if name == "-" or (scheme(name) and not name.endswith(os.path.basename(shown(name)))):
        raise UsageError(f"{shown(path, '-')}: the {format} format has its words in a second file, so it needs a name")
    return name[: len(name) - len("".join(suffixes(name)))] + _WORD_FILES[format]


def word_lines(words: list[str], format: str) -> str:
    """Write the second file. TensorBoard would skip a line that looks blank, so that gets a zero-width space."""
    text = "\n".join(words) + "\n"
    return re.sub(_BLANK + "$", "\\g<0>\u200b", text, flags=re.M) if format == "projector" else text


def _words_for(path: StrPath, format: str, rows: int, limit: int | None) -> list[str]:
    source = word_file(path, format) or ""
    if not scheme(source) and not os.path.exists(source):
        raise W2VError(f"{shown(path)}: this file holds only numbers; put its words, one a line, in {source}")
    text = "\n".join(read_lines(source)).rstrip("\n")
    words = (re.sub(f"({_BLANK})\u200b$", r"\1", text, flags=re.M) if format == "projector" else text).split("\n")
    if "\t" in words[0]:  # the projector's metadata has a header if it has several columns
        words = [line.partition("\t")[0] for line in words[1:]]
    if len(words[:limit]) != rows:
        raise W2VError(f"{shown(source)}: {len(words):,} words for the {rows:,} rows of {shown(path)}")
    return words[:limit]


def read_npy(path: StrPath, blocks: Iterator[bytes], limit: int | None) -> tuple[list[str], Floats]:
    """Read a two-dimensional array of numbers. Nothing is unpickled."""
    with as_plain_file(path, blocks) as file, blaming(path, "read"), np.errstate(over="ignore"):
        stored = np.load(file, mmap_mode="r", allow_pickle=False)
        if stored.ndim != 2 or stored.dtype.kind not in "fiu" or not stored.size:
            raise W2VError(f"{shown(path)}: expected a matrix of numbers, not {stored.dtype} {stored.shape}")
        if os.path.getsize(file) > stored.offset + stored.nbytes:
            raise W2VError(f"{shown(path)}: the file goes on after its first array")
        matrix = np.array(stored[:limit], np.float32, order="C")
    return _words_for(path, "npy", len(matrix), limit), matrix


def write_npy(output: IO[bytes], matrix: Floats) -> None:
    """Write a slab at a time, since the rows may be padded."""
    np.lib.format.write_array_header_1_0(output, {"descr": "<f4", "fortran_order": False, "shape": matrix.shape})
    for part in slabs(*matrix.shape):
        output.write(np.ascontiguousarray(matrix[part], "<f4").data)


def are_values(firsts: list[bytes]) -> bool:
    """Tell whether the fields that start a file's first lines are values, and not words."""
    return all(map(word2vec_format.is_number, firsts)) and 2 * len(list(filter(_VALUE.fullmatch, firsts))) > len(firsts)


def is_projector(path: StrPath, head: bytes) -> bool:
    """Tell a table of bare numbers from GloVe text, whose words might be numbers too."""
    head = head.removeprefix(b"\xef\xbb\xbf")
    is_tabbed = all(map(word2vec_format.is_number, head.partition(b"\n")[0].split(b"\t")))
    if is_tabbed and local(path) and os.path.exists(word_file(path, "projector") or ""):
        return True
    rows = word2vec_format.first_rows(head)
    return len(set(map(len, rows[:2]))) == 1 and are_values([fields[0] for fields in rows])


def read_projector(path: StrPath, blocks: Iterator[bytes], limit: int | None) -> tuple[list[str], Floats]:
    """Read rows of numbers, by lending each a word."""
    runs = word2vec_format.whole_lines(blocks, shown(path))
    named = (re.sub(rb"(?m)^[ ]*[^ \n].*", rb"row \g<0>", run.replace(b"\t", b" ")) for run in runs)
    _, matrix = word2vec_format.read_headerless(named, limit, shown(path))
    return _words_for(path, "projector", len(matrix), limit), matrix

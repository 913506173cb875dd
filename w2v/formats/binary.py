"""word2vec's binary format: a header, and then each word, a space and its float32 numbers."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

import numpy as np

from w2v.formats._rows import Problem, parse_binary
from w2v.formats.contents import Contents, Opened, word_holding
from w2v.formats.file_rows import FileRows
from w2v.formats.rows import HEADER, Piece, checked, collect, describe, shape_in, split_words, write_rows
from w2v.formats.text_rows import first_rows, is_number

MAX_WORD_BYTES = 1 << 16
LAZY_BYTES = 1 << 27  # a larger file's rows are checked but left in it; a smaller one is quicker to load at once

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def recognizes(file: Opened) -> bool:
    """Tell from the bytes after the header. Floats soon hold a NUL, so only a tiny file needs more."""
    if not (header := HEADER.match(file.head)):
        return False
    n_rows, size = shape_in(header, file)
    body = file.head[header.end() :]
    if b"\0" in body:
        return True
    values = next(iter(first_rows(body)), [])[1:]
    is_numeric = bool(values) and all(map(is_number, values))
    if _CONTROL.search(body):
        return not (is_numeric and len(values) == size)
    if is_numeric or n_rows * size > len(body):
        return False
    lengths, _, _ = parse_binary(body, np.empty((n_rows, size), np.float32), has_line_ends=False, is_last=True)
    return len(lengths) == n_rows and not body[lengths.sum() :].strip()


def _pieces(start: bytes, blocks: Iterable[bytes], size: int) -> Iterator[Piece]:
    """Each piece overwrites the one before, since fresh memory would cost more than the parsing."""
    has_line_ends = start.startswith(b"\n", start.find(b" ") + 1 + 4 * size)
    rest, buffer, matrix = b"", memoryview(b""), np.empty((0, size), np.float32)
    for block in chain(filter(None, [start]), blocks, [b""]):
        length = len(rest) + len(block)
        if length >= len(buffer):
            buffer = memoryview(bytearray(2 * length + 1))
            matrix = np.empty((len(buffer) // (4 * size) + 1, size), np.float32)
        buffer[: len(rest)] = rest
        buffer[len(rest) : length] = block
        lengths, words, problem = parse_binary(buffer[:length], matrix, has_line_ends, is_last=not block)
        rest = bytes(buffer[lengths.sum() : length])
        if len(rest) > 4 * size + MAX_WORD_BYTES:
            problem = problem or Problem.NO_WORD
        fault = describe(problem, size) or ("is cut short" if not block and rest.strip() else "")
        yield Piece(words, matrix[: len(lengths)], fault, lengths)


def read(file: Opened) -> Contents:
    header = HEADER.match(file.head)
    assert header  # `recognizes` saw it
    n_rows, size = shape_in(header, file)
    pieces = _pieces(file.head[header.end() :], file.rest, size)
    if file.status is None or file.status.st_size <= LAZY_BYTES:
        return collect(pieces, file, n_rows, size)
    words, lengths = [], [np.array([header.end()])]
    for piece in checked(pieces, file, n_rows):
        words.append(piece.words)
        lengths.append(piece.lengths)
    bounds = np.concatenate(lengths).cumsum()
    return Contents(split_words(words, len(bounds) - 1), FileRows(file.path, file.status, bounds, size))


def write(output: IO[bytes], contents: Contents) -> None:
    output.write(b"%d %d\n" % contents.matrix.shape)
    write_rows(output, contents.words, contents.matrix[:], binary=True)


def unfit_word(words: list[str], size: int) -> str | None:
    return word_holding(words, " ")

"""What word2vec's text and binary formats share: a header, and rows that are parsed and printed in pieces."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.errors import W2VError, counted
from w2v.files.decoding import to_bytes, to_text
from w2v.formats._rows import Problem, print_rows
from w2v.formats.contents import Contents, Opened
from w2v.runtime.machine import cores, require_memory
from w2v.runtime.threads import parallel_map

MAX_SIZE = 1_000_000
TRUSTED_NUMBERS = 1 << 24  # a header that claims more is first compared with the file's length
GROWTH = 1.125  # of the matrix, when the number of rows is not known

# The rows and the size. DL4J adds a third number, and has its words in base64.
HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})(?: \d+(?=\s+B64:))?[ \t]*\r?(?:\n|\Z)")
_PROBLEMS = {
    Problem.TOO_FEW: "has fewer than {size} numbers",
    Problem.TOO_MANY: "has more than {size} numbers",
    Problem.NOT_A_NUMBER: "has a value that is not a number",
    Problem.NOT_FINITE: "holds NaN or infinity",
    Problem.NO_WORD: "does not start with a word; is the size really {size}?",
    Problem.NO_LINE_END: "does not end after {size} numbers",
}


class Piece(NamedTuple):
    """Some rows, and what is wrong with the row after them. Binary rows come with their lengths in the file."""

    words: bytes  # each followed by LF
    matrix: Floats
    fault: str = ""
    lengths: Longs = np.empty(0, np.int64)


def describe(problem: Problem, size: int) -> str:
    """Put a parser's problem into words, or give "" for none."""
    return _PROBLEMS.get(problem, "").format(size=size)


def shape_in(header: re.Match[bytes], file: Opened) -> tuple[int, int]:
    """Give a header's rows and size, if they are possible."""
    n_rows, size = int(header[1]), int(header[2])
    claim = f"{file.name}: the header says {n_rows:,} rows of size {size:,}"
    if not n_rows or not 0 < size <= MAX_SIZE:
        raise W2VError(f"{claim}; sizes go to {MAX_SIZE:,}")
    if file.status and not file.limit and n_rows * size > max(file.status.st_size, TRUSTED_NUMBERS):
        length = counted(file.status.st_size, "byte")
        raise W2VError(f"{claim}, too many for a file of {length}; --limit N reads the first N rows")
    require_memory(4 * size * min(n_rows, file.limit or n_rows), f"{claim}, which")
    return n_rows, size


def _damage(file: Opened, fault: str, good_rows: int) -> W2VError:
    way_on = f"; --limit {good_rows} reads that many rows" if good_rows else ""
    return W2VError(f"{file.name}: {fault}{way_on}")


def checked(pieces: Iterable[Piece], file: Opened, claimed: int | None) -> Iterator[Piece]:
    """Yield rows up to the limit, and refuse any damage among them. `claimed` is the header's count."""
    wanted, count = min(claimed or sys.maxsize, file.limit or sys.maxsize), 0
    for piece in pieces:
        taken = min(len(piece.matrix), wanted - count)
        yield Piece(piece.words, piece.matrix[:taken], lengths=piece.lengths[:taken])
        count += taken
        if count == file.limit:
            return
        if count == claimed and (taken < len(piece.matrix) or piece.fault):
            raise _damage(file, f"the file goes on after row {count:,}; correct the count in its first line", count)
        if piece.fault:
            raise _damage(file, f"row {count + 1:,} {piece.fault}", count)
    if claimed and count < claimed:
        raise _damage(file, f"the file ends after row {count:,}, but the header says {claimed:,} rows", count)


def split_words(pieces: Iterable[bytes], count: int) -> list[str]:
    """Give the first so many of the pieces' words."""
    words = to_text(b"".join(pieces)).split("\n")
    del words[count:]
    return words


def collect(pieces: Iterable[Piece], file: Opened, claimed: int | None, size: int) -> Contents:
    """Check the pieces and gather them into one matrix, which is the only copy."""
    matrix = np.empty((min(claimed or 0, file.limit or sys.maxsize), size), np.float32)
    words, count = [], 0
    for piece in checked(pieces, file, claimed):
        end = count + len(piece.matrix)
        if end > len(matrix):
            require_memory(4 * size * end * GROWTH, f"{file.name}: its rows")
            matrix.resize((int(end * GROWTH), size), refcheck=False)
        matrix[count:end] = piece.matrix
        words.append(piece.words)
        count = end
    if count < len(matrix):
        matrix.resize((count, size), refcheck=False)
    return Contents(split_words(words, count), matrix)


def write_rows(
    output: IO[bytes], words: list[str], matrix: Floats, *, separator: str = " ", binary: bool = False
) -> None:
    """Write each word and its row, on all cores. An empty word leaves just the row."""

    def render(part: slice) -> memoryview:
        return print_rows(to_bytes("\n".join(words[part]) + "\n"), matrix[part], binary, ord(separator))

    for data in parallel_map(render, slabs(*matrix.shape), cores()):
        output.write(data)

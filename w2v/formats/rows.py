"""word2vec's text and binary formats, and GloVe's. docs/formats.md gives the bytes."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import IO, NamedTuple

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.errors import W2VError, counted
from w2v.files.paths import StrPath, local, shown
from w2v.files.reading import decode, is_plain_file, to_bytes, to_text
from w2v.formats._rows import Problem, count_lines, parse_binary, parse_text, print_rows
from w2v.formats.file_rows import FileRows
from w2v.runtime.machine import cores, parallel_map, require_memory

MAX_SIZE = 1_000_000
MAX_WORD = 1 << 16  # bytes
MAX_ROW = 1 << 25  # bytes of text
SAMPLE_ROWS = 20

_HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})(?: \d+(?=\s+B64:))?[ \t]*\r?(?:\n|\Z)")  # DL4J has a third
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_PROBLEMS = {
    Problem.TOO_FEW: "has fewer than {size} numbers",
    Problem.TOO_MANY: "has more than {size} numbers",
    Problem.NOT_A_NUMBER: "has a value that is not a number",
    Problem.NOT_FINITE: "holds NaN or infinity",
    Problem.NO_WORD: "does not start with a word; is the size really {size}?",
    Problem.NO_LINE_END: "does not end after {size} numbers",
}


class _Piece(NamedTuple):
    """Some rows, and what is wrong with the row after them. Binary rows come with their lengths in the file."""

    words: bytes
    matrix: Floats
    fault: str = ""
    lengths: Longs = np.empty(0, np.int64)


def is_number(field: str | bytes) -> bool:
    """Tell whether a field would be read as a value."""
    try:
        float(field)
    except ValueError:
        return False
    return True


def first_rows(text: bytes) -> list[list[bytes]]:
    """Split the first few lines into fields, as the parser does."""
    lines = (match[0].strip(b" \t\r") for match in islice(re.finditer(rb"[^ \t\r\n][^\r\n]*", text), SAMPLE_ROWS))
    return [re.findall(rb"^[^\t]+(?=\t[^\t]*$)|[^ \t]+", line) for line in lines]


def _is_binary(body: bytes, rows: int, size: int) -> bool:
    """Tell from the bytes after the header. Floats soon hold a NUL, so only a tiny file needs more."""
    if b"\0" in body:
        return True
    values = next(iter(first_rows(body)), [])[1:]
    numeric = bool(values) and all(map(is_number, values))
    if _CONTROL.search(body):
        return not (numeric and len(values) == size)
    if numeric or rows * size > len(body):
        return False
    lengths, _, _ = parse_binary(body, np.empty((rows, size), np.float32), False, True)
    return len(lengths) == rows and not body[lengths.sum() :].strip()


def _binary_pieces(head: bytes, blocks: Iterable[bytes], size: int) -> Iterator[_Piece]:
    """Each piece overwrites the one before, since fresh memory would cost more than the parsing."""
    has_line_ends = head.startswith(b"\n", head.find(b" ") + 1 + 4 * size)
    rest, buffer, matrix = b"", memoryview(b""), np.empty((0, size), np.float32)
    for block in chain(filter(None, [head]), blocks, [b""]):
        if (length := len(rest) + len(block)) >= len(buffer):
            buffer = memoryview(bytearray(2 * length + 1))
            matrix = np.empty((length // (2 * size + 1) + 1, size), np.float32)
        buffer[: len(rest)], buffer[len(rest) : length] = rest, block
        lengths, words, problem = parse_binary(buffer[:length], matrix, has_line_ends, not block)
        rest = bytes(buffer[lengths.sum() : length])
        if len(rest) > 4 * size + MAX_WORD:
            problem = problem or Problem.NO_WORD
        cut = "is cut short" if not block and rest.strip() else ""
        yield _Piece(words, matrix[: len(lengths)], _PROBLEMS.get(problem, cut), lengths)


def _is_cut(text: bytes) -> bool:
    """Tell whether a file's last number, which no LF follows, is shorter than all that a program wrote before it."""
    *fields, last = [field.lstrip(b"-") for line in text[-4096:].split(b"\n") for field in line.split()[1:]] or [b""]
    lengths = [len(field) for field in fields if b"." in field and is_number(field)]
    is_written = len(lengths) > max(2, 0.8 * len(fields)) and min(lengths) > 3
    return is_written and len(last) < min(lengths) and not text[-1:].isspace()


def whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Yield text as UTF-8 in runs of whole lines. Only a last line that has been cut short has no LF."""
    run, pieces = b"", list[bytes]()
    for block in map(to_bytes, decode(blocks, name)):
        if cut := block.rfind(b"\n") + 1:
            run, pieces = b"".join([*pieces, memoryview(block)[:cut]]), []
            if re.search(rb"[^ \t\n]", run):
                yield run
        pieces.append(block[cut:])
        if sum(map(len, pieces)) > MAX_ROW:
            raise W2VError(f"{name}: a row is longer than the limit of {MAX_ROW:,} bytes")
    if last := b"".join(pieces):
        yield last if _is_cut(run + last) else last + b"\n"


def _text_pieces(runs: Iterable[bytes], size: int) -> Iterator[_Piece]:
    def parse(data: bytes) -> _Piece:
        matrix = np.empty((min(count_lines(data), len(data) // (2 * size) + 1), size), np.float32)
        rows, used, words, problem = parse_text(data, matrix)
        fault = _PROBLEMS.get(problem, "" if data.endswith(b"\n") else "is cut short, or lacks its line end")
        start = to_text(data[used : used + 40].partition(b"\n")[0]).replace("{", "{{").replace("}", "}}")
        return _Piece(words, matrix[:rows], fault and f"({start!r}) {fault}")

    return parallel_map(parse, filter(None, runs), cores())


def _checked(pieces: Iterator[_Piece], size: int, rows: int | None, limit: int | None, name: str) -> Iterator[_Piece]:
    """Yield the first `limit` rows, and refuse any damage among them. `rows` is what the header claims."""
    wanted, count = min(rows or sys.maxsize, limit or sys.maxsize), 0
    for piece in pieces:
        taken = min(len(piece.matrix), wanted - count)
        yield _Piece(piece.words, piece.matrix[:taken], lengths=piece.lengths[:taken])
        count += taken
        if count == limit:
            return
        if count == rows and (taken < len(piece.matrix) or piece.fault):
            raise _damage(name, f"the file goes on after row {rows:,}; correct the count in its first line", count)
        if piece.fault:
            raise _damage(name, f"row {count + 1:,} {piece.fault.format(size=size)}", count)
    if count < (rows or 0):
        raise _damage(name, f"the file ends after row {count:,}, but the header says {rows:,} rows", count)


def _split(words: Iterable[bytes], count: int) -> list[str]:
    split = to_text(b"".join(words)).split("\n")
    del split[count:]
    return split


def _collect(
    pieces: Iterator[_Piece], size: int, rows: int | None, limit: int | None, name: str
) -> tuple[list[str], Floats]:
    """Gather the pieces into one matrix, which is the only copy."""
    matrix = np.empty((min(rows or 0, limit or sys.maxsize), size), np.float32)
    words, count = [], 0
    for piece in _checked(pieces, size, rows, limit, name):
        if (end := count + len(piece.matrix)) > len(matrix):
            require_memory(4.5 * size * end, f"{name}: its rows")
            matrix.resize((end * 9 // 8, size), refcheck=False)
        matrix[count:end] = piece.matrix
        words.append(piece.words)
        count = end
    if count < len(matrix):
        matrix.resize((count, size), refcheck=False)
    return _split(words, count), matrix


def _damage(name: str, fault: str, good_rows: int) -> W2VError:
    return W2VError(f"{name}: {fault}" + (f"; --limit {good_rows} reads that many rows" if good_rows else ""))


def _shape(header: re.Match[bytes], path: StrPath, limit: int | None) -> tuple[int, int]:
    rows, size = int(header[1]), int(header[2])
    if not rows or not 0 < size <= MAX_SIZE:
        raise W2VError(f"{shown(path)}: the header says {rows:,} rows of size {size:,}; sizes go to {MAX_SIZE:,}")
    if limit is None and is_plain_file(path) and rows * size > max(length := os.path.getsize(local(path)), 1 << 24):
        raise W2VError(
            f"{shown(path)}: the header says {rows:,} rows of size {size:,}, too many for a file of "
            f"{counted(length, 'byte')}; --limit N reads the first N rows"
        )
    require_memory(4 * size * min(rows, limit or rows), f"{shown(path)}: the header's {rows:,} rows of size {size:,}")
    return rows, size


def read_headerless(runs: Iterator[bytes], limit: int | None, name: str) -> tuple[list[str], Floats]:
    """Read lines of a word and numbers. Most of the first lines have as many numbers as the size."""
    first = next(runs, b"")
    sizes = sorted(len(list(takewhile(is_number, fields[:0:-1]))) for fields in first_rows(first))
    if not (size := max(sizes, key=sizes.count, default=0)):
        cause = f"it starts {to_text(first[:60])!r}" if sizes else "it is empty"
        raise W2VError(f"{name}: not a file of word vectors: {cause}")
    return _collect(_text_pieces(chain([first], runs), size), size, None, limit, name)


def read(
    path: StrPath, head: bytes, blocks: Iterator[bytes], limit: int | None, status: os.stat_result | None
) -> tuple[list[str], Floats | FileRows]:
    """Read any of the three formats, given the file's first bytes and the rest.

    Given a plain file's `status` from before it was opened, binary rows are checked but left in the file.
    """
    name = shown(path)
    if header := _HEADER.match(head):
        rows, size = _shape(header, path, limit)
        if _is_binary(body := head[header.end() :], rows, size):
            pieces = _binary_pieces(body, blocks, size)
            if status is None:
                return _collect(pieces, size, rows, limit, name)
            words, lengths = zip(
                *((p.words, p.lengths) for p in _checked(pieces, size, rows, limit, name)), strict=True
            )
            bounds = np.concatenate([[header.end()], *lengths]).cumsum()
            return _split(words, len(bounds) - 1), FileRows(path, status, bounds, size)
    runs = whole_lines(chain([head], blocks), name)
    first = next(runs, b"")
    if not (header := _HEADER.match(first, len(first) - len(first.lstrip(b" \t\n")))):
        return read_headerless(chain([first], runs), limit, name)
    rows, size = _shape(header, path, limit)
    return _collect(_text_pieces(chain([first[header.end() :]], runs), size), size, rows, limit, name)


def write_rows(output: IO[bytes], words: list[str] | None, matrix: Floats, *, binary: bool = False) -> None:
    """Write each word and its row; without words, write the rows with tabs between the numbers."""

    def render(part: slice) -> memoryview:
        if words is None:
            return print_rows(b"\n" * (part.stop - part.start), matrix[part], binary, ord("\t"))
        return print_rows(to_bytes("\n".join(words[part]) + "\n"), matrix[part], binary, ord(" "))

    for data in parallel_map(render, slabs(*matrix.shape), cores()):
        output.write(data)

"""word2vec's text and binary formats, and GloVe's. docs/formats.md gives the bytes."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from w2v.arrays import Floats, Longs, slabs
from w2v.errors import W2VError, counted
from w2v.files.paths import StrPath, shown
from w2v.files.reading import decode, is_plain_file, to_bytes, to_text
from w2v.machine import cores, parallel_map, require_memory
from w2v.vectors._rows import Problem, count_lines, parse_binary, parse_text, print_rows
from w2v.vectors.file_rows import FileRows

MAX_SIZE = 1_000_000
MAX_WORD = 1 << 16  # bytes
MAX_ROW = 1 << 25  # bytes of text

_HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t]*\r?(?:\n|\Z)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_PROBLEMS = {
    Problem.TOO_FEW: "has fewer than {size} numbers",
    Problem.TOO_MANY: "has more than {size} numbers",
    Problem.NOT_A_NUMBER: "has a value that is not a number",
    Problem.NOT_FINITE: "holds NaN or infinity",
    Problem.NO_WORD: "does not start with a word; is the size really {size}?",
    Problem.BLANK: "is blank",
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


def _first_fields(text: bytes) -> list[bytes]:
    """Split the first line as the parser does; `split` would also cut at a form feed."""
    return re.findall(rb"[^ \t\r]+", text.lstrip(b" \t\r\n").partition(b"\n")[0])


def _is_binary(body: bytes, rows: int, size: int) -> bool:
    """Tell from the bytes after the header. Floats soon hold a NUL, so only a tiny file needs more."""
    if b"\0" in body:
        return True
    values = _first_fields(body)[1:]
    numeric = bool(values) and all(map(is_number, values))
    if _CONTROL.search(body):
        return not (numeric and len(values) == size)
    if numeric or rows * size > len(body):
        return False
    lengths, _, _ = parse_binary(body, np.empty((rows, size), np.float32))
    return len(lengths) == rows and not body[lengths.sum() :].strip()


def _binary_pieces(blocks: Iterable[bytes], size: int) -> Iterator[_Piece]:
    """Each piece overwrites the one before, since fresh memory would cost more than the parsing."""
    rest, buffer, matrix = b"", memoryview(b""), np.empty((0, size), np.float32)
    for block in blocks:
        if (length := len(rest) + len(block)) >= len(buffer):
            buffer = memoryview(bytearray(2 * length + 1))
            matrix = np.empty((length // (2 * size + 1) + 1, size), np.float32)
        buffer[: len(rest)], buffer[len(rest) : length] = rest, block
        lengths, words, problem = parse_binary(buffer[:length], matrix)
        rest = bytes(buffer[lengths.sum() : length])
        if len(rest) > 4 * size + MAX_WORD:
            problem = problem or Problem.NO_WORD
        yield _Piece(words, matrix[: len(lengths)], _PROBLEMS.get(problem, ""), lengths)
    if rest.strip():
        yield _Piece(b"", np.empty((0, size), np.float32), "is cut short")


def whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Yield text as UTF-8 in runs of whole lines, without the blank lines at its ends."""
    pieces: list[bytes | memoryview] = []
    pending, started = 0, False
    for block in map(to_bytes, decode(blocks, name)):
        block = block if started else block.lstrip(b" \t\n")
        started = started or bool(block)
        end = len(block)
        while cut := block.rfind(b"\n", 0, end) + 1:  # the last line end that has text after it
            if block[cut:].strip(b" \t\n"):
                yield b"".join([*pieces, memoryview(block)[:cut]])
                pieces, pending = [], 0
                break
            end = len(block[:cut].rstrip(b" \t\n"))
        pieces.append(block[cut:])
        if (pending := pending + len(block) - cut) > MAX_ROW:
            raise W2VError(f"{name}: a row is longer than the limit of {MAX_ROW:,} bytes")
    if last := b"".join(pieces).rstrip(b" \t\n"):
        yield last + b"\n"


def _text_pieces(runs: Iterable[bytes], size: int) -> Iterator[_Piece]:
    def parse(data: bytes) -> _Piece:
        matrix = np.empty((min(count_lines(data), len(data) // (2 * size) + 1), size), np.float32)
        rows, used, words, problem = parse_text(data, matrix)
        start = to_text(data[used : used + 40].partition(b"\n")[0]).replace("{", "{{").replace("}", "}}")
        return _Piece(words, matrix[:rows], f"({start!r}) {_PROBLEMS[problem]}" if problem else "")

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
            raise W2VError(f"{name}: the file goes on after row {rows:,}, which the header says is the last")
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
    return W2VError(f"{name}: {fault}" + (f"; --limit {good_rows} reads the rows before" if good_rows else ""))


def _shape(header: re.Match[bytes], path: StrPath, limit: int | None) -> tuple[int, int]:
    rows, size = int(header[1]), int(header[2])
    if not rows or not 0 < size <= MAX_SIZE:
        raise W2VError(f"{shown(path)}: the header says {rows:,} rows of size {size:,}; sizes go to {MAX_SIZE:,}")
    if limit is None and is_plain_file(path) and rows * size > max(os.path.getsize(path), 1 << 24):
        raise W2VError(
            f"{shown(path)}: the header says {rows:,} rows of size {size:,}, too many for a file of "
            f"{counted(os.path.getsize(path), 'byte')}; --limit N reads the first N rows"
        )
    require_memory(4 * size * min(rows, limit or rows), f"{shown(path)}: the header's {rows:,} rows of size {size:,}")
    return rows, size


def read_headerless(runs: Iterator[bytes], limit: int | None, name: str) -> tuple[list[str], Floats]:
    """Read lines of a word and numbers. The first line gives the size."""
    first = next(runs, b"")
    fields = _first_fields(first)
    size = next((i for i, field in enumerate(reversed(fields[1:])) if not is_number(field)), len(fields) - 1)
    if size < 1:
        cause = "its first line is neither a header nor a word and numbers" if first else "it is empty"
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
            pieces = _binary_pieces(chain([body], blocks), size)
            if status is None:
                return _collect(pieces, size, rows, limit, name)
            words, lengths = zip(
                *((p.words, p.lengths) for p in _checked(pieces, size, rows, limit, name)), strict=True
            )
            bounds = np.concatenate([[header.end()], *lengths]).cumsum()
            return _split(words, len(bounds) - 1), FileRows(path, status, bounds, size)
    runs = whole_lines(chain([head], blocks), name)
    first = next(runs, b"")
    if not (header := _HEADER.match(first)):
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

"""Reading lines of a word and its numbers, as the text formats have them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

import numpy as np

from w2v.errors import W2VError
from w2v.files.decoding import decode, to_bytes, to_text
from w2v.formats._rows import count_lines, parse_text
from w2v.formats.contents import Contents, Opened
from w2v.formats.rows import Piece, collect, describe
from w2v.runtime.machine import cores
from w2v.runtime.threads import parallel_map

MAX_ROW_BYTES = 1 << 25
SAMPLE_ROWS = 20  # that decide a file's layout
SAMPLE_BYTES = 4096  # that show how a file's last numbers are spelt

_LINE = re.compile(rb"[^ \t\r\n][^\r\n]*")
_FIELD = re.compile(rb"^[^\t]+(?=\t[^\t]*$)|[^ \t]+")  # a word runs up to a line's only tab
_VALUE = re.compile(rb"-?0\.\d+|-\d+\.\d+|\d+\.\d{3,}|-?[\d.]+e[-+]\d+")  # not an id, nor a code such as 250.01


def is_number(field: str | bytes) -> bool:
    """Tell whether a field would be read as a number."""
    try:
        float(field)
    except ValueError:
        return False
    return True


def are_values(fields: list[bytes]) -> bool:
    """Tell whether the fields that start a file's first lines are a vector's values, and not words."""
    n_values = sum(bool(_VALUE.fullmatch(field)) for field in fields)
    return all(map(is_number, fields)) and n_values > len(fields) / 2


def first_rows(text: bytes) -> list[list[bytes]]:
    """Split the first few lines into fields, as the parser does."""
    return [_FIELD.findall(line[0].rstrip(b" \t")) for line in islice(_LINE.finditer(text), SAMPLE_ROWS)]


def _is_cut(text: bytes) -> bool:
    """Tell whether a file's last number, which no LF follows, is shorter than all that a program wrote before it."""
    lines = text[-SAMPLE_BYTES:].split(b"\n")
    *fields, last = [field.lstrip(b"-") for line in lines for field in line.split()[1:]] or [b""]
    lengths = [len(field) for field in fields if b"." in field and is_number(field)]
    is_by_program = len(lengths) > max(2, 0.8 * len(fields)) and min(lengths) > len("0.5")
    return is_by_program and len(last) < min(lengths) and not text[-1:].isspace()


def whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Yield text as UTF-8 in runs of whole lines. Only a last line that has been cut short has no LF."""
    run, unfinished = b"", list[bytes]()
    for block in map(to_bytes, decode(blocks, name)):
        if cut := block.rfind(b"\n") + 1:
            run, unfinished = b"".join([*unfinished, memoryview(block)[:cut]]), []
            if re.search(rb"[^ \t\n]", run):
                yield run
        unfinished.append(block[cut:])
        if sum(map(len, unfinished)) > MAX_ROW_BYTES:
            raise W2VError(f"{name}: a row is longer than the limit of {MAX_ROW_BYTES:,} bytes")
    if last := b"".join(unfinished):
        yield last if _is_cut(run + last) else last + b"\n"


def text_pieces(runs: Iterable[bytes], size: int) -> Iterator[Piece]:
    """Parse runs of lines, on all cores."""

    def parse(lines: bytes) -> Piece:
        most_rows = min(count_lines(lines), len(lines) // (2 * size) + 1)  # a number takes two bytes or more
        matrix = np.empty((most_rows, size), np.float32)
        n_rows, used, words, problem = parse_text(lines, matrix)
        fault = describe(problem, size) if lines.endswith(b"\n") else "is cut short, or lacks its line end"
        start = to_text(lines[used : used + 40].partition(b"\n")[0])
        return Piece(words, matrix[:n_rows], fault and f"({start!r}) {fault}")

    return parallel_map(parse, filter(None, runs), cores())


def read_headerless(runs: Iterator[bytes], file: Opened) -> Contents:
    """Read rows whose size is not stated. Most of the first lines end in that many numbers."""
    first = next(runs, b"")
    sizes = sorted(len(list(takewhile(is_number, reversed(fields[1:])))) for fields in first_rows(first))
    size = max(sizes, key=sizes.count, default=0)
    if not size:
        cause = f"it starts {to_text(first[:60])!r}" if sizes else "it is empty"
        raise W2VError(f"{file.name}: not a file of word vectors: {cause}")
    return collect(text_pieces(chain([first], runs), size), file, None, size)

"""Small tables as people type them and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from w2v.errors import W2VError
from w2v.files.paths import StrPath, shown
from w2v.files.reading import read_lines

MAX_LINES = 5_000_000
DELIMITERS = "\t;|, "  # in order of trust: a comma may be decimal, and a space may be inside a phrase

_NUMBER = re.compile(r"[-+\u2212]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_COMMENT = re.compile(r"#+(\s|$)|sep=.?$")  # the second names the delimiter for Excel


class Row(NamedTuple):
    """A line's number and its cells, without empty ones at the end."""

    line: int
    cells: list[str]


def to_number(cell: str) -> float | None:
    """Read a finite number with a decimal point or comma."""
    if not _NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace(",", ".").replace("\u2212", "-"))
    return value if math.isfinite(value) else None


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ") if delimiter == " " else line
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # a quote that encloses no cell is part of a word
        cells = line.split(delimiter)
    cells = [cell.strip(" \t\u00a0") for cell in cells if cell or delimiter != " "]
    while cells and not cells[-1]:
        cells.pop()
    return cells


@dataclass
class TextFile:
    """The lines of a small file."""

    name: str
    lines: list[str]

    @classmethod
    def read(cls, path: StrPath, encoding: str | None = None) -> "TextFile":
        return cls.of(shown(path), read_lines(path, encoding))

    @classmethod
    def of(cls, name: str, source: Iterable[str], limit: int = MAX_LINES) -> "TextFile":
        """Take the lines of a file that is open already."""
        file = cls(name, lines := list(islice(source, limit + 1)))
        if len(lines) > limit:
            raise W2VError(f"{name}: longer than the limit of {limit:,} lines")
        try:
            (text := "\n".join(lines)).encode()
        except UnicodeEncodeError as error:
            line = text.count("\n", 0, error.start) + 1
            raise file.error(line, "this is not UTF-8; name the encoding with --encoding, such as cp1252") from None
        return file

    def error(self, line: int, cause: str) -> W2VError:
        return W2VError(f"{self.name}: line {line}: {cause}")

    def malformed(self, row: Row, expected: str) -> W2VError:
        return self.error(row.line, f"expected {expected}, not {self.lines[row.line - 1][:70]!r}")

    def delimiters(self) -> Iterator[str]:
        """Yield the delimiters that at least half of the lines hold."""
        lines = (line for line in self.lines if line.strip() and not line.startswith(("#", ":")))
        sample = [line.strip() for line in islice(lines, 500)]
        return (mark for mark in DELIMITERS if 2 * sum(mark in line for line in sample) >= max(len(sample), 1))

    def rows(self, delimiter: str) -> list[Row]:
        """Split the lines, leaving out empty rows and comments.

        A comment starts with `#`. A line that starts with a hashtag, and has as many cells as the
        middle row, is data.
        """
        rows = [Row(number, _cells(line, delimiter)) for number, line in enumerate(self.lines, 1)]
        rows = [row for row in rows if row.cells and not _COMMENT.match(row.cells[0])]
        usual = rows[len(rows) // 2].cells if rows else []
        pattern = [to_number(cell) is None for cell in usual]
        return [
            row
            for row in rows
            if not row.cells[0].startswith("#") or [to_number(cell) is None for cell in row.cells] == pattern
        ]

"""Results on standard output: aligned on a terminal, tab-separated in a pipe, or JSON Lines."""

import json
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from w2v.files.decoding import to_bytes
from w2v.files.escapes import as_cell, printable
from w2v.files.paths import blaming

CLEAR_LINE = "\r\033[K"


def on_terminal() -> bool:
    """Tell whether a person is reading standard output."""
    return sys.stdout.isatty()


def say(message: str) -> None:
    """Write one line to standard error, in place of any progress bar. No job fails for want of its log."""
    with suppress(OSError):
        sys.stderr.write((CLEAR_LINE if sys.stderr.isatty() else "") + printable(message) + "\n")
        sys.stderr.flush()


def write_lines(lines: Iterable[str]) -> None:
    """Write lines as UTF-8, and flush, since a program at the other end may be waiting."""
    data = to_bytes("\n".join([*lines, ""]))
    with blaming("-", "write"):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def write_json(records: Iterable[Mapping[str, Any]]) -> None:
    """Write one object a line."""
    write_lines(map(json.dumps, records))


def tab_separated(rows: Iterable[Sequence[str]]) -> Iterable[str]:
    """Join each row's cells, escaped."""
    return ("\t".join(map(as_cell, row)) for row in rows)


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):  # combining marks, and invisible ones
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_width, text))


def write_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write rows, on a terminal under their header. A heading that starts with > is for a right-aligned column."""
    if not on_terminal():
        write_lines(tab_separated(rows))
        return
    table = [[heading.lstrip(">") for heading in header], *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]

    def aligned(cell: str, heading: str, width: int) -> str:
        padding = " " * (width - _width(cell))
        return padding + cell if heading.startswith(">") else cell + padding

    write_lines("  ".join(map(aligned, row, header, widths)).rstrip() for row in table)

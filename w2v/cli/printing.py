"""Results on standard output: aligned on a terminal, tab-separated in a pipe, or JSON Lines."""

import json
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from w2v.files.reading import printable, to_bytes


def on_terminal() -> bool:
    """Tell whether a person is reading standard output."""
    return sys.stdout.isatty()


def say(message: str) -> None:
    """Write one line to standard error, in place of any progress bar."""
    sys.stderr.write("\r\033[K" * sys.stderr.isatty() + printable(message) + "\n")
    sys.stderr.flush()


def write_lines(lines: Iterable[str]) -> None:
    """Write lines as UTF-8, and flush, since a program at the other end may be waiting."""
    sys.stdout.buffer.write(to_bytes("\n".join([*lines, ""])))
    sys.stdout.buffer.flush()


def write_json(records: Iterable[Mapping[str, Any]]) -> None:
    """Write one object a line."""
    write_lines(map(json.dumps, records))


def tab_separated(rows: Iterable[Sequence[str]]) -> Iterable[str]:
    """Join each row's cells. Control characters are escaped, and invalid bytes kept."""
    for row in rows:
        yield "\t".join(row if "".join(row).isprintable() else (printable(cell, keep_bytes=True) for cell in row))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me", "Cf") else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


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

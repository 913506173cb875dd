"""Escapes, which keep a word from acting on a terminal, a spreadsheet or a CSV reader."""

import re

from w2v.files.decoding import to_bytes

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
_AFTER_BACKSLASH = r"(?:[tnr]|x[0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4})"
_ESCAPE = re.compile(r"\\" + _AFTER_BACKSLASH)
# A quote; the start of a formula, though not a number's minus; and a backslash that would read as an escape.
_SYNTAX = re.compile(rf'"|^[=+@]|^-(?![0-9]+(\.[0-9]+)?\Z)|\\(?={_AFTER_BACKSLASH})')


def printable(text: str, *, keep_bytes: bool = False) -> str:
    """Write control characters and invalid bytes as escapes, so that a word cannot act on a display."""
    if text.isprintable():
        return text
    text = text if keep_bytes else to_bytes(text).decode("utf-8", "backslashreplace")
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def as_cell(text: str) -> str:
    """Escape text for a tab-separated file. Invalid bytes are kept."""
    if text.isalnum() or (text.isprintable() and not _SYNTAX.search(text)):
        return text
    return printable(_SYNTAX.sub(lambda match: f"\\x{ord(match[0]):02x}", text), keep_bytes=True)


def from_cell(text: str) -> str:
    """Undo `as_cell`."""
    return _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), text)

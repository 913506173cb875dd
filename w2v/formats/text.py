"""word2vec's text format: a header, and then a line for each word and its numbers."""

import base64
import re
from contextlib import suppress
from itertools import chain
from typing import IO

from w2v.files.decoding import to_text
from w2v.formats.contents import Contents, Opened, word_holding
from w2v.formats.rows import HEADER, collect, shape_in, write_rows
from w2v.formats.text_rows import text_pieces, whole_lines

_DL4J_PREFIX = "B64:"


def _header(lines: bytes) -> re.Match[bytes] | None:
    return HEADER.match(lines, len(lines) - len(lines.lstrip(b" \t\n")))


def recognizes(file: Opened) -> bool:
    return bool(_header(next(whole_lines([file.head], file.name), b"")))


def _decoded(words: list[str]) -> list[str]:
    if all(word.startswith(_DL4J_PREFIX) for word in words):
        with suppress(ValueError):
            return [to_text(base64.b64decode(word.removeprefix(_DL4J_PREFIX), validate=True)) for word in words]
    return words


def read(file: Opened) -> Contents:
    runs = whole_lines(file.blocks(), file.name)
    first = next(runs)
    header = _header(first)
    assert header  # `recognizes` saw it
    n_rows, size = shape_in(header, file)
    contents = collect(text_pieces(chain([first[header.end() :]], runs), size), file, n_rows, size)
    return Contents(_decoded(contents.words), contents.matrix)


def write(output: IO[bytes], contents: Contents) -> None:
    output.write(b"%d %d\n" % contents.matrix.shape)
    write_rows(output, contents.words, contents.matrix[:])


def unfit_word(words: list[str], size: int) -> str | None:
    return word_holding(words, " \t\r")

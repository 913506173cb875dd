"""The second file of the formats that keep their words apart, one on each line."""

import os
import re

from w2v.errors import UsageError, W2VError
from w2v.files.decoding import to_bytes
from w2v.files.paths import StrPath, local, scheme, shown, suffixes
from w2v.files.reading import has_signature, read_lines
from w2v.files.writing import write_output
from w2v.formats.contents import Opened, word_holding
from w2v.registry import FORMATS

# TensorBoard skips a line that looks blank, and so shifts the later labels. Such a word gets a zero-width space.
_LOOKS_BLANK = "(?m)^((?:[^\\S\n]|\ufeff)+\u200b*)"


def word_file(path: StrPath, format: str) -> str:
    """Name the second file: a.npy has a.words.txt, and a.tsv has a.metadata.tsv."""
    name = local(path) or os.fspath(path)
    has_query = scheme(name) and not name.endswith(os.path.basename(shown(name)))
    if name == "-" or has_query:
        raise UsageError(f"{shown(path, '-')}: the {format} format has its words in a second file, so it needs a name")
    return name[: len(name) - len("".join(suffixes(name)))] + str(FORMATS[format].words_suffix)


def read_words(file: Opened, format: str, n_rows: int) -> list[str]:
    """Read the words that go with a file of numbers."""
    path = word_file(file.path, format)
    if not scheme(path) and not os.path.exists(path):
        raise W2VError(f"{file.name}: this file holds only numbers; put its words, one a line, in {path}")
    text = "\n".join(read_lines(path)).rstrip("\n")
    if format == "projector":
        text = re.sub(_LOOKS_BLANK + "\u200b$", r"\1", text)
    words = text.split("\n")
    if "\t" in words[0]:  # the projector's metadata has a header if it has several columns
        words = [line.partition("\t")[0] for line in words[1:]]
    if len(words[: file.limit]) != n_rows:
        raise W2VError(f"{shown(path)}: {len(words):,} words for the {n_rows:,} rows of {file.name}")
    return words[: file.limit]


def write_words(path: StrPath, format: str, words: list[str]) -> None:
    """Write the words that go with the file of numbers at `path`."""
    text = "\n".join(words) + "\n"
    if format == "projector":
        text = re.sub(_LOOKS_BLANK + "$", "\\1\u200b", text)
    with write_output(word_file(path, format)) as output:
        output.write(to_bytes(text))


def unfit_line(words: list[str]) -> str | None:
    """Find a word that cannot start a line of text. The first starts the file, so it must not look like a BOM."""
    return words[0] if has_signature(to_bytes(words[0])) else word_holding(words, "\t\r")

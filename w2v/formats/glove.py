"""GloVe's format: word2vec's text without the header."""

import re
from typing import IO

from w2v.files.decoding import to_bytes
from w2v.formats.contents import Contents, Opened
from w2v.formats.rows import write_rows
from w2v.formats.text_rows import SAMPLE_ROWS, are_values, is_number, read_headerless, whole_lines
from w2v.formats.word_lists import unfit_line


def recognizes(file: Opened) -> bool:
    """Take whatever is left, since nothing marks this format."""
    return True


def read(file: Opened) -> Contents:
    return read_headerless(whole_lines(file.blocks(), file.name), file)


def write(output: IO[bytes], contents: Contents) -> None:
    write_rows(output, contents.words, contents.matrix[:])


def unfit_word(words: list[str], size: int) -> str | None:
    if (word := unfit_line(words)) is not None:
        return word
    passes_for_header = size == 1 and re.fullmatch("[0-9]+", words[0])
    if passes_for_header or are_values(list(map(to_bytes, words[:SAMPLE_ROWS]))):
        return words[0]
    spaced = (word for word in words if " " in word)
    return next((word for word in spaced if word != word.strip(" ") or is_number(word.rpartition(" ")[2])), None)

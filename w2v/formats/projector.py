"""The TensorFlow projector's rows of tab-separated numbers, with their words in a second file."""

import codecs
import os
import re
from typing import IO

from w2v.files.paths import local
from w2v.formats.contents import Contents, Opened
from w2v.formats.rows import write_rows
from w2v.formats.text_rows import are_values, first_rows, is_number, read_headerless, whole_lines
from w2v.formats.word_lists import read_words, unfit_line, word_file


def recognizes(file: Opened) -> bool:
    """Tell a table of bare numbers from GloVe's text, whose words might be numbers too."""
    head = file.head.removeprefix(codecs.BOM_UTF8)
    is_tabbed = all(map(is_number, head.partition(b"\n")[0].split(b"\t")))
    if is_tabbed and local(file.path) and os.path.exists(word_file(file.path, "projector")):
        return True
    rows = first_rows(head)
    has_no_header = len(set(map(len, rows[:2]))) == 1
    return has_no_header and are_values([fields[0] for fields in rows])


def _with_dummy_words(lines: bytes) -> bytes:
    return re.sub(rb"(?m)^ *[^ \n].*", rb"row \g<0>", lines.replace(b"\t", b" "))


def read(file: Opened) -> Contents:
    matrix = read_headerless(map(_with_dummy_words, whole_lines(file.blocks(), file.name)), file).matrix
    return Contents(read_words(file, "projector", len(matrix)), matrix)


def write(output: IO[bytes], contents: Contents) -> None:
    write_rows(output, [""] * len(contents.words), contents.matrix[:], separator="\t")


def unfit_word(words: list[str], size: int) -> str | None:
    return unfit_line(words)

"""Writing vectors in any format, or refusing a word that would not read back."""

import re
from typing import get_args

from w2v.arrays import Floats
from w2v.errors import UsageError, W2VError
from w2v.files.paths import StrPath, check_suffix, shown, suffixes
from w2v.files.reading import has_signature, to_bytes
from w2v.files.writing import write_output
from w2v.formats import rows as word2vec_format
from w2v.formats import word_lists as paired_formats
from w2v.settings import Format
from w2v.vectors.loading import require_finite

_BY_SUFFIX: dict[str, Format] = {".bin": "binary", ".npy": "npy", ".tsv": "projector"}
# The characters that each format cannot hold in a word, besides LF and NUL.
_FORBIDDEN = {"binary": " ", "text": " \t\r", "glove": "\t\r", "npy": "\t\r", "projector": "\t\r"}


def choose_format(path: StrPath, format: Format | None) -> Format:
    """Give the format that was asked for, or else the one that the name suggests."""
    if format is None:
        check_suffix(path, "word2vec's text or .bin, a .npy array, or the projector's .tsv", *_BY_SUFFIX)
    if format not in (None, *get_args(Format)):
        raise UsageError(f"--format must be one of {', '.join(get_args(Format))}, not {format!r}")
    return format or _BY_SUFFIX.get(suffixes(path)[0], "text")


def files_of(path: StrPath, format: Format | None) -> list[StrPath | None]:
    """Name the files that saving would write."""
    return [path, paired_formats.word_file(path, choose_format(path, format))]


def expected_bytes(words: list[str], size: int, path: StrPath, format: Format | None) -> int:
    """Estimate the length of the file."""
    is_text = choose_format(path, format) not in ("binary", "npy")
    each_number = 3 if suffixes(path)[1] else 11 if is_text else 4
    return len(words) * size * each_number + sum(map(len, words))


def _unfit_word(words: list[str], size: int, format: Format) -> str | None:
    forbidden = "\n\0" + _FORBIDDEN[format]
    text = "".join(words)
    if any(character in text for character in forbidden) or not all(words):
        return next(word for word in words if not word or set(word) & set(forbidden))
    if format not in ("text", "binary") and has_signature(to_bytes(words[0])):  # it starts a file
        return words[0]
    if format != "glove":
        return None
    if size == 1 and re.fullmatch("[0-9]+", words[0]):  # it might pass for a header
        return words[0]
    if paired_formats.are_values(list(map(to_bytes, words[: word2vec_format.SAMPLE_ROWS]))):
        return words[0]
    spaced = (word for word in words if " " in word) if " " in text else ()
    return next((w for w in spaced if w != w.strip(" ") or word2vec_format.is_number(w.rpartition(" ")[2])), None)


def check_words(words: list[str], size: int, path: StrPath, format: Format | None) -> None:
    """Refuse a word that the format cannot hold."""
    format = choose_format(path, format)
    if (word := _unfit_word(words, size, format)) is not None:
        raise W2VError(f"{shown(path)}: the {format} format cannot hold the word {word!r}; see --format")


def save(words: list[str], matrix: Floats, path: StrPath, format: Format | None) -> None:
    """Write the vectors. A pair of files appears only once both are written."""
    format = choose_format(path, format)
    check_words(words, matrix.shape[1], path, format)
    require_finite(words, matrix, shown(path))
    with write_output(path) as output:
        if format in ("text", "binary"):
            output.write(b"%d %d\n" % matrix.shape)
        if format == "npy":
            paired_formats.write_npy(output, matrix)
        else:
            names = None if format == "projector" else words
            word2vec_format.write_rows(output, names, matrix, binary=format == "binary")
        if word_file := paired_formats.word_file(path, format):
            output.flush()
            with write_output(word_file) as word_output:
                word_output.write(to_bytes(paired_formats.word_lines(words, format)))

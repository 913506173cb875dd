"""Writing vectors in the format that was asked for, or that the name suggests."""

from w2v.errors import UsageError, W2VError
from w2v.files.paths import StrPath, check_suffix, shown, suffixes
from w2v.files.writing import write_output
from w2v.formats.contents import Contents, require_finite
from w2v.formats.word_lists import word_file, write_words
from w2v.registry import FORMATS

COMPRESSED_BYTES_PER_NUMBER = 3  # at the least
_BY_SUFFIX = {entry.suffix: name for name, entry in FORMATS.items() if entry.suffix}


def choose_format(path: StrPath, format: str | None) -> str:
    """Give the format that was asked for, or else the one that the name suggests."""
    if format is None:
        check_suffix(path, f"text, or one of {', '.join(_BY_SUFFIX)}", *_BY_SUFFIX)
        return _BY_SUFFIX.get(suffixes(path)[0], "text")
    if format not in FORMATS:
        raise UsageError(f"--format must be one of {', '.join(FORMATS)}, not {format!r}")
    return format


def files_of(path: StrPath, format: str | None) -> list[StrPath]:
    """Name the files that saving would write."""
    format = choose_format(path, format)
    return [path, word_file(path, format)] if FORMATS[format].words_suffix else [path]


def expected_bytes(words: list[str], size: int, path: StrPath, format: str | None) -> int:
    """Estimate the length of the file."""
    is_compressed = bool(suffixes(path)[1])
    each = COMPRESSED_BYTES_PER_NUMBER if is_compressed else FORMATS[choose_format(path, format)].bytes_per_number
    return len(words) * size * each + sum(map(len, words))


def check_words(words: list[str], size: int, path: StrPath, format: str | None) -> None:
    """Refuse a word that would not read back."""
    format = choose_format(path, format)
    word = FORMATS[format].load().unfit_word(words, size)
    if word is not None:
        raise W2VError(f"{shown(path)}: the {format} format cannot hold the word {word!r}; choose another --format")


def save(contents: Contents, path: StrPath, format: str | None) -> None:
    """Write the vectors. A pair of files appears only once both are written."""
    format = choose_format(path, format)
    check_words(contents.words, contents.matrix.shape[1], path, format)
    require_finite(contents.words, contents.matrix[:], shown(path))
    with write_output(path) as output:
        FORMATS[format].load().write(output, contents)
        if FORMATS[format].words_suffix:
            output.flush()
            write_words(path, format, contents.words)

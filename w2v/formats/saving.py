"""Writing vectors in the format that was asked for, or that the name suggests."""

import numpy as np

from w2v.errors import UsageError, W2VError
from w2v.files.paths import StrPath, check_suffix, shown, suffixes
from w2v.files.writing import write_output
from w2v.formats.contents import Contents, require_finite
from w2v.formats.word_lists import word_file, write_words
from w2v.registry import FORMATS
from w2v.settings import ConvertSettings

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
        raise W2VError(
            f"{shown(path)}: the {format} format cannot hold the word {word!r}; use NAME.w2v or another --format"
        )


def check_dtype(path: StrPath, format: str | None, dtype: str) -> None:
    """Refuse a type of number that the format does not have."""
    ConvertSettings(dtype=dtype)  # type: ignore[arg-type]
    if dtype == "float16" and not FORMATS[format := choose_format(path, format)].holds_float16:
        suffixes = " or ".join(str(entry.suffix) for entry in FORMATS.values() if entry.holds_float16)
        raise UsageError(f"the {format} format has no --dtype float16; write {suffixes}")


def _halved(contents: Contents, name: str) -> Contents:
    """Round all the weights to float16."""
    try:
        with np.errstate(over="raise"):
            tensors = {key: t.astype(np.float16) if t.dtype == np.float32 else t for key, t in contents.tensors.items()}
            return contents._replace(matrix=contents.matrix[:].astype(np.float16), tensors=tensors)
    except FloatingPointError:
        raise W2VError(f"{name}: float16 ends at 65,504, and these vectors have larger numbers") from None


def save(contents: Contents, path: StrPath, format: str | None, dtype: str = "float32") -> None:
    """Write the vectors. A pair of files appears only once both are written."""
    format = choose_format(path, format)
    check_dtype(path, format, dtype)
    check_words(contents.words, contents.matrix.shape[1], path, format)
    require_finite(contents.words, contents.matrix[:], shown(path))
    if dtype == "float16":
        contents = _halved(contents, shown(path))
    with write_output(path) as output:
        FORMATS[format].load().write(output, contents)
        if FORMATS[format].words_suffix:
            output.flush()
            write_words(path, format, contents.words)

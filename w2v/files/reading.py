"""The one opener: any path as blocks of bytes, of text or of lines."""

import codecs
import io
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import webencodings

from w2v.errors import UsageError, W2VError
from w2v.files.paths import NETWORK_TIMEOUT, StrPath, blaming, scheme, shown, suffixes

BLOCK = 1 << 18
MAX_LINE = 1 << 26  # characters, where a file is read by lines
_MAGIC = {
    ".gz": rb"\x1f\x8b\x08",
    ".bz2": rb"BZh[1-9]1AY&SY",
    ".xz": rb"\xfd7zXZ\0",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".zip": rb"PK\x03\x04",
}


def _compression_of(head: bytes) -> str:
    """Give the suffix that a file which starts with these bytes should have, if it is compressed."""
    return next((suffix for suffix, magic in _MAGIC.items() if re.match(magic, head)), "")


def has_signature(head: bytes) -> bool:
    """Tell whether a file that starts with these bytes is taken to have a BOM or to be compressed."""
    return head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or bool(_compression_of(head))


def is_plain_file(path: StrPath) -> bool:
    """Tell whether a path is a local, uncompressed, regular file."""
    if os.fspath(path) == "-" or not os.path.isfile(path) or suffixes(path)[1]:
        return False
    with blaming(path, "read"), open(path, "rb") as file:
        return not _compression_of(file.read(10))


def _open(path: StrPath, stack: ExitStack) -> Any:
    stream: Any
    if scheme(path):
        import smart_open

        options = {"timeout": NETWORK_TIMEOUT} if scheme(path).startswith("http") else {}
        stream = smart_open.open(os.fspath(path), "rb", compression="disable", transport_params=options)
        stack.enter_context(stream)
    else:
        stream = sys.stdin.buffer if os.fspath(path) == "-" else stack.enter_context(open(path, "rb"))  # noqa: SIM115
    compression = suffixes(path)[1] or ("" if scheme(path) else _compression_of(stream.peek(10)))
    if compression == ".zip":
        return _only_member(stream if os.path.isfile(path) else _spooled(stream, stack), shown(path), stack)
    if compression:
        from smart_open.compression import compression_wrapper

        return stack.enter_context(compression_wrapper(stream, "rb", compression))
    return stream


def _spooled(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    import shutil
    import tempfile

    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _only_member(stream: IO[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    import zipfile

    archive = stack.enter_context(zipfile.ZipFile(stream))
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not os.path.basename(member.filename).startswith(("._", ".DS_Store"))
    ]
    if len(members) != 1:
        raise W2VError(f"{name}: the archive holds {len(members)} files, not one; unpack it first")
    return stack.enter_context(archive.open(members[0]))


def read_blocks(path: StrPath, span: tuple[int, int] | None = None) -> Generator[bytes, None, None]:
    """Yield a path's bytes, decompressed. Standard input is yielded as it arrives.

    `span` restricts a plain file to the bytes from one offset up to another.
    """
    with blaming(path, "read"), ExitStack() as stack:
        stream = _open(path, stack)
        if span is None:
            read = stream.read1 if os.fspath(path) == "-" else stream.read
            yield from iter(lambda: read(BLOCK), b"")
            return
        stream.seek(span[0])
        for start in range(*span, BLOCK):
            yield stream.read(min(BLOCK, span[1] - start))


@contextmanager
def as_plain_file(path: StrPath, blocks: Iterable[bytes]) -> Iterator[str]:
    """Name a local file that holds `blocks`, the content of `path`, for a library that must seek."""
    if is_plain_file(path):
        yield os.fspath(path)
        return
    import tempfile

    with tempfile.NamedTemporaryFile() as copy:
        with blaming(copy.name, "write"):
            copy.writelines(blocks)
            copy.flush()
        yield copy.name


def codec(encoding: str | None) -> codecs.CodecInfo:
    """Look up the value of --encoding."""
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f"--encoding: unknown encoding {encoding!r}") from None
    return codecs.lookup(encoding or "utf-8")


def decode(blocks: Iterable[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Yield text with LF line ends. A BOM decides the encoding; by default stray bytes are kept."""
    fallback = webencodings.Encoding(encoding, codec(encoding))
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    position = 0
    try:
        texts, _ = webencodings.iter_decode(blocks, fallback, "strict" if encoding else "surrogateescape")
        for text in texts:
            if "\0" in text:
                raise W2VError(
                    f"{name}: character {position + text.index(chr(0)) + 1:,} is a NUL, so this is not text; "
                    "UTF-16 needs a BOM or --encoding"
                )
            position += len(text)
            yield newlines.decode(text)
    except UnicodeError as error:
        raise W2VError(f"{name}: cannot decode the text after character {position:,}: {error}") from None
    yield newlines.decode("", final=True)


def split_lines(texts: Iterable[str], name: str) -> Iterator[list[str]]:
    """Yield the whole lines of each block of text, without their ends."""
    pieces: list[str] = []
    length = 0
    for text in texts:
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = "".join(pieces) + lines[0]
            pieces, length = [], 0
            yield lines
        pieces.append(rest)
        length += len(rest)
        if length > MAX_LINE:
            raise W2VError(f"{name}: a line is longer than the limit of {MAX_LINE:,} characters")
    if length:
        yield ["".join(pieces)]


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a text file, without their ends."""
    for lines in split_lines(decode(read_blocks(path), shown(path), encoding), shown(path)):
        yield from lines


def to_text(data: bytes) -> str:
    """Decode UTF-8 so that `to_bytes` restores even invalid bytes."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    """Undo `to_text`."""
    return text.encode("utf-8", "surrogateescape")


def printable(text: str, *, keep_bytes: bool = False) -> str:
    """Write control characters and invalid bytes as escapes, so that a word cannot act on a display."""
    if text.isprintable():
        return text
    text = text if keep_bytes else to_bytes(text).decode("utf-8", "backslashreplace")
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], text
    )

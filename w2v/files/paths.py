"""What a name means: a file, a standard stream, a web address or an object's key. Nothing else decides that."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeGuard
from urllib.parse import unquote

from w2v.errors import UsageError, W2VError, missing_extra

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]

WEB = ("http", "https")
S3 = ("s3", "s3a", "s3n")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
NETWORK_TIMEOUT = 120  # seconds of silence from a server
_SCHEME = re.compile(r"(?!file:)([a-z][a-z0-9+]+)://", re.IGNORECASE)
_FILE_URL = re.compile(r"file://(localhost(?=/))?", re.IGNORECASE)
# Suffixes that tell other programs what a file holds.
_FORMATS = {
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".xls", ".xlsx", ".parquet", ".arrow", ".feather"),
    *(".npy", ".npz", ".safetensors", ".pt", ".pth", ".onnx", ".gguf"),
    *(".pkl", ".pickle", ".joblib", ".kv", ".ftz", ".w2v"),
    *(".h5", ".hdf5", ".mat", ".rds", ".db", ".sqlite", ".duckdb", ".png", ".svg", ".jpg", ".pdf"),
    *(".tar", ".tgz", ".7z", ".rar", ".lz4", ".lzma", ".br", ".gzip", ".zstd"),
}


def is_path(value: object) -> TypeGuard[StrPath]:
    """Tell a file's name from data in memory."""
    return isinstance(value, str | os.PathLike)


def as_list(paths: Paths) -> list[StrPath]:
    """Take one path or several."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def scheme(path: StrPath) -> str:
    """Give "s3" for s3://bucket/key, and "" for what is on this machine."""
    match = _SCHEME.match(os.fspath(path))
    return match[1].lower() if match else ""


def local(path: StrPath) -> str:
    """Give the path to hand to the system, or "" for a standard stream or what is remote."""
    name = os.fspath(path)
    if prefix := _FILE_URL.match(name):
        return os.path.expanduser(unquote(name[prefix.end() :], errors="surrogateescape"))
    return "" if name == "-" or scheme(name) else name


def shown(path: StrPath, dash: str = "standard input") -> str:
    """Name a path for a message, without secrets. In an object's key, `?`, `#` and `@` are ordinary characters."""
    name = os.fspath(path)
    if scheme(name) in (*S3, "gs", "azure"):
        return re.sub(r"\?versionId=.*", "", re.sub(r"^(\w+://)[^/:@]*:[^@]*@", r"\1", name))
    if scheme(name):
        return re.sub(r"[?#].*", "", re.sub(r"^([^/]+//)[^/:]*(:(?!\d+/)[^?]*)?@", r"\1", name))
    return dash if name == "-" else local(name)


def suffixes(path: StrPath) -> tuple[str, str]:
    """Give the format's and the compression's suffix: (".bin", ".gz") for a.bin.gz."""
    stem, last = os.path.splitext(shown(path).lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


def check_suffix(path: StrPath | None, content: str, *fitting: str) -> None:
    """Refuse an output whose name promises a format other than the `fitting` ones. `content` says what it would be."""
    if path and (suffix := suffixes(path)[0]) in _FORMATS.difference(fitting):
        raise UsageError(f"{shown(path)}: w2v does not write this as {suffix}, but as {content}")


def _without_secrets(text: str, url: str) -> str:
    credentials = re.search(r"://([^?]*)@", url)
    for secret in re.split("[:@]", credentials[1])[1:2] if credentials else ():
        text = text.replace(secret, "***") if secret else text
    return re.sub(r"\?\S+", "", re.sub(r"://\S*@", "://", text))


@contextmanager
def blaming(path: StrPath, action: str) -> Iterator[None]:
    """Turn whatever the system, a decompressor or a transport raises into one line about `path`.

    The block must touch no other file, unless under a `blaming` of its own.
    """
    try:
        yield
    except (W2VError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, BrokenPipeError) and not scheme(path):  # the reader has had enough
            raise
        if isinstance(error, ImportError) and scheme(path) in S3:
            raise missing_extra("s3://", "s3") from None
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()) or type(error).__name__
        if scheme(path):
            cause = _without_secrets(cause, os.fspath(path))
        name = shown(path, "standard output" if action == "write" else "standard input")
        raise W2VError(f"{name}: cannot {action}: {cause}") from None

"""What a path's name says, and how to show it without its secrets."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from w2v.errors import W2VError, missing_extra

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
NETWORK_TIMEOUT = 120  # seconds of silence from a server


def as_list(paths: Paths) -> list[StrPath]:
    """Take one path or several."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def scheme(path: StrPath) -> str:
    """Give "s3" for s3://bucket/key, and "" for what is not a URL."""
    match = re.match(r"([a-zA-Z][a-zA-Z0-9+]+)://", os.fspath(path))
    return match[1].lower() if match else ""


def shown(path: StrPath, dash: str = "standard input") -> str:
    """Name a path for a message: a URL loses its user, password and query."""
    name = os.fspath(path)
    if scheme(name):
        return re.sub(r"[?#].*", "", re.sub(r"://[^?]*@", "://", name))
    return dash if name == "-" else name


def suffixes(path: StrPath) -> tuple[str, str]:
    """Give the format's and the compression's suffix: (".bin", ".gz") for a.bin.gz."""
    stem, last = os.path.splitext(shown(path).lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


def _without_secrets(text: str, url: str) -> str:
    credentials = re.search(r"://([^?]*)@", url)
    for secret in re.split("[:@]", credentials[1])[1:2] if credentials else ():
        text = text.replace(secret, "***") if secret else text
    return re.sub(r"\?\S+", "", re.sub(r"://\S*@", "://", text))


@contextmanager
def blaming(path: StrPath, action: str) -> Iterator[None]:
    """Turn whatever the system, a decompressor or a transport raises into one line about `path`."""
    try:
        yield
    except (W2VError, BrokenPipeError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, ImportError) and scheme(path) == "s3":
            raise missing_extra("s3://", "s3") from None
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()) or type(error).__name__
        if scheme(path):
            cause = _without_secrets(cause, os.fspath(path))
        name = shown(path, "standard output" if action == "write" else "standard input")
        raise W2VError(f"{name}: cannot {action}: {cause}") from None

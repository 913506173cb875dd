"""The one writer. A failed or killed run leaves the old file whole."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import IO, Any

from w2v.errors import W2VError
from w2v.files.paths import NETWORK_TIMEOUT, StrPath, blaming, scheme, shown, suffixes


class _Rehearsal(BaseException):
    """Abandons an output that was opened only to see that it can be."""


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Fail now, before the work starts, if `path` cannot be written or is one of `inputs`."""
    if os.fspath(path) == "-":
        return
    if any(_same_file(path, source) for source in inputs):
        raise W2VError(f"{shown(path)}: the output is also an input; choose another name")
    with blaming(path, "write"), suppress(_Rehearsal):
        if scheme(path).startswith("http"):
            import requests

            requests.head(os.fspath(path), timeout=NETWORK_TIMEOUT)
        elif not _is_stream(path):  # opening a named pipe would end its reader's input
            with _destination(path):
                raise _Rehearsal


def check_outputs(paths: Iterable[StrPath | None], inputs: Iterable[StrPath] = ()) -> None:
    """Check each output that was asked for, and that no two are one file."""
    inputs, earlier = list(inputs), list[StrPath]()
    for path in filter(None, paths):
        if any(_same_file(path, other) for other in earlier):
            raise W2VError(f"{shown(path)}: two outputs have this name")
        check_output(path, inputs)
        earlier.append(path)


def _same_file(output: StrPath, other: StrPath) -> bool:
    if scheme(output) or scheme(other):
        return shown(output) == shown(other)
    with suppress(OSError):
        status = os.fstat(0) if os.fspath(other) == "-" else os.stat(other)
        return stat.S_ISREG(status.st_mode) and os.path.samestat(os.stat(output), status)
    return os.path.realpath(output) == os.path.realpath(other)


@contextmanager
def write_output(path: StrPath) -> Iterator[IO[bytes]]:
    """Open `path` for writing, compressed as its name says. It appears only if the block succeeds."""
    with blaming(path, "write"), _destination(path) as stream, _compressing(stream, path) as output:
        yield output


def _is_stream(path: StrPath) -> bool:
    """Tell whether `path` is a pipe, a device or an open descriptor, none of which can be replaced."""
    if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _destination(path: StrPath) -> AbstractContextManager[Any]:
    if os.fspath(path) == "-":
        return _standard_output()
    if scheme(path).startswith("http"):
        return _uploading(os.fspath(path))
    if scheme(path):
        import smart_open

        return smart_open.open(os.fspath(path), "wb", compression="disable")  # aborts on an exception
    return open(path, "ab") if _is_stream(path) else _replacing(path)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@contextmanager
def _uploading(url: str) -> Iterator[IO[bytes]]:
    """PUT the finished file with its length, so that the server can tell a broken upload."""
    import tempfile

    import requests

    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        response = requests.put(url, data=spool, timeout=NETWORK_TIMEOUT, allow_redirects=False)
        if response.status_code >= 300:
            raise OSError(f"the server answered {response.status_code} {response.reason}")


@contextmanager
def _replacing(path: StrPath) -> Iterator[IO[bytes]]:
    """Write beside the file, sync and rename. A link stays a link, and the permissions stay."""
    target = os.path.realpath(path)
    if os.path.isdir(target) or os.fspath(path).endswith("/"):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = os.path.join(os.path.dirname(target), f".w2v-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            with suppress(FileNotFoundError):
                os.fchmod(stream.fileno(), stat.S_IMODE(os.stat(target).st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


@contextmanager
def _compressing(stream: IO[bytes], path: StrPath) -> Iterator[IO[bytes]]:
    """Compress with no date in the header, so that equal content gives equal bytes."""
    compression = suffixes(path)[1]
    output: Any = nullcontext(stream)
    with ExitStack() as stack:
        if compression == ".gz":
            import gzip

            output = gzip.GzipFile("", "wb", 6, stream, mtime=0)
        elif compression == ".zip":
            import zipfile

            member = zipfile.ZipInfo(os.path.basename(shown(path))[: -len(".zip")])
            member.compress_type = zipfile.ZIP_DEFLATED
            output = stack.enter_context(zipfile.ZipFile(stream, "w")).open(member, "w", force_zip64=True)
        elif compression:
            from smart_open.compression import compression_wrapper

            output = compression_wrapper(stream, "wb", compression)
        yield stack.enter_context(output)

"""The one writer. A failed or killed run leaves the old file whole, and so does checking an output."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO, Any

from w2v.errors import UsageError, W2VError
from w2v.files.compression import compressing
from w2v.files.paths import S3, WEB, StrPath, blaming, local, scheme, shown, suffixes
from w2v.files.scratch import blamed


class _Rehearsal(BaseException):
    """Abandons an upload that was begun only to see that it can be."""


STANDARD_INPUT = 0  # its descriptor


def check_outputs(paths: Iterable[StrPath | None], inputs: Iterable[StrPath] = ()) -> None:
    """Fail now if an output cannot be written, or would replace another, or an input, or lie in an input folder."""
    outputs, inputs = list(filter(None, paths)), list(inputs)
    for number, path in enumerate(outputs):
        if any(_same_file(path, other) for other in outputs[:number]):
            raise W2VError(f"{shown(path, '-')}: two outputs have this name")
        if os.fspath(path) != "-" and any(_same_file(path, source) for source in inputs):
            raise W2VError(f"{shown(path)}: the output is also an input; choose another name")
        if folder := next((source for source in inputs if _would_be_read(path, source)), None):
            raise W2VError(f"{shown(path)}: the next run would read this as part of {shown(folder)}; put it elsewhere")
        with blaming(path, "write"):
            _rehearse(path)


def check_room(path: StrPath, size: int) -> None:
    """Fail now if the disk, a quota or a limit on files leaves no room for so many bytes at `path`."""
    if sys.platform == "linux" and _is_replaced(path):
        with blaming(path, "write"), _beside(local(path)) as temporary, open(temporary, "xb") as file:
            try:
                os.posix_fallocate(file.fileno(), 0, size)
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                    raise OSError(f"{error.strerror}, for about {size / 1e6:,.1f} MB") from None


def _same_file(output: StrPath, other: StrPath) -> bool:
    if not local(output) or scheme(other):
        return shown(output) == shown(other)
    with suppress(OSError):
        status = os.stat(local(other) or STANDARD_INPUT)
        return stat.S_ISREG(status.st_mode) and os.path.samestat(os.stat(local(output)), status)
    return os.path.realpath(local(output)) == os.path.realpath(local(other))


def _would_be_read(output: StrPath, folder: StrPath) -> bool:
    if os.path.basename(shown(output)).startswith("."):
        return False
    if scheme(folder):
        return shown(folder).endswith("/") and shown(output).startswith(shown(folder))
    if not _is_replaced(output) or not os.path.isdir(local(folder)):
        return False
    return os.path.dirname(os.path.realpath(local(output))) == os.path.realpath(local(folder))


def _rehearse(path: StrPath) -> None:
    destination = _destination(path)
    if scheme(path) in WEB:
        from w2v.files.web import check_upload

        check_upload(os.fspath(path))
    elif scheme(path):
        with suppress(_Rehearsal), destination:
            raise _Rehearsal
    elif not local(path):
        os.write(sys.stdout.fileno(), b"")
    elif _is_stream(local(path)):  # opening a named pipe would end its reader's input
        _require(os.access(local(path), os.W_OK), errno.EACCES)
    else:
        _require_replaceable(local(path))
        with _beside(local(path)) as stand_in:
            for _ in range(2):  # some mounts cannot rename, and some only to a new name
                with _replacing(stand_in):
                    pass


@contextmanager
def write_output(path: StrPath) -> Iterator[IO[bytes]]:
    """Open `path` for writing, compressed as its name says. It appears only if the block succeeds."""
    with blaming(path, "write"), ExitStack() as stack:
        stream = stack.enter_context(_destination(path))
        if (compression := suffixes(path)[1]) == ".zip":
            import zipfile

            member = zipfile.ZipInfo(os.path.basename(shown(path))[: -len(".zip")])
            member.compress_type = zipfile.ZIP_DEFLATED
            archive = stack.enter_context(zipfile.ZipFile(stream, "w"))
            stream = stack.enter_context(archive.open(member, "w", force_zip64=True))
        elif compression:
            stream = stack.enter_context(compressing(stream, compression))
        closing = stack.pop_all()
    with blamed(stream, path, closing) as output:
        yield output


def can_seek(path: StrPath) -> bool:
    """Tell whether `write_output` gives a stream that can go back."""
    return _is_replaced(path) and not suffixes(path)[1]


def _is_replaced(path: StrPath) -> bool:
    return bool(local(path)) and not _is_stream(local(path))


def _is_stream(path: str) -> bool:
    """Tell whether `path` is a pipe, a device or an open descriptor, none of which can be replaced."""
    if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _destination(path: StrPath) -> AbstractContextManager[Any]:
    """Choose the way to write. Nothing is touched until it is entered."""
    if not scheme(path):
        return _replacing(local(path)) if _is_replaced(path) else _directly(local(path))
    if scheme(path) not in (*S3, *WEB):
        raise UsageError(f"{shown(path)}: a broken {scheme(path)} upload could leave half a file; write a local one")
    _require(shown(path).count("/") > 2 and not shown(path).endswith("/"), errno.EISDIR)
    if scheme(path) in WEB:
        from w2v.files.web import uploading

        return uploading(os.fspath(path))
    return _object(os.fspath(path))


@contextmanager
def _object(url: str) -> Iterator[IO[bytes]]:
    import smart_open

    with smart_open.open(url, "wb", compression="disable") as stream:  # an exception aborts the upload
        yield stream


@contextmanager
def _directly(path: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream = stack.enter_context(open(path, "ab")) if path else sys.stdout.buffer
        yield stream
        stream.flush()


def _require(condition: bool, number: int) -> None:
    if not condition:
        raise OSError(number, os.strerror(number))


def _require_replaceable(path: str) -> None:
    target = os.path.realpath(path)
    _require(not os.path.isdir(target) and not path.endswith("/"), errno.EISDIR)
    with suppress(FileNotFoundError):
        file, folder = os.stat(target), os.stat(os.path.dirname(target))
        _require(os.access(target, os.W_OK), errno.EACCES)
        _require(not folder.st_mode & stat.S_ISVTX or os.geteuid() in (0, file.st_uid, folder.st_uid), errno.EPERM)
        with suppress(OSError), open("/proc/self/mounts", errors="surrogateescape") as table:
            mounts = [line.split(" ")[1].replace("\\040", " ") for line in table]
            if target in mounts:
                raise W2VError(f"{path}: a file that is mounted by itself cannot be replaced; mount its folder")


@contextmanager
def _beside(path: str) -> Iterator[str]:
    """Give a hidden name in a file's folder, and remove whatever is left under it."""
    temporary = os.path.join(os.path.dirname(os.path.realpath(path)), f".w2v-{os.urandom(6).hex()}.tmp")
    try:
        yield temporary
    finally:
        with suppress(OSError):
            os.unlink(temporary)


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    """Write beside the file, sync and rename. A link stays a link, and the owner and the permissions stay."""
    _require_replaceable(path)
    with _beside(path) as temporary:
        with open(temporary, "xb") as stream:
            if os.path.exists(path):
                _inherit(stream.fileno(), os.stat(path))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, os.path.realpath(path))


def _inherit(descriptor: int, old: os.stat_result) -> None:
    """Copy as much as is allowed: only root gives a file away, and some mounts have no owners or modes."""
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))

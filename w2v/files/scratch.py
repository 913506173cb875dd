"""Temporary files, and writing to one file while others are open."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, cast

from w2v.files.paths import StrPath, blaming, local


class _Blamed(io.RawIOBase):
    def __init__(self, stream: IO[bytes], path: StrPath) -> None:
        self._stream, self._path = stream, path

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with blaming(self._path, "write"):
            self._stream.write(data)
        return memoryview(data).nbytes

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with blaming(self._path, "write"):
            return self._stream.seek(offset, whence)

    def flush(self) -> None:
        with blaming(self._path, "write"):
            self._stream.flush()

    def close(self) -> None:
        """Leave that to the stream's owner."""


@contextmanager
def blamed(stream: IO[bytes], path: StrPath, closing: ExitStack) -> Iterator[IO[bytes]]:
    """Blame `path` for failures to write to a stream or to close it, and for nothing else that the block does."""
    try:
        yield cast("IO[bytes]", _Blamed(stream, path))
    except BaseException as error:
        with suppress(Exception):  # the first failure is the cause
            closing.__exit__(type(error), error, error.__traceback__)
        raise
    with blaming(path, "write"):
        closing.close()


def scratch_folder(chosen: StrPath | None = None) -> str:
    """Give the chosen folder, or $TMPDIR, or else that for large temporary files, as /tmp is often held in memory."""
    import tempfile

    if chosen:
        return local(chosen)
    return "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else tempfile.gettempdir()


@contextmanager
def scratch_file(folder: StrPath | None = None) -> Iterator[tuple[str, IO[bytes]]]:
    """Give a temporary file's path, and a stream that writes to it."""
    import tempfile

    stack, folder = ExitStack(), scratch_folder(folder)
    with blaming(folder, "write"):
        file = stack.enter_context(tempfile.NamedTemporaryFile(dir=folder))  # noqa: SIM115
    with blamed(file, folder, stack) as stream:
        yield file.name, stream

"""A file as a source."""

from collections.abc import Iterator

from w2v.corpus.sources.source import Source
from w2v.files.paths import StrPath, shown
from w2v.files.reading import decode, read_blocks, read_span


class FileSource(Source):
    """A file, a URL or standard input; or the bytes `span` of a local file."""

    def __init__(self, path: StrPath, span: tuple[int, int] | None = None, *, continued: bool = False) -> None:
        self._path, self._span = path, span
        self.name, self.continued, self.is_interactive = shown(path), continued, path == "-"

    def texts(self, encoding: str | None) -> Iterator[str]:
        blocks = read_span(self._path, *self._span) if self._span else read_blocks(self._path)
        return decode(blocks, self.name, encoding)

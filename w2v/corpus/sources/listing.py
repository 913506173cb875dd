"""From whatever the user calls a corpus to its sources."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple

from w2v.corpus.sources.files import FileSource
from w2v.corpus.sources.iterables import Text, TokenSource
from w2v.corpus.sources.source import Source
from w2v.errors import UsageError, W2VError
from w2v.files.folders import entries
from w2v.files.paths import WEB, StrPath, blaming, is_path, local, scheme, shown

CorpusLike = StrPath | Iterable[StrPath] | Iterable[Iterable[str] | Iterable[int]] | Text

_NOT_TEXT = " (strings are taken for paths: give text as w2v.Text(strings), or each sentence as a list of tokens)"


def _entries(path: Any) -> dict[str, os.stat_result | None]:
    """List a path's files and folders, with the status of those that are local."""
    try:
        if not is_path(path) or not os.fspath(path):
            raise UsageError(f"{path!r:.60} is not a path")
        found: dict[str, os.stat_result | None] = dict.fromkeys(entries(path))
        for entry in found:
            if file := local(entry):
                with blaming(entry, "read"):
                    found[entry] = os.stat(file)
    except W2VError as error:
        error.hint_for_python = "" if isinstance(path, os.PathLike) else _NOT_TEXT
        raise
    return found


class Listing(NamedTuple):
    """A corpus's sources, with the files that they read and the folders in which those were found."""

    sources: list[Source]
    files: list[str]
    folders: list[str]

    @classmethod
    def of(cls, corpus: CorpusLike) -> "Listing":
        """Take a path, several paths, sentences of tokens, or Text. The first item tells which."""
        if isinstance(corpus, Text):
            return cls([corpus], [], [])
        if not is_path(corpus) and (not isinstance(corpus, Iterable) or hasattr(corpus, "columns")):
            raise UsageError(f"a corpus is paths, lists of tokens or w2v.Text(strings), not a {type(corpus).__name__}")
        rest = iter([corpus] if is_path(corpus) else corpus)  # type: ignore[arg-type]
        first = list(islice(rest, 1))
        if not first:
            raise UsageError("the corpus is empty")
        if is_path(first[0]):
            return cls._of_paths(chain(first, rest))
        return cls([TokenSource(chain(first, rest))], [], [])

    @classmethod
    def _of_paths(cls, paths: Iterable[Any]) -> "Listing":
        listing = cls([], [], [])
        for path in paths:
            found = _entries(path)
            own = [entry for entry in found if not entry.endswith("/") or scheme(entry) in WEB]
            if not own:
                raise W2VError(f"{shown(path)}: no such folder, or it holds no files")
            listing.sources.extend(FileSource(entry, found[entry]) for entry in own)
            listing.files.extend(own)
            listing.folders.extend(entry for entry in found if entry.endswith("/"))
        return listing

    @property
    def inputs(self) -> list[str]:
        """All that an output must keep clear of."""
        return self.files + self.folders

    @property
    def name(self) -> str:
        """What to call the corpus in a message."""
        others = len(self.sources) - 1
        return self.sources[0].name + (f" and {others:,} more" if others else "")

"""The published sets: their names, credits and checksums, and where to get them."""

import hashlib
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from w2v.errors import W2VError
from w2v.files.paths import blaming
from w2v.files.reading import read_blocks
from w2v.files.writing import write_output
from w2v.runtime.threads import parallel_map

HOST = "https://raw.githubusercontent.com/"
RETRY_PAUSES = (0.5, 2)  # seconds
DEFAULT_SETS = ("google", "msr", "wordsim353", "men", "simlex")


class Published(NamedTuple):
    """A row of sets.tsv. `path` is its place under W2V_DATA; `source` is repository/commit/folder."""

    name: str
    task: str
    path: str
    source: str
    credit: str
    terms: str


def _table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()[1:]]


@cache
def published() -> dict[str, Published]:
    """Give the sets by name."""
    return {row[0]: Published(*row) for row in _table("sets.tsv")}


@cache
def checksums() -> dict[str, dict[str, list[str]]]:
    """Give each set's files with their SHA-256: the source's, then the authors' where the source added a header."""
    files: dict[str, dict[str, list[str]]] = {name: {} for name in published()}
    for name, file, *digests in _table("checksums.tsv"):
        files[name][file] = digests
    return files


def _digest(path: Path) -> str:
    with blaming(path, "read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def recognize(path: Path) -> tuple[Published, str] | None:
    """Give the set that a file belongs to, and the file's published name."""
    if not path.is_file() or path.stat().st_size > 1 << 22:
        return None
    digest = _digest(path)
    matches = ((name, file) for name, files in checksums().items() for file in files if digest in files[file])
    return next(((published()[name], file) for name, file in matches), None)


def recognize_folder(folder: Path) -> Published | None:
    """Give the set of several files that a folder holds, whole and unchanged."""
    for name, files in checksums().items():
        if len(files) > 1 and all((folder / f).is_file() and _digest(folder / f) in files[f] for f in files):
            return published()[name]
    return None


def _content(url: str) -> bytes:
    for pause in RETRY_PAUSES:
        with suppress(W2VError):
            return b"".join(read_blocks(url))
        time.sleep(pause)
    return b"".join(read_blocks(url))


def _download(entry: Published) -> Path:
    import platformdirs

    root = Path(os.environ.get("W2V_CACHE") or platformdirs.user_cache_dir("w2v"))
    files = checksums()[entry.name]
    folder = root / (entry.path if len(files) > 1 else os.path.dirname(entry.path))

    def fetch(file: str) -> None:
        target = folder / file
        if os.access(target, os.R_OK) and _digest(target) in files[file]:
            return
        try:
            content = _content(HOST + quote(entry.source + file))
        except W2VError as error:
            raise W2VError(
                f"{error.message}; with no network, set W2V_DATA to a folder that holds {entry.path}"
            ) from None
        if hashlib.sha256(content).hexdigest() != files[file][0]:
            raise W2VError(f"{entry.name}: the download does not have the pinned SHA-256, so it was discarded")
        with blaming(target, "write"):
            target.parent.mkdir(parents=True, exist_ok=True)
        with write_output(target) as output:
            output.write(content)

    list(parallel_map(fetch, files, 8))
    return root / entry.path


def locate(name: str) -> Path:
    """Give a named set's file or folder: under W2V_DATA if that is set, and else downloaded once."""
    entry = published()[name]
    if not (root := os.environ.get("W2V_DATA")):
        return _download(entry)
    if not (path := Path(root, entry.path)).exists():
        raise W2VError(f"{path}: the set {name} is not there; add it, or unset W2V_DATA to download it")
    return path

"""Telling text from records, by the options, a file's name and its first bytes."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from w2v.errors import W2VError
from w2v.files.paths import suffixes
from w2v.settings import TextSettings

HEAD_BYTES = 1 << 12

_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}
_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


class Content(NamedTuple):
    """A file that is no archive. `path` is set if it is a plain local file, which a library may open itself."""

    name: str
    form: str
    blocks: Iterator[bytes]
    path: str | None


def form_of(name: str, head: bytes, settings: TextSettings) -> str:
    """Give one of the values of --input-format."""
    if form := settings.input_format or _BY_SUFFIX.get(suffixes(os.path.basename(name))[0]):
        return form
    is_json = _JSON_OBJECT.match(head)
    if settings.field is None and settings.group_by is None:
        if is_json:
            raise W2VError(f"{name}: this is JSON; name the text with --field, or give --input-format text")
        return "text"
    if is_json or head.startswith(b"PAR1"):
        return "json" if is_json else "parquet"
    return "tsv" if b"\t" in head.partition(b"\n")[0] else "csv"

"""Reading a file in whichever format its content shows."""

import os
import re
from contextlib import closing

from w2v.errors import W2VError
from w2v.files.decoding import peek
from w2v.files.paths import StrPath, local, shown
from w2v.files.reading import is_plain_file, read_blocks
from w2v.formats.contents import Contents, Opened
from w2v.registry import FORMATS

HEAD_BYTES = 1 << 16  # that decide the format

_FROM_PANDAS = "; in pandas, save it with `to_csv('vectors.txt', sep='\\t', header=False)`"
_CSV = rb'(\xef\xbb\xbf)?[^ \t\n,;]*([,;])[^\n]*\n[^\n\0]*(\2"?-?\d[\d.e+-]*"?){2}\r?\n'  # line 2 ends ",0.1,0.2"
_NUMBERED_COLUMNS = rb"[^ \t\n]*([ \t])0\1(1\1)2(\1\d+)*\r?\n[^\n\0]*\d\.\d{4}"  # "word 0 1 2", above real values
_FOREIGN = {
    rb"\x80[\x02-\x05][\x95c}(\]]": (
        "a pickle, such as a saved gensim model, which w2v never loads; "
        "export it in gensim with `model.wv.save_word2vec_format('vectors.bin', binary=True)`"
    ),
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; run `git lfs pull`",
    _CSV: "CSV" + _FROM_PANDAS,
    _NUMBERED_COLUMNS: "a table with headings" + _FROM_PANDAS,
}


def read_contents(path: StrPath, limit: int | None) -> Contents:
    """Read a file of any format. A format may give more rows than `limit`, if they cost it nothing."""
    status = os.stat(local(path)) if is_plain_file(path) else None
    with closing(read_blocks(path)) as blocks:
        head, _ = peek(blocks, HEAD_BYTES)
        for start, description in _FOREIGN.items():
            if re.match(start, head[:HEAD_BYTES]):
                raise W2VError(f"{shown(path)}: this is {description}")
        file = Opened(path, head, blocks, limit, status)
        modules = (entry.load() for entry in FORMATS.values())
        return next(module for module in modules if module.recognizes(file)).read(file)

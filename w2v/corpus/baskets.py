"""What logs of items need of a corpus: holding each line's last item out, and forgetting a basket's order."""

from collections.abc import Iterator

import numpy as np

from w2v.arrays import Ids
from w2v.corpus import _ids
from w2v.corpus.corpus import Scan
from w2v.corpus.id_stream import IdStream, whole_lines
from w2v.files.decoding import to_bytes, to_text
from w2v.files.escapes import as_cell
from w2v.files.paths import StrPath
from w2v.files.writing import write_output

SHUFFLED_BY_KERNEL = 64  # items; it shuffles what it sees of a line, and that is all of one so short


def _line_lengths(ids: Ids) -> tuple[np.ndarray, np.ndarray]:
    """Give the place of each line's end, and its number of items."""
    ends = np.flatnonzero(ids == 0)
    return ends, np.diff(ends, prepend=-1) - 1


def hold_out(scan: Scan, path: StrPath) -> int:
    """Write each line of two or more items, with tabs, and then drop its last item. Give the number of those lines."""
    words = to_text(scan.table.spell(np.arange(scan.table.size))).split("\n")[1:-1]
    cells = [b"\n", *(to_bytes(as_cell(word)) + b"\t" for word in words)]
    text, offsets = b"".join(cells) + bytes(_ids.Spelling.SLACK), np.cumsum([0, *map(len, cells)])
    n_lines = 0

    def shortened() -> Iterator[Ids]:
        nonlocal n_lines
        for ids in whole_lines(scan.ids.blocks()):
            ends, lengths = _line_lengths(ids)
            written = ids[np.repeat(lengths > 1, lengths + 1)]
            output.write(bytes(_ids.spell(written, text, offsets)).replace(b"\t\n", b"\n"))
            last = ends[lengths > 1] - 1
            np.subtract.at(scan.table.counts, ids[last], 1)
            n_lines += len(last)
            yield np.delete(ids, last)

    with write_output(path) as output:
        scan.ids.rewrite(shortened())
    return n_lines


def shuffle_long_lines(stream: IdStream) -> None:
    """Shuffle each long line once. The result depends on that line alone, so any shares of the corpus agree."""

    def shuffled(ids: Ids) -> Ids:
        ends, lengths = _line_lengths(np.append(ids, 0))
        for end, length in zip(*(side[lengths > SHUFFLED_BY_KERNEL] for side in (ends, lengths)), strict=True):
            np.random.default_rng(length).shuffle(ids[end - length : end])
        return ids

    stream.rewrite(map(shuffled, whole_lines(stream.blocks())))

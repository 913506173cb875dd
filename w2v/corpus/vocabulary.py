"""The words that a model knows, with their counts, and the C tool's file for them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from w2v.arrays import Longs
from w2v.corpus._tokenizer import WordTable
from w2v.errors import W2VError
from w2v.files.decoding import to_bytes, to_text
from w2v.files.paths import StrPath, shown
from w2v.files.reading import read_lines
from w2v.files.writing import write_output

_ENTRY = re.compile(r"(?P<word>.*[^ \t])[ \t]+(?P<count>[0-9]{1,18})")  # a count fits 64 bits
_ID = re.compile("^[0-9]$|[0-9][^0-9]*[0-9]")  # 7, 85123A, sku-42


@dataclass(frozen=True)
class Vocabulary:
    """`</s>`, then the words by descending count; equal counts in order of first appearance."""

    words: list[str]
    counts: Longs

    @classmethod
    def of(cls, table: WordTable, ids: Longs) -> "Vocabulary":
        """Take the words that have these ids in a table."""
        return cls(to_text(table.spell(ids)).split("\n")[:-1], table.counts[ids])

    def __len__(self) -> int:
        return len(self.words)

    def is_of_ids(self) -> bool:
        """Tell whether most tokens are numbers or codes, whose spelling says nothing about their items."""
        is_id = np.array([_ID.search(word) is not None for word in self.words])
        return bool(2 * self.counts[is_id].sum() > self.counts[1:].sum())

    def save(self, path: StrPath) -> None:
        """Write a line "word count" for each word, as `word2vec -save-vocab` does."""
        lines = map("{} {}\n".format, self.words, self.counts.tolist())
        with write_output(path) as output:
            output.write(to_bytes("".join(lines)))


def ids_of(table: WordTable, words: Sequence[str]) -> Longs:
    """Give the ids of these words in a table, adding those that it lacks."""
    return table.add(list(map(to_bytes, words))).astype(np.int64)


def select(table: WordTable, min_count: int, max_vocab: int | None, name: str, also: Longs | None = None) -> Longs:
    """Choose the vocabulary: the table's ids in their new order. Words in `also` are exempt from the cuts."""
    counts = table.counts
    ids = np.flatnonzero(counts[1:] >= min_count) + 1
    ids = ids[np.argsort(-counts[ids], kind="stable")][:max_vocab]
    if also is not None:
        ids = np.union1d(ids, also[also > 0])
        ids = ids[np.argsort(-counts[ids], kind="stable")]
    if not counts[ids].any():
        raise W2VError(
            f"{name}: no word reaches --min-count {min_count}: {counts[1:].sum():,} tokens were read, "
            f"and the top count is {counts[1:].max(initial=0):,}"
        )
    return np.concatenate([[0], ids])


def read_counts(path: StrPath) -> WordTable:
    """Read a file that `Vocabulary.save` or the C tool wrote."""
    words, counts = [], []
    for line_number, line in enumerate(read_lines(path), 1):
        if not line.strip(" \t"):
            continue
        if not (entry := _ENTRY.fullmatch(line.strip(" \t"))):
            raise W2VError(f"{shown(path)}: line {line_number}: expected a word and a count, not {line[:60]!r}")
        words.append(entry["word"])
        counts.append(int(entry["count"]))
    table = WordTable()
    ids = ids_of(table, words)
    np.add.at(table.counts, ids, counts)
    return table

"""Joining frequent pairs of words into phrases, by word2phrase's score and rule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids, Longs
from w2v.corpus import _ids
from w2v.corpus.corpus import Scan
from w2v.corpus.id_stream import whole_lines
from w2v.corpus.pairs import count_pairs
from w2v.corpus.sources.listing import Listing
from w2v.corpus.vocabulary import Vocabulary
from w2v.errors import W2VError, counted
from w2v.files.decoding import to_text
from w2v.files.paths import StrPath, check_suffix
from w2v.files.writing import check_outputs, write_output
from w2v.runtime.threads import parallel_map
from w2v.settings import PhraseSettings


class Phrase(NamedTuple):
    """A pair that scored above the threshold of a pass, and how often it occurred."""

    text: str
    occurrences: int
    score: float
    found_in_pass: int


def _count_words(scan: Scan) -> Longs:
    counts = np.zeros(scan.table.size, np.int64)
    for ids in scan.ids.blocks(1 << 22):
        counts += np.bincount(ids, minlength=len(counts))
    return counts


def _joined_blocks(scan: Scan, firsts: Ids, seconds: Ids, joined: Ids) -> Iterator[Ids]:
    offsets = np.searchsorted(firsts, np.arange(scan.table.size + 1))
    held = np.empty(0, np.int32)  # a block's last word may yet join the next block's first
    for block in scan.ids.blocks():
        ids = np.concatenate([held, block])
        count, ends_joined = _ids.join_pairs(ids, offsets, seconds, joined)
        cut = count if ends_joined else count - 1
        yield ids[:cut]
        held = ids[cut:count]
    yield held


def _join(scan: Scan, settings: PhraseSettings, threshold: float, number: int) -> list[Phrase]:
    """Make one pass: score(a, b) = (count(a b) - min_count) * tokens / (count(a) * count(b))."""
    counts = scan.table.counts if number == 1 else _count_words(scan)
    tokens = float(counts[1:].sum())
    # count(a b) <= count(b), so a word with count(a) >= tokens / threshold is in no phrase.
    wanted = (counts >= settings.min_count) & (counts * float(threshold) < tokens)
    firsts, seconds, together = count_pairs(scan.ids, 1, wanted, settings.thread_count)
    frequent = together > settings.min_count
    firsts, seconds, together = firsts[frequent], seconds[frequent], together[frequent]
    scores = (together - settings.min_count) * tokens / (counts[firsts].astype(np.float64) * counts[seconds])
    good = scores > threshold
    firsts, seconds = firsts[good], seconds[good]
    halves = (scan.table.spell(ids.astype(np.int64)).split(b"\n")[:-1] for ids in (firsts, seconds))
    texts = list(map(b"_".join, zip(*halves, strict=True)))
    scan.ids.rewrite(_joined_blocks(scan, firsts, seconds, scan.table.add(texts)))
    found = zip(map(to_text, texts), together[good].tolist(), scores[good].tolist(), strict=True)
    return sorted((Phrase(*fields, number) for fields in found), key=lambda phrase: -phrase.score)


class PhrasedCorpus:
    """A corpus with its `phrases` joined. It yields each line's tokens, so it can be trained on as it is."""

    def __init__(self, scan: Scan, phrases: list[Phrase], threads: int) -> None:
        self._scan, self.phrases, self._threads = scan, phrases, threads

    def __repr__(self) -> str:
        return f"<PhrasedCorpus {self._scan.name!r}: {counted(len(self.phrases), 'phrase')}>"

    def __iter__(self) -> Iterator[list[str]]:
        words = np.array(Vocabulary.of(self._scan.table, np.arange(self._scan.table.size)).words, object)
        for ids in whole_lines(self._scan.ids.blocks()):
            tokens, start = words[ids].tolist(), 0
            for end in np.flatnonzero(ids == 0).tolist():
                yield tokens[start:end]
                start = end + 1

    def save(self, path: StrPath) -> None:
        """Write a space before every word, as word2phrase does."""
        words = self._scan.table.spell(np.arange(1, self._scan.table.size))
        text = b"\n " + words.replace(b"\n", b" ") + bytes(_ids.Spelling.SLACK.value)  # word 0 is the line end
        spaces = np.flatnonzero(np.frombuffer(words, np.uint8) == ord("\n")) + len("\n ")
        offsets = np.concatenate([[0, 1], spaces])
        with write_output(path) as output:
            blocks = self._scan.ids.blocks()
            output.writelines(parallel_map(lambda ids: _ids.spell(ids, text, offsets), blocks, self._threads))


def join_phrases(corpus: Listing, settings: PhraseSettings) -> PhrasedCorpus:
    """Join phrases by `_`, in one pass for each threshold, and write the text if there is an output."""
    thresholds = settings.threshold_of_each_pass()
    check_suffix(settings.output, "plain text")
    check_outputs([settings.output], corpus.inputs)
    scan = Scan(corpus.name, settings, lossless=True).read(corpus.sources)
    if scan.table.size == 1:
        raise W2VError(f"{scan.name}: the corpus is empty: 0 tokens were read")
    phrases = []
    for number, threshold in enumerate(thresholds, 1):
        found = _join(scan, settings, threshold, number)
        settings.listener.note(f"Pass {number}: {len(found):,} phrases score above {threshold:g}")
        phrases += found
    phrased = PhrasedCorpus(scan, phrases, settings.thread_count)
    if settings.output:
        phrased.save(settings.output)
    return phrased

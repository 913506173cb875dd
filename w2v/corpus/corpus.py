"""Reading a corpus: count its words and spool their ids, in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from w2v.arrays import Longs
from w2v.corpus._tokenizer import MAX_ENTRY_BYTES, MAX_WORD_BYTES, WordTable
from w2v.corpus.id_stream import IdStream
from w2v.corpus.sources.source import Source
from w2v.corpus.text_reader import Batch, TextReader
from w2v.corpus.vocabulary import Vocabulary, ids_of
from w2v.errors import W2VError, counted, warn
from w2v.progress import Progress
from w2v.runtime.machine import parallel_map
from w2v.settings import TextSettings

MAX_DISTINCT_WORDS = 30_000_000  # about 2 GB


@dataclass(frozen=True)
class Corpus:
    """Text as row numbers of its vocabulary. `name` is for messages."""

    name: str
    vocabulary: Vocabulary
    ids: IdStream

    def announce(self, progress: Progress) -> None:
        """Log the totals, in the words that scripts for the C tool look for."""
        progress.note(f"Vocab size: {len(self.vocabulary)}")
        progress.note(f"Words in train file: {self.vocabulary.counts.sum()}")


class Scan:
    """A corpus that has been read, in the table's ids, before a vocabulary is chosen.

    Past MAX_DISTINCT_WORDS the rarest words so far are forgotten: their occurrences become the word
    `unknown` if there is one, and are dropped otherwise. A `lossless` scan keeps long tokens too, and
    fails sooner than forget any.
    """

    def __init__(
        self,
        name: str,
        settings: TextSettings,
        *,
        unknown: str | None = None,
        lossless: bool = False,
        drop_markers: bool = False,
    ) -> None:
        self.name = name
        self.table = WordTable(MAX_ENTRY_BYTES if lossless else MAX_WORD_BYTES)
        self.ids = IdStream(settings.temp_dir)
        self._progress = settings.listener
        self._reader = TextReader(settings, drop_markers=drop_markers)
        self._unknown = None if unknown is None else int(ids_of(self.table, [unknown])[0])
        self._lossless = lossless
        self._pruned = 0

    def read(self, sources: Sequence[Source], *, spool: bool = True) -> "Scan":
        """Read the sources. This thread decompresses and decodes while another tokenises."""

        def encode(batch: Batch) -> int:
            ids = self.table.encode(batch.data, batch.is_split)
            if self._lossless and self.table.skipped:
                raise W2VError(f"{self.name}: a token is longer than the limit of {MAX_ENTRY_BYTES:,} bytes")
            if spool:
                self.ids.append(ids)
            if self.table.size > MAX_DISTINCT_WORDS:
                self._prune()
            return len(ids)

        batches = (batch for source in sources for batch in self._reader.batches(source, self.table.longest))
        done = 0
        for count in parallel_map(encode, batches, threads=1):
            done += count
            self._progress.advance("reading", done)
        self._reader.report()
        if skipped := self.table.skipped:
            warn(f"{self.name}: skipped {counted(skipped, 'token')} longer than {MAX_WORD_BYTES:,} bytes")
        if self._pruned:
            warn(
                f"{self.name}: over {MAX_DISTINCT_WORDS:,} distinct words; pruned "
                f"{counted(self._pruned, 'occurrence')} of the rarest, so low counts are approximate"
            )
        return self

    def _prune(self) -> None:
        if self._lossless:
            raise W2VError(f"{self.name}: more distinct words than the limit of {MAX_DISTINCT_WORDS:,}")
        counts = self.table.counts
        wanted = counts > np.median(counts)
        wanted[[0, self._unknown or 0]] = True
        lost = int(counts[~wanted].sum())
        self._pruned += lost
        if self._unknown is not None:
            counts[self._unknown] += lost
        self._renumber(np.flatnonzero(wanted))
        self.table.keep(np.flatnonzero(wanted))

    def _renumber(self, kept: Longs) -> None:
        fallback = -1 if self._unknown is None else np.flatnonzero(kept == self._unknown)[0]
        mapping = np.full(self.table.size, fallback, np.int32)
        mapping[kept] = np.arange(len(kept))
        self.ids.renumber(mapping)

    def with_words(self, kept: Longs) -> Corpus:
        """Finish with the vocabulary that these ids of the table make, in this order."""
        self._renumber(kept)
        return Corpus(self.name, Vocabulary.of(self.table, kept), self.ids)

    def with_vocabulary(self, vocabulary: Vocabulary) -> Corpus:
        """Finish with a vocabulary from elsewhere."""
        self._renumber(ids_of(self.table, vocabulary.words))
        return Corpus(self.name, vocabulary, self.ids)

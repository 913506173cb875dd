"""Reading a corpus: count its words and spool their ids, in one pass."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from w2v.arrays import Ids, Longs
from w2v.corpus._tokenizer import MAX_ENTRY_BYTES, MAX_WORD_BYTES, WordTable
from w2v.corpus.batches import map_batches
from w2v.corpus.encoding import Encoded, encode_batch
from w2v.corpus.id_stream import IdStream
from w2v.corpus.oddities import Oddities
from w2v.corpus.sources.source import Source
from w2v.corpus.vocabulary import Vocabulary, ids_of
from w2v.errors import W2VError, counted, warn
from w2v.progress import Progress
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
        self.oddities = Oddities()
        self._settings, self._lossless, self._drop_markers = settings, lossless, drop_markers
        self._unknown = None if unknown is None else int(ids_of(self.table, [unknown])[0])
        self._pruned = 0

    def read(self, sources: Sequence[Source], *, spool: bool = True) -> "Scan":
        """Read the sources, and report on what was odd in them."""
        self.read_part(sources, spool=spool)
        self.oddities.report(self.name, self._settings)
        return self

    def read_part(self, sources: Sequence[Source], *, spool: bool = True) -> None:
        """Read on all threads. Only the merging of each batch's distinct words is done here, in order.

        The batches do not depend on the threads, so neither do the words' ids or what is pruned.
        """
        settings, threads, done = self._settings, self._settings.thread_count, 0
        encode = partial(encode_batch, settings=settings, drop_markers=self._drop_markers)
        writes: deque[Future[int]] = deque()
        with ThreadPoolExecutor(threads) as writers, closing(map_batches(encode, sources, settings)) as batches:
            for batch in batches:
                mapping, count = self.table.merge(batch.table)
                if self._lossless and self.table.skipped:
                    raise W2VError(f"{self.name}: a token is longer than the limit of {MAX_ENTRY_BYTES:,} bytes")
                if spool:
                    writes.append(writers.submit(self._spool, batch, mapping, count, self.ids.reserve(count)))
                is_full = self.table.size > MAX_DISTINCT_WORDS
                while len(writes) > (0 if is_full else threads):
                    writes.popleft().result()
                if is_full:
                    self._prune()
                self.oddities += batch.oddities
                done += count
                settings.listener.advance("reading", done)
            for write in writes:
                write.result()
        if skipped := self.table.skipped:
            warn(f"{self.name}: skipped {counted(skipped, 'token')} longer than {MAX_WORD_BYTES:,} bytes")
        if self._pruned:
            warn(
                f"{self.name}: over {MAX_DISTINCT_WORDS:,} distinct words; pruned "
                f"{counted(self._pruned, 'occurrence')} of the rarest, so low counts are approximate"
            )

    def _spool(self, batch: Encoded, mapping: Ids, count: int, place: int) -> int:
        return self.ids.write(batch.renumbered(mapping, count), place)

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
        self.ids.renumber(mapping, self._settings.thread_count)

    def with_words(self, kept: Longs) -> Corpus:
        """Finish with the vocabulary that these ids of the table make, in this order."""
        self._renumber(kept)
        return Corpus(self.name, Vocabulary.of(self.table, kept), self.ids)

    def with_vocabulary(self, vocabulary: Vocabulary) -> Corpus:
        """Finish with a vocabulary from elsewhere."""
        self._renumber(ids_of(self.table, vocabulary.words))
        return Corpus(self.name, vocabulary, self.ids)

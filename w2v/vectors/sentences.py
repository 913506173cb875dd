"""A vector for each line of text, from its words' vectors.

Each word's vector is made unit, centred, whitened, made unit again, and weighted by a / (a + frequency)
(Arora, Liang and Ma 2017). A line's vector is the unit sum of those. All of that comes from the model,
so it does not depend on the other lines.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from w2v.arrays import Flags, Floats, Ids, Longs, inverse_norms, slabs, unit
from w2v.corpus.batches import map_batches
from w2v.corpus.encoding import encode_batch
from w2v.corpus.oddities import Oddities
from w2v.corpus.rules import apply_rules
from w2v.corpus.sources.iterables import Text, TokenSource, is_missing
from w2v.corpus.sources.source import Batch, Source
from w2v.errors import counted, warn
from w2v.files.decoding import to_bytes, to_text
from w2v.runtime.threads import blas_threads, parallel_map
from w2v.settings import EmbedSettings
from w2v.subwords.mixtures import Mixtures
from w2v.vectors.search import NO_ROW

SMOOTHING = 2e-4  # the a above, chosen on the STS Benchmark's development part
SHRINKAGE = 0.1  # of the mean variance, added to each axis's; or whitening would blow up axes that hold only noise
ZIPF_SHIFT = 2.7  # Mandelbrot's: frequency falls as 1 / (rank + this)
FITTED_WORDS = 100_000  # the commonest, which the whitening is found from
SLAB_WORDS = 1024  # are prepared at a time, when one of them is first needed
RUN_NUMBERS = 1 << 19  # of the lines that a thread sums at a time

_END_OF_LINE = re.compile(rb"</[sS]>")  # as a word, which would end its line


class Words(Protocol):
    """What is needed of Vectors."""

    @property
    def settings(self) -> Mapping[str, Any]: ...
    @property
    def matrix(self) -> Floats: ...
    @property
    def counts(self) -> Longs | None: ...
    def find_all(self, words: Sequence[str]) -> Longs: ...
    def compose(self, words: Sequence[str]) -> tuple[Floats, Flags]: ...


class _Run(NamedTuple):
    """Some lines' tokens, in a batch's own ids; the last line may go on. `others` is for words without a row."""

    ids: Ids
    rows: Ids  # by id: a row of the table, or else -1 less a row of `others`
    others: Floats


@dataclass
class TextCounts:
    """What a text held."""

    lines: int = 0
    empty_lines: int = 0  # without a word that has a vector
    unknown_tokens: int = 0
    composed_tokens: int = 0
    oddities: Oddities = field(default_factory=Oddities)

    def report(self, name: str, settings: EmbedSettings) -> None:
        self.oddities.report(name, settings)
        parts = [f"Embedded {counted(self.lines, 'line')} of {counted(self.oddities.tokens, 'token')}"]
        parts += [f"{self.composed_tokens:,} composed from subwords"] * bool(self.composed_tokens)
        settings.listener.note(", ".join([*parts, f"{self.unknown_tokens:,} unknown"]))
        self.warn_of_zeros(name)

    def warn_of_zeros(self, name: str) -> None:
        if self.empty_lines:
            warn(f"{name}: zero rows for {counted(self.empty_lines, 'line')} with no known word")


class Embedder:
    """A model's vectors, as they go into a line's."""

    def __init__(self, words: Words, end_of_line: int | None) -> None:
        self._words, self._matrix = words, words.matrix
        n_words, size = self._matrix.shape
        shares = 1 / (np.arange(1, n_words + 1) + ZIPF_SHIFT) if words.counts is None else words.counts.astype(float)
        if end_of_line is not None:
            shares[end_of_line] = 0
        shares /= shares.sum() or 1
        self._weights = (SMOOTHING / (SMOOTHING + shares)).astype(np.float32)
        self._fit((shares * self._weights)[:FITTED_WORDS])
        self._table = np.zeros((n_words, size), np.float32)
        self._is_ready = np.zeros(n_words // SLAB_WORDS + 1, bool)

    def _fit(self, masses: np.ndarray) -> None:
        """Find the mean and the whitening, with each word counted as much as it counts in text."""
        size = self._matrix.shape[1]
        masses, mean, moments = masses / (masses.sum() or 1), np.zeros(size), np.zeros((size, size))
        for part in slabs(len(masses), size):
            roots = np.sqrt(masses[part], dtype=np.float32)
            scaled = unit(self._matrix[part]) * roots[:, None]
            mean += roots @ scaled
            moments += scaled.T @ scaled
        variances, axes = np.linalg.eigh(moments - np.outer(mean, mean))
        variances = np.maximum(variances, 0) + max(SHRINKAGE * variances.mean(), 1e-9)
        self._mean, self._whitening = mean.astype(np.float32), (axes / np.sqrt(variances) @ axes.T).astype(np.float32)

    def _prepared(self, vectors: Floats) -> Floats:
        """A zero vector stays zero."""
        scales = inverse_norms(vectors)[:, None]
        return unit((vectors * scales - self._mean) @ self._whitening) * (scales > 0)

    def _prepare(self, rows: Longs) -> None:
        """Two threads may both prepare a slab, with the same result."""
        slab_numbers = rows // SLAB_WORDS
        for number in np.unique(slab_numbers[~self._is_ready[slab_numbers]]):
            part = slice(number * SLAB_WORDS, (number + 1) * SLAB_WORDS)
            self._table[part] = self._prepared(self._matrix[part]) * self._weights[part, None]
            self._is_ready[number] = True

    def _unseen(self, tokens: list[str], split: Callable[[list[str]], list[list[str]]]) -> tuple[Floats, Flags]:
        """Give tokens without a row the sum of their pieces' vectors, and tell which needed composing."""
        pieces = split(tokens)
        words = [word for own in pieces for word in own]
        rows = self._words.find_all(words)
        self._prepare(rows[rows != NO_ROW])
        vectors, missing = self._table[rows], np.flatnonzero(rows == NO_ROW)
        composed, found = self._words.compose([words[place] for place in missing])
        vectors[missing] = self._prepared(composed) if found.any() else 0
        bounds = np.cumsum([0, *map(len, pieces)])
        sums = Mixtures(bounds, np.arange(len(words), dtype=np.int32), np.ones(len(words), np.float32))
        return sums.applied_to(vectors), np.diff(np.searchsorted(missing[found], bounds)) > 0

    def _runs(self, batch: Batch, settings: EmbedSettings) -> tuple[list[_Run], TextCounts]:
        """Split a batch, find its distinct words, and cut it into runs of a bounded number of lines."""
        if b"</" in batch.data:
            batch = batch._replace(data=_END_OF_LINE.sub(b" ", batch.data))
        encoded = encode_batch(batch, settings, drop_markers=False)
        numbers, counts = np.arange(encoded.table.size), encoded.table.counts
        ids = encoded.renumbered(numbers.astype(np.int32), int(counts.sum()))
        tokens = to_text(encoded.table.spell(numbers)).split("\n")[:-1]
        rows = np.append(0, self._words.find_all(tokens[1:]))
        self._prepare(rows[rows != NO_ROW])
        unseen = np.flatnonzero(rows == NO_ROW)
        split = _as_they_are if batch.is_split or settings.tokenize else _without_punctuation
        others, is_composed = self._unseen([tokens[number] for number in unseen], split)
        rows[unseen] = -1 - np.arange(len(unseen))
        tally = TextCounts(
            0, 0, counts[unseen][~others.any(axis=1)].sum(), counts[unseen][is_composed].sum(), encoded.oddities
        )
        step = max(1, RUN_NUMBERS // self._table.shape[1])
        cuts = np.flatnonzero(ids == 0)[step - 1 :: step] + 1
        return [_Run(part, rows.astype(np.int32), others) for part in np.split(ids, cuts)], tally

    def _sums(self, run: _Run) -> Floats:
        """Give a sum for each line that ends in the run, and one for what follows them."""
        ends = np.flatnonzero(run.ids == 0)
        bounds, rows = np.concatenate([[0], ends, [len(run.ids)]]), run.rows[run.ids]
        shares = ((rows >= 0) & (run.ids > 0)).astype(np.float32)
        sums = Mixtures(bounds, np.maximum(rows, 0), shares).applied_to(self._table)
        if run.others.any():
            places = np.flatnonzero(rows < 0)
            ones = np.ones(len(places), np.float32)
            sums += Mixtures(np.searchsorted(places, bounds), -1 - rows[places], ones).applied_to(run.others)
        return sums

    def as_trained(self, settings: EmbedSettings) -> EmbedSettings:
        """Add the ways in which the model's corpus was split."""
        stored = self._words.settings
        lowercase, tokenize = (getattr(settings, name) or stored.get(name, False) for name in ("lowercase", "tokenize"))
        return replace(settings, lowercase=lowercase, tokenize=tokenize)

    def texts(self, texts: Iterable[Any], tally: TextCounts) -> Floats:
        """Give a row for each string or list of tokens. The first that is not a gap tells which they are."""
        rest = iter(Text(texts).strings)
        head = list(islice(rest, 1))
        while head and is_missing(head[-1]) and (more := list(islice(rest, 1))):
            head += more
        kind = TokenSource if head and not isinstance(head[-1], str) and not is_missing(head[-1]) else Text
        return self.joined(self.lines([kind(chain(head, rest))], self.as_trained(EmbedSettings()), tally))

    def joined(self, parts: Iterable[Floats]) -> Floats:
        return np.concatenate([np.empty((0, self._table.shape[1]), np.float32), *parts])

    def lines(self, sources: Sequence[Source], settings: EmbedSettings, tally: TextCounts) -> Iterator[Floats]:
        """Yield the lines' vectors in order, several at a time, and add to the `tally`."""

        def runs(batches: Iterator[tuple[list[_Run], TextCounts]]) -> Iterator[_Run]:
            for own, part in batches:
                tally.unknown_tokens += int(part.unknown_tokens)
                tally.composed_tokens += int(part.composed_tokens)
                tally.oddities += part.oddities
                settings.listener.advance("embedding", tally.oddities.tokens)
                yield from own

        unfinished = np.zeros(self._table.shape[1], np.float32)
        batches = map_batches(lambda batch: self._runs(batch, settings), sources, settings)
        with blas_threads(1), closing(batches):
            for sums in parallel_map(self._sums, runs(batches), settings.thread_count):
                sums[0] += unfinished
                vectors, unfinished = sums[:-1], sums[-1]
                scales = inverse_norms(vectors)
                vectors *= scales[:, None]
                tally.lines += len(vectors)
                tally.empty_lines += int((scales == 0).sum())
                yield vectors


def _as_they_are(tokens: list[str]) -> list[list[str]]:
    return [[token] for token in tokens]


def _without_punctuation(tokens: list[str]) -> list[list[str]]:
    """Split as --tokenize would, since a model's corpus may have been split so before w2v saw it."""
    text = apply_rules(to_bytes("\n".join([*tokens, ""])), lowercase=False, tokenize=True)
    return [list(filter(None, line.split(" "))) for line in to_text(text).split("\n")[:-1]]

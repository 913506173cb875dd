"""One thread's work on a batch: from bytes to ids in a small table of the batch's own.

The text is first split at its spaces. The rules for case and punctuation then see only the distinct
words, which are about a tenth of the text, and each word is replaced by the *pieces* that they make of it.
"""

from dataclasses import dataclass, replace

from w2v.arrays import Ids
from w2v.corpus import _ids
from w2v.corpus._tokenizer import MAX_ENTRY_BYTES, WordTable
from w2v.corpus.oddities import Oddities
from w2v.corpus.rules import apply_rules_to_words, without_markers
from w2v.corpus.sources.source import Batch
from w2v.settings import TextSettings

BYTES_PER_DISTINCT_WORD = 64  # of a batch, roughly


@dataclass
class Encoded:
    """A batch's `table` of tokens. Its `ids` are those tokens', or else its words', whose pieces are the tokens."""

    table: WordTable
    ids: Ids
    oddities: Oddities
    pieces: tuple[Ids, Ids] | None = None  # with where each word's start

    def renumbered(self, mapping: Ids, count: int) -> Ids:
        """Give the `count` tokens in another table's ids."""
        if self.pieces:
            return _ids.expand(self.ids, *self.pieces, mapping, count)
        return self.ids[: _ids.renumber(self.ids, mapping)]


def encode_batch(batch: Batch, settings: TextSettings, drop_markers: bool) -> Encoded:
    """Count and number a batch's tokens."""
    words = WordTable(MAX_ENTRY_BYTES, expected=len(batch.data) // BYTES_PER_DISTINCT_WORD)
    ids = words.encode(without_markers(batch.data) if drop_markers else batch.data, batch.is_split)
    if settings.paragraphs and not batch.is_split:
        length, ids = len(ids), ids[: _ids.join_paragraphs(ids)]
        words.counts[0] -= length - len(ids)
    oddities = Oddities()
    if len(unusual := words.non_ascii()):
        may_be_unsegmented = not (settings.tokenize or batch.is_split)
        spelt, counts = words.spell(unusual), words.counts[unusual]
        oddities = Oddities.of_words(spelt, counts, may_be_unsegmented=may_be_unsegmented)
    if oddities.stray_tokens:
        oddities = replace(oddities, first_stray=batch.name_of_first_stray())
    encoded = Encoded(words, ids, oddities)
    if settings.lowercase or settings.tokenize:
        text = apply_rules_to_words(words, lowercase=settings.lowercase, tokenize=settings.tokenize)
        tokens = WordTable(MAX_ENTRY_BYTES, expected=words.size // 2)
        pieces = tokens.encode(text, is_split=not settings.tokenize, line_end=-1)
        tokens.skipped += words.skipped
        encoded = Encoded(tokens, ids, oddities, (pieces, _ids.weigh_pieces(pieces, words.counts, tokens.counts)))
    encoded.oddities = replace(oddities, tokens=int(encoded.table.counts[1:].sum()), length=len(batch.data))
    return encoded

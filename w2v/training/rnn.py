"""`w2v rnnlm train`: from text to a stored network."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from w2v.arrays import Ids
from w2v.corpus.corpus import Corpus, Scan
from w2v.corpus.id_stream import IdStream
from w2v.corpus.sources.files import Listing
from w2v.corpus.vocabulary import number, select
from w2v.errors import W2VError
from w2v.files.paths import Paths, StrPath, check_suffix, shown
from w2v.files.writing import check_outputs, check_room
from w2v.models.rnn.learning import RnnLearner
from w2v.models.rnn.network import UNKNOWN, Network
from w2v.runtime.machine import cores
from w2v.settings import RnnSettings, TextSettings
from w2v.training.checkpoint import Checkpoint
from w2v.training.distributed.process_group import Team
from w2v.training.loop import Loop

HELD_OUT_SHARE = 20  # one part in so many, but no more than
HELD_OUT_TOKENS = 200_000
DEFAULT_THREADS = 8  # at most; more wait on each other's Python


def drops_markers(words: list[str]) -> bool:
    """Tell whether a model takes <s> and </s> for a line's bounds. One that has learnt <s> as a word needs it."""
    return "<s>" not in words


def read_known(path: StrPath, words: list[str], settings: TextSettings) -> tuple[IdStream, int]:
    """Read a text in a model's ids, and count the tokens that became <unk>."""
    scan = Scan(shown(path), settings, unknown=UNKNOWN, drop_markers=drops_markers(words))
    scan.read(Listing.of(path).sources)
    tokens = int(scan.table.counts[1:].sum())
    if not tokens:
        raise W2VError(f"{shown(path)}: the file holds no words")
    known = number(scan.table, words)
    unknown = tokens - int(scan.table.counts[known[1:]].sum())
    return scan.keeping(known).ids, unknown


def _read_corpus(corpus: Listing, settings: RnnSettings) -> Corpus:
    scan = Scan(corpus.name, settings, unknown=UNKNOWN, drop_markers=True).read(corpus.sources)
    unknown = number(scan.table, [UNKNOWN])
    kept = select(scan.table, max(settings.min_count, 1), settings.max_vocab, scan.name, also=unknown)
    counts = scan.table.counts
    counts[unknown] += counts.sum() - counts[kept].sum()
    kept[1:] = kept[1:][np.argsort(-counts[kept[1:]], kind="stable")]
    return scan.keeping(kept)


def _hold_out(corpus: Corpus, settings: RnnSettings) -> IdStream:
    """Move passages from all over the corpus to a stream of their own, as whole lines where it has lines."""
    length, valid = len(corpus.ids), IdStream(settings.temp_dir)
    if length < 4:
        raise W2VError(f"{corpus.name}: {length} tokens are too few to hold some out; give --valid")
    spacing = int(np.clip(length // 10, min(length, 400), 1 << 18))
    passage = max(2, min(spacing // HELD_OUT_SHARE, HELD_OUT_TOKENS * spacing // length))

    def rest() -> Iterator[Ids]:
        for ids in corpus.ids.blocks(spacing):
            start, stop = len(ids) // 2, len(ids) // 2 + passage * (len(ids) == spacing)
            ends = start + np.flatnonzero(ids[start : start + 3 * passage] == 0) + 1
            if stop > start and len(ends) > 1:
                start, stop = ends[0], ends[1:][np.abs(ends[1:] - ends[0] - passage).argmin()]
            valid.append(ids[start:stop])
            yield np.concatenate([ids[:start], ids[stop:]])

    corpus.ids.rewrite(rest())
    settings.progress.note(f"Held out {len(valid):,} tokens for validation")
    return valid


def train_rnn(corpus: Paths, /, **options: Any) -> Network:
    """Train a language model, and give its best epoch. The options are RnnSettings' fields."""
    settings, listing, team, checkpoint = RnnSettings(**options), Listing.of(corpus), Team(), None
    check_suffix(settings.output, "safetensors", ".safetensors")
    inputs = listing.inputs + (Listing.of(settings.valid).inputs if settings.valid else [])
    check_outputs([settings.output, settings.checkpoint], inputs)
    if settings.checkpoint:
        checkpoint = Checkpoint(settings.checkpoint, team)
        settings = RnnSettings(**checkpoint.defaults_for(RnnSettings) | options)
        checkpoint.require_same(settings)
    settings = replace(settings, threads=settings.threads or min(cores(), DEFAULT_THREADS))
    text = _read_corpus(listing, settings)
    text.announce(settings.progress)
    valid = (
        read_known(settings.valid, text.vocabulary.words, settings)[0] if settings.valid else _hold_out(text, settings)
    )
    learner = RnnLearner(text, valid, settings)
    if settings.output:
        check_room(settings.output, sum(tensor.nbytes for tensor in learner.best.tensors.values()))
    Loop(learner, settings, team, checkpoint).run(
        lambda _: learner.best.save(settings.output) if settings.output else None
    )
    return learner.best

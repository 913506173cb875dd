"""`w2v rnnlm train`: from text to a stored network."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from w2v.arrays import Ids
from w2v.corpus.corpus import Corpus, Scan
from w2v.corpus.id_stream import IdStream
from w2v.corpus.sources.listing import Listing
from w2v.corpus.vocabulary import ids_of, select
from w2v.errors import W2VError
from w2v.files.paths import check_suffix
from w2v.files.writing import check_outputs, check_room
from w2v.models.rnn.inference import read_known
from w2v.models.rnn.learning import RnnLearner
from w2v.models.rnn.network import UNKNOWN, Network
from w2v.runtime.machine import cores
from w2v.settings import RnnSettings
from w2v.training.checkpoint import Checkpoint
from w2v.training.loop import Loop

HELD_OUT_SHARE = 20  # one part in so many, but no more than
HELD_OUT_TOKENS = 200_000
MIN_PASSAGES, MIN_SPACING, MAX_SPACING = 10, 400, 1 << 18  # that are held out, and the tokens between them
DEFAULT_THREADS = 8  # at most; more wait on each other's Python


def _read_corpus(corpus: Listing, settings: RnnSettings) -> Corpus:
    scan = Scan(corpus.name, settings, unknown=UNKNOWN, drop_markers=True).read(corpus.sources)
    unknown = ids_of(scan.table, [UNKNOWN])
    kept = select(scan.table, max(settings.min_count, 1), settings.max_vocab, scan.name, also=unknown)
    counts = scan.table.counts
    counts[unknown] += counts.sum() - counts[kept].sum()
    kept[1:] = kept[1:][np.argsort(-counts[kept[1:]], kind="stable")]
    return scan.with_words(kept)


def _hold_out(corpus: Corpus, settings: RnnSettings) -> IdStream:
    """Move passages from all over the corpus to a stream of their own, as whole lines where it has lines."""
    length, valid = len(corpus.ids), IdStream(settings.temp_dir)
    if length < 4:
        raise W2VError(f"{corpus.name}: {length} tokens are too few to hold some out; give --valid")
    spacing = int(np.clip(length // MIN_PASSAGES, min(length, MIN_SPACING), MAX_SPACING))
    passage = max(2, min(spacing // HELD_OUT_SHARE, HELD_OUT_TOKENS * spacing // length))

    def rest() -> Iterator[Ids]:
        for ids in corpus.ids.blocks(spacing):
            start = len(ids) // 2
            stop = start + passage if len(ids) == spacing else start  # the last, short block gives none
            ends = start + np.flatnonzero(ids[start : start + 3 * passage] == 0) + 1
            if stop > start and len(ends) > 1:
                start, stops = ends[0], ends[1:]
                stop = stops[np.abs(stops - start - passage).argmin()]
            valid.append(ids[start:stop])
            yield np.concatenate([ids[:start], ids[stop:]])

    corpus.ids.rewrite(rest())
    settings.listener.note(f"Held out {len(valid):,} tokens for validation")
    return valid


def train_rnn(corpus: Listing, options: dict[str, Any]) -> Network:
    """Train a language model, and give its best epoch. The options are RnnSettings' fields."""
    settings = RnnSettings(**options)
    valid_text = None if settings.valid is None else Listing.of(settings.valid)
    check_suffix(settings.output, "safetensors", ".safetensors", ".w2v")
    check_outputs([settings.output, settings.checkpoint], corpus.inputs + (valid_text.inputs if valid_text else []))
    checkpoint = Checkpoint(settings.checkpoint) if settings.checkpoint else None
    if checkpoint:
        settings = RnnSettings(**checkpoint.defaults_for(RnnSettings) | options)
        checkpoint.require_same(settings)
    settings = replace(settings, threads=settings.threads or min(cores(), DEFAULT_THREADS))
    text = _read_corpus(corpus, settings)
    text.announce(settings.listener)
    valid = read_known(valid_text, text.vocabulary.words, settings)[0] if valid_text else _hold_out(text, settings)
    earlier = checkpoint.earlier_tensors(text.vocabulary.words) if checkpoint else {}
    learner = RnnLearner(text, valid, settings, earlier.get("class_of"))
    if settings.output:
        check_room(settings.output, sum(tensor.nbytes for tensor in learner.best.tensors.values()))

    def finish(_predictions: int) -> Network:
        if settings.output:
            learner.best.save(settings.output)
        return learner.best

    return Loop(learner, settings, checkpoint).run(finish)

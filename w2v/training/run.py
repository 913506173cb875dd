"""`w2v train`: from text to saved vectors, by any model."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any, Concatenate, ParamSpec

import numpy as np

from w2v.arrays import Floats, Longs
from w2v.corpus._tokenizer import WordTable
from w2v.corpus.corpus import Corpus, Scan
from w2v.corpus.sources.files import Listing, share_of
from w2v.corpus.vocabulary import Vocabulary, number, read_counts, select
from w2v.errors import UsageError, W2VError
from w2v.files.paths import Paths, StrPath, as_list, check_suffix, shown
from w2v.files.writing import check_outputs, check_room
from w2v.formats.saving import check_words, expected_bytes, files_of
from w2v.models.learner import Learner
from w2v.models.sampling import fit_sample
from w2v.models.word2vec import Word2Vec, require_matrices
from w2v.progress import SILENT
from w2v.settings import TrainSettings
from w2v.training.checkpoint import Checkpoint
from w2v.training.distributed.process_group import Team
from w2v.training.loop import Loop
from w2v.training.warm_start import EarlierModel, Pace
from w2v.vectors.kmeans import save_classes
from w2v.vectors.vectors import Vectors

P = ParamSpec("P")


def _check_outputs(settings: TrainSettings, corpus: Listing) -> None:
    outputs: list[StrPath | None] = [settings.output]
    if settings.classes:
        check_suffix(settings.output, "lines of a word and its class")
    elif settings.output:
        outputs = files_of(settings.output, settings.format)
    check_suffix(settings.save_vocab, "lines of a word and its count")
    others = filter(None, [settings.read_vocab, settings.init, *as_list(settings.eval)])
    check_outputs([*outputs, settings.save_vocab, settings.checkpoint], [*corpus.inputs, *others])


def _length(matrix: Floats) -> float:
    return math.sqrt(np.einsum("ij,ij->i", matrix, matrix).sum(dtype=np.float64))


class Training:
    """One run, on one rank. Making it checks all that can be checked before the corpus is read.

    A setting comes from the `options`, or else an unfinished checkpoint, or else the model of --init.
    """

    def __init__(self, corpus: Paths, options: dict[str, Any], team: Team) -> None:
        self._listing, self._team = Listing.of(corpus), team
        asked = TrainSettings(**options)
        team.from_leader(lambda: _check_outputs(asked, self._listing))
        self._checkpoint = Checkpoint(asked.checkpoint, team) if asked.checkpoint else None
        self._earlier = EarlierModel.load(asked.init) if asked.init else None
        self._pace = Pace()
        stored = self._earlier.defaults(options) if self._earlier else {}
        stored |= self._checkpoint.defaults_for(TrainSettings) if self._checkpoint else {}
        settings = TrainSettings.of(stored, **options)
        if self._checkpoint:
            self._checkpoint.require_same(settings)
        self._sample_is_chosen = "sample" in options | stored
        self._settings = replace(
            settings, threads=settings.threads or team.own_cores(), progress=settings.progress if team.leads else SILENT
        )
        if self._earlier:
            self._check_fit(["</s>", *self._earlier.words])
        require_matrices(1, 2, settings)
        self._evaluation = None
        if settings.eval and team.leads:
            from w2v.evaluation.report import Evaluation

            self._evaluation = Evaluation.of(settings.eval)

    def _check_fit(self, words: list[str]) -> None:
        settings = self._settings
        if settings.output and not settings.classes and self._team.leads:
            check_words(words, settings.size, settings.output, settings.format)
            check_room(settings.output, expected_bytes(words, settings.size, settings.output, settings.format))

    def _select(self, table: WordTable, name: str, least: int) -> Longs:
        known = number(table, self._earlier.words) if self._earlier else None
        return select(table, max(self._settings.min_count, least), self._settings.max_vocab, name, known)

    def read(self, *, spool: bool = True) -> Corpus:
        """Read this rank's share of the corpus, in the vocabulary that all ranks share."""
        settings, team = self._settings, self._team
        given = None
        if settings.read_vocab:
            listed = read_counts(settings.read_vocab)
            given = Vocabulary.of(listed, self._select(listed, shown(settings.read_vocab), 0))
        scan = Scan(self._listing.name, settings)
        scan.read(share_of(self._listing.files, settings.encoding, team.rank, team.size), spool=spool)
        if given is None and team.size > 1:
            table = team.merge_counts(scan.table)
            given = team.from_leader(lambda: Vocabulary.of(table, self._select(table, scan.name, 1)))
        corpus = scan.keeping(self._select(scan.table, scan.name, 1)) if given is None else scan.using(given)
        corpus.announce(settings.progress)
        if settings.save_vocab and team.leads:
            corpus.vocabulary.save(settings.save_vocab)
        return corpus

    def _learner(self, corpus: Corpus) -> Learner:
        settings = replace(self._settings, alpha=self._settings.rate * self._pace.rate)
        if not settings.softmax and settings.model != "cw":
            return Word2Vec(corpus, settings)
        from w2v.models.batched import CollobertWeston, Softmax

        if settings.model == "cw":
            return CollobertWeston(corpus, settings)
        learner = Softmax(corpus, settings)
        duration = timedelta(seconds=max(1, round(learner.expected_seconds())))
        settings.progress.note(f"The exact softmax will take about {duration} (--max-vocab shortens it)")
        return learner

    def _vectors(self, corpus: Corpus, matrix: Floats) -> Vectors:
        if self._settings.center:
            matrix = matrix - matrix[1:].mean(axis=0, dtype=np.float64).astype(np.float32)
        vectors = Vectors(corpus.vocabulary.words, matrix, shown(self._settings.output or "vectors", "-"))
        if self._earlier:
            vectors = vectors.subset(self._earlier.order(vectors.words))
            np.divide(vectors.matrix, self._pace.scale, out=vectors.matrix)
        return vectors

    def _learnt(self, learner: Learner) -> Vectors:
        choice, tensors = self._settings.vectors, learner.tensors
        if choice in ("sum", "balanced"):
            inputs, outputs = tensors["input"], tensors["output"]
            matrix = outputs * (_length(inputs) / max(_length(outputs), 1e-9) if choice == "balanced" else 1)
            matrix += inputs
        else:
            matrix = tensors[choice]
        return self._vectors(learner.corpus, matrix[:, : self._settings.size])

    def _scores(self, learner: Learner) -> dict[str, Any]:
        if self._evaluation is None:
            return {}
        from w2v.evaluation.report import main_scores

        return {"scores": main_scores(self._evaluation.run([self._learnt(learner)]))}

    def _save(self, vectors: Vectors) -> None:
        settings = self._settings
        if settings.output and settings.classes:
            save_classes(vectors.words, vectors.matrix, settings.classes, settings.output)
        elif settings.output:
            vectors.save(settings.output, settings.format)

    def run(self) -> Vectors:
        corpus = self.read()
        require_matrices(1, len(corpus.vocabulary), self._settings)
        self._check_fit(corpus.vocabulary.words)
        if not self._sample_is_chosen:
            self._settings = replace(self._settings, sample=fit_sample(corpus.vocabulary.counts, self._settings.sample))
        settings, team = self._settings, self._team
        if settings.model in ("lsa", "ppmi"):
            from w2v.models.svd import count_vectors

            self._save(vectors := self._vectors(corpus, count_vectors(corpus, settings)))
            return vectors
        if self._earlier:
            self._pace = self._earlier.pace(corpus.vocabulary, settings)
        learner = self._learner(corpus)
        if self._earlier:
            self._earlier.start(learner, self._pace)
            self._earlier.tensors.clear()

        def finish(predictions: int) -> Vectors:
            if not predictions:
                raise W2VError(
                    f"{corpus.name}: no two words were left in one line, so nothing was learnt; a line "
                    "should hold a sentence or more, and a tiny corpus needs --min-count 1"
                )
            vectors = self._learnt(learner)
            team.from_leader(lambda: self._save(vectors))
            return vectors

        return Loop(learner, settings, team, self._checkpoint, lambda: self._scores(learner)).run(finish)


def _team(settings: TrainSettings) -> Team:
    if not settings.mpi:
        return Team()
    from w2v.training.distributed.exchange import Cluster

    return cluster if (cluster := Cluster()).size > 1 else Team()


def _with_options_of(
    _: Callable[P, Any],
) -> Callable[[Callable[..., Vectors]], Callable[Concatenate[Paths, P], Vectors]]:
    """Tell type checkers that a function's keywords are a settings class's fields."""
    return lambda function: function


@_with_options_of(TrainSettings)
def train(corpus: Paths, /, **options: Any) -> Vectors:
    """Train vectors on files, folders or URLs. The options are TrainSettings' fields, such as `size=300`."""
    with _team(TrainSettings(**options)) as team:
        return Training(corpus, options, team).run()


def count(corpus: Paths, /, **options: Any) -> Vocabulary:
    """Build the vocabulary, and write it to `save_vocab`, without training."""
    settings = TrainSettings(**options)
    if settings.checkpoint or settings.classes or settings.eval:
        raise UsageError("without --output nothing is trained")
    with _team(settings) as team:
        return Training(corpus, options, team).read(spool=False).vocabulary

"""`w2v train`: from a corpus to a saved model, by any method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Longs
from w2v.corpus._tokenizer import WordTable
from w2v.corpus.baskets import hold_out, shuffle_long_lines
from w2v.corpus.corpus import Corpus, Scan
from w2v.corpus.sources.listing import Listing
from w2v.corpus.vocabulary import Vocabulary, ids_of, read_counts, select
from w2v.errors import UsageError, W2VError, counted
from w2v.files.paths import StrPath, as_list, check_suffix, is_path, shown
from w2v.files.writing import check_outputs, check_room
from w2v.formats.saving import check_words, choose_format, expected_bytes, files_of
from w2v.models.learner import Learner
from w2v.models.matrices import require_matrices
from w2v.models.sampling import fit_sample
from w2v.presets import ITEM_EPOCHS, ITEM_EVENTS
from w2v.registry import EXACT_SOFTMAX, MODELS, SUBWORDS
from w2v.settings import EvaluateSettings, TrainSettings
from w2v.training.checkpoint import Checkpoint
from w2v.training.export import export, stored_matrices
from w2v.training.loop import Loop
from w2v.training.warm_start import Pace, WarmStart
from w2v.vectors.kmeans import save_classes
from w2v.vectors.model import Model


class Run:
    """One job. Making it checks all that can be checked before the corpus is read.

    A setting comes from the `options`, or else an unfinished checkpoint, or else the model of --init.
    """

    def __init__(self, corpus: Listing, options: dict[str, Any]) -> None:
        self._listing, self._pace = corpus, Pace()
        asked = TrainSettings(**options)
        self._check_outputs(asked)
        self._checkpoint = self._open_checkpoint(asked.checkpoint) if asked.checkpoint else None
        self._start = None if asked.init is None else WarmStart.of(asked.init)
        stored = self._start.defaults(options) if self._start else {}
        if self._checkpoint:
            stored |= self._checkpoint.defaults_for(TrainSettings)
        self._settings = TrainSettings.of(stored, **options)
        self._chosen = stored | options
        if self._checkpoint:
            self._checkpoint.require_same(self._settings)
        self._check_fit(["</s>", *(self._start.words if self._start else [])])
        self._scores = self._scorer()
        if self._settings.preset == "items" and asked.field is not None and asked.group_by is None:
            asked.listener.note("Each record is taken as a whole history. If it is one event, add --group-by")

    def count(self) -> Vocabulary:
        """Only build the vocabulary."""
        if self._settings.checkpoint or self._settings.classes or self._settings.eval:
            raise UsageError("without --output nothing is trained")
        return self.read(spool=False).vocabulary

    def train(self) -> Model:
        corpus = self.read()
        self._check_fit(corpus.vocabulary.words)
        self._settings = settings = self._fitted_to(corpus.vocabulary)
        if settings.is_unordered:
            shuffle_long_lines(corpus.ids)
        entry = EXACT_SOFTMAX if settings.softmax else SUBWORDS if settings.subwords else MODELS[settings.model]
        if "descent" in entry.traits:
            return self._descend(self._learner(entry.build, corpus))
        model = self._model({"input": entry.build(corpus, settings)}, corpus)
        self._save(model)
        return model

    def _fitted_to(self, vocabulary: Vocabulary) -> TrainSettings:
        """Settle the defaults that follow the corpus."""
        settings = self._settings
        fitted: dict[str, Any] = {"sample": settings.sample and fit_sample(vocabulary.counts, settings.sample)}
        if settings.preset == "items":
            fitted["epochs"] = int(np.clip(round(ITEM_EVENTS / vocabulary.counts[1:].sum()), *ITEM_EPOCHS))
        if settings.spelling and "spelling" not in self._chosen and vocabulary.is_of_ids():
            fitted["spelling"] = 0.0
            settings.listener.note("These words look like ids, so the preset makes no use of their spelling")
        return replace(settings, **{name: value for name, value in fitted.items() if name not in self._chosen})

    def _check_outputs(self, settings: TrainSettings) -> None:
        outputs = [settings.output] if settings.output else []
        if settings.classes:
            check_suffix(settings.output, "lines of a word and its class")
        elif settings.output:
            outputs = files_of(settings.output, settings.format)
        check_suffix(settings.save_vocab, "lines of a word and its count")
        check_suffix(settings.hold_out, "tab-separated items", ".tsv")
        others = [path for path in (settings.read_vocab, settings.init, *as_list(settings.eval)) if is_path(path)]
        check_outputs(
            [*outputs, settings.save_vocab, settings.hold_out, settings.checkpoint], [*self._listing.inputs, *others]
        )

    def _open_checkpoint(self, path: StrPath) -> Checkpoint:
        return Checkpoint(path)

    def _check_fit(self, words: list[str]) -> None:
        """See that these words' vectors fit into memory, into the output's format and onto its disk."""
        settings, output = self._settings, self._settings.output
        require_matrices(1, len(words), settings)
        if output and not settings.classes:
            check_words(words, settings.size, output, settings.format)
            matrices = stored_matrices(settings, choose_format(output, settings.format), len(words))
            check_room(output, expected_bytes(words, matrices * settings.size, output, settings.format))

    def _scorer(self) -> Callable[[Learner], dict[str, Any]]:
        """Read the sets of --eval, and give the function that scores a learner on them."""
        if not self._settings.eval:
            return lambda _learner: {}
        from w2v.evaluation.evaluation import Evaluation

        evaluation = Evaluation(EvaluateSettings(self._settings.eval))
        return lambda learner: {"scores": evaluation.run([self._model(learner.export(), learner.corpus)]).totals()}

    def read(self, *, spool: bool = True) -> Corpus:
        """Read the corpus and settle its vocabulary."""
        settings, given = self._settings, None
        if settings.read_vocab:
            listed = read_counts(settings.read_vocab)
            given = Vocabulary.of(listed, self._select(listed, shown(settings.read_vocab), least=0))
        corpus = self._scan(given, spool)
        corpus.announce(settings.listener)
        if settings.save_vocab:
            corpus.vocabulary.save(settings.save_vocab)
        return corpus

    def _scan(self, given: Vocabulary | None, spool: bool) -> Corpus:
        path = self._settings.hold_out
        scan = Scan(self._listing.name, self._settings).read(self._listing.sources, spool=spool or bool(path))
        if path:
            self._settings.listener.note(f"Held out the last item of {counted(hold_out(scan, path), 'line')}")
        return scan.with_vocabulary(given) if given else scan.with_words(self._select(scan.table, scan.name))

    def _select(self, table: WordTable, name: str, least: int = 1) -> Longs:
        known = ids_of(table, self._start.words) if self._start else None
        return select(table, max(self._settings.min_count, least), self._settings.max_vocab, name, also=known)

    def _learner(self, build: Callable[[Corpus, TrainSettings], Learner], corpus: Corpus) -> Learner:
        if not self._start:
            return build(corpus, self._settings)
        self._pace = self._start.pace(corpus.vocabulary, self._settings)
        learner = build(corpus, replace(self._settings, alpha=self._settings.rate * self._pace.rate))
        self._start.start(learner, self._pace)
        return learner

    def _descend(self, learner: Learner) -> Model:
        def finish(predictions: int) -> Model:
            if not predictions:
                raise W2VError(
                    f"{learner.corpus.name}: no two words were left in one line, so nothing was learnt; a line "
                    "should hold a sentence or more, and a tiny corpus needs --min-count 1"
                )
            model = self._model(learner.export(), learner.corpus)
            self._save(model)
            return model

        return self._loop(learner).run(finish)

    def _loop(self, learner: Learner) -> Loop:
        return Loop(learner, self._settings, self._checkpoint, lambda: self._scores(learner))

    def _model(self, weights: dict[str, NDArray[Any]], corpus: Corpus) -> Model:
        """The vectors keep the order and the scale of those that they started from."""
        model = export(weights, corpus.vocabulary, self._settings, scale=1 / self._pace.scale)
        return model.subset(self._start.order(model.words)) if self._start else model

    def _save(self, model: Model) -> None:
        settings = self._settings
        if settings.output and settings.classes:
            save_classes(model.words, model.matrix, settings.classes, settings.output)
        elif settings.output:
            model.save(settings.output, settings.format)

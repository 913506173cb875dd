"""A job on several ranks. Each reads its share of the corpus; the leader reports, and has the outputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

from w2v.corpus.corpus import Corpus, Scan
from w2v.corpus.oddities import Oddities
from w2v.corpus.sources.listing import Listing
from w2v.corpus.vocabulary import Vocabulary
from w2v.errors import UsageError
from w2v.files.paths import StrPath
from w2v.models.learner import Learner
from w2v.models.word2vec import Word2Vec
from w2v.settings import TrainSettings
from w2v.training.checkpoint import Checkpoint, Place
from w2v.training.distributed.loop import DistributedLoop
from w2v.training.distributed.process_group import ProcessGroup
from w2v.training.distributed.shares import share_of
from w2v.training.loop import Loop
from w2v.training.run import Run
from w2v.vectors.model import Model


class _LeadersCheckpoint(Checkpoint):
    """Only the leader opens the file. Its weights reach the others when the exchange begins."""

    def __init__(self, group: ProcessGroup, path: StrPath) -> None:
        self._group = group
        super().__init__(path)

    def _read(self) -> dict[str, Any]:
        return self._group.from_leader(super()._read)

    def _text_parts(self, corpus: Corpus) -> list[tuple[int, int, int]]:
        return self._group.gather(*super()._text_parts(corpus))

    def _restore(self, learner: Learner) -> Place:
        return self._group.from_leader(partial(super()._restore, learner))


class DistributedRun(Run):
    """One rank's part in a job."""

    def __init__(self, group: ProcessGroup, corpus: Listing, options: dict[str, Any]) -> None:
        if not corpus.files:
            raise UsageError("--mpi needs files that every rank can open, not data in memory")
        if options.get("group_by"):
            raise UsageError("--mpi does not take --group-by, since a group may span the ranks' shares")
        self._group = group
        super().__init__(corpus, options | {"threads": options.get("threads") or group.own_cores()})
        if not group.leads:
            self._settings = replace(self._settings, progress=False, save_vocab=None)

    def _check_outputs(self, settings: TrainSettings) -> None:
        self._group.from_leader(partial(super()._check_outputs, settings))

    def _open_checkpoint(self, path: StrPath) -> Checkpoint:
        return _LeadersCheckpoint(self._group, path)

    def _check_fit(self, words: list[str]) -> None:
        self._group.from_leader(partial(super()._check_fit, words))

    def _scorer(self) -> Callable[[Learner], dict[str, Any]]:
        return super()._scorer() if self._group.leads else lambda _learner: {}

    def _scan(self, given: Vocabulary | None, spool: bool) -> Corpus:
        group = self._group
        share = share_of(self._listing.files, self._settings, group.rank, group.size)
        scan = Scan(self._listing.name, self._settings)
        scan.read_part(share, spool=spool)
        oddities = sum(group.gather(scan.oddities), Oddities())
        group.from_leader(lambda: oddities.report(scan.name, self._settings))
        if given is None:
            group.merge_counts(scan.table)
            given = group.from_leader(lambda: Vocabulary.of(scan.table, self._select(scan.table, scan.name)))
        return scan.with_vocabulary(given)

    def _loop(self, learner: Learner) -> Loop:
        model = cast("Word2Vec", learner)  # no other takes --mpi
        return DistributedLoop(self._group, model, self._settings, self._checkpoint, lambda: self._scores(learner))

    def _save(self, model: Model) -> None:
        self._group.from_leader(partial(super()._save, model))

"""Scoring one or several sets of vectors on some sets."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from w2v.arrays import Flags
from w2v.errors import UsageError, W2VError
from w2v.evaluation.datasets import catalog
from w2v.evaluation.datasets.set_files import SetReader
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.prototypes import Prototypes
from w2v.evaluation.report import Record, Report
from w2v.evaluation.statistics import p_value
from w2v.evaluation.tasks.relatedness import Preferences
from w2v.evaluation.tasks.task import Measure, Rules, Task
from w2v.files.paths import as_list
from w2v.settings import EvaluateSettings
from w2v.vectors.loading import as_vectors


class Evaluation:
    """Sets that have been read, which is quicker than loading the vectors, and the rules to score by."""

    def __init__(self, settings: EvaluateSettings) -> None:
        if settings.column and settings.columns:
            raise UsageError("give --column or --columns, not both")
        reader = SetReader(settings.task, settings.column, settings.columns, settings.encoding)
        sources = as_list(settings.sets) or catalog.DEFAULT_SETS
        self._settings, self._tasks = settings, [task for source in sources for task in reader.read(source)]
        self._rules = Rules(settings.method, settings.unknown == "wrong", self._prototypes())

    def _prototypes(self) -> Prototypes | None:
        settings, sets = self._settings, [task for task in self._tasks if isinstance(task, Preferences)]
        if settings.prototypes and settings.prototypes_from:
            raise UsageError("give --prototypes or --prototypes-from, not both")
        if (settings.prototypes or settings.prototypes_from) and not sets:
            raise UsageError("prototypes need a preference set; mark your own with --task preference")
        if settings.prototypes_from:
            heads = {pair.first.lower() for task in sets for pair in task.pairs}
            return Prototypes.from_text(settings.prototypes_from, heads, settings.encoding)
        return Prototypes.read(settings.prototypes, settings.encoding) if settings.prototypes else None

    def run(self, sources: Sequence[Any]) -> Report:
        """Score each of several vectors, or files of them, on the items that all cover."""
        lexicons = list(map(self._lexicon, sources))
        report = Report(len(sources), list(self._notes()))
        for task in self._tasks:
            report.extend(self._records(task, lexicons, report.misses))
        if any(record["composed"] for record in report):
            report.notes.append("Composed items have an unseen word, whose vector was made from its subwords.")
        return report

    def _lexicon(self, source: Any) -> Lexicon:
        """A limit names the words that count, so none is composed once it is reached."""
        vectors, limit = as_vectors(source, self._settings.limit), self._settings.limit
        vectors.load_rows()
        return Lexicon(vectors, exact_case=self._settings.exact_case, composes=not limit or len(vectors) < limit)

    def require_a_score(self, report: Report) -> None:
        """Refuse to report on a single set that the vectors do not cover."""
        if len(self._tasks) == 1 and all(record["score"] is None for record in report.totals()):
            task, covered = self._tasks[0], report[-1]["covered"]
            raise W2VError(f"{task.name}: no score, since the vectors cover {covered} of its {len(task):,} items")

    def _notes(self) -> Iterator[str]:
        settings = self._settings
        limit = f"the first {settings.limit:,} words" if settings.limit else "none, all words"
        case = "exact" if settings.exact_case else "folded"
        rules = f" Case: {case}. Unknown words: {'wrong' if self._rules.unknown_is_wrong else 'skipped'}."
        yield f"Limit: {limit}." + ("" if all(task.has_own_rules for task in self._tasks) else rules)
        protocols = {task.task: task.protocol(self._rules) for task in self._tasks}
        yield from (f"{task.capitalize()}: {protocol}." for task, protocol in protocols.items() if protocol)
        if "preference" in protocols and not self._rules.prototypes:
            yield "Such a score is near chance. --prototypes-from finds prototypes in a large English text."
        yield from dict.fromkeys(f"{task.name}: {task.credit}" for task in self._tasks if task.credit)

    def _records(self, task: Task, lexicons: list[Lexicon], misses: list[dict[str, str]]) -> Iterator[Record]:
        coverage = [task.covered(lexicon, self._rules) for lexicon in lexicons]
        if not self._rules.unknown_is_wrong and not task.has_own_rules:
            coverage = [np.logical_and.reduce(coverage)] * len(lexicons)
        results = []
        for lexicon, covered in zip(lexicons, coverage, strict=True):
            measures, missed = task.score(lexicon, self._rules, covered)
            trained = covered & task.covered(lexicon.without_composing(), self._rules) if lexicon.composes else covered
            results.append([(own, self._record(task, lexicon, own, trained, covered & ~trained)) for own in measures])
            if self._settings.errors:
                misses += ({"vectors": lexicon.vectors.name, "set": task.name} | m._asdict() for m in missed)
        for (first, first_record), *others in zip(*results, strict=True):
            yield first_record
            for other, record in others:
                if first.estimate and other.estimate and len(first.estimate.influence) == len(other.estimate.influence):
                    record["p_value"] = p_value(first.estimate, other.estimate)
                yield record

    def _record(self, task: Task, lexicon: Lexicon, measure: Measure, trained: Flags, composed: Flags) -> Record:
        score, low, high = measure.estimate[:3] if measure.estimate else (None, None, None)
        return Record(
            vectors=lexicon.vectors.name,
            set=task.name,
            task=task.task,
            section=measure.section,
            metric=measure.metric,
            score=score,
            covered=int(trained[measure.items].sum()),
            total=len(measure.items),
            low=low,
            high=high,
            limit=self._settings.limit,
            case="exact" if self._settings.exact_case or task.has_own_rules else "folded",
            unknown="wrong" if task.has_own_rules else self._settings.unknown,
            protocol=task.protocol(self._rules),
            composed=int(composed[measure.items].sum()),
        )

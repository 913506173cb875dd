"""Scoring one or several sets of vectors on some sets, as plain records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict, get_args

import numpy as np

from w2v.errors import UsageError, W2VError
from w2v.evaluation.datasets import catalog
from w2v.evaluation.datasets.set_files import SetReader
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.prototypes import Prototypes
from w2v.evaluation.statistics import p_value
from w2v.evaluation.tasks.task import ALL, Measure, Rules, Task
from w2v.files.paths import Paths, StrPath, as_list
from w2v.settings import Method, TaskName
from w2v.vectors.loading import load
from w2v.vectors.search import check_method
from w2v.vectors.vectors import Vectors


class Record(TypedDict):
    """One score. It is None, as is its 95% interval, if too few items are covered."""

    vectors: str
    set: str
    task: str
    section: str
    metric: str
    score: float | None
    covered: int
    total: int
    low: float | None
    high: float | None
    limit: int | None
    case: str
    unknown: str
    protocol: str
    p_value: NotRequired[float]  # against the first vectors, when comparing


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Sets that have been read, and the rules to score vectors by."""

    tasks: list[Task]
    rules: Rules
    limit: int | None = None
    exact_case: bool = False

    @classmethod
    def of(
        cls,
        sets: Paths = (),
        *,
        limit: int | None = None,
        method: Method = "add",
        exact_case: bool = False,
        unknown: Literal["skip", "wrong"] = "skip",
        task: TaskName | None = None,
        column: str | None = None,
        columns: str | None = None,
        prototypes: StrPath | None = None,
        encoding: str | None = None,
    ) -> "Evaluation":
        """Check the options and read the sets, which is quicker than loading the vectors."""
        check_method(method)
        if unknown not in ("skip", "wrong"):
            raise UsageError(f"--unknown must be skip or wrong, not {unknown!r}")
        if task not in (None, *get_args(TaskName)):
            raise UsageError(f"--task must be one of {', '.join(get_args(TaskName))}, not {task!r}")
        if limit is not None and limit < 1:
            raise UsageError(f"--limit must be at least 1, not {limit}")
        if column and columns:
            raise UsageError("give --column or --columns, not both")
        reader = SetReader(task, column, columns, encoding)
        sources = as_list(sets) or catalog.DEFAULT_SETS
        tasks = [found for source in sources for found in reader.read(source)]
        if prototypes and all(found.task != "preference" for found in tasks):
            raise UsageError("--prototypes needs a preference set; mark your own with --task preference")
        rules = Rules(method, unknown == "wrong", Prototypes.read(prototypes, encoding) if prototypes else None)
        return cls(tasks=tasks, rules=rules, limit=limit, exact_case=exact_case)

    def _lexicon(self, source: Vectors | StrPath) -> Lexicon:
        vectors = source.subset(slice(self.limit)) if isinstance(source, Vectors) else load(source, self.limit)
        return Lexicon(vectors, exact_case=self.exact_case)

    def run(self, sources: Sequence[Vectors | StrPath], misses: list[dict[str, str]] | None = None) -> list[Record]:
        """Score each source on the items that all cover. What they got wrong is appended to `misses`."""
        lexicons = list(map(self._lexicon, sources))
        return [record for task in self.tasks for record in self._records(task, lexicons, misses)]

    def _records(self, task: Task, lexicons: list[Lexicon], misses: list[dict[str, str]] | None) -> Iterator[Record]:
        coverage = [task.covered(lexicon, self.rules) for lexicon in lexicons]
        if not self.rules.unknown_is_wrong:
            coverage = [np.logical_and.reduce(coverage)] * len(lexicons)
        results = []
        for lexicon, covered in zip(lexicons, coverage, strict=True):
            measures, missed = task.score(lexicon, self.rules, covered)
            results.append(measures)
            if misses is not None:
                misses += ({"vectors": lexicon.vectors.name, "set": task.name} | m._asdict() for m in missed)
        for first, *others in zip(*results, strict=True):
            yield self._record(task, lexicons[0], first)
            for lexicon, other in zip(lexicons[1:], others, strict=True):
                record = self._record(task, lexicon, other)
                if first.estimate and other.estimate and len(first.estimate.influence) == len(other.estimate.influence):
                    record["p_value"] = p_value(first.estimate, other.estimate)
                yield record

    def _record(self, task: Task, lexicon: Lexicon, measure: Measure) -> Record:
        score, low, high = measure.estimate[:3] if measure.estimate else (None, None, None)
        return Record(
            vectors=lexicon.vectors.name,
            set=task.name,
            task=task.task,
            section=measure.section,
            metric=measure.metric,
            score=score,
            covered=measure.covered,
            total=measure.total,
            low=low,
            high=high,
            limit=self.limit,
            case="exact" if self.exact_case else "folded",
            unknown="wrong" if self.rules.unknown_is_wrong else "skip",
            protocol=task.protocol(self.rules),
        )

    def require_a_score(self, records: list[Record]) -> None:
        """Refuse to report on a single set that the vectors do not cover."""
        if len(self.tasks) == 1 and not any(record["score"] is not None for record in main_scores(records)):
            raise W2VError(
                f"{self.tasks[0].name}: no score, since the vectors cover {records[-1]['covered']} of its "
                f"{len(self.tasks[0]):,} items"
            )


def main_scores(records: Sequence[Record]) -> list[Record]:
    """Pick each set's total by its usual metric."""
    return [r for r in records if r["section"] == ALL and r["metric"] not in ("pearson", "maxdiff")]


def evaluate(
    vectors: Vectors | StrPath,
    sets: Paths = (),
    *,
    compare: Sequence[Vectors | StrPath] = (),
    limit: int | None = None,
    method: Method = "add",
    exact_case: bool = False,
    unknown: Literal["skip", "wrong"] = "skip",
    task: TaskName | None = None,
    column: str | None = None,
    columns: str | None = None,
    prototypes: StrPath | None = None,
    encoding: str | None = None,
) -> list[Record]:
    """Score vectors on sets, each a published name, a file or a folder. The options are `w2v evaluate`'s."""
    evaluation = Evaluation.of(
        sets,
        limit=limit,
        method=method,
        exact_case=exact_case,
        unknown=unknown,
        task=task,
        column=column,
        columns=columns,
        prototypes=prototypes,
        encoding=encoding,
    )
    records = evaluation.run([vectors, *compare])
    evaluation.require_a_score(records)
    return records

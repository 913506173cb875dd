"""The result of an evaluation, as plain records."""

import html
from typing import NotRequired, TypedDict

from w2v.errors import UsageError
from w2v.evaluation.tasks.task import ALL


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
    composed: int  # further items, besides the covered ones, that needed an unseen word
    p_value: NotRequired[float]  # against the first vectors, when comparing


class Report(list[Record]):
    """The records, with those of the `n_vectors` vectors side by side.

    `notes` has the rules and the sets' credits. With `errors`, `misses` lists what was got wrong.
    """

    def __init__(self, n_vectors: int, notes: list[str]) -> None:
        super().__init__()
        self.n_vectors, self.notes = n_vectors, notes
        self.misses: list[dict[str, str]] = []

    def totals(self) -> list[Record]:
        """Pick each set's total by its usual metric."""
        return [
            record
            for record in self
            if record["section"] == ALL and record["metric"] not in ("pearson", "maxdiff", "ndcg")
        ]

    def _repr_html_(self) -> str:
        """Show the totals in a notebook."""
        rows = ["<th>vectors</th><th>set</th><th>metric</th><th>score</th><th>covered</th>"]
        for own in self.totals():
            score = "not covered" if own["score"] is None else f"{own['score']:.3f}"
            cells = (own["vectors"], own["set"], own["metric"], score, f"{own['covered']:,} / {own['total']:,}")
            rows.append("".join(f"<td>{html.escape(cell)}</td>" for cell in cells))
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"

    def shortfalls(self, min_score: float, set_name: str = "") -> list[str]:
        """Say why the first vectors fall short of a score, on one set or on each that they do."""
        totals = self.totals()[:: self.n_vectors]
        names = [record["set"] for record in totals]
        if set_name and set_name not in names:
            raise UsageError(f"--min-score: no set is called {set_name}; they are {', '.join(names)}")
        gated = (record for record in totals if set_name in ("", record["set"]))
        return [f"{record['set']} {reason}" for record in gated if (reason := _shortfall(record, min_score))]


def _shortfall(record: Record, minimum: float) -> str | None:
    """Skipped items count as 0 here, or a sliver of the set could pass for it."""
    score, covered, total = record["score"], record["covered"] + record["composed"], record["total"]
    if score is None:
        return "has no score"
    if score < minimum:
        return f"scores {score:.4f}, below {minimum:g}"
    overall = score * covered / total
    if record["unknown"] == "skip" and overall < minimum:
        return f"scores {score:.4f} on {covered:,} of {total:,} items, so {overall:.4f}, below {minimum:g}"
    return None

"""Printing the report of `w2v evaluate`."""

from typing import Literal

from w2v.cli.printing import on_terminal, say, write_json, write_lines, write_table
from w2v.evaluation.report import Record, Report
from w2v.evaluation.tasks.task import ALL
from w2v.files.escapes import printable

SIGNIFICANCE = 0.05
COLUMNS = (
    *("vectors", "set", "task", "section", "metric", "score", "covered", "total", "low", "high"),
    *("limit", "case", "unknown", "protocol", "p_value", "composed"),
)


def _number(value: object, digits: int) -> str:
    if value is None:
        return "n/a"
    return f"{value:.{digits}f}" if isinstance(value, float) else str(value)


def _cell(record: Record) -> str:
    if record["score"] is None:
        return "not covered"
    mark = " *" if record.get("p_value", 1) < SIGNIFICANCE else ""
    return f"{record['score']: .3f}  [{record['low']:.3f}, {record['high']:.3f}]{mark}"


def _coverage(record: Record) -> str:
    return f"{record['covered']:,}" + (f" + {record['composed']:,} composed" if record["composed"] else "")


def _table(records: list[Record], n_vectors: int) -> None:
    """Put the vectors side by side. Several sets get only their totals, so that the table fits a screen.

    SemEval's 79 relations are left to TSV and JSON.
    """
    rows, has_one_set = [], len({record["set"] for record in records}) == 1
    label: Literal["section", "set"] = "section" if has_one_set else "set"
    for start in range(0, len(records), n_vectors):
        group, first = records[start : start + n_vectors], records[start]
        is_single_relation = first["task"] == "relation" and first["section"] != "training"  # of SemEval's 79
        if first["section"] == ALL or (has_one_set and not is_single_relation):
            covered = "; ".join(dict.fromkeys(map(_coverage, group)))
            rows.append([first[label], first["metric"], *map(_cell, group), f"{covered} / {first['total']:,}"])
    headings = (
        [" " + printable(r["vectors"]) for r in records[:n_vectors]] if n_vectors > 1 else [" score  95% interval"]
    )
    write_table([label, "metric", *headings, ">covered"], rows)


def _tab_separated(records: list[Record]) -> None:
    def cells(record: Record) -> list[str]:
        values = {**record, "limit": record["limit"] or "all", "p_value": record.get("p_value", "")}
        return [_number(values[column], 6) for column in COLUMNS]

    write_table([], map(cells, records))


def show(report: Report, *, as_json: bool, quiet: bool) -> None:
    """Print the scores, then any misses, then the rules and the credits."""
    if as_json:
        write_json([*report, *report.misses])
    elif on_terminal():
        _table(report, report.n_vectors)
    else:
        _tab_separated(report)
    if report.misses and not as_json:
        write_lines([""])
        write_table(list(report.misses[0]), (list(miss.values()) for miss in report.misses))
    if not quiet:
        for note in report.notes:
            say(note)
        if report.n_vectors > 1:
            say(f"A paired test compares each with the first vectors; * marks p < {SIGNIFICANCE}.")

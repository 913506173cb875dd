"""`w2v evaluate`."""

import math
import os
from typing import TYPE_CHECKING, Any, get_args

import click

from w2v.cli.options import (
    PATH,
    encoding_option,
    json_option,
    limit_option,
    method_option,
    quiet_option,
    vectors_argument,
)
from w2v.cli.parsing import Command, agreed
from w2v.errors import W2VError
from w2v.settings import TaskName

if TYPE_CHECKING:
    from w2v.evaluation.report import Record


def _list_sets(ctx: click.Context, _param: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from w2v.cli.printing import write_table
        from w2v.evaluation.datasets.catalog import published

        write_table(
            ["set", "task", "credit", "terms"], ((s.name, s.task, s.credit, s.terms) for s in published().values())
        )
        ctx.exit()


def _parse_gates(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, float]]:
    gates = []
    for value in values:
        name, _, number = value.rpartition("=")
        try:
            minimum = float(number)
        except ValueError:
            minimum = math.nan
        if not -1 <= minimum <= 1:
            raise click.BadParameter(f"{value!r} is not a fraction such as 0.4 or google=0.4")
        gates.append((name, minimum))
    return gates


def _sets_and_limit(sets: tuple[str, ...], limit: int | None) -> tuple[list[str], int | None]:
    """Accept compute-accuracy's line too: VECTORS LIMIT < QUESTIONS, where a LIMIT of 0 is none."""
    if len(sets) == 1 and sets[0].isdecimal() and not os.path.exists(sets[0]):
        return ["-"], agreed(("--limit", limit), (f"the limit {sets[0]}", int(sets[0]) or None))
    return list(sets), limit


def _shortfall(record: "Record", minimum: float) -> str | None:
    """Say why a set fails its gate. Skipped items count as 0 here, or a sliver of the set could pass for it."""
    score, covered, total = record["score"], record["covered"], record["total"]
    if score is None:
        return f"{record['set']} has no score"
    if score < minimum:
        return f"{record['set']} scores {score:.4f}, below {minimum:g}"
    if record["unknown"] == "skip" and (overall := score * covered / total) < minimum:
        return (
            f"{record['set']} scores {score:.4f} on {covered:,} of {total:,} items, so {overall:.4f}, below {minimum:g}"
        )
    return None


def _enforce(gates: list[tuple[str, float]], scores: list["Record"]) -> None:
    gated = (_shortfall(record, least) for name, least in gates for record in scores if name in ("", record["set"]))
    if failures := list(filter(None, gated)):
        raise W2VError("--min-score: " + "; ".join(failures))


@click.command(cls=Command)
@vectors_argument
@click.argument("sets", nargs=-1, type=PATH)
@click.option(
    "--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_sets, help="List the published sets."
)
@limit_option
@method_option
@click.option("--exact-case", is_flag=True, help="Do not fold upper and lower case together.")
@click.option(
    "--unknown",
    type=click.Choice(["skip", "wrong"]),
    default="skip",
    show_default=True,
    help="How items with an unknown word count.",
)
@click.option(
    "--compare", type=PATH, multiple=True, metavar="OTHER", help="Score these vectors too, on the items that all cover."
)
@click.option("--task", type=click.Choice(get_args(TaskName)), help="What your sets are for.  [default: by layout]")
@click.option("--columns", metavar="A,B,SCORE", help="The columns to read, by name or number.")
@click.option("--column", metavar="NAME|N", help="The column of scores, where there are several.")
@click.option(
    "--prototypes", type=PATH, metavar="FILE", help="For preference: rows of verb, role, noun, count; or CoNLL-U."
)
@encoding_option
@click.option("--errors", is_flag=True, help="List what was missed, after the scores.")
@click.option(
    "--min-score",
    "gates",
    multiple=True,
    callback=_parse_gates,
    metavar="[SET=]X",
    help="Fail if a set's score, times the share that is covered, is below this.",
)
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the scores, as .png or .svg.")
@json_option
@quiet_option
def evaluate(
    vectors: str,
    sets: tuple[str, ...],
    compare: tuple[str, ...],
    errors: bool,
    gates: list[tuple[str, float]],
    plot: str | None,
    as_json: bool,
    quiet: bool,
    **options: Any,
) -> None:
    """Score vectors on analogies, relatedness and other tasks.

    A set is a file, a folder, or the name of a published set, which is downloaded once or found
    under $W2V_DATA. The default is google, msr, wordsim353, men and simlex. Your own set's rows,
    separated by spaces, tabs, commas or semicolons, decide its task:

    \b
      man king woman queen          analogy; ": name" opens a section
      cat dog 7.5                   relatedness
      big | large | red | slow      synonym; the first choice is right
      cat animal                    categorization
      eat apple A1 6.5              preference; A0 is the subject, A1 the object
    """
    from w2v.cli import scores
    from w2v.evaluation.report import Evaluation, main_scores

    sources, options["limit"] = _sets_and_limit(sets, options["limit"])
    if plot:
        from w2v import pictures

        pictures.check_picture(plot, [vectors, *compare, *sources])
    evaluation = Evaluation.of(sources, **options)
    names = [task.name for task in evaluation.tasks]
    for name, _ in gates:
        if name and name not in names:
            raise click.UsageError(f"--min-score: no set is called {name}; they are {', '.join(names)}")
    misses: list[dict[str, str]] | None = [] if errors else None
    records = evaluation.run([vectors, *compare], misses)
    evaluation.require_a_score(records)
    scores.show(evaluation, records, misses, 1 + len(compare), as_json=as_json, quiet=quiet)
    if plot:
        pictures.plot_scores(main_scores(records), 1 + len(compare), plot)
    _enforce(gates, main_scores(records)[:: 1 + len(compare)])

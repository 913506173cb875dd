"""`w2v evaluate`."""

import math
import os
from typing import Any

import click

from w2v import api
from w2v.cli.options import PATH, all_declared, json_option, quiet_option, vectors_argument
from w2v.cli.parsing import Command, agreed, given
from w2v.errors import W2VError
from w2v.settings import EvaluateSettings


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


@click.command(cls=Command)
@vectors_argument
@click.argument("sets", nargs=-1, type=PATH)
@click.option(
    "--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_sets, help="List the published sets."
)
@all_declared(EvaluateSettings, but=["sets"])
@click.option(
    "--min-score",
    "gates",
    multiple=True,
    callback=_parse_gates,
    metavar="[SET=]X",
    help="Fail if a set's score, times the share that is covered, is below this.",
)
@json_option
@quiet_option
def evaluate(
    vectors: str, sets: tuple[str, ...], gates: list[tuple[str, float]], as_json: bool, quiet: bool, **options: Any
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
      "A cat sat.","Cats sit.",4.2  with --task sentence
      milk bread jam                with --task next: a history, and its next item
    """
    from w2v.cli import scores

    options = given(options)
    sources, options["limit"] = _sets_and_limit(sets, options.get("limit"))
    report = api.evaluate(vectors, sources, **options)
    shortfalls = [reason for name, minimum in gates for reason in report.shortfalls(minimum, name)]
    scores.show(report, as_json=as_json, quiet=quiet)
    if shortfalls:
        raise W2VError("--min-score: " + "; ".join(shortfalls))

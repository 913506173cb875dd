"""The benchmark's command line."""

import re
from statistics import median

import click

from bench import programs
from bench.harness import OUT, run_case, stored_runs, table
from bench.suites import SUITES
from w2v.pictures import COLORS, picture


def _draw(path: str) -> None:
    """Draw the reference job's median times."""
    bars = [
        (f"{name} ({case.partition(',')[0]})", median(run["seconds"] for run in runs if run["name"] == name))
        for case, runs in stored_runs().items()
        if case.endswith("reference job")
        for name in dict.fromkeys(run["name"] for run in runs)
    ]
    with picture(path, 7, 0.6 + 0.36 * len(bars)) as axes:
        colors = [COLORS[0] if name.startswith("w2v") else "0.72" for name, _ in bars]
        axes.bar_label(axes.barh(*zip(*bars, strict=True), color=colors), fmt="%.1f s", padding=4)
        axes.invert_yaxis()
        axes.set_xlabel("seconds for 5 epochs of 18M words on 2 cores, whole process")


@click.command(epilog=f"Suites: {', '.join(SUITES)}. The default is train.")
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)), metavar="[SUITE]...")
@click.option(
    "--peer", multiple=True, metavar="NAME=PATH", help=f"A program that you built: {', '.join(programs.BUILT)}."
)
@click.option("--rounds", default=3, show_default=True, help="Alternating runs of each program.")
@click.option("--first-round", default=1, help="Add to the rounds of an earlier call.")
@click.option("--case", metavar="REGEX", help="Run only these cases.")
@click.option("--skip", metavar="REGEX", help="Leave out these programs.")
@click.option("--report", is_flag=True, help="Run nothing; print all stored results.")
@click.option("--chart", metavar="FILE", help="Run nothing; draw the reference job's stored results.")
def main(
    suites: tuple[str, ...],
    peer: tuple[str, ...],
    rounds: int,
    first_round: int,
    case: str | None,
    skip: str | None,
    report: bool,
    chart: str | None,
) -> None:
    """Time w2v beside its peers."""
    for name, _, path in (value.partition("=") for value in peer):
        if name not in programs.BUILT:
            raise click.BadParameter(f"{name} is not one of {', '.join(programs.BUILT)}", param_hint="--peer")
        programs.paths[name] = path
    OUT.mkdir(parents=True, exist_ok=True)
    if chart:
        _draw(chart)
    elif report:
        print(*map(table, stored_runs().values()), sep="\n")
    else:
        for each in (each for suite in suites or ["train"] for each in SUITES[suite]()):
            if re.search(case or "", each.name) and (
                runs := run_case(each, range(first_round, first_round + rounds), skip)
            ):
                print(table(runs), flush=True)


main()

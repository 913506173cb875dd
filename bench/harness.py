"""Running contenders in turn, and reporting medians."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

OUT = Path(os.environ.get("W2V_BENCH_OUT", "out/bench"))
RESULTS = OUT / "results.jsonl"
LOG = OUT / "last.log"
Run = dict[str, Any]


@dataclass
class Contender:
    """A command. "{seed}" in an argument is the round. If it prints "seconds: X", that is its time."""

    name: str
    command: Sequence[object]
    quality: Callable[[], dict[str, float]] = dict
    stdin: Path | None = None
    environment: dict[str, str] = field(default_factory=dict)
    prepare: Callable[[], object] = dict


@dataclass
class Case:
    """Contenders for one job. The first is the one that the others' times are divided by."""

    name: str
    contenders: list[Contender]


def core_latency() -> float | None:
    """Give the nanoseconds that a cache line takes between the first two cores."""
    if not hasattr(os, "sched_getaffinity") or len(cores := sorted(os.sched_getaffinity(0))) < 2:
        return None
    import pyximport

    pyximport.install(build_dir=str(OUT / "build"), language_level=3)
    from bench.latency import play

    passes = 200_001

    def side(number: int) -> None:
        os.sched_setaffinity(0, {cores[number]})
        play(number, passes)

    threads = [threading.Thread(target=side, args=(number,)) for number in (0, 1)]
    started = time.perf_counter()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return (time.perf_counter() - started) / passes * 1e9


# A child's peak memory starts at its parent's, so a small process does the launching.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_maxrss, file=open(sys.argv[1], "w"), flush=True)
sys.exit(status != 0)
"""


# An installed package has its bytecode cached, so a checkout's must be too.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def run_once(contender: Contender, seed: int) -> Run:
    """Give a run's seconds, peak memory and quality."""
    contender.prepare()
    os.sync()  # or a program that syncs its output would wait for the last one's
    command = [str(argument).replace("{seed}", str(seed)) for argument in contender.command]
    latency, log, usage = core_latency(), LOG, OUT / "last.usage"
    with log.open("wb") as output, open(contender.stdin or os.devnull, "rb") as stdin:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, str(usage), *command]
        done = subprocess.run(
            launch, stdin=stdin, stdout=output, stderr=output, env=_ENVIRONMENT | contender.environment
        )
    text = log.read_text(errors="replace")
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{text[-1000:]}")
    seconds, kilobytes = map(float, usage.read_text().split())
    own = re.search(r"^seconds: (\S+)", text, re.MULTILINE)
    epochs = [record["seconds"] for record in map(json.loads, re.findall(r'^{"epoch".*', text, re.MULTILINE))]
    quality = contender.quality() | ({"outside the loop, s": seconds - sum(epochs)} if epochs else {})
    return {
        "seconds": float(own[1]) if own else seconds,
        "megabytes": kilobytes * 1024 / 1e6,
        "latency": latency,
        "quality": quality,
    }


def run_case(case: Case, rounds: range, skip: str | None) -> list[Run]:
    """Run each contender once a round, and append each run to RESULTS."""
    runs = []
    for seed in rounds:
        for contender in case.contenders:
            if not (skip and re.search(skip, contender.name)):
                runs.append({"case": case.name, "name": contender.name, "round": seed} | run_once(contender, seed))
                with RESULTS.open("a") as file:
                    print(json.dumps(runs[-1]), file=file)
    return runs


def stored_runs() -> dict[str, list[Run]]:
    """Give the latest run of each contender and round, by case."""
    latest = {
        (run["case"], run["name"], run["round"]): run for run in map(json.loads, RESULTS.read_text().splitlines())
    }
    cases: dict[str, list[Run]] = {}
    for run in latest.values():
        cases.setdefault(run["case"], []).append(run)
    return cases


def table(runs: list[Run]) -> str:
    """Write one case as Markdown. A ratio is the median over rounds of the time over the first contender's."""
    names = list(dict.fromkeys(run["name"] for run in runs))
    base = {run["round"]: run["seconds"] for run in runs if run["name"] == names[0]}
    latencies = [run["latency"] for run in runs if run["latency"]] or [0]
    lines = [f"### {runs[0]['case']} (cores {min(latencies):.0f} to {max(latencies):.0f} ns apart)", ""]
    lines += ["| Program | Runs | Seconds (range) | Ratio | Peak MB | Quality, mean |", "|---|--:|--:|--:|--:|---|"]
    for name in names:
        own = [run for run in runs if run["name"] == name]
        times = [run["seconds"] for run in own]
        ratio = median([run["seconds"] / base[run["round"]] for run in own if run["round"] in base] or [0])
        quality = ", ".join(
            f"{key} {sum(run['quality'][key] for run in own) / len(own):.4g}" for key in own[0]["quality"]
        )
        lines.append(
            f"| {name} | {len(own)} | {median(times):.3g} ({min(times):.3g} to {max(times):.3g}) | {ratio:.2f} "
            f"| {max(run['megabytes'] for run in own):,.0f} | {quality} |"
        )
    return "\n".join(lines) + "\n"

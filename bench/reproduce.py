"""Train the models of the two papers on one corpus, and print their tables as Markdown."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

import w2v
from w2v.evaluation.evaluation import Evaluation
from w2v.evaluation.report import Record
from w2v.settings import EvaluateSettings

OUT = Path("out/reproduce")
MSR_SECTIONS = ("adjectives", "nouns", "verbs", "all")
BARONI_SETS = ("rg65", "wordsim353", "men-test", "ap", "bless", "esslli", "battig", "pado", "mcrae", "google")
COUNT_AND_PREDICT: dict[str, dict[str, Any]] = {
    "Count (PPMI)": {"model": "ppmi", "size": 300},
    "Predict (CBOW)": {"size": 300, "sample": 1e-4, "negative": 10},
    "--preset best": {"preset": "best"},
}
MODELS: dict[str, dict[str, Any]] = {
    "LSA-640": {"model": "lsa", "size": 640},  # the smaller ones are its first columns
    **{f"RNN-{size}": {"hidden": size} for size in (80, 320, 640)},
    **{f"CW-{size}": {"model": "cw", "size": size, "epochs": 2} for size in (50, 100)},
    **{f"HLBL-{size}": {"model": "hlbl", "size": size} for size in (50, 100)},
    "Skip-gram-100": {"model": "skipgram"},
    "CBOW-100": {},
    **COUNT_AND_PREDICT,
}


def _trained(name: str, corpus: str, rnn_seconds: float) -> tuple[w2v.Vectors, float]:
    """Train a model, unless an earlier call has left it for this corpus and these options."""
    options = MODELS[name]
    if name.startswith("RNN"):
        options = options | {"min_count": 5, "time_limit": rnn_seconds * options["hidden"]}
    path = OUT / ("".join(filter(str.isalnum, name)) + ".bin")
    key, note = ([str(Path(corpus).resolve()), Path(corpus).stat().st_mtime, options], path.with_suffix(".json"))
    if not note.exists() or json.loads(note.read_text())["key"] != key:
        click.echo(f"Training {name}", err=True)
        started = time.perf_counter()
        if name.startswith("RNN"):
            w2v.rnnlm.train(corpus, output=path, progress=True, **options)
        else:
            w2v.train(corpus, output=path, **options)
        note.write_text(json.dumps({"key": key, "seconds": time.perf_counter() - started}))
    return w2v.load(path), json.loads(note.read_text())["seconds"]


def _cell(record: Record) -> str:
    if record["score"] is None:
        return "n/a"
    return f"{100 * record['score']:.1f}" if record["metric"] in ("accuracy", "purity") else f"{record['score']:.3f}"


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _regularities(models: dict[str, tuple[w2v.Vectors, float]]) -> Iterator[list[str]]:
    skipped, wrong, semeval = (
        Evaluation(EvaluateSettings("msr")),
        Evaluation(EvaluateSettings("msr", unknown="wrong")),
        Evaluation(EvaluateSettings("semeval")),
    )
    for name, (vectors, seconds) in models.items():
        msr = [{r["section"]: _cell(r) for r in evaluation.run([vectors])} for evaluation in (skipped, wrong)]
        relations = [_cell(record) for record in semeval.run([vectors]) if record["section"] == "all"]
        yield [name, *(f"{msr[0][s]} / {msr[1][s]}" for s in MSR_SECTIONS), *relations, f"{seconds:.0f}"]


@click.command()
@click.argument("corpus", type=click.Path(exists=True))
@click.option("--rnn-seconds", default=0.7, show_default=True, help="An RNN's time, for each hidden unit.")
@click.option("--synonyms", metavar="SET", default="swesat", show_default=True, help="TOEFL, if you have it.")
@click.option("--prototypes", metavar="FILE", help="For selectional preference, as in `w2v evaluate`.")
def main(corpus: str, rnn_seconds: float, synonyms: str, prototypes: str | None) -> None:
    """Train every model on CORPUS and print the tables."""
    OUT.mkdir(parents=True, exist_ok=True)
    baroni = Evaluation(EvaluateSettings([*BARONI_SETS, synonyms], prototypes=prototypes))
    models = {name: _trained(name, corpus, rnn_seconds) for name in MODELS}
    lsa, seconds = models["LSA-640"]
    models = {f"LSA-{size}": (w2v.Vectors(lsa.words, lsa.matrix[:, :size]), seconds) for size in (80, 320)} | models
    words = models["CBOW-100"][0].words
    models["Random"] = w2v.Vectors(words, np.random.default_rng(1).standard_normal((len(words), 100))), 0
    print("MSR accuracy (unknown words skipped / counted wrong) and SemEval-2012:\n")
    print(
        _markdown(
            ["Model", "Adjectives", "Nouns", "Verbs", "All", "Spearman", "MaxDiff", "Seconds"],
            list(_regularities(models)),
        )
    )
    records = baroni.run([models[name][0] for name in COUNT_AND_PREDICT]).totals()
    groups = [
        records[start : start + len(COUNT_AND_PREDICT)] for start in range(0, len(records), len(COUNT_AND_PREDICT))
    ]
    rows = [
        [f"{g[0]['set']} ({g[0]['task']})", *map(_cell, g), f"{g[0]['covered']:,} / {g[0]['total']:,}"] for g in groups
    ]
    print("Count against predict:\n")
    print(_markdown(["Set", *COUNT_AND_PREDICT, "Covered"], rows))


main()

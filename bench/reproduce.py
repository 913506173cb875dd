"""Train the models of the two papers on one corpus, and print their tables as Markdown."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

import w2v
from bench.harness import LOG, Contender, run_once
from bench.programs import W2V
from w2v.evaluation.evaluation import Evaluation
from w2v.evaluation.report import Record, Report
from w2v.settings import EvaluateSettings

OUT = Path("out/reproduce")
TEXT = "--lowercase --tokenize --paragraphs --max-vocab 82000"
MSR_SECTIONS = ("adjectives", "nouns", "verbs", "all")
BARONI_SETS = ("rg65", "wordsim353", "men-test", "ap", "bless", "esslli", "battig", "google")
PREFERENCE_SETS = ("pado", "mcrae")
COUNT_AND_PREDICT = {
    "Count (PPMI)": "train --model ppmi --size 300",
    "Predict (CBOW)": "train --size 300 --sample 1e-4 --negative 10 --iter 2",
    "--preset best": "train --preset best --iter 2",
}
RNNS = {f"RNN-{size}": f"rnnlm train --hidden {size} --iter 1 --dropout 0" for size in (80, 320, 640)}
MODELS = {
    "LSA-640": "train --model lsa --size 640",  # the smaller ones are its first columns
    **RNNS,
    **{f"CW-{size}": f"train --model cw --size {size} --window 2 --iter 1" for size in (50, 100)},
    **{f"HLBL-{size}": f"train --model hlbl --size {size} --iter 1" for size in (50, 100)},
    "Skip-gram-100": "train --model skipgram --iter 1",
    "CBOW-100": "train --iter 1",
    **COUNT_AND_PREDICT,
}


class Trained(NamedTuple):
    """A model's vectors, and the cells that give their cost."""

    vectors: w2v.Vectors
    cost: list[str]


def _last_epoch() -> dict[str, float]:
    records = re.findall(r'^{"epoch".*', LOG.read_text(), re.MULTILINE)
    return json.loads(records[-1]) if records else {}


def _trained(name: str, corpus: Path, limit: float | None) -> Trained:
    """Train a model, unless an earlier call has left it for this corpus and these options."""
    path = OUT / ("".join(filter(str.isalnum, name)) + ".bin")
    command = [*MODELS[name].split(), str(corpus), *TEXT.split(), "-o", str(path), "--json"]
    if name in RNNS:
        command += ["--checkpoint", str(path.with_suffix(".checkpoint"))]
        command += ["--time-limit", str(limit)] if limit else []
    key, note = [*command, corpus.stat().st_mtime], path.with_suffix(".json")
    if not note.exists() or json.loads(note.read_text())["key"] != key:
        click.echo(f"Training {name}", err=True)
        note.write_text(json.dumps({"key": key} | run_once(Contender(name, [W2V, *command], _last_epoch), 1)))
    run = json.loads(note.read_text())
    return Trained(w2v.load(path), [f"{run['seconds']:,.0f}", f"{run['megabytes'] / 1000:.1f}"])


def _cell(record: Record) -> str:
    if record["score"] is None:
        return "n/a"
    return f"{100 * record['score']:.1f}" if record["metric"] in ("accuracy", "purity") else f"{record['score']:.3f}"


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _regularities(models: dict[str, Trained]) -> Iterator[list[str]]:
    msr, semeval = Evaluation(EvaluateSettings("msr", unknown="wrong")), Evaluation(EvaluateSettings("semeval"))
    for name, (vectors, cost) in models.items():
        sections = {record["section"]: record for record in msr.run([vectors])}
        total = sections["all"]
        skipping = 100 * (total["score"] or 0) * total["total"] / max(total["covered"], 1)
        relations = [_cell(record) for record in semeval.run([vectors]) if record["section"] == "all"]
        yield [name, *(_cell(sections[section]) for section in MSR_SECTIONS), f"{skipping:.1f}", *relations, *cost]


def _side_by_side(report: Report, remark: str = "") -> Iterator[list[str]]:
    records, width = report.totals(), len(COUNT_AND_PREDICT)
    for start in range(0, len(records), width):
        first = records[start]
        name, covered = f"{first['set']} ({first['task']}{remark})", f"{first['covered']:,} / {first['total']:,}"
        yield [name, *map(_cell, records[start : start + width]), covered]


@click.command()
@click.argument("corpus", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--rnn-seconds", type=float, nargs=3, help="The three RNNs' time limits.  [default: a whole epoch each]")
@click.option("--only", metavar="REGEX", default="", help="Leave out the models with other names.")
@click.option("--synonyms", metavar="SET", multiple=True, help="TOEFL, if you have it.")
def main(corpus: Path, rnn_seconds: tuple[float, ...] | None, only: str, synonyms: tuple[str, ...]) -> None:
    """Train every model on CORPUS, which is English prose, and print the tables."""
    for folder in (OUT, LOG.parent):
        folder.mkdir(parents=True, exist_ok=True)
    baroni = Evaluation(EvaluateSettings([*BARONI_SETS, *PREFERENCE_SETS, *synonyms]))
    limits = dict(zip(RNNS, rnn_seconds or (), strict=False))
    models = {name: _trained(name, corpus, limits.get(name)) for name in MODELS if re.search(only, name)}
    if "LSA-640" in models:
        lsa = models["LSA-640"].vectors
        smaller = {f"LSA-{size}": w2v.Vectors(lsa.words, lsa.matrix[:, :size]) for size in (80, 320)}
        models = {name: Trained(vectors, ["", ""]) for name, vectors in smaller.items()} | models
    if "CBOW-100" in models:
        words = models["CBOW-100"].vectors.words
        noise = np.random.default_rng(1).standard_normal((len(words), 100))
        models["Random"] = Trained(w2v.Vectors(words, noise), ["", ""])
    print("MSR accuracy with unknown words wrong, and SemEval-2012:\n")
    header = ["Model", "Adjectives", "Nouns", "Verbs", "All", "Unknown skipped", "Spearman", "MaxDiff", "Seconds", "GB"]
    print(_markdown(header, list(_regularities(models))))
    if models.keys() >= COUNT_AND_PREDICT.keys():
        compared = [models[name].vectors for name in COUNT_AND_PREDICT]
        preference = Evaluation(EvaluateSettings(PREFERENCE_SETS, prototypes_from=corpus))
        rows = [*_side_by_side(baroni.run(compared)), *_side_by_side(preference.run(compared), ", with prototypes")]
        print("Count against predict:\n")
        print(_markdown(["Set", *COUNT_AND_PREDICT, "Covered"], rows))


main()

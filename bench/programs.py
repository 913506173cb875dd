"""How to ask each program for a job, and how to score what it wrote."""

import json
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import w2v
from bench import inputs
from bench.harness import OUT, Contender

W2V = Path(sys.executable).with_name("w2v")
VECTORS = OUT / "vectors.bin"
MODELS = {"skip-gram": 0, "CBOW": 1}  # and their -cbow
BUILT = (
    "word2vec",
    "distance",
    "compute-accuracy",
    "word2phrase",
    "pWord2Vec",
    "PAR-Word2Vec",
    "ft-mod",
    "faster-rnnlm",
    "fastText",
    "w2v-0.1.0",
)
paths: dict[str, str] = {}  # of the programs in BUILT that the user has


def call(function: str, *arguments: object) -> list[object]:
    """Give the command that runs a function of bench/calls.py."""
    return [sys.executable, "-m", "bench.calls", function, *arguments]


def built(name: str, *arguments: object, **details: object) -> list[Contender]:
    """Give a contender if the user has built that program."""
    return [Contender(name, [paths[name], *arguments], **details)] if name in paths else []  # type: ignore[arg-type]


def known_words(vectors: w2v.Vectors) -> w2v.Vectors:
    """Leave out any subwords, so that all models of a corpus are scored on the same items."""
    return w2v.Vectors(vectors.words, vectors.matrix)


def quality(path: Path = VECTORS, men: Path = inputs.MEN) -> dict[str, float]:
    """Score Google's analogies among the first 30,000 words, and MEN."""
    with warnings.catch_warnings(action="ignore"):
        vectors = known_words(w2v.load(path))
    analogies = w2v.evaluate(vectors, inputs.GOOGLE, limit=30_000)[-1]["score"]
    return {"analogy": 100 * (analogies or 0), "MEN": w2v.evaluate(vectors, men)[0]["score"] or 0}


def our_perplexity(model: Path, text: Path) -> Callable[[], dict[str, float]]:
    """Give the function that measures a language model, once it is written."""
    return lambda: {"test perplexity": w2v.rnnlm.load(model).test(text)["perplexity"]}


def german_quality(path: Path) -> dict[str, float]:
    """Score the German syntactic analogies among the first 30,000 words, and German MEN."""
    sets, vectors = inputs.SHARED / "sets/german", known_words(w2v.load(path))
    analogies = w2v.evaluate(vectors, sets / "syntactic.questions", limit=30_000)[-1]["score"]
    men = w2v.evaluate(vectors, sets / "MEN_dataset_de_full.tsv", columns="g1,g2,score")[0]["score"]
    return {"analogy": 100 * analogies, "MEN": men}


@dataclass(frozen=True)
class Job:
    """A word2vec job; the defaults are the reference job's."""

    corpus: Path
    cbow: int = 0
    size: int = 100
    window: int = 5
    negative: int = 5
    hs: int = 0
    sample: float = 1e-3
    epochs: int = 5
    min_count: int = 5
    threads: int = 2
    scored: bool = True

    @property
    def rate(self) -> float:
        return 0.05 if self.cbow else 0.025

    @property
    def flags(self) -> list[object]:
        """The part of the C tool's line that all its descendants take."""
        values = {
            "train": self.corpus,
            "output": VECTORS,
            "size": self.size,
            "window": self.window,
            "negative": self.negative,
        }
        values |= {
            "sample": self.sample,
            "iter": self.epochs,
            "threads": self.threads,
            "alpha": self.rate,
            "min-count": self.min_count,
            "binary": 1,
        }
        return [part for name, value in values.items() for part in (f"-{name}", value)]

    def _scoring(self, contenders: list[Contender], path: Path = VECTORS) -> list[Contender]:
        return [replace(c, quality=lambda: quality(path)) if self.scored else c for c in contenders]

    def ours(self, name: str = "w2v", *extra: object, **environment: str) -> list[Contender]:
        command = [W2V, "train", *self.flags, "-cbow", self.cbow, "-hs", self.hs, "--seed", "{seed}", "--json", *extra]
        return self._scoring([Contender(name, command, environment=environment)])

    def gensim(self) -> list[Contender]:
        options = {
            "sg": 1 - self.cbow,
            "vector_size": self.size,
            "window": self.window,
            "negative": self.negative,
            "hs": self.hs,
        }
        options |= {"sample": self.sample, "epochs": self.epochs, "workers": self.threads, "alpha": self.rate}
        options["min_count"] = self.min_count
        return self._scoring([Contender("gensim", call("gensim_train", self.corpus, VECTORS, json.dumps(options)))])

    def fast_peers(self) -> list[Contender]:
        if not self.cbow:
            return self._scoring(
                built("pWord2Vec", *self.flags, "-batch-size", 2 * self.window + 1)
                + built("PAR-Word2Vec", *self.flags, "-batch-size", 24)
            )
        flags = f"cbow -mode ns -no-subwords -dim {self.size} -ws {self.window} -neg {self.negative} "
        flags += f"-t {self.sample or 1} -minCount {self.min_count} -epoch {self.epochs} "
        flags += f"-thread {self.threads} -lr {self.rate}"
        return self._scoring(
            built("ft-mod", *flags.split(), "-input", self.corpus, "-output", OUT / "ft"), OUT / "ft.vec"
        )

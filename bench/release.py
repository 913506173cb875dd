"""This checkout beside release 0.1.0, which is the peer `w2v-0.1.0`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench import inputs
from bench.harness import OUT, Case, Contender
from bench.programs import MODELS, VECTORS, W2V, Job, built, our_perplexity, quality


def _both(name: str, ours: Contender) -> Case:
    """Neither is timed on deleting the other's output."""
    ours = replace(ours, prepare=partial(VECTORS.unlink, missing_ok=True))
    same = {"quality": ours.quality, "environment": ours.environment, "prepare": ours.prepare}
    return Case(name, [ours, *built("w2v-0.1.0", *ours.command[1:], **same)])


def release() -> Iterator[Case]:
    """Every kind of training, on two threads."""
    short = {"corpus": inputs.prefix(25), "epochs": 2, "scored": False}
    changes = {
        "five epochs of the reference corpus": {},
        "size 300": short | {"size": 300},
        "size 1,000": short | {"size": 1000},
        "the tree": short | {"hs": 1, "negative": 0},
        "2M words": short | {"corpus": inputs.wide_vocabulary(), "epochs": 1},
    }
    for model, cbow in MODELS.items():
        for name, change in changes.items():
            yield _both(f"{model} beside 0.1.0, {name}", *replace(Job(inputs.reference(), cbow), **change).ours())
        portable = replace(Job(inputs.reference(), cbow), **short).ours(W2V_KERNEL="baseline")
        yield _both(f"{model} beside 0.1.0, portable kernel", *portable)
    for model, size in (("ppmi", 300), ("lsa", 100)):
        command = [W2V, "train", inputs.reference(), "-o", VECTORS, "--model", model, "--size", size, "--threads", 2]
        yield _both(f"{model} beside 0.1.0", Contender("w2v", command, quality))
    text, valid, test = (inputs.unpacked(f"wikitext-2/{part}.txt") for part in ("train", "valid", "test"))
    for hidden in (80, 320, 640):
        model_file = OUT / f"release-{hidden}.rnn"
        command = [W2V, "rnnlm", "train", text, "--valid", valid, "--hidden", hidden, "--iter", 2, "--threads", 2]
        ours = Contender("w2v", [*command, "-o", model_file, "--json"], our_perplexity(model_file, test))
        yield _both(f"RNN beside 0.1.0, {hidden} units", ours)
    yield _both("RNN beside 0.1.0, scoring", Contender("w2v", [W2V, "rnnlm", "score", OUT / "release-320.rnn", test]))

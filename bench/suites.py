"""The cases, in suites. A new feature adds its own here."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import w2v
from bench import inputs
from bench.harness import LOG, OUT, Case, Contender
from bench.jobs import jobs
from bench.programs import MODELS, VECTORS, W2V, Job, built, call, known_words, our_perplexity, paths, quality
from bench.release import release
from bench.subwords import subwords


def train() -> Iterator[Case]:
    """The reference job."""
    for model, cbow in MODELS.items():
        job = Job(inputs.reference(), cbow)
        yield Case(f"{model}, reference job", job.ours() + job.fast_peers() + job.gensim())


def wide() -> Iterator[Case]:
    """One setting changed at a time, on two epochs of the first 25 MB."""
    text = inputs.prefix(25)
    changes = {f"size {size}": {"size": size} for size in (32, 50, 128, 200, 300, 1000)}
    changes |= {f"{count} negatives": {"negative": count} for count in (2, 10, 15, 25)}
    changes |= {f"window {window}": {"window": window} for window in (2, 15)}
    changes |= {f"sample {sample:g}": {"sample": sample} for sample in (0, 1e-5)}
    changes |= {
        "lines of 3 words": {"corpus": inputs.relined(text, 3)},
        "one line": {"corpus": inputs.relined(text, 10**9)},
    }
    changes |= {
        "2M words": {"corpus": inputs.wide_vocabulary(), "epochs": 1},
        "1 MB": {"corpus": inputs.prefix(1), "epochs": 5},
    }
    for name, change in (changes | {"AVX2": {}}).items():
        for model, cbow in MODELS.items():
            job = replace(Job(text, cbow, epochs=2, scored=False), **change)
            forced = {"W2V_KERNEL": "avx2"} if name == "AVX2" else {}
            yield Case(f"{model}, {name}", job.ours(**forced) + job.fast_peers())


def threads() -> Iterator[Case]:
    """Two threads against one, through the API too. bench/lockstep.py has more threads."""
    for model, cbow in MODELS.items():
        jobs = {count: Job(inputs.reference(), cbow, threads=count) for count in (2, 1)}
        options = json.dumps({"model": "cbow" if cbow else "skipgram", "threads": 2})
        api = Contender("Python API, 2", call("w2v_train", inputs.reference(), VECTORS, options), quality)
        commands = [c for count, job in jobs.items() for c in job.ours(f"--threads {count}")]
        # Two jobs that share nothing show the best that the machine allows two threads.
        alone = shlex.join(map(str, jobs[1].ours()[0].command)).replace("--json", "--quiet")
        ceiling = Contender("two jobs of one thread at once", ["sh", "-c", f"{alone} & {alone} && wait $!"])
        yield Case(f"{model}, threads", [*commands, api, ceiling])


def lists() -> Iterator[Case]:
    """The reference job from lists of tokens in memory."""
    for model, cbow in MODELS.items():
        job = Job(inputs.reference(), cbow)
        ours = {"model": "cbow" if cbow else "skipgram", "threads": job.threads}
        theirs = {"sg": 1 - cbow, "workers": job.threads, "alpha": job.rate}
        calls = {"w2v": ours, "gensim": theirs}.items()
        contenders = [Contender(name, call(f"{name}_train_on_lists", job.corpus, json.dumps(o))) for name, o in calls]
        yield Case(f"{model}, from lists", contenders)


def reading() -> Iterator[Case]:
    """Memory against the corpus's length, and compressed corpora."""
    once = Job(inputs.reference(), 1, epochs=1, scored=False)
    tenfold = replace(once, corpus=inputs.repeated(10), min_count=50)
    yield Case("one CBOW epoch, same vocabulary", once.ours("reference corpus") + tenfold.ours("ten times as long"))
    count = [W2V, "train", "--save-vocab", OUT / "vocab.txt"]
    contenders = [Contender("count plain text", [*count, inputs.reference()])]
    for suffix, path in ((".gz", inputs.compressed(".gz")), (".xz", inputs.SHARED / "corpora/wiki-18m.txt.xz")):
        contenders += [
            Contender(f"count {suffix}", [*count, path]),
            Contender(f"only decompress {suffix}", call("decompress", path)),
        ]
    yield Case(
        "counting", contenders + built("word2vec", "-train", inputs.reference(), "-save-vocab", OUT / "vocab.txt")
    )


def sources() -> Iterator[Case]:
    """Records, event logs, many small files, and the raw text in the folder $W2V_LARGE."""
    count = [W2V, "train", "--save-vocab", OUT / "vocab.txt", "--threads", 2]
    forms = {"plain": inputs.reference()} | {form: inputs.records(f".{form}") for form in ("jsonl", "csv", "parquet")}
    yield Case("counting records", [Contender(form, [*count, path]) for form, path in forms.items()])
    yield Case("counting 100,000 files", [Contender("w2v", [*count, inputs.small_files()])])
    if inputs.LARGE:
        raw = [inputs.LARGE, "--lowercase", "--tokenize"]
        yield Case("counting the large corpus", [Contender("w2v", [*count, *raw])])
        epoch = ["train", *raw, "-o", VECTORS, "--iter", 1, "--threads", 2]
        parts = [Contender("whole", [W2V, *epoch]), Contender("main thread", call("w2v_main_thread", *epoch))]
        yield Case("one epoch of the large corpus", parts)
    grouped = [W2V, "train", "-o", VECTORS, "--field", "item", "--group-by", "user", "--order-by", "time"]
    peer = Contender("pandas and gensim", call("gensim_train_on_events", inputs.events(10), VECTORS))
    yield Case("10 million events", [Contender("w2v", [*grouped, inputs.events(10), "--threads", 2]), peer])
    yield Case("100 million events", [Contender("w2v", [*grouped, inputs.events(100), "--threads", 2])])


def files() -> Iterator[Case]:
    """Loading and saving 200k by 300, timed inside the process."""
    for format, suffix in (("text", ".txt"), ("binary", ".bin")):
        path, source, output = (
            inputs.random_vectors(200_000, suffix),
            inputs.random_vectors(200_000, ".bin"),
            OUT / f"saved{suffix}",
        )
        yield Case(f"load {format}", [Contender(name, call(f"{name}_load", path)) for name in ("w2v", "gensim")])
        savers = [Contender(name, call(f"{name}_save", source, output)) for name in ("w2v", "gensim")]
        savers.append(Contender("write and sync only", call("disk_write", path, output)))
        yield Case(f"save {format}", [replace(c, prepare=lambda o=output: o.unlink(missing_ok=True)) for c in savers])


def queries() -> Iterator[Case]:
    """Whole processes that answer queries."""
    yield Case("help", [Contender("w2v --help", [W2V, "--help"])])
    for name, path, count in (
        ("one query, 76k by 100", inputs.trained(), 1),
        ("10,000 queries, 76k by 100", inputs.trained(), 10_000),
        ("one query, 3M by 300", inputs.random_vectors(3_000_000, ".bin"), 1),
    ):
        stdin = inputs.queries(count)
        contenders = [
            Contender("w2v", [W2V, "similarity", path], stdin=stdin),
            Contender("gensim", call("gensim_nearest", path), stdin=stdin),
        ]
        yield Case(name, contenders + (built("distance", path, stdin=stdin) if count == 1 else []))
    formats = {suffix: inputs.random_vectors(1_000_000, suffix) for suffix in (".w2v", ".bin")}
    asked = [Contender(name, [W2V, "similarity", path], stdin=inputs.queries(1)) for name, path in formats.items()]
    yield Case("one query, 1M by 300", asked)


def evaluation() -> Iterator[Case]:
    """Google's analogies beside the peers, and every other set."""
    path, bats = inputs.trained(), inputs.EVAL / "analogy/BATS_3.0"
    ours = Contender("w2v", [W2V, "evaluate", path, inputs.GOOGLE, "--limit", 30_000])
    gensim = Contender("gensim", call("gensim_analogies", path, inputs.GOOGLE))
    yield Case("Google analogies", [ours, gensim, *built("compute-accuracy", path, 30_000, stdin=inputs.GOOGLE)])
    calls = [Contender("w2v", call("w2v_analogies", path, inputs.GOOGLE))]
    calls.append(Contender("gensim", call("gensim_analogies", path, inputs.GOOGLE, "timed")))
    yield Case("Google analogies, the call alone", calls)
    sets = [child for child in sorted(inputs.EVAL.glob("*/*")) if child != bats]
    for name, vectors in (("76k by 100", path), ("3M by 300", inputs.random_vectors(3_000_000, ".bin"))):
        everything = Contender("all but BATS", [W2V, "evaluate", vectors, *sets])
        yield Case(
            f"every set, {name}",
            [everything] + [Contender("BATS", [W2V, "evaluate", vectors, bats])] * (vectors == path),
        )


def toolkit() -> Iterator[Case]:
    """The rest of the C toolkit. Training is on two epochs of the first 25 MB."""
    for model, cbow in MODELS.items():
        job = Job(inputs.prefix(25), cbow, negative=0, hs=1, epochs=2)
        yield Case(f"{model}, hierarchical softmax", job.ours() + job.gensim())
    job = Job(inputs.prefix(25), epochs=2)
    yield Case("skip-gram, noise for each pair", job.ours("w2v", "--negatives-per", "pair") + job.gensim())
    phrases = ["-train", inputs.reference(), "-output", OUT / "phrases.txt"]
    yield Case("phrases", [Contender("w2v", [W2V, "phrase", *phrases]), *built("word2phrase", *phrases)])
    # Each word occurs once, so that the time is the clustering's. The settings are those of the C tool's demo.
    classes = ["-train", inputs.each_word_once(), "-output", OUT / "classes.txt", "-min-count", 1, "-iter", 1]
    classes += ["-threads", 2, "-size", 200, "-classes", 500]
    yield Case("classes", [Contender("w2v", [W2V, "train", *classes]), *built("word2vec", *classes)])


def _peer_perplexity(model: Path, text: Path) -> Callable[[], dict[str, float]]:
    def measure() -> dict[str, float]:
        log = subprocess.run(
            [paths["faster-rnnlm"], "-rnnlm", model, "-test", text], capture_output=True, text=True
        ).stderr
        return {"test perplexity": 2 ** float(re.findall(r"Test entropy (\S+)", log)[0])}

    return measure


def rnn() -> Iterator[Case]:
    """WikiText-2 on one thread."""
    text, valid, test = (inputs.unpacked(f"wikitext-2/{part}.txt") for part in ("train", "valid", "test"))
    for hidden in (100, 320):
        ours, theirs = OUT / f"rnn-{hidden}.model", OUT / f"peer-{hidden}.model"
        shared = ["-train", text, "-valid", valid, "-hidden", hidden, "-threads", 1]
        command = [W2V, "rnnlm", "train", *shared, "-o", ours]
        contenders = [
            Contender("w2v --iter 1", [*command, "--iter", 1], our_perplexity(ours, test)),
            Contender("w2v", command, our_perplexity(ours, test)),
        ]
        forget = lambda model=theirs: [file.unlink() for file in OUT.glob(f"{model.name}*")]  # noqa: E731  # or it resumes
        peer = built(
            "faster-rnnlm",
            "-rnnlm",
            theirs,
            *shared,
            "-bptt",
            32,
            "-bptt-skip",
            8,
            quality=_peer_perplexity(theirs, test),
            prepare=forget,
        )
        yield Case(f"RNN, {hidden} units", contenders + peer)
    scorer = Contender("w2v", [W2V, "rnnlm", "score", ours, test, "--threads", 1])
    yield Case("RNN scoring, 320 units", [scorer, *built("faster-rnnlm", "-rnnlm", theirs, "-test", test)])
    briefly = [W2V, "rnnlm", "train", "-o", OUT / "rnn-640.model", "--hidden", 640, "--time-limit", 15]
    once = Contender("reference corpus", [*briefly, inputs.reference(), "--min-count", 5])
    tenfold = Contender("ten times as long", [*briefly, inputs.repeated(10), "--min-count", 50])
    yield Case("RNN memory, 640 units, same vocabulary", [once, tenfold])


def _preset_quality(path: Path) -> dict[str, float]:
    analogies = w2v.evaluate(known_words(w2v.load(path)), inputs.GOOGLE, limit=30_000)
    sections = {record["section"]: record["score"] for record in analogies}
    sentences = w2v.evaluate(path, inputs.SHARED / "sets/sentence/stsb-en-test.csv")[0]["score"]
    return quality(path) | {"semantic": 100 * sections["semantic"], "STS": sentences}


def models() -> Iterator[Case]:
    """The comparison models and the presets, on the reference corpus."""
    corpus = inputs.reference()
    train = [W2V, "train", corpus, "-o", VECTORS, "--seed", "{seed}"]
    for model, size, peer, job in (("ppmi", 300, "scikit-learn", "sklearn_ppmi"), ("lsa", 100, "gensim", "gensim_lsa")):
        ours = Contender("w2v", [*train, "--model", model, "--size", size], quality)
        yield Case(f"{model}, size {size}", [ours, Contender(peer, call(job, corpus, VECTORS, size), quality)])
    for name, text in (("reference corpus", corpus), ("first 10 MB", inputs.prefix(10))):
        presets = {"no preset": [], "fast": ["--preset", "fast"], "best": ["--preset", "best"]}
        model = OUT / "preset.w2v"
        contenders = [
            Contender(preset, [W2V, "train", text, "-o", model, *flags], partial(_preset_quality, model))
            for preset, flags in presets.items()
        ]
        yield Case(f"presets, {name}", contenders + Job(text, cbow=1).gensim())


def _exchanged() -> dict[str, float]:
    sent = re.findall(r"([\d.]+) MB for each million", LOG.read_text())
    return quality() | ({"MB per million words": float(sent[0])} if sent else {})


def mpi() -> Iterator[Case]:
    """Ranks of one thread on this machine."""
    for model, cbow in MODELS.items():
        (alone,) = Job(inputs.reference(), cbow, threads=1).ours("one process")
        mpirun = Path(sys.executable).with_name("mpiexec")
        ranks = [Contender(f"{n} ranks", [mpirun, "-n", n, *alone.command, "--mpi"], _exchanged) for n in (2, 4, 8)]
        yield Case(f"{model}, MPI", [alone, *ranks])


_TRAINING = (train, wide, threads, lists, subwords, models, rnn, mpi, release)
_OTHERS = (reading, sources, files, queries, evaluation, toolkit, jobs)
SUITES = {suite.__name__: suite for suite in _TRAINING + _OTHERS}

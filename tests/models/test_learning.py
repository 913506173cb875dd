import numpy as np
import pytest
from support import TOPICS, numeric_slope, read_corpus, records, topic_purity, write

import w2v
from w2v.models import collobert_weston, softmax
from w2v.models.learner import Tally
from w2v.settings import TrainSettings

OBJECTIVES = [
    {},
    {"hs": True},
    {"hs": True, "negative": 0},
    {"negatives_per": "pair"},
    {"softmax": True},
    {"vectors": "output"},
    {"vectors": "sum"},
]
MODES = [
    *({"model": model, "sample": 0} | objective for model in ("cbow", "skipgram") for objective in OBJECTIVES),
    {"positions": True, "sample": 0},
    {"window": 10**6, "sample": 0},
    {"model": "hlbl", "sample": 0},
    {"model": "cw", "sample": 0, "window": 2, "epochs": 10},
    {"model": "ppmi", "size": 7},
    {"model": "lsa", "size": 7},
    {"preset": "fast", "sample": 0},
    {"preset": "best", "sample": 0},
]


@pytest.mark.parametrize("options", MODES, ids=str)
def test_every_mode_finds_the_planted_topics(monkeypatch, planted, options):
    monkeypatch.setattr("w2v.models.staleness.MIN_ROUNDS", 1000)  # or so short a run would get one thread
    assert topic_purity(w2v.train(planted, **({"size": 20, "threads": 2} | options))) > 0.95


def test_offsets_answer_planted_analogies():
    random = np.random.default_rng(0)
    lines = (
        f"thing{t} w{t}_{f} form{f}\n"
        for t, f in zip(random.integers(0, 12, 30_000), random.integers(0, 4, 30_000), strict=True)
    )
    vectors = w2v.train(write("corpus.txt", "".join(lines)), model="skipgram", size=24, sample=0, threads=1)
    answers = [
        vectors.analogy("w0_0", f"w0_{f}", f"w{t}_0")[0].word == f"w{t}_{f}" for t in range(1, 12) for f in (1, 2, 3)
    ]
    assert np.mean(answers) > 0.9


@pytest.mark.parametrize("model", ["cbow", "skipgram", "hlbl", "cw", "ppmi"])
def test_one_thread_and_one_seed_give_the_same_bytes(planted, model):
    first, again, other = (
        w2v.train(planted, model=model, size=9, threads=1, seed=seed).matrix.tobytes() for seed in (5, 5, 6)
    )
    assert first == again and (first != other or model == "ppmi")


def test_the_vectors_that_can_be_saved(planted):
    inputs, outputs, summed, balanced = (
        w2v.train(planted, size=8, epochs=1, threads=1, vectors=choice).matrix
        for choice in ("input", "output", "sum", "balanced")
    )
    assert summed == pytest.approx(inputs + outputs)
    assert balanced == pytest.approx(inputs + outputs * np.linalg.norm(inputs) / np.linalg.norm(outputs), abs=1e-5)


def test_the_loss_starts_at_chance_and_falls(run, planted):
    (frozen,) = records(run("train", planted, "-o", "v", "--json", "--iter", 1, "--alpha", 1e-9, "--softmax"))
    assert frozen["loss"] == pytest.approx(np.log(61), abs=1e-3)
    epochs = records(run("train", planted, "-o", "v", "--json", "--threads", 1))
    assert [list(epoch) for epoch in epochs] == [["epoch", "loss", "words_per_second", "seconds"]] * 5
    assert epochs[-1]["loss"] < epochs[0]["loss"] < 6 * np.log(2)


def test_eval_scores_each_epoch(run, planted):
    write("pairs.txt", "cat1 cat2 9\ncat1 car2 1\npie1 pie2 8\nsea1 war1 2\n")
    result = run("train", planted, "-o", "v", "--json", "--iter", 2, "--sample", 0, "--eval", "pairs.txt")
    assert [epoch["scores"][0]["score"] >= 0.6 for epoch in records(result)] == [True, True]
    assert result.err.count("pairs.txt") == 2


def test_the_softmax_says_how_long_it_will_take(run, planted):
    assert "will take about 0:00:" in run("train", planted, "-o", "v", "--softmax", "--iter", 1).err


@pytest.mark.parametrize(
    "options",
    [
        ["--alpha", 2],
        ["--alpha", 1e20],
        ["-cbow", 0, "--alpha", 5],
        ["--softmax", "--alpha", 50],
        ["--model", "cw", "--alpha", 1000],
    ],
)
def test_divergence_stops_early_and_names_the_rate(fails, planted, options):
    assert f"learning rate {options[-1]:g}" in fails(
        "train", planted, "-o", "v", "--iter", 10**6, "--sample", 0, *options
    )


def test_runs_of_one_word_at_a_high_rate_do_not_blow_up(planted):
    lines = planted.read_text().splitlines()
    lines[::40] = [f"cat{i % 3} " * 200 for i in range(100)]
    vectors = w2v.train(
        write("corpus.txt", "\n".join(lines)), model="skipgram", window=10, sample=0, alpha=0.15, threads=1
    )
    assert np.linalg.norm(vectors.matrix, axis=1).max() < 10


def test_too_little_memory_says_how_much(fails, planted):
    assert "GB of memory" in fails("train", planted, "-o", "v", "--size", 10**9)


def test_lone_words_teach_nothing(fails):
    assert "nothing was learnt" in fails("train", write("corpus.txt", "a\nb\n" * 50), "-o", "v")


@pytest.mark.parametrize(
    "options", [{"model": "skipgram", "softmax": True}, {"softmax": True}, {"model": "cw", "hidden": 5}]
)
def test_batched_steps_follow_the_gradient(planted, options):
    settings, random = TrainSettings.of(size=3, window=1, **options), np.random.default_rng(0)
    model = (softmax.Softmax if settings.softmax else collobert_weston.CollobertWeston)(read_corpus(planted), settings)
    for tensor in model.tensors.values():
        tensor[:] = random.normal(0, 0.3, tensor.shape)
    windows = np.int32([[1, 2, 3], [4, 2, 5], [3, 1, 3]])

    def step(rate):
        return Tally.total(
            model.step(windows, rate, random)
            if settings.softmax
            else model.step_against(windows, np.int32([6, 1, 2]), rate)
        ).loss

    slopes = {
        name: np.reshape([numeric_slope(lambda: step(0), t, i) for i in np.ndindex(t[:7].shape)], t[:7].shape)
        for name, t in model.tensors.items()
    }
    before = {name: tensor[:7].copy() for name, tensor in model.tensors.items()}
    step(1.0)
    for name, slope in slopes.items():
        scale = (
            collobert_weston.DENSE_RATE
            if name not in ("input", "output")
            else 2
            if name == "input" and settings.model == "cbow"
            else 1
        )
        np.testing.assert_allclose((model.tensors[name][:7] - before[name]) / scale, -slope, atol=2e-3, err_msg=name)


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_the_default_subsampling_spares_a_small_vocabulary(model):
    random = np.random.default_rng(0)
    baskets = (" ".join(f"{TOPICS[row % 5]}{item}" for item in random.permutation(6)[:3]) for row in range(1000))
    assert topic_purity(w2v.train(write("baskets.txt", "\n".join(baskets)), model=model)) > 0.95

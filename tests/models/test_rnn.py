import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import numeric_slope, planted_text, read_corpus, records, topic_purity, write

import w2v
from w2v.arrays import aligned_zeros
from w2v.corpus.sources.listing import Listing
from w2v.models.learner import Job, Tally
from w2v.models.rnn import backpropagation, learning
from w2v.models.rnn.multipliers import BlasMultiplier, fastest_multiplier
from w2v.models.rnn.network import Network
from w2v.models.rnn.scoring import stream_logs, token_logs
from w2v.settings import RnnSettings
from w2v.training.rnn import train_rnn

KINDS = [{}, {"softmax": "full"}, {"activation": "tanh"}, {"carry_state": True}]


def random_learner(planted, **options):
    corpus = read_corpus(planted)
    learner = learning.RnnLearner(corpus, corpus.ids, RnnSettings(hidden=5, dropout=0, **options))
    for tensor in learner.network.tensors.values():
        tensor[:] = np.random.default_rng(tensor.size).normal(0, 0.5, tensor.shape)
    return learner


def plain_logs(network, ids):
    """The model as docs/rnnlm.md states it, one word at a time."""
    weights, state, logs = {k: v.astype(np.float64) for k, v in network.tensors.items()}, 0, []
    for before, word in zip([0, *ids], ids, strict=False):
        cleared = not logs or (before == 0 and not network.settings["carry_state"])
        total = weights["input"][before] + (0 if cleared else weights["recurrent"] @ state)
        state = np.append(
            np.tanh(total) if network.settings["activation"] == "tanh" else 2 / (1 + np.exp(-total)) - 1, 1
        )
        scores, members = (weights["classes"] @ state, np.flatnonzero(network.class_of == network.class_of[word]))
        logs.append(scores[network.class_of[word]] - np.logaddexp.reduce(scores))
        if len(members) > 1:
            scores = weights["output"][network.row_of[members]] @ state
            logs[-1] += scores[list(members).index(word)] - np.logaddexp.reduce(scores)
    return logs


@pytest.fixture(scope="module")
def model(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("rnn") / "model"
    w2v.rnnlm.train(planted, output=path, hidden=24, epochs=4, threads=1, lowercase=True)
    return path


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_scores_follow_the_formula_and_sum_to_one(variant, planted, options):
    learner = random_learner(planted, **options)
    network, ids = learner.network, learner.corpus.ids.read(0, 330)
    logs = np.concatenate([logs for _, logs in stream_logs(network, np.array_split(ids, 7), 2)])
    np.testing.assert_allclose(logs, plain_logs(network, ids), atol=1e-4)
    last = [token_logs(network, np.int32([3, 4, word]))[-1] for word in range(len(network.words))]
    assert np.exp(last).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_gradients_match_the_numerical_ones(variant, monkeypatch, planted, options):
    monkeypatch.setattr(backpropagation, "LEAST_GRADIENT", 1e-6)  # so that every row is chosen
    monkeypatch.setattr(backpropagation, "INPUT_DECAY", 0)
    learner = random_learner(planted, **options)
    network, worker = learner.network, learner.worker()
    words = np.int32([[1, 9, 2], [2, 0, 2], [60, 4, 9], [3, 60, 0], [2, 7, 5]])
    real = np.arange(12) != 10
    masks = [np.float32(np.random.default_rng(seed).random((12, network.width)) * 2) for seed in (1, 2)]
    for mask in masks:
        mask[:, 5:] = 1

    def step(rate):
        worker._multiplier = fastest_multiplier(1) if rate else BlasMultiplier()  # rounding would swamp a slope
        state = aligned_zeros(3, network.width)
        return Tally.total(worker.step(words, real, state, masks, rate, np.random.default_rng(0))).loss

    names = [name for name in network.tensors if name != "output" or options.get("softmax") != "full"]
    slopes = {
        n: np.reshape([numeric_slope(lambda: step(0), t, i) for i in np.ndindex(t.shape)], t.shape)
        for n, t in network.tensors.items()
        if n in names
    }
    before, rate = {name: tensor.copy() for name, tensor in network.tensors.items()}, 1.0
    for energy in learner.energy.values():
        energy[:] = 1e8  # so that Adagrad divides by a known number
    step(rate)
    found = {name: gradient[: len(slopes[name]), :6] for name, gradient in worker.gradients.items()}
    for name, factor in (("input", backpropagation.INPUT_RATE / network.gain), ("output", backpropagation.OUTPUT_RATE)):
        found[name] = (network.tensors[name] - before[name]) / (factor * 1e-4)
    for name, slope in slopes.items():
        np.testing.assert_allclose(found[name], -slope, atol=0.01, err_msg=name)


@pytest.mark.parametrize("options", KINDS[:3], ids=str)
def test_a_dependency_five_words_back_is_learnt(options):
    generator = random.Random(0)
    lines = [
        f"open{n} {' '.join(generator.choices('xyz', k=4))} close{n}\n" for n in generator.choices(range(4), k=20_000)
    ]
    network = train_rnn(Listing.of(write("corpus.txt", "".join(lines))), {"threads": 1, **options})
    for n in range(4):
        ids = np.int32([network.words.index(word) for word in f"open{n} x y z x close{n}".split()])
        assert np.exp(token_logs(network, ids)[-1]) > 0.9  # chance is 0.25


def test_only_a_carried_state_sees_the_line_before(run):
    write("corpus.txt", "a\nb\nc\nd\n" * 3000)
    for flags, low, high in (([], 1.95, 2.1), (["--carry-state"], 1, 1.2)):
        run("rnnlm", "train", "corpus.txt", "-o", "model", "--hidden", 16, "--iter", 6, "--threads", 1, *flags)
        result = run("rnnlm", "test", "model", "corpus.txt", "--json")
        assert low < records(result)[0]["perplexity"] < high
        assert ("carried" in result.err) == bool(flags)


def test_a_very_wide_network_does_not_diverge(monkeypatch):
    monkeypatch.setattr(learning, "MIN_STEPS", 1)  # so that a short text has steps of full length
    random = np.random.default_rng(0)
    text = write("zipf.txt", "\n".join(map(" ".join, (2000 ** random.random((600, 20))).astype(int).astype(str))))
    corpus = read_corpus(text)
    learner = learning.RnnLearner(corpus, corpus.ids, RnnSettings(hidden=1600, dropout=0, threads=1))
    starts, worker = np.arange(0, len(corpus.ids) - 100, learner.block), learner.worker()
    for number in range(14):
        job = Job(random.choice(starts, learner.blocks_per_job), np.ones(1, np.float32), 1, 0, number, 10**6)
        tally = Tally.total(worker.train(job))
        assert tally.loss / tally.predictions < 2 * learner.untrained_loss


def test_a_stored_model_gives_the_same_scores(planted):
    network = train_rnn(Listing.of(planted), {"output": "model.gz", "hidden": 16, "epochs": 1})
    ids = np.int32([5, 9, 2, 0, 7, 0])
    assert np.array_equal(token_logs(Network.load("model.gz"), ids), token_logs(network, ids))


def test_perplexity_counts_and_agrees_with_the_scores(run, model):
    write("test.txt", planted_text(50, seed=3) + "cat1 zebra cat2")
    (result,) = records(run("rnnlm", "test", model, "test.txt", "--json"))
    assert (result["tokens"], result["unknown"]) == (554, 1) and result["perplexity"] < 20
    assert result["perplexity"] == pytest.approx(10 ** (-result["log10_probability"] / 554))
    scores = [float(score) for (score,) in run("rnnlm", "score", model, "test.txt").rows]
    assert sum(scores) == pytest.approx(result["log10_probability"] - 10, abs=1e-3)


def test_a_sentence_always_gets_the_same_number(run, model):
    lines = [
        "cat1 cat2 cat3",
        "",
        *planted_text(300, seed=4).splitlines(),
        "CAT1  cat2\tcat3",
        "cat1 <unk> cat3",
        "cat1 zebra cat3",
        "a </s> b",
    ]
    scores = run("rnnlm", "score", model, stdin="\n".join(lines)).out.split()
    assert len(scores) == len(lines) and all(float(score) < 0 for score in scores)
    assert scores[0] == scores[-4] == run("rnnlm", "score", model, "-", stdin=lines[0]).out.strip()
    assert scores[-3] == scores[-2] and float(scores[-2]) < float(scores[0]) - 9
    ((label, total, *cells),) = run("rnnlm", "score", model, "--nbest", "--per-word", stdin="Utt-7 " + lines[0]).rows
    assert (label, total, cells[::2]) == ("Utt-7", scores[0], ["cat1", "cat2", "cat3", "</s>"])
    assert sum(map(float, cells[1::2])) == pytest.approx(float(total), abs=1e-5)


def test_scores_stream(model):
    with subprocess.Popen(
        ["w2v", "rnnlm", "score", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for _ in range(2):
            process.stdin.write(b"cat1 cat2\n")
            assert float(process.stdout.readline()) < 0


def test_generate(run, fails, model):
    command = ("rnnlm", "generate", model, "-n", 30, "--prefix", "Sea1 sea2")
    text = run(*command).out
    assert text == run(*command).out != run(*command, "--seed", 2).out
    assert all(line.startswith("sea1 sea2") for line in text.splitlines())
    assert np.mean([word[:3] in ("sea", "the") for word in text.split()]) > 0.9
    assert len(set(run(*command, "--temperature", 0, "--max-words", 5).out.splitlines())) == 1
    assert "'zebra'" in fails("rnnlm", "generate", model, "--prefix", "zebra")


def test_a_model_serves_as_vectors(run, model):
    run("convert", model, "vectors.txt")
    assert w2v.load("vectors.txt").matrix.shape == (63, 24) and topic_purity(w2v.load(model)) > 0.95


def test_the_time_limit_ends_training_with_a_model(run, planted):
    epochs = records(run("rnnlm", "train", planted, "-o", "model", "--iter", 10**6, "--time-limit", 0.01, "--json"))
    assert len(epochs) <= 2 and Network.load("model").hidden == 100


def test_rare_words_become_unk(run, planted):
    run("rnnlm", "train", planted, "-o", "model", "--max-vocab", 10, "--iter", 1, "--hidden", 16)
    assert Network.load("model").words[:2] == ["</s>", "<unk>"]


def test_clear_errors(fails, model, planted, planted_vectors):
    assert "learning rate 1000" in fails("rnnlm", "train", planted, "-o", "out", "--alpha", 1000)
    assert not Path("out").exists()
    assert "holds no words" in fails("rnnlm", "test", model, write("empty.txt", "\n"))
    assert "damaged" in fails("rnnlm", "test", write("cut", model.read_bytes()[:-100]), planted)
    assert "not a w2v" in fails("rnnlm", "test", planted_vectors, planted)


@pytest.mark.parametrize("options", [[], ["--tokenize"]])
def test_a_lines_own_markers_are_its_bounds(run, options):
    plain = planted_text(200)
    marked = "".join(f"<s> {line} </s>\n" for line in plain.splitlines())
    for name, text in (("plain", plain), ("marked", marked)):
        run("rnnlm", "train", write("text", text), "-o", name, "--hidden", 7, "--iter", 1, "--threads", 1, *options)
    assert Path("plain").read_bytes() == Path("marked").read_bytes()
    assert run("rnnlm", "score", "plain", stdin=marked).out == run("rnnlm", "score", "plain", stdin=plain).out
    scored = run("rnnlm", "score", "plain", "--json", stdin="cat1 cat2\nno such cat1\n")
    assert [record["unknown"] for record in records(scored)] == [0, 2]


def test_a_record_gets_one_score_whatever_line_ends_it_holds(run, model):
    records = write("texts.jsonl", '{"text": "cat1\\ncat2"}\n{"text": "cat1 cat2"}\n')
    first, second = run("rnnlm", "score", model, records).rows
    assert first == second


def test_a_misspelt_keyword_is_named(model, planted):
    loaded = w2v.rnnlm.load(model)
    for method in (loaded.test, loaded.score_file):
        with pytest.raises(w2v.UsageError, match="did you mean 'threads'"):
            method(planted, thread=1)

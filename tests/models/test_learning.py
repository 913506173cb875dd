import numpy as np
import pytest
from scipy import sparse
from support import TOPICS, numeric_slope, read_corpus, records, topic_purity, write

import w2v
from w2v.models import collobert_weston, lanczos, lsa, ppmi, softmax, svd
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


def test_ppmi_on_a_case_worked_by_hand():
    corpus = read_corpus(write("corpus.txt", "a b\na b\na c\n"))
    for shift in (1, 1.5):
        matrix = ppmi.ppmi_matrix(corpus, TrainSettings(window=1, shift=shift)).toarray()[1:, 1:]
        z = 3**0.75 + 2**0.75 + 1
        ratios = [[0, 2 / 3 * z / 2**0.75, 1 / 3 * z], [z / 3**0.75, 0, 0], [z / 3**0.75, 0, 0]]
        np.testing.assert_allclose(matrix, np.log(np.maximum(np.array(ratios) / shift, 1)), atol=1e-6)


def test_lsa_splits_long_lines_and_weights_by_entropy():
    matrix = lsa.lsa_matrix(read_corpus(write("corpus.txt", "a a b\n\na c\n")), TrainSettings(document_words=2))
    spread = 1 + (2 / 3 * np.log(2 / 3) + 1 / 3 * np.log(1 / 3)) / np.log(4)
    expected = [[np.log(3) * spread, 0, np.log(2) * spread], [0, np.log(2), 0], [0, 0, np.log(2)]]
    np.testing.assert_allclose(matrix.toarray()[1:], expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_lsa_finds_the_same_documents_in_blocks_of_any_size(monkeypatch, seed):
    random = np.random.default_rng(seed)
    lines = [random.choice(list("abcde"), random.integers(0, 12)).tolist() for _ in range(20)]
    corpus, longest = read_corpus(write("corpus.txt", "\n".join(map(" ".join, lines)))), int(random.integers(1, 8))
    monkeypatch.setattr(lsa, "BLOCK", int(random.integers(1, 30)))
    found = lsa.lsa_matrix(corpus, TrainSettings(document_words=longest)).toarray().T
    documents = [line[start : start + longest] for line in lines for start in range(0, len(line), longest)]
    assert (found > 0).tolist() == [[word in document for word in corpus.vocabulary.words] for document in documents]


@pytest.mark.parametrize("decay", [0, 1], ids=["flat", "falling"])
@pytest.mark.parametrize("tolerance", [0.02, 1e-4], ids=["usual", "with restarts"])
def test_the_sparse_svd_agrees_with_the_dense_one(variant, monkeypatch, decay, tolerance):
    monkeypatch.setattr(lanczos, "TOLERANCE", tolerance)
    monkeypatch.setattr(svd, "BAND_ENTRIES", 1)
    matrix = sparse.random_array((700, 900), density=0.05, dtype=np.float32, rng=0)
    matrix = (matrix * np.arange(1, 701, dtype=np.float32)[:, None] ** -decay).tocsc()
    found = svd.factorize(matrix, TrainSettings(model="lsa", size=40, singular_power=1, threads=2), "")
    values = np.linalg.svd(matrix.toarray(), compute_uv=False)[:40]
    np.testing.assert_allclose(found.T @ found / np.outer(values, values), np.eye(40), atol=max(tolerance, 1e-3))
    np.testing.assert_allclose(np.linalg.norm(matrix.T @ found, axis=0), values**2, max(tolerance, 1e-3))


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_the_default_subsampling_spares_a_small_vocabulary(model):
    random = np.random.default_rng(0)
    baskets = (" ".join(f"{TOPICS[row % 5]}{item}" for item in random.permutation(6)[:3]) for row in range(1000))
    assert topic_purity(w2v.train(write("baskets.txt", "\n".join(baskets)), model=model)) > 0.95


def test_lsa_of_low_rank_has_zeros_past_it_and_repeats():
    lines = [" ".join(f"w{group}_{word}" for word in range(200)) + "\n" for group in range(8)]
    first, again = (w2v.train(write("text", "".join(lines) * 50), model="lsa", size=20).matrix for _ in range(2))
    assert first.tobytes() == again.tobytes() and np.abs(first).any(axis=0).tolist() == [True] * 8 + [False] * 12


@pytest.mark.parametrize("rank", [1, 3, 600])
def test_the_sparse_svd_of_a_matrix_with_few_distinct_singular_values(rank):
    matrix = sparse.csc_array(np.float32(np.arange(600)[:, None] % rank == np.arange(600) % rank))
    found = svd.factorize(matrix, TrainSettings(model="lsa", size=100, singular_power=1), "")
    expected = np.diag(np.arange(100) < rank)
    np.testing.assert_allclose(found.T @ found / (600 / rank) ** 2, expected, atol=1e-3)


def test_lsa_stays_exact_over_millions_of_documents():
    words = (600 ** np.random.default_rng(0).random(4_000_000) ** 3).astype(np.int32)
    matrix = sparse.csc_array((np.full(len(words), 0.3, np.float32), words, np.arange(len(words) + 1)))
    found = svd.factorize(matrix.tocsr(), TrainSettings(model="lsa", size=3, singular_power=1), "")
    np.testing.assert_allclose(np.linalg.norm(found, axis=0), 0.3 * np.sqrt(np.bincount(words)[1:4]), 2e-3)

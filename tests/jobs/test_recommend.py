"""predict, --hold-out, --task next, --window line and similarity --all."""

from collections import Counter

import numpy as np
import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st
from support import read_corpus, records, stems, write

import w2v
from w2v.arrays import unit
from w2v.corpus.baskets import shuffle_long_lines
from w2v.models.sampling import WindowSampler, noise_distribution

QUICK = {"size": 16, "sample": 0, "threads": 1}


def chain_text(lines=1500, length=8):
    """Walks around a ring of 40 items, by one step or sometimes two."""
    random = np.random.default_rng(0)
    walks = (random.integers(0, 40, (lines, 1)) + random.choice([1, 1, 1, 2], (lines, length)).cumsum(axis=1)) % 40
    return "".join(" ".join(f"i{item}" for item in walk) + "\n" for walk in walks)


@pytest.mark.parametrize(
    "options",
    [{}, {"ns_exponent": 0}, {"ns_exponent": -0.5}, {"hs": True, "negative": 0}, {"softmax": True}, {"subwords": True}],
    ids=str,
)
def test_the_probabilities_are_those_of_the_text(options):
    """Beside "hub" stand a, b and c, as 6 to 3 to 1. Elsewhere c is common, so counts alone would mislead."""
    pairs = [["hub", "a"]] * 600 + [["hub", "b"]] * 300 + [["hub", "c"]] * 100 + [["c", "other"]] * 1500
    pairs = [pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))]
    answers = dict(w2v.train(pairs, model="skipgram", epochs=30, **QUICK, **options).predict("hub", 99))
    assert [answers[word] for word in "abc"] == pytest.approx([0.6, 0.3, 0.1], abs=0.04)
    assert answers.keys() == {"a", "b", "c", "other"} and sum(answers.values()) == pytest.approx(1)


@pytest.mark.parametrize("options", [{}, {"positions": True}, {"preset": "best"}, {"hs": True, "negative": 0}], ids=str)
@pytest.mark.parametrize("through", ["memory", "checkpoint", "init", "smaller"])
def test_every_kind_of_model_predicts(planted, options, through):
    model = w2v.train(planted, checkpoint="ck", **QUICK, **options)
    model = {
        "memory": lambda: model,
        "checkpoint": lambda: w2v.load("ck"),
        "init": lambda: w2v.train(planted, init=model),
        "smaller": lambda: w2v.convert(model, size=12),
    }[through]()
    assert {word[:3] for word, _ in model.predict(["pie1", "pie2"], 5)} <= {"pie", "the"}


def test_an_export_to_fasttext_predicts_alike_or_not_at_all(planted):
    model = w2v.train(planted, output="m.bin", format="fasttext", ns_exponent=0.5, **QUICK)
    assert w2v.predict("m.bin", "cat1") == model.predict("cat1")
    for options in ({}, {"ns_exponent": 0.5, "center": True}):
        w2v.train(planted, output="other.bin", format="fasttext", **QUICK, **options)
        assert not w2v.load("other.bin").can_predict


def test_hlbl_predicts_the_next_word():
    model = w2v.train(write("walks.txt", chain_text()), model="hlbl", window=2, epochs=20, **QUICK)
    assert [word for word, _ in model.predict(["i3", "i4"], 2)] == ["i5", "i6"]


def test_unseen_words_predict_only_through_trained_subwords(run, fails, inflected, subword_model):
    unseen = stems()[0][0] + "ung"
    assert {word[:6] for word, _ in run("predict", subword_model, unseen).rows} <= set(stems()[0])
    w2v.train(inflected, output="spelt.w2v", spelling=1, epochs=1, **QUICK)
    assert "unknown word" in fails("predict", "spelt.w2v", unseen)
    assert len(run("predict", "spelt.w2v", stdin=f"{unseen}\n{stems()[0][1]}\n", status=1).rows) == 10


def test_the_command(run, fails, planted, planted_vectors):
    w2v.train(planted, output="m.w2v", **QUICK)
    found = records(run("predict", "m.w2v", "-n", 2, "--json", stdin="cat1\nnope\nsea1 sea2\n", status=1))
    assert [record["query"] for record in found] == ["cat1"] * 2 + ["sea1 sea2"] * 2
    assert found[0]["score"] == pytest.approx(w2v.predict("m.w2v", "cat1")[0].score, abs=1e-6)
    assert "-o NAME.w2v" in fails("predict", planted_vectors, stdin="cat1\n")
    w2v.train(planted, output="tree.w2v", hs=True, negative=0, epochs=1, **QUICK)
    with pytest.raises(w2v.W2VError, match="just the words it was trained with"):
        w2v.load("tree.w2v", limit=20).predict(w2v.load("tree.w2v").words[1])


def test_noise_never_draws_a_word_that_the_text_lacks():
    assert noise_distribution(np.array([9, 4, 1, 0]), -0.5).tolist() == pytest.approx([0, 1 / 3, 2 / 3, 0])


@given(st.lists(st.lists(st.sampled_from(["a", "b c", "=d", "e\tf", "A", "\\n"]), max_size=5), min_size=1, max_size=8))
def test_what_is_held_out_is_written_and_not_counted(lines):
    from w2v.evaluation.datasets.special_files import read_histories
    from w2v.files.tables import TextFile

    lines = [["a", "a"], *lines]
    vocabulary = w2v.count(lines, hold_out="next.txt", min_count=1)
    kept = Counter(item for line in lines for item in (line[:-1] or line))
    assert dict(zip(vocabulary.words[1:], vocabulary.counts[1:], strict=True)) == kept
    assert read_histories(TextFile.read("next.txt")) == [line for line in lines if len(line) > 1]


def test_training_is_as_if_the_last_items_had_never_been_there():
    lines = [line.split() for line in chain_text().splitlines()]
    lines = [[f"i{item}" for item in range(40)] + ["end"], *lines]  # which fixes the order of equal counts
    held = w2v.train(lines, hold_out="next.txt", **QUICK)
    assert np.array_equal(held.matrix, w2v.train([line[:-1] for line in lines], **QUICK).matrix)


def test_next_items_are_scored_beside_the_most_popular(run):
    run("train", write("log.txt", chain_text()), "--preset", "items", "--hold-out", "next.txt", "-o", "m.w2v")
    found = records(run("evaluate", "m.w2v", "next.txt", "--task", "next", "--json"))
    scores = {(record["section"], record["metric"]): record["score"] for record in found}
    assert scores["all", "hit_rate"] > 0.99 and 0.6 < scores["all", "ndcg"] < 1
    assert 0.15 < scores["most popular", "hit_rate"] < 0.4 and all(r["low"] <= r["score"] <= r["high"] for r in found)


def test_the_scores_of_next_items_by_hand():
    angles = np.radians([0, 10, 20, 30])
    vectors = w2v.Vectors(["a", "b", "A", "c"], np.stack([np.cos(angles), np.sin(angles)], axis=1))
    write("next.txt", "c a b\nc a A\na a\nnew b\na new\n")  # first, second, the query itself, and two unknown
    hit_rate, ndcg, popular, _ = w2v.evaluate(vectors, "next.txt", task="next")
    assert (hit_rate["score"], hit_rate["covered"], hit_rate["total"], popular["score"]) == (0.4, 3, 5, 0.6)
    assert ndcg["score"] == pytest.approx((1 + 1 / np.log2(3)) / 5)


def test_histories_as_a_spreadsheet_saves_them():
    vectors = w2v.Vectors(["café", "green tea"], np.eye(2))
    write("next.txt", '"green tea"\t"cafe\u0301"\t\r\n')
    assert w2v.evaluate(vectors, "next.txt", task="next")[0]["score"] == 1


def test_a_basket_has_no_order():
    """The first and the last of 30 items meet as often as any two, in windows of a bounded size."""
    corpus = read_corpus(write("baskets.txt", (" ".join(map(str, range(30))) + "\n") * 6000))
    sampler = WindowSampler(corpus, 0, 5, fixed=True, look_ahead=True, shuffles=True)
    planner, met = sampler.planner(), Counter()
    for start in range(0, len(corpus.ids), sampler.block):
        words, windows = planner.draw(start, 1)
        for centre, first, size in windows[words[windows[:, 0]] == 1]:
            met.update(np.delete(words[first : first + size + 1], centre - first).tolist())
    assert len(met) == 29 and max(met.values()) < 1.2 * min(met.values())


def test_a_huge_basket_is_shuffled_whole():
    corpus = read_corpus(write("baskets.txt", "a b c\n" + " ".join(map(str, range(300_000))) + "\n"))
    before = corpus.ids.read(0, len(corpus.ids))
    shuffle_long_lines(corpus.ids)
    after = corpus.ids.read(0, len(corpus.ids))
    assert after[:4].tolist() == [1, 2, 3, 0] and after[-1] == 0 and np.array_equal(np.sort(after), np.sort(before))
    assert np.median(np.abs(np.diff(after))) > 50_000


def test_window_line_joins_the_ends_of_baskets(run, fails):
    fillers = " ".join(f"f{number}" for number in range(12))
    write("baskets.txt", "".join(f"left{n % 9} {fillers} right{n % 9}\n" for n in range(3000)))
    run("train", "baskets.txt", "--preset", "items", "--window", "line", "--iter", 10, "-o", "m.w2v")
    assert next(word for word, _ in w2v.predict("m.w2v", "left3", 30) if word[0] != "f") == "right3"
    run("train", "baskets.txt", "--init", "m.w2v", "--iter", 1, "-o", "more.w2v")
    run("convert", "more.w2v", "m.bin", "--format", "fasttext")
    assert "integer or 'line'" in fails("train", "baskets.txt", "--window", "row", "-o", "m.w2v", status=2)
    assert "cbow and skipgram" in fails(
        "train", "baskets.txt", "--window", "line", "--model", "cw", "-o", "x", status=2
    )


@given(st.integers(2, 200), st.integers(1, 70), st.sampled_from([1, 9000, 1 << 25]), st.integers(0, 9))
def test_all_neighbours_are_the_exact_ones(variant, monkeypatch, n_words, count, band, seed):
    """The vectors lie along the axes, so that cosines are exact and ties abound."""
    monkeypatch.setattr("w2v.vectors.all_neighbors.BLOCK", 64)
    monkeypatch.setattr("w2v.vectors.all_neighbors.BAND_ANSWERS", band)
    random = np.random.default_rng(seed)
    matrix = random.choice([-1, 1], (n_words, 16)) * (random.random((n_words, 1)) < 0.9)
    words = [f"w{row}" for row in range(n_words)]
    words[random.integers(n_words)] = "</s>"
    cosines = unit(matrix.astype(np.float32)) @ unit(matrix.astype(np.float32)).T
    expected = [
        (
            word,
            [
                (words[j], cosines[i, j])
                for j in np.argsort(-cosines[i], kind="stable")
                if words[j] not in (word, "</s>")
            ][:count],
        )
        for i, word in enumerate(words)
        if word != "</s>"
    ]
    assert list(w2v.neighbors(w2v.Vectors(words, matrix), count)) == expected


def test_all_gives_what_a_batch_of_every_word_does(run, fails, planted_vectors):
    batch = run("similarity", planted_vectors, "-n", 3, stdin="\n".join(w2v.load(planted_vectors).words[1:])).rows
    every = run("similarity", planted_vectors, "--all", "-n", 3).rows
    assert [row[:2] for row in every] == [row[:2] for row in batch]
    assert "takes no words" in fails("similarity", planted_vectors, "--all", "cat1", status=2)


def test_the_callers_blas_keeps_its_threads_between_answers():
    vectors = w2v.Vectors(map(str, range(50)), np.random.default_rng(0).normal(size=(50, 4)))
    with threadpoolctl.threadpool_limits(2, user_api="blas"):
        answers = vectors.nearest_all()
        next(answers)
        assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"} == {2}

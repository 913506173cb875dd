"""The Python API."""

import inspect
import multiprocessing
import operator
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import planted_text, read_corpus, tokens_of, write

import w2v
from w2v import cli

QUICK = {"size": 8, "epochs": 2, "threads": 1}
LINES = planted_text(500).splitlines()
SENTENCES = [line.split() for line in LINES]


@pytest.fixture(scope="module")
def model():
    return w2v.train(SENTENCES, **QUICK)


def reusing_one_list():
    tokens = []
    for sentence in SENTENCES:
        tokens[:] = sentence
        yield tokens


@pytest.mark.parametrize(
    "corpus",
    [
        lambda: write("corpus.txt", "\n".join(LINES)),
        lambda: [str(write("a.txt", "\n".join(LINES[:9]))), write("b.txt", "\n".join(LINES[9:]))],
        reusing_one_list,
        lambda: map(tuple, SENTENCES),
        lambda: np.array(SENTENCES),
        lambda: pd.Series(LINES).str.split(),
        lambda: w2v.Text(pd.Series(LINES)),
        lambda: w2v.Text(line + "\r\n" for line in LINES),
    ],
)
def test_every_kind_of_corpus_gives_the_same_vectors(model, corpus):
    trained = w2v.train(corpus(), **QUICK)
    assert trained.words == model.words and np.array_equal(trained.matrix, model.matrix)


@given(
    st.lists(st.lists(st.sampled_from(["a", "B", "ΟΣ", "x,", "</s>", "é" * 20, ""])), max_size=9),
    st.booleans(),
    st.booleans(),
)
def test_tokens_are_read_as_their_text_is(monkeypatch, sentences, lowercase, tokenize):
    monkeypatch.setattr("w2v.corpus.sources.iterables.BLOCK", 9)
    sentences = [*sentences, ["end"]]
    lines = list(map(" ".join, sentences))
    file, *others = (
        tokens_of(read_corpus(corpus, lowercase=lowercase, tokenize=tokenize))
        for corpus in (write("text", "\n".join(lines)), sentences, w2v.Text(lines))
    )
    assert others == [file, file]


def test_a_token_may_hold_a_space_or_be_a_number():
    baskets = [["ice cream", "a\tb", 7], None, np.array([7, 8])] * 9
    assert list(w2v.train(baskets, output="m.w2v", save_vocab="vocab", **QUICK)) == list(w2v.load("m.w2v"))
    assert w2v.count(baskets, read_vocab="vocab").words == ["</s>", "7", "ice cream", "a\tb", "8"]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["the cat sat", "on the mat"], "w2v.Text"),
        (pd.Series(["the cat sat"]), "w2v.Text"),
        (pd.DataFrame({"text": ["the cat"]}), "not a DataFrame"),
        ([["the", "cat"], "on the mat"], "sentence 2 is 'on the mat'"),
        (w2v.Text([["the", "cat"]]), "lists of tokens go without it"),
        ([["the", 1.5]], "not 1.5"),
        ([["the", "cat\n"]], "line end"),
        ([["the", "c\0t"]], "NUL"),
        (iter([]), "empty"),
    ],
)
def test_a_mix_up_is_named(corpus, message):
    with pytest.raises(w2v.W2VError, match=message):
        w2v.train(corpus)


def test_python_names_the_keyword_and_the_shell_the_flag(fails):
    with pytest.raises(w2v.UsageError, match=r"^`epochs` must be"):
        w2v.train(SENTENCES, epochs=0)
    with pytest.raises(w2v.W2VError, match="reaches min_count=9999"):
        w2v.train(SENTENCES, min_count=9999)
    for wrong, meant in (("vector_size", "size"), ("mincount", "min_count"), ("iter", "epochs")):
        with pytest.raises(TypeError, match=f"'{wrong}'; did you mean '{meant}'"):
            w2v.train(SENTENCES, **{wrong: 1})
    assert "--iter must be" in fails("train", "c", "-o", "v", "--iter", 0, status=2)
    assert "Text" not in fails("train", "no such file", "-o", "v")


@pytest.mark.parametrize("name", ["train", "evaluate", "convert", "phrase", "questions"])
def test_each_option_of_a_command_is_a_keyword_that_editors_see(name):
    only_in_the_shell = {"train", "corpus", "cbow", "binary", "text", "c_binary", "quiet", "debug", "as_json"}
    options = {param.name for param in cli.w2v.get_command(None, name).params} - only_in_the_shell
    assert options - {"gates", "table", "list"} <= set(inspect.signature(getattr(w2v, name)).parameters)


def test_the_protocols(model):
    assert list(model) == model.words and len(model) == 62 and "cat1" in model and 7 not in model
    assert np.array_equal(model[["cat1", "war2"]], [model["cat1"], model["war2"]])
    assert repr(model) == "<Model 'model': 62 words of size 8>"


def test_a_query_may_be_a_vector_or_a_difference(model):
    assert model.nearest(model["cat1"], 4)[1:] == model.nearest("cat1", 3) == w2v.similarity(model, "cat1", 3)
    assert model.nearest(model["cat1"].tolist(), 1)[0].word == "cat1"
    difference, analogy = model.nearest(["war1", "car2"], minus=["car1"]), w2v.analogy(model, "car1", "war1", "car2")
    assert dict(difference) == pytest.approx(dict(analogy), abs=1e-5)
    with pytest.raises(w2v.UsageError, match="vectors of 8 finite numbers"):
        model.nearest(np.ones(7))


def test_a_model_crosses_to_another_process(model):
    model.save("m.w2v")
    mapped = w2v.load("m.w2v")
    assert np.array_equal(pickle.loads(pickle.dumps(mapped)).tensors["output"], model.tensors["output"])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(operator.methodcaller("nearest", "cat1"), [mapped]) == model.nearest("cat1")
        with pytest.raises(w2v.UnknownWordError, match=r"^unknown word 'cat11'"):
            pool.apply(operator.getitem, [model, "cat11"])


def test_training_from_another_thread(model):
    with ThreadPoolExecutor() as pool:
        assert np.array_equal(pool.submit(w2v.train, SENTENCES, checkpoint="ck", **QUICK).result().matrix, model.matrix)


def test_ctrl_c_stops_the_call_and_its_threads():
    threads = threading.active_count()
    (timer := threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])).start()
    with pytest.raises(KeyboardInterrupt):
        w2v.train(SENTENCES, epochs=10**8)
        time.sleep(9)
    timer.join()
    assert threading.active_count() == threads


def test_a_bar_is_drawn_only_if_asked(capsys):
    w2v.train(SENTENCES, **QUICK)
    assert capsys.readouterr() == ("", "")
    w2v.train(SENTENCES, progress=True, **QUICK)
    assert "training: 100%" in capsys.readouterr().err


def test_phrases_go_straight_into_training():
    phrased = w2v.phrase([["in", "new", "york", str(number)] for number in range(99)], thresholds=2.0)
    assert {phrase.text for phrase in phrased.phrases} == {"in_new", "new_york"}
    assert list(phrased)[98] == ["in_new", "york", "98"] and "in_new" in w2v.train(phrased, **QUICK)


def test_the_language_model(run):
    trained = w2v.rnnlm.train(SENTENCES, hidden=7, epochs=1, threads=1, output="m.rnn")
    w2v.rnnlm.train(write("text", "\n".join(LINES)), hidden=7, epochs=1, threads=1).save("file.rnn")
    assert Path("m.rnn").read_bytes() == Path("file.rnn").read_bytes()
    scores = pickle.loads(pickle.dumps(trained)).score([LINES[0], "", SENTENCES[1]])
    printed = run("rnnlm", "score", "m.rnn", stdin=f"{LINES[0]}\n\n{LINES[1]}\n").out.split()
    assert scores == pytest.approx(list(map(float, printed)))
    assert trained.test(w2v.Text(LINES[:2]))["log10_probability"] == pytest.approx(scores[0] + scores[2], abs=1e-3)
    assert [" ".join(words) for words in trained.generate(2)] == run(
        "rnnlm", "generate", "m.rnn", "-n", 2
    ).out.splitlines()
    assert np.array_equal(trained.vectors.matrix, w2v.load("m.rnn").matrix)

"""NAME.w2v: the whole model."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, planted_text, write

import w2v

QUICK = {"size": 6, "epochs": 2, "threads": 1}


@pytest.fixture(scope="module")
def stored(planted):
    w2v.train(planted, output=planted.with_name("model.w2v"), lowercase=True, **QUICK)
    return planted.with_name("model.w2v").read_bytes()


@pytest.mark.parametrize(
    "options", [{}, {"preset": "best"}, {"hs": True, "negative": 0}, {"model": "hlbl"}, {"model": "cw"}], ids=str
)
@pytest.mark.parametrize("name", ["m.w2v", "m.w2v.gz"])
def test_a_model_reads_back_whole(planted, options, name):
    trained = w2v.train(planted, output=name, **QUICK, **options)
    loaded = w2v.load(name)
    assert (loaded.words, loaded.settings) == (trained.words, trained.settings) and loaded.counts[0] == 4000
    assert np.array_equal(loaded.matrix, trained.matrix) and ("vectors" in loaded.tensors) == ("preset" in options)
    assert all(np.array_equal(loaded.tensors[name], tensor) for name, tensor in trained.tensors.items())


@pytest.mark.parametrize("model", ["cbow", "lsa"])
@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npy", "v.tsv"])
def test_convert_exports_what_train_would_have_written(run, planted, model, name):
    for output in ("m.w2v", "direct-" + name):
        run("train", planted, "-o", output, "--model", model, "--size", 6, "--threads", 1, "--center")
    run("convert", "m.w2v", name)
    assert Path(name).read_bytes() == Path("direct-" + name).read_bytes()


def test_a_format_option_wins_over_the_name(run, planted):
    run("train", planted, "-o", "m.w2v", "--text", "--size", 6)
    assert Path("m.w2v").read_text().startswith("62 6\n")


def test_queries_and_sets_are_lower_cased_as_the_corpus_was(run, stored):
    write("m.w2v", stored)
    result = run("similarity", "m.w2v", "CAT1")
    assert result.err == "" and result.out == run("similarity", "m.w2v", "cat1").out
    pairs = write("pairs.txt", "CAT1 Cat2 9\nCAT1 CAR2 1\ncar1 car3 8\n")
    assert w2v.evaluate("m.w2v", pairs, exact_case=True, limit=62)[0]["covered"] == 3


def test_it_serves_init_as_a_checkpoint_does(planted):
    model = w2v.train(planted, output="m.w2v", checkpoint="ck", model="skipgram", preset="fast", **QUICK)
    more = write("more.txt", planted_text(300, seed=1).replace("cat0", "kitten"))
    before = model.matrix.copy()
    first, *others = (w2v.train(more, init=start, threads=1, output="n.w2v") for start in ("ck", "m.w2v", model))
    assert all(np.array_equal(first.matrix, other.matrix) for other in others) and np.array_equal(model.matrix, before)
    again = w2v.load("n.w2v")
    assert again.counts[again.words.index("kitten")] == more.read_text().count("kitten")


def test_fewer_words_keep_their_own_rows_of_each_tensor(stored):
    whole = w2v.load(write("m.w2v", stored))
    w2v.convert("m.w2v", "few.w2v", words=["war3", "the"], normalize=True)
    few, rows = w2v.load("few.w2v"), [whole.words.index(word) for word in ("the", "war3")]
    assert np.linalg.norm(few.matrix, axis=1) == pytest.approx(1)
    assert all(np.array_equal(few.tensors[name], whole.tensors[name][rows]) for name in ("input", "output", "counts"))


def test_a_tensor_is_checked_when_it_is_first_used(run, fails, planted, stored):
    outputs = w2v.load(write("whole.w2v", stored)).tensors["output"].tobytes()
    write("m.w2v", stored.replace(outputs, outputs[::-1]))
    run("similarity", "m.w2v", "cat1")
    assert "m.w2v: the file is damaged: the checksum of its tensor 'output'" in fails(
        "train", planted, "--init", "m.w2v", "-o", "v"
    )


def test_a_later_version_or_a_cut_file(fails, stored):
    assert "newer w2v" in fails("similarity", write("a", stored.replace(b'"version": "1"', b'"version": "2"')), "cat1")
    assert "cut short" in fails("similarity", write("b", stored[:-9]), "cat1")


@given(data=st.data())
def test_no_changed_byte_gives_another_model(stored, data):
    whole, changed = w2v.load(write("whole", stored)), bytearray(stored)
    changed[data.draw(st.integers(0, 1200) | st.integers(0, len(stored) - 1))] ^= data.draw(st.integers(1, 255))
    with contextlib.suppress(w2v.W2VError):
        model = w2v.load(write("changed", bytes(changed)))
        assert (model.words, model.settings, set(model.tensors)) == (whole.words, whole.settings, set(whole.tensors))
        assert all(np.array_equal(model.tensors[name], whole.tensors[name]) for name in whole.tensors)


def test_format_1_still_opens():
    """The file was written from corpus.txt when the format was new. Never write it again."""
    model = w2v.load(ROOT / "tests/stored/format-1.w2v")
    assert np.array_equal(model.matrix, w2v.load(ROOT / "tests/stored/format-1.w2v.txt").matrix)
    assert set(dict(model.tensors)) == {"vectors", "input", "output", "tree", "leaves", "counts"}
    assert w2v.train(ROOT / "tests/stored/corpus.txt", init=model).settings["hs"]

"""--init."""

import lzma

import numpy as np
import pytest
from support import planted_text, write

import w2v
from w2v.arrays import unit
from w2v.files.tensors import load_tensors


@pytest.mark.parametrize("source", ["old.txt", "old.checkpoint"])
def test_init_keeps_what_was_learnt_and_adds_words(run, fails, planted, source):
    run("train", planted, "-o", "old.txt", "--checkpoint", "old.checkpoint", "--size", 20, "--sample", 0)
    write(
        "more.txt",
        "\n".join(line for line in planted_text(seed=1).splitlines() if "cat" in line).replace("cat0", "kitten"),
    )
    run("train", "more.txt", "--init", source, "-o", "new.txt", "--sample", 0)
    old, new = w2v.load("old.txt"), w2v.load("new.txt")
    assert new.words == [*old.words, "kitten"] and np.array_equal(new["war1"], old["war1"])
    assert not np.array_equal(new["cat1"], old["cat1"]) and new.nearest("kitten")[0].word.startswith("cat")
    assert "size 20, not --size 30" in fails("train", "more.txt", "--init", source, "-o", "new.txt", "--size", 30)


def test_the_stored_settings_are_the_defaults(run, fails, planted):
    settings = ("--model", "skipgram", "--lowercase", "--tokenize", "--size", 8, "--window", 2)
    run("train", planted, "-o", "old", "--checkpoint", "old.ck", *settings)
    command = ("train", write("more.txt", "CAT1, Kitten.\n" * 9), "--init", "old.ck", "-o", "new")
    run(*command, "--checkpoint", "new.ck", "--iter", 2)
    old, new = (load_tensors(name).details["settings"] for name in ("old.ck", "new.ck"))
    assert new == old | {"epochs": 2} and "kitten" in w2v.load("new")
    assert "model skipgram, not --model hlbl" in fails(*command, "--model", "hlbl")
    run(*command, "--checkpoint", "new.ck", "--preset", "best")
    assert [load_tensors("new.ck").details["settings"][name] for name in ("size", "window")] == [8, 8]


@pytest.fixture(scope="module")
def unit_vectors(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("earlier") / "start.bin"
    with lzma.open(shared / "corpora/wiki-18m.txt.xz") as text:
        vectors = w2v.train(write(path.with_name("text"), text.read(2 * 10**7)), size=48, threads=1)
    w2v.Vectors(vectors.words, unit(vectors.matrix)).save(path)
    return path


@pytest.mark.parametrize("options", [{}, {"preset": "best"}, {"model": "skipgram"}], ids=str)
def test_other_text_does_not_wreck_normalised_vectors(shared, unit_vectors, options):
    with lzma.open(shared / "corpora/wikitext-2/valid.txt.xz") as text:
        other = write("other.txt", text.read().lower())
    before, after = (
        w2v.evaluate(vectors, shared / "eval/analogy/questions-words.txt", limit=10_000)[-1]["score"]
        for vectors in (unit_vectors, w2v.train(other, init=unit_vectors, threads=1, **options))
    )
    assert after > before - 0.015 > 0.1

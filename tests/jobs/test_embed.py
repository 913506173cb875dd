"""A vector for each line."""

import gzip
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TOPICS, records, stems, write

import w2v
from w2v.arrays import unit
from w2v.vectors import sentences

pytestmark = pytest.mark.filterwarnings("ignore::w2v.W2VWarning")
LINES = ["cat1 the cat2", "", "nothing known", "sea1 </s> sea2", "cat3"]


@pytest.fixture(scope="module")
def stored(planted):
    w2v.train(planted, output=(path := planted.with_name("embedding.w2v")), size=24, sample=0, threads=1)
    return path


@pytest.fixture(scope="module")
def model(stored):
    return w2v.load(stored)


def test_the_method_as_the_manual_states_it(model):
    shares = model.counts[1:] / model.counts[1:].sum()
    weights = sentences.SMOOTHING / (sentences.SMOOTHING + shares)
    units = unit(model.matrix[1:]).astype(float)
    centred = units - np.average(units, axis=0, weights=shares * weights)
    spread = np.cov(centred.T, aweights=shares * weights, bias=True)
    values, axes = np.linalg.eigh(spread + np.eye(24) * sentences.SHRINKAGE * spread.trace() / 24)
    words = unit((centred @ axes / np.sqrt(values) @ axes.T).astype(np.float32)) * weights[:, None]
    total = sum(words[model.words.index(word) - 1] for word in ("cat1", "the", "cat1", "sea2"))
    assert model.embed("cat1 the cat1 unknown sea2") == pytest.approx(total / np.linalg.norm(total), abs=1e-4)


@pytest.mark.parametrize("has_counts", [True, False])
def test_lines_of_one_topic_are_alike(model, has_counts):
    vectors = model if has_counts else w2v.Vectors(model.words, model.matrix)
    firsts, seconds = (vectors.embed([f"the {t}{n} {t}{n + 1} the {t}{n + 2}" for t in TOPICS]) for n in (0, 5))
    assert (firsts @ seconds.T).argmax(axis=1).tolist() == list(range(len(TOPICS)))


def test_every_line_keeps_its_place(run, stored, model):
    result = run("embed", stored, write("lines.txt", "\r\n".join(LINES)), "-o", "lines.npy")
    assert np.array_equal(found := np.load("lines.npy"), model.embed(LINES)) and found.dtype == np.float32
    assert np.linalg.norm(found, axis=1) == pytest.approx([1, 0, 0, 1, 1])
    assert "zero rows for 2 lines" in result.err and "5 lines of 8 tokens, 2 unknown" in result.err
    assert np.array_equal(np.array(run("embed", stored, stdin="\n".join(LINES)).rows, np.float32), found)
    assert np.allclose([r["vector"] for r in records(run("embed", stored, "lines.txt", "--json"))], found, atol=1e-6)
    run("embed", stored, write("empty.txt", ""), "-o", "empty.npy.gz")
    assert np.load(io.BytesIO(gzip.decompress(Path("empty.npy.gz").read_bytes()))).shape == (0, 24)


def test_only_an_array_that_cannot_go_back_waits_in_the_temporary_folder(run, stored, model):
    lines = write("lines.txt", "\n".join(LINES * 300))
    run("embed", stored, lines, "-o", "direct.npy", "--temp-dir", "absent")
    run("embed", stored, lines, "-o", "spooled.npy.gz")
    assert gzip.decompress(Path("spooled.npy.gz").read_bytes()) == Path("direct.npy").read_bytes()
    assert np.array_equal(np.load("direct.npy"), model.embed(LINES * 300))


def test_a_record_is_one_row_whatever_it_holds(model):
    texts = ["cat1\ncat2\n", None, "sea1\r\n\r\nsea2", "war1"]
    expected = model.embed(["cat1 cat2", "", "sea1 sea2", "war1"])
    write("a.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts))
    write("a.csv", "id,text\n" + "".join(f'{n},"{text or ""}"\n' for n, text in enumerate(texts)))
    for found in (w2v.embed(model, "a.jsonl"), w2v.embed(model, "a.csv"), model.embed(texts)):
        assert np.array_equal(found, expected)
    assert np.array_equal(model.embed([None, ["cat1", "cat2"], []]), expected[[1, 0, 1]])
    assert np.array_equal(w2v.embed(model, write("p.txt", "cat1\ncat2\n\nwar1"), paragraphs=True), expected[[0, 3]])
    write("log.csv", "user,item\nu,cat1\nv,war1\nu,cat2\n")
    assert np.array_equal(w2v.embed(model, "log.csv", field="item", group_by="user"), expected[[0, 3]])


@given(st.lists(st.lists(st.sampled_from(["cat1", "sea2", "THE", "x", "war3,"]), max_size=6).map(" ".join), max_size=9))
def test_a_lines_vector_does_not_depend_on_the_others(monkeypatch, model, lines):
    monkeypatch.setattr(sentences, "RUN_NUMBERS", 50)
    together = model.embed(lines)
    assert len(together) == len(lines)
    assert all(np.array_equal(row, model.embed(line)) for row, line in zip(together, lines, strict=True))


def test_a_line_longer_than_a_batch(model):
    write("long.txt", "war1\n" + "cat1 " * 900_000 + "sea1 " * 900_000 + "\nart1\n")
    assert w2v.embed(model, "long.txt") == pytest.approx(model.embed(["war1", "cat1 sea1", "art1"]), abs=0.01)


def test_raw_text_finds_its_words(planted, model):
    raw = w2v.train(planted, lowercase=True, tokenize=True, size=8, epochs=1)
    for vectors in (raw, model):
        assert vectors.embed("Cat1, (SEA2)!") == pytest.approx(vectors.embed("cat1 sea2"), abs=1e-6)
    assert not model.embed([["cat1,sea2"]]).any()  # a token is never split


def test_unseen_words_are_composed(run, subword_model):
    lines = [f"{topic[0]}ung" for topic in stems()] + [" ".join(topic[1:9]) for topic in stems()]
    result = run("embed", subword_model, stdin="\n".join(lines))
    unseen, known = np.split(np.array(result.rows, float), 2)
    assert (unseen @ known.T).argmax(axis=1).tolist() == list(range(6)) and "6 composed" in result.err


def test_a_pipe_gets_each_answer_before_it_sends_the_next(stored):
    with subprocess.Popen(
        ["w2v", "embed", stored], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for _ in range(2):
            process.stdin.write(b"cat1\n")
            assert process.stdout.readline().count(b"\t") == 23
        process.stdin.close()


def test_a_remark_beside_two_words_makes_no_sentences(model):
    write("pairs.tsv", "".join(f"cat1\t{t}2\t{n}.5\ta remark of more than a few words\n" for n, t in enumerate(TOPICS)))
    assert w2v.evaluate(model, "pairs.tsv")[0]["task"] == "relatedness"


def test_refusals(fails, stored):
    assert "also an input" in fails("embed", stored, write("t.txt", "a"), "-o", "t.txt")
    assert "does not write this as .csv" in fails("embed", stored, "t.txt", "-o", "v.csv", status=2)
    assert "both come from standard input" in fails("embed", "-", status=2)


@pytest.mark.parametrize("task", [[], ["--task", "sentence"]])
def test_sets_of_sentences(run, stored, task):
    rows = [
        f'"The {a}1, the {a}2 and {a}3.",A {b}4 or a {b}5 {b}6,{5 if a == b else 0}.0\n' for a in TOPICS for b in TOPICS
    ]
    record = records(
        run("evaluate", stored, write("sts.csv", "".join(rows) + "no such,words at all,1.0\n"), "--json", *task)
    )[1]
    assert (record["task"], record["covered"], record["total"]) == ("sentence", 36, 37) and record["score"] > 0.9

"""A large binary file's rows stay in the file for a few queries. Here every file counts as large."""

import os

import numpy as np
import pytest
from support import write

import w2v
from w2v.formats import binary
from w2v.vectors.loading import as_vectors

WORDS = ["</s>", *(f"w{'x' * (row % 7)}{row}" for row in range(1, 5000))]
MATRIX = np.random.default_rng(0).standard_normal((5000, 50), np.float32)


@pytest.fixture(autouse=True)
def large(isolated, monkeypatch):
    monkeypatch.setattr(binary, "LAZY_BYTES", 0)
    w2v.Vectors(WORDS, MATRIX).save("v.bin")
    w2v.Vectors(WORDS, MATRIX).save("v.bin.gz")  # which is never left in its file


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("limit", [None, 3001])
def test_the_rows_are_the_same(end, limit):
    rows = (word.encode() + b" " + row.tobytes() + end for word, row in zip(WORDS, MATRIX, strict=True))
    vectors = w2v.load(write("other.bin", b"5000 50\n" + b"".join(rows)), limit)
    assert vectors.words == WORDS[:limit] and np.array_equal(vectors.matrix, MATRIX[:limit])


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["similarity", WORDS[4999]], ""),
        (["similarity", WORDS[1], WORDS[4000]], ""),
        (["analogy", *WORDS[7:10], "--method", "mul"], ""),
        (["similarity"], "\n".join(WORDS[:20])),
        (["similarity"], "\n".join(WORDS[:300])),
    ],
)
def test_the_answers_are_the_same(run, arguments, stdin):
    lazy, held = (run(arguments[0], name, *arguments[1:], stdin=stdin).rows for name in ("v.bin", "v.bin.gz"))
    assert lazy and [row[:-1] for row in lazy] == [row[:-1] for row in held]
    assert [float(row[-1]) for row in lazy] == pytest.approx([float(row[-1]) for row in held], abs=2e-6)


def test_damage_is_found_before_any_answer(fails):
    os.truncate("v.bin", os.path.getsize("v.bin") - 10)
    assert "row 5,000 is cut short" in fails("similarity", "v.bin", WORDS[1])


def test_the_first_of_a_repeated_word_wins(run):
    w2v.Vectors(["a", "b", "a"], [[1, 0], [1, 0], [0, 1]]).save("twice.bin")
    assert run("similarity", "twice.bin", "a").rows == [["b", "1.000000"]]


def test_a_replaced_file_still_answers_and_an_overwritten_one_is_an_error():
    vectors = as_vectors("v.bin", lazily=True)
    answers = vectors.nearest(WORDS[1])
    w2v.Vectors(WORDS, MATRIX[::-1]).save("v.bin")
    assert vectors.nearest(WORDS[1]) == answers
    vectors = as_vectors("v.bin", lazily=True)
    write("v.bin", "something else")
    with pytest.raises(w2v.W2VError, match="has changed"):
        vectors.nearest(WORDS[1])

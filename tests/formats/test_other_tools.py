"""Files as other programs write them, and as they get damaged."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

import w2v

WORDS = ["route 66", "cat", "web 2.0", "ice cream", "1984", "new abc york"]
MATRIX = np.random.default_rng(0).standard_normal((6, 12), np.float32)


def lines(after_word=" ", spelling="{}", words=WORDS):
    numbers = (" ".join(spelling.format(str(x) if spelling == "{}" else x) for x in row) for row in MATRIX)
    return "".join(f"{word}{after_word}{row}\n" for word, row in zip(words, numbers, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "6 12\n" + lines(),
        lines(spelling="{:.6f}"),
        "6 12\n" + lines(spelling="{:.7g}").replace("\n", " \n"),
        lines("\t"),
        b"6 12\n" + b"".join(word.encode() + b" " + row.tobytes() for word, row in zip(WORDS, MATRIX, strict=True)),
    ],
    ids=["gensim", "GloVe", "fastText", "wikipedia2vec", "gensim's binary"],
)
@pytest.mark.parametrize("block", [7, 1 << 18])
def test_words_that_hold_spaces_or_end_in_a_number(monkeypatch, content, block):
    monkeypatch.setattr("w2v.files.reading.BLOCK", block)
    monkeypatch.setattr("w2v.formats.binary.LAZY_BYTES", block)
    vectors = w2v.load(write("v", content))
    assert vectors.words == WORDS and np.allclose(vectors.matrix, MATRIX, atol=1e-6)


@pytest.mark.parametrize("blank", [" ", "\t", ""])
def test_a_row_with_a_blank_word_is_left_out(blank):
    with pytest.warns(w2v.W2VWarning, match="1 row whose word is blank"):
        vectors = w2v.load(write("v", f"3 2\ncat 1 0\n{blank} 0.5 0.5\ndog 0 1\n"))
    assert vectors.words == ["cat", "dog"] and vectors.matrix.tolist() == [[1, 0], [0, 1]]


def test_dl4j():
    assert w2v.load(write("v", "2 2 10\nB64:b3ds 0.5 1\nB64:YSBi 1 2\n")).words == ["owl", "a b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1.5e-01 2.5e-01\n-3.0e+00 1.0e+00\n", "only numbers"),
        ("0.5 0.25 -0.125\n0.25 0.5 0.75\n", "only numbers"),
        (",0,1,2\ncat,0.5,0.25,-0.125\n", "CSV"),
        ("word 0 1 2\ncat 0.51234 0.25123 -0.12512\n", "headings"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS"),
        ("<!DOCTYPE html>\n<title>Error 404\n</title>\n", "it starts '<!DOCTYPE html>"),
        ("2 2\ncat 1 0\ndog 0 1\nowl 1 1\n", "correct the count in its first line"),
        (lines(spelling="{:.6f}", words="abcdef")[:-3], "is cut short"),
    ],
)
def test_a_refusal_gives_the_true_cause(fails, content, message):
    assert message in fails("similarity", write("v", content), "cat")


def test_two_arrays_in_one_npy_file():
    w2v.Vectors(WORDS, MATRIX).save("v.npy")
    with pytest.raises(w2v.W2VError, match="goes on"):
        w2v.load(write("v.npy", Path("v.npy").read_bytes() * 2))


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npy", "v.tsv", "v.bin.gz", "v.txt.zst", "v.txt.zip"])
@given(data=st.data())
def test_a_cut_file_is_an_error_or_has_lost_next_to_nothing(name, data):
    w2v.Vectors(list("abcdef"), MATRIX).save(name)
    whole = Path(name).read_bytes()
    length = data.draw(st.integers(0, len(whole) - 1) | st.integers(len(whole) - 12, len(whole) - 1))
    with contextlib.suppress(w2v.W2VError):
        vectors = w2v.load(write(name, whole[:length]))
        assert vectors.words == list("abcdef") and np.allclose(vectors.matrix, MATRIX, atol=1e-3)


@pytest.mark.parametrize("name", ["v.bin.gz", "v.bin.bz2", "v.txt.xz", "v.txt.zst", "v.txt.zip"])
@given(data=st.data())
def test_a_changed_byte_is_an_error_where_there_is_a_checksum(name, data):
    w2v.Vectors(list("abcdef"), MATRIX).save(name)
    content = bytearray(Path(name).read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    with contextlib.suppress(w2v.W2VError):
        vectors = w2v.load(write(name, bytes(content)))
        assert vectors.words == list("abcdef") and np.array_equal(vectors.matrix, MATRIX)


@given(data=st.data())
def test_a_byte_more_or_less_among_binary_numbers_is_an_error(data):
    w2v.Vectors(list("abcdef"), MATRIX).save("v.bin")
    whole = Path("v.bin").read_bytes()
    place = len("6 12\na ") + 51 * data.draw(st.integers(1, 4)) + data.draw(st.integers(0, 47))
    with pytest.raises(w2v.W2VError):
        w2v.load(write("v.bin", whole[:place] + whole[place + data.draw(st.sampled_from([-1, 1])) :]))


def test_the_projector_gets_no_line_that_looks_blank():
    w2v.Vectors(words := ["a", "\u00a0", "\u00a0\u200b", "b"], MATRIX[:4]).save("v.tsv")
    assert all(map(str.strip, Path("v.metadata.tsv").read_text().splitlines())) and w2v.load("v.tsv").words == words


def test_convert_looks_words_up_as_queries_do(run):
    w2v.Vectors(["</s>", "route", "king", "cat"], MATRIX[:4]).save("v")
    for listed, kept in (("route 66\nKing\n", ["king"]), ("</s> 9\ncat 5\n", ["</s>", "cat"])):
        run("convert", "v", "out", "--words", "-", stdin=listed)
        assert w2v.load("out").words == kept

import contextlib
import gzip
import pickle
import struct
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import write

import w2v

TEXT = "3 2\nthe 0.5 -1\ncafé 2 0.25\nis\u00a0it 0.001 3\n"
WORDS, ROWS = ["the", "café", "is\u00a0it"], np.float32([[0.5, -1], [2, 0.25], [0.001, 3]])
NAMES = {"text": "v.txt", "binary": "v.bin", "glove": "v.glove", "npy": "v.npy", "projector": "v.tsv"}


def binary(end=b"\n", rows=ROWS, header=b"3 2\n"):
    return header + b"".join(word.encode() + b" " + row.tobytes() + end for word, row in zip(WORDS, rows, strict=True))


@st.composite
def any_vectors(draw):
    word = st.one_of(
        st.text(max_size=5),
        st.text("a1. -", max_size=4),
        st.binary(max_size=4).map(lambda b: b.decode(errors="surrogateescape")),
    )
    words = draw(st.lists(word, min_size=1, max_size=4, unique=True))
    floats = st.floats(width=32, allow_nan=False, allow_infinity=False)
    return w2v.Vectors(words, draw(arrays(np.float32, (len(words), draw(st.integers(1, 4))), elements=floats)))


@pytest.mark.parametrize("format", NAMES)
@given(vectors=any_vectors())
@example(vectors=w2v.Vectors(["\f"], [[0.5]]))
@example(vectors=w2v.Vectors(["\v"], [[0, 0]]))
@example(vectors=w2v.Vectors(["\udcfe\udcff"], [[1]]))
@example(vectors=w2v.Vectors(["BZh11AY&SY"], [[1]]))
def test_what_is_saved_reads_back_to_the_bit(vectors, format):
    try:
        vectors.save(NAMES[format], format)
    except w2v.W2VError as error:
        assert "cannot hold the word" in str(error)
        assert not all(word.isalpha() for word in vectors.words)
    else:
        loaded = w2v.load(NAMES[format])
        assert loaded.words == vectors.words and loaded.matrix.tobytes() == vectors.matrix.tobytes()


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.bin.gz", "v.txt.zst", "v.glove", "v.npy", "v.tsv"])
def test_many_blocks_of_any_floats(name):
    matrix = np.random.default_rng(0).integers(0, 2**32, (3000, 70), np.uint32).view(np.float32)
    vectors = w2v.Vectors([f"w{row}" for row in range(3000)], np.nan_to_num(matrix))
    vectors.save(name, "glove" if "glove" in name else None)
    assert w2v.load(name).matrix.tobytes() == vectors.matrix.tobytes()
    assert w2v.load(name, limit=2500).words == vectors.words[:2500]


@given(st.from_regex(r"-?[0-9]{1,9}\.[0-9]{0,12}", fullmatch=True) | st.just("16777217.0") | st.just("16777219.0"))
def test_the_quick_parser_agrees_with_from_chars(number):
    quick, general = w2v.load(write("v", f"a {number} {number}e0\n")).matrix[0]
    assert quick.tobytes() == general.tobytes()


def test_the_bytes():
    vectors = w2v.Vectors(WORDS, ROWS)
    vectors.save("v.txt")
    vectors.save("v.bin")
    assert Path("v.txt").read_text() == TEXT and Path("v.bin").read_bytes() == binary()


@pytest.mark.parametrize(
    "content",
    [
        binary(),
        binary(end=b""),
        gzip.compress(binary(), mtime=0),
        TEXT.partition("\n")[2],
        TEXT.replace("\n", " \r\n"),
        "\ufeff" + TEXT,
        TEXT.encode("utf-16"),
        TEXT.replace("0.001", "+1E-3").replace(" ", "\t"),
        TEXT + "\n \n\n",
        "\n" + TEXT.rstrip(),
    ],
)
@pytest.mark.parametrize("block", [3, 1 << 18])
def test_the_format_is_found_from_the_content(monkeypatch, content, block):
    monkeypatch.setattr("w2v.files.reading.BLOCK", block)
    vectors = w2v.load(write("misleading.bin", content))
    assert vectors.words == WORDS and np.array_equal(vectors.matrix, ROWS)


def test_words_with_spaces_or_cut_characters_keep_their_bytes(run, fails):
    write("glove.txt", b"a 1 2\n. . . 3 4\ncaf\xc3 5 6\n")
    assert w2v.load("glove.txt").words == ["a", ". . .", "caf\udcc3"]
    run("convert", "glove.txt", "again.txt", "--format", "glove")
    assert Path("again.txt").read_bytes() == Path("glove.txt").read_bytes()
    assert "cannot hold the word '. . .'" in fails("convert", "glove.txt", "out.bin")
    assert not Path("out.bin").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (binary()[:-4], "row 3 is cut short; --limit 2"),
        (binary(header=b"4 2\n"), "ends after row 3"),
        (binary(header=b"2 2\n"), "goes on after row 2"),
        (binary(header=b"3 1\n"), "row 2 does not start with a word"),
        (binary(rows=ROWS * np.float32([[1], [np.inf], [1]])), "row 2 holds NaN or infinity"),
        (TEXT.replace("3 2", "4 2"), "ends after row 3"),
        (TEXT.replace("3 2", "2 2"), "goes on after row 2"),
        (TEXT.replace("3 2", "3 3"), "row 1 ('the 0.5 -1') has fewer than 3"),
        (TEXT.replace("3 2", "3 1"), "row 1 ('the 0.5 -1') has more than 1"),
        (TEXT.replace(" 0.25", ""), "row 2 ('café 2') has fewer"),
        (TEXT.replace("0.25", "nan"), "holds NaN"),
        (TEXT.replace("0.25", "1e39"), "holds NaN or infinity"),
        (TEXT.replace("0.25", "0,25"), "row 2 ('café 2 0,25') has a value that is not a number"),
        ("100000000000 300\nthe 1\n", "100,000,000,000 rows"),
        (gzip.compress(b"100000000000 300\nthe 1\n", mtime=0), "would need"),
        ("", "it is empty"),
        ("plain prose here\n", "not a file of word vectors"),
        ("0.5\t1.5\n", "v.metadata.tsv"),
        (pickle.dumps({"a": 1}), "save_word2vec_format"),
        (struct.pack("<ii", 793712314, 12), "fastText"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_damage_is_named(fails, content, message):
    assert message in fails("similarity", write("v", content), "the")


def test_an_endless_row(fails):
    assert "a row is longer than the limit" in fails("similarity", write("v", b"1 2\nthe " + b"1" * (1 << 26)), "the")


@pytest.mark.parametrize("content", [binary()[:-4], TEXT[:-3], TEXT.replace("3 2", "100000000000 2")])
def test_limit_reads_the_start_of_a_damaged_file(content):
    assert w2v.load(write("v", content), limit=2).words == WORDS[:2]


def test_the_first_of_a_repeated_word_wins():
    with pytest.warns(w2v.W2VWarning, match="2 repeated words, such as 'a'") as caught:
        vectors = w2v.load(write("v", "a 1\nb 2\na 3\nc 4\nb 5\n"))
    assert len(caught) == 1 and vectors.words == ["a", "b", "c"] and vectors.matrix.ravel().tolist() == [1, 2, 4]


@given(
    st.sampled_from([binary(), TEXT.encode(), TEXT.encode()[4:]]),
    st.lists(
        st.tuples(
            st.integers(0, 60),
            st.integers(0, 3),
            st.binary(max_size=4) | st.sampled_from([b" ", b"\n", b"+", b"e", b"{"]),
        ),
        max_size=4,
    ),
)
def test_a_mutated_file_loads_or_gets_our_error(content, edits):
    for place, length, new in edits:
        content = content[:place] + new + content[place + length :]
    with contextlib.suppress(w2v.W2VError), warnings.catch_warnings(action="ignore", category=w2v.W2VWarning):
        vectors = w2v.load(write("v", content))
        assert np.isfinite(vectors.matrix).all() and all(vectors.words)


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_gensim_loads_what_we_write(planted_vectors, name):
    gensim = pytest.importorskip("gensim")
    (ours := w2v.load(planted_vectors)).save(name)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(name, binary=name == "v.bin")
    assert theirs.index_to_key == ours.words and np.array_equal(theirs.vectors, ours.matrix)


def test_other_tools_files(shared):
    shapes = {"euclidean_vectors.bin": (2747, 10), "lee_fasttext.vec": (1762, 10), "test_glove.txt": (76, 50)}
    for name, shape in shapes.items():
        assert w2v.load(shared / "samples/other" / name).matrix.shape == shape
    text, packed = (w2v.load(shared / "samples/c-tool" / name) for name in ("vectors.txt", "vectors.bin"))
    assert text.words == packed.words and np.allclose(text.matrix, packed.matrix, atol=1e-6)
    packed.save("again.bin")
    assert Path("again.bin").read_bytes() == (shared / "samples/c-tool/vectors.bin").read_bytes()


def test_convert_keeps_listed_words_and_normalises(run):
    write("words.txt", "\ufeffis\u00a0it\r\n\r\nThe\r\nabsent\r\n")
    result = run("convert", write("v.txt", TEXT), "out.npy", "--words", "words.txt", "--normalize")
    assert "1 listed word, such as 'absent'" in result.err
    assert Path("out.words.txt").read_text() == "the\nis\u00a0it\n"
    np.testing.assert_allclose(np.load("out.npy"), ROWS[::2] / np.linalg.norm(ROWS[::2], axis=1, keepdims=True), 1e-6)

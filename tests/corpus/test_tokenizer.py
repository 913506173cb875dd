import re
import warnings
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_corpus, tokens_of, write

import w2v
from w2v.corpus._tokenizer import WordTable, separate_punctuation
from w2v.corpus.corpus import Scan
from w2v.corpus.sources.files import FileSource
from w2v.corpus.text_reader import _kinds
from w2v.corpus.vocabulary import Vocabulary
from w2v.settings import TextSettings
from w2v.training.distributed.shares import share_of

PIECES = st.one_of(
    st.sampled_from([b" ", b"\t", b"\n", b"\r", b"\r\n", b"a", b"b", b"</s>", b"\xc2\xa0", b"\xe2\x82", b"\x0c"]),
    st.binary(max_size=20).map(lambda data: data.replace(b"\0", b"")),
    st.sampled_from([15, 16, 17, 33, 999, 1000, 1001, 2500]).map(lambda length: b"x" * length),
)
TEXTS = st.lists(PIECES, max_size=40).map(lambda pieces: b"start" + b"".join(pieces))


def plain_tokens(data):
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    tokens = re.findall(rb"\n|[^ \t\n]+", data if data.endswith(b"\n") else data + b"\n")
    return ["</s>" if t == b"\n" else t.decode(errors="surrogateescape") for t in tokens if len(t) <= 1000]


def scanned(sources, **options):
    with warnings.catch_warnings(action="ignore", category=w2v.W2VWarning):
        scan = Scan("corpus", TextSettings(**options)).read(sources)
    words = Vocabulary.of(scan.table, np.arange(scan.table.size)).words
    tokens = [words[word] for word in scan.ids.read(0, len(scan.ids))]
    assert Counter(tokens) == +Counter(dict(zip(words, scan.table.counts.tolist(), strict=True)))
    return tokens


@given(TEXTS, st.sampled_from([1, 3, 64, 4096]))
def test_any_bytes_in_any_blocks_give_the_plain_tokens(monkeypatch, data, block):
    monkeypatch.setattr("w2v.files.reading.BLOCK", block)
    assert scanned([FileSource(str(write("corpus.txt", data)))]) == plain_tokens(data)


@given(TEXTS, st.integers(2, 6))
def test_the_ranks_shares_make_the_whole(data, ranks):
    files = [str(write("a.txt", data)), str(write("b.txt", "x y".encode("utf-16"))), str(write("c.txt", data[:40]))]
    shares = [token for rank in range(ranks) for token in scanned(share_of(files, None, rank, ranks))]
    assert shares == scanned(list(map(FileSource, files)))


@given(st.text("aΣς'-.,1 \n«é\u00ad", max_size=60), st.sampled_from([1, 2, 5]))
def test_case_and_punctuation_do_not_depend_on_the_blocks(monkeypatch, text, block):
    source = [FileSource(str(write("corpus.txt", text)))]
    monkeypatch.setattr("w2v.files.reading.BLOCK", 4096)
    whole = scanned(source, lowercase=True, tokenize=True)
    monkeypatch.setattr("w2v.files.reading.BLOCK", block)
    assert scanned(source, lowercase=True, tokenize=True) == whole


@given(st.binary(max_size=60))
def test_separating_punctuation_invents_nothing(data):
    remaining = iter(data)
    assert all(byte in remaining for byte in separate_punctuation(data, _kinds()).replace(b" ", b""))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Don\'t," she said (twice).', '" don\'t , " she said ( twice ) .'),
        ("A well-known 3.14, or 1,000 - new_york's", "a well-known 3.14 , or 1,000 - new_york's"),
        ("«Привет», МИР…\u00a0да", "« привет » , мир … да"),
        ("यह किताब है। مرحبا، عالم؟", "यह किताब है । مرحبا ، عالم ؟"),
        ("hy\u00adphen $5", "hyphen $ 5"),
    ],
)
def test_tokenize(text, expected):
    assert tokens_of(read_corpus(write("corpus.txt", text), tokenize=True, lowercase=True))[:-1] == expected.split()


def test_a_growing_table_keeps_every_word():
    words, table = (
        [b"%x" % number * (1 + number % 7) + b"." + b"%d" % number for number in range(200_000)],
        WordTable(),
    )
    ids = np.concatenate(
        [table.encode(b" ".join(words[start : start + 999]) + b" ") for start in range(0, len(words), 999)]
    )
    assert np.array_equal(ids, np.arange(1, len(words) + 1))
    assert np.array_equal(table.add(words), ids)


def test_counts_are_64_bit():
    table = WordTable()
    table.add([b"a"])
    table.counts[1] = 2**32 - 1
    table.encode(b"a a ")
    assert table.counts[1] == 2**32 + 1

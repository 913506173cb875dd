import gzip
import re
import warnings
from collections import Counter
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_corpus, tokens_of, write

import w2v
from w2v.corpus._punctuation import separate_punctuation
from w2v.corpus._tokenizer import WordTable
from w2v.corpus.corpus import Scan
from w2v.corpus.rules import TWO_PLANES, apply_rules, kinds, respelt
from w2v.corpus.sources.files import FileSource
from w2v.corpus.sources.listing import Listing
from w2v.corpus.vocabulary import Vocabulary
from w2v.files.conllu import read_sentences
from w2v.files.reading import read_lines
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


def in_batches_of(monkeypatch, length):
    monkeypatch.setattr("w2v.files.reading.BLOCK", length)
    for module in ("batches", "sources.source", "sources.files"):
        monkeypatch.setattr(f"w2v.corpus.{module}.BATCH_BYTES", length)
    monkeypatch.setattr("w2v.corpus.sources.source.Source.length", length)
    monkeypatch.setattr("w2v.corpus.sources.files.HEAD_BYTES", 1)


def scanned(sources, **options):
    with warnings.catch_warnings(action="ignore", category=w2v.W2VWarning):
        scan = Scan("corpus", TextSettings(**options)).read(sources)
    words = Vocabulary.of(scan.table, np.arange(scan.table.size)).words
    tokens = [words[word] for word in scan.ids.read(0, len(scan.ids))]
    assert Counter(tokens) == +Counter(dict(zip(words, scan.table.counts.tolist(), strict=True)))
    return tokens


@given(TEXTS, st.sampled_from([1, 3, 64, 4096]))
def test_any_bytes_in_any_blocks_give_the_plain_tokens(monkeypatch, data, block):
    in_batches_of(monkeypatch, block)
    path = write("corpus.txt", data)
    assert scanned([FileSource(path)]) == plain_tokens(data)
    if len(data) < 200 * block:
        assert scanned([FileSource(path, path.stat())], threads=3) == plain_tokens(data)


@given(TEXTS, st.integers(2, 6))
def test_the_ranks_shares_make_the_whole(data, ranks):
    files = [str(write("a.txt", data)), str(write("b.txt", "x y".encode("utf-16"))), str(write("c.txt", data[:40]))]
    shares = [token for rank in range(ranks) for token in scanned(share_of(files, TextSettings(), rank, ranks))]
    assert shares == scanned(list(map(FileSource, files)))


@given(st.text("aΣς'-.,1 \n\r«é\u00ad", max_size=60), st.sampled_from([1, 2, 5]), st.booleans())
def test_the_rules_do_not_depend_on_the_batches_or_the_threads(monkeypatch, text, block, paragraphs):
    path, rules = write("corpus.txt", "a " + text), {"lowercase": True, "tokenize": True, "paragraphs": paragraphs}
    in_batches_of(monkeypatch, 4096)
    whole = scanned([FileSource(path)], **rules)
    if not paragraphs:
        assert whole == plain_tokens(
            apply_rules(b"\n".join(path.read_bytes().splitlines()) + b"\n", lowercase=True, tokenize=True)
        )
    in_batches_of(monkeypatch, block)
    assert scanned([FileSource(path, path.stat())], threads=4, **rules) == whole == scanned([FileSource(path)], **rules)


def test_the_vocabulary_and_its_pruning_do_not_depend_on_the_threads(monkeypatch):
    in_batches_of(monkeypatch, 3000)
    monkeypatch.setattr("w2v.corpus.corpus.MAX_DISTINCT_WORDS", 2000)
    for number, words in enumerate(np.random.default_rng(0).zipf(1.2, (30, 40, 50)).astype(str)):
        text = "\n".join(map(" ".join, words)).encode()
        write(f"corpus/{number}", gzip.compress(text) if number % 2 else text)
    one, many = (scanned(Listing.of("corpus").sources, threads=threads) for threads in (1, 9))
    assert one == many and len(one) < 30 * 40 * 51


@pytest.mark.parametrize("language", ["zh", "ja"])
def test_the_words_of_unspaced_languages(shared, language):
    def spans(words):
        return set(pairwise(accumulate(map(len, words), initial=0)))

    lines = read_lines(shared / f"sets/segmentation/{language}.conllu.xz")
    gold = [[token.form for token in sentence] for sentence in read_sentences(lines, language)]
    text = "\n".join(map("".join, gold)).encode()
    found = map(str.split, apply_rules(text, lowercase=False, tokenize=True).decode().split("\n"))
    pairs = [(spans(ours), spans(theirs)) for ours, theirs in zip(found, gold, strict=True)]
    assert 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs) >= 0.78


def test_a_stored_vocabulary_takes_todays_spellings():
    stored = ["</s>", "king\u2019s", "cafe\u0301", "café", "i\u0307yi", "我们在学校"]
    assert respelt(stored, {"lowercase": True, "tokenize": True}) == ["</s>", "king's", *stored[2:4], "iyi", stored[5]]


@given(st.binary(max_size=60))
def test_separating_punctuation_invents_nothing(data):
    remaining = iter(data)
    assert all(byte in remaining for byte in separate_punctuation(data, kinds(TWO_PLANES)).replace(b" ", b""))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Don\'t," she said (twice).', '" don\'t , " she said ( twice ) .'),
        ("A well-known 3.14, or 1,000 - new_york's", "a well-known 3.14 , or 1,000 - new_york's"),
        ("«Привет», МИР…\u00a0да", "« привет » , мир … да"),
        ("यह किताब है। مرحبا، عالم؟", "यह किताब है । مرحبا ، عالم ؟"),
        ("hy\u00adphen $5", "hyphen $ 5"),
        ("King\u2019s cafe\u0301 _the_ <unk>, İyi \x0ca\ufeff", "king's café _ the _ <unk> , iyi a"),
        ("a👩🏽\u200d💻🇩🇪🇫🇷#\u20e3b", "a 👩🏽\u200d💻 🇩🇪 🇫🇷 #\u20e3 b"),
        ("我们在学校学习English。", "我们 在 学校 学习 english 。"),
        ("ภาษาไทย", "ภาษา ไทย"),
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

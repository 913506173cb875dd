from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import read_corpus, write

import w2v
from w2v.corpus.id_stream import IdStream
from w2v.corpus.pairs import count_pairs

LINES = st.lists(
    st.lists(st.sampled_from(["a", "b", "c", "a_b", "long" * 6]), max_size=12), min_size=1, max_size=20
).filter(any)


def plain_pass(lines, min_count, threshold):
    words, pairs = (Counter(w for line in lines for w in line), Counter(p for line in lines for p in pairwise(line)))
    for line in lines:
        joined, free = [], False
        for word in line:
            if (
                free
                and min(words[joined[-1]], words[word]) >= min_count
                and (
                    (pairs[joined[-1], word] - min_count) * words.total() / (words[joined[-1]] * words[word])
                    > threshold
                )
            ):
                joined[-1], free = f"{joined[-1]}_{word}", False
            else:
                joined.append(word)
                free = True
        yield joined


@given(LINES, st.integers(0, 3), st.lists(st.sampled_from([0.1, 0.6, 1.3]), min_size=1, max_size=3))
def test_passes_follow_the_rule(monkeypatch, lines, min_count, thresholds):
    blocks = IdStream.blocks
    with monkeypatch.context() as patch:
        patch.setattr(IdStream, "blocks", lambda stream, size=0: blocks(stream, 5))
        write("in.txt", "".join(" ".join(line) + "\n" for line in lines))
        w2v.phrase("in.txt", "out.txt", min_count=min_count, thresholds=thresholds)
    for threshold in thresholds:
        lines = list(plain_pass(lines, min_count, threshold))
    assert Path("out.txt").read_text() == "".join("".join(f" {word}" for word in line) + "\n" for line in lines)


@given(LINES, st.integers(1, 4))
def test_pairs_are_counted_across_blocks(monkeypatch, lines, window):
    monkeypatch.setattr("w2v.corpus.pairs.BLOCK_PAIRS", 7)
    corpus = read_corpus(write("in.txt", "".join(" ".join(line) + "\n" for line in lines)))
    words = corpus.vocabulary.words
    found = zip(*count_pairs(corpus.ids, window, np.arange(len(words)) > 0, 2), strict=True)
    expected = Counter((a, b) for line in lines for i, a in enumerate(line) for b in line[i + 1 : i + 1 + window])
    assert {(words[a], words[b]): count for a, b, count in found} == expected


def test_the_c_tools_output_but_for_its_pairs_across_line_ends(run, shared):
    sample = shared / "samples/c-tool"
    run("phrase", "-train", sample / "corpus.txt", "-output", "out.txt", "-threshold", 50)
    lines = [line.split() for line in (sample / "corpus.txt").read_text().splitlines()]
    across = {f"{a[-1]}_{b[0]}" for a, b in pairwise(filter(None, lines))}
    theirs = (sample / "phrases.txt").read_text().splitlines()
    for ours, line in zip(Path("out.txt").read_text().splitlines(), theirs, strict=True):
        assert ours == line or line.startswith("_") or across & set(line.split())


def test_the_table_of_phrases(run):
    write("in.txt", "".join(f"new york city w{i}\n" for i in range(40)))
    rows = run("phrase", "in.txt", "-o", "out.txt", "--threshold", 1, "--passes", 2, "--table", "-").rows
    assert rows == [
        ["new_york", "40", "3.5", "1"],
        ["york_city", "40", "3.5", "1"],
        ["new_york_city", "40", "2.6", "2"],
    ]
    assert Path("out.txt").read_text().startswith(" new_york_city w0\n")


def test_a_long_token_passes_through(run):
    assert run("phrase", write("in.txt", f"a {'x' * 5000} b\n"), "-o", "-").out.split() == ["a", "x" * 5000, "b"]


def test_a_huge_window_costs_what_the_lines_hold():
    corpus = read_corpus(write("in.txt", "a b c\n" * 20_000))
    assert count_pairs(corpus.ids, 10**6, np.arange(4) > 0, 1)[2].tolist() == [20_000] * 3

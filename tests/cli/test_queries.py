import csv
import os
import pty
import subprocess
import xml.etree.ElementTree as ET
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import records, write

import w2v
from w2v import pictures
from w2v.files.escapes import as_cell, from_cell

ROWS = {
    "</s>": [1, 1, 0],
    "man": [1, 0, 0],
    "woman": [0, 1, 0],
    "king": [1, 0, 1],
    "queen": [0, 1, 1],
    "paris": [-1, 0, 0],
    "Café": [0, -1, 0],
    "CAFÉ": [0, 0, -1],
    "zero": [0, 0, 0],
    "-ish": [-1, -1, 0],
    "\x1b[2J$x$<b>": [-1, -1, -0.1],
}


@pytest.fixture(autouse=True)
def vectors(isolated):
    w2v.Vectors(list(ROWS), list(ROWS.values())).save("v")


def on_terminal(*arguments, typed=""):
    ours, theirs = pty.openpty()
    with subprocess.Popen(["w2v", *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed.encode())
        screen = b""
        with pytest.raises(OSError):  # the end of a terminal's output
            while block := os.read(ours, 4096):
                screen += block
            raise OSError
    os.close(ours)
    return screen.decode()


def test_one_shot_queries(run):
    assert run("similarity", "v", "man", "-n1").rows == [["king", "0.707107"]]
    assert run("similarity", "v", "man", "paris").rows == [["paris", "-1.000000"]]
    assert run("similarity", "v", "--sum", "woman", "king", "-n", 1).rows[0][0] == "queen"
    for method in ("add", "mul", "direction"):
        rows = run("analogy", "v", "man", "king", "woman", "--method", method, "--limit", 5).rows
        assert [word for word, _ in rows] == ["queen"]
    assert run("analogy", "v", "man", "king", "woman").rows[0][0] == "queen"
    assert records(run("similarity", "v", "man", "-n", 1, "--json")) == [
        {"query": "man", "word": "king", "score": 0.707107}
    ]


def test_the_line_marker_and_the_question_are_never_answers(run):
    assert {row[0] for row in run("analogy", "v", "man", "king", "woman", "-n", 99).rows}.isdisjoint(
        {"</s>", "man", "king", "woman"}
    )


def test_a_zero_vector_has_cosine_zero(run):
    assert {float(score) for _, score in run("similarity", "v", "zero").rows} == {0}


@pytest.mark.parametrize(("typed", "used"), [("Paris", "paris"), ("café", "Café"), ("Cafe\u0301", "Café")])
def test_a_variant_is_used_and_named(run, typed, used):
    result = run("similarity", "v", typed)
    assert f"using {used!r}" in result.err and result.out == run("similarity", "v", used).out


def test_an_unknown_word(run, fails):
    assert "unknown word 'quen'; did you mean 'queen'?" in fails("similarity", "v", "quen")
    result = run("similarity", "v", "-n", 1, stdin="\ufeffman\r\nquen\r\n\r\nwoman queen\r\nEXIT\r\nking\r\n", status=1)
    assert result.rows == [
        ["man", "king", "0.707107"],
        ["woman queen", "queen", "0.707107"],
        ["king", "man", "0.707107"],
    ]
    assert "unknown word 'EXIT'" in result.err
    with pytest.raises(w2v.UnknownWordError):
        w2v.load("v").nearest("quen")


def test_a_word_with_a_dash_follows_two(run, fails):
    assert "after --" in fails("similarity", "v", "-ish", status=2)
    assert run("similarity", "v", "-n", 1, "--", "-ish").rows[0][0] == "\\x1b[2J$x$<b>"


def test_the_wrong_number_of_words(run, fails):
    assert "three words" in fails("analogy", "v", "man", "king", status=2)
    assert "--sum" in fails("similarity", "v", "man", "king", "queen", status=2)
    assert len(run("analogy", "v", "-n", 1, stdin="man king\nman king woman\n", status=1).rows) == 1


def test_a_terminal_gets_a_prompt_and_an_aligned_harmless_table():
    screen = on_terminal("similarity", "v", "-n", 2, typed="-ish\nEXIT\n")
    assert (
        "> " in screen and "\\x1b[2J$x$<b>  0.997509\r\nparis          0.707107" in screen and "\x1b[2J" not in screen
    )


def test_a_terminal_gets_a_progress_bar_and_a_table_of_scores(planted):
    assert "Epoch 2" in on_terminal("train", planted, "-o", "out", "--iter", 2)
    screen = on_terminal("evaluate", "v", write("set.txt", "man king woman queen\n"), "--compare", "v")
    assert "all      accuracy   1.000  [0.207, 1.000]   1.000" in screen and "Case: folded" in screen
    screen = on_terminal("evaluate", "v", "set.txt", write("more.txt", ": royal\nman king woman queen\n"))
    assert "more.txt  accuracy   1.000" in screen and "royal" not in screen


@pytest.mark.parametrize("line", ["red mug", ' "red mug" ', "red\\x20mug", "red mug\t"])
def test_an_item_with_spaces_is_one_query(run, line):
    w2v.Vectors(["red mug", "blue cup", "red", "mug"], [[1, 0], [1, 0.1], [0, 1], [0, 2]]).save("items.w2v")
    assert run("similarity", "items.w2v", "-n", 1, stdin=line).rows == [["red mug", "blue cup", "0.995037"]]
    assert run("similarity", "items.w2v", stdin="red\tmug").rows[0][-1] == "1.000000"


def test_a_notebook_shows_a_picture_and_a_table():
    places = w2v.plot("v", ["man:woman", "king"])
    assert set(places) == {"man", "woman", "king"} and places._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")
    assert "<td>accuracy</td><td>1.000</td>" in w2v.evaluate("v", write("a<b", "man king woman queen\n"))._repr_html_()
    assert "a&lt;b" in w2v.evaluate("v", "a<b")._repr_html_()


def test_a_picture_keeps_words_as_text(run, fails):
    run("plot", "v", "man:woman", "king:queen", "\x1b[2J$x$<b>", "-o", "words.svg")
    assert {"man", "queen", "\\x1b[2J$x$<b>"} <= {element.text for element in ET.parse("words.svg").iter()}
    run("evaluate", "v", write("set.txt", "man king woman queen\n"), "--plot", "scores.png")
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")
    assert ".png or .svg" in fails("plot", "v", "man", "king", "-o", "words.jpg", status=2)


def test_crowded_labels_do_not_overlap():
    points = np.random.default_rng(0).normal(0.5, 0.02, (40, 2))
    with pictures.picture("crowd.png", 8, 6) as axes:
        axes.set(xlim=(0, 1), ylim=(0, 1))
        pictures.words._label_points(axes, [f"label {i}" for i in range(40)], set(), points, [])
        boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_words_stay_text_in_a_spreadsheet_and_read_back(run):
    words = ['"', "=1+1", "@x", "+a", "-b", "a\\tb", "\x07", "-1.5", "EXIT"]
    w2v.Vectors(["start", *words], np.random.default_rng(0).random((10, 3))).save("odd.bin")
    cells = [row[0] for row in csv.reader(run("similarity", "odd.bin", "start").out.splitlines(), delimiter="\t")]
    assert len(cells) == 9 and [cell for cell in cells if cell[0] in '"=+-@'] == ["-1.5"]
    asked = records(run("similarity", "odd.bin", "-n", 1, "--json", stdin="\n".join(cells)))
    assert {record["query"] for record in asked} == set(words)


@given(st.text() | st.text('\\xtu0a"=\t'))
def test_any_cell_reads_back(text):
    assert from_cell(as_cell(text)) == text

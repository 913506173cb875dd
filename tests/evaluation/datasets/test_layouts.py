"""Users' own sets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

import w2v
from w2v import W2VError
from w2v.evaluation.datasets.set_files import SetReader

PAIRS = "cat dog 7.5\ncafé tea 6.25\n1990 sun -1\n"
QUESTIONS = ": one\na b c d\ne f g h\n: two words\ni j k l\n"


def read(content, name="set.txt", **options):
    (found,) = SetReader(**options).read(write(name, content))
    return found


def as_saved(text):
    """Yield a space-separated table in the forms that people bring."""
    rows = [[line] if line.startswith(":") else line.split() for line in text.splitlines()]
    width = max(map(len, rows))
    for mark in ("\t", ",", ";", ", "):
        table = "".join(mark.join(row + [""] * (width - len(row))) + "\r\n" for row in rows)
        yield from (table, "\ufeff" + table, table.encode("utf-16"), f"My set{mark * (width - 1)}\r\n" + table)
        yield f"# a comment, with words\n{mark * 2}\n" + table.replace("\n", "\n\n")
        yield "".join(mark.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
        if "," not in mark:
            yield from (table.replace(".", ","), "sep=;\n" + table)
    yield from (
        text.replace(".", ","),
        text.replace(" ", "  "),
        "Some ratings\n\n" + text,
        text.replace("\n", "\r").rstrip(),
    )


@pytest.mark.parametrize(
    "content",
    [
        *as_saved(PAIRS),
        "score,a,b\n7.5,cat,dog\n6.25,café,tea\n-1,1990,sun\n",
        *as_saved("first second rating\n" + PAIRS),
        ',a,b,score\n0,cat,dog,7.5\n1,café,tea,"6,25"\n2,1990,sun,-1',
    ],
)
def test_rated_pairs(content):
    assert [pair[:3] for pair in read(content).pairs] == [
        ("cat", "dog", 7.5),
        ("café", "tea", 6.25),
        ("1990", "sun", -1),
    ]


@pytest.mark.parametrize("content", list(as_saved(QUESTIONS)))
def test_analogies(content):
    assert [(q.section, q.a, q.answers) for q in read(content).questions] == [
        ("one", "a", ("d",)),
        ("one", "e", ("h",)),
        ("two words", "i", ("l",)),
    ]


@pytest.mark.parametrize(
    "content",
    [
        *as_saved("word category\ncat pet\nrye crop\n"),
        "pet,cat\ncrop,rye\npet,dog\ncrop,oat\n",
        "note,word,class\nx,cat,Pet.\ny,rye,crop\n",
        "word,class,n\ncat,pet,1\nrye,crop,2\n",
    ],
)
def test_categories(content):
    assert {("cat", "pet"), ("rye", "crop")} <= set(read(content).members)


@pytest.mark.parametrize(
    "content",
    [
        "# ESL\nbig | large | red | slow | wet\n",
        "id\tstem\tc1\tc2\tc3\tc4\nq1\tbig\tlarge\tred\tslow\twet\n",
        "Key\tCue\tBest\tOther\tOther\tOther\n" + "".join(f"q{i}\tbig\tlarge\tred\tslow\twet\n" for i in range(3)),
        ",question,answer,0,1,2,3\n0,big,large,red,large,slow,wet\n",
        '{"item": "big", "candidate_answers": ["red", "large", "slow", "wet"], "label": 1}\n',
    ],
)
def test_synonyms(content):
    assert set(map(repr, read(content).choices)) == {"Choice(stem='big', right='large', wrong=['red', 'slow', 'wet'])"}


def test_toefl():
    write("toefl.ans", "1\t(a,b,c,d)\t1\tb\n\n")
    assert read("1.\tbig\na.\tred\nb.\tlarge\nc.\tslow\nd.\twet\n\n", "toefl.qst").choices == [
        ("big", "large", ["red", "slow", "wet"])
    ]


def test_task_settles_what_a_layout_is_for():
    assert read(PAIRS, task="preference").task == read("eat pie A1 6\n").task == "preference"
    assert [q[1:] for q in read("a\tb/c/\nd\te\n", task="analogy").questions] == [
        ("a", "b", "d", ("e",)),
        ("d", "e", "a", ("b", "c")),
    ]


def test_a_hashtag_is_a_word():
    assert [pair.first for pair in read("# note\n#word1 word2 score\n#cats dog 3\na b 1\nc d 2\n").pairs] == [
        "#cats",
        "a",
        "c",
    ]


def test_several_numeric_columns(fails, planted_vectors):
    content = "a,b,mean,sd\ncat,dog,7,1\nsun,sky,5,2\n"
    line = fails("evaluate", planted_vectors, write("set.csv", content))
    assert "--columns A,B,SCORE" in line and "3 ('mean'), 4 ('sd')" in line
    assert (
        read(content, column="SD").pairs
        == read(content, column="4").pairs
        == [("cat", "dog", 1, ""), ("sun", "sky", 2, "")]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PAIRS + "sun sky\n", "line 4"),
        (PAIRS + "sun sky high\n", "line 4"),
        (PAIRS + "sun sky nan\n", "line 4"),
        (PAIRS + "new york city 3\n", "line 4"),
        ("a,b,score\nsun,sky,about 3.5\nc,d,2\ne,f,3\n", "line 2"),
        ("sun sky\n" + PAIRS, "line 1"),
        ("sun sky 3..5\n" + PAIRS, "line 1"),
        ("a,b,1\nc,d,2\ne,f,3,5\n", "line 3"),
        (QUESTIONS.replace("e f", "e"), "line 3"),
        (QUESTIONS.replace("a b", "a"), "line 2"),
        ("a b c\nd e f g\nh i j k\n", "line 1"),
        ("word,class\ncat,pet\ndog\nrye,crop\n", "line 3"),
        ('{"item": "big"}\n', "line 1"),
        (PAIRS.encode("cp1252"), "line 2: this is not UTF-8; name the encoding with --encoding"),
        ("17,cat,dog,7\n40,sun,sky,5\n", "--columns"),
        ("t1\tbig\tlarge\tred\twet\nt5\tfast\tquick\tred\twet\n", "stem or an identifier"),
        ("cat dog\nsun sky\n", "fits no task"),
        ("", "empty"),
    ],
)
def test_a_malformed_set_is_an_error_with_the_line(fails, planted_vectors, content, message):
    line = fails("evaluate", planted_vectors, write("set.txt", content))
    assert "set.txt: " in line and message in line


CODES = st.from_regex(r"(sku|w|item|BRCA|p)[1-9][0-9]?", fullmatch=True)


@given(st.lists(st.tuples(CODES, CODES, st.integers(0, 9)), min_size=1), st.sampled_from(["\t", ",", ";", " "]))
def test_pairs_of_codes_are_read_as_written(rows, mark):
    found = read("".join(mark.join(map(str, row)) + "\n" for row in rows))
    assert [pair[:3] for pair in found.pairs] == rows


@pytest.mark.parametrize("stem", ["sku", "w", "q", "item"])
def test_codes_are_not_row_numbers_or_headings(stem):
    rows = [[f"{stem}{first + step}" for step in range(4)] for first in (1, 2, 3)]
    assert [choice.stem for choice in read("\n".join(map("|".join, rows))).choices] == [row[0] for row in rows]
    assert [question.a for question in read("\n".join(map(" ".join, rows))).questions] == [row[0] for row in rows]


@pytest.mark.parametrize("first", ["sku1,sku2,TBD", "sku1,sku2,high", "sun,sky,close", "sku1,sku2,", "sun sky 3"])
def test_a_damaged_first_row_is_no_header_or_title(first):
    with pytest.raises(W2VError, match="line 1"):
        read(first + "\nsku3,sku4,1\nsku5,sku6,2\nsku7,sku8,3\n")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Wort1;Wort2;Note\ncat;dog;9\ncup;mug;8\n", {}),
        ("links;rechts;Note\ncat;dog;9\ncup;mug;8\n", {"columns": "links,rechts,note"}),
        (",similarity,word1,word2\n0,9,cat,dog\n1,8,cup,mug\n2,,,\n", {}),
        ("1,cat,dog,9\n2,cup,mug,8\n3,,,\n", {}),
        ("WORD1 WORD2 POS AVG SCORES..\ncat dog N 9 4 4\ncup mug N 8 4 4 4\n", {"column": "AVG"}),
        ("e1\te2\tg1\tg2\tscore\na\tb\tcat\tdog\t9\nc\td\tcup\tmug\t8\n", {"columns": "g1,G2,score"}),
        ("e1\te2\tg1\tg2\tscore\na\tb\tcat\tdog\t9\nc\td\tcup\tmug\t8\n", {"columns": "3,4,5"}),
        ("cat,dog,9,both are pets\ncup,mug,8,\n", {}),
    ],
)
def test_the_right_columns(content, options):
    assert [pair[:3] for pair in read(content, **options).pairs] == [("cat", "dog", 9), ("cup", "mug", 8)]


def test_two_pairs_of_words_need_a_choice():
    with pytest.raises(W2VError, match=r"`columns` A,B,SCORE.*3 \('g1'\)"):
        read("e1,e2,g1,g2,score\ndog,cat,Hund,Katze,9\nhand,arm,Hand,Arm,8\n")


def test_questions_need_no_file_of_answers():
    assert len(read(QUESTIONS, "plural.questions")) == 3


@pytest.mark.parametrize("extra", ["", ".ipynb_checkpoints/a.questions"])
def test_a_folder_of_analogies_has_each_question_once(extra):
    write("sets/a.questions", "a b c\nb a d\n")
    write("sets/a.answers", "JJ_JJR d\nJJR_JJ c\n")
    if extra:
        write(f"sets/{extra}", "a b c d\n")
    assert w2v.evaluate(w2v.Vectors("abcd", np.eye(4)), "sets", task="analogy")[-1]["total"] == 2

from collections import Counter
from pathlib import Path

import pytest
from support import write

from w2v.evaluation.datasets.set_files import SetReader

TAGGED = (
    "Good/JJ better/JJR big/JJ bigger/JJR mouse/NN 's/POS mice/NNS city/NN 's/POS cities/NNS "
    "go/VB went/VBD see/VB saw/VBD put/VB put/VBD"
)
LEMMAS = "good good big big mouse 's mouse city 's city go go see see put put"


def conllu():
    tokens = zip((token.split("/") for token in TAGGED.split()), LEMMAS.split(), strict=True)
    return "".join(
        f"{i}\t{word}\t{lemma}\t_\t{tag}\t_\t_\t_\t_\t_\n" for i, ((word, tag), lemma) in enumerate(tokens, 1)
    )


@pytest.mark.parametrize("content", [TAGGED, TAGGED.replace(" ", "\r\n").replace("/", "\t"), conllu()])
def test_each_layout_gives_true_inflections(run, content):
    result = run("questions", write("tagged.txt", content), "-o", "-")
    lines = result.out.splitlines()
    assert {"good better big bigger", "mice mouse cities city", "city city's mouse mouse's", "go went see saw"} <= set(
        lines
    )
    assert len(lines) == 4 + 16 and "too few" in result.err


def test_untagged_text_is_an_error(fails):
    assert "line 1" in fails("questions", write("plain.txt", "no tags in here\n"), "-o", "out")


def test_real_text_gives_eight_seeded_sections_that_evaluate_reads(run, shared):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run("questions", shared / "corpora/tagged.tsv.xz", "-o", name, "--seed", seed)
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()
    questions = SetReader().read("a")[0].questions
    assert list(Counter(question.section for question in set(questions)).values()) == [1000] * 8
    assert {("good", "best"), ("child", "children"), ("take", "took"), ("was", "is")} <= {(q.a, q.b) for q in questions}


def test_a_treebank_with_tags_of_its_own(run):
    rows = [("mouse", "mouse", "Sing"), ("mice", "mouse", "Plur"), ("city", "city", "Sing"), ("cities", "city", "Plur")]
    lines = (f"1\t{word}\t{lemma}\tNOUN\tS-NOM\tNumber={number}\t_\t_\t_\t_\n\n" for word, lemma, number in rows)
    assert "mouse mice city cities" in run("questions", write("own.conllu", "".join(lines)), "-o", "-").out

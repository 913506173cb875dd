"""Each task against a case worked out independently."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from support import records, write

import w2v
from w2v.corpus.sources.listing import Listing
from w2v.evaluation import statistics
from w2v.evaluation.lexicon import Lexicon
from w2v.evaluation.prototypes import Prototypes
from w2v.evaluation.roles import count_roles


def at_angles(**degrees):
    radians = np.radians(list(degrees.values()))
    return w2v.Vectors(list(degrees), np.c_[np.cos(radians), np.sin(radians)])


def total(vectors, content, **options):
    record = next(r for r in w2v.evaluate(vectors, write("set.txt", content), **options) if r["section"] == "all")
    return record["score"], record["covered"], record["total"]


def test_synonyms():
    vectors = at_angles(big=0, large=10, red=90, slow=170, huge=10)
    content = "big | large | red | slow\nred | big | large | slow\nbig | huge | large | red\nbig | vast | red | slow\n"
    assert total(vectors, content) == (1 / 3, 3, 4)  # right, wrong, a tie, and an unknown word
    assert total(vectors, content, unknown="wrong") == (1 / 4, 3, 4)


def test_purity():
    vectors = at_angles(cat=0, dog=5, oat=10, rye=120, corn=125, bus=240, ice_van=245)
    content = "word,class\ncat,pet\ndog,pet\noat,crop\nrye,crop\ncorn,crop\nbus,car\nice van,car\nyak,pet\n"
    assert total(vectors, content) == (6 / 7, 7, 8)


def test_case_variants_of_the_question_are_no_answers():
    vectors = at_angles(a=0, b=90, c=10, B=88, d=100, D=95)
    assert total(vectors, "A b c d\n")[0] == 1
    assert total(vectors, "a b c d\nA b c d\n", exact_case=True) == (0, 1, 2)


def test_preference_with_and_without_prototypes(run):
    at_angles(eat=180, pie=0, bun=20, cake=12, soup=40, rock=170).save("v")
    write("set.txt", "eat cake A1 7\neat soup A1 5\neat rock A1 1\neat cake A0 1\n")
    write("counts.tsv", "verb\trole\tnoun\tcount\neat\tobj\tpie\t9\neat\tobj\tbun\t5\nthrow\tobj\trock\t9\n")
    plain, typical = (
        records(run("evaluate", "v", "set.txt", "--json", *more))[0] for more in ([], ["--prototypes", "counts.tsv"])
    )
    assert (plain["score"], typical["score"]) == pytest.approx((-1, 1))
    assert "plain cosine" in plain["protocol"] and typical["protocol"] == "cosine to a prototype"


def test_prototypes_in_another_encoding_are_not_misread():
    path = write("counts.csv", "boire,A1,café,3\n".encode("cp1252"))
    with pytest.raises(w2v.W2VError, match="`encoding`"):
        Prototypes.read(path)
    assert Prototypes.read(path, "cp1252").fillers == {("boire", "object"): ["café"]}


def test_prototypes_take_the_twenty_most_associated():
    counts = [(("eat", "object", f"food{i}"), 30 - i) for i in range(25)] + [
        ((verb, "object", "it"), 500) for verb in ("eat", "see", "do")
    ]
    vectors = w2v.Vectors([*(f"food{i}" for i in range(25)), "it"], np.eye(26))
    means, _ = Prototypes(counts).vectors(Lexicon(vectors, exact_case=False), [("eat", "A1")])
    assert np.flatnonzero(means[0]).tolist() == list(range(20))


def test_prototypes_from_a_parsed_corpus():
    rows = [
        "1 Cats cat NOUN 2 nsubj",
        "2 ate eat VERB 0 root",
        "3 hot hot ADJ 4 amod",
        "4 pies pie NOUN 2 obj",
        "1 Buns bun NOUN 2 nsubj:pass",
        "2 eaten eat VERB 0 root",
    ]
    write(
        "parsed.conllu",
        "# text\n" + "".join("{}\t{}\t{}\t{}\t_\t_\t{}\t{}\t_\t_\n".format(*row.split()) for row in rows),
    )
    assert Prototypes.read("parsed.conllu").fillers == {
        ("eat", "subject"): ["cat"],
        ("eat", "object"): ["bun", "pie"],
        ("pie", "amod"): ["hot"],
        ("eat", "object_amod"): ["hot"],
    }


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "The old judge has not read the long\nreports.",
            "read subject judge; read object report; judge amod old; report amod long; "
            "read subject_amod old; read object_amod long",
        ),
        ("A report was written by the police officer.", "write object report; write subject officer"),
        ("She gave her notes; he gave the letter to his aunt.", "give object letter; give recipient aunt"),
        ("The son of the king died, and we saw the runs.", "see object run"),
        ("He was given a medal. The", ""),
        ("He was not told the truth, but has not read the report.", "read object report"),
        ("", ""),
        ("We read\n\nThe report", ""),
    ],
)
def test_roles_in_plain_text(sentence, expected):
    heads = {"read", "write", "give", "die", "see", "tell", "judge", "report"}
    found = count_roles(Listing.of(write("text", sentence)), heads)
    assert found == {tuple(triple.split()): 1 for triple in expected.split("; ") if triple}


def test_preference_with_prototypes_from_plain_text(run, fails):
    at_angles(eat=180, pie=0, bun=20, cake=12, soup=40, rock=170).save("v")
    write("set.txt", "eat cake A1 7\neat soup A1 5\neat rock A1 1\n")
    write("texts/a.txt", "They ate the pies. We eat a bun. He threw a rock.")
    (record,) = records(run("evaluate", "v", "set.txt", "--json", "--prototypes-from", "texts"))
    assert record["score"] == pytest.approx(1)
    assert "no verb has a noun" in fails("evaluate", "v", "set.txt", "--prototypes-from", write("de", "Sie aßen Brot."))


def test_relations_rate_by_offsets_and_unknown_pairs_by_zero():
    write("package/subcategories-paradigms.txt", "1, b, A, B, a:b. zz: yy\n")
    answers = '"a:c"\t"c:a"\t"x:y"\t"b:c"\t"c:a"\t"a:c"\t"text"\n'
    write("package/Testing/Phase2Answers/Phase2Answers-1b.txt", "# header\n" + answers)
    *_, spearman, maxdiff = w2v.evaluate(at_angles(a=0, b=90, c=100), "package")
    # Offsets a:c, c:a and b:c have cosines 0.996, -0.996 and 0.643 to a:b; the ratings are 100, -100, 0 and 0.
    assert spearman["score"] == pytest.approx(stats.spearmanr([0.996, -0.996, 0, 0.643], [100, -100, 0, 0])[0])
    assert (maxdiff["score"], maxdiff["covered"], maxdiff["total"]) == (1, 3, 4)


@pytest.mark.parametrize("ranked", [True, False])
def test_correlations_match_scipy_and_their_errors_the_bootstrap(ranked):
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    y, z = np.round(x + random.normal(size=400)), x + random.normal(size=400) / 2
    first, second = (statistics.correlation(side, y, ranked=ranked) for side in (x, z))
    assert first.score == pytest.approx((stats.spearmanr if ranked else stats.pearsonr)(x, y)[0])
    samples = np.array(
        [
            [statistics.correlation(side[i], y[i], ranked=ranked).score for side in (x, z)]
            for i in random.integers(0, 400, (1000, 400))
        ]
    )
    assert (first.low, first.high) == pytest.approx(np.percentile(samples[:, 0], [2.5, 97.5]), abs=0.012)
    assert (first.influence - second.influence).std() / 20 == pytest.approx(np.diff(samples).std(), rel=0.1)


def test_wilson_and_mcnemar():
    first, second = np.arange(100) < 60, (np.arange(100) >= 15) & (np.arange(100) < 65)
    assert statistics.proportion(first)[1:3] == pytest.approx(
        tuple(stats.binomtest(60, 100).proportion_ci(method="wilson")), abs=1e-6
    )
    p = statistics.p_value(statistics.proportion(first), statistics.proportion(second))
    assert p == pytest.approx(stats.chi2.sf((15 - 5) ** 2 / 20, 1))


@pytest.fixture
def topic_pairs():
    topics = ("cat", "car", "pie")
    return write(
        "pairs.txt", "".join(f"{a}{i} {b}{i + 1} {int(a == b)}\n" for a in topics for b in topics for i in range(9))
    )


def test_compare_uses_common_items_and_marks_real_differences(run, planted_vectors, topic_pairs):
    words = [word for word in w2v.load(planted_vectors).words if word != "cat0"]
    w2v.Vectors(words, np.random.default_rng(0).normal(size=(len(words), 9))).save("random")
    good, bad, same = records(
        run("evaluate", planted_vectors, topic_pairs, "--compare", "random", "--compare", planted_vectors, "--json")
    )[:3]
    assert good["covered"] == bad["covered"] == 78 and bad["p_value"] < 0.001 and same["p_value"] == 1
    assert list(good)[:8] == ["vectors", "set", "task", "section", "metric", "score", "covered", "total"]


def test_min_score_is_a_gate(run, fails, planted_vectors, topic_pairs):
    run("evaluate", planted_vectors, topic_pairs, "--min-score", 0.5)
    assert "below 0.99" in run("evaluate", planted_vectors, topic_pairs, "--min-score", "pairs.txt=0.99", status=1).err
    assert "fraction" in fails("evaluate", planted_vectors, topic_pairs, "--min-score", 40, status=2)


def test_a_sliver_of_a_set_cannot_pass_the_gate(run, planted_vectors, topic_pairs):
    write("wide.txt", topic_pairs.read_text() + "unseen words 1\n" * 9000)
    assert "items, so 0.0" in run("evaluate", planted_vectors, "wide.txt", "--min-score", 0.5, status=1).err


def test_standard_input_is_a_set_only_if_asked(web, planted_vectors, topic_pairs):
    script = (
        f"from w2v.evaluation.datasets import catalog; catalog.HOST = '{web.url}/'; from w2v.cli import main; main()"
    )
    for arguments, status in (([], 1), (["-"], 0), (["0"], 0)):
        with topic_pairs.open() as lines:
            command = [sys.executable, "-c", script, "evaluate", planted_vectors, *arguments]
            assert subprocess.run(command, stdin=lines, capture_output=True).returncode == status


def test_no_coverage_is_an_error_alone_and_a_marked_row_among_others(run, fails, planted_vectors, topic_pairs):
    write("other.txt", "a b c d\n")
    assert "cover 0 of its 1 items" in fails("evaluate", planted_vectors, "other.txt", "--unknown", "wrong")
    assert run("evaluate", planted_vectors, "other.txt", topic_pairs).rows[0][5:8] == ["n/a", "0", "1"]


def test_errors_and_compute_accuracys_line(run):
    at_angles(a=0, b=90, c=10, d=100, e=200, f=99).save("v")
    result = run("evaluate", "v", 5, "--errors", stdin=": s\na b c d\na b c e\na b c f\n")
    assert [row[3:] for row in result.rows[-2:]] == [["a b c", "e", "d"], ["a b c", "f", "(unknown word)"]]
    assert "Limit: the first 5 words. Case: folded." in result.err

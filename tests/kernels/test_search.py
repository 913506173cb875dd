import numpy as np
import pytest

import w2v
from w2v.arrays import unit


@pytest.mark.parametrize(("rows", "size"), [(5, 3), (700, 17), (9000, 4)])
@pytest.mark.parametrize("method", ["add", "mul", "direction", "nearest"])
def test_answers_match_a_full_sort(variant, monkeypatch, rows, size, method):
    monkeypatch.setattr("w2v.vectors.search.THREADED_WORK", 1e5)
    monkeypatch.setattr("w2v.vectors.search.MAX_PROBES", 20)
    random = np.random.default_rng(rows)
    vectors = w2v.Vectors(["</s>", *map(str, range(1, rows))], random.normal(size=(rows, size)))
    units = unit(vectors.matrix).astype(np.float64)
    queries = [(1 + random.permutation(rows - 1)[:3]).tolist() for _ in range(30)]
    asked = [vectors.query([vectors.words[row] for row in rows]) for rows in queries]
    found = vectors.nearest_each(asked, 7) if method == "nearest" else vectors.analogy_each(asked, 7, method)
    for query, answers in zip(queries, found, strict=True):
        a, b, c = units[query]
        scores = {
            "nearest": units @ (a + b + c) / np.linalg.norm(a + b + c),
            "add": units @ (b - a + c) / np.linalg.norm(b - a + c),
            "mul": (units @ b + 1) / 2 * (units @ c + 1) / 2 / ((units @ a + 1) / 2 + 0.001),
            "direction": (units - c)
            @ (b - a)
            / np.maximum(np.linalg.norm(units - c, axis=1), 1e-9)
            / np.linalg.norm(b - a),
        }[method]
        allowed = np.delete(scores, [0, *query])
        np.testing.assert_allclose([score for _, score in answers], np.sort(allowed)[::-1][:7], rtol=2e-3, atol=1e-4)
        np.testing.assert_allclose(
            [scores[int(word)] for word, _ in answers], np.sort(allowed)[::-1][:7], rtol=2e-3, atol=1e-4
        )


def test_ties_go_to_the_earlier_row(variant):
    vectors = w2v.Vectors(list(map(str, range(600))), np.ones((600, 4)))
    assert [word for word, _ in vectors.nearest("1", 4)] == ["0", "2", "3", "4"]

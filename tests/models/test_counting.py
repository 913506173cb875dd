"""The models that count and factorise: PPMI, LSA and their SVD."""

import numpy as np
import pytest
from scipy import sparse
from support import read_corpus, write

import w2v
from w2v.models import lanczos, lsa, ppmi, svd
from w2v.settings import TrainSettings


def test_ppmi_on_a_case_worked_by_hand():
    corpus = read_corpus(write("corpus.txt", "a b\na b\na c\n"))
    for shift in (1, 1.5):
        matrix = ppmi.ppmi_matrix(corpus, TrainSettings(window=1, shift=shift)).toarray()[1:, 1:]
        z = 3**0.75 + 2**0.75 + 1
        ratios = [[0, 2 / 3 * z / 2**0.75, 1 / 3 * z], [z / 3**0.75, 0, 0], [z / 3**0.75, 0, 0]]
        np.testing.assert_allclose(matrix, np.log(np.maximum(np.array(ratios) / shift, 1)), atol=1e-6)


def test_lsa_splits_long_lines_and_weights_by_entropy():
    matrix = lsa.lsa_matrix(read_corpus(write("corpus.txt", "a a b\n\na c\n")), TrainSettings(document_words=2))
    spread = 1 + (2 / 3 * np.log(2 / 3) + 1 / 3 * np.log(1 / 3)) / np.log(4)
    expected = [[np.log(3) * spread, 0, np.log(2) * spread], [0, np.log(2), 0], [0, 0, np.log(2)]]
    np.testing.assert_allclose(matrix.toarray()[1:], expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_lsa_finds_the_same_documents_in_blocks_of_any_size(monkeypatch, seed):
    random = np.random.default_rng(seed)
    lines = [random.choice(list("abcde"), random.integers(0, 12)).tolist() for _ in range(20)]
    corpus, longest = read_corpus(write("corpus.txt", "\n".join(map(" ".join, lines)))), int(random.integers(1, 8))
    monkeypatch.setattr(lsa, "BLOCK", int(random.integers(1, 30)))
    found = lsa.lsa_matrix(corpus, TrainSettings(document_words=longest)).toarray().T
    documents = [line[start : start + longest] for line in lines for start in range(0, len(line), longest)]
    assert (found > 0).tolist() == [[word in document for word in corpus.vocabulary.words] for document in documents]


@pytest.mark.parametrize("decay", [0, 1], ids=["flat", "falling"])
@pytest.mark.parametrize("tolerance", [0.02, 1e-4], ids=["usual", "with restarts"])
def test_the_sparse_svd_agrees_with_the_dense_one(variant, monkeypatch, decay, tolerance):
    monkeypatch.setattr(lanczos, "TOLERANCE", tolerance)
    monkeypatch.setattr(svd, "BAND_ENTRIES", 1)
    matrix = sparse.random_array((700, 900), density=0.05, dtype=np.float32, rng=0)
    matrix = (matrix * np.arange(1, 701, dtype=np.float32)[:, None] ** -decay).tocsc()
    found = svd.factorize(matrix, TrainSettings(model="lsa", size=40, singular_power=1, threads=2), "")
    values = np.linalg.svd(matrix.toarray(), compute_uv=False)[:40]
    np.testing.assert_allclose(found.T @ found / np.outer(values, values), np.eye(40), atol=max(tolerance, 1e-3))
    np.testing.assert_allclose(np.linalg.norm(matrix.T @ found, axis=0), values**2, max(tolerance, 1e-3))


def test_lsa_of_low_rank_has_zeros_past_it_and_repeats():
    lines = [" ".join(f"w{group}_{word}" for word in range(200)) + "\n" for group in range(8)]
    first, again = (w2v.train(write("text", "".join(lines) * 50), model="lsa", size=20).matrix for _ in range(2))
    assert first.tobytes() == again.tobytes() and np.abs(first).any(axis=0).tolist() == [True] * 8 + [False] * 12


@pytest.mark.parametrize("rank", [1, 3, 600])
def test_the_sparse_svd_of_a_matrix_with_few_distinct_singular_values(rank):
    matrix = sparse.csc_array(np.float32(np.arange(600)[:, None] % rank == np.arange(600) % rank))
    found = svd.factorize(matrix, TrainSettings(model="lsa", size=100, singular_power=1), "")
    expected = np.diag(np.arange(100) < rank)
    np.testing.assert_allclose(found.T @ found / (600 / rank) ** 2, expected, atol=1e-3)


def test_lsa_stays_exact_over_millions_of_documents():
    words = (600 ** np.random.default_rng(0).random(4_000_000) ** 3).astype(np.int32)
    matrix = sparse.csc_array((np.full(len(words), 0.3, np.float32), words, np.arange(len(words) + 1)))
    found = svd.factorize(matrix.tocsr(), TrainSettings(model="lsa", size=3, singular_power=1), "")
    np.testing.assert_allclose(np.linalg.norm(found, axis=0), 0.3 * np.sqrt(np.bincount(words)[1:4]), 2e-3)

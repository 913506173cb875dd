import numpy as np
import pytest

from w2v.arrays import aligned_zeros
from w2v.kernels import core


@pytest.fixture
def rounding(variant):
    if not core.MULTIPLIES_PAIRS:
        pytest.skip("this build multiplies floats on this CPU")


def padded_matrix(values):
    matrix = aligned_zeros(*values.shape)[:, : values.shape[1]]
    matrix[:] = values
    return matrix


def rounded_product(left, right, multiplier=None):
    multiplier, result = multiplier or core.RoundingMultiplier(), aligned_zeros(len(left), right.shape[1])
    multiplier.take(right)
    multiplier.multiply(left, result)
    return result[:, : right.shape[1]]


def test_rounded_products_of_any_shape_layout_and_scale(rounding):
    random, multiplier = np.random.default_rng(0), core.RoundingMultiplier()
    for _ in range(300):
        n_rows, length, n_columns = (100 ** random.random(3)).astype(int)
        left = random.normal(size=(n_rows, length)) * 10 ** random.uniform(-8, 8, (n_rows, 1))
        right = random.normal(size=(length, n_columns)) * 10 ** random.uniform(-8, 8, n_columns)
        factors = [padded_matrix(m) if random.random() < 0.5 else padded_matrix(m.T).T for m in (left, right)]
        lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=0))
        assert (abs(rounded_product(*factors, multiplier) - left @ right) < 1e-4 * lengths).all()


@pytest.mark.parametrize("vector", [np.ones(4096), np.eye(50)[3], np.zeros(7)], ids=["flat", "peaked", "zero"])
def test_rounded_products_of_parallel_vectors_do_not_overflow(rounding, vector):
    both = padded_matrix(np.array([vector, -vector]))
    np.testing.assert_allclose(rounded_product(both, both.T), both @ both.T, rtol=1e-3)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_rounding_does_not_hide_divergence(rounding, value):
    left = padded_matrix(np.array([[1, value]]))
    assert not np.isfinite(rounded_product(left, padded_matrix(np.ones((2, 3))))).any()


@pytest.mark.parametrize("n_tokens", [1, 2, 5])
def test_sampled_rows_take_the_exact_step_on_average(variant, n_tokens):
    random, zeros = np.random.default_rng(0), np.zeros(n_tokens, np.int32)
    start, states = (np.float32(random.normal(0, 0.3, (rows, 16))) for rows in (200, n_tokens))
    targets = np.int32(random.integers(0, 200, n_tokens))
    odds = np.exp(states @ start.T)
    slopes = np.eye(200)[targets] - odds / odds.sum(axis=1, keepdims=True)
    steps, errors, rate = [], [], 0.01
    for draw in np.linspace(0, 1, 2000, endpoint=False):
        weights, error = start.copy(), np.zeros_like(states)
        layer = core.ClassLayer(weights, np.int64([0, 200]), np.full(200, 1e6, np.float32), 0.1)
        layer.run(states, zeros, targets, np.float32(zeros), error, 1000 * rate, np.full(n_tokens, draw, np.float32))
        steps.append((weights - start) / rate)
        errors.append(error)
    assert np.any(steps, axis=2).sum(axis=1).max() <= 11 * n_tokens + 1
    np.testing.assert_allclose(np.mean(steps, axis=0), slopes.T @ states, atol=3e-4)
    np.testing.assert_allclose(np.mean(errors, axis=0), slopes @ start, atol=3e-3)

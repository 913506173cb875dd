"""The arithmetic of an exchange between ranks, without MPI."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.kernels import core
from w2v.training.distributed.curvature import Curvature
from w2v.training.distributed.exchange_plan import LONGEST_ROUND, ExchangePlan


def packed(values):
    result = np.empty(values.shape, np.uint16)
    core.pack_changes(np.arange(len(values)), values, np.zeros(values.shape, np.float32), result)
    return result


def unpacked(halves):
    return (halves.astype(np.uint32) << 16).view(np.float32)


@pytest.mark.parametrize("size", [1, 7, 100])
def test_an_agreed_change_replaces_the_sent_one_and_later_training_stays(variant, size):
    base, own, other, later = np.random.default_rng(size).standard_normal((4, 9, size), np.float32)
    spaced, rows = np.full((9, size + 3), 5, np.float32), np.array([0, 3, 4, 8])
    live, expected_base = spaced[:, :size], base.copy()
    live[:] = base + own
    sent, sums = np.empty((4, size), np.uint16), np.empty((4, size), np.float32)
    core.pack_changes(rows, live, base, sent)
    np.testing.assert_allclose(unpacked(sent), own[rows], rtol=2**-8, atol=1e-6)
    core.sum_packed(np.stack([sent, packed(other[rows])]), 0, sums)
    assert np.array_equal(sums, unpacked(sent) + unpacked(packed(other[rows])))

    live += later
    core.apply_agreed(rows, live, base, sent, packed(sums), False)
    expected_base[rows] += unpacked(packed(sums))
    own[rows] -= unpacked(sent)
    assert np.array_equal(base, expected_base)
    np.testing.assert_allclose(live - base, own + later, atol=1e-5)
    core.apply_agreed(rows, live, base, sent, packed(sums), True)
    assert np.array_equal(live[rows], base[rows]) and (spaced[:, size:] == 5).all()


def test_summed_changes_add_where_flat_and_average_where_steep(variant):
    root = np.diag(np.float32([0, 1e3, 0]))
    sums, excess = np.full((2, 2, 3), 8, np.float32)
    Curvature(lambda _count: (root, {"input": 1.0}), 4).scale("input", sums, np.float32([1, 0]), excess)
    assert sums - excess == pytest.approx(np.array([[8, 2, 8], [8, 8, 8]]), abs=1e-3)


def test_the_steepest_axis_of_a_wide_model_is_found():
    random = np.random.default_rng(0)
    axis, across = np.linalg.qr(random.standard_normal((3000, 2), np.float32))[0].T
    root = 100 * axis + 1e-3 * random.standard_normal((50, 3000), np.float32)
    sums = np.array([axis + across])
    Curvature(lambda _sample: (root, {"input": 1.0}), 8).scale(
        "input", sums, np.float32([1]), excess := np.empty_like(sums)
    )
    np.testing.assert_allclose((sums - excess)[0], axis / 8 + across, atol=1e-3)


def plan_of(loads, shares, epochs):
    return ExchangePlan({"input": loads}, 2048, shares, epochs, 0)


def test_common_rows_are_traded_often_and_no_load_is_lost():
    loads = 5e-5 / np.arange(1, 2001)
    plan, (trades, collected) = plan_of(loads, [4 * 10**7] * 3, 1), np.zeros((2, len(loads)))
    *ends, last = plan.rounds(0, 0)
    for end in ends:
        plan.advance(end)
        for rows in plan.due("input"):
            trades[rows] += 1
            collected[rows] += plan.collect("input", rows)
    assert (np.diff(trades) <= 0).all() and trades[0] > len(ends) / 2 and trades[-1] == 0
    plan.advance(last)
    collected += plan.collect("input", np.arange(len(loads)))
    np.testing.assert_allclose(collected, loads * 4e7 / 2, rtol=1e-3)  # the rate falls evenly to 0


def test_a_short_run_trades_at_a_lower_load():
    def n_due(tokens):
        plan = plan_of(2000 / tokens / np.arange(1, 2001), [tokens] * 3, 1)
        plan.advance(0.5)
        return sum(map(len, plan.due("input")))

    assert n_due(10**7) > 2 * n_due(4 * 10**7)


def test_a_rank_with_no_text_does_not_dilute_the_others():
    assert plan_of(np.ones(1), [0, 500, 0, 500], 1).ranks == 2
    assert 1 < plan_of(np.ones(1), [10**6, 10], 1).ranks < 1.001


@given(st.integers(0, 10**11), st.integers(2, 64), st.integers(1, 20), st.floats(0, 0.99))
def test_rounds_end_with_each_epoch_and_stay_few(tokens, ranks, epochs, start):
    plan = plan_of(np.ones(1), [tokens] * ranks, epochs)
    plans = [plan.rounds(epoch, 0 if epoch else start) for epoch in range(epochs)]
    assert plans[0][0] > start and all(ends[-1] == 1 and (np.diff(ends) > 0).all() for ends in plans)
    assert sum(map(len, plans)) < 200 * ranks**0.5 + epochs * tokens / LONGEST_ROUND
    assert all(np.diff(ends).max(initial=0) * tokens < 1.3 * LONGEST_ROUND for ends in plans)

"""Work that is spread over threads."""

import threading
import weakref

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from w2v.models.matrices import uniform_matrix
from w2v.runtime.threads import blas_threads, parallel_map


@pytest.mark.parametrize("count", [0, 1, 2, 3, 50])
def test_results_keep_their_order_and_a_lone_item_starts_no_thread(count):
    results = list(parallel_map(lambda item: (item, threading.get_ident()), iter(range(count)), 3))
    assert [item for item, _ in results] == list(range(count))
    assert all((thread == threading.get_ident()) == (count == 1) for _, thread in results)


def test_finished_items_are_let_go():
    references = []

    def items():
        for _ in range(20):
            references.append(weakref.ref(item := np.zeros(1)))
            yield item

    alive = [sum(reference() is not None for reference in references[:2]) for _ in parallel_map(len, items(), 1)]
    assert alive[10] == 0


def test_the_blas_limit_holds_only_inside_its_block():
    def counts():
        return [library["num_threads"] for library in threadpool_info() if "numpy" in library["filepath"]]

    with blas_threads(2):
        before = counts()
        with blas_threads(1):
            assert set(counts()) <= {1}
        assert counts() == before


def test_the_first_matrix_does_not_depend_on_the_threads_and_repeats_no_slab():
    one, many = (uniform_matrix(9000, 100, 0.5, np.random.default_rng(1), threads) for threads in (1, 4))
    assert np.array_equal(one, many) and not one[:, 100:].any()
    assert len(np.unique(one, axis=0)) == len(one) and -0.5 <= one.min() < -0.49 and 0.49 < one.max() <= 0.5

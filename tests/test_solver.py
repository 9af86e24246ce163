"""The truncated SVD against NumPy's dense one, on easy and on awkward matrices."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from mipp_teach._numerics.svd import eigenvectors, products, solver
from mipp_teach._numerics.svd.solver import Scaled, product_svd, truncated_svd
from mipp_teach._numerics.threads import borrowed_threads

seeds = st.integers(0, 2**32)
either_storage = pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """NumPy's SVD crawls when its threads compete with other tests for the cores."""
    with threadpool_limits(1):
        yield


def check(matrix, d, fit_to=1e-4, **scales):
    A = (matrix.toarray() if sparse.issparse(matrix) else matrix).astype(float)
    A = A * np.c_[scales.get("rows", 1)] * scales.get("columns", 1)
    U, values, V = truncated_svd(Scaled(matrix, **scales), d)
    left, true, right = np.linalg.svd(A, full_matrices=False)
    rounding = 1e-13 * true[0]
    np.testing.assert_allclose(values, true[:d], rtol=1e-5, atol=rounding)
    assert (np.diff(values) <= 0).all()
    assert (V[np.abs(V).argmax(axis=0), np.arange(d)] > 0).all()
    for vectors in U, V:
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(d), atol=1e-9)
    fit, best = U * values @ V.T, left[:, :d] * true[:d] @ right[:d]
    if d == len(true) or true[d - 1] - true[d] > 1e-9 * true[d - 1]:
        assert np.linalg.norm(fit - best) <= fit_to * np.linalg.norm(best)
    else:  # with a tie there are many best fits, all equally far from A
        assert np.linalg.norm(A - fit) <= np.linalg.norm(A - best) * (1 + 1e-8) + 10 * rounding


def with_values(values, shape, rng):
    U, V = (np.linalg.qr(rng.normal(size=(side, len(values))))[0] for side in shape)
    return U * values @ V.T


@settings(max_examples=150)
@given(seeds, st.integers(1, 150), st.integers(1, 150), st.floats(-3, 3), st.booleans(), st.data())
def test_any_counts_with_any_scales(seed, rows, columns, log_rate, as_sparse, data):
    rng = np.random.default_rng(seed)
    means = rng.gamma(0.5, size=(rows, 3)) @ rng.gamma(0.5, size=(3, columns))
    counts = rng.poisson(10**log_rate * means).astype(np.int32)
    check(
        sparse.csr_array(counts) if as_sparse else counts,
        data.draw(st.integers(1, min(rows, columns))),
        rows=rng.uniform(0.1, 10, rows),
        columns=rng.uniform(0.1, 10, columns),
    )


@given(seeds, st.integers(1, 8), st.floats(-8, -1), st.integers(1, 4))
def test_the_last_value_may_be_close_to_the_next_few(seed, d, log_gap, crowd):
    close = 1 - 10**log_gap * np.arange(crowd + 1)
    values = np.r_[np.linspace(3, 1, d)[:-1], close, np.linspace(0.55, 0, 150)]
    check(with_values(values, (330, 200), np.random.default_rng(seed)), d)


@given(seeds, st.integers(2, 7), st.floats(-16, -2), st.integers(1, 10))
def test_values_may_be_nearly_repeated(seed, copies, log_spread, d):
    rng = np.random.default_rng(seed)
    values = np.r_[5, 3 + 10**log_spread * rng.random(copies), 2, 1.5, rng.random(100) / 3]
    check(with_values(values, (330, 200), rng), d)


@given(seeds, st.integers(2, 9), st.integers(1, 20))
def test_identical_components_repeat_every_value(seed, copies, d):
    component = np.random.default_rng(seed).poisson(2, (40, 25))
    check(sparse.csr_array(sparse.block_diag([component] * copies)), d)


@either_storage
@pytest.mark.parametrize("d", [1, 2, 3, 6, 11])
def test_lattices_and_the_identity(store, d):
    def ring(n):
        return np.roll(np.eye(n, dtype=int), 1, 0) + np.roll(np.eye(n, dtype=int), -1, 0)

    torus = np.kron(ring(14), np.eye(14, dtype=int)) + np.kron(np.eye(14, dtype=int), ring(14))
    for matrix in ring(300), torus, np.eye(100, dtype=int), np.ones((90, 70), int):
        check(store(matrix), d)


@given(seeds, st.floats(0.5, 4), st.integers(2, 12))
def test_values_may_fall_by_many_powers_of_ten(seed, step, d):
    values = 10 ** (-step * np.arange(40))
    check(with_values(values, (120, 90), np.random.default_rng(seed)), d)


@either_storage
@pytest.mark.parametrize("huge", [2**24 + 1, 10**9, 10**11])
def test_one_huge_count_does_not_hide_the_rest(store, huge):
    counts = np.random.default_rng(0).poisson(3, (400, 200))
    counts[7, 9] = huge
    check(store(counts), 6)
    check(store(counts + huge), 6)


@given(seeds, st.integers(1, 6), st.integers(0, 5))
def test_a_low_rank_matrix_is_recovered_to_rounding(seed, rank, spare):
    rng = np.random.default_rng(seed)
    check(rng.random((400, rank)) @ rng.random((rank, 200)), rank + spare, fit_to=1e-12)


@either_storage
@settings(max_examples=60)
@given(seeds, st.integers(20, 90), st.integers(20, 90), st.integers(1, 16))
def test_constant_blocks_whose_rounding_errors_are_constant_too(store, seed, height, width, d):
    blocks = np.random.default_rng(seed).integers(4, size=(4, 4))
    check(store(np.kron(blocks, np.ones((height, width), int))), d, fit_to=1e-12)


@either_storage
def test_a_matrix_of_zeros(store):
    check(store(np.zeros((50, 40), int)), 3)


@either_storage
@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("d", [2, 30])
def test_a_matrix_large_enough_for_threads(store, wide, d):
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.gamma(2, size=(3000, 3)) @ rng.random((3, 260))).astype(np.int32)
    counts[rng.random(3000) < 0.1] = 0
    counts = store(counts.T.copy() if wide else counts)
    assert counts.size > products.SMALL
    check(counts, d, rows=rng.uniform(1, 2, counts.shape[0]))
    with threadpool_limits(1):
        alone = truncated_svd(counts, d)
    with threadpool_limits(2):
        for ours, theirs in zip(alone, truncated_svd(counts, d), strict=True):
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("level", [0, 30, 10**3, 10**5, 2**24 + 1, 2**30])
@pytest.mark.parametrize("d", [1, 2, 3, 5])
def test_single_precision_is_used_only_where_it_is_enough(level, d):
    rng = np.random.default_rng(level)
    counts = rng.poisson(rng.gamma(2, size=(2400, 3)) @ rng.random((3, 220))).astype(np.int32)
    assert counts.size > products.SMALL
    check(counts + np.int32(level), d, rows=np.full(2400, 1e-30))
    counts[5, 7:9] = level
    check(counts, d)


@contextmanager
def as_if_huge():
    """Send a small matrix down the path of a huge one: blocks of four, and float32."""
    with pytest.MonkeyPatch.context() as patch:
        for module, name in (eigenvectors, "LONG"), (solver, "SMALL"):
            patch.setattr(module, name, 0)
        yield


@either_storage
@settings(max_examples=40)
@given(seeds, st.integers(1, 7), st.floats(-7, -1), st.integers(1, 8))
def test_nearly_equal_communities_on_the_path_of_huge_matrices(store, seed, copies, log_gap, d):
    rng = np.random.default_rng(seed)
    community = rng.poisson(rng.gamma(2, size=(60, 1)) * rng.random(280 // copies))
    counts = np.kron(np.eye(copies), community).astype(np.int32)
    with as_if_huge():
        check(store(counts), d, rows=np.repeat(1 + 10**log_gap * rng.random(copies), 60))


@settings(max_examples=25)
@given(seeds, st.integers(1, 8), st.integers(1, 6), st.floats(-8, -1), st.floats(-12, 12))
def test_float32_is_polished_or_given_up_at_narrow_gaps(seed, d, copies, log_gap, log_size):
    rng = np.random.default_rng(seed)
    close = 3 + 10**log_gap * rng.random(copies)
    values = np.r_[30, close, 2, 1.5, 1.45 * rng.random(100)] * 10**log_size
    with as_if_huge():
        check(with_values(values, (330, 290), rng), d)


@pytest.mark.parametrize("hubs", [3, 8, 300])
def test_rounding_does_not_pile_up_at_hubs(hubs):
    """Each row has one event, so Aᵀ A is diagonal, and each hub's entry is a sum of equal terms."""
    rng, rows = np.random.default_rng(hubs), 600_000
    targets = rng.choice(hubs, rows, p=rng.dirichlet(np.ones(hubs)))
    counts = sparse.csr_array((np.ones(rows, np.int32), (np.arange(rows), targets)), (rows, 40_000))
    degrees = np.bincount(targets)
    _, values, V = truncated_svd(counts, 2)
    np.testing.assert_allclose(values**2, np.sort(degrees)[:-3:-1], rtol=1e-5)
    assert np.linalg.norm(np.delete(V, degrees.argsort()[-2:], axis=0)) < 1e-4


@pytest.mark.parametrize("wide", [False, True])
def test_one_row_may_hold_nearly_every_event(wide):
    n = 600_000
    rows, columns = np.r_[np.zeros(n, int), 1, 2], np.r_[np.arange(n), 0, 1]
    counts = sparse.csr_array((np.ones(n + 2, np.int32), (rows, columns)), (n + 1, n))
    values = truncated_svd(counts.T.tocsr() if wide else counts, 1)[1]
    np.testing.assert_allclose(
        values**2, np.linalg.eigvalsh((counts[:3] @ counts[:3].T).toarray())[-1]
    )


@either_storage
@settings(max_examples=15)
@given(seeds, st.integers(1, 14), st.floats(-0.5, 1))
def test_a_rough_answer_is_rough_only_in_the_noise(store, seed, d, log_rate):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(10**log_rate * rng.gamma(1, size=(700, 3)) @ rng.random((3, 400)))
    true = np.linalg.svd(counts, compute_uv=False)
    U, values, V = truncated_svd(store(counts), d, rough=True)
    np.testing.assert_allclose(values, true[:d], rtol=0.01)
    clear = true[:d] > 1.2 * true[d]
    np.testing.assert_allclose(values[clear], true[:d][clear], rtol=1e-5)
    np.testing.assert_allclose(U.T @ counts @ V, np.diag(values), atol=1e-9 * true[0])


def test_large_integer_matrices_of_low_rank_or_with_repeats():
    rng = np.random.default_rng(5)
    low_rank = rng.integers(9, size=(2400, 2)) @ rng.integers(9, size=(2, 220))
    check(low_rank.astype(np.int32), 2, fit_to=1e-12)
    check(np.kron(np.eye(4), rng.poisson(5, (600, 60))).astype(np.int32), 4)


@either_storage
def test_empty_rows_and_columns_sit_at_the_origin(store):
    counts = np.random.default_rng(2).poisson(1, (900, 300))
    counts[100:800], counts[:, :50] = 0, 0
    check(store(counts), 4)
    U, _, V = truncated_svd(store(counts), 4)
    assert np.abs(U[100:800]).max() < 1e-13 and np.abs(V[:50]).max() < 1e-13


def test_the_matrix_is_neither_copied_nor_changed():
    counts = np.random.default_rng(3).integers(9, size=(6000, 1000), dtype=np.int32)
    before = counts.copy()
    tracemalloc.start()
    truncated_svd(counts, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < counts.nbytes / 2
    np.testing.assert_array_equal(counts, before)


def test_threads_are_borrowed_within_the_limit_and_given_back():
    with threadpool_limits(1), borrowed_threads() as threaded_map:
        assert threaded_map is map
    counts = np.random.default_rng(4).poisson(1, (200, 100))
    with threadpool_limits(2), ThreadPoolExecutor(4) as callers:
        before = threadpool_info()
        list(callers.map(lambda d: truncated_svd(counts, d), [2] * 20))
        assert threadpool_info() == before


@given(seeds, st.integers(1, 5))
def test_a_sketch_finds_the_values_that_stand_out(seed, d):
    rng = np.random.default_rng(seed)
    A = with_values(np.r_[np.geomspace(1e4, 5, d), rng.random(60)], (200, 90), rng)
    (values, V), (_, true, Vt) = solver.sketched_svd(A, 12), np.linalg.svd(A)
    np.testing.assert_allclose(values[:d], true[:d], rtol=1e-4)
    np.testing.assert_allclose(np.abs(np.diag(Vt[:d] @ V)), 1, atol=1e-4)
    assert (values[d:] <= true[d:12] * (1 + 1e-6)).all()


@given(seeds, st.integers(1, 5))
def test_the_svd_of_a_product(seed, d):
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(20, d)), rng.normal(size=(9, d))
    U, values, V = product_svd(X, Y)
    np.testing.assert_allclose(U * values @ V.T, X @ Y.T, atol=1e-12)
    np.testing.assert_allclose(values, np.linalg.svd(X @ Y.T)[1][:d])


def test_one_thread_also_holds_a_library_that_is_imported_later():
    program = """
from threadpoolctl import threadpool_info, threadpool_limits
from mipp_teach._numerics.threads import one_thread
with one_thread():
    pass
import sklearn.cluster
with threadpool_limits(2):
    with one_thread():
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
    assert {pool["num_threads"] for pool in threadpool_info()} == {2}
"""
    subprocess.run([sys.executable, "-c", program], check=True)

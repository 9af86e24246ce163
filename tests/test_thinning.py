"""The Poisson split and the held-out scores, against dense arithmetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import xlogy

import mipp_teach as mt
from mipp_teach import thinning
from mipp_teach._numerics import blocks


def dense(counts):
    return counts.toarray() if sparse.issparse(counts) else counts


def sample(rate, M=6, N=30):
    return mt.models.random_curves(N, 2, 2, rate=rate, rng=0).sample_histogram(M, rng=1)


@given(rate=st.sampled_from([0.2, 30]), held_out=st.floats(0.05, 0.95), seed=st.integers(0, 99))
def test_the_parts_add_up_and_leave_the_whole_alone(rate, held_out, seed):
    hist = sample(rate)
    before = dense(hist.counts).copy()
    train, test = thinning.split(hist, held_out=held_out, rng=seed)
    np.testing.assert_array_equal(dense(train.counts) + dense(test.counts), before)
    np.testing.assert_array_equal(dense(hist.counts), before)
    assert train.counts.min() >= 0 and type(test.counts) is type(hist.counts)
    assert abs(test.total - held_out * hist.total) < 2.5 * np.sqrt(hist.total)


def test_the_parts_of_poisson_counts_are_uncorrelated_poisson_counts():
    hist = mt.Histogram.from_counts(np.random.default_rng(0).poisson(10, (10, 1, 100, 100)))
    train, test = thinning.split(hist, held_out=0.3, rng=1)
    covariance = np.cov(train.counts.ravel(), test.counts.ravel())
    np.testing.assert_allclose(covariance, [[7, 0], [0, 3]], atol=0.12)


@pytest.mark.parametrize("rate", [0.5, 30])
@pytest.mark.parametrize("merge", [1, 4])  # 4 leaves the fit with two unequal bins
def test_scores_match_dense_sums(rate, merge):
    train, test = thinning.split(sample(rate), rng=0)
    fit = mt.duase(train.merged(merge), 3).transformed(np.triu(np.ones((3, 3))))
    X = fit.at((np.arange(6) + 0.5) / 6).reshape(-1, 3)
    mean = X @ fit.Y.reshape(-1, 3).T / 6 * test.total / train.total
    n, seen = dense(test.counts), dense(train.counts)
    assert thinning.squared_error(fit, test) == pytest.approx(np.sum((n - mean) ** 2))

    sent, received = seen.reshape(6, 30, -1).sum(axis=(0, 2)) + 1, seen.sum(axis=0) + 1
    sizes = np.outer(np.tile(sent, 6), received)
    mean = np.maximum(mean, 0.05 * test.total * sizes / sizes.sum())
    expected = 2 * np.sum(xlogy(n, n / mean) - n + mean)
    assert thinning.deviance(fit, test) == pytest.approx(expected)


def test_sampling_rows_barely_moves_the_deviance(monkeypatch):
    train, test = thinning.split(sample(0.5, N=100), rng=0)
    fit = mt.duase(train, 3)
    exact = thinning.deviance(fit, test)
    monkeypatch.setattr(thinning, "MOST_CELLS", 30_000)
    assert thinning.deviance(fit, test) == pytest.approx(exact, rel=0.01)


def test_bad_input_is_refused():
    hist = sample(5)
    for held_out in 0, 1, "half":
        with pytest.raises(ValueError, match="held_out must"):
            thinning.split(hist, held_out=held_out)
    for other in sample(5, N=20), replace(hist, edges=2 * hist.edges):
        with pytest.raises(ValueError, match="nodes, layers and window"):
            thinning.squared_error(mt.duase(hist, 2), other)


@pytest.mark.parametrize("undirected", [False, True])
def test_neither_the_storage_nor_the_size_of_a_piece_changes_a_result(monkeypatch, undirected):
    counts = np.random.default_rng(0).poisson(2, (3, 2, 6, 6))
    hist = mt.Histogram.from_counts(counts + undirected * counts.mT)
    train, test = thinning.split(hist, rng=0)
    fit = mt.duase(train, 2)
    score = thinning.deviance(fit, test)
    monkeypatch.setattr(blocks, "CACHE", 32)
    for stored in hist.counts, sparse.csr_array(hist.counts):
        again = thinning.split(replace(hist, counts=stored), rng=0)[1]
        np.testing.assert_array_equal(sparse.csr_array(again.counts).toarray(), test.counts)
        assert thinning.deviance(fit, again) == pytest.approx(score)


@pytest.mark.parametrize("estimator", [mt.duase, mt.robust_duase])
def test_each_of_unequal_bins_counts_for_as_much_as_it_holds(estimator):
    train, test = thinning.split(sample(3, M=7).merged(3), rng=0)
    fit = estimator(train, 2)
    mean = np.array([fit.expected(m) for m in range(3)]) * test.total / train.total
    n = dense(test.counts).reshape(3, 30, 2, 30).swapaxes(1, 2)
    by_bin = np.sum((n - mean) ** 2, axis=(1, 2, 3))
    assert thinning.squared_error(fit, test) == pytest.approx(by_bin @ [7 / 9, 7 / 9, 7 / 3])


def test_a_robust_fit_is_scored_by_its_expected_counts_on_finer_bins():
    train, test = thinning.split(sample(3), rng=0)
    fit = mt.robust_duase(train.merged(2), 2)
    mean = np.array([fit.expected(m // 2) for m in range(6)]) / 2 * test.total / train.total
    n = dense(test.counts).reshape(6, 30, 2, 30).swapaxes(1, 2)
    assert thinning.deviance(fit, test) == pytest.approx(2 * np.sum(xlogy(n, n / mean) - n + mean))

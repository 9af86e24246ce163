"""Robust DUASE: its promises on simulations whose truth is known, and on the shipped logs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import mipp_teach as mt


def all_expected(fit):
    return np.array([fit.expected(m) for m in range(fit.M)])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(1, 10), st.integers(1, 3), st.integers(1, 7)),
    rate=st.sampled_from([0.02, 0.5, 30.0]),
    habits=st.sampled_from([1e-3, 5.0]),
    seed=st.integers(0, 999),
)
def test_any_counts_give_a_usable_fit(shape, rate, habits, seed):
    (M, L, N), rng = shape, np.random.default_rng(seed)
    counts = rng.poisson(rate * rng.gamma(1 / habits, habits, (L, N, N)), (M, L, N, N))
    counts[0, 0, 0, -1] += 1
    d = int(rng.integers(1, min(M, L) * N + 1))
    fit = mt.robust_duase(mt.Histogram.from_counts(counts), d)
    assert fit.X.shape == (M, N, d) and fit.Y.shape == (L, N, d)
    expected = all_expected(fit)
    assert (expected >= 0).all()
    assert expected.sum(axis=(0, 1, 3)) == pytest.approx(counts.sum(axis=(0, 1, 3)), abs=0.02)
    for cov in fit.cov_X(), fit.cov_Y():
        assert np.linalg.eigvalsh(cov).min() >= -1e-9 * np.abs(cov).max()


@pytest.mark.parametrize("habits", [0, 2])
def test_storage_and_frame_change_no_answer(habits):
    model = mt.models.smooth_blocks(N=40)
    hist = mt.histogram(mt.theory.people.sample_events(model, habits=habits, rng=0), M=12)
    stored = sparse.csr_array(hist.counts)
    dense, thin = (mt.robust_duase(replace(hist, counts=c), 2) for c in (stored.toarray(), stored))
    for answer in (lambda f: f.X, lambda f: f.Y, all_expected, lambda f: f.cov_Y()):
        assert np.allclose(answer(dense), answer(thin), rtol=1e-3, atol=1e-3)
    assert np.allclose(dense.transformed([[2, 1], [0, -3]]).expected(3), dense.expected(3))

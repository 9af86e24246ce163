"""Each bin counts for as much as it holds: a very short one must not spoil a fit."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt

MODEL = mt.models.smooth_blocks(100)
every_estimator = pytest.mark.parametrize("estimator", [mt.duase, mt.pooled_duase])


@cache
def histograms(M):
    """M equal bins, and nearly the same with a last bin of a thousandth of the window."""
    fine = MODEL.sample_histogram(1000, rng=0)
    return fine.merged(-(-1000 // M)), fine.merged(999 // M)


@pytest.mark.parametrize(
    "estimator, M", [(mt.duase, 9), (mt.pooled_duase, 9), (mt.pooled_duase, 111)]
)
def test_a_sliver_of_a_bin_costs_no_accuracy(estimator, M):
    even, uneven = (estimator(hist, 2) for hist in histograms(M))
    assert uneven.histogram.shares[-1] == pytest.approx(0.001)
    for column in "Y_rms", "X_rms":
        before, after = (mt.studies.errors(fit, MODEL)[column] for fit in (even, uneven))
        assert after < 1.15 * before


@every_estimator
def test_its_error_bars_hold(estimator):
    fit = estimator(histograms(9)[1], 2)
    for side in "XY":
        assert 0.9 <= mt.theory.covered(mt.theory.studentised_residuals(fit, MODEL, side)) <= 0.99


@given(st.integers(2, 9), st.integers(1, 4), st.integers(0, 99))
def test_duase_is_the_best_fit_in_the_integral_over_time(M, bins, seed):
    """Repeating each row of Λ̂ once for each fine bin that it covers gives the same fit."""
    counts = np.random.default_rng(seed).poisson(3, (M, 2, 4, 4))
    hist = mt.Histogram.from_counts(counts).merged(min(bins, M))
    covered = np.rint(hist.shares * M).astype(int).repeat(hist.N)
    V = np.linalg.svd(hist.unfolded().repeat(covered, axis=0))[2][:2].T
    fit = mt.duase(hist, 2)
    best = (hist.unfolded() @ V @ V.T).reshape(hist.M, 4, 2, 4).swapaxes(1, 2)
    for m in range(hist.M):
        np.testing.assert_allclose(fit.expected(m), hist.shares[m] * best[m], atol=1e-8)

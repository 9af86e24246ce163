"""The theorems' formulas against sums written out, and against simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

import mipp_teach as mt
from mipp_teach import models, theory


@given(st.integers(4, 12), st.integers(1, 4), st.integers(1, 3), st.integers(1, 3))
def test_the_covariances_are_those_of_least_squares(N, M, L, d):
    model = models.random_curves(N, L, d, rng=0)
    X, Y = model.bin_averages(M).reshape(-1, d), model.Y.reshape(-1, d)
    variances = M * model.mean_unfolded(M)
    covariances = theory.clt_covariances(model, M)
    for cov, design, rows in zip(covariances, (Y, X), (variances, variances.T), strict=True):
        A = np.linalg.pinv(design)
        np.testing.assert_allclose(cov.reshape(-1, d, d), [A * row @ A.T for row in rows])


def test_the_printed_form_is_the_papers_statement():
    model, N, M, L = models.smooth_blocks(10), 10, 4, 3
    X, Y = model.bin_averages(M).reshape(-1, 2), model.Y.reshape(-1, 2)
    Q_X, Q_Y = (np.linalg.inv(np.mean([np.outer(a, a) for a in A], axis=0)) for A in (X, Y))
    C = np.mean([X[0] @ y * np.outer(y, y) for y in Y], axis=0)
    D = np.mean([x @ Y[0] * np.outer(x, x) for x in X], axis=0)
    cov_X, cov_Y = theory.clt_covariances(model, M, form="printed")
    np.testing.assert_allclose(cov_X[0, 0], Q_X @ C @ Q_X / (N * L))
    np.testing.assert_allclose(cov_Y[0, 0], Q_Y @ D @ Q_Y / (N * M))


def test_studentising_uses_the_symmetric_root():
    cov, error = np.array([[4.0, 1], [1, 2]]), np.array([1.0, -3])
    expected = np.linalg.solve(linalg.sqrtm(cov), error)
    np.testing.assert_allclose(theory.studentise(error, cov), expected)
    with pytest.raises(ValueError, match="positive definite"):
        theory.studentise(error, np.zeros((2, 2)))


def test_the_table_of_exponents_matches_the_formulas():
    def sizes(N, M, L):
        one = models.random_blocks(N, 1, rng=0)
        still = mt.Model(lambda t: one.X(0 * t), one.Y.repeat(L, axis=0))
        bound, clt = theory.rates(N, M, L), theory.predicted_errors(still, M)
        logs = np.log(N) ** 1.5
        return np.log2(
            [bound["variance"] / logs, clt["variance_rms"], bound["Y"] / logs, clt["Y_rms"]]
        )

    powers = [sizes(*doubled) - sizes(6, 2, 1) for doubled in [(12, 2, 1), (6, 4, 1), (6, 2, 2)]]
    np.testing.assert_allclose(np.transpose(powers), theory.exponents(), atol=1e-9)


def test_the_signal_ratio_is_as_defined():
    model = models.random_curves(15, d=3, rng=0)
    mean = model.mean_unfolded(4)
    noise = sum(np.sqrt(4 * mean.sum(axis=axis).max()) for axis in (0, 1))
    assert theory.signal_ratio(model, 4) == pytest.approx(np.linalg.svdvals(mean)[2] / noise)


def test_the_papers_models_against_the_assumptions():
    smooth, stepped = (
        theory.assumptions(f(20), 10) for f in (models.smooth_blocks, models.stepped_blocks)
    )
    assert [key for key, holds in smooth.holds.items() if not holds] == ["2.ii"]
    assert pytest.approx(2 * np.pi * 15, rel=1e-3) == smooth.K
    assert smooth.rank_drops == (1 / 8, 5 / 8)
    assert stepped.jumps == (0.25, 0.5, 0.75) and not stepped.holds["2.i"]
    assert all(theory.assumptions(models.random_curves(20, d=3, rng=0), 5).holds.values())


def test_a_small_jump_and_a_loss_of_rank_are_found_between_grid_points():
    def X(t):
        first = np.c_[5 + 3 * np.sin(40 * t) + 0.02 * (t > 0.31234), 0 * t]
        return np.stack([first, np.c_[1 + 0 * t, np.abs(t - 0.7071)]], axis=1)

    report = theory.assumptions(mt.Model(X, np.eye(2)[None] + 1), 3)
    assert (report.jumps, report.rank_drops) == ((0.31234,), (0.7071,))


def test_the_speeds_of_a_turning_line():
    def X(t):
        return (2 + t)[:, None, None] * np.stack([np.cos(t), np.sin(t)], axis=1)[..., None]

    report = theory.assumptions(mt.Model(X, np.ones((1, 2, 1))), 3)
    assert pytest.approx((1, 1), rel=0.01) == (report.K1, report.K2)


def test_flat_and_disconnected_models_fail_their_assumptions():
    flat = mt.Model(lambda t: np.ones((len(t), 4, 2)), np.ones((1, 4, 2)))
    assert not theory.assumptions(flat, 2).holds["1.ii"]
    with pytest.raises(ValueError, match="must span d = 2"):
        theory.clt_covariances(flat, 2)
    apart = mt.Model(lambda t: np.tile(np.eye(2), (len(t), 1, 1)), np.eye(2)[None])
    assert [key for key, holds in theory.assumptions(apart, 2).holds.items() if not holds] == ["3"]


@given(st.floats(0.01, 200), st.floats(0.01, 100))
def test_lemma_1_bounds_the_exact_tail(mean, t):
    mean, t = round(mean, 2) + 0.003, round(t, 2)  # no count lies just on the boundary
    exact, bound = theory.poisson_tail(mean, t)
    counts = np.arange(1000)
    tail = stats.poisson.pmf(counts, mean)[np.abs(counts - mean) >= t].sum()
    assert exact == pytest.approx(tail, rel=1e-6, abs=1e-250) and exact <= bound


@pytest.mark.parametrize("rate", [0.3, 30])
def test_the_steps_of_the_proof_against_dense_algebra(rate):
    model = models.random_curves(25, 2, 2, rate=rate, rng=0)
    fit = mt.duase(model.sample_histogram(3, rng=0), 2)
    mean = model.mean_unfolded(3)
    data = np.zeros_like(mean) + fit.histogram.unfolded()
    (U, values, Vt), (U0, values0, Vt0) = (np.linalg.svd(A) for A in (data, mean))
    angles = [linalg.subspace_angles(A[:, :2], B[:, :2]) for A, B in [(U, U0), (Vt.T, Vt0.T)]]
    steps = theory.proof_steps(fit, model)
    expected = [values0[1], np.linalg.norm(data - mean, 2), *values[1:3], np.sin(np.max(angles))]
    assert list(steps.values())[:5] == pytest.approx(expected, rel=1e-4)
    assert steps["sin_theta"] <= steps["wedin"]

    left_out = theory.leave_one_out(fit, model, 7)
    data[7] = mean[7]
    moved = linalg.subspace_angles(Vt[:2].T, np.linalg.svd(data)[2][:2].T).max()
    assert left_out.to_left_out == pytest.approx(np.sin(moved), rel=1e-3)
    assert left_out.remainder <= min(left_out.bound, left_out.crude_bound)


def test_a_network_too_large_for_dense_noise_is_refused():
    model = models.random_blocks(2000, rate=0.01, rng=0)
    with pytest.raises(ValueError, match="at most 20,000,000 cells"):
        theory.proof_steps(mt.duase(model.sample_histogram(2, rng=0), 1), model)

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orthogonal_procrustes

import mipp_teach as mt
from mipp_teach.alignment import METHODS

MODEL = mt.models.smooth_blocks(N=40)
FIT = mt.duase(MODEL.sample_histogram(6, rng=0), 2)
X_TRUE, X_HAT = MODEL.bin_averages(6).reshape(-1, 2), FIT.X.reshape(-1, 2)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("on", "XY")
def test_alignment_keeps_intensities_and_is_settled_after_one_go(method, on):
    aligned = mt.align(FIT, MODEL, method, on=on)
    np.testing.assert_allclose(aligned.X[2] @ aligned.Y[1].T, FIT.X[2] @ FIT.Y[1].T)
    np.testing.assert_allclose(mt.align(aligned, MODEL, method, on=on).X, aligned.X)


@given(st.integers(0, 2**32), st.sampled_from(["invertible", "paper"]), st.sampled_from("XY"))
def test_any_invertible_change_of_frame_is_undone(seed, method, on):
    exact = replace(FIT, X=MODEL.bin_averages(6), Y=MODEL.Y)
    moved = exact.transformed(np.random.default_rng(seed).normal(size=(2, 2)))
    aligned = mt.align(moved, MODEL, method, on=on)
    np.testing.assert_allclose(aligned.X, exact.X, atol=1e-6)
    np.testing.assert_allclose(aligned.Y, exact.Y, atol=1e-6)


def test_rotations_agree_with_scipy():
    rotation, trace = orthogonal_procrustes(X_HAT, X_TRUE)
    np.testing.assert_allclose(mt.align(FIT, MODEL, "rotation").W, rotation)
    scale = trace / np.sum(X_HAT**2)
    np.testing.assert_allclose(mt.align(FIT, MODEL, "scaled_rotation").W, scale * rotation)


def test_the_default_leaves_errors_uncorrelated_with_the_truth():
    errors = mt.align(FIT, MODEL).X.reshape(-1, 2) - X_TRUE
    np.testing.assert_allclose(X_TRUE.T @ errors, 0, atol=1e-6)


def test_the_papers_matrices_from_dense_decompositions():
    U, values, Vt = np.linalg.svd(MODEL.mean_unfolded(6), full_matrices=False)
    U, root, V = U[:, :2], np.sqrt(values[:2]), Vt[:2].T
    Y_hat, root_hat = FIT.Y.reshape(-1, 2), np.sqrt(FIT.singular_values)
    W1, _, W2t = np.linalg.svd(U.T @ X_HAT / root_hat + V.T @ Y_hat / root_hat)
    K = np.linalg.pinv(X_TRUE) @ (U * root)
    R = np.linalg.pinv(MODEL.Y.reshape(-1, 2)) @ (V * root)
    aligned = mt.align(FIT, MODEL, "paper")
    np.testing.assert_allclose(aligned.X, FIT.X @ np.linalg.inv(K @ W1 @ W2t), atol=1e-4)
    np.testing.assert_allclose(aligned.Y, FIT.Y @ np.linalg.inv(R @ W1 @ W2t), atol=1e-4)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match=r"\(3, 50, 2\); got \(3, 40, 2\)"):
        mt.align(FIT, mt.models.smooth_blocks(N=50))
    with pytest.raises(ValueError, match="method must be one of .* got 'best'"):
        mt.align(FIT, MODEL, "best")
    with pytest.raises(ValueError, match="must both span d = 2"):  # one bin: X̃ lies on a line
        mt.align(mt.duase(MODEL.sample_histogram(1, rng=0), 2), MODEL)


COMPARISONS = {
    "align": mt.align,
    "errors": mt.studies.errors,
    "coverage": mt.studies.coverage,
    "race.error": mt.race.error,
    "duase_errors": lambda fit, model: mt.race.duase_errors(fit.histogram, model, M=[3]),
    "studentised_residuals": mt.theory.studentised_residuals,
    "proof_steps": mt.theory.proof_steps,
    "leave_one_out": lambda fit, model: mt.theory.leave_one_out(fit, model, 0),
    "trajectories": mt.plots.trajectories,
    "positions": mt.plots.positions,
    "bands": lambda fit, model: mt.plots.bands(fit, model=model),
}


@pytest.mark.parametrize("compare", COMPARISONS.values(), ids=COMPARISONS)
def test_a_fit_is_not_compared_with_the_wrong_truth(compare):
    model = mt.models.smooth_blocks(N=10)
    fit = mt.duase(mt.histogram(model.sample_events(rng=0), M=3, window=(0, 0.5)), 2)
    with pytest.raises(ValueError, match="whole window; got bins from 0 to 0.5"):
        compare(fit, model)
    with pytest.raises(ValueError, match=r"the model's \(L, N"):
        compare(FIT, mt.models.smooth_blocks(N=50))


@pytest.mark.parametrize("on", [None, "X"])
def test_a_fit_is_carried_into_another_by_the_names_that_they_share(on):
    rng = np.random.default_rng(0)
    counts = np.einsum(
        "mik,ljk->mlij", rng.integers(9, size=(5, 8, 3)), rng.integers(9, size=(2, 8, 3))
    )
    names, order = np.array(list("abcdefgh")), rng.permutation(8)[:7]
    first = mt.duase(mt.Histogram.from_counts(counts, nodes=names), 3)
    fewer = mt.Histogram.from_counts(counts[:, :, order][..., order], nodes=names[order])
    aligned = mt.align(mt.duase(fewer, 3), first, on=on)
    np.testing.assert_allclose(aligned.X, first.X[:, order], atol=1e-8)
    np.testing.assert_allclose(aligned.Y, first.Y[:, order], atol=1e-8)


def test_one_more_day_of_flights_hardly_moves_the_aligned_positions():
    flights = mt.datasets.us_flights()
    before, after = (
        mt.duase(mt.histogram(flights.between("2001-02-19", end), width="1D"), 8)
        for end in ("2001-03-18", "2001-03-19")
    )
    moved = mt.align(after, before).X[:27] * 27 / 28 - before.X
    assert np.linalg.norm(moved) < 0.05 * np.linalg.norm(before.X)


def test_fits_with_nothing_in_common_are_refused():
    counts = np.random.default_rng(0).poisson(3, (2, 1, 3, 3))
    one, other = (mt.Histogram.from_counts(counts, nodes=list(names)) for names in ("abc", "xyz"))
    with pytest.raises(ValueError, match="and 0 such rows"):
        mt.align(mt.duase(one, 2), mt.duase(other, 2))
    with pytest.raises(ValueError, match="got d = 2 and 1"):
        mt.align(mt.duase(one, 2), mt.duase(one, 1))

"""Pooled DUASE: its accuracy, its error bars, and its place among the other tools."""

import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2
from sklearn.metrics import adjusted_rand_score

import mipp_teach as mt
from mipp_teach import race
from mipp_teach.covariance import NoErrorBars

curves = mt.models.random_curves


def islands(N):
    """Groups that hardly ever send to one another, so that a stray event is a huge outlier."""
    home = np.eye(2)[np.arange(N) % 2] + 0.01
    return mt.Model(lambda t: home * (8 + 4 * np.sin(6 * t))[:, None, None], home[None])


MODELS = {
    "smooth 100": lambda: mt.models.smooth_blocks(100),
    "smooth": lambda: mt.models.smooth_blocks(200),
    "stepped": lambda: mt.models.stepped_blocks(200),
    "waves": lambda: curves(100, rng=1),
    "bursts": lambda: race.own_bursts(100, rng=1),
    "few events": lambda: curves(100, rate=0.3, rng=1),
    "one layer": lambda: curves(60, L=1, rng=1),
    "constant": lambda: race.reshaped(curves(60, rng=1), np.ones_like, "constant"),
    "d = 10": lambda: curves(60, d=10, rate=100, rng=1),
}


@cache
def fitted(name):
    model = MODELS[name]()
    return model, mt.pooled_duase(model.sample_histogram(120, rng=1), model.d)


def intensities(fit):
    return fit.X.reshape(-1, fit.d) @ fit.Y.reshape(-1, fit.d).T


@pytest.mark.parametrize(
    "name, gain",
    [("smooth", 3), ("stepped", 2.5), ("waves", 2), ("bursts", 1.5)]
    + [(name, 1) for name in ("few events", "one layer", "constant", "d = 10")],
)
def test_it_beats_duase_at_its_best_M(name, gain):
    model, fit = fitted(name)
    M = [4, 6, 8, 10, 12, 20] if model.N == 200 else None  # for these, finer bins are far worse
    assert race.duase_errors(fit.histogram, model, M=M).min() > gain * race.error(fit, model)


def test_jumps_stay_sharp():
    model, fit = fitted("stepped")
    estimate, truth = mt.align(fit, model, on="Y").X, model.bin_averages(120)
    for group in range(3):
        got, true = (
            np.diff(X[:, model.groups == group, 1].mean(axis=1)) for X in (estimate, truth)
        )
        np.testing.assert_allclose(got[[29, 59, 89]], true[[29, 59, 89]], rtol=0.2)


@pytest.mark.parametrize("name", ["smooth 100", "smooth", "stepped", "waves", "one layer"])
def test_error_bars_hold(name):
    model, fit = fitted(name)
    fit = mt.align(fit, model, on="Y")
    margin = 1.96 * np.sqrt(np.diagonal(fit.cov_X(), axis1=2, axis2=3))
    assert 0.90 <= np.mean(np.abs(fit.X - model.bin_averages(120)) < margin) <= 0.98
    gaps = (fit.Y - model.Y)[..., None]
    inside = gaps.mT @ np.linalg.solve(fit.cov_Y(), gaps) < chi2.ppf(0.95, 2)
    assert abs(inside.mean() - 0.95) < max(0.03, 3 * np.sqrt(0.95 * 0.05 / inside.size))


@pytest.mark.parametrize("excitation, delay", [(0.5, 0.002), (0.8, 0.02), (0.8, 0.05)])
def test_regions_for_Y_hold_when_bursts_outlast_many_bins(excitation, delay):
    model = curves(100, rng=1)
    events = mt.self_exciting.sample_events(model, excitation=excitation, delay=delay, rng=0)
    fit = mt.pooled_duase(mt.histogram(events, 120), 2)
    assert 0.9 <= mt.theory.covered(mt.theory.studentised_residuals(fit, model, "Y")) <= 0.99


def test_error_bars_widen_for_counts_that_come_in_threes():
    model, fit = fitted("waves")
    tripled = mt.pooled_duase(replace(fit.histogram, counts=3 * fit.histogram.counts), 2)
    fit, tripled = (mt.align(f, model, on="Y") for f in (fit, tripled))
    # The same information, so the same Y, with the same errors. Poisson ones would be a third.
    assert tripled.cov_Y().mean() / fit.cov_Y().mean() == pytest.approx(1, abs=0.15)
    assert tripled.cov_X().mean() / fit.cov_X().mean() == pytest.approx(9, rel=0.2)


@pytest.mark.parametrize("M", [1, 5, 10, 101])
@pytest.mark.parametrize("d", [2, 4])
def test_it_is_no_worse_on_coarse_or_prime_bins_or_with_too_large_a_d(M, d):
    model = curves(60, rng=2)
    hist = model.sample_histogram(M, rng=2)
    ours, theirs = (
        np.linalg.norm(intensities(estimator(hist, d)) - model.mean_unfolded(M))
        for estimator in (mt.pooled_duase, mt.duase)
    )
    assert ours < 1.03 * theirs


@pytest.mark.parametrize(
    "model", [mt.models.stepped_blocks(60), islands(60)], ids=["jumps", "islands"]
)
def test_it_still_wins_on_bins_that_hold_a_few_events_or_none(model):
    events = model.sample_events(rng=0)
    baseline = race.duase_errors(mt.histogram(events, 24), model)
    assert baseline.idxmin() < 24
    assert race.error(mt.pooled_duase(mt.histogram(events, 3000), 2), model) < baseline.min()


def test_it_finds_a_dimension_that_cancels_in_coarse_bins():
    rng = np.random.default_rng(0)
    Y = np.stack([np.ones((1, 60)), rng.uniform(-1, 1, (1, 60))], axis=-1)
    sides = rng.choice([-1, 1], 60)

    def X(t):
        swing = 15 * np.outer(np.sin(2 * np.pi * 8 * t), sides)
        return np.stack([np.full_like(swing, 20), swing], axis=-1)

    model = mt.Model(X, Y)
    hist = model.sample_histogram(120, rng=0)
    assert race.error(mt.pooled_duase(hist, 2), model) < race.duase_errors(hist, model).min()


def test_a_short_last_bin_is_not_taken_for_a_quiet_one():
    model, fit = fitted("constant")
    uneven = mt.pooled_duase(fit.histogram.merged(7), 2)  # the last bin is a seventh as long
    np.testing.assert_allclose(uneven.X[-1], uneven.X[0])
    assert race.error(uneven, model) == pytest.approx(race.error(fit, model), rel=0.1)


def test_the_frame_and_signs_are_those_of_duase():
    _, fit = fitted("one layer")
    _, values, Vt = np.linalg.svd(intensities(fit), full_matrices=False)
    V = Vt[:2].T * np.sign(Vt[[0, 1], np.abs(Vt[:2]).argmax(axis=1)])
    np.testing.assert_allclose(fit.singular_values, values[:2])
    np.testing.assert_allclose(fit.Y[0], V * np.sqrt(values[:2]), atol=1e-6)
    np.testing.assert_array_equal(mt.pooled_duase(fit.histogram, 2).X, fit.X)


def test_dense_and_sparse_counts_agree():
    _, fit = fitted("one layer")
    dense = replace(fit.histogram, counts=fit.histogram.counts.toarray())
    other = mt.pooled_duase(dense, 2)
    np.testing.assert_allclose(other.X, fit.X, atol=1e-2 * fit.X.std())
    np.testing.assert_allclose(other.cov_Y(), fit.cov_Y(), atol=1e-2 * fit.cov_Y().std())


def test_sparse_counts_stay_sparse():
    hist = curves(2000, rate=0.02, rng=0).sample_histogram(100, rng=0)
    assert sparse.issparse(hist.counts)
    tracemalloc.start()
    mt.pooled_duase(hist, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * hist.N * hist.N * hist.L  # less than a single bin, held densely


@given(st.data())
def test_any_counts_give_a_finite_fit_and_silent_nodes_stay_at_zero(data):
    M, L, N = (data.draw(st.sampled_from(s)) for s in ([1, 2, 7, 40], [1, 2], [1, 3, 12]))
    d = data.draw(st.integers(1, min(M, L) * N))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    active = (rng.random((M, 1, 1, 1)) < 0.7) & (rng.random((N, 1)) < 0.7)
    counts = rng.poisson(active * 10.0 ** data.draw(st.integers(-2, 9)), (M, L, N, N))
    counts[0, 0, 0, 0] += 1
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        fit = mt.pooled_duase(mt.Histogram.from_counts(counts), d)
    assert fit.X.shape == (M, N, d) and np.isfinite(fit.X).all() and np.isfinite(fit.Y).all()
    silent = counts.sum(axis=(0, 1, 3)) == 0
    assert np.abs(fit.X[:, silent]).max(initial=0) <= 1e-6 * np.abs(fit.X).max()


def test_a_dimension_lost_in_the_noise_gets_no_error_bars():
    fit = mt.pooled_duase(fitted("waves")[1].histogram, 3)
    for covariance in fit.cov_X, fit.cov_Y:
        with pytest.raises(NoErrorBars, match="dimension 3 .* d = 2"):
            covariance()


def test_bad_arguments_are_named():
    hist = fitted("one layer")[1].histogram
    with pytest.raises(ValueError, match="d must be an integer from 1 to 60"):
        mt.pooled_duase(hist, 61)
    with pytest.raises(TypeError, match="hist must be"):
        mt.pooled_duase(hist.counts, 2)
    with pytest.raises(ValueError, match="M must hold divisors"):
        race.duase_errors(hist, MODELS["one layer"](), M=[7])


def test_the_other_tools_take_its_fit():
    model = mt.models.random_blocks(45, rng=0)
    events = model.sample_events(rng=0)
    fit = mt.pooled_duase(mt.histogram(events, 100), 2)
    assert adjusted_rand_score(mt.cluster(fit, K=3), model.groups) == 1
    assert "Pooled DUASE" in repr(fit) and len(fit.to_frame()) == 100 * 45
    assert isinstance(mt.check(fit, events), type(mt.check(mt.duase(fit.histogram, 2))))
    assert len(mt.unusual(fit, 5)) <= 5 and mt.layer_similarity(fit).shape == (3, 3)
    for method in mt.alignment.METHODS:
        np.testing.assert_allclose(intensities(mt.align(fit, model, method)), intensities(fit))
    for name in "trajectories", "positions", "activity", "unusual", "layer_similarity":
        assert np.ravel(getattr(mt.plots, name)(fit))[0].has_data()


def test_studies_take_it_as_their_estimator():
    options = {"N": 50, "M": 60, "replicates": 2, "rng": 0}
    ours = mt.studies.run(curves, estimator=mt.pooled_duase, **options)
    assert (ours["X_rms"] < mt.studies.run(curves, **options)["X_rms"] / 2).all()
    covered = mt.studies.run(
        curves, estimator=mt.pooled_duase, measure=mt.studies.coverage, **options
    )
    assert covered[["X_data", "Y_data"]].mean().between(0.88, 0.99).all()

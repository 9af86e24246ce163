"""Error bars from the data: a 95% region that is returned must cover 90% to 98%."""

import re
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import mipp_teach as mt
from mipp_teach import models, self_exciting
from mipp_teach._numerics.corrections import Residuals, Weights
from mipp_teach.analysis.thinning import split
from mipp_teach.covariance import NoErrorBars


def inside(errors, cov):
    distances = np.sum(errors * np.linalg.solve(cov, errors[..., None])[..., 0], axis=-1)
    return distances <= stats.chi2.ppf(0.95, errors.shape[-1])


def coverages(model, histograms):
    """For X and Y, in the frames matched on X and on Y."""
    shares = []
    for hist in histograms:
        fit, X = mt.duase(hist, model.d), model.X.averages(hist.edges)
        for aligned in mt.align(fit, model), mt.align(fit, model, on="Y"):
            shares.append(inside(aligned.X - X, aligned.cov_X()).mean())
            shares.append(inside(aligned.Y - model.Y, aligned.cov_Y()).mean())
    return np.reshape(shares, (-1, 4)).mean(axis=0)


def assert_honest(model, histograms):
    shares = coverages(model, histograms)
    assert shares.min() >= 0.90 and shares.max() <= 0.98, shares


def draws(model, M, count):
    return (model.sample_histogram(M, rng=seed) for seed in range(count))


@pytest.mark.parametrize(
    "N, M", [(100, 10), (200, 10), (200, 25), (200, 50), (500, 10), (500, 25), (500, 50)]
)
def test_the_papers_settings(N, M):
    model = models.smooth_blocks(N)
    assert_honest(model, draws(model, M, 1 if N == 500 else 3))


@pytest.mark.parametrize("M", [25, 50])
def test_the_papers_two_settings_at_the_noise_are_refused_with_a_way_out(M):
    hist = models.smooth_blocks(100).sample_histogram(M, rng=0)
    for method in "cov_X", "cov_Y":
        with pytest.raises(NoErrorBars, match="dimension 2 .* noise.* d = 1, or with fewer bins"):
            getattr(mt.duase(hist, 2), method)()
    assert np.isfinite(mt.duase(hist, 1).cov_Y()).all()


@pytest.mark.parametrize("family", [models.random_blocks, models.random_curves])
@pytest.mark.parametrize(
    "N, M, L, d, rate",
    [
        (80, 8, 3, 1, 20),
        (80, 8, 3, 6, 20),
        (40, 1, 2, 2, 20),
        (60, 30, 1, 3, 20),
        (250, 8, 2, 2, 0.5),
    ],
)
def test_the_random_models(family, N, M, L, d, rate):
    model = family(N, L, d, rate=rate, rng=3)
    assert_honest(model, draws(model, M, 5))


def gamma_mixed(rng, mean):
    return rng.negative_binomial(2, 2 / (2 + mean))


@pytest.mark.parametrize("draw", [gamma_mixed, lambda rng, mean: 4 * rng.poisson(mean / 4)])
def test_overdispersed_counts(draw):
    model, rng = models.random_curves(100, rng=3), np.random.default_rng(0)
    hist, mean = model.sample_histogram(6, rng=0), model.mean_unfolded(6) / 6
    noisy = [replace(hist, counts=draw(rng, mean)) for _ in range(4)]
    assert_honest(model, noisy)
    assert mt.studies.coverage(mt.duase(noisy[0], 2), model)["X_theory"] < 0.75
    for hist in noisy:
        with pytest.raises(NoErrorBars, match="again with d = 2"):
            mt.duase(hist, 3).cov_X()


def test_echoes_that_outlast_a_bin_widen_the_regions_for_Y():
    model, shares = models.random_curves(70, rng=3), []
    for seed in range(4):
        events = self_exciting.sample_events(model, excitation=0.5, delay=0.04, rng=seed)
        hist = mt.histogram(events, 20)
        fit = mt.align(mt.duase(hist, 2), model, on="Y")
        shares.append(inside(fit.Y - model.Y, fit.cov_Y()))
        with pytest.raises(NoErrorBars, match="dimension 3"):
            mt.duase(hist, 3).cov_Y()
    assert 0.9 <= np.mean(shares) <= 0.98


def test_a_short_bin_has_wider_regions_that_still_hold():
    model = models.random_blocks(100, rng=3)
    histograms = [hist.merged(8) for hist in draws(model, 17, 6)]
    assert_honest(model, histograms)
    fits = [mt.align(mt.duase(hist, 2), model) for hist in histograms]
    last = model.bin_averages(17)[-1]
    assert 0.9 <= np.mean([inside(f.X[-1] - last, f.cov_X()[-1]) for f in fits]) <= 0.98


@pytest.mark.parametrize("family", [models.random_blocks, models.random_curves])
@pytest.mark.parametrize("N, rate", [(15, 20), (100, 20), (400, 0.3)])
def test_a_dimension_of_pure_noise_is_refused(family, N, rate):
    for hist in draws(family(N, rate=rate, rng=3), 4, 4):
        with pytest.raises(NoErrorBars, match="dimension 3"):
            mt.duase(hist, 4).cov_Y()


def test_silent_and_quiet_nodes_get_regions_that_are_not_too_small():
    sizes = np.r_[np.zeros(5), np.geomspace(0.001, 1, 145)]
    places = sizes[:, None] * np.array([[3, 0.5], [0.5, 3]])[np.arange(150) % 2]
    model = mt.Model(lambda t: np.tile(places, (len(t), 1, 1)), [places])
    hits = []
    for hist in draws(model, 3, 20):
        fit = mt.align(mt.duase(hist, 2), model)
        assert np.linalg.eigvalsh(fit.cov_X()).min() > 0 < np.linalg.eigvalsh(fit.cov_Y()).min()
        hits.append(inside(fit.X - places, fit.cov_X()))
    assert np.reshape(hits, (-1, 10, 15)).mean(axis=(0, 2)).min() >= 0.9  # by tenths of size


def three_groups(gap):
    """Mean counts whose second singular value is `gap` standard errors above the third."""
    groups = np.arange(30) % 3
    second, third = np.array([1, -1, 0])[groups] / 2**0.5, np.array([1, 1, -2])[groups] / 6**0.5
    step = gap * (2 * 12) ** 0.5 / (10 * 8**0.5)
    block = 12 + (9 + step) * np.outer(second, second) + 9 * np.outer(third, third)
    return np.tile(block, (4, 2, 1, 1))


def two_islands(gap):
    """Noise can swap these two dimensions, but not turn them. The small island is the noisier."""
    block = np.zeros((60, 60))
    block[:50, :50], block[50:, 50:] = 1 + gap * 6**0.5 / (50 * 30**0.5), 5
    return np.tile(block, (30, 1, 1, 1))


def hits_when_cut(mean, d, count):
    """For each fit that gets regions, the shares of X and of Y inside, in the other's frame."""
    M, L, N, _ = mean.shape
    U, values, Vt = np.linalg.svd(M * mean.transpose(0, 2, 1, 3).reshape(M * N, L * N), False)
    X, Y, rng = U[:, :d] * values[:d], Vt[:d].T, np.random.default_rng(0)
    for _ in range(count):
        fit = mt.duase(mt.Histogram.from_counts(rng.poisson(mean)), d)
        x, y = fit.X.reshape(-1, d), fit.Y.reshape(-1, d)
        with suppress(NoErrorBars):
            yield [
                inside(error, cov.reshape(-1, d, d)).mean()
                for error, cov in (
                    (x - X @ np.linalg.pinv(np.linalg.lstsq(Y, y)[0]).T, fit.cov_X()),
                    (y - Y @ np.linalg.pinv(np.linalg.lstsq(X, x)[0]).T, fit.cov_Y()),
                )
            ]


@pytest.mark.parametrize("means, d", [(three_groups, 2), (two_islands, 1)])
def test_a_cut_through_a_tie_is_refused_and_one_beside_it_holds(means, d):
    assert len(list(hits_when_cut(means(0), d, 40))) <= 5  # 2 are expected at most
    assert np.mean(list(hits_when_cut(means(2), d, 40)), axis=0).min() >= 0.9
    clear = list(hits_when_cut(means(6), d, 20))
    assert len(clear) == 20 and np.mean(clear, axis=0).min() >= 0.9


def test_the_refusal_of_a_tie_names_dimensions_that_work():
    hist = mt.Histogram.from_counts(three_groups(0).round())
    for method in "cov_X", "cov_Y":
        with pytest.raises(NoErrorBars, match="value 2 is nearly tied.* d = 1 or d = 3"):
            getattr(mt.duase(hist, 2), method)()
    assert all(np.isfinite(mt.duase(hist, d).cov_Y()).all() for d in (1, 3))


def test_the_flights_have_regions_at_a_narrow_gap():
    fit = mt.duase(mt.histogram(mt.datasets.us_flights(), width="1D"), 5)  # σ_6 is within 3%
    assert np.all(fit.cov_Y().mean(axis=(0, 1)).diagonal() < np.mean(fit.Y**2, axis=(0, 1)) / 2)


@pytest.mark.parametrize("d", [2, 6, 10])
def test_two_halves_of_the_flights_agree_within_their_regions(d):
    hist = mt.histogram(mt.datasets.us_flights(), width="1D")
    halves = [mt.duase(half, d) for half in split(hist, held_out=0.5, rng=0)]
    for side in "XY":
        A, B = (getattr(fit, side).reshape(-1, d) for fit in halves)
        cov_A, cov_B = (getattr(fit, f"cov_{side}")().reshape(-1, d, d) for fit in halves)
        W = np.linalg.lstsq(A, B)[0]
        hits = inside(B - A @ W, cov_B + W.T @ cov_A @ W)
        hubs = np.argsort(-np.linalg.norm(A, axis=1))[: len(A) // 10]
        assert min(hits.mean(), hits[hubs].mean()) >= 0.9


@given(st.integers(1, 4), st.integers(1, 3), st.integers(1, 3), st.booleans(), st.integers(0, 99))
def test_the_sums_equal_those_over_every_cell(M, L, d, stored_sparsely, seed):
    rng = np.random.default_rng(seed)
    hist = mt.Histogram.from_counts(rng.poisson(2, (M + 1, L, 5, 5)))
    counts, edges = hist.counts, np.r_[0, np.sort(rng.random(M)), 1]
    hist = replace(
        hist, edges=edges, counts=sparse.csr_array(counts) if stored_sparsely else counts
    )
    fit, scale = mt.duase(hist, d), hist.row_scale * hist.row_weight
    X, Y = fit.X.reshape(-1, d) * hist.row_weight[:, None], fit.Y.reshape(-1, d)
    sums, residuals = Residuals(hist.counts, scale, X, Y), counts * scale[:, None] - X @ Y.T
    first, second = (Weights(rng.random(len(X)), rng.random(len(Y))) for _ in range(2))
    variances = np.outer(*first) * residuals**2
    variances += np.outer(*second) * scale[:, None] ** 2 * (counts + 2)
    sides = ("X", Y, np.asarray), ("Y", X, np.transpose)
    for (side, other, turn), totals in zip(sides, sums.squares(), strict=True):
        np.testing.assert_allclose(totals, turn(residuals**2).sum(axis=1), 1e-5)
        poisson = turn(scale[:, None] ** 2 * counts) @ other**2
        np.testing.assert_allclose(sums.poisson_variances(other**2, side), poisson)
        meat = np.vstack([part for _, part in sums.meat(side, first, second, 2)])
        expected = np.einsum("ij,ja,jb->iab", turn(variances), other, other)
        np.testing.assert_allclose(meat, expected, atol=1e-9 * expected.max())
    expected = np.sum(residuals[5:] * residuals[:-5])
    assert sums.lagged_products(5) == pytest.approx(expected, abs=1e-6 * np.sum(residuals**2))


def test_dense_and_sparse_counts_agree_over_many_blocks():
    hist = models.random_curves(60, d=3, rng=0).sample_histogram(400, rng=0)
    stored, dense = (
        mt.duase(replace(hist, counts=c), 3) for c in (hist.counts, hist.counts.toarray())
    )
    assert sparse.issparse(hist.counts)
    for ours, theirs in (stored.cov_X(), dense.cov_X()), (stored.cov_Y(), dense.cov_Y()):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3 * theirs.std())


def test_sparse_counts_are_never_made_dense():
    fit = mt.duase(models.random_blocks(4000, rate=0.02, rng=0).sample_histogram(4, rng=0), 2)
    tracemalloc.start()
    fit.cov_X(), fit.cov_Y()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80 * fit.histogram.counts.nnz < np.prod(fit.histogram.counts.shape)


@pytest.mark.parametrize("counts", [np.full((1, 1, 1, 1), 400), np.full((3, 2, 4, 4), 10**12)])
def test_an_exact_fit_falls_back_on_the_poisson_variance(counts):
    hist = mt.Histogram.from_counts(counts)
    fit = mt.duase(hist, 1)
    assert (fit.cov_X() > 0).all() and (fit.cov_Y() > 0).all()
    if hist.N > 1:
        with pytest.raises(NoErrorBars):
            mt.duase(hist, 2).cov_X()


@settings(max_examples=20)
@given(st.sampled_from([mt.duase, mt.pooled_duase]), st.integers(1, 6), st.integers(0, 99))
def test_every_remedy_that_a_refusal_names_works(estimator, d, seed):
    rng = np.random.default_rng(seed)
    habits = rng.gamma(0.3, size=(2, 25, 25)) * rng.gamma(1, size=(25, 1))
    hist = mt.Histogram.from_counts(3 * rng.poisson(habits / 4, (12, 2, 25, 25)))
    fit = estimator(hist, d)
    if fit.has_error_bars:
        assert np.isfinite(fit.cov_Y()).all()
        return
    with pytest.raises(NoErrorBars) as refusal:
        fit.cov_Y()
    advice = str(refusal.value).partition("Fit again with")[2]
    fits = [estimator(hist, int(other)) for other in re.findall(r"d = (\d+)", advice)]
    fits += [estimator(hist.merged(int(k)), d) for k in re.findall(r"merged\((\d+)", advice)]
    assert all(np.isfinite(other.cov_X()).all() for other in fits)


@pytest.mark.parametrize("estimator", [mt.duase, mt.pooled_duase])
def test_the_covariances_of_some_nodes_are_those_among_all(estimator):
    model = models.random_curves(40, rng=0)
    fit = mt.align(estimator(model.sample_histogram(9, rng=0).merged(2), 2), model)
    np.testing.assert_allclose(fit.cov_X(nodes=[7, 3]), fit.cov_X()[:, [7, 3]], rtol=1e-6)


@pytest.mark.parametrize("estimator", [mt.duase, mt.pooled_duase])
def test_storage_changes_no_answer_on_the_flights(estimator):
    hist = mt.histogram(mt.datasets.us_flights(), width="1D")
    stored, dense = estimator(hist, 4), estimator(replace(hist, counts=hist.counts.toarray()), 4)
    for ours, theirs in (stored.cov_X(), dense.cov_X()), (stored.cov_Y(), dense.cov_Y()):
        assert np.linalg.norm(ours - theirs) < 1e-3 * np.linalg.norm(theirs)

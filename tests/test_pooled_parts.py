"""The parts of pooled DUASE, and the simulators that try it, each against an oracle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mipp_teach as mt
from mipp_teach import race, self_exciting
from mipp_teach._numerics.curves import Steps
from mipp_teach.estimators import _weighted as weighted
from mipp_teach.estimators._denoising.shrinkage import shrink, spikes
from mipp_teach.estimators._denoising.smoothing import Series, in_cosines, in_steps
from mipp_teach.estimators._denoising.windows import running_totals


def test_shrinkage_comes_close_to_the_bayes_rule_that_knows_the_prior():
    rng = np.random.default_rng(0)
    signal = rng.normal(0, 4, 50_000) * (rng.random(50_000) < 0.1)
    z = signal + rng.normal(size=50_000)
    real, null = 0.1 * stats.norm.pdf(z, scale=17**0.5), 0.9 * stats.norm.pdf(z)
    least = np.mean((real / (real + null) * 16 / 17 * z - signal) ** 2)
    factor, variance = shrink(z, np.array(0))
    assert np.mean((factor * z - signal) ** 2) == pytest.approx(least, rel=0.1)
    assert variance.mean() == pytest.approx(least, rel=0.35)


def test_pure_noise_is_shrunk_to_zero():
    factor, _ = shrink(np.random.default_rng(0).normal(size=(300, 200)), np.arange(200))
    assert factor.any(axis=0).mean() < 0.02


def test_spikes_recover_a_planted_signal():
    rng = np.random.default_rng(0)
    u, v = (x / np.linalg.norm(x) for x in (rng.normal(size=900), rng.normal(size=300)))
    _, values, Vt = np.linalg.svd(40 * np.outer(u, v) + rng.normal(size=(900, 300)), False)
    signal, cosine = spikes(values[:2], 900, 300)
    assert signal == pytest.approx([1600, 0], rel=0.15)
    assert cosine == pytest.approx([(Vt[0] @ v) ** 2, 0], abs=0.05)


def test_a_spike_of_one_bin_survives_in_any_dimension():
    M, rng = 256, np.random.default_rng(0)
    truth = np.zeros((M, 5, 20))
    truth[rng.integers(M, size=20), 3, np.arange(20)] = 12  # in standard errors of a bin
    values = (truth + rng.normal(size=truth.shape)) * M**0.5
    shares = np.full((M, 1, 1), 1 / M)
    parts = values - values.mean(axis=0), shares + 0 * values, np.zeros((5, 20)), shares
    mean = in_steps(Series(*(part.astype(np.float32) for part in parts))).mean / M**0.5
    assert mean[truth > 0].mean() > 9  # the long windows alone would spread it over four bins
    assert mean[:, [0, 1, 2, 4]].std() < 0.1


@given(st.integers(2, 70), st.integers(1, 4), st.sampled_from([in_steps, in_cosines]))
def test_a_signal_far_above_the_noise_passes_unchanged_on_any_bins(M, d, smoother):
    rng = np.random.default_rng(M)
    shares = rng.dirichlet(np.full(M, 5))[:, None, None]
    values = rng.normal(0, 1e4, (M, d, 5))
    values -= np.sum(values * shares, axis=0)
    parts = values, np.broadcast_to(shares, values.shape), np.zeros((d, 5)), shares
    mean, variance = smoother(Series(*(part.astype(np.float32) for part in parts)))
    np.testing.assert_allclose(mean, values, atol=50)
    if smoother is in_steps:  # nothing is smoothed, so this is the variance of a centred bin
        assert np.median(variance / (1 / shares - 1)) == pytest.approx(1, abs=0.01)


@given(st.integers(1, 70), st.integers(1, 3))
def test_running_totals_are_cumulative_sums(M, d):
    curves = np.random.default_rng(M).normal(size=(M, d, 4))
    expected = np.cumulative_sum(curves, axis=0, include_initial=True)
    np.testing.assert_allclose(running_totals(curves), expected, atol=1e-12)


def test_a_node_that_uses_one_of_many_axes_still_moves_along_it():
    """Six groups never meet, and in each, half of the nodes start at half time."""
    group, late = np.arange(60) % 6, np.arange(60) // 30
    rates = np.ones((40, 1, 60, 60)) * (group[:, None] == group)
    rates[:20, :, late == 1] = 0
    fit = mt.pooled_duase(mt.Histogram.from_counts(np.random.default_rng(0).poisson(rates)), 6)
    fitted = np.array([fit.expected(m) for m in range(40)])
    assert np.linalg.norm(fitted - rates) < 0.25 * np.linalg.norm(rates)  # 0.4 if none moved


@pytest.mark.parametrize("batch", [1, 3])
def test_dispersion_is_the_size_of_a_batch_of_events(batch):
    model = mt.models.random_curves(60, rng=0)
    hist = model.sample_histogram(20, rng=0).merged(3)
    hist.counts[:] *= batch
    Y = np.linalg.qr(model.Y.reshape(-1, 2))[0]
    # It is a lower confidence limit, so that Poisson counts nearly always give exactly 1.
    assert 0.9 * batch < weighted.dispersion(hist, Y, np.ones(len(Y))) <= batch


def test_a_table_of_positions_averages_exactly():
    positions = np.random.default_rng(0).random((12, 3, 2))
    table = Steps(positions)
    np.testing.assert_allclose(table((np.arange(12) + 1) / 12 - 1e-9), positions)
    fifths = positions.repeat(5, axis=0).reshape(5, 12, 3, 2).mean(axis=1)
    np.testing.assert_allclose(table.averages(np.arange(6) / 5), fifths)


def test_the_error_of_a_perfect_histogram_is_its_bias():
    model = mt.models.smooth_blocks(10)
    counts = np.einsum("mid,ljd->mlij", model.bin_averages(6), model.Y * 1e6 / 6).round()
    fit = mt.duase(mt.Histogram.from_counts(counts), 2)
    exact = mt.Model(model.X, model.Y * 1e6)
    assert race.error(fit, exact) == pytest.approx(mt.studies.bias(model, 6)["bias_rms"], rel=1e-3)


def level(rate, N):
    return mt.Model(lambda t: np.full((len(t), N, 1), rate), np.ones((1, N, 1)))


def test_self_exciting_events_have_the_stated_intensity():
    """Measured by their own integrated intensity, the waits between events are exponential."""
    rate, alpha, tau = 5000, 0.6, 0.0005
    times = self_exciting.sample_events(level(rate, 1), excitation=alpha, delay=tau, rng=0).time
    echo, waits = 0.0, []
    for gap in np.diff(times, prepend=0):
        waits.append((1 - alpha) * rate * gap + echo * (1 - np.exp(-gap / tau)))
        echo = echo * np.exp(-gap / tau) + alpha
    assert stats.kstest(waits, "expon").pvalue > 0.01
    assert stats.kstest(np.diff(times) * rate, "expon").pvalue < 1e-9


@pytest.mark.parametrize("alpha", [0, 0.5])
def test_quick_echoes_keep_the_mean_and_raise_the_variance(alpha):
    events = self_exciting.sample_events(level(50, 60), excitation=alpha, delay=1e-5, rng=0)
    counts = mt.histogram(events, 5).counts
    assert counts.mean() == pytest.approx(10, rel=0.02)
    assert counts.var() == pytest.approx(10 / (1 - alpha) ** 2, rel=0.05)


@pytest.mark.parametrize(
    "name, value", [("excitation", 1), ("excitation", -0.1), ("excitation", "0.5"), ("delay", 0)]
)
def test_an_impossible_echo_is_refused(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        self_exciting.sample_events(level(1, 2), **{"excitation": 0.5, "delay": 1, name: value})

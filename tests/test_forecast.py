"""Forecasts: against known truths, against their own dense counts, and blind to the future."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.decomposition import NMF

import mipp_teach as mt
from mipp_teach._numerics import nmf
from mipp_teach._numerics.ranking import largest_by_row
from mipp_teach.analysis.forecasting._intervals import Spread
from mipp_teach.theory import people

KINDS = ["directed", "loops", "undirected", "bipartite"]


def random_counts(kind="directed", M=10, L=2, N=12, seed=0, rate=0.3):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rate * rng.gamma(0.3, 3, (L, N, N)), (M, L, N, N))
    if kind != "loops":
        counts[..., range(N), range(N)] = 0
    if kind == "undirected":
        counts = counts + counts.mT
    if kind == "bipartite":
        counts[..., N // 2 :, :] = counts[..., : N // 2] = 0
    return counts


def forecast_of(counts, steps=1, d=2):
    return mt.forecast(mt.duase(mt.Histogram.from_counts(counts), d), steps)


def log_at(times, N=8, **columns):
    source, step = np.random.default_rng(0).integers([[0], [1]], N, (2, len(times)))
    table = pd.DataFrame({"source": source, "target": (source + step) % N, "time": times})
    return mt.read_events(table.assign(**columns))


def network_totals(ahead):
    return ahead.totals().groupby("step").expected.sum().to_numpy()


@settings(max_examples=25)
@given(st.sampled_from(KINDS), st.integers(2, 9), st.integers(1, 3), st.integers(2, 14), st.data())
def test_the_tables_agree_with_the_dense_counts(kind, M, L, N, data):
    counts = random_counts(kind, M, L, N, seed=data.draw(st.integers(0, 999)))
    counts[:2, 0, 0, -1] += 1
    counts[:2, 0, -1, 0] += kind == "undirected"
    ahead = forecast_of(counts, steps=3)
    expected = np.array([ahead.expected(step) for step in range(3)])
    assert expected.shape == (3, L, N, N) and np.isfinite(expected).all() and expected.min() >= 0

    for side, axes in ("source", (1, 3)), ("target", (1, 2)):
        totals = ahead.totals(side=side)
        dense = expected.sum(axis=axes)
        np.testing.assert_allclose(totals.expected, dense[totals.step, totals.node], 1e-4, 1e-9)
        assert totals.expected.sum() == pytest.approx(dense.sum())
        assert (totals.low <= totals.expected.round()).all()
        assert (totals.expected.round() <= totals.high).all()

    new, k = data.draw(st.booleans()), data.draw(st.integers(1, N + 1))
    layer, step = (data.draw(st.none() | st.integers(0, n - 1)) for n in (L, 3))
    layers, steps = (slice(None) if n is None else slice(n, n + 1) for n in (layer, step))
    met = counts[:, layers].any(axis=(0, 1))
    scores = expected[steps, layers].sum(axis=(0, 1)) * ~(met & new)
    top = ahead.top(k, new=new, layer=layer, step=step)
    best = -np.sort(-scores, axis=1)[:, :k]
    np.testing.assert_allclose(top.expected, best[best > 0])
    np.testing.assert_allclose(top.expected, scores[top.source, top.target])
    assert (top.new == ~met[top.source, top.target]).all()
    assert not top.duplicated(["source", "target"]).any()


@pytest.mark.parametrize("kind", KINDS)
def test_the_forecast_is_the_same_kind_of_network(kind):
    expected = forecast_of(random_counts(kind)).expected(0)
    assert np.allclose(expected, expected.mT) == (kind == "undirected")
    assert expected.diagonal(axis1=1, axis2=2).any() == (kind == "loops")
    possible = random_counts(kind, M=1, rate=1e12)[0] > 0
    assert ((expected > 0) == possible).all()


def test_it_nears_the_true_rates_where_history_is_noisy():
    rng = np.random.default_rng(0)
    truth = 0.05 * rng.gamma(1, size=(80, 3)) @ rng.gamma(0.5, size=(2, 3, 80))
    counts = rng.poisson(truth, (12, *truth.shape))
    error = np.linalg.norm(forecast_of(counts, d=3).expected(0) - truth)
    assert error < 0.5 * np.linalg.norm(counts.mean(axis=0) - truth)


def test_five_bins_after_everything_changes_it_beats_repeating_the_last():
    before, after = random_counts(M=15, rate=2), random_counts(M=400, rate=6, seed=1)
    expected = forecast_of(np.concatenate([before, after[:5]])).expected(0)
    truth = after.mean(axis=0)
    assert np.linalg.norm(expected - truth) < np.linalg.norm(after[4] - truth)


def test_a_message_is_expected_to_be_answered():
    rng = np.random.default_rng(0)
    counts = np.zeros((13, 1, 200, 200), int)
    for m in range(12):
        sources, targets = rng.permutation(200)[:60].reshape(2, 30)
        counts[m, 0, sources, targets] += 1
        counts[m + 1, 0, targets[:15], sources[:15]] += 1
    first = forecast_of(counts[:12]).top(1).set_index("source").target
    assert (first[targets].to_numpy() == sources).mean() > 0.9


def office_hours(days, zone):
    """Hourly starts, and the events expected in each: busy by day, and quiet at weekends."""
    hours = pd.date_range("2024-03-04", periods=24 * days, freq="h", tz=zone)
    by_day = (hours.hour >= 9) & (hours.hour < 17)
    return hours, np.where(by_day, 60, 6) * np.where(hours.day_of_week < 5, 1, 0.25)


@pytest.mark.parametrize("zone", [None, "Europe/London", "numbers"])
def test_daily_and_weekly_rhythms_are_followed(zone):
    # London's clocks change on 31 March, two days into the week ahead.
    hours, means = office_hours(32, None if zone == "numbers" else zone)
    rng, past = np.random.default_rng(0), 25 * 24
    times = hours[:past].repeat(rng.poisson(means[:past]))
    times += pd.to_timedelta(rng.integers(1, 3600, len(times)), unit="s")
    width = "1h"
    if zone == "numbers":
        times, width = (times - hours[0]).total_seconds(), 3600
    ahead = mt.forecast(mt.duase(mt.histogram(log_at(times), width=width), 2), 7 * 24)
    totals = [ahead.expected(step).sum() for step in range(ahead.steps)]
    assert np.abs(totals - means[past:]).sum() < 0.15 * means[past:].sum()


def test_partners_have_a_rhythm_even_when_totals_have_none():
    rng = np.random.default_rng(0)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.uniform(0, 28, 5000), unit="D")
    events = log_at(times, layer=np.where(times.day_of_week < 5, "work", "play"))
    ahead = mt.forecast(mt.duase(mt.histogram(events, width="1D"), 2), 7)
    play = [
        ahead.expected(step).sum(axis=(1, 2))[ahead.layers.get_loc("play")] for step in range(7)
    ]
    np.testing.assert_allclose(play, np.array([0, 0, 0, 0, 0, 1, 1]) * 5000 / 28, atol=20)


@pytest.mark.parametrize("calendar", [True, False])
@pytest.mark.parametrize("window", [True, False])
def test_a_short_last_bin_does_not_pass_for_a_lull(calendar, window):
    # The rate climbs, so that the last bins matter most. The log stops a quarter into one.
    days, ends, width = 12.25 * np.random.default_rng(0).random(40_000) ** 0.5, (0, 12.25), 1
    if calendar:
        start = pd.Timestamp("2024-01-01")
        days, ends = (start + pd.to_timedelta(t, unit="D") for t in (days, ends))
        width = "1D"
    hist = mt.histogram(log_at(days), width=width, window=tuple(ends) if window else None)
    ahead = mt.forecast(mt.duase(hist, 2), 2)
    np.testing.assert_allclose(network_totals(ahead), hist.sent[11].sum(), rtol=0.1)
    assert ahead.edges[0] == hist.edges[-1]
    assert (ahead.edges[1:] - ahead.edges[:-1] == hist.edges[1] - hist.edges[0]).all()
    assert mt.backtest(hist, 2, bins=1).bins == [11]


def test_with_no_whole_bin_the_rate_comes_from_the_days_that_the_log_covers():
    wednesday_to_wednesday = pd.date_range("2024-01-03", periods=8 * 24, freq="h")
    hist = mt.histogram(log_at(wednesday_to_wednesday), width="1W")
    assert network_totals(mt.forecast(mt.duase(hist, 1))) == pytest.approx(7 * 24, rel=0.01)


def test_a_last_date_fills_its_bin():
    dates = pd.date_range("2024-01-01", periods=10).repeat(200)
    assert mt.backtest(mt.histogram(log_at(dates), width="1D"), 1, bins=1).bins == [9]


def test_months_ahead_are_months_of_their_own_length():
    hours = pd.date_range("2022-01-01", "2023-12-31 23:00", freq="h", tz="Europe/Paris")
    ahead = mt.forecast(mt.duase(mt.histogram(log_at(hours), width="1M"), 1), 4)
    assert ahead.edges.equals(pd.date_range("2024-01-01", periods=5, freq="MS", tz="Europe/Paris"))
    np.testing.assert_allclose(network_totals(ahead), [744, 696, 743, 720], rtol=1e-3)


@pytest.mark.parametrize("rate, bursts", [(0.5, 0.5), (3, 0.8), (20, 0.6)])
def test_intervals_cover_nine_in_ten_on_a_steady_log_with_bursts(rate, bursts):
    blocks = mt.models.random_blocks(N=100, L=2, d=3, rate=rate, rng=0)
    X = blocks.bin_averages(1)
    steady = people.with_hubs(mt.Model(lambda t: X.repeat(len(t), axis=0), blocks.Y), 1, rng=0)
    events = people.sample_events(steady, habits=1, bursts=bursts, rng=0)
    ahead = mt.forecast(mt.duase(mt.histogram(events, 20, window=(0, 0.8)), 3), 5)
    later = mt.histogram(events, 5, window=(0.8, 1)).sent.ravel()
    for level in 0.5, 0.9:
        totals = ahead.totals(level)
        inside = (totals.low <= later) & (later <= totals.high)
        assert inside[totals.expected > 3].mean() == pytest.approx(level, abs=0.05)


@pytest.mark.parametrize("spreads", [[0.3] * 11, [0.05] * 24 + [0.3] * 7], ids=["always", "lately"])
def test_intervals_allow_for_shocks_that_hit_all_nodes_together(spreads):
    rng, sizes, held = np.random.default_rng(0), np.linspace(100, 300, 30), []
    for _ in range(100):
        *past, new = rng.poisson(np.outer(rng.lognormal(0, spreads), sizes))
        low, high = Spread.of(np.array(past), np.tile(sizes, (len(past), 1))).interval(sizes, 0.9)
        held.append((low <= new) & (new <= high))
    assert np.mean(held) == pytest.approx(0.9, abs=0.07)  # two standard errors, over 100 shocks


def test_neither_storage_nor_estimator_nor_steps_changes_the_forecast():
    hist = mt.Histogram.from_counts(random_counts(rate=3))
    assert isinstance(hist.counts, np.ndarray)
    expected = mt.forecast(mt.duase(hist, 2), 1).expected(0)
    as_sparse = replace(hist, counts=sparse.csr_array(hist.counts))
    for fit in mt.duase(as_sparse, 2), mt.pooled_duase(hist, 2), mt.robust_duase(hist, 2):
        np.testing.assert_array_equal(mt.forecast(fit, 5).expected(0), expected)


def test_a_long_silence_leaves_the_forecast_finite_and_small():
    events = log_at(np.random.default_rng(0).random(300))
    ahead = mt.forecast(mt.duase(mt.histogram(events, 3000, window=(0, 1000)), 2), 2)
    assert 0 < ahead.expected(1).sum() < 1
    assert ahead.totals().high.max() <= 1 and len(ahead.top(3)) == 24


def test_a_large_network_is_ranked_without_its_pairs():
    rng = np.random.default_rng(0)
    source, target = (40_000 * rng.random((2, 20_000)) ** 3).astype(int)
    nodes, layers = pd.RangeIndex(40_000), pd.Index(["all"])
    events = mt.Events(source, target, 0 * source, rng.random(20_000), nodes, layers)
    ahead = mt.forecast(mt.duase(mt.histogram(events, 4), 2))
    assert len(ahead.top(3, new=True)) == 3 * 40_000
    with pytest.raises(ValueError, match="12.80 GB.*top"):
        ahead.expected(0)


def test_wrong_arguments_are_named():
    counts = random_counts()
    ahead = forecast_of(counts, 2)
    for call, error, message in (
        (lambda: mt.forecast(ahead.histogram), TypeError, "fit must be of type Embedding"),
        (lambda: forecast_of(counts, 0), ValueError, "steps must be an integer from 1"),
        (lambda: forecast_of(counts[:1]), ValueError, "at least 2 bins"),
        (lambda: ahead.expected(2), ValueError, "steps=2"),
        (lambda: ahead.totals(90), ValueError, "level must lie between 0 and 1"),
        (lambda: ahead.totals(side="X"), ValueError, "side must be one of"),
        (lambda: ahead.top(layer="sms"), ValueError, "layer must be one of"),
        (lambda: ahead.plot("nobody"), ValueError, "node must be one of"),
        (lambda: mt.backtest(counts, 2), TypeError, "hist must be of type Histogram"),
        (lambda: mt.backtest(ahead.histogram, 2, bins=9), ValueError, "from 1 to 8"),
        (lambda: mt.backtest(ahead.histogram.merged(5), 2), ValueError, "at least 3 bins"),
    ):
        with pytest.raises(error, match=message):
            call()


def test_the_plot_shows_the_past_and_the_table_of_totals():
    counts = random_counts(rate=3)
    ahead = forecast_of(counts, 3)
    later = replace(mt.Histogram.from_counts(counts[:5]), edges=1 + np.arange(6) / 10)
    ax = ahead.plot(4, side="target", observed=later)
    assert (ax.lines[-1].get_ydata() == counts[:3, ..., 4].sum(axis=(1, 2))).all()
    totals = ahead.totals(side="target").query("node == 4")
    assert (ax.lines[0].get_ydata() == counts[..., 4].sum(axis=(1, 2))).all()
    assert (ax.lines[1].get_ydata() == totals.expected).all()
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*totals.low, *totals.high}


@settings(max_examples=30)
@given(st.integers(0, 999), st.integers(1, 600), st.integers(1, 4), st.integers(1, 5))
def test_ranking_finds_what_sorting_every_cell_finds(seed, width, d, k):
    rng = np.random.default_rng(seed)
    X, Y = rng.gamma(0.5, size=(20, d)), rng.gamma(rng.uniform(0.2, 5), size=(width, d))
    S, barred = (sparse.random_array((20, width), density=0.1, rng=rng).tocsr() for _ in "ab")
    scores = (S + X @ Y.T) * (barred.toarray() == 0)
    columns, values = largest_by_row(S, X, Y, k, barred.astype(bool))
    np.testing.assert_allclose(values, -np.sort(-scores)[:, :k])
    np.testing.assert_allclose(
        np.take_along_axis(scores, columns, 1)[values > 0], values[values > 0]
    )


@pytest.mark.parametrize("rate", [0.02, 1])
def test_without_pseudo_counts_the_factorisation_is_as_likely_as_scikit_learns(rate, monkeypatch):
    monkeypatch.setattr(nmf, "ROW_PSEUDO_COUNT", 1e-6)
    monkeypatch.setattr(nmf, "COLUMN_PSEUDO_SHARE", 1e-6)
    rng = np.random.default_rng(0)
    groups = np.eye(3)[rng.integers(3, size=(2, 500))]
    counts = rng.poisson(rate * (3 * groups[0] @ groups[1].T + 0.1))
    start = nmf.random_factors(counts.shape, 3, rng)
    [(X, Y)] = nmf.improved(sparse.csr_array(counts), [start], 100)
    peer = NMF(3, solver="mu", beta_loss="kullback-leibler", random_state=0)
    theirs = peer.fit_transform(sparse.csr_array(counts)) @ peer.components_

    def log_loss(rates):
        shares = rates / rates.sum(axis=1, keepdims=True)
        return -np.average(np.log(shares[counts > 0]), weights=counts[counts > 0])

    np.testing.assert_allclose((X @ Y.T).sum(axis=1), 1, rtol=1e-4)
    assert log_loss(X @ Y.T) < log_loss(theirs) + 0.005

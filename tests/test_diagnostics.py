"""check: quiet when the model holds, and right about each way in which it can fail."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward import FITS, blocks, every_fit

import mipp_teach as mt
from mipp_teach import self_exciting

MODEL = mt.models.random_curves(N=40, L=2, d=2, rate=40, rng=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["equal bins", "unequal bins", "pooled"])
def test_poisson_events_pass(kind, seed):
    events = MODEL.sample_events(rng=seed)
    hist = mt.histogram(events, 120)
    if kind == "pooled":
        fit = mt.pooled_duase(hist, 2)
    else:
        fit = mt.duase(hist.merged(10 if kind == "equal bins" else 19), 2)
    report = mt.check(fit, events)
    assert report.problems == ()
    ratios = [report.misfit, report.dispersion, report.burstiness, *report.by_layer.dispersion]
    np.testing.assert_allclose(ratios, 1, atol=0.1)


def test_undirected_events_raise_no_more_false_alarms():
    """Three standard errors, in about 14 ratios a report, should fail some 4% of reports."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(150):
        source, target, layer = rng.integers([8, 8, 6], size=(rng.poisson(1500), 3)).T
        names = pd.RangeIndex(8), pd.RangeIndex(6)
        events = mt.Events(source, target, layer, rng.random(len(layer)), *names).undirected()
        problems = mt.check(mt.duase(mt.histogram(events, 3), 1), events).problems
        alarms += bool({"dispersion", "burstiness"} & set(problems))
    assert alarms <= 6


def test_dispersion_allows_for_the_noise_that_a_small_fit_absorbs():
    hist = mt.models.random_curves(N=5, L=2, d=3, rate=9000, rng=0).sample_histogram(600, rng=0)
    report = mt.check(mt.duase(hist, 3))
    assert report.misfit < 0.7
    np.testing.assert_allclose([report.dispersion, *report.by_layer.dispersion], 1, atol=0.06)


def test_dispersion_is_found_in_both_directions_at_once():
    rng, shape = np.random.default_rng(0), (20, 30, 30)
    layers = [rng.binomial(10, 0.7, shape), rng.poisson(7, shape), 2 * rng.poisson(3.5, shape)]
    hist = mt.Histogram.from_counts(np.stack(layers, axis=1), layers=["even", "plain", "pairs"])
    report = mt.check(mt.duase(hist, 1))
    np.testing.assert_allclose(report.by_layer.dispersion, [0.3, 1, 2], rtol=0.08)
    words = report.findings["dispersion"]
    assert "higher in layer 'pairs'" in words and "lower in layer 'even'" in words
    assert "plain" not in words


def test_a_missing_dimension_is_misfit_and_not_dispersion():
    rates = np.kron([[9, 1], [1, 9]], np.ones((15, 15)))
    hist = mt.Histogram.from_counts(np.random.default_rng(0).poisson(rates, (12, 1, 30, 30)))
    assert mt.check(mt.duase(hist, 1)).problems == ("residuals",)
    assert mt.check(mt.duase(hist, 2)).problems == ()


def burstiness(events, M=10):
    return mt.check(mt.duase(mt.histogram(events, M), 2), events)


def test_bursts_and_clockwork_are_told_from_poisson_events():
    bursty = burstiness(self_exciting.sample_events(MODEL, excitation=0.5, delay=0.001, rng=0))
    assert bursty.burstiness > 1.4 and {"burstiness", "dispersion"} <= set(bursty.problems)
    source, target, tick = np.indices((6, 6, 50)).reshape(3, -1)
    time = (tick + np.random.default_rng(0).random((6, 6))[source, target]) / 50
    clockwork = mt.Events(source, target, 0 * tick, time, pd.RangeIndex(6), pd.RangeIndex(1))
    assert burstiness(clockwork).burstiness < 0.05


def test_dates_alone_are_not_taken_for_bursts():
    events = MODEL.sample_events(rng=0)
    dates = pd.Timestamp("2021-04-01") + pd.to_timedelta(np.floor(events.time * 30), unit="D")
    events = replace(events, time=dates, window=None)
    report = mt.check(mt.duase(mt.histogram(events, width="1D"), 2), events)
    assert report.burstiness == pytest.approx(1, abs=0.03)


@every_fit
def test_the_tables_match_dense_residuals(make):
    fit = make()
    report, n = mt.check(fit), blocks(fit.histogram)
    mean = np.einsum("mid,ljd,m->milj", fit.X, fit.Y, fit.histogram.shares)
    tables = report.by_time, report.by_source, report.by_layer, report.by_target
    for k, table in enumerate(tables):
        rest = tuple({0, 1, 2, 3} - {k})
        np.testing.assert_array_equal(table.observed, n.sum(axis=rest))
        np.testing.assert_allclose(table.fitted, mean.sum(axis=rest), atol=1e-6)
        squares = np.where(table.observed > 0, np.sum((n - mean) ** 2, axis=rest), np.nan)
        np.testing.assert_allclose(table.misfit * table.observed, squares, atol=1e-6)
    assert report.negative_share == pytest.approx(np.mean(mean < -1e-9), abs=1e-3)
    assert report.negative_weight == pytest.approx(-mean[mean < 0].sum() / n.sum(), abs=1e-9)
    assert "nan" not in repr(report).replace("(", " ").split()
    report.plot()[0].figure.canvas.draw()


def test_names_stay_text_in_html():
    hist = FITS["silent node, empty bin and layer"]().histogram
    page = mt.check(mt.duase(replace(hist, counts=3 * hist.counts), 2))._repr_html_()
    assert "&lt;i&gt;" in page and "<i>" not in page


def test_other_events_are_refused():
    with pytest.raises(ValueError, match="nodes and layers of the fit"):
        mt.check(FITS["sparse"](), mt.models.random_blocks(N=5, rng=0).sample_events(rng=0))


def with_a_busy_pair():
    """Two groups of 20, and two more nodes that send each other far more than anyone else."""
    rates = np.zeros((42, 42))
    rates[:40, :40], rates[40, 41], rates[41, 40] = (
        np.kron([[3, 0], [0, 2]], np.ones((20, 20))),
        300,
        200,
    )
    return mt.Histogram.from_counts(np.random.default_rng(0).poisson(rates, (6, 1, 42, 42)))


def test_it_leads_with_what_a_fit_describes_and_its_advice_works():
    hist = with_a_busy_pair()
    report = mt.check(mt.duase(hist, 2))
    assert report.described == pytest.approx(500 / 2500, abs=0.01)
    assert sorted(report.unreached) == list(range(40))
    assert report.localised == {1: [40], 2: [41]}
    assert repr(report).startswith("The fit describes 20% of the events")
    assert report.problems[:2] == ("reach", "dimensions") and "robust_duase" in repr(report)

    mended = mt.check(mt.robust_duase(hist, 2))
    assert mended.described > 0.75 and set(mended.unreached) <= {40, 41}


def test_the_frame_plays_no_part_and_a_hub_is_not_a_dimension():
    fit = mt.duase(with_a_busy_pair(), 3)
    turned = fit.transformed(np.random.default_rng(0).normal(size=(3, 3)))
    assert mt.check(turned).localised == mt.check(fit).localised == {1: [40], 2: [41]}
    sizes = np.r_[30, np.ones(59)]
    hub = np.random.default_rng(0).poisson(np.outer(sizes, sizes), (5, 1, 60, 60))
    assert mt.check(mt.duase(mt.Histogram.from_counts(hub), 1)).problems == ()

"""Unusual bins, similar layers, and the files that results are written to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward import blocks, every_fit

import mipp_teach as mt


def sized_nodes():
    """Rates (M, L, N, N) of nodes whose sizes span a factor of 1,000, with a shared rhythm."""
    size, rhythm = np.geomspace(0.5, 500, 30), 1 + 0.5 * np.sin(np.arange(40))
    return rhythm[:, None, None, None] * size[:, None] * np.ones((40, 2, 30, 30))


def fitted(rates):
    return mt.duase(mt.Histogram.from_counts(np.random.default_rng(0).poisson(rates)), 2)


def test_scores_of_steady_nodes_are_near_standard_normal_at_any_size():
    table = mt.unusual(fitted(sized_nodes()), None)
    spread = table.groupby(table.node // 10).score.std()
    assert spread.between(0.8, 1.1).all() and table.score.abs().max() < 4.5


def test_a_small_nodes_shutdown_outranks_a_noisy_hubs_larger_swings():
    rates = sized_nodes()
    rates[:, :, -1] *= np.random.default_rng(1).uniform(0.9, 1.1, (40, 1, 1))
    rates[7, :, 3] = 0
    top = mt.unusual(fitted(rates), 2)
    assert (top.node[0], top.bin[0], top.observed[0]) == (3, 7, 0)
    assert top.score[0] < -8 and abs(top.score[1]) < 4.5


def test_a_shift_between_layers_shows_in_one_layer():
    rates = sized_nodes()
    rates[5, :, 10] *= [[0.2], [1.8]]
    fit = fitted(rates)
    assert mt.unusual(fit).score.abs().max() < 4.5
    assert mt.unusual(fit, 1, layer=1)[["node", "bin"]].to_numpy().tolist() == [[10, 5]]


@pytest.mark.parametrize("width", ["6h", "3h"])
def test_an_airports_daily_routine_does_not_hide_the_storm(width):
    top = mt.unusual(mt.duase(mt.histogram(mt.datasets.us_flights(), width=width), 3))
    shocks = pd.to_datetime(["2001-02-28", "2001-03-05", "2001-03-06"])
    assert top.start.dt.normalize().isin(shocks).sum() >= 8


def test_a_nodes_own_weekends_are_not_unusual():
    rates = np.full((70, 1, 8, 8), 20.0)
    rates[5::7, :, 0] *= 3
    rates[30, :, 1] /= 2
    hist = fitted(rates).histogram
    hist = replace(hist, edges=pd.date_range("2024-01-01", periods=71))
    top = mt.unusual(mt.duase(hist, 2), 2)
    assert (top.node[0], top.bin[0]) == (1, 30) and abs(top.score[1]) < 4


@every_fit
def test_findings_match_dense_arithmetic_and_can_be_drawn(make):
    fit = make()
    shares = fit.histogram.shares
    rates = np.einsum("mid,ljd->milj", fit.X, fit.Y)
    table = mt.unusual(fit, None)
    where = table.bin, fit.nodes.get_indexer(table.node)
    np.testing.assert_array_equal(table.observed, blocks(fit.histogram).sum(axis=(2, 3))[where])
    np.testing.assert_allclose(
        table.fitted, rates.sum(axis=(2, 3))[where] * shares[table.bin], 1e-9, 1e-9
    )
    assert table.score.abs().is_monotonic_decreasing and (table.start == fit.edges[table.bin]).all()

    products = np.einsum("mikj,milj,m->kl", rates, rates, shares)
    lengths = np.sqrt(np.where(np.diag(products) > 1e-9, np.diag(products), np.nan))
    np.testing.assert_allclose(mt.layer_similarity(fit), products / np.outer(lengths, lengths))
    for plot in mt.plots.unusual, mt.plots.layer_similarity:
        plot(fit).figure.canvas.draw()

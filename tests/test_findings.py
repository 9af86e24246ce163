"""Unusual bins."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward import blocks, every_fit
from hypothesis import given, settings
from hypothesis import strategies as st

import mipp_teach as mt


def sized_nodes():
    """Rates (M, L, N, N) of nodes whose sizes span a factor of 1,000, with a shared rhythm."""
    size, rhythm = np.geomspace(0.5, 500, 30), 1 + 0.5 * np.sin(np.arange(40))
    return rhythm[:, None, None, None] * size[:, None] * np.ones((40, 2, 30, 30))


def fitted(rates):
    return mt.duase(mt.Histogram.from_counts(np.random.default_rng(0).poisson(rates)), 2)


def test_scores_of_steady_nodes_are_near_standard_normal_at_any_size():
    table = mt.unusual(fitted(sized_nodes()), None, side="source")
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


def counts(M, seed=0, N=30):
    return np.random.default_rng(seed).poisson(2, (M, 1, N, N))


def ranked(counts):
    return mt.unusual(mt.duase(mt.Histogram.from_counts(counts), 2), None)


def blames_only(table, node, side="source"):
    culprit = (table.node == node) & (table.side == side)
    return culprit[0] and table.score[~culprit].abs().max() < 5


@settings(max_examples=15)
@given(
    st.integers(4, 20),
    st.integers(0, 19),
    st.sampled_from(["source", "target"]),
    st.integers(0, 99),
)
def test_a_spike_heads_the_list_and_a_larger_one_scores_more(M, m, side, seed):
    scores = []
    for factor in 3, 6, 50:
        spiked = counts(M, seed)
        spiked[m % M, 0, 4] *= factor
        table = ranked(spiked if side == "source" else spiked.swapaxes(2, 3))
        assert blames_only(table, 4, side) and table.bin[0] == m % M and table.note[0] == ""
        scores.append(table.score[0])
    assert 5 < scores[0] < scores[1] < scores[2]


@pytest.mark.parametrize(("start", "note"), [(10, "lasting: see mt.changes"), (18, "")])
def test_a_lasting_rise_blames_its_own_node_and_points_to_changes(start, note):
    raised = counts(20)
    raised[start:, 0, 0] *= 20
    table = ranked(raised)
    assert blames_only(table, 0) and table.note[0] == note


@pytest.mark.parametrize("partners", [30, 20])
def test_a_hub_with_nearly_all_the_events_is_blamed_for_its_own_spike(partners):
    rates = np.full((7, 1, 30, 30), 2.0)
    rates[:, 0, 0, :partners] *= 4000
    rates[2, 0, 0] *= 3
    assert blames_only(mt.unusual(fitted(rates), None), 0)


def test_a_node_that_is_otherwise_silent_and_an_undirected_log():
    quiet = counts(5)
    quiet[:, 0, 0] = 0
    quiet[2, 0, 0] = 1
    assert blames_only(ranked(quiet), 0)
    spiked = counts(7)
    spiked[2, 0, 0] *= 20
    table = ranked(spiked + spiked.swapaxes(2, 3))
    assert blames_only(table, 0) and set(table.side) == {"source"}


@every_fit
def test_unusual_matches_dense_arithmetic_and_can_be_drawn(make):
    fit = make()
    rates = np.einsum("mid,ljd,m->milj", fit.X, fit.Y, fit.histogram.shares)
    for side, others in ("source", (2, 3)), ("target", (1, 2)):
        table = mt.unusual(fit, None, side=side)
        where = table.bin, fit.nodes.get_indexer(table.node)
        np.testing.assert_array_equal(table.observed, blocks(fit.histogram).sum(others)[where])
        np.testing.assert_allclose(table.fitted, rates.sum(others)[where], 1e-9, 1e-9)
        assert table.score.abs().is_monotonic_decreasing
        assert (table.start == fit.edges[table.bin]).all()
    mt.plots.unusual(fit, layer=fit.layers[fit.L // 2]).figure.draw_without_rendering()


def test_a_node_that_retires_ranks_below_a_spike_even_one_of_its_own():
    rates = np.full((50, 1, 30, 30), 2.0)
    rates[11:, 0, :2] = 0
    rates[4, 0, 1] *= 4
    rates[30, 0, 2] *= 2.2
    top = mt.unusual(fitted(rates), 3, side="source")
    assert top[["node", "bin"]][:2].to_numpy().tolist() == [[1, 4], [2, 30]]
    assert 50 < top.expected[0] < 70 and top.note.tolist() == ["", "", "lasting: see mt.changes"]

"""Lasting changes of single nodes."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from awkward import dense, every_fit
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2_contingency

import mipp_teach as mt
from mipp_teach.analysis._series import blocks, dating, memory, permutation
from mipp_teach.analysis._series.pairs import Pairs


def teams(M=24, N=40, rate=1.0):
    """Rates (M, 1, N, N) of two teams that mostly write among themselves."""
    team = np.arange(N) % 2
    return np.tile(np.where(team[:, None] == team, rate, rate / 5), (M, 1, 1, 1))


def fitted(rates, estimator=mt.duase, seed=0):
    return estimator(mt.Histogram.from_counts(np.random.default_rng(seed).poisson(rates)), 2)


def found(fit, **options):
    table = mt.changes(fit, rng=0, **options)
    return table[table.q_value < 0.05].set_index(["node", "side", "kind"])


@pytest.mark.parametrize("estimator", [mt.duase, mt.pooled_duase, mt.robust_duase])
def test_five_who_move_team_are_found_and_dated(estimator):
    rates = teams()
    rates[15:, 0, :5] = rates[15:, 0, 1:6]
    table = found(fitted(rates, estimator))
    movers = table.loc[[(i, "source", "partners") for i in range(5)]]
    assert (movers.bin == 15).all()
    assert len(table.query("side == 'source'")) <= 6  # the targets' partners do change, a little
    assert movers.effect.between(0.5, 0.8).all()  # 5/6 of their events were at home, and now 1/6


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_change_of_volume_is_measured_and_is_not_one_of_partners(side):
    rates = teams() * np.geomspace(1, 4, 24)[:, None, None, None]
    rates[9:, 0, 3] *= 2
    table = found(fitted(rates if side == "source" else rates.swapaxes(2, 3)))
    row = table.loc[3, side, "volume"]
    assert row.bin == 9 and 1.7 < row.effect < 2.3 and (3, side, "partners") not in table.index


def test_a_hub_that_triples_does_not_make_the_other_sources_fall():
    rates = teams()
    rates[:, 0, 0] *= 4000
    rates[12:, 0, 0] *= 3
    assert found(fitted(rates)).query("side == 'source'").index.tolist() == [
        (0, "source", "volume")
    ]


def test_a_spike_is_no_lasting_change():
    rates = teams()
    rates[-1, 0, 3] *= 30
    assert found(fitted(rates)).empty


def test_a_change_is_dated_to_the_bin_within_a_block_under_a_rhythm():
    rates = teams(M=280, N=20, rate=2)
    rates[5::7, 0, :10] /= 4
    rates[123:, 0, 0] = rates[123:, 0, 1]
    assert found(fitted(rates)).bin[0, "source", "partners"] == 123


def test_one_layer_undirected_and_bipartite_logs():
    rates = np.concatenate([teams(), teams()], axis=1)
    rates[12:, :, 7] *= [[0.3], [1.7]]
    fit = fitted(rates)
    change = 7, "source", "volume"
    assert change in found(fit, layer=1).index and change not in found(fit).index

    rates[12:, 1, 7] *= 2  # in both directions together, a rise by about 2
    counts = np.random.default_rng(0).poisson(rates[:, 1:])
    both_ways = mt.duase(mt.Histogram.from_counts(counts + counts.swapaxes(2, 3)), 2)
    assert set(mt.changes(both_ways, rng=0).side) == {"source"}
    assert mt.changes(both_ways, rng=0).node[0] == 7
    counts[:, :, 20:] = counts[..., :20] = 0
    table = mt.changes(mt.duase(mt.Histogram.from_counts(counts), 2), rng=0)
    assert ((table.node < 20) == (table.side == "source")).all() and table.node[0] == 7


def test_bins_of_unequal_length_are_no_change():
    lengths = np.r_[np.ones(12), np.full(11, 5), 0.05]
    hist = fitted(teams() * lengths[:, None, None, None]).histogram
    hist = replace(hist, edges=np.r_[0, lengths.cumsum()])
    assert (mt.changes(mt.duase(hist, 2), rng=0).p_value < 0.05).mean() < 0.1
    assert len(mt.regimes(mt.duase(hist, 2))) == 1


def test_false_alarms_with_a_rhythm_habits_and_bursts_that_cross_bins():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(4):
        rates = teams(M=45, N=60, rate=0.2) * rng.gamma(0.5, 2, (60, 60))
        rates[np.arange(45) % 7 > 4] *= rng.random((60, 60))
        bursts = rng.poisson(rates)
        counts = sum(rng.poisson(2 / 2**lag * bursts[3 - lag : 45 - lag]) for lag in range(4))
        fit = mt.duase(mt.Histogram.from_counts(counts), 2)
        alarms += list(mt.changes(fit, rng=rng).p_value < 0.05)
        assert len(mt.regimes(fit)) == 1
    assert 0.01 < np.mean(alarms) < 0.07


def test_false_alarms_when_only_some_nodes_have_long_bursts():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(6):
        bursts = rng.poisson(teams(M=36, N=60, rate=0.2))
        delays = np.where(np.arange(60)[:, None] < 18, 0.6 ** np.arange(8), np.eye(8)[0])
        delays *= 4 / delays.sum(axis=1, keepdims=True)
        counts = sum(rng.poisson(delays[:, [k]] * bursts[8 - k : 36 - k]) for k in range(8))
        table = mt.changes(mt.duase(mt.Histogram.from_counts(counts), 2), rng=rng)
        alarms += list(table.query("side == 'source' and kind == 'partners'").p_value < 0.05)
    assert np.mean(alarms) < 0.07


def test_a_node_that_joins_late_or_grows_has_not_changed_its_partners():
    """Each has one usual partner, and a rare one that it happened to meet in its first bin."""
    rates = teams(M=40, N=60)
    rates[:, 0, :20] = 0
    rates[20:, 0, :10, 30] = 5
    rates[:, 0, 10:20, 30] = np.geomspace(2, 60, 40)[:, None]
    rates[3, 0, :10, 31] = rates[0, 0, 10:20, 31] = 4
    table = mt.changes(fitted(rates), rng=0).query("side == 'source' and kind == 'partners'")
    assert table.query("node < 20").p_value.min() > 1 / 200


def test_those_who_joined_enron_late_are_found_despite_its_thin_first_year():
    mail = mt.datasets.enron_emails().between("1998-11-13", "2002-06-22")
    fit = mt.duase(mt.histogram(mail, width="1M"), 10)
    sent = pd.DataFrame(fit.histogram.sent, fit.edges[:-1], fit.nodes)
    late = sent.columns[(sent[:"2001-03"].sum() == 0) & (sent.sum() >= 100)]
    changed = found(fit).index.get_level_values("node")
    assert len(late) >= 20 and late.isin(changed).mean() > 0.5


@settings(max_examples=30)
@given(st.lists(st.sampled_from([0, 1, 5, 100, 120]), min_size=1, max_size=40).filter(any))
def test_no_block_is_left_thin(totals):
    totals = np.array(totals)
    joined = blocks.Blocks(np.arange(len(totals)), 0 * totals).well_filled(totals)
    events = joined.add(totals)
    np.testing.assert_array_equal(events, np.bincount(joined.of_bin, totals))
    assert events.min() >= blocks.THIN * np.quantile(totals[totals > 0], 0.75) - 1e-9


def test_the_likelihood_of_a_split_is_that_of_the_g_test():
    counts = np.random.default_rng(0).poisson(3, (9, 2, 4, 4))
    likelihood = dating._split_likelihood(Pairs.of(mt.Histogram.from_counts(counts)), np.arange(4))
    for i, m in product(range(4), range(1, 9)):
        table = [part.sum(axis=(0, 1)) for part in np.split(counts[:, :, i], [m])]
        assert 2 * likelihood[i, m] == pytest.approx(chi2_contingency(table, lambda_=0).statistic)


def test_rounding_error_in_the_fit_settles_no_tie():
    """Timetables give many exact ties, which each processor's rounding would break its own way."""
    fit = mt.duase(mt.histogram(mt.datasets.us_flights(), width="1D"), 10)
    nudged = replace(fit, Y=fit.Y * np.random.default_rng(0).normal(1, 1e-7, fit.Y.shape))
    table, other = (
        mt.changes(each, rng=0).set_index(["node", "side", "kind"]) for each in (fit, nudged)
    )
    differ = table[["bin", "p_value"]] - other[["bin", "p_value"]] != 0
    assert differ.any(axis=1).sum() <= 3  # a near tie may still fall either way


def test_one_change_among_thousands_of_tests_is_a_discovery():
    rng, M, N = np.random.default_rng(0), 24, 2000
    m, i = np.divmod(rng.integers(M * N, size=10 * M * N), N)
    j = (i + rng.integers(1, 4, len(i)) + 9 * ((i == 5) & (m >= 12))) % N
    events = mt.Events(i, j, 0 * i, m + 0.5, pd.RangeIndex(N), pd.RangeIndex(1), (0, M))
    table = found(mt.duase(mt.histogram(events, M), 1))
    assert table.p_value[5, "source", "partners"] < 1e-5 and len(table) < 15


@pytest.mark.parametrize(("M", "rate"), [(7, 9), (30, 0.001)])
def test_too_few_bins_or_events_give_a_warning_and_no_p_value(M, rate):
    rates = teams(M, rate=rate)
    rates[M // 2 :, 0, 0] *= 5
    with pytest.warns(UserWarning, match="Too few bins or events"):
        table = mt.changes(fitted(rates))
    assert table.empty and list(table)[-2:] == ["p_value", "q_value"]


def test_a_timetable_that_never_changes_has_nothing_to_find():
    counts = np.tile(np.random.default_rng(0).integers(1, 9, (7, 1, 9, 9)), (5, 1, 1, 1))
    fit = mt.duase(mt.Histogram.from_counts(counts), 2)
    assert (mt.changes(fit).p_value == 1).all() and len(mt.regimes(fit)) == 1


def test_neither_storage_nor_frame_changes_the_answer():
    fit = fitted(teams())
    stored = replace(fit.histogram, counts=sparse.csr_array(dense(fit.histogram.counts)))
    other = replace(fit, histogram=stored).transformed([[2, 1], [0, 3]])
    pd.testing.assert_frame_equal(mt.changes(fit, rng=0), mt.changes(other, rng=0), atol=0.01)


def test_p_values_agree_with_every_order_of_eight_blocks():
    series = np.random.default_rng(0).normal(size=(15, 2, 8)) + np.linspace(0, 2, 8)
    series -= series.mean(axis=2, keepdims=True)
    series /= np.linalg.norm(series, axis=(1, 2), keepdims=True)
    p = permutation.test(
        permutation.packed(series.mT @ series), np.eye(8), np.random.default_rng(0)
    )[1]
    orders = series[:, :, list(permutations(range(8)))]
    weights = permutation.weights(np.eye(8))
    *change, noise = 1 + np.einsum("nkos,wst,nkot->wno", orders, weights, orders, optimize=True)
    values = np.max(change, axis=0) / np.maximum(noise, 1) ** 2
    exact = (values >= values[:, :1] - 1e-9).mean(axis=1)
    # Stopping at 16 makes each about 1/16 too large, with an error of 1/4, or 0.065 for the mean.
    errors = np.log(p / exact) - 1 / 16
    assert np.abs(errors).max() < 3 / 4 and abs(errors.mean()) < 3 * 0.065


@settings(max_examples=20)
@given(st.integers(2, 12), st.integers(4, 8), st.integers(0, 99))
def test_a_rhythm_is_found_and_taken_out(cycle, cycles, seed):
    rng = np.random.default_rng(seed)
    rates = np.tile(rng.uniform(5, 50, (30, cycle)), cycles)
    assert blocks.period(rng.poisson(rates)) % cycle == 0
    Q = memory.whitener(
        np.zeros((0, cycle * cycles, cycle * cycles)), np.arange(cycle * cycles) % cycle
    )
    np.testing.assert_allclose(rates @ Q, 0, atol=1e-9)
    np.testing.assert_allclose(Q.T @ Q, np.eye(cycle * (cycles - 1)), atol=1e-9)


@every_fit
@pytest.mark.filterwarnings("ignore:Too few")
def test_any_fit_can_be_tested_and_drawn(make):
    fit = make()
    table = mt.changes(fit, rng=0)
    assert table.p_value.is_monotonic_increasing and (table.q_value >= table.p_value).all()
    mt.plots.changes(fit, table)[0].figure.draw_without_rendering()


def test_the_plot_marks_the_change_and_names_the_partners():
    rates = teams(rate=4)
    rates[15:, 0, :2, 8] = rates[15:, 0, 2:4, 8] * [0, 30]
    fit = fitted(rates)
    table = mt.changes(fit, rng=0).query("side == 'target' and kind == 'partners'")
    _, position, partners = mt.plots.changes(fit, table, node=8)
    assert position.lines[-1].get_xdata()[0] == 15 / 24
    names = [label.get_text() for label in partners.get_yticklabels()]
    assert (names[0], names[-1]) == ("0", "1")

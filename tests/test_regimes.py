"""The whole network through time: its mirror, its regimes and its groups' rates."""

import numpy as np
import pandas as pd
import pytest
from awkward import FITS, blocks, every_fit

import mipp_teach as mt
from mipp_teach.analysis._series import runs
from mipp_teach.analysis._series.permutation import off_diagonal


def fitted(rates):
    return mt.duase(mt.Histogram.from_counts(np.random.default_rng(0).poisson(rates)), 3)


def mixing(home):
    """Rates of three groups that keep the share `home[m]` of their events among themselves."""
    group = np.arange(45) % 3
    home = np.reshape(home, (-1, 1, 1, 1))
    return np.where(group[:, None] == group, home, (1 - home) / 2)


@pytest.mark.parametrize("starts", [[0], [0, 15], [0, 4], [0, 10, 20], [0, 8, 11]])
def test_planted_stretches_are_found(starts):
    stretch = np.searchsorted(starts, np.arange(30), "right")
    table = mt.regimes(fitted(mixing(np.where(stretch % 2, 0.9, 0.4))))
    assert table.first_bin.tolist() == starts and table.last_bin.iloc[-1] == 29
    assert (table.strength[1:] > 1).all()


def test_a_rise_that_all_share_is_a_regime_but_one_nodes_is_not():
    rates = mixing(np.full(24, 0.8))
    rates[10:, 0, 0] *= 20
    assert len(mt.regimes(fitted(rates))) == 1
    rates[16:] *= 2
    assert mt.regimes(fitted(rates)).first_bin.tolist() == [0, 16]


def test_the_frame_of_a_fit_changes_neither_mirror_nor_regimes():
    fit = fitted(mixing(np.repeat([0.9, 0.4], 10)))
    other = fit.transformed([[1, 30, 0], [0, 0.1, 0], [2, 0, 1]])
    for table in mt.mirror, mt.regimes:
        pd.testing.assert_frame_equal(table(fit), table(other), atol=1e-4)


def test_the_mirror_of_a_steady_drift_is_a_line():
    curve = mt.mirror(fitted(mixing(np.linspace(0.9, 0.4, 20))))
    assert abs(np.corrcoef(curve.z1, curve.bin)[0, 1]) > 0.95


def test_the_storm_is_a_stretch_and_the_far_end_of_the_mirror():
    fit = mt.duase(mt.histogram(mt.datasets.us_flights(), width="1D"), 5)
    assert [14, 15] in mt.regimes(fit)[["first_bin", "last_bin"]].to_numpy().tolist()
    curve = mt.mirror(fit)
    assert set(curve.z1.nlargest(2).index) == {14, 15} and curve.attrs["period"] == 7


def test_the_stationary_part_is_a_least_squares_fit():
    found = runs.agreement(np.random.default_rng(0).normal(size=(5, 12)))
    lags = [off_diagonal(np.eye(12, k=lag) + np.eye(12, k=-lag)).ravel() for lag in (1, 2, 3)]
    fit = np.linalg.lstsq(np.transpose(lags), found.ravel())[0] @ lags
    np.testing.assert_allclose(runs._stationary(found).ravel(), fit, atol=1e-9)


@every_fit
@pytest.mark.filterwarnings("ignore:Too few")
def test_any_fit_has_a_mirror_regimes_and_group_rates(make):
    fit = make()
    curve, stretches = mt.mirror(fit), mt.regimes(fit)
    assert len(curve) == fit.M and np.isfinite(curve[["z1", "z2", "z3"]]).all(axis=None)
    assert stretches.start[0] == fit.edges[0] and stretches.end.iloc[-1] == fit.edges[-1]
    mt.plots.regimes(fit, stretches).figure.draw_without_rendering()

    members = np.eye(2)[np.arange(fit.N) % 2]
    table = mt.group_rates(fit, np.arange(fit.N) % 2)
    observed = np.einsum("milj,ia,jb->abm", blocks(fit.histogram), members, members)
    fitted = np.einsum("mid,ljd,ia,jb->abm", fit.X, fit.Y, members, members) * fit.histogram.shares
    np.testing.assert_array_equal(table.observed, observed.ravel())
    np.testing.assert_allclose(table.fitted, fitted.ravel(), atol=1e-9)
    pairs_and_bins = (fit.N / 2) ** 2 * fit.M * fit.histogram.shares
    np.testing.assert_allclose(table.rate, (observed / pairs_and_bins).ravel())
    mt.plots.group_rates(table)[0].figure.draw_without_rendering()


def test_groups_are_matched_by_name_and_may_leave_nodes_out():
    fit = FITS["silent node, empty bin and layer"]()
    groups = {"d": "two", "c": "one", "stranger": "three", "e": None}
    table = mt.group_rates(fit, groups, layer="<i>").query("source == 'one' and target == 'two'")
    np.testing.assert_array_equal(table.observed, blocks(fit.histogram)[:, 4, 2, 5])
    for wrong, error, message in [
        (3, TypeError, "groups must be a Series"),
        ([0, 1], ValueError, "12 labels"),
        (pd.Series([0, 1]), ValueError, "must label some of the nodes"),
    ]:
        with pytest.raises(error, match=message):
            mt.group_rates(fit, wrong)


def steady_log(start, end, hours=(0, 24)):
    """Events at a steady rate among eight nodes, during those hours of each day."""
    rng = np.random.default_rng(0)
    time = pd.date_range(start, end, freq="2min", inclusive="left")
    time = time[(time.hour >= hours[0]) & (time.hour < hours[1])]
    source, target = rng.integers(8, size=(2, len(time)))
    return mt.read_events(pd.DataFrame({"source": source, "target": target, "time": time}))


@pytest.mark.parametrize(
    ("width", "end", "hours"), [("1W", "2024-03-19", (0, 24)), ("1D", "2024-01-19", (9, 17))]
)
def test_end_bins_look_neither_quiet_when_part_filled_nor_busy_after_a_night(width, end, hours):
    fit = mt.duase(mt.histogram(steady_log("2024-01-05", end, hours), width=width), 1)
    rates = mt.group_rates(fit, np.zeros(fit.N)).rate
    np.testing.assert_allclose(rates, rates.median(), rtol=0.02)  # the ends are known to a few gaps
    assert mt.mirror(fit).z1.abs().max() < 1 and len(mt.regimes(fit)) == 1
    assert mt.unusual(fit).score.abs().max() < 4.5


@pytest.mark.parametrize("end", ["2024-02-10", "2024-02-14", "2024-02-28"])
def test_a_part_filled_bin_is_projected_to_the_same_place(end):
    fit = mt.duase(mt.histogram(steady_log("2024-01-01", "2024-02-05"), width="1W"), 1)
    later = fit.project(steady_log("2024-02-07", end))
    np.testing.assert_allclose(later.X.mean(axis=1), fit.X.mean(), rtol=0.01)
    table = mt.group_rates(later, np.zeros(fit.N))
    np.testing.assert_allclose(table.fitted, table.observed, rtol=0.01)

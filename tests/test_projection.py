"""`fit.project`: later bins and unseen nodes on a fit's own axes."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt

ESTIMATORS = [mt.duase, mt.pooled_duase, mt.robust_duase]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS)
MODEL = mt.models.random_curves(60, rate=60, rng=0)
events = cache(lambda: MODEL.sample_events(rng=0))


def distance(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@every_estimator
def test_a_fits_own_events_come_back_to_their_places_in_any_frame(estimator):
    fit = mt.align(estimator(mt.histogram(events(), 10), 2), MODEL)
    again = fit.project(events())
    assert distance(again.X, fit.X) < (1e-8 if estimator is mt.duase else 0.05)
    np.testing.assert_array_equal(again.Y, fit.Y)


@every_estimator
def test_later_bins_and_unseen_nodes_land_where_the_model_has_them(estimator):
    table = events().to_frame()
    early = table.query("time <= 0.75 and source < 50 and target < 50")
    fit = estimator(mt.histogram(mt.read_events(early), 6, window=(0, 0.75)), 2)
    later = fit.project(mt.read_events(table.query("time > 0.75")))
    np.testing.assert_allclose(later.edges, [0.75, 0.875, 1])
    assert list(later.nodes) == list(range(60))

    W = np.linalg.lstsq(MODEL.Y[:, :50].reshape(-1, 2), fit.Y.reshape(-1, 2))[0]
    X = 0.75 * MODEL.bin_averages(8)[6:]  # in events for each window of the fit
    assert distance(later.X[:, 50:] @ W.T, X[:, 50:]) < 0.12
    assert distance(later.X[:, :50] @ W.T, X[:, :50]) < 0.12
    assert distance(later.Y[:, 50:], MODEL.Y[:, 50:] @ W) < 0.12
    assert later.expected(1).sum() == pytest.approx(later.histogram.sent[1].sum(), rel=0.03)


def calendar_log(start, days, zone=None, nodes="abcd"):
    rng = np.random.default_rng(0)
    source, target = rng.integers(len(nodes), size=(2, 400))
    time = pd.Timestamp(start, tz=zone) + pd.to_timedelta(np.linspace(0.1, days - 0.1, 400), "D")
    return mt.Events(source, target, 0 * source, time, pd.Index(list(nodes)), pd.Index(["all"]))


@given(
    st.sampled_from(["6h", "1D", "1W", "1M"]),
    st.sampled_from([None, "Europe/London"]),
    st.integers(-200, 400),
)
def test_the_new_bins_lie_on_the_fits_grid(width, zone, days_later):
    fit = mt.duase(mt.histogram(calendar_log("2024-01-01", 91, zone), width=width), 1)
    later = calendar_log(pd.Timestamp("2024-01-01") + pd.Timedelta(days=days_later), 40, zone)
    whole = mt.histogram(later, width=width, window=("2023-05-01", "2025-06-01"))
    placed = fit.project(later).histogram
    assert placed.edges.isin(whole.edges).all() and placed.total == 400
    assert placed.sent[0].any() and placed.sent[-1].any()


@pytest.mark.parametrize("start", ["2024-01-01", "2024-03-10"])
@pytest.mark.parametrize("zone", [None, "Europe/London"])
def test_a_short_last_bin_comes_back_to_its_place(start, zone):
    log = calendar_log(start, 29, zone)
    fit = mt.duase(mt.histogram(log, width="14D"), 2)
    np.testing.assert_allclose(fit.project(log).X, fit.X, atol=1e-9)


@pytest.mark.parametrize("zone", [None, "Europe/London"])
def test_later_days_that_end_within_a_bin_keep_their_rate(zone):
    fit = mt.duase(mt.histogram(calendar_log("2024-02-11", 28, zone), width="14D"), 1)
    later = fit.project(calendar_log("2024-03-10", 29, zone))
    assert later.edges[-1] == pd.Timestamp("2024-04-08", tz=zone)
    np.testing.assert_allclose(later.X.mean(axis=(1, 2)), fit.X.mean(), rtol=0.2)


def test_a_part_filled_week_is_known_to_be_one():
    fit = mt.duase(mt.histogram(calendar_log("2024-01-01", 28), width="1W"), 1)
    log = calendar_log("2024-01-29", 29)
    later, refit = fit.project(log), mt.duase(mt.histogram(log, width="1W"), 1)
    np.testing.assert_allclose(mt.forecast(later).expected(), mt.forecast(refit).expected())
    assert "the last bin may look quiet: 6 of its days" in repr(later.histogram)


@given(st.integers(2, 30), st.floats(0.1, 100))
def test_rounding_error_makes_no_bin(M, length):
    log = replace(calendar_log("2024-01-01", 4), time=np.linspace(0, 1, 400) ** 1.1 * length)
    assert mt.histogram(log, width=length / M, window=(0, length)).M == M
    later = mt.duase(mt.histogram(log, M), 1).project(replace(log, time=log.time + 1.01 * length))
    np.testing.assert_allclose(later.windows * later.histogram.shares, 1 / M)


def test_the_day_after_a_log_of_dates_is_a_bin_of_its_own():
    log = calendar_log("2024-01-01", 9)
    log = replace(log, time=log.time.normalize())
    fit = mt.duase(mt.histogram(log.take(log.time < "2024-01-09"), width="1D"), 2)
    again = fit.project(log)
    assert again.M == 9
    np.testing.assert_allclose(again.X[:8], fit.X, atol=1e-9)


def test_names_are_matched_whatever_their_order_or_type():
    log = replace(calendar_log("2024-01-01", 4), nodes=pd.RangeIndex(4))
    fit = mt.duase(mt.histogram(log, width="1D"), 2)
    other = replace(log, source=3 - log.source, target=3 - log.target, nodes=pd.Index(list("3210")))
    np.testing.assert_allclose(fit.project(other).X, fit.X, atol=1e-9)
    refit = mt.duase(mt.histogram(other, width="1D"), 2).transformed([[0, 2], [1, 1]])
    for side in "XY":
        np.testing.assert_allclose(mt.align(refit, fit, on=side).X[:, ::-1], fit.X, atol=1e-9)


def test_what_cannot_be_done_is_named():
    fit = mt.duase(mt.histogram(calendar_log("2024-01-01", 4), width="1D"), 2)
    with pytest.raises(ValueError, match="some of the fit's nodes"):
        fit.project(calendar_log("2024-02-01", 4, nodes="xyz"))
    with pytest.raises(ValueError, match="dates for times"):
        fit.project(events())
    contacts = calendar_log("2024-01-01", 4)
    with pytest.raises(ValueError, match=r"events\.undirected\(\)"):
        mt.duase(mt.histogram(contacts.undirected(), width="1D"), 2).project(contacts)
    with pytest.raises(TypeError, match="events must be"):
        fit.project(fit.histogram)
    with pytest.raises(mt.NoErrorBars, match="projected"):
        fit.project(calendar_log("2024-02-01", 4)).cov_X()


@given(st.integers(1, 28), st.integers(1, 3), st.integers(0, 27))
def test_months_that_start_on_any_day_go_on_as_months(day, months, days_later):
    times = pd.date_range("2021-01-01", "2024-01-01", freq="7h")
    pairs = np.random.default_rng(0).integers(0, 4, (2, len(times)))
    log = mt.read_events(pd.DataFrame({"source": pairs[0], "target": pairs[1], "time": times}))
    window = pd.Timestamp(2021, 1, day), pd.Timestamp(2023, 1, day)
    fit = mt.duase(mt.histogram(log, width=f"{months}M", window=window), 1)
    later = replace(log.between(window[1] + pd.Timedelta(days_later, "D"), "2023-12"), window=None)
    edges = fit.project(later).edges
    assert edges[0] == window[1] and (edges.day == day).all()
    assert (np.diff(edges.month) % 12 == months).all()

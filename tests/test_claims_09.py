"""What lesson 9 says about the flights."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

import mipp_teach as mt

AIRPORTS = mt.datasets.us_airports()
BAND = pd.cut(AIRPORTS.longitude, [-180, -126, -104, -87, 0], labels=False)


@pytest.fixture(scope="module")
def flights():
    return mt.datasets.us_flights()


@pytest.fixture(scope="module")
def fit(flights):
    return mt.duase(mt.histogram(flights, width="1D"), 10)


@pytest.fixture(scope="module")
def departures(flights):
    return flights.to_frame().source.value_counts()


def test_two_dimensions_stand_clear_and_more_than_twenty_help(fit):
    choice = mt.choose_d(fit.histogram, max_d=30, rng=0)
    assert choice.best > 20 and choice.elbow == 2
    assert "stopped at max_d = 30" in repr(choice)


def test_most_of_the_gain_comes_with_four_bins_a_day_and_three_hours_do_best(flights):
    choice = mt.choose_M(flights, 10, target="intensities", rng=0)
    gain = (choice.curve[1] - choice.curve) / (choice.curve[1] - choice.curve.min())
    assert choice.best == 224 and gain[28] < 0.2 and gain[112] > 0.8 and gain[672] < 1
    assert all(28 % M == 0 or M % 28 == 0 or M < 4 for M in choice.curve.index)


def test_the_explorer_sharpens_with_d_and_follows_the_storm(fit):
    explorer = mt.explore.flight_map()
    errors = [explorer.set(d=d).numbers["error"] for d in (1, 10, 40)]
    assert errors[0] > 1.5 * errors[1] > 3 * errors[2]
    storm = explorer.set(d=10, day=explorer.choices["day"]["Tue 6 Mar"]).numbers
    assert (storm["counted"], round(storm["fitted"])) == (55, 53)


def test_the_papers_recipe_peels_off_six_large_airports(fit, departures):
    labels = mt.cluster(fit, 6, method="paper")
    assert labels.value_counts().tolist() == [218, 2, 1, 1, 1, 1]
    assert labels.index[labels > 0].isin(departures.index[:25]).all()


@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_directions_give_compact_clusters_and_no_giant_one(fit, method):
    labels = mt.cluster(fit, 6, method=method)
    assert labels.value_counts().max() <= 80
    assert method == "kmeans" or labels.value_counts().min() >= 10  # "of comparable size"
    within = AIRPORTS.longitude - AIRPORTS.longitude.groupby(labels).transform("mean")
    assert within.var() < 0.35 * AIRPORTS.longitude.var()


def test_the_clusters_are_as_described(fit, departures):
    labels = mt.cluster(fit, 6)
    groups = [
        ["LAX", "SEA", "PHX", "SFO"],
        ["AUS", "SAT", "DAL", "HOU", "OKC"],
        ["HNL", "OGG"],
        ["ORD", "ATL", "DFW", "MSP", "BOS"],
        ["CMH", "RDU", "RIC", "BUF"],
        ["OMA", "FAR", "DSM", "JAN"],
    ]
    assert sorted(k for group in groups for k in labels[group].unique()) == list(range(6))
    assert mt.choose_K(fit).best == 8
    assert (AIRPORTS.state[labels == labels["HNL"]] == "HI").all()
    size = departures.groupby(labels).median()
    assert size[labels["ATL"]] > 5 * max(size[labels["RDU"]], size[labels["OMA"]])


@pytest.mark.parametrize("layer", [None, "early", "very late"])
def test_most_nearest_neighbours_share_a_band_of_longitude(fit, layer):
    view = mt.tsne(fit, layer=layer)
    nearest = view.index[KDTree(view).query(view, 2)[1][:, 1]]
    assert np.mean(BAND[view.index].to_numpy() == BAND[nearest].to_numpy()) > 0.6


def test_each_layer_is_most_like_a_neighbour_in_lateness(fit):
    table = mt.layer_similarity(fit).to_numpy()
    assert (np.abs((table - np.eye(4)).argmax(axis=1) - np.arange(4)) == 1).all()
    assert table[3, :2].round(2).tolist() == [0.81, 0.81] and table.min() == table[3].min()


def test_the_storm_and_the_earthquake_come_first(fit, departures):
    top = mt.unusual(fit, 14, side="source")
    storm = top[top.bin.isin([14, 15])]
    assert top[:10].query("bin not in (14, 15)")[["node", "bin"]].values.tolist() == [["SEA", 9]]
    assert set(storm.node) == {"JFK", "BOS", "BDL", "LGA", "PWM", "PVD", "EWR", "MHT"}
    assert (top.score < 0).all() and not storm.node.isin(departures.index[:10]).any()
    assert departures["BDL"] / 28 < 110 and departures["ORD"] / 28 > 850


def test_the_fit_has_under_half_of_houstons_bad_day(fit):
    first = mt.unusual(fit, layer="very late", side="source").iloc[0]
    assert (first.node, first.start) == ("IAH", pd.Timestamp("2001-03-14"))
    assert round(first.observed / first.expected) == 18 and first.fitted < first.observed / 2


def test_where_the_model_fails(fit, flights):
    report = mt.check(fit, flights)
    assert report.dispersion < 0.3 and report.by_layer.dispersion["very late"] > 1.4
    assert (AIRPORTS.state[report.by_source.misfit.nlargest(5).index] == "HI").all()
    assert 0.36 < report.negative_share < 0.4
    assert report.by_time.misfit.between(1.4, 2).all()
    assert len(flights.to_frame().groupby(["source", "target"])) < 0.1 * 224**2


def test_the_robust_fit_that_the_report_advises_misses_fewer_airports():
    hist = mt.histogram(mt.datasets.us_flights(), width="1D")
    plain, robust = mt.duase(hist, 10), mt.robust_duase(hist, 10)
    assert "robust_duase" in mt.check(plain).findings["reach"]
    assert 3 * len(mt.check(robust).unreached) < len(mt.check(plain).unreached)
    assert plain.expected(0).min() < 0 < robust.expected(0).min()

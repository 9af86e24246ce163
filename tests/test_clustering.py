"""cluster, its trees, t-SNE, and their plots."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from awkward import FITS, every_fit, hubs_and_spokes
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from sklearn.preprocessing import normalize

import mipp_teach as mt
from mipp_teach.analysis import _clarity, clustering, tsne
from mipp_teach.theory import people

GAPS = FITS["silent node, empty bin and layer"]


@pytest.mark.parametrize("method", clustering.METHODS)
@pytest.mark.parametrize(
    "model", [mt.models.smooth_blocks(N=150), mt.models.random_blocks(N=60, d=3, rng=0)]
)
def test_every_method_finds_clear_blocks(model, method):
    labels = mt.cluster(mt.duase(model.sample_histogram(10, rng=0), model.d), 3, method=method)
    assert adjusted_rand_score(model.groups, labels) > 0.95
    assert labels.value_counts(sort=False).sort_index().is_monotonic_decreasing


@pytest.mark.parametrize(("M", "d"), list(itertools.product([12, 26, 52], [5, 7, 10])))
def test_the_default_finds_cities_of_very_unequal_traffic_where_the_paper_does_not(M, d):
    """Like a bike-share scheme: one city has half the stations and nine tenths of the trips."""
    busy = [1, 0.15, 0.15, 0.05, 0.03]
    hist, cities = hubs_and_spokes([35, 16, 7, 5, 7], 200_000, M, seed=0, stay=0.97, busy=busy)
    fit = mt.duase(hist, d)
    assert adjusted_rand_score(cities, mt.cluster(fit, 5)) >= 0.85
    assert adjusted_rand_score(cities, mt.cluster(fit, 5, method="paper")) < 0.2


def test_the_default_finds_groups_that_differ_only_in_when_they_are_active():
    rates = np.kron([[6, 2], [2, 6]], np.ones((5, 15)))[:, None, :, None] * np.ones(30)
    hist = mt.Histogram.from_counts(np.random.default_rng(0).poisson(rates))
    assert adjusted_rand_score(np.arange(30) // 15, mt.cluster(mt.duase(hist, 1), 2)) == 1


def test_the_papers_recipe_step_by_step():
    fit = mt.duase(mt.models.random_curves(N=40, d=3, rng=0).sample_histogram(9, rng=0), 3)
    flat = fit.X.reshape(-1, 3)
    X = (fit.X - flat.mean(axis=0)) / flat.std(axis=0)
    X = np.array([X[max(0, m - 2) : m + 3].mean(axis=0) for m in range(9)])
    np.testing.assert_allclose(clustering.smoothed(fit), np.hstack(X), atol=1e-12)
    D = [[np.linalg.norm(X[:, i] - X[:, j]) for j in range(40)] for i in range(40)]
    oracle = AgglomerativeClustering(6, metric="precomputed", linkage="average").fit_predict(D)
    assert adjusted_rand_score(oracle, mt.cluster(fit, 6, method="paper")) == 1


def test_the_default_repeats_and_ignores_the_frame():
    fit = FITS["sparse"]()
    other = fit.transformed(np.triu(np.full((3, 3), 5)))
    pd.testing.assert_series_equal(mt.cluster(fit, 4), mt.cluster(other, 4))


@every_fit
def test_any_fit_can_be_clustered_and_drawn(make):
    fit = make()
    for method in clustering.METHODS:
        labels = mt.cluster(fit, 2, method=method)
        assert labels.index.equals(fit.nodes) and set(labels) - {-1} == {0, 1}
    ax = mt.plots.dendrogram(fit, 2)
    assert len(ax.get_xticklabels()) == (mt.cluster(fit, 1) == 0).sum()
    ax.figure.canvas.draw()
    view = mt.tsne(fit, layer=fit.layers[0])
    assert np.isfinite(view.to_numpy()).all()
    mt.plots.tsne(view, labels, names=view.index[:3]).figure.canvas.draw()


def test_a_silent_node_is_in_no_cluster_and_no_view():
    fit = GAPS()
    assert mt.cluster(fit, 3)["silent"] == -1 and (mt.cluster(fit, 3) == -1).sum() == 1
    assert "silent" not in mt.tsne(fit, of="directions").index


def test_tsne_keeps_neighbours_and_repeats():
    fit = mt.duase(mt.models.random_curves(N=60, d=3, rng=0).sample_histogram(5, rng=0), 3)
    view = mt.tsne(fit)
    assert trustworthiness(np.hstack(fit.X), view) > 0.9
    pd.testing.assert_frame_equal(view, mt.tsne(fit))


def test_only_a_large_view_reports_its_progress_and_a_huge_one_is_refused(capsys, monkeypatch):
    fit = GAPS()
    quiet = mt.tsne(fit)
    monkeypatch.setattr(tsne, "QUICK_VIEW", 5)
    mt.tsne(fit, progress=False)
    assert capsys.readouterr().out == ""
    pd.testing.assert_frame_equal(mt.tsne(fit), quiet)
    assert "Iteration 50" in capsys.readouterr().out
    monkeypatch.setattr(tsne, "MOST_IN_VIEW", 10)
    with pytest.raises(ValueError, match="from 3 to 10; got 11"):
        mt.tsne(fit)


def test_twenty_thousand_nodes_need_no_dense_matrix():
    hist, groups = hubs_and_spokes([5000] * 4, 400_000, 10, seed=0)
    fit = mt.duase(hist, 4)
    assert adjusted_rand_score(groups, mt.cluster(fit, 4)) > 0.9
    assert mt.check(fit).dispersion == pytest.approx(1, abs=0.05)
    assert len(mt.unusual(fit)) == 10
    for slow in mt.plots.dendrogram, lambda fit: mt.cluster(fit, 4, method="paper"):
        with pytest.raises(ValueError, match="to 10,000; got"):
            slow(fit)
    assert len(clustering.tree(fit, nodes=range(50)).nodes) == 50


def test_bad_input_is_refused():
    fit = GAPS()
    with pytest.raises(ValueError, match="K must be an integer from 1 to 11"):
        mt.cluster(fit, 12)
    with pytest.raises(ValueError, match="method must be one of"):
        mt.cluster(fit, 2, method="gmm")
    with pytest.raises(TypeError, match="fit must be of type Embedding"):
        mt.cluster(fit.histogram, 2)
    with pytest.raises(ValueError, match="layer must be one of"):
        mt.tsne(fit, layer="other")


def planted(rates, seed=0):
    """A robust fit to Poisson counts with these rates between nodes, in four bins."""
    counts = np.random.default_rng(seed).poisson(rates, (4, 1, *rates.shape))
    return mt.robust_duase(mt.Histogram.from_counts(counts), 3)


def test_the_groups_are_those_of_a_robust_fits_own_positions():
    thirds, by_turns = np.arange(60) // 20, np.arange(60) % 3
    fit = planted(1 + 3 * np.eye(3)[thirds][:, thirds])
    assert adjusted_rand_score(thirds, mt.cluster(fit, 3)) == 1
    others = 1 + 3 * np.eye(3)[by_turns]
    moved = replace(fit, X=np.tile(others, (4, 1, 1)), Y=others[None])
    assert adjusted_rand_score(by_turns, mt.cluster(moved, 3)) == 1
    assert mt.cluster(fit, 3).attrs["positions"] == "Robust DUASE"


def test_each_side_has_groups_of_its_own():
    as_source, as_target = np.arange(60) // 20, np.arange(60) % 3
    fit = planted(1 + 3 * np.eye(3)[as_source][:, as_target])
    assert adjusted_rand_score(as_source, mt.cluster(fit, 3, side="source")) == 1
    assert adjusted_rand_score(as_target, mt.cluster(fit, 3, side="target", method="ward")) == 1
    assert adjusted_rand_score(3 * as_source + as_target, mt.cluster(fit, 9)) == 1


def test_a_bipartite_log_is_grouped_by_side_or_together():
    taste, buys = np.arange(90) % 3, np.arange(90) < 60
    fit = planted((0.2 + np.eye(3)[taste][:, taste]) * np.outer(buys, ~buys))
    assert adjusted_rand_score(taste, mt.cluster(fit, 3)) == 1
    for side, inside in ("source", buys), ("target", ~buys):
        labels = mt.cluster(fit, 3, side=side)
        assert adjusted_rand_score(taste[inside], labels[inside]) == 1
        assert (labels[~inside] == -1).all()
    assert list(mt.tsne(fit, side="target").index) == list(range(60, 90))
    assert list(mt.tsne(fit, of="positions").index) == list(range(60))


def test_meetings_stored_once_are_not_split_by_the_order_of_names():
    classes = np.arange(90) % 3
    fit = planted(np.triu(0.1 + np.eye(3)[classes][:, classes], 1))
    assert adjusted_rand_score(classes, mt.cluster(fit, 3)) == 1


def test_with_one_dimension_and_no_timing_nodes_are_grouped_by_size():
    sizes = np.repeat([1, 6], 20)
    counts = np.random.default_rng(0).poisson(np.outer(sizes, sizes), (1, 1, 40, 40))
    fit = mt.duase(mt.Histogram.from_counts(counts), 1)
    assert adjusted_rand_score(sizes, mt.cluster(fit, 2)) == 1


@pytest.mark.parametrize("K", [1, 4])
def test_choose_K_finds_the_groups_or_says_that_there_are_none(K):
    level = mt.Model(lambda t: np.ones((len(t), 120, 1)), np.full((2, 120, 1), 5))
    model = people.with_hubs(
        mt.models.random_blocks(120, 2, K, rng=0) if K > 1 else level, 1, rng=0
    )
    hist = mt.histogram(people.sample_events(model, habits=1, bursts=0.5, rng=0), 8)
    choice = mt.choose_K(mt.robust_duase(hist, 5), max_K=6)
    assert choice.best == K
    assert ("No clear groups" in repr(choice)) == (K == 1)


def test_groups_in_a_row_are_not_cut_up_along_spare_dimensions():
    hist = mt.models.random_blocks(N=150, L=2, d=2, rng=0).sample_histogram(8, rng=0)
    assert mt.choose_K(mt.robust_duase(hist, 10)).best == 3


@pytest.mark.parametrize("d", [3, 10])
def test_a_range_of_sizes_is_no_set_of_groups(d):
    sizes = np.random.default_rng(0).lognormal(0, 1.5, 150)
    fit = mt.robust_duase(planted(np.outer(sizes, sizes)).histogram, d)
    assert set(mt.cluster(fit)) == {0}


def test_groups_that_overlap_are_found_and_a_continuum_is_not_cut_as_finely_as_allowed():
    thirds = np.arange(90) % 3
    weak = planted(0.1 + 0.15 * np.eye(3)[thirds][:, thirds])
    assert mt.choose_K(mt.robust_duase(weak.histogram, 10)).best == 3
    places = np.random.default_rng(0).random((200, 2))
    nearby = planted(np.exp(-8 * pairwise_distances(places)))
    assert 1 < mt.choose_K(mt.robust_duase(nearby.histogram, 10)).best <= 10


@pytest.mark.parametrize("method", ["kmeans", "ward", "mixture"])
@pytest.mark.parametrize("d", [3, 10])  # with ten, each pair has a dimension to itself
def test_isolated_pairs_are_in_no_group(method, d):
    thirds, rates = np.arange(60) // 20, np.zeros((66, 66))
    rates[:60, :60] = 0.1 + np.eye(3)[thirds][:, thirds]
    rates[[60, 62, 64], [61, 63, 65]] = 500
    labels = mt.cluster(mt.robust_duase(planted(rates).histogram, d), 3, method=method)
    assert (labels[60:] == -1).all() and adjusted_rand_score(thirds, labels[:60]) == 1


def test_a_part_that_no_dimension_reaches_is_in_no_group_and_no_view():
    thirds, rates = np.arange(60) // 20, np.zeros((66, 66))
    rates[:60, :60] = 0.1 + np.eye(3)[thirds][:, thirds]
    rates[60, 61:] = 1
    fit = planted(rates)
    assert list(np.flatnonzero(mt.cluster(fit) == -1)) == list(range(60, 66))
    assert len(clustering.tree(fit).nodes) == 60


def test_teams_with_few_partners_in_many_layers_are_found_as_well_as_by_spectral_clustering():
    rng, N = np.random.default_rng(0), 1200
    source, target = rng.integers(N, size=(2, 3000))
    target = np.where(rng.random(3000) < 0.85, target - target % 3 + source % 3, target)
    columns = source, target, rng.integers(4, size=3000), rng.random(3000)
    events = mt.Events(*columns, pd.RangeIndex(N), pd.RangeIndex(4))
    labels = mt.cluster(mt.robust_duase(mt.histogram(events, 4), 3))
    placed, met = labels.to_numpy() >= 0, np.zeros((N, N))
    met[source, target] = met[target, source] = 1
    scale = (met.sum(axis=0) + met.sum() / N) ** -0.5
    vectors = np.linalg.eigh(met * np.outer(scale, scale)).eigenvectors[placed, -3:]
    peer = KMeans(3, n_init=5, random_state=0).fit_predict(normalize(vectors))
    ours, theirs = (
        adjusted_rand_score(labels.index[placed] % 3, x) for x in (labels[placed], peer)
    )
    assert placed.mean() > 0.95 and ours > theirs - 0.05 > 0.6
    assert labels.attrs["positions"] == "Robust DUASE, fitted afresh"


def test_the_silhouette_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    distances, labels = pairwise_distances(rng.random((40, 3))), np.append(rng.choice(4, 39), 4)
    expected = silhouette_score(distances, labels, metric="precomputed")
    assert _clarity.silhouette(distances, np.eye(5, dtype=bool)[labels]) == pytest.approx(expected)

"""How alike layers are, and whether they differ."""

import numpy as np
import pandas as pd
import pytest
from awkward import blocks, every_fit

import mipp_teach as mt


def fitted(counts, d=2):
    return mt.duase(mt.Histogram.from_counts(counts), d)


def test_similarity_depends_on_neither_d_nor_a_layers_size():
    rng = np.random.default_rng(0)
    upper = np.triu(rng.gamma(1, 1, (40, 40)))
    counts = rng.poisson([upper, upper / 30, np.tril(upper.T, -1)], (20, 3, 40, 40))
    table = mt.layer_similarity(fitted(counts, 1))
    assert table.loc[0, 1] > 0.9 and table.loc[0, 2] == 0
    pd.testing.assert_frame_equal(table, mt.layer_similarity(fitted(counts, 9)))
    pd.testing.assert_frame_equal(
        table.loc[[2, 0], [2, 0]], mt.layer_similarity(fitted(counts), layers=[2, 0])
    )


def test_a_few_layers_of_thousands_can_be_asked_for():
    rng, L = np.random.default_rng(0), 30_000
    i, j = rng.integers(4, size=(2, 50_000))
    layer, time = rng.zipf(1.5, len(i)) % L, rng.random(len(i))
    events = mt.Events(i, j, layer, time, pd.RangeIndex(4), pd.RangeIndex(L))
    fit = mt.duase(mt.histogram(events, 8), 1)
    with pytest.raises(ValueError, match="Pass layers="):
        mt.layer_similarity(fit)
    assert (mt.layer_similarity(fit, layers=[1, 2, 3]) > 0.98).all(axis=None)
    assert mt.plots.layer_similarity(fit).images[0].get_array().shape == (12, 12)


def test_layers_dealt_in_whole_bursts_are_rarely_told_apart():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(6):
        habits = rng.gamma(0.3, 1, (15, 15)) * rng.uniform(0.05, 1, (8, 1, 1))
        bursts = rng.poisson(habits * rng.uniform(0.2, 2, (41, 8, 1, 1)))
        counts = rng.poisson(6 * bursts[1:] + 3 * bursts[:-1])
        rejected += list(mt.compare_layers(fitted(counts), rng=rng).p_value < 0.05)
    assert np.mean(rejected) < 0.1


def test_a_difference_is_found_and_a_copy_is_not():
    rng, rates = np.random.default_rng(0), np.full((12, 2, 30, 30), 0.5)
    rates[:, 1, :, :10] *= 2
    counts = rng.poisson(rates)
    table = mt.compare_layers(fitted(np.concatenate([counts, 3 * counts[:, :1]], axis=1)), rng=0)
    assert (table.q_value < 0.01).tolist() == [True, False, True]
    assert table.p_value[1] == 1 and table.distance[1] < 1e-9


def test_too_few_bins_give_a_warning_and_no_p_value():
    counts = np.random.default_rng(0).poisson(np.array([np.eye(9), 1 - np.eye(9)]), (5, 2, 9, 9))
    with pytest.warns(UserWarning, match="too few bins or events"):
        table = mt.compare_layers(fitted(counts))
    assert table.p_value.isna().all() and table.distance[0] == 1


@every_fit
@pytest.mark.filterwarnings("ignore:.*too few")
def test_similarity_matches_dense_arithmetic_and_can_be_drawn(make):
    fit = make()
    counts, apart = blocks(fit.histogram), 1 - np.eye(fit.M)
    sizes = np.outer(counts.sum(axis=(0, 2, 3)), counts.sum(axis=(0, 1, 2))).clip(1)
    products = np.einsum("mikj,nilj,mn,ij->kl", counts, counts, apart, sizes**-0.5, optimize=True)
    volumes = counts.sum(axis=(1, 3))
    with np.errstate(invalid="ignore"):
        products /= volumes.T @ apart @ volumes
    cosines = np.minimum(products / np.sqrt(np.outer(*[np.diag(products)] * 2)), 1)
    np.testing.assert_allclose(mt.layer_similarity(fit), cosines if fit.M > 1 else 1)
    assert len(mt.compare_layers(fit)) == fit.L * (fit.L - 1) // 2
    for plot, fewest in (mt.plots.layer_similarity, 2), (mt.plots.compare_layers, 3):
        ax = plot(fit)
        ax.figure.draw_without_rendering()
        assert len(ax.images) == (fewest <= fit.L)

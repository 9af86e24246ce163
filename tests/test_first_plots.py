from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mipp_teach as mt

NAMES = [r"$\oops$", "_b", "<c>"]
TABLE = pd.DataFrame(
    {"source": NAMES * 4, "target": sorted(NAMES * 4), "layer": NAMES[:2] * 6, "time": range(12)}
)


@pytest.mark.parametrize("d", [1, 2])
def test_names_stay_text_in_every_plot(d):
    events = mt.read_events(TABLE)
    fit = mt.duase(mt.histogram(events, M=1), d)
    places = pd.DataFrame({"latitude": [1, 2, 3], "longitude": [3, 1, 2]}, index=NAMES)
    for ax in (
        mt.plots.raster(events),
        mt.plots.unfolded(fit.histogram),
        mt.plots.scree(fit),
        mt.plots.trajectories(fit, nodes=NAMES, groups=NAMES),
        mt.plots.positions(fit)[0],
        mt.plots.activity(fit),
        mt.plots.node_map(pd.Series(NAMES, NAMES, name=NAMES[0]), places, names=NAMES),
    ):
        ax.figure.canvas.draw()  # a formula would fail to parse here
        assert ax.has_data()


def test_plots_show_the_numbers_that_they_claim():
    model = mt.models.smooth_blocks(N=10)
    events = model.sample_events(rng=0)
    hist = mt.histogram(events, M=4)
    fit = mt.duase(hist, 2)
    np.testing.assert_allclose(mt.plots.unfolded(hist).images[0].get_array(), hist.unfolded())
    exact = np.linalg.svd(hist.unfolded(), compute_uv=False)
    np.testing.assert_allclose(mt.plots.scree(hist).lines[0].get_ydata(), exact[:12], rtol=1e-5)
    dots = mt.plots.trajectories(fit).lines[0].get_xydata()
    np.testing.assert_array_equal(dots, fit.X.reshape(-1, 2))
    np.testing.assert_array_equal(mt.plots.positions(fit)[2].lines[0].get_xydata(), fit.Y[2])
    sent = mt.plots.activity(fit, [9]).lines[0].get_ydata()
    np.testing.assert_allclose(sent, hist.counts[9::10].sum(axis=1), rtol=0.05)
    ticks = sum(
        len(lines.get_segments()) for lines in mt.plots.raster(events, [(0, 9)]).collections
    )
    assert ticks == np.sum((events.source == 0) & (events.target == 9))


@pytest.mark.parametrize("groups", [None, np.arange(4000) % 2])
def test_a_crowd_is_thinned_and_keeps_its_outliers(groups):
    fit = mt.duase(mt.models.random_curves(4000, rate=0.001, rng=0).sample_histogram(10, rng=0), 2)
    X = np.random.default_rng(0).normal(size=fit.X.shape)
    X[3, 1:4] = [[20, 0], [0, 20], [-20, -20]]
    lines = mt.plots.trajectories(replace(fit, X=X), groups=groups).lines[::2]
    dots = {tuple(dot) for line in lines for dot in line.get_xydata()}
    assert {(20, 0), (0, 20), (-20, -20)} < dots < set(map(tuple, X.reshape(-1, 2)))
    assert len(dots) < 10_000


@pytest.mark.parametrize(("L", "lines", "every"), [(2, 2, 30), (12, 1, 60)])
def test_a_solid_row_of_a_raster_is_thinned_and_says_so(L, lines, every):
    k = np.arange(12_000)[::-1]
    table = pd.DataFrame({"source": "a", "target": "b", "layer": k % L, "time": k / 1.0})
    ax = mt.plots.raster(mt.read_events(table))
    assert ax.get_yticklabels()[0].get_text() == f"a → b\n1 in {every}"
    assert len(ax.collections) == lines
    for ticks in ax.collections:
        gaps = np.diff(np.sort([segment[0, 0] for segment in ticks.get_segments()]))
        assert len(gaps) == pytest.approx(200, abs=4 * 200**0.5)
        assert gaps.std() > gaps.mean() / 2  # thinning adds no false rhythm


def test_the_scree_plot_shows_the_fits_own_values_when_bins_are_unequal():
    hist = mt.models.smooth_blocks(N=10).sample_histogram(7, rng=0).merged(3)
    shown = mt.plots.scree(hist).lines[0].get_ydata()
    np.testing.assert_allclose(shown[:3], mt.duase(hist, 3).singular_values, rtol=1e-5)

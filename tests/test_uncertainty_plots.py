import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mipp_teach as mt


@pytest.fixture(scope="module")
def fit():
    counts = mt.models.random_blocks(30, 2, 3, rng=0).sample_histogram(4, rng=0).counts
    names = ["$a_$", *map(str, range(1, 30))]
    blocks = counts.reshape(4, 30, 2, 30).swapaxes(1, 2)
    return mt.duase(mt.Histogram.from_counts(blocks, nodes=names, layers=["p", "q"]), 3)


def test_an_ellipse_is_the_contour_of_the_two_dimensions_shown(fit):
    panel = mt.plots.positions(fit, layers=["q"], dims=(0, 2))
    title = panel.get_title()
    mt.plots.ellipses(fit, ["$a_$"], layer="q", dims=(0, 2), level=0.9, ax=panel)
    gaps = panel.lines[-2].get_xydata()[:-1] - fit.Y[1, 0, ::2]
    distances = np.sum(gaps @ np.linalg.inv(fit.cov_Y()[1, 0, ::2, ::2]) * gaps, axis=1)
    np.testing.assert_allclose(distances, stats.chi2.ppf(0.9, 2))
    assert panel.get_title() == title


def test_a_band_is_1_96_standard_errors_each_way(fit):
    ax = mt.plots.bands(fit, "7", dim=1)
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    margin = 1.959964 * np.sqrt(fit.cov_X()[:, 7, 1, 1])
    ends = np.r_[fit.X[:, 7, 1] - margin, fit.X[:, 7, 1] + margin]
    np.testing.assert_allclose(np.unique(heights), np.sort(ends), atol=1e-6)


@pytest.mark.parametrize("name", ["bands", "ellipses"])
def test_names_stay_text_and_bad_options_are_refused(fit, name):
    plot = getattr(mt.plots, name)
    plot(fit, ["$a_$"]).figure.canvas.draw()
    assert len(plot(fit).get_legend().texts) == 3
    for options, words in ({"level": 95}, "level must"), ({"nodes": ["?"]}, "node must"):
        with pytest.raises(ValueError, match=words):
            plot(fit, **options)


@pytest.mark.parametrize("law", ["normal", "chi2"])
def test_normal_residuals_lie_on_the_diagonal(law):
    points = mt.plots.qq(np.random.default_rng(0).normal(size=(20_000, 3)), law=law).lines[0]
    np.testing.assert_allclose(*points.get_xydata()[40:-40].T, atol=0.08, rtol=0.03)


def test_error_curves_state_the_slope():
    table = pd.DataFrame({"N": [10, 40, 160], "error": [4, 2, 1]})
    legend = mt.plots.error_curves(table, "N", "error", power=-1).get_legend()
    assert [text.get_text() for text in legend.texts] == ["error: −0.50", "bound: −1.00"]


def test_many_bins_get_evenly_spaced_ellipses():
    fit = mt.duase(mt.models.random_blocks(20, rate=500, rng=0).sample_histogram(150, rng=0), 2)
    ax = mt.plots.ellipses(fit, [4])
    np.testing.assert_array_equal(ax.lines[1].get_xydata(), fit.X[::3, 4])
    assert ax.get_legend().get_title().get_text() == "1 bin in 3"

"""What the prose of lessons 0 to 5 says, beyond the numbers that the lessons print."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mipp_teach as mt
from mipp_teach.models import smooth_blocks, stepped_blocks

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


def lesson(number):
    """The variables that a lesson leaves behind."""
    return runpy.run_path(next((Path(__file__).parents[1] / "notebooks").glob(f"0{number}*.py")))


def test_00_hubs_regions_week_storm_and_earthquake():
    seen = lesson(0)
    fit, fitted, airports = seen["fit"], seen["departures"], mt.datasets.us_airports()
    assert set(seen["hubs"]) == set(seen["flights"].to_frame().source.value_counts().index[:5])
    mainland = airports.query("-126 < longitude < -66 and latitude > 24").index
    assert seen["second"][mainland].corr(airports.longitude) < -0.8
    assert fitted.sum(axis=1).groupby(fitted.index.day_name()).mean().idxmin() == "Saturday"
    share = fitted / fitted.median()
    assert 0.45 < share.SEA["2001-02-28"] < 0.55
    assert share.LGA["2001-03-05"] < 0.2 and share.BOS["2001-03-06"] < 0.2
    assert set(seen["change"].nsmallest(3).index) == {"LGA", "BOS", "EWR"}
    rates = fit.X[0] @ fit.Y[0].T
    never_flown = fit.histogram.merged(28).counts[:, :224].toarray() == 0
    assert np.mean(rates[never_flown] < 0) > 0.3


def test_00_what_each_slider_does_to_the_errors():
    def errors(**settings):
        numbers = mt.explore.recovery().set(**settings).numbers
        return np.array([numbers["error_X"], numbers["error_Y"]])

    base = errors()
    change = {
        name: errors(**{name: value}) / base for name, value in {"N": 300, "M": 32, "L": 6}.items()
    }
    assert (change["N"] < 0.7).all()
    assert change["M"][0] > 1.7 and 0.85 < change["M"][1] < 1.15
    assert change["L"][0] < 0.8 and 0.85 < change["L"][1] < 1.15


def test_01_lengths_scale_the_intensity_and_a_wide_angle_breaks_it():
    explorer = mt.explore.dot_product()
    short, long = (explorer.set(Y_length=length).numbers["expected"] for length in (4, 8))
    assert long == pytest.approx(2 * short)
    assert "negative" in explorer.set(X_angle=150).caption


def test_02_eight_times_the_rate_doubles_the_best_M():
    explorer = mt.explore.bias_and_variance()
    assert [explorer.set(rate=rate).numbers["best_M"] for rate in (400, 3200)] == [9, 19]
    squared_slope = (0.8 * 2 * np.pi) ** 2 / 2
    squared_bias = explorer.set(M=12).numbers["squared_bias"]
    assert squared_bias == pytest.approx(squared_slope / (12 * 12**2), rel=0.02)
    cell = mt.explore.unfolding().set(row=10, column=4).numbers
    assert [cell[name] for name in ("bin", "source", "layer", "target")] == [2, 2, 1, 0]


def test_03_the_gain_and_the_still_group():
    seen = lesson(3)
    before, after = (
        np.linalg.norm(seen[name] - seen["signal_matrix"]) for name in ("data_matrix", "fitted")
    )
    assert round(before / after) == 7
    apart, together = (seen[name][:, :30, 1].mean(axis=1) for name in ("X_apart", "X_together"))
    assert np.ptp(np.abs(apart)) > 10 * np.ptp(together)  # whatever the signs
    assert np.abs(np.diff(seen["X_apart"][:, 60:, 1].mean(axis=1))).max() > 5


def test_03_too_few_dimensions_cost_more_than_too_many():
    explorer = mt.explore.duase()
    few, right, many, most = (explorer.set(d=d).numbers["error"] for d in (2, 3, 4, 8))
    assert right < many < most and few - right > 3 * (many - right)
    hist = mt.explore.clouds.simulated(20, 30, 1, 6, 0)[1]
    values = mt.duase(hist, 7).singular_values
    assert values[5] / values[6] < 1.2  # no cliff after the sixth
    explorer = mt.explore.duase()
    buried = explorer.set(N=20, L=1, M=30, true_d=6, d=6).numbers["error"]
    assert explorer.set(d=3).numbers["error"] < buried


def test_04_the_nearest_neighbour_depends_on_the_frame():
    explorer = mt.explore.frames()
    assert explorer.numbers["A_to_C"] < explorer.numbers["A_to_B"]
    unturned = explorer.set(stretch=1).numbers
    assert unturned["A_to_B"] < unturned["A_to_C"]
    assert explorer.set(turn=30).numbers == pytest.approx(unturned)


def test_04_the_size_is_out_by_3_point_3():
    model = smooth_blocks(200)
    fit = mt.duase(model.sample_histogram(10, rng=0), 2)
    scale = np.linalg.norm(mt.align(fit, model, "scaled_rotation").W, 2)
    assert scale == pytest.approx(3.3, abs=0.05)


def loop_kept(model, M):
    """How well the group means follow the truth across the diagonal: the weak direction."""
    fit = mt.align(mt.duase(model.sample_histogram(M, rng=0), 2), model, "scaled_rotation")
    means, truth = (
        pd.DataFrame((X @ [1, -1]).T).groupby(model.groups).mean().to_numpy().ravel()
        for X in (fit.X, model.bin_averages(M))
    )
    return np.corrcoef(means, truth)[0, 1]


def test_05_loops_are_clean_above_a_signal_ratio_of_1_and_lost_near_one_half():
    assert loop_kept(smooth_blocks(200), 10) > 0.99 > loop_kept(smooth_blocks(100), 25)
    assert loop_kept(smooth_blocks(100), 50) < 0.8
    assert loop_kept(stepped_blocks(100), 50) < 0.8 < 0.95 < loop_kept(stepped_blocks(250), 50)
    first, second = smooth_blocks(100).singular_values(50)
    assert 35 < first / second < 45


def test_05_clouds_are_long_across_the_diagonal_and_merge_by_layer():
    model = smooth_blocks(200)
    fit = mt.align(mt.duase(model.sample_histogram(10, rng=0), 2), model)
    errors = fit.X - model.bin_averages(10)
    assert (errors @ [1, -1]).std() > 5 * (errors @ [1, 1]).std()
    means = np.stack([fit.Y[:, model.groups == g].mean(axis=1) for g in range(3)], axis=1)
    merged = np.linalg.norm(np.diff(means, axis=1), axis=-1) < 0.1
    assert merged.tolist() == [[False, False], [True, False], [False, True]]

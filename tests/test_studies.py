"""The error measures and the study runner."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt
from mipp_teach import models, studies

SMALL = {"N": [20, 30], "M": [2, 5], "replicates": 7, "rng": 1}


@pytest.mark.parametrize("merge", [1, 3])
@pytest.mark.parametrize("model", [models.stepped_blocks(30), models.random_curves(30, d=3, rng=0)])
def test_errors_agree_with_a_fine_grid_of_times(model, merge):
    fit = mt.duase(model.sample_histogram(10, rng=0).merged(merge), model.d)
    t = (np.arange(8000) + 0.5) / 8000
    path = model.X(t)
    bins = np.searchsorted(fit.edges, t) - 1
    averages = np.stack([path[bins == m].mean(axis=0) for m in range(len(fit.X))])
    X = mt.align(fit, model).X[bins]
    gaps = {"X": X - path, "variance": X - averages[bins], "bias": averages[bins] - path}
    gaps["Y"] = mt.align(fit, model, on="Y").Y - model.Y
    got = studies.errors(fit, model)
    for name, gap in gaps.items():
        lengths = np.linalg.norm(gap, axis=-1)
        assert got[f"{name}_max"] == pytest.approx(lengths.max(), rel=0.01)
        assert got[f"{name}_rms"] == pytest.approx(np.sqrt(np.mean(lengths**2)), rel=1e-3)
    assert got["X_max"] <= got["variance_max"] + got["bias_max"]


@given(st.integers(1, 300))
def test_the_bias_of_a_straight_path_is_known_exactly(M):
    line = mt.Model(lambda t: 1 + 6 * t[:, None, None], np.ones((1, 1, 1)))
    assert studies.bias(line, M) == pytest.approx({"bias_max": 3 / M, "bias_rms": 3**0.5 / M})


def test_errors_do_not_depend_on_the_frame_of_the_fit():
    model = models.random_blocks(30, rng=0)
    fit = mt.duase(model.sample_histogram(4, rng=0), 2)
    sheared = fit.transformed([[2, 5], [0, -0.1]])
    assert studies.errors(sheared, model) == pytest.approx(studies.errors(fit, model))


def test_a_row_depends_on_neither_the_workers_nor_the_rest_of_the_grid():
    table = studies.run(models.random_curves, **SMALL, n_jobs=1)
    assert len(table) == 28 and table.Y_rms.is_unique
    pd.testing.assert_frame_equal(studies.run(models.random_curves, **SMALL, n_jobs=3), table)
    with joblib.parallel_config(backend="loky"):
        pd.testing.assert_frame_equal(studies.run(models.random_curves, **SMALL, n_jobs=2), table)
    part = studies.run(models.random_curves, N=30, M=5, replicates=2, rng=1)
    pd.testing.assert_frame_equal(part, table.iloc[21:23].reset_index(drop=True))
    assert not studies.run(models.random_curves, **SMALL | {"rng": 2}).Y_rms.isin(table.Y_rms).any()


def test_estimators_are_compared_on_the_same_draws():
    def events(fit, model):
        return {"events": fit.histogram.total, "pooled": fit.method != "DUASE"}

    plain, pooled = (
        studies.run(models.smooth_blocks, N=30, replicates=2, estimator=e, measure=events, rng=0)
        for e in (mt.duase, mt.pooled_duase)
    )
    assert plain.events.equals(pooled.events) and pooled.pooled.all() and not plain.pooled.any()


@pytest.mark.parametrize(
    "options, words",
    [
        ({"N": []}, "N must hold at least one"),
        ({"M": [4, 0]}, "M must be an integer"),
        ({"L": 2.5}, "L must be an integer"),
        ({"d": 3}, "d = 2 only"),
        ({"replicates": 0}, "replicates must be"),
        ({"estimator": "duase"}, "estimator must be a function"),
        ({"family": models.smooth_blocks(5)}, "family must be a function"),
        ({"family": lambda N: N}, "must be of type Model"),
        ({"N": 100_000}, "GB of memory"),
    ],
)
def test_bad_studies_are_refused(options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        studies.run(**{"family": models.smooth_blocks, "N": 10} | options)


def test_a_slopes_interval_holds_its_level_when_the_scatter_is_uneven():
    rng, x = np.random.default_rng(0), np.repeat([10, 20, 40, 80], 5)
    draws = 3 * x**-0.5 * np.exp(rng.normal(0, 2 / x, (400, 20)))
    slopes = [studies.slope(pd.DataFrame({"x": x, "y": y}), "x", "y") for y in draws]
    assert slopes[0].value == pytest.approx(np.polyfit(np.log(x), np.log(draws[0]), 1)[0])
    assert 0.92 <= np.mean([s.low < -0.5 < s.high for s in slopes]) <= 0.99


@pytest.mark.parametrize(
    "x, y, words",
    [([1, 1, 1], [1, 2, 3], "three values"), ([1, 2, 3], [1, 0, 3], "above 0; got 0")],
)
def test_a_slope_that_does_not_exist_is_refused(x, y, words):
    with pytest.raises(ValueError, match=words):
        studies.slope(pd.DataFrame({"x": x, "y": y}), "x", "y")


def test_the_summary_skips_refusals_and_takes_its_error_from_the_replicates():
    table = pd.DataFrame({"N": 5, "M": 1, "L": 1, "d": 1, "share": [0.9, np.nan, 1.0]})
    row = studies.summarise(table, "share").iloc[0]
    assert list(row[["mean", "error", "count"]]) == pytest.approx([0.95, 0.05, 2])


def test_coverage_by_the_theorem_needs_equal_bins():
    model = models.random_blocks(20, rng=0)
    hist = replace(model.sample_histogram(2, rng=0), edges=np.array([0, 0.3, 1]))
    with pytest.raises(ValueError, match="equal bins"):
        studies.coverage(mt.duase(hist, 2), model)

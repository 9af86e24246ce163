"""The measure and the models of `race`, against plain arithmetic."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt
from mipp_teach import race
from mipp_teach._numerics.curves import Steps


def test_the_errors_are_distances_to_the_truth_at_every_time():
    model = race.own_bursts(150, rng=0)  # large enough to be read in two batches
    hist = model.sample_histogram(6, rng=0)
    for M, error in race.duase_errors(hist, model).items():
        fit = mt.align(mt.duase(hist.merged(6 // M), 2), model, on="Y")
        squares = np.sum((fit.at(race.TIMES) - model.X(race.TIMES)) ** 2, axis=-1)
        assert [error, race.error(fit, model)] == pytest.approx([squares.mean() ** 0.5] * 2)


@given(st.integers(1, 30), st.integers(1, 30))
def test_a_table_is_averaged_exactly(steps, M):
    positions = np.random.default_rng(0).random((steps, 3, 2))
    exact = positions.repeat(M, axis=0).reshape(M, steps, 3, 2).mean(axis=1)
    np.testing.assert_allclose(Steps(positions).averages(np.arange(M + 1) / M), exact)


def test_the_error_never_holds_the_whole_truth():
    model = mt.models.random_blocks(3000, rate=0.01, rng=0)
    fit = mt.duase(model.sample_histogram(2, rng=0), 2)
    tracemalloc.start()
    race.error(fit, model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(race.TIMES) * model.X(0.5).nbytes / 2

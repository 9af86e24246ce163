"""Properties of the whole path: events, histogram, embedding."""

import subprocess
import sys
from collections import Counter
from math import ceil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import mipp_teach as mt

seeds, sizes = st.integers(0, 2**32), st.integers(1, 5)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def random_table(seed, rows):
    rng = np.random.default_rng(seed)
    columns = {"source": "abcd", "target": "bcde", "layer": "xy"}
    table = pd.DataFrame({key: rng.choice(list(names), rows) for key, names in columns.items()})
    return table.assign(time=rng.random(rows))


@given(seeds, st.integers(1, 400), sizes)
def test_each_event_is_counted_once_in_its_own_cell(seed, rows, M):
    table = random_table(seed, rows)
    hist = mt.histogram(mt.read_events(table), M=M, window=(0, 1))
    nodes, layers, N = list(hist.nodes), list(hist.layers), hist.N
    expected = Counter(
        ((ceil(t * M) - 1) * N + nodes.index(i), layers.index(l) * N + nodes.index(j))
        for i, j, l, t in table.itertuples(index=False)
    )
    unfolded = dense(hist.unfolded())
    assert hist.total == rows
    assert {cell: unfolded[cell] / M for cell in zip(*unfolded.nonzero(), strict=True)} == expected


@given(seeds, sizes, sizes)
def test_merging_bins_equals_binning_coarser(seed, M, k):
    events = mt.read_events(random_table(seed, 300))
    merged, coarse = mt.histogram(events, M=M * k).merged(k), mt.histogram(events, M=M)
    np.testing.assert_array_equal(dense(merged.unfolded()), dense(coarse.unfolded()))
    np.testing.assert_array_equal(merged.edges, coarse.edges)


@given(seeds, sizes, sizes, st.sampled_from([0.05, 5, 2**30]))
def test_the_last_merged_bin_takes_what_is_left(seed, M, k, rate):
    counts, k = np.random.default_rng(seed).poisson(rate, (M, 2, 6, 6)), min(k, M)
    sums = np.add.reduceat(counts, range(0, M, k))
    merged = mt.Histogram.from_counts(counts).merged(k)
    np.testing.assert_array_equal(dense(merged.counts), np.block([list(row) for row in sums]))


@given(seeds, sizes, sizes)
def test_relabelling_nodes_permutes_the_embedding(seed, M, L):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(mt.models.random_curves(15, L, 2, rng=rng).intensity(rng.random(M)))
    order = rng.permutation(15)
    fit = mt.duase(mt.Histogram.from_counts(counts), 2)
    moved = mt.duase(mt.Histogram.from_counts(counts[:, :, order][:, :, :, order]), 2)
    np.testing.assert_allclose(moved.X, fit.X[:, order], atol=2e-3)
    np.testing.assert_allclose(moved.Y, fit.Y[:, order], atol=2e-3)


@given(seeds, sizes, sizes, st.integers(1, 4), st.booleans())
def test_noise_free_input_is_recovered_exactly(seed, M, L, d, as_sparse):
    rng = np.random.default_rng(seed)
    X, Y = rng.integers(0, 9, (M, 30, d)), rng.integers(0, 9, (L, 30, d))
    counts = np.einsum("mid,ljd->mlij", X, Y)
    blocks = [[sparse.csr_array(block) for block in row] for row in counts] if as_sparse else counts
    hist = mt.Histogram.from_counts(blocks)
    assert sparse.issparse(hist.unfolded()) == as_sparse
    fit = mt.duase(hist, d)
    np.testing.assert_allclose(np.einsum("mid,ljd->mlij", fit.X, fit.Y), M * counts, atol=1e-6)
    for side in fit.X.reshape(-1, d), fit.Y.reshape(-1, d):  # Σ is split evenly
        np.testing.assert_allclose(side.T @ side, np.diag(fit.singular_values), atol=1e-5)


def test_the_flights():
    flights = mt.datasets.us_flights()
    assert np.bincount(flights.layer).tolist() == [209_056, 131_997, 86_738, 31_392]
    assert list(mt.datasets.us_airports().index) == list(flights.nodes)
    assert sum(path.stat().st_size for path in mt.datasets.DATA.iterdir()) < 2e6
    expected = [25384.92, 11897.54, 7537.021, 6968.648, 6554.072]
    for hist in mt.histogram(flights, width="1D"), mt.histogram(flights, M=28):
        fit = mt.duase(hist, 5)
        assert sparse.issparse(hist.unfolded())
        np.testing.assert_allclose(fit.singular_values, expected, rtol=1e-6)
        np.testing.assert_array_equal(fit.X, mt.duase(hist, 5).X)
    np.testing.assert_array_equal(fit.at("2001-03-05"), fit.X[14])
    row = fit.to_frame().set_index(["node", "start"]).loc["BOS", pd.Timestamp("2001-03-05")]
    assert row["x2"] == fit.X[14, fit.nodes.get_loc("BOS"), 1]
    row = fit.to_frame("Y").query("node == 'BOS' and layer == 'late'").iloc[0]
    assert row["y1"] == fit.Y[2, fit.nodes.get_loc("BOS"), 0]


def test_positions_at_a_time_use_bins_closed_on_the_right():
    fit = mt.duase(mt.models.smooth_blocks(10).sample_histogram(10, rng=0), 2)
    np.testing.assert_array_equal(fit.at([0, 0.3, 0.31, 1]), fit.X[[0, 2, 3, 9]])
    with pytest.raises(ValueError, match="t must lie from 0.0 to 1.0; got 1.5"):
        fit.at(1.5)


ONES = np.ones((2, 1, 3, 3))


@pytest.mark.parametrize(
    ("counts", "d", "message"),
    [
        (0 * ONES, 1, "hist must hold at least one event"),
        (ONES, 4, "d must be an integer from 1 to 3 .* got 4"),
        (ONES, 0, "d must be an integer from 1 to 3 .* got 0"),
        (-ONES, 1, "counts must .* negative value -1"),
        (ONES / 2, 1, "counts must .* fractional value 0.5"),
        (ONES * np.nan, 1, "counts must .* NaN"),
        (ONES[0], 1, r"counts must be an \(M, L, N, N\) array"),
        (ONES[..., :2], 1, r"counts must .*\(3, 2\)"),
        ([[sparse.eye_array(2)], [sparse.eye_array(3)]], 1, r"\(2, 2\), \(3, 3\)"),
        ([[-sparse.eye_array(2)]], 1, "negative"),
    ],
)
def test_bad_input_is_named(counts, d, message):
    with pytest.raises(ValueError, match=message):
        mt.duase(mt.Histogram.from_counts(counts), d)


def test_the_import_loads_no_plotting_widget_or_learning_code():
    code = "import sys, mipp_teach; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "ipywidgets", "sklearn", "seaborn", "dask"} & set(loaded)

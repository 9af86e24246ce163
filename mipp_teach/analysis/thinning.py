"""Held-out events: splitting a histogram by Poisson thinning, and scoring a fit on the other part.

Toss a coin for each event of a Poisson process, and the heads and the tails are two independent
Poisson processes whose intensities have the same shape. So one part can judge a fit to the other.
If events come in bursts, the parts are not independent, and these scores favour too rich a fit.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from .._numerics import arguments, storage
from .._numerics.arguments import Seed
from .._numerics.blocks import slices, squared_residuals
from .._numerics.progress import progress
from ..embedding import Embedding
from ..histograms import Histogram

MOST_CELLS = 50_000_000  # a sum that must visit every cell is estimated from this many
FLOOR = 0.05  # the least prediction, as a share of what the two nodes' sizes alone predict


def split(
    hist: Histogram, *, held_out: float = 0.2, rng: Seed = None
) -> tuple[Histogram, Histogram]:
    """Return (train, test): each event goes to the second with probability `held_out`.

    Symmetric counts are undirected events, each seen twice. Both copies go the same way.

    >>> hist = Histogram.from_counts(np.full((2, 1, 3, 3), 10))
    >>> train, test = split(hist, rng=0)
    >>> train.total + test.total
    180
    """
    arguments.instance("hist", hist, Histogram, "histogram")
    if arguments.positive("held_out", held_out) >= 1:
        raise ValueError(f"held_out must lie between 0 and 1; got {held_out!r}.")
    test = storage.thinned(hist.counts, held_out, np.random.default_rng(rng))
    if hist.is_undirected:
        test = storage.upper_half_mirrored(test, hist.N)
    return replace(hist, counts=hist.counts - test), replace(hist, counts=test)


def squared_error(fit: Embedding, test: Histogram) -> float:
    """Σ (n − μ)² over the cells of `test`, where n is the count and μ is from `fit.expected`.

    The prediction is scaled by the ratio of the two totals. `test` may have other bins than the
    fit, over the same window, so fits with different M can be scored on one histogram. If its bins
    are unequal, each term is divided by M × its bin's share, since the variance grows with that.
    """
    overlap = _overlap(fit, test)
    if fit.affinity:
        bins = _bin_by_bin(fit, test, overlap)
        by_bin = [np.sum(mean**2) + n @ (n - 2 * at_events) for mean, n, at_events in bins]
        return float(np.sum(by_bin / (test.M * test.shares)))
    by_row = squared_residuals(test.counts, *_factors(fit, overlap))[0]
    return float(np.sum(by_row / test.row_weight**2))


def deviance(fit: Embedding, test: Histogram) -> float:
    """The Poisson deviance 2 Σ [n log(n / μ) − n + μ], with n and μ as in `squared_error`.

    A low-rank μ can be zero or negative. So it is raised, where need be, to a twentieth of what
    the sizes of its source and target alone predict. That floor is the same for every fit to the
    same events. Past 50 million cells, what it adds to Σ μ is estimated from a sample of rows.
    """
    overlap = _overlap(fit, test)
    if fit.affinity:  # its expected counts are positive, and need no floor
        bins = _bin_by_bin(fit, test, overlap)
        terms = sum(mean.sum() + xlogy(n, n / at_events).sum() for mean, n, at_events in bins)
        return float(2 * (terms - test.total))
    X, Y = _factors(fit, overlap)
    sent, received = fit.histogram.sent.sum(axis=0) + 1.0, fit.histogram.received.ravel() + 1.0
    row_floor = FLOOR * test.total * np.outer(test.shares, sent / sent.sum()).ravel()
    column_floor = received / received.sum()

    logs = 0.0
    for block in test.blocks():
        floor = block.by_row(row_floor) * block.by_column(column_floor)
        mean = np.maximum(block.products(X, Y), floor)
        logs += xlogy(block.counts, block.counts / mean).sum()

    sample = np.random.default_rng(0).permutation(len(X))[: max(1, MOST_CELLS // len(Y))]
    raised = 0.0
    for rows in (sample[part] for part in slices(len(sample), len(Y))):
        raised += np.maximum(np.outer(row_floor[rows], column_floor) - X[rows] @ Y.T, 0).sum()
    total_mean = X.sum(axis=0) @ Y.sum(axis=0) + raised * len(X) / len(sample)
    return float(2 * (logs - test.total + total_mean))


def _overlap(fit: Embedding, test: Histogram) -> sparse.csr_array:
    """The share of the window in each bin of `test` and of the fit, × the ratio of the totals."""
    arguments.instance("fit", fit, Embedding, "duase")
    arguments.instance("test", test, Histogram, "split")
    train = fit.histogram
    same_window = train.edges[0] == test.edges[0] and train.edges[-1] == test.edges[-1]
    if not (same_window and train.nodes.equals(test.nodes) and train.layers.equals(test.layers)):
        raise ValueError(
            f"test must have the nodes, layers and window of the fit's\n{train}\nbut got a\n{test}"
        )
    # Cut the window at the edges of both. Each piece lies in one bin of each.
    ours, theirs = train.unit_edges[:-1], test.unit_edges[:-1]
    starts = np.union1d(ours, theirs)
    bins = tuple(np.searchsorted(edges, starts, side="right") - 1 for edges in (theirs, ours))
    overlap = sparse.csr_array((np.diff(starts, append=1), bins), shape=(test.M, train.M))
    return overlap * (test.total / train.total)


def _factors(fit: Embedding, overlap: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """X (M N, d) and Y (L N, d) whose product predicts the test counts, for a low-rank fit."""
    X = overlap @ fit.X.reshape(fit.M, -1) * fit.windows
    return X.reshape(-1, fit.d), fit.Y.reshape(-1, fit.d)


def _bin_by_bin(
    fit: Embedding, test: Histogram, overlap: sparse.csr_array
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each bin of `test`: all the predictions, its filled cells' counts, and theirs."""
    N, shares = test.N, fit.histogram.shares

    @lru_cache(maxsize=1)  # a bin of the fit may span several of `test`
    def intensity(m: int) -> np.ndarray:
        return fit.expected(m).swapaxes(0, 1).reshape(N, -1) / shares[m]

    for m in progress(range(test.M), "Scoring", unit="bin"):
        pieces = overlap[[m]]
        mean: Any = sum(
            share * intensity(k) for k, share in zip(pieces.indices, pieces.data, strict=True)
        )
        cells = sparse.coo_array(test.counts[m * N : (m + 1) * N])
        yield mean, cells.data.astype(float), mean[cells.row, cells.col]

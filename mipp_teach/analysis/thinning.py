"""Held-out events: splitting a histogram by Poisson thinning, and scoring a fit on the other part.

Toss a coin for each event of a Poisson process, and the heads and the tails are two independent
Poisson processes whose intensities have the same shape. So one part can judge a fit to the other.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from .._numerics import arguments, storage
from .._numerics.arguments import Seed
from .._numerics.storage import Counts
from ..embedding import Embedding
from ..histograms import Histogram

MOST_CELLS = 50_000_000  # a sum that must visit every cell is estimated from this many
FLOOR = 0.05
CELLS_AT_ONCE = 250_000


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
    test = hist.counts.copy()
    values = test.data if sparse.issparse(test) else test
    coins = np.random.default_rng(rng)
    for piece in np.array_split(values, 1 + values.size // CELLS_AT_ONCE):
        piece[:] = coins.binomial(piece, held_out)
    if hist.is_undirected:
        test = storage.upper_half_mirrored(test, hist.N)
    if sparse.issparse(test):
        test.eliminate_zeros()
    return replace(hist, counts=hist.counts - test), replace(hist, counts=test)


def squared_error(fit: Embedding, test: Histogram) -> float:
    """Σ (n − μ)² over the cells of `test`, where n is the count and μ the fit's prediction.

    The prediction is scaled by the ratio of the two totals. `test` may have other bins than the
    fit, over the same window, so fits with different M can be scored on one histogram.
    """
    return float(squared_residuals(test.counts, *predicted(fit, test)).sum())


def deviance(fit: Embedding, test: Histogram) -> float:
    """The Poisson deviance 2 Σ [n log(n / μ) − n + μ], with n and μ as in `squared_error`.

    A low-rank μ can be zero or negative. So it is raised, where need be, to a twentieth of what
    the sizes of its source and target alone predict. That floor is the same for every fit to the
    same events. Past 50 million cells, what it adds to Σ μ is estimated from a sample of rows.
    """
    X, Y = predicted(fit, test)
    train = fit.histogram
    sent = train.counts.sum(axis=1).reshape(train.M, train.N).sum(axis=0) + 1.0
    received = train.counts.sum(axis=0) + 1.0
    row_floor = FLOOR * test.total * np.outer(test.shares, sent / sent.sum()).ravel()
    column_floor = received / received.sum()

    logs, step = 0.0, 1 + CELLS_AT_ONCE * len(X) // max(1, test.counts.size)  # of stored cells
    for first in range(0, len(X), step):
        cells = sparse.coo_array(test.counts[first : first + step])
        i, j, n = first + cells.row, cells.col, cells.data
        mean = np.einsum("kd,kd->k", X.take(i, 0), Y.take(j, 0))
        logs += n @ np.log(n / np.maximum(mean, row_floor[i] * column_floor[j]))

    raised, visited = 0.0, 0
    for rows in row_blocks(test.counts.shape):
        raised += np.maximum(np.outer(row_floor[rows], column_floor) - X[rows] @ Y.T, 0).sum()
        visited += len(rows)
    total_mean = X.sum(axis=0) @ Y.sum(axis=0) + raised * len(X) / visited
    return float(2 * (logs - test.total + total_mean))


def predicted(fit: Embedding, test: Histogram) -> tuple[np.ndarray, np.ndarray]:
    """Factors (M N, d) and (L N, d) whose product X Yᵀ is the fit's prediction of `test.counts`."""
    arguments.instance("fit", fit, Embedding, "duase")
    arguments.instance("test", test, Histogram, "split")
    train = fit.histogram
    same_window = train.edges[0] == test.edges[0] and train.edges[-1] == test.edges[-1]
    if not (same_window and train.nodes.equals(test.nodes) and train.layers.equals(test.layers)):
        raise ValueError(
            f"test must have the nodes, layers and window of the fit's\n{train}\nbut got a\n{test}"
        )
    # Cut the window at the edges of both, and add up the pieces of X within each bin of `test`.
    ours, theirs = train.unit_edges[:-1], test.unit_edges[:-1]
    starts = np.union1d(ours, theirs)
    bins = tuple(np.searchsorted(edges, starts, side="right") - 1 for edges in (theirs, ours))
    overlap = sparse.csr_array((np.diff(starts, append=1), bins), shape=(test.M, train.M))
    X = overlap @ fit.X.reshape(train.M, -1) * (test.total / train.total)
    return X.reshape(-1, fit.d), fit.Y.reshape(-1, fit.d)


def squared_residuals(counts: np.ndarray, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """The sum of squares of each row of counts − X Yᵀ, found without forming that matrix."""
    squares = squared(counts) @ np.ones(len(Y))
    squares += np.einsum("id,id->i", X @ (Y.T @ Y) - 2 * (counts @ Y), X)
    return np.maximum(squares, 0)  # an exact fit can round to just below zero


def squared(counts: Counts) -> Counts:
    """Each entry squared, in floats. SciPy's own power would first sort the indices."""
    if not sparse.issparse(counts):
        return np.square(counts, dtype=float)
    squares = counts.copy()
    squares.data = np.square(counts.data, dtype=float)
    return squares


def row_blocks(shape: tuple[int, int]) -> Iterator[np.ndarray]:
    """Rows, a few at a time: all of them, or a fixed random sample that has `MOST_CELLS` cells."""
    rows = np.random.default_rng(0).permutation(shape[0])[: max(1, MOST_CELLS // shape[1])]
    step = max(1, CELLS_AT_ONCE // shape[1])
    return (rows[start : start + step] for start in range(0, len(rows), step))

"""The index of dispersion: the variance of counts over their mean. It is 1 for Poisson counts."""

from typing import Any

import numpy as np
from scipy import sparse

from ..blocks import row_blocks, slices, squared_residuals
from ..storage import Counts, total


def index_of_dispersion(
    counts: Counts,
    shares: np.ndarray,
    Y: np.ndarray,
    *,
    lag: int,
    weight: np.ndarray | None = None,
    most_cells: float = np.inf,
) -> np.ndarray:
    """The index in each layer, and its standard error for Poisson counts: (L, 2), or NaN.

    It uses the change in each count between bins `lag` apart, so an edge that a fit always misses
    by the same amount adds nothing. The part of the change that a move of X can explain, its
    projection on the columns of Y, is taken out. What is left is compared with its expectation
    for Poisson counts.

    Parameters
    ----------
    counts : (M N, L N)
    shares : (M,)
        Each bin's share of the window.
    Y : (L, N, d)
    weight : (L N,), optional
        For each column's squares.
    most_cells : int
        Past about this many filled cells, a fixed random sample of the rows is used.
    """
    height, width = counts.shape
    N = height // len(shares)
    weight = np.ones(width) if weight is None else weight
    root = np.sqrt(weight)[:, None]
    Q = np.linalg.qr(Y.reshape(width, -1) * root)[0]

    # Counted from the events and not from the storage, so that the sample is the same in both.
    cells_in_a_row = min(width, 1 + total(counts) // height)
    early = np.arange(max(height - lag * N, 0))
    if len(early) * cells_in_a_row > most_cells:
        size = 1 + int(most_cells) // cells_in_a_row
        early = np.sort(np.random.default_rng(0).choice(early, size, replace=False))

    found, variances, squared_variances = np.zeros((3, width))
    for some in slices(len(early), -(-cells_in_a_row // 2)):
        rows = np.column_stack([early[some], early[some] + lag * N])
        # A difference of intensities, scaled so that for equal bins it is (after − before) / √2.
        before, after = shares[rows.T // N]
        factors = (np.array([-after, before]) / np.hypot(before, after)).T.ravel()
        parts: Any = factors, np.arange(rows.size), np.arange(0, rows.size + 1, 2)
        both = counts[rows.ravel()]
        change = sparse.csr_array(parts) @ both
        found += weight * squared_residuals(change, change @ (Q * root), Q / root)[1]
        for block in row_blocks(both):
            variances += weight * (factors[block.rows] ** 2 @ block.matrix())
            squared_variances += weight**2 * (
                factors[block.rows] ** 2 @ block.matrix(block.counts**2)
            )

    # The projection H = Q Qᵀ leaves entry j with the variance v_j (1 − 2 H_jj) + Σ_k H_jk² v_k.
    v = variances[:, None]
    expected = variances + np.sum((Q @ (Q.T @ (Q * v)) - 2 * v * Q) * Q, axis=1)
    by_column = np.reshape([found, expected, variances, squared_variances], (4, len(Y), -1))
    found, expected, variances, squared_variances = by_column.sum(axis=2)
    expected[expected <= 1e-6 * variances] = np.nan  # no events, or Y explains every change
    # A normal square has the variance 2 v². Changes that share a bin add up to v² more.
    return np.column_stack([found, np.sqrt(3 * squared_variances)]) / expected[:, None]

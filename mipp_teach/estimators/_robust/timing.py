"""Dimensions that show only in time. The paper's models have one: their totals have rank one."""

import numpy as np
from scipy import sparse

from ..._numerics.blocks import squared_residuals
from ..._numerics.edge_totals import rescaled, scale_edges
from ..._numerics.svd import truncated_svd
from ...histograms import Histogram
from .. import _weighted as weighted
from ..pooled import COARSE_BINS
from .axes import Axes, along

# Exponential affinities put this share of the edges above their caps. Where there are more, what
# the fit leaves over is no even noise, and a few pairs' bursts would pass for dimensions.
FEW_CAPPED = 0.05
Noise = tuple[np.ndarray, np.ndarray, float]  # entry (i, j) has the variance a[i] × b[j] / c


def with_timing(axes: Axes, hist: Histogram, kept: sparse.csr_array, d: int) -> Axes:
    """Let an axis on which the totals hold only noise give way to a stronger one in time.

    `kept` is the share of each edge's events that is under its cap.
    """
    totals, N = axes.counts, hist.N
    if hist.M == 1 or (np.mean(kept.data < 1) > FEW_CAPPED and d <= N):
        return axes
    by_row, by_column = axes.rows**2 * totals.sum(axis=1), axes.columns**2 * totals.sum(axis=0)
    X, Y = axes.X * axes.rows[:, None], axes.Y * axes.columns[:, None]
    Z = rescaled(totals, axes.rows, axes.columns)
    noise = _noise(Z, X, Y, (by_row, by_column, totals.sum()))
    clear = int(np.sum(weighted.cosines(axes.values, *noise) > weighted.MOSTLY_SIGNAL))
    if clear == d:
        return axes

    # Scale a few long bins to the noise of the totals, and take out what the totals account for.
    coarse = hist.merged(-(-hist.M // max(COARSE_BINS, -(-2 * d // N))))
    counts, B = sparse.csr_array(scale_edges(coarse.counts, kept)), coarse.M
    events = counts.sum(axis=1).reshape(B, N).sum(axis=1) + 1
    root = np.sqrt(events / events.sum())
    rows = np.outer(1 / root, axes.rows).ravel()
    centring = sparse.kron(np.eye(B) - np.outer(root, root), sparse.eye_array(N), format="csr")
    Z = centring @ rescaled(counts, rows, axes.columns)
    U, values, V = truncated_svd(Z, d, rough=True)
    noise = _noise(Z, U * values, V, (np.tile(by_row, B - 1), by_column, (B - 1) * totals.sum()))

    # Movement along the clear axes is no new dimension.
    known = np.linalg.qr(Y[:, :clear])[0]
    V, values, turn = np.linalg.svd((V - known @ (known.T @ V)) * values, full_matrices=False)
    strengths = np.r_[axes.values, values * np.sqrt(weighted.cosines(values, *noise))]
    strengths[:clear] = np.inf
    best = np.argsort(-strengths, kind="stable")[:d]
    U, V = np.c_[np.kron(root[:, None], axes.U), U @ turn.T], np.c_[axes.V, V]
    return along(U[:, best], V[:, best], counts, rows, axes.columns)


def _noise(Z: sparse.csr_array, X: np.ndarray, Y: np.ndarray, poisson: Noise) -> Noise:
    """The noise about the fit X Yᵀ, by its residuals, or the `poisson` one if that is more."""
    rows, columns = squared_residuals(Z, X, Y)
    free = np.prod(1 - X.shape[1] / np.array(Z.shape))  # the share of it that the fit leaves
    if free > 0 and rows.sum() / free > poisson[0].sum() * poisson[1].sum() / poisson[2]:
        return rows, columns, rows.sum() * free
    return poisson

"""Dimensions that show only in time. The paper's models have one: their totals have rank one."""

import numpy as np
from scipy import sparse

from ..._numerics.edge_totals import rescaled
from ..._numerics.svd import truncated_svd
from ...histograms import Histogram
from .. import _weighted as weighted
from .axes import Axes, along


def with_timing(axes: Axes, coarse: Histogram, d: int) -> Axes:
    """Where the totals hold only noise, use directions in which the `coarse` bins clearly differ.

    `coarse` holds the capped counts, in a few bins.
    """
    totals, B, N = axes.counts, coarse.M, coarse.N
    dispersion = weighted.dispersion(coarse, axes.Y, axes.columns**2)
    by_row, by_column = axes.rows**2 * totals.sum(axis=1), axes.columns**2 * totals.sum(axis=0)
    values = axes.values / np.sqrt(dispersion)
    cosines = weighted.cosines(values, by_row, by_column, totals.sum())
    clear = int(np.sum(cosines > weighted.MOSTLY_SIGNAL))
    if clear == d or B == 1:
        return axes

    # Scale each bin to the noise of the totals, and take out what the totals account for.
    events = coarse.sent.sum(axis=1) + 1
    root = np.sqrt(events / events.sum())
    counts, rows = sparse.csr_array(coarse.counts), np.outer(1 / root, axes.rows).ravel()
    centring = sparse.kron(np.eye(B) - np.outer(root, root), sparse.eye_array(N), format="csr")
    U, values, V = truncated_svd(centring @ rescaled(counts, rows, axes.columns), d, rough=True)

    # Movement along the clear axes is no new dimension.
    known = np.linalg.qr(axes.Y[:, :clear] * axes.columns[:, None])[0]
    V, values, turn = np.linalg.svd((V - known @ (known.T @ V)) * values, full_matrices=False)
    values = values / np.sqrt(dispersion)
    in_time = weighted.cosines(values, np.tile(by_row, B - 1), by_column, (B - 1) * totals.sum())

    cosines[:clear] = 1
    best = np.argsort(-np.r_[cosines, in_time], kind="stable")[:d]
    U, V = np.c_[np.kron(root[:, None], axes.U), U @ turn.T], np.c_[axes.V, V]
    return along(U[:, best], V[:, best], counts, rows, axes.columns)

"""Weighted sums over the cells of a fitted histogram, in time linear in the stored counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..histograms import Histogram
from ..numerics.storage import Counts, scale_rows

CELLS_PER_BLOCK = 200_000  # of dense counts, so that no full-size copy is made


def pairs(A: np.ndarray) -> np.ndarray:
    """The upper triangle of a aᵀ for each row a: from (n, d) to (n, d (d + 1) / 2)."""
    return np.hstack([A[:, [k]] * A[:, k:] for k in range(A.shape[1])])


def symmetric(triangles: np.ndarray, d: int) -> np.ndarray:
    """Unpack sums of `pairs` into matrices (n, d, d)."""
    place = np.zeros((d, d), int)
    place[np.triu_indices(d)] = np.arange(triangles.shape[1])
    return triangles[:, np.maximum(place, place.T)]


@dataclass(frozen=True, eq=False)
class CellSums:
    """Products with matrices the size of Λ̂ that are never formed. X and Y are stacked.

    With side "X" a method sums along each row, so `weights` has a row for each column of Λ̂.
    With side "Y" it sums down each column.
    """

    hist: Histogram
    X: np.ndarray
    Y: np.ndarray

    def squared_residuals(self, weights: np.ndarray, side: str) -> np.ndarray:
        """Sums of (Λ̂ − X Yᵀ)², entry by entry, times the weights."""
        counts, scale = self.hist.counts, self.hist.row_scale[:, None]
        if not sparse.issparse(counts):
            return self._in_blocks(
                lambda rows: (counts[rows] * scale[rows] - self.X[rows] @ self.Y.T) ** 2,
                weights,
                side,
            )
        # Treat every cell as empty, where (x · y)² is a sum over pairs, then mend the filled ones.
        own, other = (self.X, self.Y) if side == "X" else (self.Y, self.X)
        d = own.shape[1]
        times_seen = (2 - np.eye(d))[np.triu_indices(d)][:, None]
        sums = pairs(own) @ (times_seen * (pairs(other).T @ weights))
        sums += (self._mending if side == "X" else self._mending.T) @ weights
        return sums

    def poisson_variances(self, weights: np.ndarray, side: str, extra: float = 0.0) -> np.ndarray:
        """Sums of M² (count + extra), times the weights. M² count is unbiased for M λ̄."""
        squares = self.hist.row_scale[:, None] ** 2
        if side == "Y":
            weights = squares * weights
        sums = self._in_blocks(lambda rows: self.hist.counts[rows], weights, side)
        sums += extra * weights.sum(axis=0)
        return squares * sums if side == "X" else sums

    def persistence(self, lag: int) -> float:
        """The sum of each residual times that of the same edge, `lag` bins later.

        X and Y must be least-squares fits to each other, as they are in DUASE.
        """
        counts, step, scale = self.hist.counts, lag * self.hist.N, self.hist.row_scale
        if sparse.issparse(counts):
            products = (counts[step:].astype(float) * counts[:-step]).sum(axis=1)
        else:
            products = np.einsum("ij,ij->i", counts[step:], counts[:-step], dtype=float)
        fitted = np.sum((self.X[step:] @ (self.Y.T @ self.Y)) * self.X[:-step])
        return float(products @ (scale[step:] * scale[:-step]) - fitted)

    @cached_property
    def _mending(self) -> Counts:
        """(Λ̂ − fit)² − fit², which is zero wherever the count is."""
        cells = scale_rows(self.hist.counts, self.hist.row_scale)
        lengths, fitted = np.diff(cells.indptr), np.zeros(cells.nnz)
        for x, y in zip(self.X.T, self.Y.T.copy(), strict=True):
            fitted += x.repeat(lengths) * y[cells.indices]
        cells.data *= cells.data - 2 * fitted
        return cells

    def _in_blocks(
        self, block: Callable[[slice], Counts], weights: np.ndarray, side: str
    ) -> np.ndarray:
        n, p = self.hist.counts.shape
        step = n if sparse.issparse(self.hist.counts) else max(1, CELLS_PER_BLOCK // p)
        pieces = [slice(start, start + step) for start in range(0, n, step)]
        if side == "X":
            return np.vstack([block(rows) @ weights for rows in pieces])
        return np.asarray(sum(block(rows).T @ weights[rows] for rows in pieces))

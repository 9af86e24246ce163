"""Weighted sums over the cells of a fitted histogram, in time linear in the stored counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from tqdm import tqdm

from ...histograms import Histogram
from ..storage import Counts

CELLS_PER_BLOCK = 200_000  # numbers in a block of rows, so that no full-size copy is made


def pairs(A: np.ndarray) -> np.ndarray:
    """The upper triangle of a aᵀ for each row a: from (n, d) to (n, d (d + 1) / 2)."""
    first, second = np.triu_indices(A.shape[1])
    products = A.take(first, axis=1)
    products *= A.take(second, axis=1)
    return products


def symmetric(triangles: np.ndarray, d: int) -> np.ndarray:
    """Unpack sums of `pairs` into matrices (n, d, d)."""
    place = np.zeros((d, d), int)
    place[np.triu_indices(d)] = np.arange(triangles.shape[1])
    return triangles.take(np.maximum(place, place.T), axis=1)


class Weights(NamedTuple):
    """A weight for each cell, that of its row times that of its column: (M N, 1) and (L N, 1)."""

    rows: np.ndarray
    columns: np.ndarray


@dataclass(frozen=True, eq=False)
class CellSums:
    """Sums over matrices the size of Λ̂ that are never formed. X and Y are stacked.

    A residual is an entry of Λ̂ − X Yᵀ. A cell's Poisson variance is taken as M² × its count, which
    is unbiased for M λ̄. Side "X" sums along each row, and side "Y" down each column.
    """

    hist: Histogram
    X: np.ndarray
    Y: np.ndarray

    def squared_residuals(self) -> list[np.ndarray]:
        """The total of each row, and of each column."""
        rows, columns = np.empty(len(self.X)), np.zeros(len(self.Y))
        for block in self._blocks(len(self.X)):
            squares = self._squares(block)
            rows[block] = squares @ np.ones(len(self.Y))
            columns += np.ones(squares.shape[0]) @ squares
        if self._sparse:
            rows += np.einsum("ik,ik->i", self.X @ (self.Y.T @ self.Y), self.X)
            columns += np.einsum("jk,jk->j", self.Y @ (self.X.T @ self.X), self.Y)
        return [rows, columns]

    def poisson_variances(self, weights: np.ndarray, side: str) -> np.ndarray:
        """Sums of the Poisson variances times `weights`, which has a row for each term."""
        squares, blocks = self._scale**2, self._blocks(len(self.X))
        if side == "X":
            return squares * np.vstack([self._rows(block) @ weights for block in blocks])
        return np.asarray(sum(self._rows(b).T @ (squares[b] * weights[b]) for b in blocks))

    def fillings(
        self, side: str, residual: Weights, poisson: Weights, extra: float
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Σ_j s_ij y_j y_jᵀ for each row i, or Σ_i s_ij x_i x_iᵀ for each column j, as `pairs`.

        s_ij is a weighted squared residual, plus the weighted Poisson variance of `extra` more
        than the count. The sums come a slice at a time.
        """
        poisson = Weights(poisson.rows * self._scale**2, poisson.columns)
        d, Y_pairs = self.X.shape[1], pairs(self.Y)
        # Sparse counts leave out the squared fit, (x · y)², which is itself a sum over pairs.
        times_seen = self._sparse * (2 - np.eye(d))[np.triu_indices(d)][:, None]
        if side == "X":
            fourth_moments = times_seen * (Y_pairs.T @ (residual.columns * Y_pairs))
            imagined = extra * poisson.columns.T @ Y_pairs
            for block in self._blocks(CELLS_PER_BLOCK // d**2):
                sums = self._variances(block, residual, poisson) @ Y_pairs
                sums += residual.rows[block] * (pairs(self.X[block]) @ fourth_moments)
                yield block, sums + poisson.rows[block] * imagined
            return
        sums, fourth_moments, imagined = np.zeros_like(Y_pairs), 0.0, 0.0
        for block in self._blocks(len(self.Y)):  # tall ones, as each adds to every column's sum
            X_pairs = pairs(self.X[block])
            sums += self._variances(block, residual, poisson).T @ X_pairs
            fourth_moments += times_seen * (X_pairs.T @ (residual.rows[block] * X_pairs))
            imagined += extra * poisson.rows[block].T @ X_pairs
        sums += residual.columns * (Y_pairs @ fourth_moments)
        yield slice(None), sums + poisson.columns * imagined

    def persistence(self, lag: int) -> float:
        """The sum of each residual times that of the same edge, `lag` bins later.

        X and Y must be least-squares fits to each other, as they are in DUASE.
        """
        step, scale = lag * self.hist.N, self.hist.row_scale
        late, early = self._rows(slice(step, len(scale))), self._rows(slice(0, len(scale) - step))
        if self._sparse:
            products = (late * early) @ np.ones(len(self.Y))
        else:
            products = np.einsum("ij,ij->i", late, early, dtype=float)
        fitted = np.sum((self.X[step:] @ (self.Y.T @ self.Y)) * self.X[:-step])
        return float(products @ (scale[step:] * scale[:-step]) - fitted)

    def _variances(self, block: slice, residual: Weights, poisson: Weights) -> Counts:
        """`_squares` and the counts in these rows, weighted and added."""
        counts, squares = self._rows(block), self._squares(block)
        if not self._sparse:
            squares *= residual.rows[block] * residual.columns.T
            return squares + counts * (poisson.rows[block] * poisson.columns.T)
        first, second = (
            weights.rows[block].repeat(np.diff(counts.indptr))
            * weights.columns.take(counts.indices)
            for weights in (residual, poisson)
        )
        squares.data = first * squares.data + second * counts.data
        return squares

    def _squares(self, block: slice) -> Counts:
        """The squared residuals in these rows. For sparse counts, less the squared fit."""
        if self._sparse:
            return self._rows(block, self._mending)
        return (self._rows(block) * self._scale[block] - self.X[block] @ self.Y.T) ** 2

    @cached_property
    def _mending(self) -> np.ndarray:
        """(Λ̂ − fit)² − fit² at each stored count. It is zero wherever the count is."""
        counts = self.hist.counts
        rows, values = np.arange(len(self.X)).repeat(np.diff(counts.indptr)), np.empty(counts.nnz)
        step = CELLS_PER_BLOCK // self.X.shape[1]
        for cells in (slice(start, start + step) for start in range(0, counts.nnz, step)):
            x, y = self.X.take(rows[cells], axis=0), self.Y.take(counts.indices[cells], axis=0)
            seen = counts.data[cells] * self._scale.take(rows[cells])
            values[cells] = seen * (seen - 2 * np.einsum("ck,ck->c", x, y))
        return values

    def _rows(self, block: slice, values: np.ndarray | None = None) -> Counts:
        """counts[block], or other `values` in the stored places. SciPy's own slicing is slow."""
        counts = self.hist.counts
        if not self._sparse:
            return counts[block]
        starts = counts.indptr[block.start : block.stop + 1]
        cells = slice(starts[0], starts[-1])
        data = (counts.data if values is None else values)[cells].astype(float)
        parts = data, counts.indices[cells].copy(), starts - starts[0]
        return sparse.csr_array(parts, (len(starts) - 1, counts.shape[1]))

    def _blocks(self, sparse_height: int) -> Iterator[slice]:
        """Slices of the rows. Sparse ones are cheap, so the caller says how many it can take."""
        n, p = self.hist.counts.shape
        height = max(sparse_height, 8192) if self._sparse else 1 + CELLS_PER_BLOCK // p
        for top in tqdm(range(0, n, height), "Finding error bars", leave=False, delay=2):
            yield slice(top, top + height)

    @cached_property
    def _scale(self) -> np.ndarray:
        return self.hist.row_scale[:, None]

    @property
    def _sparse(self) -> bool:
        return sparse.issparse(self.hist.counts)

"""Sums over the residuals of a fit, in time linear in the stored counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import blocks
from ..outer import symmetric, triangles
from ..storage import Counts


class Weights(NamedTuple):
    """A weight for each cell: that of its row times that of its column."""

    rows: np.ndarray
    columns: np.ndarray


@dataclass(frozen=True, eq=False)
class Residuals:
    """The matrix Λ̂ − X Yᵀ, where Λ̂ = diag(scale) @ counts. It is never formed.

    A cell's Poisson variance is estimated by scale² × its count. Side "X" sums along each row, and
    side "Y" down each column.
    """

    counts: Counts
    scale: np.ndarray
    X: np.ndarray
    Y: np.ndarray

    def of_rows(self, rows: np.ndarray) -> "Residuals":
        if np.array_equal(rows, np.arange(len(self.X))):
            return self  # with no copy of the counts
        return replace(self, counts=self.counts[rows], scale=self.scale[rows], X=self.X[rows])

    def squares(self) -> list[np.ndarray]:
        """The sum of squares of each row, and of each column."""
        return blocks.squared_residuals(self.counts, self.X, self.Y, self.scale)

    def poisson_variances(self, weights: np.ndarray, side: str) -> np.ndarray:
        """Sums of the Poisson variances times `weights`, which has a row for each term."""
        squares = self.scale[:, None] ** 2
        if side == "X":
            return squares * blocks.times(self.counts, weights)
        return blocks.transpose_times(self.counts, squares * weights)

    def meat(
        self, side: str, residual: Weights, poisson: Weights, pseudo_count: float
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Σ_j s_ij y_j y_jᵀ for each row i, or Σ_i s_ij x_i x_iᵀ for each column j, in slices.

        s_ij is the weighted squared residual, plus the weighted Poisson variance of the count and
        the pseudo-count. It has a part that is zero in empty cells, and two that are not: the
        squared fit (x · y)², and the pseudo-count. Those two are summed without visiting the cells.
        """
        d, yy = self.X.shape[1], triangles(self.Y)
        poisson = Weights(poisson.rows * self.scale**2, poisson.columns)
        twice = (2 - np.eye(d))[np.triu_indices(d)][:, None]  # (x · y)² = Σ twice × xx × yy
        if side == "X":
            fourth_moments = twice * (yy.T * residual.columns @ yy)
            pseudo = pseudo_count * poisson.columns @ yy
            for rows, filled in self._filled_cells(residual, poisson):
                sums = filled @ yy + np.outer(poisson.rows[rows], pseudo)
                sums += residual.rows[rows, None] * (triangles(self.X[rows]) @ fourth_moments)
                yield rows, symmetric(sums, d)
            return
        sums, fourth_moments, pseudo = np.zeros_like(yy), 0.0, 0.0
        for rows, filled in self._filled_cells(residual, poisson):
            xx = triangles(self.X[rows])
            sums += filled.T @ xx
            fourth_moments += twice * (xx.T * residual.rows[rows] @ xx)
            pseudo += pseudo_count * poisson.rows[rows] @ xx
        sums += residual.columns[:, None] * (yy @ fourth_moments)
        yield slice(None), symmetric(sums + np.outer(poisson.columns, pseudo), d)

    def lagged_products(self, step: int) -> float:
        """The sum of each residual times the one `step` rows further down.

        X and Y must be least-squares fits to each other, as they are in DUASE.
        """
        seen = blocks.row_products(self.counts, step) @ (self.scale[step:] * self.scale[:-step])
        fitted = np.sum((self.X[step:] @ (self.Y.T @ self.Y)) * self.X[:-step])
        return float(seen - fitted)

    def _filled_cells(self, residual: Weights, poisson: Weights) -> Iterator[tuple[slice, Counts]]:
        """The part of each s_ij that is zero wherever the count is."""
        for block in blocks.row_blocks(self.counts, "Finding error bars"):
            seen = block.counts * block.by_row(self.scale)
            first = seen * (seen - 2 * block.products(self.X, self.Y))
            first *= block.by_row(residual.rows) * block.by_column(residual.columns)
            second = block.counts * block.by_row(poisson.rows) * block.by_column(poisson.columns)
            yield block.rows, block.matrix(first + second)

"""Error bars for DUASE, from the data alone. docs/error_bars.md measures their coverage.

A row of X̂ is the least-squares fit of a row of Λ̂ on Ŷ. So its covariance is a sandwich,

    Cov(x̂_i) = bread · meat_i · bread,    bread = (ŶᵀŶ)⁻¹ = Σ⁻¹,    meat_i = Σ_j e_ij² ŷ_j ŷ_jᵀ,

where e_ij is a residual. For a row of Ŷ, the two sides change places. With the true variances for
the e_ij², this is Theorem 2. On a network of finite size it is too small, so it is corrected.

References
----------
White (1980), A heteroskedasticity-consistent covariance matrix estimator and a direct test for
heteroskedasticity, Econometrica 48.
MacKinnon and White (1985), Some heteroskedasticity-consistent covariance matrix estimators with
improved finite sample properties, Journal of Econometrics 29.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ._numerics.corrections import Residuals, Spectrum, Weights
from ._numerics.refusals import Refusal
from .histograms import Histogram

PSEUDO_COUNT = 1.25  # in each row, for each dimension. Set by simulation, on rows with few events


class NoErrorBars(ValueError):
    """The data cannot support regions that hold their level. The message says what would work."""


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The mean squared errors of X = U Σ^½ and Y = V Σ^½, as `duase` found them."""

    hist: Histogram
    X: np.ndarray
    sigma: np.ndarray
    Y: np.ndarray

    def cov_X(self, nodes: np.ndarray) -> np.ndarray:
        rows = np.add.outer(self.hist.N * np.arange(self.hist.M), nodes).ravel()
        cov = self._covariance("X", rows)
        cov /= self.hist.row_weight[rows, None, None] ** 2  # as X was divided by it
        return cov.reshape(self.hist.M, len(nodes), *cov.shape[1:])

    def cov_Y(self) -> np.ndarray:
        cov = self._covariance("Y", np.arange(len(self.Y)))
        return cov.reshape(self.hist.L, self.hist.N, *cov.shape[1:])

    def _covariance(self, side: str, rows: np.ndarray) -> np.ndarray:
        """The sandwich for some rows of one side, with corrections 1 to 3 in its meat."""
        d = len(self.sigma)
        gains = np.column_stack([dimension.of(side) for dimension in self._spectrum.gains])
        breads, biases = gains[rows] / self.sigma, self._bias(side, gains)[rows]
        cov = np.empty((len(rows), d, d))
        for some, meat in self._meat(side, rows):
            bread, bias = breads[some], biases[some]  # each bread is a diagonal
            cov[some] = bread[:, :, None] * meat * bread[:, None, :]
            cov[some] += bias[:, :, None] * bias[:, None, :]
        # 5. Mixing. If σ_d is close to the next singular value, their vectors turn into each other.
        if mixing := self._spectrum.mixing:
            cov[:, range(d), range(d)] += self.sigma * mixing.squared_errors(d, side)[rows]
        return cov

    def _meat(self, side: str, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Σ_j (variance of cell ij) ŷ_j ŷ_jᵀ, for a few rows at a time.

        1. Leverage. A cell pulls the fit towards itself, so its residual is too small. Each square
           is scaled up by its leverages, and backed by the Poisson variance where they are high.
        2. Pseudo-counts. A row with few events shows little variance, and a silent one none. So
           each gains a few events, placed by leverage. They come in bursts if the data do.
        3. Autocorrelation. A column spans the bins, so long bursts inflate its variance.
        """
        spectrum = self._spectrum
        h_row, h_column = spectrum.leverages
        dispersion, inflation = spectrum.noise.dispersion, spectrum.noise.inflation
        if side == "X":
            residuals, h_row = spectrum.residuals.of_rows(rows), h_row[rows]
            on_squares = Weights(1 / (1 - h_row), 1 / (1 - h_column) ** 2)
            on_counts = Weights(np.ones(len(h_row)), dispersion * h_column)
        else:
            residuals = spectrum.residuals
            on_squares = Weights(1 / (1 - h_row) ** 2, inflation / (1 - h_column))
            on_counts = Weights(dispersion * h_row, np.full(len(h_column), inflation))
        return residuals.meat(side, on_squares, on_counts, dispersion * PSEUDO_COUNT)

    def _bias(self, side: str, gains: np.ndarray) -> np.ndarray:
        """4. Gains. Near the noise, the SVD magnifies each row, the more so the noisier it is.

        That scales the bread. Uneven gains also distort the positions, in a way that no change of
        frame undoes, and that is a bias. In a frame matched on the other side, each dimension falls
        short as well. We allow for whichever frame is the worse.
        """
        positions = self._spectrum.residuals.X if side == "X" else self.Y
        undistorted = positions / gains
        frame = np.linalg.solve(undistorted.T @ undistorted, undistorted.T @ positions)
        distortion = positions - undistorted @ frame
        shrunk = distortion - positions * [dimension.feedback for dimension in self._spectrum.gains]
        return np.where(np.abs(shrunk) > np.abs(distortion), shrunk, distortion)

    @cached_property
    def refusal(self) -> Refusal | None:
        """No correction helps if a dimension is lost in the noise, or tied with one left out."""
        d, spectrum = len(self.sigma), self._spectrum
        if spectrum.clear < d:
            return Refusal(clear=spectrum.clear)
        if spectrum.mixing and spectrum.mixing.splits_a_tie(d):
            return Refusal(clear=d)
        return None

    @cached_property
    def _spectrum(self) -> Spectrum:
        hist, weight = self.hist, self.hist.row_weight
        residuals = Residuals(
            hist.counts, weight * hist.row_scale, weight[:, None] * self.X, self.Y
        )
        return Spectrum(residuals, self.sigma, hist.M)

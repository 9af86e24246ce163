"""Error bars for pooled DUASE: a posterior covariance for X, and a sandwich for Y."""

from dataclasses import dataclass

import numpy as np

from ..covariance import NoErrorBars
from ..histograms import Histogram
from . import _weighted as weighted


@dataclass(frozen=True, eq=False)
class PooledErrorBars:
    """What the fit leaves behind, from which the covariances are built when they are asked for.

    Attributes
    ----------
    hist : Histogram
    cov_mean : array (N, d, d)
        The Poisson covariance of each node's mean position.
    variance, root : arrays (M, c, N) and (N, c, d)
        The posterior variance of each node's c denoised curves, and what a unit of each would
        add to X if the counts were Poisson.
    X, row_weight, inverse : arrays (M N, d), (M N,) and (d, d)
        An event in row r adds `row_weight[r] * X[r] @ inverse` to its target's Y: its influence.
    dispersion : float
        The variance of counts in long bins, over their Poisson variance.
    clear : int
        How many dimensions stand clear of the noise.
    """

    hist: Histogram
    cov_mean: np.ndarray
    variance: np.ndarray
    root: np.ndarray
    X: np.ndarray
    row_weight: np.ndarray
    inverse: np.ndarray
    dispersion: float
    clear: int

    def cov_X(self) -> np.ndarray:
        """The covariance of the mean, plus that of the movement about it."""
        self._refuse_if_lost()
        N, curves, d = self.root.shape
        pieces = (self.root[..., None] * self.root[..., None, :]).reshape(N, curves, d * d)
        cov = np.maximum(self.variance, 0).transpose(2, 0, 1) @ (self.dispersion * pieces)
        cov += self.dispersion * self.cov_mean.reshape(N, 1, d * d)
        return cov.transpose(1, 0, 2).reshape(-1, N, d, d)

    def cov_Y(self) -> np.ndarray:
        """Y is a sum over events of their influence g, so its covariance is the sum of g gᵀ."""
        self._refuse_if_lost()
        hist, d = self.hist, len(self.inverse)
        influence = self.X @ self.inverse * self.row_weight[:, None]
        covariance = weighted.poisson_covariance(hist.counts.T, influence, hist.total)
        return self.dispersion * covariance.reshape(hist.L, hist.N, d, d)

    def _refuse_if_lost(self) -> None:
        clear, d = self.clear, len(self.inverse)
        if clear < d:
            raise NoErrorBars(
                f"No error bars for d = {d}: dimension {clear + 1} does not stand "
                "clear of the noise, so regions would be too small. Fit again with "
                + (f"d = {clear}, or with more events." if clear else "more events.")
            )

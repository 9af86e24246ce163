"""Error bars for pooled DUASE: a posterior covariance for X, and a sandwich for Y."""

from dataclasses import dataclass

import numpy as np

from . import weighted
from .covariance import NoErrorBars
from .histograms import Histogram

LEAST_COSINE = 0.5  # squared. Below it, a dimension of Y is more noise than signal


@dataclass(frozen=True, eq=False)
class PooledErrorBars:
    """What the fit leaves behind, from which the covariances are built when they are asked for.

    Attributes
    ----------
    hist : Histogram
    cov_mean : array (N, d, d)
        The Poisson covariance of each node's mean position.
    variance, root : arrays (M, c, N) and (N, c, d)
        The posterior variance of each node's c denoised curves, and what a unit of each adds to X.
    influence : array (M N, d)
        What an event in each row adds to its target's Y.
    dispersion : float
        The variance of counts in long bins, over their Poisson variance.
    cosines : array (d,)
        The estimated squared cosine between each dimension of the first Y and the truth.
    """

    hist: Histogram
    cov_mean: np.ndarray
    variance: np.ndarray
    root: np.ndarray
    influence: np.ndarray
    dispersion: float
    cosines: np.ndarray

    def cov_X(self) -> np.ndarray:
        """The covariance of the mean, plus that of the movement about it."""
        self._refuse_if_lost()
        N, curves, d = self.root.shape
        pieces = weighted.outer_squares(self.root.reshape(-1, d)).reshape(N, curves, d * d)
        movement = np.maximum(self.variance, 0).transpose(2, 0, 1) @ pieces
        return self.dispersion * self.cov_mean + movement.transpose(1, 0, 2).reshape(-1, N, d, d)

    def cov_Y(self) -> np.ndarray:
        """Y is a sum over events of their influence g, so its covariance is the sum of g gᵀ."""
        self._refuse_if_lost()
        counts, G = self.hist.counts, self.influence
        rows = [weighted.transposed_times(counts, G * column[:, None]) for column in G.T]
        covariance = np.stack(rows, axis=1)
        covariance += covariance.sum(axis=0) / self.hist.total  # no event does not mean no doubt
        return self.dispersion * covariance.reshape(self.hist.L, self.hist.N, *covariance.shape[1:])

    def _refuse_if_lost(self) -> None:
        clear = int(np.sum(self.cosines > LEAST_COSINE))
        if clear < len(self.cosines):
            raise NoErrorBars(
                f"No error bars for d = {len(self.cosines)}: dimension {clear + 1} does not stand "
                "clear of the noise, so regions would be too small. Fit again with "
                + (f"d = {clear}, or with more events." if clear else "more events.")
            )

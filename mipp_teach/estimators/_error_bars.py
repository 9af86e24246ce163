"""Error bars for pooled DUASE: a posterior covariance for X, and a sandwich for Y."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.refusals import Refusal
from ..histograms import Histogram
from . import _weighted as weighted
from ._trajectories import TrajectoryError


@dataclass(frozen=True, eq=False)
class PooledErrorBars:
    """What the fit leaves behind, from which the covariances are built when they are asked for.

    Attributes
    ----------
    hist : Histogram
    error, to_X : TrajectoryError, and an array (d, d) from its frame to that of the fit
    X, row_weight, inverse : arrays (M N, d), (M N,) and (d, d)
        An event in row r adds `row_weight[r] * X[r] @ inverse` to its target's Y: its influence.
    in_a_bin, in_the_long_run : float, and a function that gives one
        The dispersion of an edge's count in one bin, and over the whole window.
    clear : int
        How many dimensions stand clear of the noise.
    """

    hist: Histogram
    error: TrajectoryError
    to_X: np.ndarray
    X: np.ndarray
    row_weight: np.ndarray
    inverse: np.ndarray
    in_a_bin: float
    in_the_long_run: Callable[[], float]
    clear: int

    @cached_property
    def dispersion(self) -> float:
        return max(self.in_a_bin, self.in_the_long_run())

    @property
    def refusal(self) -> Refusal | None:
        return Refusal(self.clear) if self.clear < len(self.inverse) else None

    def cov_X(self, nodes: np.ndarray) -> np.ndarray:
        """The covariance of the mean, plus that of the movement about it."""
        cov = self.error.of_movement(nodes)
        cov += self.error.of_mean(nodes)
        return self.dispersion * self.to_X.T @ cov @ self.to_X

    def cov_Y(self) -> np.ndarray:
        """Y is a sum over events of their influence g, so its covariance is the sum of g gᵀ."""
        hist, d = self.hist, len(self.inverse)
        influence = self.X @ self.inverse * self.row_weight[:, None]
        pseudo_event = weighted.one_event(hist.sent.ravel(), influence)
        covariance = weighted.poisson_covariance(hist.counts.T, influence, pseudo_event)
        return self.dispersion * covariance.reshape(hist.L, hist.N, d, d)

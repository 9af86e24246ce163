"""Error bars for a robust fit. Positions are sums over edges, whose variances add up.

An edge's total n has the variance (1 + s) μ + φ μ². The first term is that of Poisson events in
bursts, and the second that of an affinity of variance φ. Both are measured on the edges.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln

from .. import _weighted as weighted
from .._trajectories import MovementError
from .affinity import Affinity
from .axes import Axes

SAMPLED_EDGES = 20_000  # enough to measure s and φ to a few per cent
LOG_LIMITS = (-12, 12)  # of s and φ: from nothing to beyond any real log


@dataclass(frozen=True, eq=False)
class RobustErrorBars:
    """What the fit leaves behind, from which the covariances are built when they are asked for.

    Attributes
    ----------
    X : array (M, N, d)
        The trajectories, in the frame of the `axes`.
    to_X, to_Y : arrays (d, d)
        From that frame to the fit's.
    pace : array (M,)
        The whole log's rate in each bin, over its mean rate.
    """

    axes: Axes
    affinity: Affinity
    X: np.ndarray
    movement: MovementError
    pace: np.ndarray
    to_X: np.ndarray
    to_Y: np.ndarray

    refusal = None

    def cov_X(self, nodes: np.ndarray) -> np.ndarray:
        axes, affinity, (dispersion, habits) = self.axes, self.affinity, self._spread
        X, capped = self.X[:, nodes], affinity.capped
        of_mean = weighted.poisson_covariance(capped.__matmul__, axes.H, capped.sum())[nodes]
        cov = self.movement.covariance(nodes) + of_mean
        cov *= dispersion * np.outer(self.pace**2, affinity.stretch[nodes])[..., None, None]
        cov += habits * _sum_of_squares(_outer(axes.H, axes.Y), X)
        cov += self._cut_off(axis=1)[nodes, None, None] * _outer(X, X)
        return self.to_X.T @ cov @ self.to_X

    def cov_Y(self) -> np.ndarray:
        axes, (dispersion, habits) = self.axes, self._spread
        N, d = self.X.shape[1:]
        cov = dispersion * weighted.poisson_covariance(
            axes.counts.T.__matmul__, axes.G, axes.counts.sum()
        )
        by_source = _outer(axes.G, axes.X).reshape(-1, N, d, d).sum(axis=0)
        cov += habits * _sum_of_squares(by_source, axes.Y)
        cov += self._cut_off(axis=0)[:, None, None] * _outer(axes.Y, axes.Y)
        return (self.to_Y.T @ cov @ self.to_Y).reshape(-1, N, d, d)

    @cached_property
    def _spread(self) -> tuple[float, float]:
        """1 + s and φ, by the negative binomial likelihood of the totals that are not zero."""
        affinity = self.affinity
        stretch = affinity.stretch.repeat(np.diff(affinity.totals.indptr))
        edges = np.random.default_rng(0).permutation(len(stretch))[:SAMPLED_EDGES]
        n, mu = affinity.totals.data[edges], (affinity.fitted * stretch)[edges]

        def loss(logs: np.ndarray) -> float:
            s, phi = np.exp(logs)
            shape = 1 / (s / mu + phi)
            log_zero = -shape * np.log1p(mu / shape)
            terms = gammaln(n + shape) - gammaln(shape) - n * np.log1p(shape / mu) + log_zero
            return -np.mean(terms - np.log(-np.expm1(log_zero)))

        s, phi = np.exp(minimize(loss, [0, -1], bounds=[LOG_LIMITS] * 2).x)
        return max(1 + s, affinity.dispersion), phi

    def _cut_off(self, axis: int) -> np.ndarray:
        """The relative variance that the events above the caps add to a row or a column."""
        totals, capped = self.affinity.totals, self.affinity.capped
        return ((totals - capped) ** 2).sum(axis=axis) / (totals.sum(axis=axis) + 1) ** 2


def _outer(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return A[..., :, None] * B[..., None, :]


def _sum_of_squares(maps: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Σ (A x)(A x)ᵀ over all the `maps` A (n, d, d), for each position x, without forming A x.

    An edge with the mean x · y adds (x · y) h to the estimate of x, so A = h yᵀ.
    """
    n, d, _ = maps.shape
    moments = (maps.reshape(n, -1).T @ maps.reshape(n, -1)).reshape(d, d, d, d)
    return np.tensordot(_outer(positions, positions), moments, axes=([-2, -1], [1, 3]))

"""Error bars for a robust fit. Positions are sums over edges, whose variances add up.

An edge's total n has the variance (1 + s) μ + φ μ². The first term is that of Poisson events in
bursts, and the second that of an affinity of variance φ. Both are measured on the edges.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln

from ..._numerics import blocks
from ..._numerics.edge_totals import rescaled
from .. import _weighted as weighted
from .._trajectories import TrajectoryError
from .affinity import Affinity
from .axes import Axes

SAMPLED_EDGES = 20_000  # enough to measure s and φ to a few per cent
LOG_LIMITS = (-12, 12)  # of s and φ: from nothing to beyond any real log
MOST_INFLATION = 8  # of a variance: this makes a dimension of pure noise consistent with zero
# Faint movement passes for bursts. On simulations, its variance reached this share of the mean's.
UNSEEN_MOVEMENT = 0.6
REACH = 2  # standard errors from the estimate to the edge of a 95% region


@dataclass(frozen=True, eq=False)
class RobustErrorBars:
    """What the fit leaves behind, from which the covariances are built when they are asked for.

    Attributes
    ----------
    X : array (M, N, d)
        The trajectories, in the frame of the `axes`.
    pace : array (M,)
        The whole log's rate in each bin, over its mean rate.
    to_X, to_Y : arrays (d, d)
        From the frame of the `axes` to that of the fit.
    """

    axes: Axes
    affinity: Affinity
    X: np.ndarray
    error: TrajectoryError
    pace: np.ndarray
    to_X: np.ndarray
    to_Y: np.ndarray

    refusal = None  # a weak dimension gets wide regions instead

    def cov_X(self, nodes: np.ndarray) -> np.ndarray:
        axes, in_a_bin, (long_run, _) = self.axes, self.affinity.dispersion, self._spread
        # Movement spans the time scales from one bin to the window, and so does its dispersion.
        of_mean, of_movement = self.error.of_mean[nodes], self.error.of_movement(nodes)
        unseen = UNSEEN_MOVEMENT * (1 - 1 / in_a_bin)
        poisson = (1 + unseen) * of_mean + np.sqrt(in_a_bin / long_run) * of_movement
        poisson *= np.outer(self.pace**2, self.affinity.stretch[nodes])[..., None, None]
        maps, excess = _outer(axes.H, axes.Y), self._above_caps(axis=1)[nodes]
        return self._in_all(self.X[:, nodes], poisson, maps, excess, self.to_X)

    def cov_Y(self) -> np.ndarray:
        axes, (N, d) = self.axes, self.affinity.X.shape
        times = partial(blocks.transpose_times, axes.counts)
        poisson = weighted.poisson_covariance(times, axes.G, axes.counts.sum())
        maps = _outer(axes.G, axes.X).reshape(-1, N, d, d).sum(axis=0)  # an affinity spans the bins
        cov = self._in_all(axes.Y, poisson, maps, self._above_caps(axis=0), self.to_Y)
        return cov.reshape(-1, N, d, d)

    def _in_all(
        self,
        positions: np.ndarray,
        poisson: np.ndarray,
        maps: np.ndarray,
        excess: np.ndarray,
        to_fit: np.ndarray,
    ) -> np.ndarray:
        """The covariance of positions, from their `poisson` one, in the frame of the fit.

        An edge with the mean x · y adds (x · y) h to the estimate of x. So with `maps` A = h yᵀ,
        the affinities add φ Σ A x xᵀ Aᵀ. `excess` is a relative variance of each node's size.
        """
        (dispersion, habits), (n, d, _) = self._spread, maps.shape
        moments = (maps.reshape(n, -1).T @ maps.reshape(n, -1)).reshape(d, d, d, d)
        of_habits = partial(np.tensordot, b=habits * moments, axes=([-2, -1], [1, 3]))
        squares = _outer(positions, positions)
        cov = dispersion * poisson + excess[:, None, None] * squares
        # A position that came out too small would get too small a region. So x is taken at the
        # region's edge, as in a score interval.
        cov += of_habits(squares + REACH**2 * (cov + of_habits(squares)))
        to_fit = np.sqrt(self._inflation)[:, None] * to_fit
        return to_fit.T @ cov @ to_fit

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

    @cached_property
    def _inflation(self) -> np.ndarray:
        """For each dimension, how much the variance grows since the axes lean towards the noise.

        If noise is a share η of a squared singular value, the factor is 1 + 3η to first order.
        """
        axes = self.axes
        Z = rescaled(axes.counts, axes.rows, axes.columns)
        X, Y = axes.X * axes.rows[:, None], axes.Y * axes.columns[:, None]
        rows, columns = blocks.squared_residuals(Z, X, Y)
        noise = (rows @ axes.U**2 + columns @ axes.V**2) / 2
        share = noise / np.maximum(axes.values, 1e-9 * axes.values[0]) ** 2
        return 1 / np.maximum(1 - 3 * share, 1 / MOST_INFLATION)

    def _above_caps(self, axis: int) -> np.ndarray:
        """The relative variance that the events above the caps add to a row or a column."""
        totals, capped = self.affinity.totals, self.affinity.capped
        return ((totals - capped) ** 2).sum(axis=axis) / (totals.sum(axis=axis) + 1) ** 2


def _outer(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return A[..., :, None] * B[..., None, :]

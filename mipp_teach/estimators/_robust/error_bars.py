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
from ..._numerics.progress import progress
from ..._numerics.threads import one_thread
from .. import _weighted as weighted
from .activity import Trajectories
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
    found : Trajectories
        Its X is in the frame of the fit, and its error in that of the `axes`.
    to_X, to_Y : arrays (d, d)
        From the frame of the `axes` to that of the fit.
    """

    axes: Axes
    affinity: Affinity
    found: Trajectories
    to_X: np.ndarray
    to_Y: np.ndarray

    refusal = None  # a weak dimension gets wide regions instead

    def cov_X(self, nodes: np.ndarray) -> np.ndarray:
        axes, in_a_bin, (long_run, _) = self.axes, self.affinity.dispersion, self._spread
        (M, _, d), error = self.found.X.shape, self.found.error
        pace = self.found.rhythm / self.affinity.hist.shares
        moments = _moments(axes.H[:, None], axes.Y[:, None])
        # Movement spans the time scales from one bin to the window, and so does its dispersion.
        of_mean = error.of_mean(nodes) * (1 + UNSEEN_MOVEMENT * (1 - 1 / in_a_bin))
        cov, excess = error.of_movement(nodes), self._above_caps(axis=1)[nodes]
        for run in blocks.slices(len(nodes), M * d):
            poisson = of_mean[run] + np.sqrt(in_a_bin / long_run) * cov[:, run]
            poisson *= np.outer(pace**2, self.affinity.stretch[nodes[run]])[..., None, None]
            X = self.found.X[:, nodes[run]] @ self.to_Y.T  # in the frame of the axes
            cov[:, run] = self._in_all(X, poisson, moments, excess[run], self.to_X)
        return cov

    def cov_Y(self) -> np.ndarray:
        axes, (N, d) = self.axes, self.affinity.X.shape
        moments = _moments(*(side.reshape(-1, N, d).swapaxes(0, 1) for side in (axes.G, axes.X)))
        pseudo_event = weighted.one_event(axes.counts.sum(axis=1), axes.G)
        by_target, excess = axes.counts.T.tocsr(), self._above_caps(axis=0)
        cov = np.empty((len(axes.Y), d, d))
        for run in progress(blocks.slices(len(cov), d), "Finding the error bars"):
            poisson = weighted.poisson_covariance(by_target[run], axes.G, pseudo_event)
            cov[run] = self._in_all(axes.Y[run], poisson, moments, excess[run], self.to_Y)
        return cov.reshape(-1, N, d, d)

    def _in_all(
        self,
        positions: np.ndarray,
        poisson: np.ndarray,
        moments: np.ndarray,
        excess: np.ndarray,
        to_fit: np.ndarray,
    ) -> np.ndarray:
        """The covariance of positions, from their `poisson` one, in the frame of the fit.

        `excess` is a relative variance of each node's size.
        """
        dispersion, habits = self._spread
        of_habits = partial(np.tensordot, b=habits * moments, axes=([-2, -1], [1, 3]))
        squares = positions[..., :, None] * positions[..., None, :]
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

        with one_thread():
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


def _moments(H: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Σ A ⊗ A over the partners, where A = h yᵀ, summed over the bins of H and Y (n, bins, d).

    An edge with the mean x · y adds A x to the estimate of x, so affinities add φ Σ A x xᵀ Aᵀ.
    """
    n, _, d = H.shape
    total = np.zeros((d * d, d * d))
    for run in blocks.slices(n, d):
        maps = (H[run].mT @ Y[run]).reshape(-1, d * d)
        total += maps.T @ maps
    return total.reshape(d, d, d, d)

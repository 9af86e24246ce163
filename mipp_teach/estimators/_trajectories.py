"""From counts in fine bins to denoised trajectories, for both the pooled and the robust fit."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from .._numerics import blocks
from .._numerics.progress import progress
from .._numerics.storage import Counts
from .._numerics.svd import product_svd, signs_of_largest
from .._numerics.threads import borrowed_threads
from . import _weighted as weighted
from ._denoising.curves import batches, curves
from ._denoising.sharing import shared_movement
from ._denoising.smoothing import overlooked, smooth


@dataclass(frozen=True, eq=False)
class TrajectoryError:
    """How well the denoised trajectories would be known, if the counts were Poisson.

    Attributes
    ----------
    totals, H : (N, L N) and (L N, d)
        Their product is the mean positions.
    M : int
    movement : list of arrays (n,), (M, k, n) and (n, k, c)
        For each batch: its nodes, the posterior variance of their curves, and what a unit of each
        curve adds to the first c dimensions.
    """

    totals: Counts
    H: np.ndarray
    M: int
    movement: list[tuple[np.ndarray, np.ndarray, np.ndarray]]

    def of_mean(self, nodes: np.ndarray) -> np.ndarray:
        """The covariance of some nodes' mean positions: (nodes, d, d)."""
        pseudo_event = weighted.one_event(self.totals.sum(axis=0), self.H)
        return weighted.poisson_covariance(self.totals[nodes], self.H, pseudo_event)

    def of_movement(self, nodes: np.ndarray) -> np.ndarray:
        """The covariance of their movement about those means: (M, nodes, d, d)."""
        d = self.H.shape[1]
        cov = np.zeros((self.M, len(nodes), d, d))
        for members, variance, root in self.movement:
            places = pd.Index(members).get_indexer(nodes)
            here, (_, k, c) = places[places >= 0], root.shape
            pieces = (root[here, :, :, None] * root[here, :, None, :]).reshape(-1, k, c * c)
            sums = np.maximum(variance[..., here], 0).transpose(2, 0, 1) @ pieces
            cov[:, places >= 0, :c, :c] = sums.reshape(-1, self.M, c, c).swapaxes(0, 1)
        return cov


def denoised(
    counts: Counts,
    totals: Counts,
    shares: np.ndarray,
    H: np.ndarray,
    dispersion: float,
    moving: int | None = None,
) -> tuple[np.ndarray, TrajectoryError]:
    """The trajectories counts @ H / shares, (M, N, d), with what is only noise taken out.

    Parameters
    ----------
    counts, totals : (M N, L N) and (N, L N)
        In each bin, and over them all.
    shares : (M,)
        Each bin's share of the events, for a node that does not move.
    H : (L N, d)
        What one event adds to its source's position.
    dispersion : float
        The variance of a bin's counts over their Poisson variance.
    moving : int, optional
        How many of the dimensions may move, if not all. The rest keep their mean.
    """
    groups = batches(totals, H[:, :moving], len(shares))
    project = partial(curves, counts=counts, shares=shares, H=H[:, :moving], dispersion=dispersion)

    def denoise(b: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        nodes, root = groups[b].nodes, groups[b].root.astype(np.float32)
        mean, variance = smooth(series[b], shared(b))
        variance += overlooked(series[b], mean)
        movement = np.ascontiguousarray(mean.transpose(2, 0, 1)) @ (root * dispersion**0.5)
        X[:, nodes, :moving] = movement.swapaxes(0, 1) + centre[nodes, :moving]
        return nodes, variance, root

    with borrowed_threads() as threaded_map:
        series = list(progress(threaded_map(project, groups), "Projecting", total=len(groups)))
        shared, centre = shared_movement(series), blocks.times(totals, H)
        X = np.tile(centre, (len(shares), 1, 1))
        done = threaded_map(denoise, range(len(groups)))
        movement = list(progress(done, "Denoising", total=len(groups)))
    return X, TrajectoryError(totals, H, len(shares), movement)


def balanced_frame(
    X: np.ndarray, shares: np.ndarray, Y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrices that take X (M, N, d) and Y to U Σ^½ and V Σ^½, as in `duase`, and Σ."""
    squares, axes = np.linalg.eigh(np.tensordot(len(X) * shares, X.mT @ X, 1))
    _, values, V = product_svd((axes * np.sqrt(np.maximum(squares, 0))).T, Y)
    values[values < 1e-7 * values[0]] = 0  # rounding error
    to_Y = np.linalg.lstsq(Y, V * signs_of_largest(V) * np.sqrt(values))[0]
    return np.linalg.pinv(to_Y).T, to_Y, values


def change_frame(X: np.ndarray, to_X: np.ndarray) -> None:
    """X @= to_X, in pieces, so that X is never copied."""
    rows = X.reshape(-1, len(to_X))
    for run in blocks.slices(*rows.shape):
        rows[run] = rows[run] @ to_X

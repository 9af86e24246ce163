"""From counts in fine bins to denoised trajectories, for both the pooled and the robust fit."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._numerics import blocks
from .._numerics.progress import progress
from .._numerics.storage import Counts
from .._numerics.svd import product_svd, signs_of_largest
from .._numerics.threads import Map, borrowed_threads
from . import _weighted as weighted
from ._denoising.sharing import denoise
from ._denoising.smoothing import Series


@dataclass(frozen=True, eq=False)
class TrajectoryError:
    """How well the denoised trajectories would be known, if the counts were Poisson.

    Attributes
    ----------
    of_mean : array (N, d, d)
        The covariance of each node's mean position.
    variance : array (M, c, N)
        The posterior variance of the c curves that make up its movement about that mean.
    root : array (N, c, d)
        What a unit of each curve adds to X.
    """

    of_mean: np.ndarray
    variance: np.ndarray
    root: np.ndarray

    def in_frame(self, to_X: np.ndarray) -> "TrajectoryError":
        return replace(self, of_mean=to_X.T @ self.of_mean @ to_X, root=self.root @ to_X)

    def of_movement(self, nodes: np.ndarray) -> np.ndarray:
        """The covariance of some nodes' movement: (M, nodes, d, d)."""
        root, variance = self.root[nodes], np.maximum(self.variance[..., nodes], 0)
        N, curves, d = root.shape
        pieces = (root[..., None] * root[..., None, :]).reshape(N, curves, d * d)
        return (variance.transpose(2, 0, 1) @ pieces).transpose(1, 0, 2).reshape(-1, N, d, d)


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
    mean = blocks.times(totals, H)
    cov_mean = weighted.poisson_covariance(partial(blocks.times, totals), H, totals.sum())
    root = _own_axes(mean[:, :moving], dispersion * cov_mean[:, :moving, :moving])
    with borrowed_threads() as threaded_map:
        series = _project(
            counts, shares, H[:, :moving], mean[:, :moving], root, dispersion, threaded_map
        )
        movement, variance = denoise(series, threaded_map)
    root = root @ np.eye(root.shape[1], H.shape[1])
    X = np.einsum("mai,iab->mib", movement, root.astype(movement.dtype), optimize=True)
    error = TrajectoryError(cov_mean, variance, root / np.sqrt(dispersion))
    return np.add(X, mean, order="C"), error


def balanced_frame(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrices that take X and Y to U Σ^½ and V Σ^½, as in `duase`, and Σ's diagonal."""
    squares, axes = np.linalg.eigh(X.T @ X)
    _, values, V = product_svd((axes * np.sqrt(np.maximum(squares, 0))).T, Y)
    values[values < 1e-7 * values[0]] = 0  # rounding error
    to_Y = np.linalg.lstsq(Y, V * signs_of_largest(V) * np.sqrt(values))[0]
    return np.linalg.pinv(to_Y).T, to_Y, values


def _project(
    counts: Counts,
    shares: np.ndarray,
    H: np.ndarray,
    mean: np.ndarray,
    root: np.ndarray,
    dispersion: float,
    threaded_map: Map,
) -> Series:
    """Each node's movement about its mean, along the rows of its `root`, and its noise.

    A row's position is a sum of h over its events, so its Poisson covariance is the sum of h hᵀ.
    """
    M, (N, d) = len(shares), mean.shape
    values, noise = np.empty((2, M, d, N), np.float32)
    shares, inverse = shares[:, None], np.linalg.inv(root)
    a, b = np.triu_indices(d)
    terms = np.c_[H, dispersion * H[:, a] * H[:, b]]

    def project_nodes(nodes: slice) -> None:
        rows = np.arange(N)[nodes, None] + N * np.arange(M)
        sums = blocks.times(counts[rows.ravel()], terms).reshape(*rows.shape, -1)
        movement = (sums[..., :d] / shares - mean[nodes, None]) @ inverse[nodes]
        variance = sums[..., d:] @ (inverse[nodes, a] * inverse[nodes, b] * (2 - (a == b))[:, None])
        values[..., nodes], noise[..., nodes] = (x.transpose(1, 2, 0) for x in (movement, variance))

    runs = blocks.slices(N, (M * terms.shape[1] + counts.size // N // 4) // 2)
    list(progress(threaded_map(project_nodes, runs), "Projecting", total=len(runs)))
    # The covariance behind `root` counts one event more than these.
    one_event = np.maximum(1 - noise.sum(axis=0, dtype=float), 1e-7).astype(np.float32)
    return Series(values, np.abs(noise, out=noise), one_event, shares[..., None].astype(np.float32))


def _own_axes(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """For each node, a square root R of its covariance Rᵀ R whose first row lies along its mean.

    A node that merely gets busier or quieter then moves on one axis, where that is easier to see.
    """
    squares, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(squares)[:, None] @ axes.mT
    along = np.linalg.solve(root, mean[..., None])
    along[:, 0] += np.copysign(np.linalg.norm(along, axis=1) + 1e-12, along[:, 0])
    return 2 * along @ (along.mT @ root) / (along.mT @ along) - root  # Householder's reflection

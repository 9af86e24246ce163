"""From counts to curves with noise of a known size: each node's movement, along axes of its own."""

from dataclasses import dataclass

import numpy as np

from ..._numerics import blocks
from ..._numerics.outer import symmetric
from ..._numerics.storage import Counts
from .. import _weighted as weighted
from .smoothing import Series

BATCH = 2**17  # values smoothed at a time: nodes of like size, with priors of their own
FEWEST_NODES = 8  # in a batch, so that its priors have something to go on
# A node with too few events along an axis would be smoothed flat there, so the axis is left out.
EVENTS_PER_AXIS = 4  # of the node's own, for each axis that it has
LEAST_INFORMATION = 1  # along the axis, in average events of the whole log


@dataclass(frozen=True, eq=False)
class Batch:
    """Nodes of like size, each with k axes along which the noise of its mean position is 1.

    Attributes
    ----------
    nodes : array (n,)
    root : array (n, k, d)
        What a unit along each axis adds to the position.
    inverse : array (n, d, k)
        From a position to its coordinates along the axes.
    """

    nodes: np.ndarray
    root: np.ndarray
    inverse: np.ndarray


def batches(totals: Counts, H: np.ndarray, M: int) -> list[Batch]:
    """The nodes that have events enough to be seen to move in M bins, and their axes.

    A position is a sum of h over the node's events, so its Poisson covariance is the sum of h hᵀ.
    Measured against that of an average event, its eigenvalues count the events along each axis.
    """
    d, events = H.shape[1], totals.sum(axis=1)
    nodes = np.flatnonzero((events >= EVENTS_PER_AXIS) & (M > 1))
    if not len(nodes):
        return []
    unit = np.linalg.cholesky(weighted.one_event(totals.sum(axis=0), H))
    whiten = np.linalg.inv(unit).T
    runs = blocks.slices(len(nodes), d * d + totals.size // len(nodes) // 4)
    sums = np.concatenate([weighted.moments(totals[nodes[run]], H) for run in runs])
    mean = sums[:, :d] @ whiten
    information, axes = np.linalg.eigh(whiten.T @ symmetric(sums[:, d:], d) @ whiten)
    informed = np.sum(information > LEAST_INFORMATION, axis=1)
    ranks = np.clip(np.minimum(informed, events[nodes] // EVENTS_PER_AXIS), 1, d).astype(int)

    def batch(chosen: np.ndarray) -> Batch:
        k = ranks[chosen].max()
        V, lengths = axes[chosen, :, -k:], np.sqrt(1 + information[chosen, None, -k:])
        # Nodes that keep every axis share a frame, which lets them borrow from one another.
        frame = V.mT if k == d else np.eye(k)[::-1]
        inverse, root = V / lengths @ frame, V * lengths @ frame
        mirror = _onto_first_axis(np.einsum("ia,iak->ik", mean[chosen], inverse))
        return Batch(nodes[chosen], mirror @ root.mT @ unit.T, whiten @ inverse @ mirror)

    order = np.lexsort((events[nodes], ranks))
    count = max(1, min(len(nodes) // FEWEST_NODES, M * ranks.sum() // BATCH))
    return [batch(chosen) for chosen in np.array_split(order, count)]


def curves(
    batch: Batch, counts: Counts, shares: np.ndarray, H: np.ndarray, dispersion: float
) -> Series:
    """Each node's movement about its mean, in standard errors of that mean, and its noise."""
    M, (n, d, k) = len(shares), batch.inverse.shape
    N, (a, b) = counts.shape[0] // M, np.triu_indices(d)
    values, noise = np.empty((2, M, k, n), np.float32)
    for run in blocks.slices(n, (M * (d + len(a)) + counts.size // N // 4) // 4):
        rows, inverse = batch.nodes[run, None] + N * np.arange(M), batch.inverse[run]
        sums = weighted.moments(counts[rows.ravel()], H).reshape(*rows.shape, -1)
        along = sums[..., :d] @ (inverse / np.sqrt(dispersion))
        movement = along / shares[:, None] - along.sum(axis=1, keepdims=True)
        variance = sums[..., d:] @ (inverse[:, a] * inverse[:, b] * (2 - (a == b))[:, None])
        values[..., run], noise[..., run] = (x.transpose(1, 2, 0) for x in (movement, variance))
    # The axes are scaled for one average event more than these.
    one_event = np.maximum(1 - noise.sum(axis=0, dtype=float), 1e-7).astype(np.float32)
    shares = shares[:, None, None].astype(np.float32)
    return Series(values, np.abs(noise, out=noise), one_event, shares)


def _onto_first_axis(mean: np.ndarray) -> np.ndarray:
    """For each mean (n, k), the Householder reflection that takes it onto the first axis.

    A node that merely gets busier or quieter then moves on one axis, where that is easier to see.
    """
    normal = mean.copy()
    normal[:, 0] += np.copysign(np.linalg.norm(mean, axis=1) + 1e-12, mean[:, 0])
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    mirror = np.eye(mean.shape[1]) - 2 * normal[:, :, None] * normal[:, None]
    return mirror * -np.sign(normal[:, :1, None])  # so that the first axis points along the mean

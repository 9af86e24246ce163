"""How alike a node's blocks are, in volume and in partners: a (B, B) matrix for each node."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, special

from ..._numerics.blocks import slices
from ..._numerics.grouping import ratio
from .pairs import Pairs

NEARLY_POISSON = 1e-3  # stands for zero, at which the negative binomial has no parameters
DECIMALS = 6  # a residual smaller than this is rounding, which must not be scaled up into a signal


def directions(positions: np.ndarray) -> np.ndarray:
    """Each node's position (N, d) at length one, in a frame where the dimensions count equally."""
    basis = linalg.orth(positions, rcond=1e-6)
    lengths = np.linalg.norm(basis, axis=1, keepdims=True)
    return ratio(basis, lengths * (lengths > 1e-6))


def by_degree(pairs: Pairs, nodes: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of nodes with about as many partners: places in `nodes`, partners and counts.

    The shapes are (n,), (n, P) and (n, P, B). Nodes with under P partners are padded with zeros.
    """
    B = pairs.counts.shape[1]
    order = np.argsort(pairs.node, kind="stable")
    degree = np.bincount(pairs.node, minlength=pairs.N)
    first = degree.cumsum() - degree
    size_class = np.ceil(np.log2(degree[nodes]))
    for size in np.unique(size_class):
        alike = np.flatnonzero(size_class == size)
        P = degree[nodes[alike]].max()
        for part in slices(len(alike), max(P, B) * B):
            batch = nodes[alike[part]]
            real = np.arange(P) < degree[batch, None]
            rows = order[(first[batch, None] + np.arange(P)) * real]
            counts = np.zeros((len(batch), P, B))
            counts[real] = pairs.counts[rows[real]].toarray()
            yield alike[part], pairs.partner[rows], counts


def partner_grams(counts: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Blocks are alike if they favour the same partners, or partners with similar positions.

    `counts` is (n, P, B) and the partners' `directions` (n, P, d). The residuals are linear in the
    counts, so a change of volume leaves their mean at zero. Each partner's are divided by their
    own noise, so that no habit or burst outvotes the other partners.
    """
    volume = counts.sum(axis=1, keepdims=True)
    total = volume.sum(axis=2, keepdims=True)
    expected = counts.sum(axis=2, keepdims=True) / total * volume
    residuals = (counts - expected).round(DECIMALS) * ratio(1, np.sqrt(volume))
    one_event = (volume > 0).sum(axis=2, keepdims=True) / total  # its square, in an average block
    residuals /= np.sqrt(np.vecdot(residuals, residuals)[..., None] + one_event)
    projected = (directions.mT @ residuals).round(DECIMALS)
    grams = _in_noise_units(residuals) + _in_noise_units(projected)
    scale = _spike_scale(np.diagonal(grams, axis1=1, axis2=2))
    return grams * scale[:, :, None] * scale[:, None, :]


def volume_grams(observed: np.ndarray, rhythm: np.ndarray) -> np.ndarray:
    """Blocks are alike if in both the node is above its usual share of the network's rhythm.

    Each count is replaced by its mid-quantile in a negative binomial law. That averages a half at
    any level of the rhythm, and is bounded, so a long silence counts for more than a spike.
    """
    expected = observed.sum(axis=1, keepdims=True) * rhythm / rhythm.sum()
    excess = (observed - expected).round(DECIMALS)
    # The variance is μ + a μ^1.5, between that of bursts (μ) and that of busy and quiet days (μ²).
    # a comes from the steps between blocks, which a change hardly widens.
    beyond_poisson = np.sum(np.diff(excess) ** 2, axis=1) / 2 - observed.sum(axis=1)
    a = beyond_poisson / np.sum(expected**1.5, axis=1)
    extra = np.maximum(a[:, None] * np.sqrt(expected), NEARLY_POISSON)
    size, chance = np.maximum(expected, NEARLY_POISSON) / extra, 1 / (1 + extra)
    below, up_to = special.betainc(size, [observed, observed + 1], chance)
    residuals = (below * (observed > 0) + up_to - 1) * excess.any(axis=1, keepdims=True)
    residuals -= residuals.mean(axis=1, keepdims=True)
    return residuals[:, :, None] * residuals[:, None, :]


def _in_noise_units(series: np.ndarray) -> np.ndarray:
    """The inner products, scaled so that the shuffled statistic has the same spread for any."""
    grams = series.mT @ series
    squares = np.einsum("nst,nst->n", grams, grams) - np.einsum("nss,nss->n", grams, grams)
    return grams * ratio(1, np.sqrt(np.maximum(squares, 0)))[:, None, None]


def _spike_scale(squares: np.ndarray) -> np.ndarray:
    """What shrinks the two most extreme blocks to the third, since a spike is no lasting change."""
    third = np.partition(squares, -3, axis=1)[:, [-3]]
    return np.sqrt(ratio(np.minimum(squares, third), squares))

"""How alike a node's blocks are, in volume and in partners: a (B, B) matrix for each node."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg, sparse, special

from ..._numerics.blocks import slices
from ..._numerics.grouping import adder, ratio
from ..._numerics.progress import progress
from ..._numerics.threads import one_thread
from .blocks import Blocks
from .pairs import Pairs

NEARLY_POISSON = 1e-3  # stands for zero, at which the negative binomial has no parameters
FAINT = 1e-3  # a floor under the noise, so that rounding is never scaled up into a signal
DECIMALS = 6  # a residual smaller than this is rounding


def directions(positions: np.ndarray) -> np.ndarray:
    """Each node's position (N, d) at length one, in a frame where the dimensions count equally."""
    with one_thread():
        basis = linalg.orth(positions, rcond=1e-6)
    lengths = np.linalg.norm(basis, axis=1, keepdims=True)
    return ratio(basis, lengths * (lengths > 1e-6))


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
    a = beyond_poisson / np.vecdot(expected, np.sqrt(expected))
    extra = np.maximum(a[:, None] * np.sqrt(expected), NEARLY_POISSON)
    size, chance = np.maximum(expected, NEARLY_POISSON) / extra, 1 / (1 + extra)
    log_powers = size * np.log(chance) + observed * np.log1p(-chance)
    exactly = np.exp(log_powers - special.betaln(size, observed + 1)) / (size + observed)
    quantiles = special.betainc(size, observed + 1, chance) - exactly / 2
    scores = (quantiles - quantiles.mean(axis=1, keepdims=True)).astype(np.float32)
    scores *= excess.any(axis=1, keepdims=True)
    return _outer(scores, scores)


def partner_grams(
    pairs: Pairs, blocks: Blocks, nodes: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """Blocks are alike if they favour the same partners, or partners with similar positions.

    The residuals are linear in the counts, so a change of volume leaves their mean at zero. Each
    partner's are divided by their own noise, so that no habit or burst outvotes the other partners.
    """
    volume, basis = blocks.add(pairs.by_node[nodes]), directions(positions).astype(np.float32)
    B, total = volume.shape[1], volume.sum(axis=1)
    grams, precision = np.empty((len(nodes), B, B), np.float32), ratio(1, volume)
    one_event = np.count_nonzero(volume, axis=1) / total  # its square, in an average block
    for batch, partners, counts in progress(_by_degree(pairs, blocks, nodes), "Comparing blocks"):
        # residual = (count − usual share × volume) / √volume, over the partner's noise
        usual_shares = counts @ np.ones(B) / total[batch, None]
        counts -= _outer(usual_shares, volume[batch])
        noise = (counts**2 @ precision[batch, :, None])[..., 0] + one_event[batch, None]
        counts *= _outer(noise**-0.5, np.sqrt(precision[batch]))
        residuals = counts.astype(np.float32)
        projected = basis.take(partners, axis=0).mT @ residuals
        both = _in_noise_units(residuals) + _in_noise_units(projected)
        scale = _spike_scale(np.diagonal(both, axis1=1, axis2=2))
        # A spike lowers every other block's residual, in step with √volume. Once it is shrunk,
        # that remainder would pass for a change whenever the volume does, so it is projected out.
        root = np.sqrt(volume[batch] / total[batch, None]).astype(np.float32)
        shrink = (np.eye(B, dtype=np.float32) - _outer(root, root)) * scale[:, None]
        grams[batch] = shrink @ both @ shrink.mT
    return grams


def _by_degree(pairs: Pairs, blocks: Blocks, nodes: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of nodes with about as many partners: places in `nodes`, partners and counts.

    The shapes are (n,), (n, P) and (n, P, B). Nodes with under P partners are padded with zeros.
    """
    B, own = len(blocks), adder(pairs.node, pairs.N).tocsr()[nodes]
    degree, block = np.diff(own.indptr), blocks.of_bin.astype(pairs.counts.indices.dtype)
    size_class = np.ceil(np.log2(np.maximum(degree, B / 4)))
    for size in np.unique(size_class):
        alike = np.flatnonzero(size_class == size)
        alike = alike[degree[alike].argsort()]
        for part in slices(len(alike), int(max(2**size, B)) * B // 2):
            batch = alike[part]
            place = np.arange(degree[batch[-1]])
            real = place < degree[batch, None]
            rows = own.indices[(own.indptr[batch, None] + place) * real]
            filled = pairs.counts[rows[real]]
            starts = filled.indptr[np.append(0, real.cumsum())]  # with empty rows as the padding
            parts: Any = filled.data, block.take(filled.indices), starts
            counts = sparse.csr_array(parts, (real.size, B)).toarray()  # adds up a block's bins
            yield batch, pairs.partner[rows], counts.reshape(*real.shape, B)


def _outer(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The outer product of each row with the same row of the other."""
    return np.einsum("ns,nt->nst", left, right)


def _in_noise_units(series: np.ndarray) -> np.ndarray:
    """The inner products, scaled so that the shuffled statistic has the same spread for any."""
    grams = series.mT @ series.copy()  # NumPy's routine for Aᵀ A is slower on small matrices
    entries, diagonal = grams.reshape(len(grams), -1), np.diagonal(grams, axis1=1, axis2=2)
    squares = np.vecdot(entries, entries) - (1 - FAINT) * np.vecdot(diagonal, diagonal)
    grams /= np.sqrt(squares + FAINT**2)[:, None, None]
    return grams


def _spike_scale(squares: np.ndarray) -> np.ndarray:
    """What shrinks the two most extreme blocks to the third, since a spike is no lasting change."""
    third = np.sort(squares, axis=1)[:, -3, None]
    return np.sqrt(ratio(np.minimum(squares, third), squares))

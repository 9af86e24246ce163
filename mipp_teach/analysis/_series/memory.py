"""Take a rhythm and the bursts' memory out of a series, so that what is left may be shuffled."""

import numpy as np
from scipy import fft, linalg, optimize

from ..._numerics.grouping import ratio

LONGEST_MEMORY = 1 / 8  # of the window: whatever fades more slowly counts as a change
# The memory is an estimate, and differs between nodes, so more is removed than was found. With no
# margin, simulations with long bursts had up to 13% of p-values under 0.05.
MARGIN = 1.4


def whitener(grams: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Q (B, r) such that a steady series of B blocks, times Q, has r uncorrelated values.

    `grams` (nodes, B, B) is a sample of the series' inner products, from which the memory is
    learnt. Each slot's mean is removed, at the cost of one value. Of all such Q this is the
    nearest to the identity (Theil's BLUS residuals), so each value still belongs to its block.
    With no rhythm and no memory, Q is the identity.
    """
    in_slot = np.eye(slot.max() + 1)[slot]
    values, vectors = np.linalg.eigh(_correlations(grams, in_slot))
    whiten = vectors / values ** (MARGIN / 2) @ vectors.T
    if in_slot.shape[1] == 1:  # shuffling leaves a single mean as it is
        return whiten
    spent = [blocks[len(blocks) // 2] for blocks in map(np.flatnonzero, in_slot.T)]
    basis = linalg.null_space((whiten @ in_slot).T)
    return whiten @ basis @ linalg.polar(np.delete(basis, spent, axis=0).T)[0]


def _correlations(grams: np.ndarray, in_slot: np.ndarray) -> np.ndarray:
    """The correlations between the blocks of a steady node, (B, B).

    The nodes' mean spectrum is fitted as white noise, plus bursts that fade at several speeds,
    plus a random walk. A median would miss a minority with long bursts. The walk has the spectrum
    of a step. It is there so that real changes are not taken for memory, and is then left out.
    """
    B = len(in_slot)
    cosines = fft.dct(np.eye(B), norm="ortho")
    cosines -= in_slot @ np.linalg.pinv(in_slot) @ cosines
    cosines = cosines[:, (cosines**2).sum(axis=0) > 0.5]  # drop the rhythm's own frequencies

    def spectrum(matrices: np.ndarray) -> np.ndarray:
        return (matrices @ cosines * cosines).sum(axis=-2)

    grams = grams.reshape(len(grams), B * B)
    variance = grams @ (cosines @ cosines.T).ravel().astype(grams.dtype)
    weights = ratio(is_more_than_rounding(variance, grams[:, :: B + 1].sum(axis=1)), variance)
    if not weights.any():
        return np.eye(B)
    found = spectrum((weights @ grams).reshape(B, B))
    found = found / found.mean() + 1e-3  # the misfit is relative, and exact counts can have zeros
    lag = linalg.toeplitz(np.arange(B))
    bursts = _burst_correlations(lag, np.geomspace(0.3, LONGEST_MEMORY * B, 6)[:, None, None])
    parts = np.array([np.eye(B), *bursts, -lag])  # the last is the walk
    sizes = optimize.nnls((spectrum(parts) / found).T, np.ones(len(found)))[0][:-1]
    sizes[0] += 1e-9  # white noise, if the walk took everything
    return np.tensordot(sizes / sizes.sum(), parts[:-1], 1)


def is_more_than_rounding(variance: np.ndarray, with_rhythm: np.ndarray) -> np.ndarray:
    """Whether anything is left of a series without its rhythm. A timetable leaves nothing."""
    return variance > 1e-3 * with_rhythm + 1e-6


def _burst_correlations(lag: np.ndarray, fading: np.ndarray) -> np.ndarray:
    """The correlations between sums over blocks, where that at a distance t is exp(−t / fading)."""
    phi = np.exp(-1 / fading)
    neighbours = fading * (1 - phi) ** 2 / (2 - 2 * fading * (1 - phi))
    return np.where(lag == 0, 1, neighbours * phi ** (lag - 1.0))

"""Take a rhythm and the bursts' memory out of a series, so that what is left may be shuffled."""

import numpy as np
from scipy import fft, linalg, optimize

LONGEST_MEMORY = 1 / 8  # of the window: whatever fades more slowly counts as a change
# The memory is an estimate, and differs between nodes, so a quarter more is removed than was found.
# Without that, simulations with long bursts had up to 13% of p-values under 0.05.
MARGIN = 1.25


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

    The median node's spectrum is fitted as white noise, plus bursts that fade exponentially,
    plus a random walk. The walk has the spectrum of a step. It is there so that real
    changes are not taken for memory, and is left out of the result.
    """
    B = len(in_slot)
    cosines = fft.dct(np.eye(B), norm="ortho")
    cosines -= in_slot @ np.linalg.pinv(in_slot) @ cosines
    cosines = cosines[:, (cosines**2).sum(axis=0) > 0.5]  # drop the rhythm's own frequencies

    def spectrum(matrices: np.ndarray) -> np.ndarray:
        return (matrices @ cosines * cosines).sum(axis=-2)

    spectra = spectrum(grams)
    spectra = spectra[spectra.sum(axis=1) > 0]
    if len(spectra) == 0:
        return np.eye(B)
    # A little is added because the misfit is relative, and exact counts can have zeros here.
    found = np.median(spectra / spectra.mean(axis=1, keepdims=True), axis=0) + 1e-3
    lag = linalg.toeplitz(np.arange(B))
    fits = []
    for fading in np.geomspace(0.3, LONGEST_MEMORY * B, 6):
        burst = _burst_correlations(lag, fading)
        parts = spectrum(np.array([np.eye(B), burst, -lag]))
        (white, bursts, _), misfit = optimize.nnls((parts / found).T, np.ones(len(found)))
        fits.append((misfit, bursts / max(white + bursts, 1e-9), burst))
    _, share, burst = min(fits, key=lambda fit: fit[0])
    return (1 - share) * np.eye(B) + share * burst


def _burst_correlations(lag: np.ndarray, fading: float) -> np.ndarray:
    """The correlations between sums over blocks, where that at a distance t is exp(−t / fading)."""
    phi = np.exp(-1 / fading)
    neighbours = fading * (1 - phi) ** 2 / (2 - 2 * fading * (1 - phi))
    return np.where(lag == 0, 1, neighbours * phi ** (lag - 1.0))

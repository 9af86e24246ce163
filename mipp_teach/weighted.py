"""Weighted least squares on the unfolded counts, with no dense copy of them."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from .histograms import Histogram
from .storage import Counts

SLAB = 2**17  # entries of a dense matrix turned into floats at a time: they stay in the cache


def weights(totals: np.ndarray) -> np.ndarray:
    """One over each total, which is its Poisson variance. The smallest are not trusted fully."""
    totals = np.maximum(totals, 0)
    return 1 / (totals + 0.1 * totals.mean())


def orthonormal(A: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A basis B of the columns of A with Bᵀ diag(weight) B = I. It is narrower if A lacks rank."""
    squares, turn = np.linalg.eigh(A.T @ (A * weight[:, None]))
    keep = squares > 1e-12 * squares[-1]
    return A @ (turn[:, keep] / np.sqrt(squares[keep]))[:, ::-1]


def outer_squares(A: np.ndarray) -> np.ndarray:
    """Each row's outer product with itself, flattened: from (rows, d) to (rows, d²)."""
    return (A[:, :, None] * A[:, None, :]).reshape(len(A), -1)


def times(counts: Counts, right: np.ndarray) -> np.ndarray:
    """counts @ right."""
    if sparse.issparse(counts):
        return counts @ right
    return np.concatenate([slab @ right for _, slab in _slabs(counts)])


def transposed_times(counts: Counts, left: np.ndarray) -> np.ndarray:
    """countsᵀ @ left."""
    if sparse.issparse(counts):
        return counts.T @ left
    return np.transpose(sum(left[rows].T @ slab for rows, slab in _slabs(counts)))


def _slabs(counts: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    height = max(8, SLAB // counts.shape[1])
    for top in range(0, len(counts), height):
        yield slice(top, top + height), counts[top : top + height].astype(float)


def dispersion(hist: Histogram, Y: np.ndarray, weight: np.ndarray) -> float:
    """The counts' variance over their Poisson variance, or 1 if that is more.

    We subtract bins half a window apart, so that a lasting misfit cancels, and measure what lies
    outside the span of Y, which `orthonormal` has prepared. A large matrix is sampled by rows.
    """
    apart = hist.M // 2 * hist.N
    rows = np.random.default_rng(0).permutation(apart)[: 1 + apart * 2**19 // hist.counts.size]
    early, late = (hist.counts[chosen].astype(float) for chosen in (rows, rows + apart))
    ratio = hist.row_scale[rows] / hist.row_scale[rows + apart]
    change = sparse.diags_array(np.sqrt(ratio)) @ early - sparse.diags_array(ratio**-0.5) @ late
    H = Y * weight[:, None]
    outside = weight - np.sum(H**2, axis=1)
    seen = np.sum((change * change) @ weight) - np.sum((change @ H) ** 2)
    expected = ratio @ (early @ outside) + (late @ outside) @ (1 / ratio)
    return float(max(1, seen / (expected + weight.min())))

"""Weighted least squares on the unfolded counts, with no dense copy of them."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from .._numerics.corrections.cell_sums import symmetric
from .._numerics.storage import Counts
from ..histograms import Histogram

SLAB = 2**17  # entries of a dense matrix turned into floats at a time: they stay in the cache


def weights(totals: np.ndarray) -> np.ndarray:
    """One over each total, its Poisson variance, padded so that the smallest do not take over."""
    totals = np.maximum(totals, 0)
    return 1 / (totals + 0.1 * totals.mean() + 1)


def times(counts: Counts, right: np.ndarray) -> np.ndarray:
    """counts @ right, for the unfolded counts or their transpose."""
    if sparse.issparse(counts):
        return counts @ right
    if counts.flags.f_contiguous:  # a transpose: read it in the order in which it is stored
        return np.transpose(sum(right[rows].T @ slab for rows, slab in _slabs(counts.T)))
    return np.concatenate([slab @ right for _, slab in _slabs(counts)])


def _slabs(counts: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    height = max(8, SLAB // counts.shape[1])
    for top in range(0, len(counts), height):
        yield slice(top, top + height), counts[top : top + height].astype(float)


def poisson_covariance(counts: Counts, H: np.ndarray, events: int) -> np.ndarray:
    """The covariance of each row of counts @ H, which is Σ h hᵀ over its events: (rows, d, d).

    Each row gains one average event, since no event does not mean no doubt.
    """
    d = H.shape[1]
    total = symmetric(np.hstack([times(counts, H[:, [k]] * H[:, k:]) for k in range(d)]), d)
    one_event = total.sum(axis=0) / events
    return total + one_event + 1e-9 * one_event.trace() * np.eye(d)


def dispersion(hist: Histogram, Y: np.ndarray, weight: np.ndarray) -> float:
    """The counts' variance over their Poisson variance, or 1 if that is more.

    We subtract bins half a window apart, so that a lasting misfit cancels, and measure what lies
    outside the span of Y, where Yᵀ diag(weight) Y = I. A large matrix is sampled by rows.
    """
    if hist.M == 1:
        return 1.0
    apart = hist.M // 2 * hist.N
    rows = np.random.default_rng(0).permutation(apart)[: 1 + apart * 2**17 // hist.counts.size]
    early, late = (hist.counts[chosen].astype(float) for chosen in (rows, rows + apart))
    ratio = hist.row_scale[rows] / hist.row_scale[rows + apart]
    change = sparse.diags_array(np.sqrt(ratio)) @ early - sparse.diags_array(ratio**-0.5) @ late
    H = Y * weight[:, None]
    outside = weight - np.sum(H**2, axis=1)
    expected = ratio * (early @ outside) + (late @ outside) / ratio
    excess = (change * change) @ weight - np.sum((change @ H) ** 2, axis=1) - expected
    surely = excess.sum() - 2 * excess.std() * np.sqrt(len(rows))  # less two standard errors
    return float(1 + max(surely, 0) / (expected.sum() + weight.min()))

"""The windows of the Haar wavelet transform, and sums over their halves."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

SHIFTS = 4  # of the grid of windows. More cost more, and gain next to nothing
RUN = 16  # bins that `running_totals` adds up by one matrix product


@dataclass(frozen=True, eq=False)
class Windows:
    """W windows on M bins, each with an early and a late half.

    A sum over bins is a difference of running totals, so each matrix has three entries a window.

    Attributes
    ----------
    level : array (W,)
        A half has 2^level bins, unless it is cut short at an end.
    worth : array (levels,)
        What a window counts for, in windows that do not overlap.
    early, late : arrays (W, 1, 1)
        Each half's share of the time.
    total, step : sparse (W, M + 1)
        From running totals to the window's total, and to its early rate less its late one.
    to_mean, to_variance : sparse (M + 1, W)
        From steps, or their variances, to the change that they make at each edge of a bin.
    """

    level: np.ndarray
    worth: np.ndarray
    early: np.ndarray
    late: np.ndarray
    total: sparse.csr_array
    step: sparse.csr_array
    to_mean: sparse.csc_array
    to_variance: sparse.csc_array


def haar(shares: np.ndarray, lowest: int, stop: float = np.inf) -> Windows:
    """The windows of all the shifts, at the levels from `lowest` up to, not including, `stop`.

    Under one shift, each inner edge is the middle of one window, whose halves are as long as the
    largest power of two that divides the shifted edge.
    """
    return _haar(shares.astype(float).tobytes(), lowest, stop)


@lru_cache(maxsize=4)  # every batch of a fit asks for the same
def _haar(shares: bytes, lowest: int, stop: float) -> Windows:
    edges = np.r_[0, np.frombuffer(shares).cumsum()]
    M = len(edges) - 1
    shift = np.arange(SHIFTS) + SHIFTS * np.random.default_rng(0).integers(2**30, size=SHIFTS)
    middle = np.arange(1, M)
    shifted = middle + shift[:, None]
    level = np.minimum(np.log2(shifted & -shifted).astype(int), (M - 1).bit_length())
    wanted = (lowest <= level) & (level < stop)
    windows, uses = np.unique((level * M + middle)[wanted], return_counts=True)
    (level, middle), weight = np.divmod(windows, M), uses / SHIFTS
    cuts = np.clip(middle + np.outer([-1, 0, 1], 2**level), 0, M)

    def halves(early: np.ndarray, late: np.ndarray) -> sparse.csr_array:
        """`early` × the sum of a window's early bins + `late` × that of its late ones."""
        entries = np.column_stack([-early, early - late, late]).astype(np.float32)
        parts = entries.ravel(), cuts.T.ravel(), 3 * np.arange(len(entries) + 1)
        return sparse.csr_array(parts, (len(entries), M + 1))

    early, late = np.diff(edges[cuts], axis=0)
    up, down = late / (early + late), -early / (early + late)  # what each half takes of a step
    return Windows(
        level,
        np.bincount(level, weight) / np.maximum(np.bincount(level), 1),
        early.astype(np.float32)[:, None, None],
        late.astype(np.float32)[:, None, None],
        total=halves(np.ones_like(up), np.ones_like(up)),
        step=halves(1 / early, -1 / late),
        to_mean=halves(-weight * up, -weight * down).T,
        to_variance=halves(-weight * up**2, -weight * down**2).T,
    )


def apply(matrix: sparse.sparray, curves: np.ndarray) -> np.ndarray:
    """One of a `Windows`' matrices, times each of the curves (·, d, N)."""
    _, d, N = curves.shape
    return (matrix @ curves.reshape(-1, d * N)).reshape(-1, d, N)


def running_totals(curves: np.ndarray) -> np.ndarray:
    """Zero, and then the cumulative sums down the first axis: thrice as quick as `cumsum`."""
    M, d, N = curves.shape
    padded = np.zeros((RUN * (M // RUN + 1), d, N), curves.dtype)
    padded[1 : M + 1] = curves
    totals = np.tri(RUN, dtype=curves.dtype) @ padded.reshape(-1, RUN, d * N)
    totals[1:] += totals[:-1, -1:].cumsum(axis=0)
    return totals.reshape(-1, d, N)[: M + 1]

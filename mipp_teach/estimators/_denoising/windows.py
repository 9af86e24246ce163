"""The windows of the Haar wavelet transform, and sums over their halves."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

SHIFTS = 4  # of the grid of windows. More cost more, and gain next to nothing


@dataclass(frozen=True, eq=False)
class Windows:
    """W windows on M bins, each with an early and a late half.

    Attributes
    ----------
    cuts : array (3, W)
        Each window's start, middle and end.
    level : array (W,)
        A half has 2^level bins, unless it is cut short at an end.
    weight : array (W,)
        The share of the shifts that use the window.
    """

    cuts: np.ndarray
    level: np.ndarray
    weight: np.ndarray
    M: int

    def gather(self, early: Any, late: Any, totals: np.ndarray) -> np.ndarray:
        """`early` × the sum of a window's early bins + `late` × that of its late ones.

        `totals` (M + 1, d, N) are the running totals of the bins. The result is (W, d, N).
        """
        sums = self._differences(early, late) @ totals.reshape(self.M + 1, -1)
        return sums.reshape(-1, *totals.shape[1:])

    def scatter(self, early: Any, late: Any, values: np.ndarray) -> np.ndarray:
        """Each window adds its value to its halves. Return the change at each edge, to add up."""
        _, d, N = values.shape
        return (self._differences(-early, -late).T @ values.reshape(-1, d * N)).reshape(-1, d, N)

    def _differences(self, early: Any, late: Any) -> sparse.csr_array:
        """A sum over bins is a difference of running totals, so a window needs only three."""
        entries = np.empty(self.cuts.T.shape, np.float32)
        entries[:, 0], entries[:, 1], entries[:, 2] = map(np.ravel, (-early, early - late, late))
        parts = entries.ravel(), self.cuts.T.ravel(), 3 * np.arange(len(entries) + 1)
        return sparse.csr_array(parts, (len(entries), self.M + 1))


@lru_cache(maxsize=4)
def haar(M: int, lowest: int, stop: float = np.inf) -> Windows:
    """The windows of all the shifts, at the levels from `lowest` up to, not including, `stop`.

    Under one shift, each inner edge is the middle of one window, whose halves are as long as the
    largest power of two that divides the shifted edge.
    """
    shift = np.arange(SHIFTS) + SHIFTS * np.random.default_rng(0).integers(2**30, size=SHIFTS)
    middle = np.arange(1, M)
    shifted = middle + shift[:, None]
    level = np.minimum(np.log2(shifted & -shifted).astype(int), (M - 1).bit_length())
    wanted = (lowest <= level) & (level < stop)
    windows, uses = np.unique((level * M + middle)[wanted], return_counts=True)
    level, middle = np.divmod(windows, M)
    cuts = np.clip(middle + np.outer([-1, 0, 1], 2**level), 0, M)
    return Windows(cuts, level, uses / SHIFTS, M)

"""Sums by group, and the shares that are made from them."""

from typing import Any

import numpy as np
from scipy import sparse


def adder(groups: np.ndarray, size: int, weights: np.ndarray | None = None) -> Any:
    """The sparse matrix (size, rows) that adds up rows by group. Rows in group −1 are left out."""
    kept = groups >= 0
    starts = np.zeros(len(groups) + 1, sparse.get_index_dtype(maxval=max(size, len(groups))))
    np.cumsum(kept, out=starts[1:])
    values = np.ones(starts[-1]) if weights is None else weights[kept]
    parts: Any = values, groups[kept].astype(starts.dtype, copy=False), starts
    return sparse.csc_array(parts, (size, len(groups)))


def ratio(top: Any, bottom: Any) -> np.ndarray:
    """top / bottom, and zero where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)

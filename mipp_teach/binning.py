"""Where the bins begin and end, and which bin holds a time.

Numeric times use the paper's bins, closed on the right; the first also holds the window's start.
Calendar times use bins closed on the left, so that midnight belongs to the day it starts.
"""

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from . import arguments

Edges = Any  # a float array or a DatetimeIndex, of length M + 1


def bin_edges(times: Any, M: int | None, width: Any, window: tuple[Any, Any] | None) -> Edges:
    """Cut the window into M equal bins, or into bins of one width."""
    if (M is None) == (width is None):
        raise ValueError(f"Give exactly one of M and width; got M={M!r} and width={width!r}.")
    start, end = window or (times.min(), times.max())
    calendar = isinstance(times, pd.DatetimeIndex)
    if calendar:
        start, end = pd.Timestamp(start), pd.Timestamp(end)
    if width is not None:
        if window is None:
            start, end = start.floor(width), end.floor(width) + pd.Timedelta(width)
        return pd.date_range(start, end, freq=width)
    M = arguments.integer("M", M)
    if not start < end:
        raise ValueError(f"window must start before it ends; got {start} to {end}.")
    if calendar:
        return pd.DatetimeIndex([start + (end - start) * m / M for m in range(M + 1)])
    # In exact fractions, so that a time typed as 0.3 is on the edge 3/10 and not beside it.
    first, last = Fraction(str(start)), Fraction(str(end))
    return np.array([float(first + (last - first) * m / M) for m in range(M + 1)])


def bin_of(times: Any, edges: Edges, *, closed_end: bool = True) -> np.ndarray:
    """The bin of each time, or -1 outside. `closed_end` lets calendar bins hold their end."""
    M = len(edges) - 1
    if isinstance(edges, pd.DatetimeIndex):
        times = pd.DatetimeIndex(times)
        bins = edges.searchsorted(times, side="right") - 1
        if closed_end:
            bins[times == edges[-1]] = M - 1
    else:
        times = np.asarray(times, dtype=float)
        bins = np.searchsorted(edges, times, side="left") - 1
        bins[times == edges[0]] = 0
    bins[bins == M] = -1
    return bins


def shares(edges: Edges) -> np.ndarray:
    """Each bin's share of the window: exactly 1 / M, unless the bins are of unequal length."""
    widths = np.asarray((edges[1:] - edges[:-1]) / (edges[-1] - edges[0]), dtype=float)
    return np.full(len(widths), 1 / len(widths)) if np.ptp(widths) < 1e-6 * widths[0] else widths

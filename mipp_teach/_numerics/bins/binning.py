"""Which bin holds a time.

Numeric times use the paper's bins, closed on the right; the first also holds the window's start.
Calendar times use bins closed on the left, so that midnight belongs to the day it starts.
"""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..blocks import slices
from .clocks import on_same_clock

Edges = Any  # a float array or a DatetimeIndex, of length M + 1
QUICK_LOOK = 1000  # times in no order nearly always show it among the first so many
WORKING_ARRAYS = 4  # numbers held for each time while it is binned
MOST_DRIFT = 0.4  # of a bin. Under a half, arithmetic still finds the right bin or the next.
FLOAT_PRECISION = 1e-13  # bins narrower than this share of the times are lost in rounding
SAME_LENGTH = 1e-6  # bins whose lengths differ by a smaller share differ only by rounding


def read_window(window: Any, times: Any) -> Edges:
    """A window as the two edges of one bin, on the same clock as the times."""
    calendar = isinstance(times, pd.DatetimeIndex)
    kind = "dates, such as '2024-01-31'" if calendar else "numbers"
    rule = f"window must be a pair (start, end) of {kind}, as the times are; got {window!r}."
    try:
        start, end = window
        if any(isinstance(t, Real) == calendar for t in window):
            raise TypeError
        span = on_same_clock([start, end], times) if calendar else np.array([start, end], float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{rule} {error}".strip()) from None
    if not span[0] < span[1] or not (calendar or np.isfinite(span).all()):
        raise ValueError(f"window must be finite and start before it ends; got {start} to {end}.")
    return span


def shares(edges: Edges) -> np.ndarray:
    """Each bin's share of the window: exactly 1 / M, unless the bins are of unequal length."""
    lengths = np.asarray((edges[1:] - edges[:-1]) / (edges[-1] - edges[0]), dtype=float)
    equal = np.ptp(lengths) < SAME_LENGTH * lengths[0]
    return np.full(len(lengths), 1 / len(lengths)) if equal else lengths


def bin_of(times: Any, edges: Edges, *, closed_end: bool = True) -> np.ndarray:
    """The bin of each time, or -1 outside. `closed_end` lets calendar bins hold their end."""
    if isinstance(edges, pd.DatetimeIndex):
        times = on_same_clock(times, edges)
        values = times.asi8
        starts = edges.as_unit(times.unit)  # rounds down, so step up where it did
        starts = starts.asi8 + (starts < edges)
        starts[-1] += closed_end and edges[-1] == edges[-1].as_unit(times.unit)
    else:
        values = np.asarray(times, dtype=float)
        starts = np.append(edges[0], np.nextafter(edges[1:], np.inf))
    return _search(values, starts)


def _search(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each value the m with starts[m] <= value < starts[m + 1], or else -1.

    A binary search for each value always works, but the other three ways are far quicker.
    """
    M = len(starts) - 1
    if _ascending(values[:QUICK_LOOK]) and _ascending(values):
        runs = np.diff(values.searchsorted(starts), prepend=0, append=len(values))
        return np.r_[-1, :M, -1].astype(np.int32).repeat(runs)
    origin = float(starts[0])
    width = (float(starts[-1]) - origin) / M
    drift = np.abs(starts - origin - width * np.arange(M + 1)).max()
    if values.dtype.kind == "i" and not np.ptp(np.diff(starts)):
        bins = _by_division(values, starts)
    elif drift < MOST_DRIFT * width and width >= FLOAT_PRECISION * abs(origin):
        bins = _by_nearest_edge(values, starts, width)
    else:
        bins = starts.searchsorted(values, side="right").astype(np.int32) - 1
    bins[bins == M] = -1
    return bins


def _ascending(values: np.ndarray) -> bool:
    return bool((values[:-1] <= values[1:]).all())


def _by_division(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Bins from -1 to M, for integers in exactly equal bins."""
    bins = np.empty(len(values), np.int32)
    for part in slices(len(values), WORKING_ARRAYS):
        elapsed = values[part].clip(starts[0] - 1, starts[-1]) - starts[0]
        np.floor_divide(elapsed, starts[1] - starts[0], out=bins[part], casting="unsafe")
    return bins


def _by_nearest_edge(values: np.ndarray, starts: np.ndarray, width: float) -> np.ndarray:
    """Bins from -1 to M, if they are nearly equal: find the nearest edge, and then which side."""
    bins, M = np.empty(len(values), np.int32), len(starts) - 1
    for part in slices(len(values), WORKING_ARRAYS):
        place = values[part] - (float(starts[0]) - width / 2)
        place *= 1 / width
        edge = np.fmin(np.fmax(place, 0, out=place), M, out=place).astype(np.intp)
        before = ~(values[part] >= starts.take(edge))  # so that NaN falls before the first edge
        np.subtract(edge, before, out=bins[part])
    return bins

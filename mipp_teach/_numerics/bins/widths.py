"""Edges for bins of a given width, on the calendar or on the number line."""

import math
import re
from contextlib import suppress
from datetime import timedelta
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .. import arguments

MAX_BINS = 100_000
HOUR, DAY, WEEK = pd.Timedelta(hours=1), pd.Timedelta(days=1), pd.Timedelta(days=7)
MONTHS = {r"m[se]?|mo|months?": 1, r"q[se]?|quarters?": 3, r"y[se]?|years?": 12}


def exact(number: Any) -> Fraction:
    """A number as it was typed, so that a time of 0.3 is on the edge 3/10 and not beside it."""
    return Fraction(str(float(number)))


def numeric_edges(start: float, end: float, width: Any, *, grow: bool, step: float) -> np.ndarray:
    """Steps of `width` from the start. With `grow`, multiples of it that cover start to end.

    `step` is the gap between coarse stamps, or 0.
    """
    if not isinstance(width, Real):
        raise ValueError(
            f"width must be a number, as the times are; got {width!r}. "
            "Read Unix times with unit='s', and a spreadsheet's serial dates with unit='excel'."
        )
    first, last, size = exact(start), exact(end), exact(arguments.positive("width", width))
    if grow:
        first = math.floor(first / size) * size
        if first == exact(start):
            first -= min(exact(step), size)  # or the first bin would hold an extra stamp
    M = _at_most(max(math.ceil((last - first) / size), 1), width)
    edges = np.array([float(first + size * m) for m in range(M + 1)])
    return edges if grow else np.append(edges[edges < end], end)


def calendar_edges(start: Any, end: Any, width: Any, *, grow: bool) -> pd.DatetimeIndex:
    """Steps of `width` on the local clock. With `grow`, in whole units that cover start to end."""
    size, unit = _read_width(width)
    zone = start.tz
    first, last = start.tz_localize(None), end.tz_localize(None)
    if grow:
        first, last = _whole_units(first, last, unit)
    if isinstance(size, int):
        M = _at_most(((last.year - first.year) * 12 + last.month - first.month) // size + 1, width)
        clock = pd.DatetimeIndex([first + pd.DateOffset(months=m * size) for m in range(M + 1)])
    elif zone is not None and size <= HOUR:
        # Short bins follow elapsed time, so the hour that comes twice is counted twice.
        if grow:
            start -= start.tz_localize(None) - first
            end = start + ((end - start) // size + 1) * size
        edges = _steps(start, end, size, width)
        return edges[edges < end].append(pd.DatetimeIndex([end]))
    else:
        clock = _steps(first, last, size, width)
    if clock[-1] != last:
        clock = clock[clock < last].append(pd.DatetimeIndex([last]))
    if zone is None:
        return clock
    edges = on_clock(clock, zone)
    # Keep the ends as given, which the clock alone cannot tell in an hour that comes twice.
    start, end = (edges[0], max(edges[-1], end + pd.Timedelta(1, "us"))) if grow else (start, end)
    return edges[(edges > start) & (edges < end)].insert(0, start).append(pd.DatetimeIndex([end]))


def on_clock(clock: pd.DatetimeIndex, zone: Any) -> pd.DatetimeIndex:
    """The first moment at which a zone's clock shows each time, or has passed it."""
    return clock.tz_localize(zone, np.ones(len(clock), bool), "shift_forward").unique()


def _steps(start: Any, end: Any, size: pd.Timedelta, width: Any) -> pd.DatetimeIndex:
    M = _at_most(math.ceil((end - start) / size), width)
    return start + pd.TimedeltaIndex(np.arange(M + 1) * size.to_timedelta64())


def _whole_units(first: Any, last: Any, unit: Any) -> tuple[Any, Any]:
    """The start of the unit that holds `first`, and the end of the one that holds `last`."""
    if isinstance(unit, int):
        months = [(t.year * 12 + t.month - 1) // unit * unit for t in (first, last)]
        first, last = (pd.Timestamp(m // 12, m % 12 + 1, 1) for m in months)
        return first, last + pd.DateOffset(months=unit)
    origin = first.normalize() - DAY * (first.weekday() if unit == WEEK else 0)
    return origin + (first - origin) // unit * unit, origin + ((last - origin) // unit + 1) * unit


def _read_width(width: Any) -> tuple[Any, Any]:
    """A width and its calendar unit, as Timedeltas or as numbers of months."""
    size = pd.NaT
    text = width.freqstr if isinstance(width, pd.offsets.BaseOffset) else width
    if isinstance(text, str) and (parts := re.fullmatch(r"\s*(\d*)\s*(.+?)\s*", text)):
        number, name = int(parts[1] or 1), parts[2]
        if name == "m":
            raise ValueError(f"width must say 'min' for minutes or 'M' for months; got {width!r}.")
        for pattern, months in MONTHS.items():
            if number and name != "ms" and re.fullmatch(pattern, name.lower()):
                return number * months, months
        if number and re.fullmatch("w|weeks?", name.lower()):
            return number * WEEK, WEEK
        if re.search("[a-zA-Z:]", name):
            with suppress(ValueError):
                size = pd.Timedelta(re.sub(r"(?<=\d)d\b", "D", f"{number}{name}".lower()))
    elif isinstance(width, timedelta | np.timedelta64):
        size = pd.Timedelta(width)
    if not size > pd.Timedelta(0):
        raise ValueError(
            "width must be a length of time above 0, such as '15min', '6h', '1D', '1W' or '1M'; "
            f"got {width!r}."
        )
    return size, DAY if size % DAY == pd.Timedelta(0) else size


def _at_most(M: int, width: Any) -> int:
    if M > MAX_BINS:
        raise ValueError(
            f"width must give at most {MAX_BINS:,} bins; got {width!r}, which gives {M:,}. "
            "If a stray time has stretched the window, give window=."
        )
    return M

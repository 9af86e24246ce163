"""The arithmetic of edges: M equal bins, or bins of one width, in numbers or on the calendar."""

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
from .binning import Edges
from .clocks import on_clock

MAX_BINS = 100_000  # eleven years of hours; more is nearly always a slip in the width
ROUNDING = 1e-6  # of a width: a remainder this short, as three of 1 / 3 leave, is no bin
HOUR, DAY, WEEK = pd.Timedelta(hours=1), pd.Timedelta(days=1), pd.Timedelta(days=7)
# The ways to write a unit that is a whole number of months, and that number.
MONTHS = {r"m[se]?|mo|months?": 1, r"q[se]?|quarters?": 3, r"y[se]?|years?": 12}


def equal_edges(span: Edges, M: int) -> Edges:
    """M equal bins from span[0] to span[1], in exact arithmetic."""
    if not span[0] < span[1]:
        raise ValueError(
            f"With M, the events must span some time; got all at {span[0]}. Give window= or width=."
        )
    if isinstance(span, pd.DatetimeIndex):
        span = span.as_unit("ns" if span.unit == "ns" else "us")
        length = int(span.asi8[1]) - int(span.asi8[0])
        rounded_up = [-(-length * m // M) for m in range(M + 1)]
        edges = span[0] + pd.TimedeltaIndex(np.array(rounded_up, f"timedelta64[{span.unit}]"))
    else:
        first, last = map(_exact, span)
        edges = np.array([float(first + (last - first) * m / M) for m in range(M + 1)])
    if not (edges[1:] > edges[:-1]).all():
        raise ValueError(f"M must leave the bins wider than the times' precision; got {M}.")
    return edges


def edges_by_width(span: Edges, width: Any, *, grow: bool, step: Any = 0) -> Edges:
    """Steps of `width` across the span. With `grow`, the span first grows to whole units.

    `step` is the gap between coarse stamps, if the stamp at an end needs room for all of it.
    """
    if not isinstance(span, pd.DatetimeIndex):
        return _numeric_edges(span[0], span[1], width, grow=grow, step=step)
    start, end = span
    if isinstance(step, pd.Timedelta) and step.days > 1:
        end = on_clock(span.tz_localize(None) + (step.days - 1) * DAY, span.tz)[1]
    return _calendar_edges(start, end, width, grow=grow)


def _exact(number: Any) -> Fraction:
    """A number as it was typed, so that a time of 0.3 is on the edge 3/10 and not beside it."""
    return Fraction(str(float(number)))


def _numeric_edges(start: float, end: float, width: Any, *, grow: bool, step: float) -> np.ndarray:
    """Steps of `width` from the start. With `grow`, multiples of it that cover start to end."""
    if not isinstance(width, Real):
        raise ValueError(
            f"width must be a number, as the times are; got {width!r}. "
            "Read Unix times with unit='s', and a spreadsheet's serial dates with unit='excel'."
        )
    first, last, size = _exact(start), _exact(end), _exact(arguments.positive("width", width))
    if grow:
        first = math.floor(first / size) * size
        if first == _exact(start):
            first -= min(_exact(step), size)  # or the first bin would hold an extra stamp
    M = _at_most(max(math.ceil((last - first) / size), 1), width)
    edges = np.array([float(first + size * m) for m in range(M + 1)])
    inner = edges[1:][edges[1:] < end - ROUNDING * float(size)]
    return edges if grow else np.r_[start, inner, end]


def _calendar_edges(start: Any, end: Any, width: Any, *, grow: bool) -> pd.DatetimeIndex:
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
    edges = on_clock(clock, zone).unique()  # a skipped day leaves no bin
    # Keep the ends as given, which the clock alone cannot tell in an hour that comes twice.
    start, end = (edges[0], max(edges[-1], end + pd.Timedelta(1, "us"))) if grow else (start, end)
    return edges[(edges > start) & (edges < end)].insert(0, start).append(pd.DatetimeIndex([end]))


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
            "Use wider bins, or a shorter window."
        )
    return M

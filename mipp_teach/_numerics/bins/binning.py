"""Where the bins begin and end, and which bin holds a time.

Numeric times use the paper's bins, closed on the right; the first also holds the window's start.
Calendar times use bins closed on the left, so that midnight belongs to the day it starts.
"""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .. import arguments
from . import stamps, widths

Edges = Any  # a float array or a DatetimeIndex, of length M + 1
BLOCK = 2**15  # times are binned this many at once, which stays in the processor's cache


def bin_edges(
    times: Any, M: int | None, width: Any, window: Any, *, events: int | None = None
) -> Edges:
    """Cut the window into M equal bins, or into bins of one width.

    With no window, it is taken from the times. If those stand for more events, say how many.
    """
    if (M is None) == (width is None):
        raise ValueError(f"Give exactly one of M and width; got M={M!r} and width={width!r}.")
    if len(times) == 0:
        raise ValueError("events must hold at least one event; got no events.")
    extent = _extent(times)
    span = extent if window is None else read_window(window, times)
    grow, events = window is None, events or len(times)
    if M is not None:
        edges = equal_edges(span, arguments.integer("M", M, high=widths.MAX_BINS))
    else:
        edges = _edges_by_width(span, width, grow)
    if events < stamps.FEWEST_EVENTS or len(edges) == 2:
        return edges
    grid = stamps.find_grid(times, edges[[0, -1]], (edges[-1] - edges[0]) / (len(edges) - 1))
    if grid is None:
        return edges

    def even(edges: Edges, closed_end: bool) -> bool:
        bins = bin_of(grid.stamps, edges, closed_end=closed_end)
        return stamps.is_even(grid, bins, shares(edges), events)

    def fair_edges(M: int) -> Edges | None:
        if even(cut := equal_edges(span, M), grow):
            return cut
        cut = _whole_dates(grid, span, M, grow)
        return cut if cut is not None and even(cut, False) else None

    if M is None and even(edges, False):
        return edges
    if M is not None and (cut := fair_edges(M)) is not None:
        return cut
    if grow and M is None:  # the first or last stamp may need room for its whole step
        roomier = _edges_by_width(span, width, grow, grid.step)
        if even(roomier, False):
            return roomier

    found, step = int((bin_of(grid.stamps, span) == 0).sum()), stamps.describe(grid.step)
    divisors = {k for n in (found, found - 1) for k in range(2, n + 1) if n % k == 0}
    nearest = sorted(divisors, key=lambda k: abs(np.log(k / (len(edges) - 1))))[:12]
    fair = [k for k in sorted(nearest) if k <= widths.MAX_BINS and fair_edges(k) is not None]
    if isinstance(width, Real) and width == step and grow:
        raise ValueError(
            f"time must lie on the steps of width={width!r}; got times that miss them by rounding "
            "error, so some bins would get two stamps and some none. Round the times first."
        )
    advice = f"M = {', '.join(map(str, fair))}, or " if fair else ""
    raise ValueError(
        f"{'width' if M is None else 'M'} must cut the time stamps evenly; got "
        f"{width if M is None else M!r}. The stamps come in steps of {step}, so some bins would "
        f"get more than their share, which would look like a rhythm in the data. Use {advice}"
        f"width={step!r} or a multiple{'' if grow else ', with no window'}."
    )


def _whole_dates(grid: stamps.Grid, span: Edges, M: int, grow: bool) -> Edges | None:
    """M bins with as many dates in each, where a clock change makes the days unequal."""
    if not isinstance(grid.step, pd.Timedelta) or not np.ptp(grid.lengths):
        return None
    inside = np.flatnonzero(bin_of(grid.stamps, span, closed_end=grow) == 0)
    if len(inside) < M or len(inside) % M:
        return None
    end = grid.stamps[[inside[-1] + 1]] if grow else span[1:]
    return span[:1].append([grid.stamps[inside[:: len(inside) // M][1:]], end])


def idle_days(times: Any, edges: Edges) -> tuple[int, int]:
    """The whole days that calendar bins reach before the first time, and past the last."""
    if not isinstance(times, pd.DatetimeIndex) or edges[1] - edges[0] <= widths.DAY:
        return 0, 0
    first, last = _extent(times).tz_localize(None)
    start, second, end = edges[[0, 1, -1]].tz_localize(None)
    distinct = times[:: len(times) // 5000 + 1].nunique()
    if (last - first) / max(distinct - 1, 1) > (second - start) * 0.75:
        return 0, 0  # one stamp stands for a whole bin, as with monthly data
    return max((first - start).days, 0), max((end - last.normalize()).days - 1, 0)


def equal_edges(span: Edges, M: int) -> Edges:
    """M equal bins from span[0] to span[1], in exact arithmetic."""
    if not span[0] < span[1]:
        raise ValueError(
            f"With M, the events must span some time; got all at {span[0]}. Give window= or width=."
        )
    if isinstance(span, pd.DatetimeIndex):
        span = span.as_unit("ns" if span.unit == "ns" else "us")
        length = int(span.asi8[1]) - int(span.asi8[0])
        steps = np.array([-(-length * m // M) for m in range(M + 1)], f"timedelta64[{span.unit}]")
        edges = span[0] + pd.TimedeltaIndex(steps)
    else:
        first, last = map(widths.exact, span)
        edges = np.array([float(first + (last - first) * m / M) for m in range(M + 1)])
    if not (edges[1:] > edges[:-1]).all():
        raise ValueError(f"M must leave the bins wider than the times' precision; got {M}.")
    return edges


def _edges_by_width(span: Edges, width: Any, grow: bool, step: Any = 0) -> Edges:
    if isinstance(span, pd.DatetimeIndex):
        days = step.days if isinstance(step, pd.Timedelta) else 0
        end = span[1] + pd.DateOffset(days=days - 1) if days > 1 else span[1]
        return widths.calendar_edges(span[0], end, width, grow=grow)
    return widths.numeric_edges(span[0], span[1], width, grow=grow, step=step)


def _extent(times: Any) -> Edges:
    if isinstance(times, pd.DatetimeIndex):
        if (times.asi8[first := times.asi8.argmin()]) == pd.NaT.value:
            raise ValueError("time must hold dates; got NaT.")
        return times[[first, times.asi8.argmax()]]
    span = np.array([times.min(), times.max()], dtype=float)
    arguments.finite("time", span)
    return span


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


def on_same_clock(times: Any, other: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Times in the zone of `other`. Those with no zone are taken to be on its clock."""
    if not isinstance(times, pd.DatetimeIndex):
        for t in times:
            if isinstance(t, str) and t[:1].isdigit() and not t[:4].isdigit():
                raise ValueError(f"Write a date with its year first; got {t!r}.")
        each = [on_same_clock(pd.DatetimeIndex([t]), other) for t in times]
        return each[0].append(each[1:]) if each else other[:0]
    if times.tz == other.tz:
        return times
    if times.tz is None:
        return times.tz_localize(other.tz, np.ones(len(times), bool), "shift_forward")
    if other.tz is None:
        raise ValueError(f"The events have no time zone, so give none; got one in {times.tz}.")
    return times.tz_convert(other.tz)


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
    """For each value the m with starts[m] <= value < starts[m + 1], or else -1."""
    M = len(starts) - 1
    if all((some[:-1] <= some[1:]).all() for some in (values[:1000], values)):  # in order of time
        runs = np.diff(values.searchsorted(starts), prepend=0, append=len(values))
        return np.r_[-1, :M, -1].astype(np.int32).repeat(runs)
    origin = float(starts[0])
    width = (float(starts[-1]) - origin) / M
    bins = np.empty(len(values), np.int32)
    regular = np.abs(starts - origin - width * np.arange(M + 1)).max() < 0.4 * width
    if values.dtype.kind == "i" and not np.ptp(np.diff(starts)):
        step = starts[1] - starts[0]
        for k in range(0, len(values), BLOCK):
            since = values[k : k + BLOCK].clip(starts[0] - 1, starts[-1]) - starts[0]
            np.floor_divide(since, step, out=bins[k : k + BLOCK], casting="unsafe")
    elif not regular or width < 1e-13 * abs(origin):
        bins[:] = starts.searchsorted(values, side="right") - 1
    else:
        # Arithmetic gives the bin or the one before, and one comparison settles which.
        for k in range(0, len(values), BLOCK):
            block = values[k : k + BLOCK]
            guess = block - (origin - width / 2)
            guess *= 1 / width
            edge = np.fmin(np.fmax(guess, 0, out=guess), M, out=guess).astype(np.intp)
            np.subtract(edge, ~(block >= starts.take(edge)), out=bins[k : k + BLOCK])
    bins[bins == M] = -1
    return bins


def shares(edges: Edges) -> np.ndarray:
    """Each bin's share of the window: exactly 1 / M, unless the bins are of unequal length."""
    lengths = np.asarray((edges[1:] - edges[:-1]) / (edges[-1] - edges[0]), dtype=float)
    equal = np.ptp(lengths) < 1e-6 * lengths[0]
    return np.full(len(lengths), 1 / len(lengths)) if equal else lengths

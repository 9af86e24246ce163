"""Coarse time stamps, such as dates alone, which bins can cut unevenly.

Cut 30 dates into 28 bins and two bins get two dates each. Those two then seem twice as busy, for
every node, and an embedding would show that as a rhythm.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .widths import on_clock

NEGLIGIBLE = 0.02  # a false change in the rate that is let pass, however many the events
FEWEST_EVENTS = 20  # any handful of times lies on some grid


@dataclass(frozen=True)
class Grid:
    """Every stamp that the clock could have written, and the length of time each stands for."""

    stamps: Any
    lengths: np.ndarray
    step: Any  # a number, a Timedelta, or a width in months such as "3M"


def find_grid(times: Any, span: Any, shortest: Any) -> Grid | None:
    """The grid of the times within `span`, unless it is far finer than the `shortest` bin."""
    calendar = isinstance(times, pd.DatetimeIndex)
    fine = shortest * NEGLIGIBLE
    values = times.asi8 if calendar else times
    limit = fine / pd.Timedelta(1, times.unit) if calendar else fine
    for some in values[:: len(values) // 500 + 1], values[:2000], values:  # a few may settle it
        seen = np.sort(pd.unique(some))
        if len(seen) > 1 and np.diff(seen).min() <= limit:
            return None
    if len(seen) < 3:
        return None
    if not calendar:
        return _numeric_grid(seen, span, fine)
    moments = pd.DatetimeIndex(seen.view(f"datetime64[{times.unit}]"), tz="UTC")
    return _calendar_grid(moments.tz_convert(times.tz), span, fine)


def _numeric_grid(seen: np.ndarray, span: Any, fine: float) -> Grid | None:
    gaps = np.diff(seen)
    whole = (gaps % 1 == 0).all() and gaps.max() < 2**53
    step = np.gcd.reduce(gaps.astype(np.int64)) if whole else gaps.min()
    places = np.append(0, np.rint(gaps / step).cumsum())
    step = (seen[-1] - seen[0]) / places[-1]
    if step <= fine or np.abs(seen[0] + places * step - seen).max() > 0.01 * step:
        return None
    low, high = np.floor((span[0] - seen[0]) / step), np.ceil((span[1] - seen[0]) / step)
    digits = 6 - int(np.log10(step))
    stamps = np.round(seen[0] + np.arange(low, high + 1) * step, digits)
    inside = (places >= low) & (places <= high)
    stamps[(places[inside] - low).astype(int)] = seen[inside]
    # A bin holds its right end. The window's start counts as well only if events are there.
    stamps = stamps[(stamps > span[0]) | np.isin(stamps, seen)]
    return Grid(stamps, np.ones(len(stamps)), round(float(step), digits))


def _calendar_grid(seen: pd.DatetimeIndex, span: Any, fine: pd.Timedelta) -> Grid | None:
    clock, zone = seen.tz_localize(None), seen.tz
    step: Any = _common_step(clock)
    if clock.is_normalized and (clock.day.nunique() == 1 or clock.is_month_end.all()):
        months = int(np.gcd.reduce(np.diff(clock.year * 12 + clock.month)))
        ends = clock.is_month_end.all()
        jump = pd.offsets.MonthEnd(months) if ends else pd.DateOffset(months=months)
        before = max((clock[0].year - span[0].year + 2) * 12 // months, 0)
        last = span[1].tz_localize(None) + 2 * jump
        stamps = on_clock(pd.date_range(clock[0] - before * jump, last, freq=jump), zone)
        if ends:  # each stands for the months that it closes
            return Grid(stamps[1:], np.diff(stamps.asi8).astype(float), f"{months}M")
        step = f"{months}M"
    elif max(step, _common_step(seen)) <= fine:
        return None
    else:
        local = step > _common_step(seen) or step >= pd.Timedelta(days=1)  # dates, in a time zone
        step = step if local else _common_step(seen)
        origin, start, end = (t.tz_localize(None) if local else t for t in (seen[0], *span))
        stamps = pd.date_range(origin + (start - origin) // step * step, end + 2 * step, freq=step)
        stamps = on_clock(stamps, zone) if local else stamps
    return Grid(stamps[:-1], np.diff(stamps.asi8).astype(float), step)


def _common_step(times: pd.DatetimeIndex) -> pd.Timedelta:
    return pd.Timedelta(int(np.gcd.reduce(np.diff(times.asi8))), times.unit)


def is_even(grid: Grid, bins: np.ndarray, shares: np.ndarray, events: int) -> bool:
    """Whether bins that hold the stamps like this leave a steady rate looking steady.

    A false change passes if it is negligible, or under half the Poisson noise of a bin's total.
    """
    inside = bins >= 0
    if not inside.any():
        return True
    held = np.bincount(bins[inside], grid.lengths[inside], minlength=len(shares))
    false_change = np.abs(held / held.sum() / shares - 1)
    return bool((false_change <= np.maximum(NEGLIGIBLE, 0.5 / np.sqrt(events * shares))).all())


def describe(step: Any) -> Any:
    """A grid's step, as it would be given to `width=`."""
    if not isinstance(step, pd.Timedelta):
        return step
    unit = next(
        unit
        for unit in ("D", "h", "min", "s", "ms", "us", "ns")
        if step % pd.Timedelta(1, unit) == pd.Timedelta(0)
    )
    return f"{step // pd.Timedelta(1, unit)}{unit}"

"""Coarse time stamps, such as dates alone, which bins can cut unevenly.

Cut 30 dates into 28 bins and two bins get two dates each. Those two then seem twice as busy, for
every node, and an embedding would show that as a rhythm.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .clocks import on_clock

NEGLIGIBLE = 0.02  # a false change in the rate that is let pass, however many the events
WITHIN_NOISE = 0.5  # so is one under this many Poisson standard deviations of a bin's total
FEWEST_EVENTS = 20  # any handful of times lies on some grid
FEWEST_STAMPS = 3  # and so do any two stamps
ROWS_SAMPLED = 4000  # enough to show that a long log has fine stamps, without sorting it all
ROUNDING = 0.01  # the share of a step by which a rounded number may miss its grid
DIGITS = 6  # significant digits kept of a numeric step


@dataclass(frozen=True)
class Grid:
    """Every stamp that the clock could have written, and the length of time each stands for."""

    stamps: Any
    lengths: np.ndarray
    step: Any  # a number, a Timedelta, or a width in months such as "3M"

    @property
    def is_dates(self) -> bool:
        """Whether the stamps are on the calendar, and a day or more apart."""
        if isinstance(self.step, pd.Timedelta):
            return self.step >= pd.Timedelta(days=1)
        return isinstance(self.step, str)

    @property
    def width(self) -> Any:
        """The step, as it would be given to `width=`."""
        return self.width_of(1)

    def width_of(self, steps: int) -> Any:
        if isinstance(self.step, str):
            return f"{steps * int(self.step.removesuffix('M'))}M"
        length = steps * self.step
        if not isinstance(length, pd.Timedelta):
            return length
        units = "D", "h", "min", "s", "ms", "us", "ns"
        unit = next(unit for unit in units if not length % pd.Timedelta(1, unit))
        return f"{length // pd.Timedelta(1, unit)}{unit}"

    def is_cut_evenly(self, bins: np.ndarray, shares: np.ndarray, events: int) -> bool:
        """Whether a steady rate looks steady, if the stamps fall in these bins (-1 is outside)."""
        inside = bins >= 0
        if not inside.any():
            return True
        held = np.bincount(bins[inside], self.lengths[inside], minlength=len(shares))
        false_change = np.abs(held / held.sum() / shares - 1)
        allowed = np.maximum(NEGLIGIBLE, WITHIN_NOISE / np.sqrt(events * shares))
        return bool((false_change <= allowed).all())


def as_numbers(times: Any) -> np.ndarray:
    return times.asi8 if isinstance(times, pd.DatetimeIndex) else np.asarray(times)


def sample_rows(rows: int) -> Any:
    """All the rows of a short log, or always the same random few of a long one."""
    if rows <= ROWS_SAMPLED:
        return slice(None)
    return np.random.default_rng(0).integers(rows, size=ROWS_SAMPLED)


def tally(values: np.ndarray, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, and the number of events at each."""
    if weight is None:
        return np.unique(values, return_counts=True)
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, np.bincount(places, weight).astype(np.int64)


def find_grid(
    times: Any, weight: np.ndarray | None, span: Any, bin_length: Any, fewest: int = FEWEST_STAMPS
) -> Grid | None:
    """The grid, across `span`, on which most events lie, unless it is far finer than a bin."""
    calendar, values = isinstance(times, pd.DatetimeIndex), as_numbers(times)
    fine = bin_length * NEGLIGIBLE
    fine_gap = fine / pd.Timedelta(1, times.unit) if calendar else fine

    def grid_of(seen: np.ndarray) -> Grid | None:
        if len(seen) < fewest or np.diff(seen).min() <= fine_gap:
            return None
        if not calendar:
            return _numeric_grid(seen, span, fine)
        moments = pd.DatetimeIndex(seen.view(f"datetime64[{times.unit}]"), tz="UTC")
        return _calendar_grid(moments.tz_convert(times.tz), span, fine)

    if weight is None and len(values) > ROWS_SAMPLED:
        sample = list(_busy_stamps(*tally(values[sample_rows(len(values))], None)))
        if len(sample[0]) >= FEWEST_STAMPS and not any(map(grid_of, sample)):
            return None
    return next(filter(None, map(grid_of, _busy_stamps(*tally(values, weight)))), None)


def _busy_stamps(stamps: np.ndarray, counts: np.ndarray) -> Iterator[np.ndarray]:
    """The stamps without the rarest, then without more and more, while half the events are left.

    Events pile up on coarse stamps, so this sheds the odd timed row among dates. The first set
    lacks only a negligible share of the events.
    """
    ordered = np.sort(counts)
    shed = ordered.cumsum().searchsorted(NEGLIGIBLE * counts.sum(), side="right")
    fewest = ordered[min(shed, max(len(ordered) - FEWEST_STAMPS, 0))]
    while 2 * counts[busy := counts >= fewest].sum() >= counts.sum():
        yield stamps[busy]
        fewest = 2 * counts[busy].min() or 1


def _numeric_grid(seen: np.ndarray, span: Any, fine: float) -> Grid | None:
    gaps = np.diff(seen)
    whole = (gaps % 1 == 0).all() and gaps.max() < 2**53  # beyond that, floats skip integers
    step = np.gcd.reduce(gaps.astype(np.int64)) if whole else gaps.min()
    places = np.append(0, np.rint(gaps / step).cumsum())
    step = (seen[-1] - seen[0]) / places[-1]
    if step <= fine or np.abs(seen[0] + places * step - seen).max() > ROUNDING * step:
        return None
    low, high = np.floor((span[0] - seen[0]) / step), np.ceil((span[1] - seen[0]) / step)
    digits = DIGITS - int(np.log10(step))
    stamps = np.round(seen[0] + np.arange(low, high + 1) * step, digits)
    inside = (places >= low) & (places <= high)
    stamps[(places[inside] - low).astype(int)] = seen[inside]
    # A bin holds its right end. The window's start counts as well only if events are there.
    stamps = stamps[(stamps > span[0]) | np.isin(stamps, seen)]
    return Grid(stamps, np.ones(len(stamps)), round(float(step), digits))


def _calendar_grid(seen: pd.DatetimeIndex, span: Any, fine: pd.Timedelta) -> Grid | None:
    clock = _clock_readings(seen)
    if clock.is_normalized and (clock.day.nunique() == 1 or clock.is_month_end.all()):
        return _monthly_grid(clock, span, seen.tz)
    on_the_clock, elapsed = _common_step(clock), _common_step(seen)
    if max(on_the_clock, elapsed) <= fine:
        return None
    if on_the_clock > elapsed or on_the_clock >= pd.Timedelta(days=1):  # as with local dates
        step = on_the_clock
        stamps = on_clock(_steps_across(span.tz_localize(None), clock[0], step), seen.tz).unique()
    else:
        step = elapsed
        stamps = _steps_across(span, seen[0], step)
    return Grid(stamps[:-1], np.diff(stamps.asi8).astype(float), step)


def _clock_readings(moments: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """What the clock showed, but with midnight for the start of a day, even if it was skipped."""
    clock = moments.tz_localize(None)
    dates = clock.normalize()
    return dates.where(on_clock(dates, moments.tz) == moments, clock)


def _monthly_grid(clock: pd.DatetimeIndex, span: Any, zone: Any) -> Grid:
    months = int(np.gcd.reduce(np.diff(clock.year * 12 + clock.month)))
    month_ends = clock.is_month_end.all()
    step = pd.offsets.MonthEnd(months) if month_ends else pd.DateOffset(months=months)
    steps_back = max((clock[0].year - span[0].year + 2) * 12 // months, 0)  # to before the span
    first, last = clock[0] - steps_back * step, span[1].tz_localize(None) + 2 * step
    stamps = on_clock(pd.date_range(first, last, freq=step), zone)
    lengths = np.diff(stamps.asi8).astype(float)
    # A month's last day stands for the time before it, and any other day for the time after.
    return Grid(stamps[1:] if month_ends else stamps[:-1], lengths, f"{months}M")


def _steps_across(span: Any, origin: pd.Timestamp, step: pd.Timedelta) -> pd.DatetimeIndex:
    first = origin + (span[0] - origin) // step * step
    return pd.date_range(first, span[1] + 2 * step, freq=step)


def _common_step(times: pd.DatetimeIndex) -> pd.Timedelta:
    return pd.Timedelta(int(np.gcd.reduce(np.diff(times.asi8))), times.unit)

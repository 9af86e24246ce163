"""From the reading of a clock to a moment, in zones whose clocks jump."""

from typing import Any

import numpy as np
import pandas as pd

SECOND = pd.Timedelta(seconds=1)
LARGEST_OFFSET = pd.Timedelta(hours=24)  # no zone's clock is further than this from UTC


def on_clock(clock: pd.DatetimeIndex, zone: Any) -> pd.DatetimeIndex:
    """The first moment at which a zone's clock shows each time, or has passed it.

    pandas' own "shift_forward" assumes a jump of at most an hour, but Samoa skipped a whole day.
    """
    moments = clock.tz_localize(zone, ambiguous=np.ones(len(clock), bool), nonexistent="NaT")
    skipped = moments.isna() & clock.notna()
    if not skipped.any():
        return moments
    places, readings = pd.factorize(clock[skipped])
    utc = moments.tz_convert(None).to_numpy(copy=True)
    utc[skipped] = _jumps_over(readings, zone).to_numpy()[places]
    return pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone)


def _jumps_over(readings: pd.DatetimeIndex, zone: Any) -> pd.DatetimeIndex:
    """When, in UTC, the clock jumped over each reading. Found to the second by bisection."""
    before, after = readings.floor("s") - LARGEST_OFFSET, readings.floor("s") + LARGEST_OFFSET
    while (after - before).max() > SECOND:
        middle = (before + (after - before) / 2).floor("s")
        passed = middle.tz_localize("UTC").tz_convert(zone).tz_localize(None) >= readings
        before, after = before.where(passed, middle), middle.where(passed, after)
    return after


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
        return on_clock(times, other.tz)
    if other.tz is None:
        raise ValueError(f"The events have no time zone, so give none; got one in {times.tz}.")
    return times.tz_convert(other.tz)

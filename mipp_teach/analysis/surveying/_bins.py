"""Bins that suit every question of a survey.

`choose_M` finds the bins that predict best, which may be one, or thousands. Tests of change need
at least eight, gain little past forty, and are easiest to read in whole days or weeks. A robust
fit smooths over time by itself. So a survey takes the widest usual bins that give it enough.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..._numerics.bins.binning import Edges, bin_of
from ..._numerics.bins.cutting import Timeline, UnevenBins
from ...events import Events
from ..changes import FEWEST_BLOCKS
from ..selection._candidates import DAILY_WIDTHS, SHORT_WIDTHS, default_candidates

WANTED = 28  # bins with events: four weeks of days, which is enough to learn a weekly rhythm
MOST = 200  # bins, empty ones included
MOST_ROWS = 300_000  # M N. A fit takes about 1 kB for each, so past this fewer bins must do
DAY_LENGTHS = 86_400_000, 86_400, 1440, 24  # in milliseconds, seconds, minutes and hours
FEWEST_DAYS = 3
CLEAR_RHYTHM = 0.15  # the mean resultant length of the times of day. Office hours give about 0.8


def suitable_bins(events: Events) -> dict[str, Any]:
    """The `M` or the `width` to give `histogram`."""
    timeline = Timeline.of(events.time, events.weight, events.window)
    if timeline.span[0] == timeline.span[1]:
        return {"width": "1D" if isinstance(events.time, pd.DatetimeIndex) else 1}
    most_filled, best = 0, {"M": 1}
    for bins, edges in _offered(timeline):
        if most_filled >= FEWEST_BLOCKS and (len(edges) - 1) * events.N > MOST_ROWS:
            break
        filled = len(pd.unique(bin_of(events.time, edges)))
        if filled >= WANTED:
            return bins
        if filled > most_filled:
            most_filled, best = filled, bins
    return best


def _offered(timeline: Timeline) -> Iterator[tuple[dict[str, Any], Edges]]:
    """Bins that cut the time stamps evenly, widest first."""
    candidates, _ = default_candidates(timeline, MOST)
    offers: list[Any] = [{"width": c.width} if c.width else {"M": c.M} for c in candidates]
    if day := _length_of_a_day(timeline):
        span = timeline.span[1] - timeline.span[0]
        widths = [day * (pd.Timedelta(w) / pd.Timedelta("1D")) for w in SHORT_WIDTHS + DAILY_WIDTHS]
        suitable = [round(w) for w in widths[::-1] if w >= 1 and 1 < span / w <= MOST]
        offers = [{"width": width} for width in suitable] + offers
    for bins in offers:
        with suppress(UnevenBins):
            if "M" in bins:
                yield bins, timeline.equal_bins(bins["M"])
            else:
                yield bins, timeline.bins_of_width(bins["width"])


def _length_of_a_day(timeline: Timeline) -> int | None:
    """The length of a day, if plain numbers follow one. Other bins would beat against it."""
    if isinstance(timeline.times, pd.DatetimeIndex):
        return None
    for day in DAY_LENGTHS:
        if timeline.span[1] - timeline.span[0] >= FEWEST_DAYS * day:
            phases = np.exp(2j * np.pi * timeline.times / day)
            if abs(np.average(phases, weights=timeline.weight)) > CLEAR_RHYTHM:
                return day
    return None

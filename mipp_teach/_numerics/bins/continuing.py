"""More bins like those that a histogram already has, for times beyond its window."""

import math
from typing import Any

import pandas as pd

from .binning import Edges, bin_of
from .clocks import on_clock, on_same_clock
from .cutting import Timeline
from .widths import DAY, WEEK, edges_by_width

MONTH = 365.25 / 12 * DAY  # on average


def usual_width(edges: Edges) -> Any:
    """The length of a whole bin, as `width=` takes it. The last may be short, and is ignored."""
    whole = edges[:-1] if len(edges) > 2 else edges
    if not isinstance(edges, pd.DatetimeIndex):
        return float(f"{(whole[-1] - whole[0]) / (len(whole) - 1):.12g}")  # without rounding error
    clock = whole.tz_localize(None)
    lengths = clock[1:] - clock[:-1]
    months = round(lengths[0] / MONTH)
    # Equal steps, such as 31 days from 15 July, can match the months by chance.
    if months and (clock[0].day == 1 or lengths.nunique() > 1):
        monthly = (clock[0] + pd.DateOffset(months=m * months) for m in range(len(clock)))
        if all(edge == due for edge, due in zip(clock, monthly, strict=True)):
            return f"{months}M"
    return lengths.median()  # the median ignores a change of the clocks


def window_like(edges: Edges, times: Any) -> tuple[Any, Any]:
    """The window in which to count other times. Its last bin is short where `histogram`'s is."""
    width, timeline = usual_width(edges), Timeline.spanning(times)
    start, end = _covering(edges, *timeline.span)
    if bin_of(timeline.span[1:], edges, closed_end=False)[0] >= 0:
        return start, min(end, edges[-1])
    if _is_days(width, edges[0]):
        ahead = edges_by_width(pd.DatetimeIndex([start, end]), width, grow=False)
        idle = timeline.idle_days(ahead)[1]
        end = on_clock(ahead[-1:].tz_localize(None) - idle * DAY, ahead.tz)[0]
    return start, end


def _is_days(width: Any, start: Any) -> bool:
    """Whether bins are runs of days. Calendar weeks and months stay whole, for their rhythm."""
    if not isinstance(width, pd.Timedelta) or width % DAY:
        return False
    return bool(width % WEEK) or start.day_name() != "Monday"


def _covering(edges: Edges, first: Any, last: Any) -> tuple[Any, Any]:
    """The start of the bin that holds `first` and the end of the one that holds `last`.

    The bins are those that `edges` would give if they went on for ever, both ways.
    """
    width = usual_width(edges)
    if not isinstance(edges, pd.DatetimeIndex):
        # These bins are closed on the right, but the first also holds its start.
        low, high = (math.ceil(round((t - edges[0]) / width, 9)) for t in (first, last))
        low, high = (max(k, 1) if t == edges[0] else k for k, t in ((low, first), (high, last)))
        return min(edges[0] + (low - 1) * width, first), max(edges[0] + high * width, last)
    origin = edges[0].tz_localize(None)
    times = on_same_clock([first, last], edges).tz_localize(None)
    if isinstance(width, str):
        months = int(width.removesuffix("M"))
        passed = (times.year - origin.year) * 12 + times.month - origin.month
        passed -= times < pd.DatetimeIndex([origin + pd.DateOffset(months=k) for k in passed])
        width, (low, high) = pd.DateOffset(months=months), passed // months
    else:
        low, high = (times - origin) // width
    return tuple(
        on_clock(pd.DatetimeIndex([origin + k * width for k in (low, high + 1)]), edges.tz)
    )

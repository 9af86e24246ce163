"""A few times far from all the rest, such as a missing date that was saved as 1 January 1970.

A window that reached them would squeeze every other event into a bin or two.
"""

from typing import Any

import numpy as np
import pandas as pd

from .stamps import FEWEST_EVENTS, as_numbers, sample_rows, tally

STRAY_SHARE = 0.01  # more events than this at one end are a period of their own
HANDFUL = 5  # but even a short log may have so many strays, if they are under a tenth of it
FAR = 3  # a gap this many times as long as the rest leaves three bins in four empty
SHOWN = 3  # strays that are listed for each end


class StrayTimes(ValueError):
    """A few times lie far from the rest. `window` holds the rest, and none of those."""

    window: tuple


def refuse_strays(times: Any, weight: np.ndarray | None, extent: Any) -> None:
    """Raise if a few events at either end lie beyond a gap `FAR` times as long as the rest."""
    values, (first, last) = as_numbers(times), as_numbers(extent).astype(float)
    events = len(values) if weight is None else weight.sum()
    if events < FEWEST_EVENTS:
        return
    # Strays are too few to move the quartiles. So a sample clears most logs without a full sort.
    if weight is None:
        low, high = np.quantile(values[sample_rows(len(values))], [0.25, 0.75])
        if last - first <= FAR * (high - low):
            return

    distinct, counts = tally(values, weight)
    few = max(STRAY_SHARE * events, min(HANDFUL, events // 10))
    start, stop = _main_stretch(distinct.astype(float), counts, few)
    if stop - start == len(distinct):
        return
    if isinstance(times, pd.DatetimeIndex):
        moments = pd.DatetimeIndex(distinct.view(f"datetime64[{times.unit}]"), tz="UTC")
        distinct = moments.tz_convert(times.tz)
    window = _window_around(distinct[start], distinct[stop - 1])
    error = StrayTimes(_message(distinct, counts, start, stop, window))
    error.window = window
    raise error


def _main_stretch(times: np.ndarray, counts: np.ndarray, few: float) -> tuple[int, int]:
    """The slice of the sorted times that is left when strays are cut from both ends."""
    low = int(np.searchsorted(counts.cumsum(), few, side="right"))
    high = len(times) - 1 - int(np.searchsorted(counts[::-1].cumsum(), few, side="right"))
    if low >= high:  # nearly all at one moment, so there is no length to compare a gap with
        return 0, len(times)
    # Walk outwards from `low` and `high`, as far as the first gap that dwarfs all within it.
    gaps = np.diff(times)
    early = np.flatnonzero(gaps[:low] > FAR * (times[high] - times[1 : low + 1]))
    late = np.flatnonzero(gaps[high:] > FAR * (times[high:-1] - times[low]))
    return early.max(initial=-1) + 1, high + late.min(initial=len(gaps) - high) + 1


def _message(times: Any, counts: np.ndarray, start: int, stop: int, window: tuple) -> str:
    lines = [
        "A few times lie far from the rest, and would leave nearly every bin empty. "
        f"{counts[start:stop].sum():,} events run from {times[start]} to {times[stop - 1]}, but:"
    ]
    for end in slice(0, start), slice(stop, None):
        lines += [f"  {n:,} at {t}" for t, n in zip(times[end][:SHOWN], counts[end], strict=False)]
        if len(times[end]) > SHOWN:
            lines.append(f"  {counts[end][SHOWN:].sum():,} more, up to {times[end][-1]}")
    lines.append(
        f"To leave those out, use events.between{window}, or give window={window}. "
        "To keep them, give a window that holds them."
    )
    return "\n".join(lines)


def _window_around(first: Any, last: Any) -> tuple:
    """A window that is easy to type and holds both times. A calendar window excludes its end."""
    if not isinstance(first, pd.Timestamp):
        return tuple(int(t) if t % 1 == 0 else float(t) for t in (first, last))
    first, last = first.tz_localize(None), last.tz_localize(None)
    if last - first < pd.Timedelta(days=1):
        return str(first.floor("s")), str(last.floor("s") + pd.Timedelta(seconds=1))
    return str(first.date()), str((last + pd.Timedelta(days=1)).date())

"""Which numbers of bins `choose_M` tries."""

import numpy as np
import pandas as pd

from .._numerics.bins import binning
from .._numerics.bins.stamps import find_grid
from ..events import Events
from ..histograms import Histogram

MOST_ROWS = 500_000  # of the unfolded matrix: choose_M tries no M with M N above this


def default_sizes(whole: Histogram, stamps: int) -> tuple[list[int], set[int]]:
    """The values of M to try, and those among them that follow the calendar or the time stamps."""
    most = max(4, min(whole.total, MOST_ROWS) // whole.N)
    ladder = {first * 2**k for first in (1, 3, 5) for k in range(most.bit_length())}
    natural: set[int] = set()
    if stamps:
        ladder, natural = {size for size in ladder if size < stamps}, _divisors(stamps)
    elif isinstance(whole.edges, pd.DatetimeIndex):
        days = round((whole.edges[-1] - whole.edges[0]) / pd.Timedelta("1D"))
        if days >= 3:  # short bins that drift against the clock would show a false rhythm
            ladder = {size for size in ladder if size <= days / 7}
            parts = (2, 3, 4, 6, 8, 12, 24, 48, 96, 288)
            natural |= {*_divisors(days), max(1, round(days / 7)), *(days * k for k in parts)}
    return sorted(size for size in ladder | natural if size <= most), natural


def coarse_stamps(events: Events, whole: Histogram, *, closed_end: bool) -> int:
    """How many stamps the window holds, if times are dates or numbers on a short grid. Else 0."""
    span = whole.edges[[0, -1]]
    grid = find_grid(events.time, events.weight, span, (span[1] - span[0]) / 200)
    if grid is None or (isinstance(grid.step, pd.Timedelta) and grid.step < pd.Timedelta("1D")):
        return 0
    return int(np.sum(binning.bin_of(grid.stamps, whole.edges, closed_end=closed_end) >= 0))


def _divisors(number: int) -> set[int]:
    return {k for k in range(1, number + 1) if number % k == 0}

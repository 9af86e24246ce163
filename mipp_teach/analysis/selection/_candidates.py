"""Which bins `choose_M` tries."""

from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from ..._numerics.bins import widths
from ..._numerics.bins.continuing import MONTH
from ..._numerics.bins.cutting import Timeline, UnevenBins, divisors
from ..._numerics.bins.stamps import Grid, find_grid
from ...histograms import Histogram

MOST_ROWS = 500_000  # M N, the rows of the unfolded matrix: more would make the search slow
FEWEST_BINS = 4  # so many are tried however sparse the events
FINEST_SHARE = 1 / 200  # stamps that are far finer than such bins are as good as continuous

# Each width divides the next unit of the clock or the calendar, or is a multiple of it. Three days,
# say, would hold now a weekend and now none, and so draw a rhythm that is not there.
SHORT_WIDTHS = [
    *(f"{n}ms" for n in (1, 2, 5, 10, 20, 50, 100, 200, 500)),
    *(f"{n}{unit}" for unit in ("s", "min") for n in (1, 2, 5, 10, 15, 20, 30)),
    *("1h", "2h", "3h", "4h"),
]
DAILY_WIDTHS = ["6h", "8h", "12h", "1D", "7D", "14D"]
MONTHLY_WIDTHS = {"1M": 1, "2M": 2, "1Q": 3, "6M": 6} | {
    f"{years}Y": 12 * years for years in (1, 2, 5, 10, 20, 50)
}


class Candidate(NamedTuple):
    """M bins: of a calendar `width`, or else equal ones.

    `rhythmic` bins follow the day, the week or the stamps. They may predict well when all wider
    ones predict badly, so the search never skips them.
    """

    M: int
    width: str | None = None
    rhythmic: bool = False


def most_bins(whole: Histogram) -> int:
    """As many as leave the average node an event in each."""
    return min(max(FEWEST_BINS, min(whole.total, MOST_ROWS) // whole.N), widths.MAX_BINS)


def default_candidates(timeline: Timeline, most: int) -> tuple[list[Candidate], int]:
    """Up to `most` bins, widest first, and the number of stamps if they are coarse (or else 0)."""
    start, end = timeline.span
    finest = (end - start) * FINEST_SHARE
    grid = find_grid(timeline.times, timeline.weight, timeline.span, finest, fewest=2)
    stamps = 0 if grid is None else len(timeline.stamps_in_span(grid))
    if isinstance(start, pd.Timestamp):
        return _on_the_calendar(timeline, grid, stamps, most), stamps
    ladder = {first * 2**k for first in (1, 3, 5) for k in range(most.bit_length())}
    whole_stamps = set(divisors(stamps))
    sizes = sorted(M for M in ladder | whole_stamps if min(most, stamps or most) >= M)
    return [Candidate(M, rhythmic=M in whole_stamps) for M in sizes], stamps


def _on_the_calendar(
    timeline: Timeline, grid: Grid | None, stamps: int, most: int
) -> list[Candidate]:
    span = timeline.span[1] - timeline.span[0]
    lengths = {width: pd.Timedelta(width) for width in SHORT_WIDTHS + DAILY_WIDTHS}
    lengths |= {width: months * MONTH for width, months in MONTHLY_WIDTHS.items()}
    found = {1: Candidate(1)}
    if grid is not None:
        # One bin must cover the last stamp's whole step, as narrower bins do.
        if timeline.own_span:
            found[1] = Candidate(1, grid.width_of(stamps))
        lengths.setdefault(grid.width, span / max(stamps - 1, 1))
        most = min(most, stamps)
    for width in sorted(lengths, key=lengths.__getitem__, reverse=True):
        if 1 <= span / lengths[width] <= most:
            with suppress(UnevenBins):
                M = len(timeline.bins_of_width(width)) - 1
                rhythmic = width in DAILY_WIDTHS or stamps == M
                if stamps >= M or not stamps:
                    found.setdefault(M, Candidate(M, width, rhythmic))
    return sorted(found.values())

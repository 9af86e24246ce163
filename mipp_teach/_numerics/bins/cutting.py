"""Where the bins of a log begin and end."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .. import arguments
from . import stamps, widths
from .binning import Edges, bin_of, read_window, shares
from .stamps import Grid
from .strays import refuse_strays

MANY_STAMPS = 10  # with so many in a bin, moving its edges onto stamps hardly changes its length
SIZES_ADVISED = 12  # the most values of M that an error message offers
DISTINCT_SAMPLED = 5000  # times that are looked at to judge the usual gap between stamps
NEARLY_A_BIN = 0.75  # stamps this share of a bin apart come one to a bin, as months vary in length


class UnevenBins(ValueError):
    """The bins would cut coarse time stamps unevenly."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """The times of a log, and the span that is to be cut into bins.

    `own_span` is true if no window was given, so that the span runs from the first time to the
    last. Equal bins then hold their end, and bins of a given width grow to whole units.
    """

    times: Any
    weight: np.ndarray | None
    span: Edges
    own_span: bool

    @classmethod
    def of(cls, times: Any, weight: np.ndarray | None, window: Any) -> "Timeline":
        if len(times) == 0:
            raise ValueError("events must hold at least one event; got no events.")
        extent = _extent(times)
        if window is not None:
            return cls(times, weight, read_window(window, times), own_span=False)
        refuse_strays(times, weight, extent)
        return cls(times, weight, extent, own_span=True)

    @classmethod
    def spanning(cls, times: Any) -> "Timeline":
        """From the first time to the last, whether or not some are strays."""
        return cls(times, None, _extent(times), own_span=True)

    @property
    def events(self) -> int:
        return len(self.times) if self.weight is None else int(self.weight.sum())

    @cached_property
    def usual_gap(self) -> Any:
        """The mean gap between distinct times, judged from a sample."""
        distinct = len(pd.unique(self.times[:: len(self.times) // DISTINCT_SAMPLED + 1]))
        return (self.span[1] - self.span[0]) / max(distinct - 1, 1)

    @property
    def observed(self) -> Edges:
        """The span and a gap more at each end, since a stamp such as a date stands for a period."""
        ends = [self.span[0] - self.usual_gap, self.span[1] + self.usual_gap]
        return pd.DatetimeIndex(ends) if isinstance(self.span, pd.DatetimeIndex) else np.array(ends)

    def equal_bins(self, M: int) -> Edges:
        """The edges of M bins that are equal, or as nearly so as the time stamps allow."""
        edges = widths.equal_edges(self.span, arguments.integer("M", M, high=widths.MAX_BINS))
        if (grid := self.grid(edges)) is None:
            return edges
        if (even := self._even_edges(grid, M)) is None:
            raise self._uneven(grid, "M", M, M)
        return even

    def bins_of_width(self, width: Any) -> Edges:
        """The edges of bins of one width. The last may be shorter."""
        edges = widths.edges_by_width(self.span, width, grow=self.own_span)
        if (grid := self.grid(edges)) is None or self._is_even(grid, edges):
            return edges
        if self.own_span:  # the first or last stamp may need room for its whole step
            roomier = widths.edges_by_width(self.span, width, grow=True, step=grid.step)
            if self._is_even(grid, roomier):
                return roomier
            if isinstance(width, Real) and width == grid.step:
                raise UnevenBins(
                    f"time must lie on the steps of width={width!r}; got times that miss them by "
                    "rounding error, so some bins would get two stamps and some none. "
                    "Round the times first."
                )
        raise self._uneven(grid, "width", width, len(edges) - 1)

    def grid(self, edges: Edges) -> Grid | None:
        """The grid of the time stamps, if it is coarse enough to matter to these bins."""
        M = len(edges) - 1
        if self.events < stamps.FEWEST_EVENTS or M == 1:
            return None
        return stamps.find_grid(self.times, self.weight, edges[[0, -1]], (edges[-1] - edges[0]) / M)

    def stamps_in_span(self, grid: Grid) -> np.ndarray:
        """Their positions in `grid.stamps`."""
        return np.flatnonzero(bin_of(grid.stamps, self.span, closed_end=self.own_span) == 0)

    def nearest_even_size(self, M: int) -> int:
        """M, or if that many equal bins would be refused, the nearest number that is not."""
        grid = self.grid(widths.equal_edges(self.span, M))
        if grid is None or self._even_edges(grid, M) is not None:
            return M
        return next(self._even_sizes(grid, M), 1)

    def idle_days(self, edges: Edges) -> tuple[int, int]:
        """The whole days by which calendar bins reach beyond the first time, and the last."""
        if not isinstance(edges, pd.DatetimeIndex) or edges[1] - edges[0] <= widths.DAY:
            return 0, 0
        first, last = self.span.tz_localize(None)
        start, second, end = edges[[0, 1, -1]].tz_localize(None)
        if self.usual_gap > NEARLY_A_BIN * (second - start):
            return 0, 0  # one stamp stands for a whole bin, as with monthly data
        return max((first - start).days, 0), max((end - last.normalize()).days - 1, 0)

    def _is_even(self, grid: Grid, edges: Edges, *, closed_end: bool = False) -> bool:
        bins = bin_of(grid.stamps, edges, closed_end=closed_end)
        return grid.is_cut_evenly(bins, shares(edges), self.events)

    def _even_edges(self, grid: Grid, M: int) -> Edges | None:
        """M bins that cut the stamps evenly: equal ones, or else nearly equal runs of stamps."""
        edges = widths.equal_edges(self.span, M)
        if self._is_even(grid, edges, closed_end=self.own_span):
            return edges
        inside = self.stamps_in_span(grid)
        if grid.is_dates:  # 14 dates and 15 hold other days of the week, so runs must be equal
            nearly_equal = len(inside) >= M and len(inside) % M == 0
        else:
            nearly_equal = len(inside) >= MANY_STAMPS * M
        if not nearly_equal:
            return None
        firsts = inside[np.arange(1, M) * len(inside) // M]  # of each bin after the first
        if isinstance(edges, pd.DatetimeIndex):
            end = grid.stamps[[inside[-1] + 1]] if self.own_span else self.span[1:]
            edges = self.span[:1].append([grid.stamps[firsts], end])
        else:  # a numeric stamp stands for the step before it
            start = self.span[0] - grid.step * self.own_span
            edges = np.r_[start, grid.stamps[firsts - 1], self.span[1]]
        return edges if self._is_even(grid, edges) else None

    def _even_sizes(self, grid: Grid, near: int) -> Iterator[int]:
        """Numbers of bins that divide the stamps, or the gaps between them, the nearest first."""
        found = len(self.stamps_in_span(grid))
        sizes = {*divisors(found), *divisors(found - 1)} - {1}
        for M in sorted(sizes, key=lambda M: abs(np.log(M / near))):
            if M <= widths.MAX_BINS and self._even_edges(grid, M) is not None:
                yield M

    def _uneven(self, grid: Grid, name: str, value: Any, M: int) -> UnevenBins:
        sizes = ", ".join(map(str, sorted(islice(self._even_sizes(grid, M), SIZES_ADVISED))))
        return UnevenBins(
            f"{name} must cut the time stamps evenly; got {value!r}. The stamps come in steps of "
            f"{grid.width}, so some bins would get more than their share, which would look like a "
            f"rhythm in the data. Use {f'M = {sizes}, or ' if sizes else ''}width={grid.width!r} "
            f"or a multiple{'' if self.own_span else ', with no window'}."
        )


def divisors(number: int) -> list[int]:
    return (np.flatnonzero(number % np.arange(1, number + 1) == 0) + 1).tolist()


def _extent(times: Any) -> Edges:
    """The first time and the last."""
    if isinstance(times, pd.DatetimeIndex):
        extent = times[[times.asi8.argmin(), times.asi8.argmax()]]
        if extent.hasnans:  # NaT is stored as the smallest integer
            raise ValueError("time must hold dates; got NaT.")
        return extent
    extent = np.array([times.min(), times.max()], dtype=float)
    arguments.finite("time", extent)
    return extent

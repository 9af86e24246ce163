"""The histogram estimator of the intensities, and its double unfolding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ._numerics import arguments, storage
from ._numerics.bins import binning
from ._numerics.bins.binning import Edges
from ._numerics.bins.cutting import Timeline
from ._numerics.blocks import Block, row_blocks
from ._numerics.storage import Counts
from .events import Events


@dataclass(frozen=True, eq=False, repr=False)
class Histogram:
    """The number of events on each edge, in each layer and each bin.

    Attributes
    ----------
    counts : NumPy or SciPy sparse array (M N, L N)
        Row m N + i and column l N + j count the events from i to j in layer l during bin m.
    edges : float array or DatetimeIndex (M + 1,)
    nodes, layers : Index
    outside : int
        The number of events that fell outside the window.
    idle_days : (int, int)
        The days before the first event and after the last, where `width` grew the window.
    observed : two times, or None
        The stretch that the events cover, where `width` grew the window.
    """

    counts: Counts
    edges: Edges
    nodes: pd.Index
    layers: pd.Index
    outside: int = 0
    idle_days: tuple[int, int] = (0, 0)
    observed: Edges | None = None

    @classmethod
    def from_counts(cls, counts: Any, *, nodes: Any = None, layers: Any = None) -> "Histogram":
        """Wrap counts in equal bins of (0, 1]: an (M, L, N, N) array, or M lists of L matrices.

        >>> Histogram.from_counts([[[[0, 1], [2, 0]]], [[[0, 3], [1, 1]]]]).unfolded()
        array([[0., 2.],
               [4., 0.],
               [0., 6.],
               [2., 2.]])
        """
        matrix, N = storage.unfold(counts)
        M, L = matrix.shape[0] // N, matrix.shape[1] // N
        names = arguments.labels("nodes", nodes, N), arguments.labels("layers", layers, L)
        return cls(matrix, np.arange(M + 1) / M, *names)

    @property
    def M(self) -> int:
        return len(self.edges) - 1

    @property
    def N(self) -> int:
        return len(self.nodes)

    @property
    def L(self) -> int:
        return len(self.layers)

    @cached_property
    def total(self) -> int:
        """The number of events."""
        return storage.total(self.counts)

    @cached_property
    def sent(self) -> np.ndarray:
        """The events from each node in each bin, (M, N)."""
        return self.counts.sum(axis=1).reshape(self.M, self.N)

    @cached_property
    def received(self) -> np.ndarray:
        """The events to each node in each layer, (L, N)."""
        return self.counts.sum(axis=0).reshape(self.L, self.N)

    @cached_property
    def is_undirected(self) -> bool:
        """Whether every count from i to j equals that from j to i, as after `Events.undirected`."""
        balanced = np.array_equal(self.sent.sum(axis=0), self.received.sum(axis=0))
        return balanced and storage.is_symmetric(self.counts, self.N)

    @property
    def is_bipartite(self) -> bool:
        """Whether sources and targets are two kinds of node: none both sends and receives."""
        return not np.any(self.sent.any(axis=0) & self.received.any(axis=0))

    @property
    def shares(self) -> np.ndarray:
        """Each bin's share of the window, (M,): 1 / M when the bins are equal."""
        return binning.shares(self.edges)

    @cached_property
    def exposure(self) -> np.ndarray:
        """The `shares`, less the time before the log starts and after it stops: (M,).

        Time without events may only be a night. So an end bin loses it only so far as that bin
        would look quieter than the next. With no whole bin to compare, it loses its `idle_days`.
        """
        shares, window = self.shares, self.edges[-1] - self.edges[0]
        if self.observed is None:
            return shares
        exposure, ends, inner = shares.copy(), [0, -1], [1, -2]
        if self.M > 2:
            totals = self.sent.sum(axis=1)
            observed = np.asarray((self.observed - self.edges[0]) / window, float)
            covered = np.diff(self.unit_edges.clip(*observed))
            as_busy = shares[inner] * totals[ends] / np.maximum(totals[inner], 1)
            exposure[ends] = as_busy.clip(covered[ends], shares[ends])
        elif any(self.idle_days):
            np.subtract.at(exposure, ends, pd.to_timedelta(self.idle_days, "D") / window)
        return exposure

    @property
    def unit_edges(self) -> np.ndarray:
        """The edges with the window rescaled to run from 0 to 1, as in a model: (M + 1,)."""
        return np.r_[0, self.shares.cumsum()]

    @property
    def row_scale(self) -> np.ndarray:
        """What turns each row of counts into intensities, (M N,): M when the bins are equal."""
        shares = self.shares
        scale = np.full(self.M, float(self.M)) if np.ptp(shares) == 0 else 1 / shares
        return scale.repeat(self.N)

    @property
    def row_weight(self) -> np.ndarray:
        """How much each row of Λ̂ counts in a fit, (M N,): 1 when the bins are equal.

        The noise in a row grows as its bin gets shorter. This weight, √(M × share), evens that out.
        """
        return np.sqrt(self.M / self.row_scale)

    def blocks(self) -> Iterator[Block]:
        """The counts, a few rows at a time, in one form for both kinds of storage."""
        return row_blocks(self.counts)

    def unfolded(self) -> Counts:
        """Λ̂ = M × counts, in events per window: time blocks down, layer blocks across.

        Bins of unequal length are each divided by their own share of the window.
        """
        return storage.scale_rows(self.counts, self.row_scale)

    def merged(self, bins: int) -> "Histogram":
        """Join each run of `bins` bins into one. The last may be shorter."""
        bins = arguments.integer("bins", bins, high=self.M, why="at most M")
        counts = storage.add_blocks(self.counts, self.N, bins)
        return replace(self, counts=counts, edges=self.edges[np.r_[0 : self.M : bins, self.M]])

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell with events: source, target, layer, bin, start, end and count."""
        cells = storage.filled_cells(self.counts)
        (m, i), (l, j) = np.divmod(cells.row, self.N), np.divmod(cells.col, self.N)
        names = {"source": self.nodes[i], "target": self.nodes[j], "layer": self.layers[l]}
        bins = {"bin": m, "start": self.edges[m], "end": self.edges[m + 1]}
        return pd.DataFrame(names | bins | {"count": cells.data.astype(np.int64)})

    def __repr__(self) -> str:
        rows, columns = self.counts.shape
        return (
            f"Histogram of {self.total:,} events: M = {self.M:,} bins, L = {self.L:,} layers, "
            f"N = {self.N:,} nodes\n  from {self.edges[0]} to {self.edges[-1]}\n"
            f"  unfolds to {rows:,} × {columns:,}"
            + (f"\n  events outside the window: {self.outside:,}" if self.outside else "")
            + "".join(
                f"\n  the {end} bin may look quiet: {days:,} of its days lie {side} every event"
                for end, side, days in zip(
                    ("first", "last"), ("before", "after"), self.idle_days, strict=True
                )
                if days
            )
        )


def histogram(
    events: Events,
    M: int | None = None,
    *,
    width: Any = None,
    window: tuple[Any, Any] | None = None,
) -> Histogram:
    """Count the events in bins of time.

    Parameters
    ----------
    events : Events, or a Dask DataFrame with the columns of `Events.to_frame`
    M : int, optional
        The number of equal bins.
    width : str, Timedelta or number, optional
        In place of M, the length of a bin: "6h", "1D", "1W" or "1M" (a month) on the calendar,
        or a number for numeric times.
    window : (start, end), optional
        The period to count. By default, the events' own. A calendar window excludes its end.

    Raises
    ------
    ValueError
        If the bins would cut coarse time stamps unevenly, as 28 bins cut 30 dates, since that
        would look like a rhythm in the data. The message names bins that work.
        Also if there is no window and a few stray times lie far from the rest. The message shows
        them, and the call that leaves them out.
    """
    arguments.instance("events", events, Events, "read_events")
    if (M is None) == (width is None):
        raise ValueError(f"Give exactly one of M and width; got M={M!r} and width={width!r}.")
    timeline = Timeline.of(events.time, events.weight, events.window if window is None else window)
    edges = timeline.bins_of_width(width) if M is None else timeline.equal_bins(M)
    counts = count(events, edges, closed_end=timeline.own_span and width is None)
    hist = Histogram(counts, edges, events.nodes, events.layers)
    if timeline.own_span and M is None:
        hist = replace(hist, idle_days=timeline.idle_days(edges), observed=timeline.observed)
    return with_outside(hist, len(events))


def count(events: Events, edges: Edges, *, closed_end: bool) -> Counts:
    """The unfolded counts: an event adds one to row m N + i and column l N + j."""
    M, L, N = len(edges) - 1, len(events.layers), len(events.nodes)
    storage.refuse_too_large(M, L, N)
    cells = binning.bin_of(events.time, edges, closed_end=closed_end)
    cells = cells.astype(storage.count_type(M * N * L * N), copy=False)
    # Number the cells along the rows. Bin -1, outside the window, gives a negative number.
    for size, position in (N, events.source), (L, events.layer), (N, events.target):
        cells *= size
        cells += position
    inside = cells >= 0 if cells.min(initial=0) < 0 else slice(None)
    weights = None if events.weight is None else events.weight[inside]
    return storage.tally_cells(cells[inside], (M * N, L * N), weights)


def with_outside(hist: Histogram, events: int) -> Histogram:
    """Note how many of the events missed the window, and refuse it if all did."""
    if (total := hist.total) == 0:
        raise ValueError(
            "window must hold at least one event; "
            f"got no events from {hist.edges[0]} to {hist.edges[-1]}."
        )
    return replace(hist, outside=events - total)

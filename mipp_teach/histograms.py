"""The histogram estimator of the intensities, and its double unfolding."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from . import arguments, binning, storage
from .binning import Edges
from .events import Events
from .storage import Counts


@dataclass(frozen=True, eq=False, repr=False)
class Histogram:
    """The number of events on each edge, in each layer and each bin.

    Attributes
    ----------
    counts : NumPy or SciPy sparse array (M N, L N)
        Row m N + i and column l N + j count the events from i to j in layer l during bin m.
    edges : float array or DatetimeIndex (M + 1,)
    nodes, layers : Index
    """

    counts: Counts
    edges: Edges
    nodes: pd.Index
    layers: pd.Index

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

    @property
    def total(self) -> int:
        """The number of events."""
        return int(self.counts.sum())

    @property
    def shares(self) -> np.ndarray:
        """Each bin's share of the window, (M,): 1 / M when the bins are equal."""
        return binning.shares(self.edges)

    @property
    def row_scale(self) -> np.ndarray:
        """What turns each row of counts into intensities, (M N,): M when the bins are equal."""
        shares = self.shares
        return (np.full(self.M, float(self.M)) if np.ptp(shares) == 0 else 1 / shares).repeat(
            self.N
        )

    def unfolded(self) -> Counts:
        """Λ̂ = M × counts, in events per window: time blocks down, layer blocks across.

        Bins of unequal length are each divided by their own share of the window.
        """
        return storage.scale_rows(self.counts, self.row_scale)

    def merged(self, bins: int) -> "Histogram":
        """Join each run of `bins` bins into one. The last may be shorter."""
        bins = arguments.integer("bins", bins, high=self.M, why="at most M")
        rows = np.arange(self.M * self.N)
        new_rows = rows // self.N // bins * self.N + rows % self.N
        ones: np.ndarray = np.ones(len(rows), storage.count_type(int(self.counts.max()) * bins))
        counts = sparse.csr_array((ones, (new_rows, rows))) @ self.counts
        return replace(self, counts=counts, edges=self.edges[np.r_[0 : self.M : bins, self.M]])

    def __repr__(self) -> str:
        rows, columns = self.counts.shape
        return (
            f"Histogram of {self.total:,} events: M = {self.M:,} bins, L = {self.L:,} layers, "
            f"N = {self.N:,} nodes\n  from {self.edges[0]} to {self.edges[-1]}\n"
            f"  unfolds to {rows:,} × {columns:,}"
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
    events : Events
    M : int, optional
        The number of equal bins.
    width : str, optional
        In place of M, the length of a bin, such as "1D" or "6h".
    window : (start, end), optional
        The period to count. By default, the events' own.
    """
    arguments.instance("events", events, Events, "read_events")
    if len(events) == 0:
        raise ValueError("events must hold at least one event; got no events.")
    window = window or events.window
    edges = binning.bin_edges(events.time, M, width, window)
    bins = binning.bin_of(events.time, edges, closed_end=window is None)
    inside = bins >= 0
    if not inside.any():
        raise ValueError(f"window must hold at least one event; got no events in {window}.")
    N, L = len(events.nodes), len(events.layers)
    rows, columns = bins * N + events.source, events.layer * N + events.target
    counts = storage.tally(rows[inside], columns[inside], ((len(edges) - 1) * N, L * N))
    return Histogram(counts, edges, events.nodes, events.layers)

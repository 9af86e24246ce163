"""A histogram's counts, rearranged as one time series for each edge that has had an event."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._numerics.edge_totals import pair_totals, with_values
from ..._numerics.grouping import adder
from ..._numerics.storage import count_type
from ...histograms import Histogram


class History:
    """The E edges (source, layer, target) that have had an event, and the P pairs that they join.

    Attributes
    ----------
    series : sparse array (E, M)
    counts : sparse array (M, E)
        The same, with a row for each bin.
    source, layer, target : arrays (E,)
    columns : array (C,)
        The columns l N + j of the unfolded histogram that hold an event.
    column : array (E,)
        Each edge's position among those.
    pair : array (E,)
        Each edge's position among the pairs (source, target), which include every reverse.
    pair_source, pair_target, reverse : arrays (P,)
    may_send, may_receive : bool arrays (N,)
        All true, unless sources and targets are two kinds of node.
    """

    def __init__(self, hist: Histogram) -> None:
        self.L, self.N = L, N = hist.L, hist.N
        self.counts, edges = _by_edge(hist)
        self.series = self.counts.T.tocsr()
        self.source, column = map(_small, np.divmod(edges, L * N))
        self.layer, self.target = map(_small, np.divmod(column, np.int64(N)))
        filled = np.bincount(column, minlength=L * N) > 0
        self.columns, self.column = np.flatnonzero(filled), _small(filled.cumsum() - 1)[column]
        self._edges = _pattern(self.source, column, (N, L * N))

        one_way = pair_totals(self._edges).T.tocsr()  # transposing sorts it, in linear time
        self._pairs = one_way + one_way.T
        numbers = with_values(self._pairs, _small(np.arange(self._pairs.nnz)))
        self.pair, self.reverse = numbers[self.source, self.target], numbers.T.tocsr().data
        self.pair_target = self._pairs.indices
        self.pair_source = self.pair_target[self.reverse]

        self.has_loops = bool(np.any(self.source == self.target))
        self.is_undirected = hist.is_undirected
        self.may_send = (hist.received.sum(axis=0) == 0) | (not hist.is_bipartite)
        self.may_receive = (hist.sent.sum(axis=0) == 0) | (not hist.is_bipartite)

        # Multiplying by this adds up the values of each pair's edges.
        self.by_pair = adder(self.pair, len(self.reverse)).tocsr()

    @cached_property
    def busy_bins(self) -> np.ndarray:
        """The bins that hold events."""
        return np.flatnonzero(np.diff(self.counts.indptr))

    @cached_property
    def sent(self) -> sparse.csr_array:
        """The events from each node in each bin, (N, M)."""
        return adder(self.source, self.N).tocsr() @ self.series

    @cached_property
    def received(self) -> sparse.csr_array:
        """The events to each node in each bin, (N, M)."""
        return adder(self.target, self.N).tocsr() @ self.series

    def in_layer(self, layer: int | None) -> np.ndarray:
        """Which edges are in a layer. With None, all are."""
        return np.ones(len(self.layer), bool) if layer is None else self.layer == layer

    def met(self, layer: int | None = None) -> sparse.csr_array:
        """Whether each source has had an event to each target, (N, N), in one layer or in any."""
        return self.pair_matrix(self.by_pair @ self.in_layer(layer) > 0)

    def edge_matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Values of the edges, as a matrix (N, L N)."""
        return with_values(self._edges, values)

    def compact_matrix(self, values: np.ndarray) -> sparse.csr_array:
        """The same with only the C columns that hold an event. Zeros are not stored."""
        parts: Any = values, self.column, self._edges.indptr
        matrix = sparse.csr_array(parts, (self.N, len(self.columns)), np.float32, copy=True)
        matrix.eliminate_zeros()
        return matrix

    def pair_matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Values of the pairs, as a matrix (N, N)."""
        return with_values(self._pairs, values)


def _by_edge(hist: Histogram) -> tuple[sparse.csr_array, np.ndarray]:
    """The counts as (M, E), and each edge's number (i L + l) N + j, in increasing order."""
    cells = sparse.csr_array(hist.counts)
    sources = np.tile(np.arange(hist.N), hist.M).repeat(np.diff(cells.indptr))
    numbers = sources * cells.shape[1] + cells.indices
    order = np.argsort(numbers, kind="stable")  # quick, since each bin is in order already
    first = np.diff(numbers[order], prepend=-1) > 0
    edge_of_cell: np.ndarray = np.empty(len(order), count_type(len(order)))
    edge_of_cell[order] = first.cumsum() - 1
    parts: Any = cells.data.astype(float), edge_of_cell, _small(cells.indptr[:: hist.N])
    counts = sparse.csr_array(parts, (hist.M, first.sum()))
    counts.sort_indices()
    return counts, numbers[order[first]]


def _small(positions: np.ndarray) -> np.ndarray:
    """In 32 bits where they fit, which halves most of a forecast's memory."""
    return positions.astype(count_type(positions.max()))


def _pattern(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """Ones in these cells, which are in order."""
    row_starts = _small(rows.searchsorted(np.arange(shape[0] + 1, dtype=rows.dtype)))
    return sparse.csr_array((np.ones(len(rows), np.float32), columns, row_starts), shape)

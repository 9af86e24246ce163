"""A histogram's counts, rearranged as one time series for each edge that has had an event."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ...histograms import Histogram


class History:
    """The E edges (source, layer, target) that have had an event, and the P pairs that they join.

    Attributes
    ----------
    counts : sparse array (M, E)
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
        self.M, self.L, self.N = M, L, N = hist.M, hist.L, hist.N
        cells = sparse.csr_array(hist.counts)
        sources = np.tile(np.arange(N), M).repeat(np.diff(cells.indptr))
        edge_of_cell, edges = pd.factorize(sources * (L * N) + cells.indices, sort=True)
        parts = cells.data.astype(float), edge_of_cell, cells.indptr[::N].copy()
        self.counts = sparse.csr_array(parts, (M, len(edges)))  # type: ignore[arg-type]
        self.counts.sort_indices()
        self.source, self.layer, self.target = np.unravel_index(edges, (N, L, N))
        self.column, self.columns = pd.factorize(edges % (L * N), sort=True)

        both_ways = np.append(self.source * N + self.target, self.target * N + self.source)
        pairs, positions = np.unique(both_ways, return_inverse=True)
        self.pair, back = np.split(positions, 2)
        self.pair_source, self.pair_target = np.divmod(pairs, N)
        self.reverse = np.empty_like(pairs)
        self.reverse[self.pair], self.reverse[back] = back, self.pair

        self.has_loops = bool(np.any(self.source == self.target))
        self.is_undirected = hist.is_undirected
        self.may_send = (hist.received.sum(axis=0) == 0) | (not hist.is_bipartite)
        self.may_receive = (hist.sent.sum(axis=0) == 0) | (not hist.is_bipartite)

        # Multiplying by one of these adds up the values of edges, or of pairs, in groups.
        self.by_source, self.by_target = _adder(self.source, N), _adder(self.target, N)
        self.by_column = _adder(self.column, len(self.columns))
        self.by_pair = _adder(self.pair, len(pairs)).tocsr()
        self.pairs_by_source = _adder(self.pair_source, N)
        self._by_bin = self.counts.T

    @cached_property
    def busy_bins(self) -> np.ndarray:
        """The bins that hold events."""
        return np.flatnonzero(np.diff(self.counts.indptr))

    @cached_property
    def received(self) -> np.ndarray:
        """The events to each node in each bin, (M, N)."""
        return (self.counts @ self.by_target.T).toarray()

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """Each edge's sum over the bins, (E, K), for K sets of weights, (M, K)."""
        return self._by_bin @ weights

    def in_bin(self, m: int) -> tuple[np.ndarray, np.ndarray]:
        """The edges that have events in bin m, and their counts."""
        cells = slice(*self.counts.indptr[m : m + 2])
        return self.counts.indices[cells], self.counts.data[cells]

    def in_layer(self, layer: int | None) -> np.ndarray:
        """Which edges are in a layer. With None, all are."""
        return np.ones(len(self.layer), bool) if layer is None else self.layer == layer

    def met(self, layer: int | None = None) -> sparse.csr_array:
        """Whether each source has had an event to each target, (N, N), in one layer or in any."""
        return self.pair_matrix(self.by_pair @ self.in_layer(layer) > 0)

    def edge_matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Values of the edges, as a matrix (N, C)."""
        return _matrix(values, self.source, self.column, (self.N, len(self.columns)))

    def pair_matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Values of the pairs, as a matrix (N, N)."""
        return _matrix(values, self.pair_source, self.pair_target, (self.N, self.N))


def _adder(groups: np.ndarray, size: int) -> sparse.csc_array:
    items = len(groups)
    return sparse.csc_array((np.ones(items), groups, np.arange(items + 1)), (size, items))


def _matrix(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """The cells above zero, given in order of their rows."""
    filled = np.flatnonzero(values)
    row_starts = rows[filled].searchsorted(np.arange(shape[0] + 1))
    return sparse.csr_array((values[filled], columns[filled], row_starts), shape)

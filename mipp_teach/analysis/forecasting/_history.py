"""A histogram's counts, rearranged as one time series for each edge that has had an event."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._numerics.grouping import adder
from ..._numerics.storage import count_type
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
        self.L, self.N = L, N = hist.L, hist.N
        self.counts, edges = _by_edge(hist)
        self.source, self.layer, self.target = map(_small, np.unravel_index(edges, (N, L, N)))
        self.column, self.columns = map(_small, pd.factorize(edges % (L * N), sort=True))
        pairs, self.pair, self.reverse = _pairs(self.source, self.target, N)
        self.pair_source, self.pair_target = map(_small, np.divmod(pairs, N))

        self.has_loops = bool(np.any(self.source == self.target))
        self.is_undirected = hist.is_undirected
        self.may_send = (hist.received.sum(axis=0) == 0) | (not hist.is_bipartite)
        self.may_receive = (hist.sent.sum(axis=0) == 0) | (not hist.is_bipartite)

        # Multiplying by one of these adds up the values of edges, or of pairs, in groups.
        self.by_source, self.by_target = adder(self.source, N), adder(self.target, N)
        self.by_column = adder(self.column, len(self.columns))
        self.by_pair = adder(self.pair, len(pairs)).tocsr()
        self.pairs_by_source = adder(self.pair_source, N)
        self._by_bin = self.counts.T

    @cached_property
    def busy_bins(self) -> np.ndarray:
        """The bins that hold events."""
        return np.flatnonzero(np.diff(self.counts.indptr))

    @cached_property
    def sent(self) -> sparse.csr_array:
        """The events from each node in each bin, (M, N)."""
        return self.counts @ self.by_source.T

    @cached_property
    def received(self) -> sparse.csr_array:
        """The events to each node in each bin, (M, N)."""
        return self.counts @ self.by_target.T

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """Each edge's sum over the bins, (E, K), for K sets of weights, (M, K)."""
        return self._by_bin @ weights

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


def _by_edge(hist: Histogram) -> tuple[sparse.csr_array, np.ndarray]:
    """The counts as (M, E), and each edge's number (i L + l) N + j, in increasing order."""
    cells = sparse.csr_array(hist.counts)
    sources = np.tile(np.arange(hist.N), hist.M).repeat(np.diff(cells.indptr))
    edge_of_cell, edges = pd.factorize(sources * cells.shape[1] + cells.indices, sort=True)
    parts: Any = cells.data.astype(float), _small(edge_of_cell), _small(cells.indptr[:: hist.N])
    counts = sparse.csr_array(parts, (hist.M, len(edges)))
    counts.sort_indices()
    return counts, edges


def _pairs(source: np.ndarray, target: np.ndarray, N: int) -> tuple[np.ndarray, ...]:
    """Each pair's number i N + j, each edge's position among them, and each pair's reverse."""
    both_ways = np.ravel_multi_index((np.append(source, target), np.append(target, source)), (N, N))
    pairs, positions = np.unique(both_ways, return_inverse=True)
    forward, back = np.split(_small(positions), 2)
    reverse = np.empty(len(pairs), forward.dtype)
    reverse[forward], reverse[back] = back, forward
    return pairs, forward, reverse


def _small(positions: np.ndarray) -> np.ndarray:
    """In 32 bits where they fit, which halves most of a forecast's memory."""
    return positions.astype(count_type(positions.max()))


def _matrix(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """The cells above zero, given in order of their rows."""
    filled = np.flatnonzero(values)
    row_starts = _small(rows[filled].searchsorted(np.arange(shape[0] + 1, dtype=rows.dtype)))
    return sparse.csr_array((values[filled], columns[filled], row_starts), shape)

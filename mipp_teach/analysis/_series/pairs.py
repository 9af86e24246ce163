"""The counts with a row for each pair of nodes that has an event, and a column for each bin."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._numerics import arguments
from ...histograms import Histogram


@dataclass(frozen=True, eq=False)
class Pairs:
    """Row e of `counts` holds the events between `node[e]` and `partner[e]`, bin by bin."""

    node: np.ndarray
    partner: np.ndarray
    counts: Any
    N: int

    @classmethod
    def of(cls, hist: Histogram, layer: object = None) -> "Pairs":
        """The pairs as their sources see them, in one layer or in all of them together."""
        counts, N = sparse.csr_array(hist.counts), hist.N
        if layer is not None:
            l = arguments.position("layer", layer, hist.layers)
            counts = counts[:, l * N : (l + 1) * N]
        cells = by_target(counts, counts.data, N)
        cells.sum_duplicates()  # the layers
        i, j, m, is_first = cell_labels(cells)
        starts = np.flatnonzero(np.append(is_first, True)).astype(m.dtype)
        parts: Any = cells.data.astype(float), m, starts
        return cls(i[is_first], j[is_first], sparse.csr_array(parts, (len(starts) - 1, hist.M)), N)

    def sides(self, undirected: bool) -> dict[str, "Pairs"]:
        """The pairs as each end sees them. An undirected log has only one side to see."""
        if undirected:
            return {"source": self}
        return {"source": self, "target": replace(self, node=self.partner, partner=self.node)}

    @cached_property
    def by_node(self) -> np.ndarray:
        """Each node's events in each bin, (N, M)."""
        M, cells = self.counts.shape[1], self.counts
        cell = np.multiply(self.node, M, dtype=np.intp).repeat(np.diff(cells.indptr))
        cell += cells.indices
        return np.bincount(cell, cells.data, self.N * M).astype(float).reshape(self.N, M)

    def only(self, marked: np.ndarray) -> "Pairs":
        """The pairs that are marked."""
        rows = np.flatnonzero(marked)
        return Pairs(self.node[rows], self.partner[rows], self.counts[rows], self.N)


def by_target(counts: sparse.csr_array, values: np.ndarray, N: int) -> sparse.csc_array:
    """A value for each filled cell of the counts, in order of target, then source, then bin.

    Row i M + m and column j hold those of all layers. A transposition sorts them in one pass.
    """
    parts: Any = values, counts.indices % N, counts.indptr
    by_source = np.arange(counts.shape[0]).reshape(-1, N).T.ravel()
    return sparse.csr_array(parts, (counts.shape[0], N))[by_source].tocsc()


def cell_labels(cells: sparse.csc_array) -> tuple[np.ndarray, ...]:
    """The source, target and bin of each cell of `by_target`, and whether it is a pair's first."""
    N, M = cells.shape[1], cells.shape[0] // cells.shape[1]
    i, j = cells.indices // M, np.arange(N, dtype=cells.indices.dtype).repeat(np.diff(cells.indptr))
    is_first = np.ones(len(i), bool)
    is_first[1:] = (i[1:] != i[:-1]) | (j[1:] != j[:-1])
    return i, j, cells.indices - M * i, is_first

"""The counts with a row for each pair of nodes that has an event, and a column for each bin."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._numerics import arguments
from ..._numerics.grouping import adder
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
        cells = sparse.coo_array(hist.counts)
        row, column, events = cells.row, cells.col, cells.data.astype(float)
        if layer is not None:
            kept = column // hist.N == arguments.position("layer", layer, hist.layers)
            row, column, events = row[kept], column[kept], events[kept]
        m, i = np.divmod(row, hist.N)
        pair, keys = pd.factorize(i.astype(np.int64) * hist.N + column % hist.N, sort=True)
        counts = sparse.csr_array((events, (pair, m)), shape=(len(keys), hist.M))
        return cls(keys // hist.N, keys % hist.N, counts, hist.N)

    def sides(self, undirected: bool) -> dict[str, "Pairs"]:
        """The pairs as each end sees them. An undirected log has only one side to see."""
        if undirected:
            return {"source": self}
        return {"source": self, "target": replace(self, node=self.partner, partner=self.node)}

    def by_node(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Each node's events in each bin, (N, M), with a weight on each pair if given."""
        return (adder(self.node, self.N, weights) @ self.counts).toarray()

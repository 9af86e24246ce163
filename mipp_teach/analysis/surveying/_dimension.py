"""A dimension that suits every question of a survey."""

from dataclasses import replace

import numpy as np

from ..._numerics.edge_totals import edge_totals
from ...estimators.robust import robust_duase
from ...histograms import Histogram
from ..selection import FEWEST_EVENTS, Choice, choose_d

# `choose_d` wants the fewest dimensions that predict well, which can be too few to show small
# groups. Spare ones do a robust fit little harm, while there are a few nodes to each.
FEWEST, NODES_PER_DIMENSION = 10, 4
MOST = 20  # as many as there can be groups; more make every step slower
# The search makes twenty fits, so it gets a small histogram.
BINS, EDGES = 4, 50_000


def search(hist: Histogram, seed: int) -> Choice | None:
    """`choose_d` in a few wide bins, among the busiest nodes. None if there are too few events."""
    core = _busiest(hist.merged(-(-hist.M // BINS)))
    if core.total < FEWEST_EVENTS:
        return None
    return choose_d(core, max_d=MOST, estimator=robust_duase, rng=seed)


def with_spares(hist: Histogram, choice: Choice | None) -> int:
    """The dimension to fit."""
    nodes = min(int(side.any(axis=0).sum()) for side in (hist.sent, hist.received))
    return max(choice.best if choice else 1, min(FEWEST, nodes // NODES_PER_DIMENSION))


def _busiest(hist: Histogram) -> Histogram:
    """The network among as many of the busiest nodes as have about `EDGES` edges with events."""
    source, column = edge_totals(hist.counts, hist.N).nonzero()
    if len(source) <= EDGES:
        return hist
    sizes = hist.sent.sum(axis=0) + hist.received.sum(axis=0)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    kept = rank <= np.partition(np.maximum(rank[source], rank[column % hist.N]), EDGES)[EDGES]
    counts = hist.counts[np.tile(kept, hist.M)][:, np.tile(kept, hist.L)]
    return replace(hist, counts=counts, nodes=hist.nodes[kept])

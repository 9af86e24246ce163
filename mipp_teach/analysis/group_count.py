"""How many groups a fit shows, if it shows any."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics import arguments, storage
from .._numerics.progress import progress
from ..embedding import Embedding
from ..estimators.robust import robust_duase
from ..histograms import Histogram
from . import _views as views

# An excess silhouette that simulated logs with hubs and habits, but no groups, fall short of.
CLEAR = 0.15
BEYOND_CHANCE = 0.1  # in excess silhouette: about one sparse random network in ten gets past it
SMALLEST_GROUP = 4  # nodes, on average: smaller groups arise by chance


@dataclass(frozen=True, eq=False, repr=False)
class GroupCount:
    """The result of `choose_K`.

    Attributes
    ----------
    best : int
        The number of groups. It is 1 if there are no clear ones.
    table : DataFrame, indexed by K
        The mean `silhouette` of k-means, and its `excess` over that of an even cloud of points.
    by : "partners", "contacts" or "timing"
        The view in which the groups are clearest. See `directions`.
    """

    best: int
    table: pd.DataFrame
    by: str

    def __repr__(self) -> str:
        if self.best == 1:
            return "No clear groups: no K splits the nodes much better than chance would."
        silhouette, excess = self.table.loc[self.best]
        return (
            f"K = {self.best} groups, by their {self.by}: the mean silhouette is {silhouette:.2f}, "
            f"against {silhouette - excess:.2f} for an even cloud."
            + ("\n  No larger K was tried." if self.best == self.table.index[-1] else "")
        )


def choose_K(fit: Embedding, *, side: str = "both", max_K: int = 20) -> GroupCount:
    """Choose the number of groups for `cluster`, or find that there are none.

    Of the K whose silhouette is clearly above that of an even cloud, it takes the one with the
    highest silhouette, if that is clearer than in the same log with its partners shuffled. The fit
    needs about as many dimensions as there are groups.

    >>> from mipp_teach import models, robust_duase
    >>> hist = models.random_blocks(N=60, d=4, rng=0).sample_histogram(M=5, rng=0)
    >>> choose_K(robust_duase(hist, d=4), max_K=6).best
    4
    """
    max_K = arguments.integer("max_K", max_K, low=2)
    active = views.active(fit, side)
    Ks = pd.RangeIndex(2, max(2, min(max_K, active.sum() // SMALLEST_GROUP)) + 1, name="K")
    fit, found, tables = views.robust(fit), {}, {}
    for by in progress(views.worth_trying(fit, side), "Choosing K", unit="view"):
        found[by] = views.view(fit, side, by)
        tables[by] = pd.DataFrame([found[by].clarity(K) for K in progress(Ks, "Scoring")], Ks)
    by = views.clearest({by: table["excess"].max() for by, table in tables.items()})
    table = tables[by]
    clear = table["silhouette"][(table["excess"] > CLEAR) & (active.sum() >= Ks * SMALLEST_GROUP)]
    best = int(clear.index[np.argmax(clear)]) if len(clear) else 1
    # Nodes that differ only in size lie along a curve, whose pieces can look like groups.
    if best > 1 and found[by].clarity(best, beyond_size=True).excess <= CLEAR:
        best = 1
    # Where most nodes have only two or three partners, even a random network falls into clumps.
    if best > 1:
        rewired = robust_duase(_rewired(fit.histogram), min(fit.d, fit.N))
        by_chance = views.view(rewired, side, "partners" if by == "timing" else by).clarity(best)
        best = best if table["excess"][best] > by_chance.excess + BEYOND_CHANCE else 1
    return GroupCount(best, table, by)


def _rewired(hist: Histogram) -> Histogram:
    """The totals, with one end of every pair shuffled. A node keeps its number of partners."""
    whole, N, rng = hist.merged(hist.M), hist.N, np.random.default_rng(0)
    cells = storage.filled_cells(whole.counts)
    # In a random order, so that either end of a pair may be the one that stays.
    order = rng.permutation(cells.nnz)
    source, (layer, target) = cells.row[order], np.divmod(cells.col[order], N)
    low, high = np.sort([source, target], axis=0).astype(np.int64)
    _, first, pair = np.unique(low * N + high, return_index=True, return_inverse=True)
    kept, dealt = source[first][pair], rng.permutation(target[first])[pair]
    source, target = np.where(source == kept, [kept, dealt], [dealt, kept])
    counts = sparse.csr_array((cells.data[order], (source, layer * N + target)), cells.shape)
    return replace(whole, counts=counts)

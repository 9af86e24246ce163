"""How many groups a fit shows, if it shows any."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._numerics import arguments
from .._numerics.progress import progress
from ..embedding import Embedding
from . import _views as views

# An excess silhouette that simulated logs with hubs and habits, but no groups, fall short of.
CLEAR = 0.15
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
            return "No clear groups: no K splits the nodes much better than an even cloud."
        silhouette, excess = self.table.loc[self.best]
        return (
            f"K = {self.best} groups, by their {self.by}: the mean silhouette is {silhouette:.2f}, "
            f"against {silhouette - excess:.2f} for an even cloud."
            + ("\n  No larger K was tried." if self.best == self.table.index[-1] else "")
        )


def choose_K(fit: Embedding, *, side: str = "both", max_K: int = 20) -> GroupCount:
    """Choose the number of groups for `cluster`, or find that there are none.

    Of the K whose silhouette is clearly above that of an even cloud, it takes the one with the
    highest silhouette. The fit needs about as many dimensions as there are groups.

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
    return GroupCount(best, table, by)

"""How many groups a fit shows, if it shows any."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics import arguments
from .._numerics.progress import progress
from ..embedding import Embedding
from ._clarity import SAMPLED, explained, on_leading_axes
from ._views import SMALLEST_GROUP, View, Views, clearest

MAX_K = 20  # a fit seldom has the dimensions for more
COST = 0.01  # of excess silhouette, which each further group must earn: the error of a score
LEAST_EXCESS = 0.05  # even where the standard error is tiny, since no real cloud is quite even
STANDARD_ERRORS = 3  # more than the usual two, since K and the view were chosen for their scores
TIMES_CHANCE = 1.5  # two sparse random networks seldom differ by more in their excess
CLOUDS = 16  # enough to measure their standard deviation to a fifth
MOST_DRAWS = 4  # of shuffled logs. A large one needs only one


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


def choose_K(fit: Embedding, *, side: str = "both", max_K: int = MAX_K) -> GroupCount:
    """Choose the number of groups for `cluster`, or find that there are none.

    It takes the K whose silhouette is furthest above that of an even cloud, less 0.01 a group
    and less any fall from the silhouette of a smaller K. Those groups must be clearer than any
    that the nodes' sizes would give, or the same log with its partners shuffled. The fit needs
    about as many dimensions as there are groups.

    >>> from mipp_teach import models, robust_duase
    >>> hist = models.random_blocks(N=60, d=4, rng=0).sample_histogram(M=5, rng=0)
    >>> choose_K(robust_duase(hist, d=4), max_K=6).best
    4
    """
    return count_groups(Views(fit, side), arguments.integer("max_K", max_K, low=2))


def count_groups(views: Views, max_K: int = MAX_K) -> GroupCount:
    """`choose_K`, for views that may be used again."""
    most = views.linked.sum() // SMALLEST_GROUP
    Ks, samples, tables = range(2, max(2, min(max_K, most)) + 1), {}, {}
    for by in progress(views.choices, "Choosing K", unit="view"):
        samples[by] = views.sample(by)
        tables[by] = samples[by].merits(Ks)
    by = clearest({by: (table.merit - COST * table.index).max() for by, table in tables.items()})
    table = tables[by].drop(columns="merit")
    # The cloud's score falls as K grows, which alone would reward cutting tight groups up.
    lost = table.silhouette.cummax() - table.silhouette
    K = int((table.excess - lost - COST * table.index).idxmax())
    return GroupCount(K if most >= K and _are_real(views, by, samples[by], K) else 1, table, by)


def _are_real(views: Views, by: str, view: View, K: int) -> bool:
    """Whether K groups are clearer than in clouds and logs that have none."""
    points, rng = view.points[view.sure], np.random.default_rng(0)
    found, *even = on_leading_axes(points, K, CLOUDS)
    excess = found - np.mean(even)
    if excess <= max(LEAST_EXCESS, STANDARD_ERRORS * np.std(even)):
        return False
    # Nodes that differ only in size lie along a curve, whose pieces look like those of a line.
    line = on_leading_axes(np.arange(len(points))[:, None], K)[0] - np.mean(even)
    by_size = line * explained(points, np.log(view.lengths[view.sure]))
    # Where most nodes have only a few partners, even a random network falls into clumps.
    by_chance = []
    for _ in progress(range(min(-(-SAMPLED // len(points)), MOST_DRAWS)), "Shuffling"):
        shuffled = views.sample(by, _rewired(views.totals, rng))
        clumps, *no_clumps = on_leading_axes(shuffled.points[shuffled.sure], K, MOST_DRAWS)
        by_chance.append(clumps - np.mean(no_clumps))
    return excess > TIMES_CHANCE * max(by_size, np.mean(by_chance))


def _rewired(totals: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """The totals, with one end of every pair shuffled. A node keeps its number of partners."""
    cells, N = totals.tocoo(), totals.shape[0]
    # In a random order, so that either end of a pair may be the one that stays.
    order = rng.permutation(cells.nnz)
    source, (layer, target) = cells.row[order], np.divmod(cells.col[order], N)
    low, high = np.minimum(source, target).astype(np.int64), np.maximum(source, target)
    _, first, pair = np.unique(low * N + high, return_index=True, return_inverse=True)
    kept, dealt = source[first][pair], rng.permutation(target[first])[pair]
    source, target = np.where(source == kept, [kept, dealt], [dealt, kept])
    return sparse.csr_array((cells.data[order], (source, layer * N + target)), cells.shape)

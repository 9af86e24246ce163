"""Groups of nodes: by k-means, from a tree, or from a mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import pdist

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.threads import one_thread
from ..embedding import Embedding
from ._views import View, Views, by_node, chosen, principal_components, sklearn_seed, unit_spread
from .group_count import count_groups

METHODS = ("kmeans", "ward", "mixture", "paper")
MOST_IN_TREE = 10_000  # nodes: a tree holds all their distances twice, which is then 0.8 GB
# k-means has many local optima where groups overlap, so it starts as often as is cheap.
FEWEST_STARTS, MOST_STARTS, NODES_IN_ALL_STARTS = 10, 100, 100_000
MOST_FITTED = 20_000  # nodes: a sample of so many places the centres as well as all would


def cluster(
    fit: Embedding,
    K: int | None = None,
    *,
    side: str = "both",
    by: str | None = None,
    method: str = "kmeans",
    rng: Seed = 0,
) -> pd.Series:
    """Put the nodes into K groups, numbered from 0 by falling size.

    The default groups a robust fit's own positions. Any other fit spends its dimensions on the
    busiest nodes, so its counts are first embedded afresh by `robust_duase`, with the same d.

    Parameters
    ----------
    fit : Embedding
    K : int, optional
        By default that of `choose_K`, which is 1 if there are no clear groups.
    side : "both", "source" or "target"
        Group the nodes by what they send, by what they receive, or by both. In a bipartite log,
        "both" puts sources in one group with the targets that they prefer.
    by : "partners", "contacts" or "timing", optional
        The view of `directions`. By default, that in which K groups are clearest.
    method : str
        "kmeans" groups the nodes' `directions`, which say with whom a node is active, and not how
        much. So hubs and their spokes can share a group. "ward" cuts Ward's tree of the same
        points. The other two use X and Y as they are, for any fit. "mixture" fits Gaussians, each
        with its own covariance, to the leading principal components of the trajectories and the
        target positions: it suits groups of nodes that share a position. "paper" is the recipe of
        section 5: average linkage on `smoothed` trajectories. The trees take at most 10,000 nodes.
    rng : seed
        For the starting points of "kmeans" and "mixture". Fixed by default.

    Returns
    -------
    Series, indexed by node
        A node gets -1 if it has no events on that side, is one of an isolated pair or triple, or
        lies beyond the reach of the fit's dimensions. The paper's recipe treats those as any
        other. `attrs["positions"]` says which estimator's positions were grouped.

    Examples
    --------
    >>> from mipp_teach import duase, models
    >>> fit = duase(models.smooth_blocks(N=50).sample_histogram(M=10, rng=0), d=2)
    >>> groups = cluster(fit, K=3)
    >>> groups.value_counts().tolist(), groups.attrs["positions"]
    ([20, 20, 10], 'Robust DUASE, fitted afresh')
    """
    arguments.one_of("method", method, METHODS)
    views = Views(fit, side)
    if K is None:
        count = count_groups(views)
        K, by = count.best, by or count.by
    return grouped(views, K, by, method, rng)


def grouped(
    views: Views, K: int, by: str | None, method: str = "kmeans", rng: Seed = 0
) -> pd.Series:
    """`cluster`, for views that have been used to choose K."""
    fit, side = views.given, views.side
    placed = views.linked | (method == "paper")
    K = arguments.integer("K", K, high=placed.sum(), why="at most the number of linked nodes")
    positions = fit.method
    if method in ("kmeans", "ward"):
        by = views.best(by, K)
        view = views.whole(by)
        placed, own = view.reached, views.fit is fit and not views.afresh(by)
        positions = views.fit.method + ("" if own else ", fitted afresh")

    if min(K, placed.sum()) <= 1:
        labels = np.zeros(placed.sum(), int)
    elif method == "kmeans":
        labels = _kmeans(view.points[placed], view.weights[placed], K, rng)
    elif method == "ward":
        labels = _ward(fit, view, None).cut(min(K, placed.sum()))
    elif method == "paper":
        labels = tree(fit, method=method, side=side).cut(K)
    else:
        from sklearn.mixture import GaussianMixture

        sides = {"source": [fit.X], "target": [fit.Y], "both": [fit.X, fit.Y]}[side]
        points = np.hstack([unit_spread(by_node(each)[placed]) for each in sides])
        mixture = GaussianMixture(K, n_init=5, random_state=sklearn_seed(rng))
        with one_thread():
            labels = mixture.fit_predict(principal_components(points, K))
    groups = pd.Series(_by_size(labels), fit.nodes[placed], name="cluster")
    groups = groups.reindex(fit.nodes, fill_value=-1).rename_axis("node")
    groups.attrs["positions"] = positions
    return groups


def _kmeans(points: np.ndarray, weights: np.ndarray, K: int, rng: Seed) -> np.ndarray:
    from sklearn.cluster import KMeans

    seed = sklearn_seed(rng)
    sample = np.sort(np.random.default_rng(seed).permutation(len(points))[: max(MOST_FITTED, K)])
    starts = int(np.clip(NODES_IN_ALL_STARTS // len(sample), FEWEST_STARTS, MOST_STARTS))
    model = KMeans(min(K, len(sample)), n_init=starts, random_state=seed)
    with one_thread():
        return model.fit(points[sample], sample_weight=weights[sample]).predict(points)


def smoothed(fit: Embedding) -> np.ndarray:
    """The paper's X̌, a row for each node: (N, M d). It depends on the frame of the fit.

    Each dimension is centred and divided by its standard deviation, over all nodes and bins, then
    averaged over a window of five bins. Near the ends the window holds the bins that exist.
    """
    spread = fit.X.std(axis=(0, 1))
    X = (fit.X - fit.X.mean(axis=(0, 1))) / np.where(spread > 0, spread, 1)
    inside = uniform_filter1d(np.ones((len(X), 1, 1)), 5, axis=0, mode="constant")
    return by_node(uniform_filter1d(X, 5, axis=0, mode="constant") / inside)


def directions(
    fit: Embedding, *, side: str = "both", by: str | None = None, K: int | None = None
) -> np.ndarray:
    """A row of length one for each node, which says whom it meets and not how often.

    The row holds log(1 + X · Y) with each other node, scaled by degree and cut down to d axes.
    The frame of the fit plays no part. As in `cluster`, X and Y are those of a robust fit.
    A node of which the fit knows nothing has a row of zeros.

    Parameters
    ----------
    side : "both", "source" or "target"
    by : str, optional
        "partners" uses totals over the window, to and from the others in each layer. "contacts"
        adds up the layers and the two directions, as suits meetings stored once. "timing" splits
        what a node sends by time.
    K : int, optional
        Without `by`, take the view in which K groups are clearest. Without either, take
        "partners", or "contacts" if nodes have few partners or hardly any edge has a reverse.
    """
    views = Views(fit, side)
    return views.whole(views.best(by, K)).directions


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A hierarchy of `nodes`. `linkage` is in the form of `scipy.cluster.hierarchy`."""

    linkage: np.ndarray
    nodes: pd.Index
    method: str

    def cut(self, K: int) -> np.ndarray:
        """The branch of each node, when the tree is cut into K, or fewer if nodes coincide."""
        K = arguments.integer("K", K, high=len(self.nodes), why="at most the number of nodes")
        return _by_size(hierarchy.fcluster(self.linkage, K, "maxclust"))

    def __repr__(self) -> str:
        return f"Tree of {len(self.nodes):,} nodes, by the method {self.method!r}"


def tree(
    fit: Embedding,
    *,
    method: str = "ward",
    nodes: Any = None,
    side: str = "both",
    by: str | None = None,
    K: int | None = None,
) -> Tree:
    """The hierarchy that `cluster` cuts, for "ward" or "paper". `nodes` names a subset.

    `side`, `by` and `K` choose the `directions` of Ward's tree.
    """
    arguments.one_of("method", method, ("ward", "paper"))
    views = Views(fit, side)
    if method == "ward":
        return _ward(fit, views.whole(views.best(by, K)), nodes)
    arguments.one_of("side", side, ("both", "source"))  # the recipe has only trajectories
    rows = chosen(fit, nodes, np.ones(fit.N, bool), 2, MOST_IN_TREE)
    return Tree(hierarchy.linkage(pdist(smoothed(fit)[rows]), "average"), fit.nodes[rows], method)


def _ward(fit: Embedding, view: View, nodes: Any) -> Tree:
    rows = chosen(fit, nodes, view.reached, 2, MOST_IN_TREE)
    return Tree(hierarchy.linkage(pdist(view.points[rows]), "ward"), fit.nodes[rows], "ward")


def _by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 by falling size."""
    codes = pd.factorize(labels)[0]
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]

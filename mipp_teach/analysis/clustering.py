"""Groups of nodes, and flat views of them: clusters, their tree, and t-SNE."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import pdist

from .._numerics import arguments
from .._numerics.arguments import Seed
from ..embedding import Embedding
from . import _views as views
from ._views import by_node
from .group_count import choose_K

METHODS = ("kmeans", "ward", "mixture", "paper")
MOST_IN_TREE = 10_000  # nodes: a tree holds all their distances twice, which is then 0.8 GB
MOST_IN_VIEW = 50_000  # nodes: t-SNE then takes minutes
QUICK_VIEW = 1_000  # nodes: t-SNE of more takes over a few seconds
# k-means has many local optima where groups overlap, so it starts as often as is cheap.
FEWEST_STARTS, MOST_STARTS, NODES_IN_ALL_STARTS = 10, 100, 100_000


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
        A node with no events on that side gets -1, except in the paper's recipe, which treats it
        as any other. `attrs["positions"]` says which estimator's positions were grouped.

    Examples
    --------
    >>> from mipp_teach import duase, models
    >>> fit = duase(models.smooth_blocks(N=50).sample_histogram(M=10, rng=0), d=2)
    >>> groups = cluster(fit, K=3)
    >>> groups.value_counts().tolist(), groups.attrs["positions"]
    ([20, 20, 10], 'Robust DUASE, fitted afresh')
    """
    arguments.one_of("method", method, METHODS)
    active = views.active(fit, side) | (method == "paper")
    used = views.robust(fit) if method in ("kmeans", "ward") else fit
    K = choose_K(used, side=side).best if K is None else K
    K = arguments.integer("K", K, high=active.sum(), why="at most the number of active nodes")
    if K == 1:
        labels = np.zeros(active.sum(), int)
    elif method in ("ward", "paper"):
        labels = tree(used, method=method, side=side, by=by, K=K).cut(K)
    elif method == "kmeans":
        from sklearn.cluster import KMeans

        view = views.best_view(used, side, by, K)
        starts = int(np.clip(NODES_IN_ALL_STARTS // active.sum(), FEWEST_STARTS, MOST_STARTS))
        model = KMeans(K, n_init=starts, random_state=_seed(rng))
        labels = model.fit_predict(view.points[active], sample_weight=view.weights[active])
    else:
        from sklearn.mixture import GaussianMixture

        sides = [_unit_spread(by_node(positions)[active]) for positions in _on_side(fit, side)]
        points = views.principal_components(np.hstack(sides), K)
        labels = GaussianMixture(K, n_init=5, random_state=_seed(rng)).fit_predict(points)
    groups = pd.Series(_by_size(labels), fit.nodes[active], name="cluster")
    groups = groups.reindex(fit.nodes, fill_value=-1).rename_axis("node")
    groups.attrs["positions"] = used.method + ("" if used is fit else ", fitted afresh")
    return groups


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

    Parameters
    ----------
    side : "both", "source" or "target"
    by : str, optional
        "partners" uses totals over the window, to and from the others in each layer. "contacts"
        adds up the layers and the two directions, as suits meetings stored once. "timing" splits
        what a node sends by time.
    K : int, optional
        Without `by`, take the view in which K groups are clearest. Without either, take
        "partners", or "contacts" if hardly any edge has a reverse.
    """
    return views.best_view(fit, side, by, K).directions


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
    rows = _chosen(fit, nodes, views.active(fit, side) | (method == "paper"), 2, MOST_IN_TREE)
    if method == "paper":
        arguments.one_of("side", side, ("both", "source"))  # the recipe has only trajectories
        points = smoothed(fit)[rows]
    else:
        points = views.best_view(fit, side, by, K).points[rows]
    distances = pdist(points)
    linkage = hierarchy.linkage(distances, "average" if method == "paper" else "ward")
    return Tree(linkage, fit.nodes[rows], method)


def tsne(
    fit: Embedding,
    *,
    layer: Any = None,
    of: str | None = None,
    side: str = "both",
    nodes: Any = None,
    perplexity: float = 30.0,
    rng: Seed = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """A flat view in which near neighbours stay near: the columns x and y, indexed by node.

    The sizes of clumps and the distances between them mean little.

    Parameters
    ----------
    layer : name, optional
        Show Y in this layer, as in the paper's Figure 3b.
    of : "positions" or "directions", optional
        With "positions" each whole trajectory is one point, as in Figure 3a. "directions" are the
        points that `cluster` usually groups, and the default for a robust fit.
    side : "both", "source" or "target"
        As in `cluster`. For positions, "target" shows Y in all layers, in place of X.
    nodes : names, optional
        At most 50,000. By default, those with an event in the part that is shown.
    perplexity : float
        Roughly how many neighbours count. It is lowered to a third of the nodes, if need be.
    progress : bool
        Whether a view of over 1,000 nodes prints a line after every 50 of its 1,000 iterations.
    """
    from sklearn.manifold import TSNE

    perplexity = arguments.positive("perplexity", perplexity)
    active = views.active(fit, side)
    of = of or ("directions" if fit.affinity and layer is None else "positions")
    arguments.one_of("of", of, ("positions", "directions") if layer is None else ("positions",))
    if layer is not None:
        l = arguments.position("layer", layer, fit.layers)
        active, points = fit.histogram.received[l] > 0, fit.Y[l]
    elif of == "directions":
        points = views.best_view(fit, side, by=None, K=None).points
    else:  # a node that never sends has no trajectory to show
        side = "target" if side == "target" else "source"
        active, points = views.active(fit, side), by_node(_on_side(fit, side)[0])
    rows = _chosen(fit, nodes, active, 3, MOST_IN_VIEW)
    points = _unit_spread(points[rows])
    view = np.zeros((len(rows), 2))
    if points.any():
        start = "pca" if points.shape[1] > 1 else "random"
        near = min(perplexity, len(rows) / 3)
        verbose = 2 if progress and len(rows) > QUICK_VIEW else 0
        model = TSNE(perplexity=near, init=start, random_state=_seed(rng), verbose=verbose)
        view = model.fit_transform(points)
    return pd.DataFrame(view.astype(float), fit.nodes[rows].rename("node"), ["x", "y"])


def _on_side(fit: Embedding, side: str) -> list[np.ndarray]:
    return {"source": [fit.X], "target": [fit.Y], "both": [fit.X, fit.Y]}[side]


def _chosen(fit: Embedding, nodes: Any, default: np.ndarray, fewest: int, most: int) -> np.ndarray:
    """The positions of the nodes named, or else of those that `default` marks."""
    rows = np.flatnonzero(default)
    if nodes is not None:
        rows = np.array([arguments.position("nodes", node, fit.nodes) for node in nodes])
    if not fewest <= len(rows) <= most:
        raise ValueError(
            f"nodes must number from {fewest} to {most:,}; got {len(rows):,}. "
            "Name others with nodes=, or cluster with method='kmeans', which has no limit."
        )
    return rows


def _by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 by falling size."""
    codes = pd.factorize(labels)[0]
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]


def _unit_spread(points: np.ndarray) -> np.ndarray:
    """Centred, and scaled as a whole so that the mean squared length is one."""
    points = points - points.mean(axis=0)
    return points / (np.sqrt(np.sum(points**2) / len(points)) or 1)


def _seed(rng: Seed) -> int:
    """scikit-learn takes no Generator."""
    return int(np.random.default_rng(rng).integers(2**32))

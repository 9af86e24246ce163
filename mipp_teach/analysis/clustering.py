"""Groups of nodes, and flat views of them: clusters, their tree, and t-SNE."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import cdist
from tqdm import tqdm

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.svd import truncated_svd
from ..embedding import Embedding

METHODS = ("kmeans", "ward", "mixture", "paper")
MOST_IN_TREE = 10_000  # nodes: a tree holds all their distances twice, which is then 0.8 GB
MOST_IN_VIEW = 50_000  # nodes: t-SNE then takes minutes
QUICK_VIEW = 1_000  # nodes: t-SNE of more takes over a few seconds
CUSHION = 5.0  # events added to a total before dividing by its root, so that noise is not blown up
EVENTS_PER_BIN = 20  # that `directions` wants from the average node


def cluster(fit: Embedding, K: int, *, method: str = "kmeans", rng: Seed = 0) -> pd.Series:
    """Put the nodes into K groups, numbered from 0 by falling size.

    Parameters
    ----------
    fit : Embedding
    K : int
    method : str
        "kmeans" groups the nodes' `directions`, which say with whom and when a node is active,
        and not how much. So hubs and their spokes can share a group. "ward" cuts Ward's tree of
        the same points. "mixture" fits Gaussians, each with its own covariance, to the leading
        principal components of the trajectories and the target positions: it suits groups of
        nodes that share a position. "paper" is the recipe of section 5: average linkage on
        `smoothed` trajectories. The two trees take at most 10,000 nodes.
    rng : seed
        For the starting points of "kmeans" and "mixture". Fixed by default.

    Returns
    -------
    Series, indexed by node
        A node with no events gets -1, except in the paper's recipe, which treats it as any other.

    >>> from mipp_teach import duase, models
    >>> fit = duase(models.smooth_blocks(N=50).sample_histogram(M=10, rng=0), d=2)
    >>> cluster(fit, K=3).value_counts().tolist()
    [20, 20, 10]
    """
    arguments.instance("fit", fit, Embedding, "duase")
    arguments.one_of("method", method, METHODS)
    active = _active(fit)
    nodes = fit.nodes if method == "paper" else fit.nodes[active]
    K = arguments.integer("K", K, high=len(nodes), why="at most the number of active nodes")
    if K == 1:
        labels = np.zeros(len(nodes), int)
    elif method in ("ward", "paper"):
        labels = tree(fit, method=method).cut(K)
    else:
        from sklearn.cluster import KMeans
        from sklearn.mixture import GaussianMixture

        if method == "kmeans":
            points = _leading(directions(fit)[active], 4 * fit.d + K)
            model = KMeans(K, n_init=20, random_state=_seed(rng))
        else:
            sides = [_unit_spread(_by_node(side)[active]) for side in (fit.X, fit.Y)]
            points = _leading(np.hstack(sides), K)
            model = GaussianMixture(K, n_init=5, random_state=_seed(rng))
        labels = model.fit_predict(points)
    groups = pd.Series(_by_size(labels), nodes, name="cluster")
    return groups.reindex(fit.nodes, fill_value=-1).rename_axis("node")


def smoothed(fit: Embedding) -> np.ndarray:
    """The paper's X̌, a row for each node: (N, M d). It depends on the frame of the fit.

    Each dimension is centred and divided by its standard deviation, over all nodes and bins, then
    averaged over a window of five bins. Near the ends the window holds the bins that exist.
    """
    spread = fit.X.std(axis=(0, 1))
    X = (fit.X - fit.X.mean(axis=(0, 1))) / np.where(spread > 0, spread, 1)
    inside = uniform_filter1d(np.ones((len(X), 1, 1)), 5, axis=0, mode="constant")
    return _by_node(uniform_filter1d(X, 5, axis=0, mode="constant") / inside)


def directions(fit: Embedding) -> np.ndarray:
    """Each node's trajectory and its target positions, with its size taken out: a row a node.

    DUASE spends its dimensions on the busiest nodes. So the fit's counts are embedded afresh, in
    as many dimensions, with each row and column divided by the root of its typical total. Bins
    with few events are first joined. Then a node's X over all bins, and its Y over all layers,
    are each scaled to length one. The frame of the fit plays no part.

    With one bin, one layer and d = 1, nodes differ only in size, so that is left in.
    """
    if fit.d == len(fit.X) == len(fit.Y) == 1:
        return np.hstack([fit.X[0], fit.Y[0]])
    hist = fit.histogram
    wanted = max(4, hist.total / hist.N / EVENTS_PER_BIN)
    hist = hist.merged(int(np.ceil(hist.M / wanted)))
    sent = np.outer(hist.shares, hist.counts.sum(axis=1).reshape(hist.M, hist.N).sum(axis=0))
    scales = [(totals + CUSHION) ** -0.5 for totals in (sent.ravel(), hist.counts.sum(axis=0))]
    d = min(fit.d, *hist.counts.shape)
    U, values, V = truncated_svd(hist.counts, d, row_scale=scales[0], column_scale=scales[1])
    sides = [_by_node((side * np.sqrt(values)).reshape(-1, hist.N, d)) for side in (U, V)]
    lengths = [np.linalg.norm(side, axis=1, keepdims=True) for side in sides]
    # A node that the d dimensions do not reach has only rounding error, and stays at the origin.
    return np.hstack(
        [a / np.where(n > 1e-8 * n.max(), n, np.inf) for a, n in zip(sides, lengths, strict=True)]
    )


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


def tree(fit: Embedding, *, method: str = "ward", nodes: Any = None) -> Tree:
    """The hierarchy that `cluster` cuts, for "ward" or "paper". `nodes` names a subset."""
    arguments.instance("fit", fit, Embedding, "duase")
    arguments.one_of("method", method, ("ward", "paper"))
    rows = _chosen(fit, nodes, _active(fit) | (method == "paper"), 2, MOST_IN_TREE)
    points = (smoothed if method == "paper" else directions)(fit)[rows]
    firsts = tqdm(range(len(points)), "measuring distances", unit="node", leave=False, delay=3)
    distances = np.concatenate([cdist(points[[k]], points[k + 1 :])[0] for k in firsts])
    linkage = hierarchy.linkage(distances, "average" if method == "paper" else "ward")
    return Tree(linkage, fit.nodes[rows], method)


def tsne(
    fit: Embedding,
    *,
    layer: Any = None,
    of: str = "positions",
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
        Show Y in this layer, as in the paper's Figure 3b. Otherwise each node's whole trajectory
        is one point, as in Figure 3a.
    of : "positions" or "directions"
        The fit's own positions, as in the paper, or the points that `cluster` groups by default.
    nodes : names, optional
        At most 50,000. By default, those with an event (in that layer, as a target).
    perplexity : float
        Roughly how many neighbours count. It is lowered to a third of the nodes, if need be.
    progress : bool
        Whether a view of over 1,000 nodes prints a line after every 50 of its 1,000 iterations.
    """
    from sklearn.manifold import TSNE

    arguments.instance("fit", fit, Embedding, "duase")
    arguments.one_of("of", of, ("positions", "directions") if layer is None else ("positions",))
    perplexity = arguments.positive("perplexity", perplexity)
    if layer is None:
        rows = _chosen(fit, nodes, _active(fit), 3, MOST_IN_VIEW)
        points = _by_node(fit.X) if of == "positions" else directions(fit)
    else:
        l = arguments.position("layer", layer, fit.layers)
        received = fit.histogram.counts.sum(axis=0).reshape(fit.Y.shape[:2])
        rows, points = _chosen(fit, nodes, received[l] > 0, 3, MOST_IN_VIEW), fit.Y[l]
    points = _unit_spread(points[rows])
    view = np.zeros((len(rows), 2))
    if points.any():
        start = "pca" if points.shape[1] > 1 else "random"
        near = min(perplexity, len(rows) / 3)
        verbose = 2 if progress and len(rows) > QUICK_VIEW else 0
        model = TSNE(perplexity=near, init=start, random_state=_seed(rng), verbose=verbose)
        view = model.fit_transform(points)
    return pd.DataFrame(view.astype(float), fit.nodes[rows].rename("node"), ["x", "y"])


def _active(fit: Embedding) -> np.ndarray:
    """Whether each node sends or receives any event, (N,)."""
    counts, N = fit.histogram.counts, len(fit.nodes)
    return np.r_[counts.sum(axis=0), counts.sum(axis=1)].reshape(-1, N).any(axis=0)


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


def _by_node(positions: np.ndarray) -> np.ndarray:
    """(blocks, N, d) as (N, blocks × d)."""
    return positions.transpose(1, 0, 2).reshape(positions.shape[1], -1)


def _unit_spread(points: np.ndarray) -> np.ndarray:
    """Centred, and scaled as a whole so that the mean squared length is one."""
    points = points - points.mean(axis=0)
    return points / (np.sqrt(np.sum(points**2) / len(points)) or 1)


def _leading(points: np.ndarray, count: int) -> np.ndarray:
    """The first `count` principal components, where there are more than that."""
    if min(points.shape) <= count or not np.ptp(points, axis=0).any():
        return points
    U, values, _ = truncated_svd(points - points.mean(axis=0), count)
    return U * values


def _seed(rng: Seed) -> int:
    """scikit-learn takes no Generator."""
    return int(np.random.default_rng(rng).integers(2**32))

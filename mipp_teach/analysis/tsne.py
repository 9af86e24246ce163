"""A flat view of the nodes, by t-SNE."""

from typing import Any

import numpy as np
import pandas as pd

from .._numerics import arguments
from .._numerics.arguments import Seed
from ..embedding import Embedding
from ._views import Views, active, by_node, chosen, sklearn_seed, unit_spread

MOST_IN_VIEW = 50_000  # nodes: t-SNE then takes minutes
QUICK_VIEW = 1_000  # nodes: t-SNE of more takes over a few seconds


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
        At most 50,000. By default, those that have a position or a direction to show.
    perplexity : float
        Roughly how many neighbours count. It is lowered to a third of the nodes, if need be.
    progress : bool
        Whether a view of over 1,000 nodes prints a line after every 50 of its 1,000 iterations.
    """
    from sklearn.manifold import TSNE

    perplexity = arguments.positive("perplexity", perplexity)
    shown = active(fit, side)
    of = of or ("directions" if fit.affinity and layer is None else "positions")
    arguments.one_of("of", of, ("positions", "directions") if layer is None else ("positions",))
    if layer is not None:
        l = arguments.position("layer", layer, fit.layers)
        shown, points = fit.histogram.received[l] > 0, fit.Y[l]
    elif of == "directions":
        views = Views(fit, side)
        whole = views.whole(views.choices[0])
        shown, points = whole.reached, whole.points
    elif side == "target":
        points = by_node(fit.Y)
    else:  # a node that never sends has no trajectory to show
        shown, points = active(fit, "source"), by_node(fit.X)
    rows = chosen(fit, nodes, shown, 3, MOST_IN_VIEW)
    points = unit_spread(points[rows])
    view = np.zeros((len(rows), 2))
    if points.any():
        start = "pca" if points.shape[1] > 1 else "random"
        near = min(perplexity, len(rows) / 3)
        verbose = 2 if progress and len(rows) > QUICK_VIEW else 0
        model = TSNE(perplexity=near, init=start, random_state=sklearn_seed(rng), verbose=verbose)
        view = model.fit_transform(points)
    return pd.DataFrame(view.astype(float), fit.nodes[rows].rename("node"), ["x", "y"])

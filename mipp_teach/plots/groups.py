"""Pictures of groups: t-SNE views, and the tree of clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.cluster import hierarchy

from .._numerics import arguments
from ..analysis import clustering
from ..analysis.tsne import tsne as flat_view
from ..embedding import Embedding
from .names import as_text, name_point, short_names
from .style import (
    CHARACTER_INCHES,
    COLOURS,
    GREY,
    group_style,
    key,
    legend_beside,
    new_axes,
    split_by_group,
)

__all__ = ["dendrogram", "tsne"]

MOST_NAMES = 60  # along one axis


def tsne(
    view: pd.DataFrame | Embedding,
    groups: pd.Series | None = None,
    *,
    names: Sequence[Any] = (),
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A view from `mt.tsne`, coloured by `groups`, a Series indexed by node, with `names` shown.

    Given a fit, it shows the trajectories, as in the paper's Figure 3a.
    """
    view = flat_view(view) if isinstance(view, Embedding) else view
    arguments.instance("view", view, pd.DataFrame, "tsne")
    ax = new_axes(ax, size=(6.5, 4.5))
    look: dict[str, Any] = {"ls": "", "ms": 5 if len(view) < 1000 else 2.5, "mew": 0}
    if groups is None:
        ax.plot(view.x, view.y, **group_style(0), **look)
    else:
        arguments.instance("groups", groups, pd.Series, "cluster")
        if len(missing := view.index.difference(groups.index)):
            raise ValueError(
                f"groups must list every node; got none for {arguments.preview(missing)}."
            )
        keys = []
        for members, name, style in split_by_group(groups, groups.index.get_indexer(view.index)):
            ax.plot(view.x[members], view.y[members], **style, **look)
            keys.append(key(name, **style))
        if legend:
            legend_beside(ax, keys, title=as_text(groups.name or ""), ncols=1 + len(keys) // 16)
    for name, label in zip(
        arguments.listed(names), short_names(arguments.listed(names), view.index), strict=True
    ):
        spot = view.iloc[arguments.position("names", name, view.index)]
        name_point(ax, label, (spot.x, spot.y))
    ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2", title="Which nodes are alike?")
    return ax


def dendrogram(
    fit: Embedding,
    K: int | None = None,
    *,
    method: str = "ward",
    nodes: Sequence[Any] | None = None,
    side: str = "both",
    by: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The tree of the method "ward" or "paper", with K branches in the colours of `cluster`.

    `nodes` builds the tree of a subset, and `side` and `by` are as in `cluster`.
    Up to 60 leaves are named.
    """
    tree = clustering.tree(fit, method=method, nodes=nodes, side=side, by=by, K=K)
    n = len(tree.nodes)
    labels = tree.cut(1 if K is None else K)
    leaves = hierarchy.leaves_list(tree.linkage)
    # SciPy's own drawing recurses, and fails on the deep trees that average linkage makes.
    # Leaves are numbered from 0 to n − 1 and joins from n on, each after both of its branches.
    x, height = np.r_[np.argsort(leaves), np.zeros(n - 1)], np.r_[np.zeros(n), tree.linkage[:, 2]]
    colours, lines = [COLOURS[label % len(COLOURS)] for label in labels], []
    owner = list(labels)
    for join, (a, b) in enumerate(tree.linkage[:, :2].astype(int), start=n):
        x[join] = (x[a] + x[b]) / 2
        owner.append(owner[a] if owner[a] == owner[b] else -1)
        colours.append(colours[a] if owner[join] >= 0 else GREY)
        for k in a, b:
            corners = [(x[k], height[k]), (x[k], height[join]), (x[join], height[join])]
            lines.append((corners, colours[k]))
    shown = short_names(tree.nodes[leaves], fit.nodes) if n <= MOST_NAMES else []
    ax = new_axes(ax, size=(9, 3.5 + CHARACTER_INCHES * max(map(len, shown), default=3)))
    ax.add_collection(LineCollection([c for c, _ in lines], colors=[c for _, c in lines], lw=1.2))
    ax.set_xticks(range(len(shown)), shown, rotation=90, fontsize=9)
    ax.set(xlim=(-1, n), ylim=(0, 1.05 * height.max() or 1), title="Which nodes join first?")
    ax.set(xlabel=f"{n:,} nodes", ylabel="distance at which groups join")
    return ax

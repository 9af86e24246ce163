"""Pictures of an embedding: X through time, and Y layer by layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._numerics import arguments
from ..alignment import edges_in_model_time
from ..embedding import Embedding
from ..model import Model
from .names import LONGEST_NAME, short_names
from .style import (
    COLOURS,
    GREY,
    TRUTH,
    group_style,
    key,
    legend_beside,
    line_width,
    new_axes,
    split_by_group,
    time_axis,
)

__all__ = ["activity", "positions", "trajectories"]

MOST_DOTS, MOST_CROSSES = 30_000, 1_000  # more than this paint a solid blot, and are thinned
MOST_MARKERS = 40  # along one line, so that they stand apart
MEAN: dict[str, Any] = {"marker": "^", "ms": 6, "mec": "black", "mew": 0.6, "ls": ""}
TRUE: dict[str, Any] = {"marker": "x", "ms": 6, "color": TRUTH, "mew": 1.2, "ls": ""}


def trajectories(
    fit: Embedding,
    model: Model | None = None,
    *,
    nodes: Sequence[Any] | None = None,
    groups: Any = None,
    dims: tuple[int, int] = (0, 1),
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """X in the plane of two dimensions: a dot for each node in each bin.

    A node that never sends has no position as a source, and is left out. Past 30,000 dots, or
    1,000 true positions, crowds are thinned and lone points are kept.

    Parameters
    ----------
    fit : Embedding
        With d = 1, the one dimension is drawn against the bin.
    model : Model, optional
        Its true positions at the bins' centres become black crosses. Align the fit first.
    nodes : names, optional
        Nodes whose paths are joined up and named.
    groups : array or Series (N,), optional
        Colours the dots and adds each group's mean. By default, the model's groups.
    """
    groups = _groups(fit, model, groups)
    joined = [] if nodes is None else chosen_nodes(fit, nodes)
    ax = new_axes(ax, size=(6.5, 4.5))
    truth = None
    if model is not None:
        edges = edges_in_model_time(fit, model)
        truth = _plane(model.X((edges[:-1] + edges[1:]) / 2), dims, against=0)
    points = _plane(fit.X, dims, against=0)
    sources = fit.histogram.sent.any(axis=0)
    keys = draw_cloud(ax, points, truth, groups, faint=nodes is not None, present=sources)
    for k, (i, name) in enumerate(joined):
        keys += ax.plot(*points[:, i].T, ms=4, lw=1, label=name, **group_style(k))
    _name_axes(ax, "X", fit.d, dims, "bin")
    ax.set_title("Where does each source move?")
    if legend and keys:
        legend_beside(ax, keys)
    return ax


def positions(
    fit: Embedding,
    model: Model | None = None,
    *,
    layers: Sequence[Any] | None = None,
    groups: Any = None,
    dims: tuple[int, int] = (0, 1),
    legend: bool = True,
    ax: Any = None,
) -> Any:
    """Y in the plane of two dimensions: a panel for each layer, and a dot for each node.

    `layers` names the layers to show, by default the first six, and `ax` holds one set of axes
    for each. A node that never receives is left out. The rest is as in `trajectories`.
    """
    groups = _groups(fit, model, groups)
    names = arguments.listed(fit.layers[:6] if layers is None else layers)
    shown = [arguments.position("layer", name, fit.layers) for name in names]
    size = (min(11, 2.5 + 2.7 * len(shown)), 3.4)
    ax = new_axes(ax, len(shown), size=size, sharex=True, sharey=True)
    panels = np.ravel(ax)
    targets = fit.histogram.received.any(axis=0)
    for panel, l, name in zip(panels, shown, short_names(names, fit.layers), strict=True):
        truth = None if model is None else _plane(model.Y[[l]], dims, against=1)
        keys = draw_cloud(
            panel, _plane(fit.Y[[l]], dims, against=1), truth, groups, present=targets
        )
        _name_axes(panel, "Y", fit.d, dims, "node")
        gap = " " if len(name) < LONGEST_NAME // 2 else "\n"
        panel.set_title(f"layer{gap}{name}" if fit.L > 1 else "Where is each target?")
    for panel in panels[1:]:
        panel.set_ylabel("")
    if legend and keys:
        legend_beside(panels[-1], keys)
    return ax


def activity(fit: Embedding, nodes: Sequence[Any] | None = None, *, ax: Axes | None = None) -> Axes:
    """The fitted number of events that each node sends in each bin: by default, the top five."""
    shown = chosen_nodes(fit, nodes, most=5)
    ax = new_axes(ax, size=(9, 3.6))
    centres = fit.edges[:-1] + (fit.edges[1:] - fit.edges[:-1]) / 2
    lines = []
    for k, (i, name) in enumerate(shown):
        if fit.affinity:  # it also knows the nodes that no dimension reaches
            values = fit.affinity.sent[:, i]
        else:
            values = fit.X[:, i] @ fit.Y.sum(axis=(0, 1)) * fit.durations
        every = 1 + len(values) // MOST_MARKERS
        look = group_style(k) | line_width(len(values))
        lines += ax.plot(centres, values, ms=4, markevery=every, label=name, **look)
    time_axis(ax, fit.edges)
    ax.set(ylabel="fitted events sent per bin", title="How busy is each source?")
    ax.set_ylim(bottom=min(0, ax.get_ylim()[0]))
    legend_beside(ax, lines)
    return ax


def chosen_nodes(
    fit: Embedding, nodes: Any, *, most: int = 3, side: str = "X"
) -> list[tuple[int, str]]:
    """The position and label of each node named, or else of the busiest sources or targets."""
    arguments.instance("fit", fit, Embedding, "duase")
    if nodes is None:
        events = (fit.histogram.sent if side == "X" else fit.histogram.received).sum(axis=0)
        chosen = np.argsort(-events, kind="stable")[: min(most, np.count_nonzero(events))].tolist()
    else:
        chosen = [arguments.position("node", node, fit.nodes) for node in arguments.listed(nodes)]
    return list(zip(chosen, short_names(fit.nodes[chosen], fit.nodes), strict=True))


def draw_cloud(
    ax: Axes,
    points: np.ndarray,
    truth: np.ndarray | None,
    groups: Any,
    *,
    faint: bool = False,
    present: Any = slice(None),
) -> list[Any]:
    """Draw estimates (blocks, N, 2) by group, their means and the truth. Return legend entries.

    `present` marks the nodes to draw.
    """
    keys, points = [], points[:, present]
    dots = points.shape[0] * points.shape[1]
    crowded = dots > MOST_DOTS
    # The more dots there are, the smaller and fainter each is drawn.
    look: dict[str, Any] = {"ls": "", "mew": 0, "ms": 4.5 if dots <= 600 else 2.5}
    look["alpha"] = 0.4 if crowded else float(np.clip(16 / np.sqrt(dots), 0.12, 0.5))
    small: dict[str, Any] = {"ms": 4, "mew": 0.6} if len(points) > 15 else {}
    shown = _thinned(points, squares=55) if crowded else np.ones(points.shape[:2], bool)
    if groups is None:
        ax.plot(*points[shown].T, marker="o", color=GREY if faint else COLOURS[0], **look)
    else:
        for members, name, style in split_by_group(groups, present, prefix="group "):
            cloud = points[:, members]
            ax.plot(*cloud[shown[:, members]].T, **style, **look)
            means, every = cloud.mean(axis=1), 1 + len(cloud) // 200
            ax.plot(*means.T, color=style["color"], zorder=3, **MEAN | small, markevery=every)
            keys.append(key(name, **style))
        keys.append(key("group mean", color="white", **MEAN))
    if truth is not None:
        distinct = np.unique(truth[..., 0] + 1j * truth[..., 1])
        crosses = np.column_stack([distinct.real, distinct.imag])
        if len(crosses) > MOST_CROSSES:
            crosses = crosses[_thinned(crosses, squares=15)]
        tiny: dict[str, Any] = {"ms": 2, "mew": 0.5} if len(distinct) > 300 else small
        ax.plot(*crosses.T, zorder=4, **TRUE | tiny)
        keys.append(key("truth", **TRUE))
    return keys


def _thinned(points: np.ndarray, squares: int) -> np.ndarray:
    """Which of the points (..., 2) to draw, so that crowds darken slowly and outliers stay.

    Of the n points in a square of a grid it keeps about 2 log₂(1 + n), which is all of up to five.
    It keeps an even sample of the whole too, for those who zoom in on a crowd.
    """
    x, y = (pd.cut(values, squares, labels=False) for values in points.reshape(-1, 2).T)
    square = (x * squares + y).reshape(points.shape[:-1])
    n = np.bincount(square.ravel())[square]
    chance = np.maximum(2 * np.log2(1 + n) / n, 2 * squares**2 / n.size)
    return np.random.default_rng(0).random(n.shape) < chance


def _groups(fit: Embedding, model: Model | None, groups: Any) -> Any:
    """Check the arguments, and return each node's group, or None if there are no groups."""
    arguments.instance("fit", fit, Embedding, "duase")
    if model is not None:
        edges_in_model_time(fit, model)
    if groups is None:
        return None if model is None else model.groups
    if np.ndim(groups) != 1:
        raise TypeError(f"groups must be a label for each node; got {type(groups).__name__}.")
    if len(groups) != len(fit.nodes):
        raise ValueError(f"groups must hold {len(fit.nodes)} labels; got {len(groups)}.")
    named = isinstance(groups, pd.Series) and fit.nodes.isin(groups.index).all()
    return groups[fit.nodes] if named else groups


def _plane(array: np.ndarray, dims: tuple[int, int], against: int) -> np.ndarray:
    """Two dimensions of (blocks, N, d), or for d = 1 the only one against the block or node."""
    d = array.shape[-1]
    if d == 1:
        return np.stack([np.indices(array.shape[:2])[against], array[..., 0]], axis=-1)
    return array[..., [arguments.integer("dims", k, low=0, high=d - 1) for k in dims]]


def _name_axes(ax: Axes, side: str, d: int, dims: tuple[int, int], instead: str) -> None:
    names = [f"{side}, dimension {k + 1}" for k in dims] if d > 1 else [instead, side]
    ax.set(xlabel=names[0], ylabel=names[1])

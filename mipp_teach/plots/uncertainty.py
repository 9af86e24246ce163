"""Error bars on an embedding: ellipses in a plane, and bands through time."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._numerics import arguments
from ..alignment import edges_in_model_time
from ..embedding import Embedding
from ..model import Model
from ..theory import region_radius
from .embeddings import chosen_nodes
from .style import TRUTH, group_style, key, legend_beside, line_width, new_axes, time_axis

__all__ = ["bands", "ellipse_outline", "ellipses"]

MOST_ELLIPSES = 60  # for one node


def ellipse_outline(centre: np.ndarray, cov: np.ndarray, *, level: float = 0.95) -> np.ndarray:
    """Points (..., 65, 2) round each region, from centres (..., 2) and covariances (..., 2, 2)."""
    angles = np.linspace(0, 2 * np.pi, 65)
    circle = region_radius(2, level) * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    values, vectors = np.linalg.eigh(cov)
    half_axes = vectors * np.sqrt(np.maximum(values, 0))[..., None, :]
    return np.asarray(centre)[..., None, :] + circle @ half_axes.mT


def ellipses(
    fit: Embedding,
    nodes: Sequence[Any] | None = None,
    *,
    layer: Any = None,
    dims: tuple[int, int] = (0, 1),
    level: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Confidence regions from the fit's own covariances, in the plane of two dimensions.

    Parameters
    ----------
    nodes : names, optional
        By default, the three busiest sources, or targets if `layer` is given.
    layer : name, optional
        Draws Y in that layer. By default we draw X, with an ellipse for each bin, or for
        at most 60 that are evenly spaced.
    ax : Axes, optional
        Pass those of `trajectories`, or a panel of `positions`, to draw on top of it. A title
        and a legend that are already there are kept.
    """
    shown = chosen_nodes(fit, nodes, side="X" if layer is None else "Y")
    if fit.d < 2:
        raise ValueError("fit must have d of at least 2 for an ellipse; got d = 1. Use bands.")
    plane = [arguments.integer("dims", k, low=0, high=fit.d - 1) for k in dims]
    every = ceil(fit.M / MOST_ELLIPSES) if layer is None else 1
    rows = [i for i, _ in shown]
    if layer is None:
        side, centres, cov = "X", fit.X[::every, rows], fit.cov_X(fit.nodes[rows])[::every]
    else:
        block = [arguments.position("layer", layer, fit.layers)]
        side, centres, cov = "Y", fit.Y[block][:, rows], fit.cov_Y()[block][:, rows]
    ax, keys = new_axes(ax, size=(6.5, 4.5)), []
    for k, (_, name) in enumerate(shown):
        points, style = centres[:, k][:, plane], group_style(k)
        outlines = ellipse_outline(points, cov[:, k][:, plane][:, :, plane], level=level)
        broken = np.pad(outlines, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
        ax.plot(*broken.reshape(-1, 2).T, color=style["color"], lw=1, zorder=3)
        keys += ax.plot(*points.T, ls="", ms=4, zorder=3, label=name, **style)
    if not ax.get_title():
        ax.set_title(f"Where could each node be? ({100 * level:g}% regions)")
        ax.set(xlabel=f"{side}, dimension {dims[0] + 1}", ylabel=f"{side}, dimension {dims[1] + 1}")
        legend_beside(ax, keys, title=f"1 bin in {every}" if every > 1 else None)
    return ax


def bands(
    fit: Embedding,
    nodes: Sequence[Any] | None = None,
    *,
    model: Model | None = None,
    dim: int = 0,
    level: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """One coordinate of X through time, with a confidence interval in each bin.

    Each interval is for that bin's average position, and holds by itself: over many bins, some
    will miss. `model` adds the true averages in black, so align the fit first. `nodes` is as in
    `ellipses`.
    """
    shown = chosen_nodes(fit, nodes)
    rows = [i for i, _ in shown]
    dim = arguments.integer("dim", dim, low=0, high=fit.d - 1)
    truth = None if model is None else model.X.averages(edges_in_model_time(fit, model))
    margins = region_radius(1, level) * np.sqrt(fit.cov_X(fit.nodes[rows])[..., dim, dim])
    ax, keys = new_axes(ax, size=(9, 3.6)), []
    steps = np.r_[: len(fit.X), -1]  # the last value again, to reach the last edge
    for k, (i, name) in enumerate(shown):
        values, margin, colour = fit.X[steps, i, dim], margins[steps, k], group_style(k)["color"]
        look: dict[str, Any] = {"step": "post", "color": colour, "alpha": 0.25, "lw": 0}
        ax.fill_between(fit.edges, values - margin, values + margin, **look)
        look = {"where": "post", "color": colour, **line_width(len(values))}
        keys += ax.step(fit.edges, values, label=name, **look)
    if truth is not None:
        ax.step(fit.edges, truth[:, rows, dim][steps], where="post", color=TRUTH, lw=1, ls="--")
        keys.append(key("truth", color=TRUTH, lw=1, ls="--"))
    time_axis(ax, fit.edges)
    ax.set_ylabel(f"X, dimension {dim + 1}")
    ax.set_title(f"Which movements stand out from the noise? ({100 * level:g}% bands)")
    legend_beside(ax, keys)
    return ax

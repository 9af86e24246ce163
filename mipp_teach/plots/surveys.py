"""The picture that goes with each answer of a survey."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter
from scipy import sparse

from .._numerics import arguments
from .._numerics.blocks import block_sums
from .._numerics.edge_totals import edge_totals, pair_totals
from .._numerics.grouping import adder, ratio
from ..analysis.layers import busiest_layers
from ..analysis.surveying._findings import furthest_apart
from ..analysis.surveying._preparing import OTHER_LAYERS
from ..analysis.surveying.answer import Answer
from ..analysis.surveying.survey import Survey
from . import findings, forecasts, layers, network
from .names import short_names
from .style import (
    COLOURS,
    GREY,
    TRUTH,
    key,
    legend_beside,
    new_axes,
    say,
    time_axis,
)

__all__ = ["answer"]

MOST_PIXELS = 250  # along each side of a matrix of pairs: more would be too small to see
MOST_LAYERS = 6  # that are stacked in colours of their own
MOST_COMPARED = 8  # layers in the grid of distances
MOST_LABELS = 12  # along an axis of groups or nodes
LABEL_ROOM = 0.055  # the share of a matrix's side that a group's number takes


def answer(result: Answer, *, ax: Any = None) -> Any:
    """The picture of one of a survey's answers, or its sentence if there was too little to tell.

    `ax` is three axes for `changes`. It is a pair for `forecast`, for `groups` if there are any,
    and for `layers` if there are over two.
    """
    arguments.instance("result", result, Answer, "survey(events).groups and its kin")
    if result.found is None:
        return say(new_axes(ax, size=(9, 1)), result.sentence)
    return PICTURES[result.topic](result.survey, result.table, ax)


def show(result: Answer) -> None:
    """In a notebook: the words, and under them the picture, if there is one."""
    import matplotlib.pyplot as plt
    from IPython.display import display

    display({"text/plain": repr(result), "text/html": result._repr_html_()}, raw=True)
    if result.found is not None:
        figure = np.ravel(answer(result))[0].figure
        plt.close(figure)  # or the notebook would show it again
        display(figure)


def _read(survey: Survey, _: Any, ax: Axes | None) -> Axes:
    hist = survey.histogram
    by_layer = block_sums(hist.counts, hist.N) / (2 if survey.mirrored else 1)
    shown = busiest_layers(hist, MOST_LAYERS).drop(OTHER_LAYERS, errors="ignore")
    ax, floor, keys = new_axes(ax, size=(9, 3.2)), np.zeros(hist.M), []
    bands = [by_layer[:, hist.layers.get_loc(name)] for name in shown]
    looks = list(zip(short_names(shown, hist.layers), COLOURS, strict=False))
    if len(shown) < hist.L:
        bands.append(by_layer.sum(axis=1) - sum(bands))
        looks.append(("the rest", GREY))
    for band, (name, colour) in zip(bands, looks, strict=True):
        ax.stairs(floor + band, hist.edges, baseline=floor, fill=True, color=colour)
        keys.append(key(name, color=colour, marker="s"))
        floor = floor + band
    if hist.L > 1:
        legend_beside(ax, keys[::-1], title="layer")
    time_axis(ax, hist.edges)
    ax.set(ylabel="events in each bin", title="When did the events happen?")
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return ax


def _kind(survey: Survey, _: Any, ax: Axes | None) -> Axes:
    links, ax = survey.links, new_axes(ax, size=(6, 4.6))
    # Those that only send come first, and those that only receive last.
    order = np.argsort(links.receives.astype(int) - links.sends, kind="stable")
    order = order if survey.histogram.is_bipartite else np.arange(len(order))
    _draw_pairs(ax, links.totals, order, survey.events.nodes)
    ax.set_title("Who sent to whom, as read?")
    return ax


def _described(survey: Survey, table: pd.DataFrame, ax: Axes | None) -> Axes:
    ax, table = new_axes(ax, size=(5.5, 4)), table[table.observed > 0]
    _draw_counts(ax, table.observed.to_numpy(), table.fitted.clip(0).to_numpy(), slope=1)
    ax.set(xlabel="events sent", ylabel="events that its position accounts for")
    ax.set_title("Is each source on the line?")
    return ax


def _groups(survey: Survey, table: pd.DataFrame | None, ax: Any) -> Any:
    hist = survey.histogram
    totals = pair_totals(edge_totals(hist.counts, hist.N))
    sizes = hist.sent.sum(axis=0) + hist.received.sum(axis=0)
    group = np.zeros(hist.N, int) if table is None else table.group.to_numpy()
    order = np.lexsort((-sizes, group))
    order = order[(sizes[order] > 0) & (group[order] >= 0)]
    if table is None:
        ax = new_axes(ax, size=(6, 4.6))
        _draw_pairs(ax, totals, order, hist.nodes)
        ax.set_title("Who sent to whom, with the busiest first?")
        return ax

    ax = new_axes(ax, 2, size=(11.5, 4.4))
    matrix, times = np.ravel(ax)
    _draw_pairs(matrix, totals, order, hist.nodes)
    members = np.bincount(group[order])
    ends, roomy = members.cumsum(), np.flatnonzero(members >= LABEL_ROOM * len(order))
    matrix.hlines(ends[:-1], 0, len(order), color=GREY, lw=0.7)
    matrix.vlines(ends[:-1], 0, len(order), color=GREY, lw=0.7)
    for axis, side in (matrix.xaxis, "target"), (matrix.yaxis, "source"):
        axis.set_ticks((ends - members / 2)[roomy], roomy.astype(str), rotation=0)
        axis.set_label_text(f"{side}'s group")
    matrix.set_title("Do the groups show as blocks?")

    rates = adder(group, len(members)) @ hist.sent.T / hist.exposure
    rates = ratio(rates, rates.max(axis=1, keepdims=True))
    mesh = times.pcolormesh(hist.edges, np.arange(len(members) + 1) - 0.5, rates, cmap="Blues")
    mesh.set_clim(0, 1)
    times.figure.colorbar(mesh, ax=times, label="events sent, over the group's peak")
    times.yaxis.set_major_locator(MaxNLocator(MOST_LABELS, integer=True))
    times.set(ylim=(len(members) - 0.5, -0.5), ylabel="group", title="When is each group active?")
    time_axis(times, hist.edges)
    return ax


def _draw_pairs(ax: Axes, totals: sparse.csr_array, order: np.ndarray, nodes: pd.Index) -> None:
    """The events of each pair, with the nodes in this order. Many nodes share a pixel."""
    n, pixel = len(order), np.full(len(nodes), -1)
    pixel[order] = np.arange(n) * min(n, MOST_PIXELS) // n
    pool = adder(pixel, min(n, MOST_PIXELS))
    events = (pool @ totals @ pool.T).toarray()
    norm = LogNorm(
        0.3, max(10, np.quantile(events[events > 0], 0.99))
    )  # a single event still shows
    image = ax.imshow(events, extent=(0, n, n, 0), cmap="Blues", norm=norm, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="events", extend="max", format="{x:,.0f}")
    names = short_names(nodes[order], nodes) if n <= MOST_LABELS else []
    ax.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90)
    ax.set_yticks(np.arange(len(names)) + 0.5, names)
    ax.set(xlabel=f"target ({n:,} nodes)", ylabel="source")
    ax.spines[:].set_visible(True)


def _layers(survey: Survey, table: pd.DataFrame, ax: Any) -> Any:
    hist, furthest = survey.histogram, furthest_apart(table)
    shown = busiest_layers(hist, MOST_COMPARED)
    height = max(4, 1 + 0.5 * len(shown))
    ax = new_axes(ax, 2, size=(2.5 * height, height)) if hist.L > 2 else new_axes(ax, size=(5.5, 4))
    *grid, pairs = np.ravel(ax)
    if grid:
        among_them = table[table.layer_a.isin(shown) & table.layer_b.isin(shown)]
        layers.compare_layers(among_them, most=MOST_COMPARED, ax=grid[0])

    names, totals = [furthest.layer_a, furthest.layer_b], edge_totals(hist.counts, hist.N)
    a, b = (totals[:, l * hist.N : (l + 1) * hist.N] for l in hist.layers.get_indexer(names))
    cells = (a + b).nonzero()
    _draw_counts(pairs, a[cells], b[cells], slope=b.sum() / max(a.sum(), 1))
    first, second = short_names(names, hist.layers)
    pairs.set(xlabel=f"a pair's events in {first}", ylabel=f"and in {second}")
    pairs.set_title("Are the same pairs busy in both?")
    return ax


def _draw_counts(ax: Axes, x: np.ndarray, y: np.ndarray, *, slope: float) -> None:
    """Counts against counts, on axes that are logarithmic above 1, with the line y = slope x."""
    points = np.unique(np.column_stack([x, y]).round(1), axis=0)
    ax.plot(*points.T, "o", ms=4, mew=0, alpha=0.6, color=COLOURS[0])
    line = np.r_[0, np.geomspace(0.1, 2 * x.max() + 1)]
    ax.plot(line, slope * line, color=TRUTH, lw=1)
    for set_scale, axis in (ax.set_xscale, ax.xaxis), (ax.set_yscale, ax.yaxis):
        set_scale("symlog", linthresh=1, linscale=0.4)
        axis.set_major_formatter(EngFormatter(sep=""))
    ax.set(xlim=(-0.3, 2 * x.max() + 1), ylim=(-0.3, 2 * max(y.max(), slope * x.max()) + 1))


PICTURES: dict[str, Callable[[Survey, Any, Any], Any]] = {
    "read": _read,
    "kind": _kind,
    "described": _described,
    "groups": _groups,
    "changes": lambda survey, table, ax: findings.changes(survey.fit, table, ax=ax),
    "regimes": lambda survey, table, ax: network.regimes(survey.fit, table, ax=ax),
    "unusual": lambda survey, _, ax: findings.unusual(survey.fit, ax=ax),
    "layers": _layers,
    "forecast": lambda survey, _, ax: forecasts.backtest(survey.backtest, ax=ax),
}

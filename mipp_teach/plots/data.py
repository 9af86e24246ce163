"""Pictures of the data: the events, the unfolded matrix and its singular values."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from .._numerics import arguments
from .._numerics.svd import Scaled, truncated_svd
from ..embedding import Embedding, check_dimension
from ..events import Events
from ..histograms import Histogram
from .names import LONGEST_NAME, short_names
from .style import (
    CHARACTER_INCHES,
    COLOURS,
    GREY,
    LINE_INCHES,
    key,
    legend_beside,
    new_axes,
    time_axis,
)

__all__ = ["raster", "scree", "unfolded"]

MOST_TICKS = 2_000  # in one line of a raster: more would make a solid bar
THINNED_TICKS = 200  # about as many as such a line keeps
MOST_PIXELS = 600  # along each side of the unfolded matrix
MOST_BLOCKS = 14  # that are ruled off and labelled along each side of it


def raster(
    events: Events, pairs: Sequence[tuple[Any, Any]] | int = 8, *, ax: Axes | None = None
) -> Axes:
    """A tick for each event: a row for each (source, target) pair, and in it a line per layer.

    `pairs` names the pairs, or is the number of the busiest to show. Over ten layers share one
    line. A row so busy that it would be a solid bar shows a stated share of its events, at random.
    """
    arguments.instance("events", events, Events, "read_events")
    pair_of_event = events.source.astype(np.int64) * events.N + events.target
    shown = _chosen_pairs(events, pairs, pair_of_event)
    lines = 1 if len(COLOURS) < events.L else events.L
    rng = np.random.default_rng(0)
    rows = [_ticks(events, pair_of_event == i * events.N + j, lines, rng) for i, j in shown]
    labels = [
        _pair_label(events.nodes, pair, every) for pair, (_, every) in zip(shown, rows, strict=True)
    ]
    layers = short_names(events.layers) if lines > 1 else []
    ax = new_axes(ax, size=_raster_size(labels, layers))
    for row, (ticks, _) in enumerate(rows):
        for line, times in ticks.items():
            top = row - 0.4 + 0.8 * line / lines
            ax.vlines(times, top, top + 0.8 / lines, color=COLOURS[line], lw=1)
    ax.set_yticks(range(len(shown)), labels)
    ax.set(ylim=(len(shown) - 0.5, -0.5), ylabel="edge", title="When did each edge fire?")
    ax.set_xlim(events.window)
    time_axis(ax, events.time)
    if layers:
        keys = [key(name, color=COLOURS[l], ls="-", lw=4) for l, name in enumerate(layers)]
        legend_beside(ax, keys, title="layer")
    return ax


def _raster_size(labels: list[str], layers: list[str]) -> tuple[float, float]:
    """A figure that grows with its labels and its legend, so that the ticks keep their room."""
    texts = [label.split("\n") for label in labels]
    characters = max(len(line) for text in texts for line in text) + max(map(len, ["", *layers]))
    text_lines = max(2, *map(len, texts))
    return max(9, 8 + CHARACTER_INCHES * characters), 1.2 + LINE_INCHES * text_lines * len(labels)


def _chosen_pairs(events: Events, pairs: Any, pair_of_event: np.ndarray) -> list[tuple[int, ...]]:
    """The positions of the source and the target in each row of a raster."""
    if not pd.api.types.is_list_like(pairs):
        found, position = np.unique(pair_of_event, return_inverse=True)
        counts = np.bincount(position, events.weight)
        busiest = np.argsort(-counts, kind="stable")[: arguments.integer("pairs", pairs)]
        return [divmod(pair, events.N) for pair in found[busiest]]
    if np.array(pairs, dtype=object).shape[1:] != (2,):
        raise ValueError(f"pairs must be a number, or a list of pairs; got {pairs!r}.")
    return [tuple(arguments.position("node", node, events.nodes) for node in p) for p in pairs]


def _ticks(
    events: Events, on_edge: np.ndarray, lines: int, rng: np.random.Generator
) -> tuple[dict[int, Any], int]:
    """The times to mark in each line of one row, and k where only one in k of them is kept."""
    line_of_event, times = events.layer[on_edge] % lines, events.time[on_edge]
    most = np.bincount(line_of_event).max(initial=0)
    every = most // THINNED_TICKS if most > MOST_TICKS else 1
    kept = rng.random(len(times)) * every < 1  # taking each k-th would add a false rhythm
    return {line: times[kept & (line_of_event == line)] for line in np.unique(line_of_event)}, every


def _pair_label(nodes: pd.Index, pair: tuple[int, ...], every: int) -> str:
    source, target = short_names(nodes[list(pair)], nodes)
    gap = "\n" if len(source) + len(target) > LONGEST_NAME else " "
    return f"{source}{gap}→ {target}" + (f"\n1 in {every:,}" if every > 1 else "")


def unfolded(hist: Histogram, *, ax: Axes | None = None, colourbar: bool = True) -> Axes:
    """Λ̂ as a picture, with its blocks labelled. A large matrix is averaged down to fit."""
    arguments.instance("hist", hist, Histogram, "histogram")
    ax = new_axes(ax, size=(6.5, 5.5))
    M, N, L = hist.M, hist.N, hist.L
    pixels = _averager(np.ones(L * N)) @ (_averager(hist.row_scale) @ hist.counts).T
    pixels = sparse.coo_array(pixels).toarray().T
    brightest = np.quantile(pixels[pixels > 0], 0.995) if pixels.any() else 1
    image = ax.imshow(
        pixels, extent=(0, L * N, M * N, 0), aspect="auto", norm=PowerNorm(0.5, 0, brightest)
    )
    bins, layers = np.arange(0, M, ceil(M / MOST_BLOCKS)), np.arange(0, L, ceil(L / MOST_BLOCKS))
    ax.hlines(bins[1:] * N, 0, L * N, color="white", lw=1)
    ax.vlines(layers[1:] * N, 0, M * N, color="white", lw=1)
    ax.set_yticks((bins + 0.5) * N, [str(m) for m in bins])
    names = short_names(hist.layers[layers], hist.layers)
    ax.set_xticks((layers + 0.5) * N, names, rotation=90 if sum(map(len, names)) > 40 else 0)
    ax.set(
        xlabel=f"layer ({N:,} targets in each)",
        ylabel=f"bin ({N:,} sources in each)",
        title="The unfolded histogram: bins down, layers across",
    )
    if colourbar:
        ax.figure.colorbar(image, ax=ax, label="intensity (events per window)", extend="max")
    return ax


def _averager(weights: np.ndarray) -> sparse.csr_array:
    """The matrix that weights rows and averages them in runs, to leave at most MOST_PIXELS."""
    rows = np.arange(len(weights))
    pixel = rows * min(MOST_PIXELS, len(rows)) // len(rows)
    return sparse.csr_array((weights / np.bincount(pixel)[pixel], (pixel, rows)))


def scree(
    data: Histogram | Embedding, *, d: int | None = None, count: int = 12, ax: Axes | None = None
) -> Axes:
    """The leading `count` singular values of Λ̂, on a log scale, with the first d filled in.

    Given a fit, it shows the fit's histogram and marks the fit's d.
    """
    hist, d = (data.histogram, d or data.d) if isinstance(data, Embedding) else (data, d)
    arguments.instance("data", hist, Histogram, "histogram (a fit will also do)")
    check_dimension(hist, 1)
    count = min(max(arguments.integer("count", count), (d or 0) + 2), *hist.counts.shape)
    ax = new_axes(ax, size=(6, 3.6))
    matrix = Scaled(hist.counts, hist.row_scale * hist.row_weight)  # the one that `duase` factors
    draw_scree(ax, truncated_svd(matrix, count, rough=True)[1], d)
    ax.set_title("How many dimensions stand above the rest?")
    return ax


def draw_scree(ax: Axes, values: np.ndarray, d: int | None) -> None:
    """Draw singular values by rank, with the first d filled in."""
    values = values[values > 1e-10 * values[0]]  # a zero has no place on a log scale
    ranks = np.arange(1, len(values) + 1)
    ax.plot(ranks, values, "o-", color=GREY, mfc="white")
    ax.plot(ranks[:d], values[:d], "o", color=COLOURS[0])
    if ax.get_yscale() != "log":
        ax.set(yscale="log", xlabel="rank k", ylabel="singular value")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))

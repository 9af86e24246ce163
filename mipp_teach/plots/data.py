"""Pictures of the data: the events, the unfolded matrix and its singular values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from .._numerics import arguments
from .._numerics.svd import truncated_svd
from ..embedding import Embedding, check_dimension
from ..events import Events
from ..histograms import Histogram
from .style import COLOURS, GREY, as_text, key, legend_beside, new_axes, time_axis

__all__ = ["raster", "scree", "unfolded"]

MOST_TICKS, THINNED_TICKS = 2_000, 200  # in one line of a raster


def raster(
    events: Events, pairs: Sequence[tuple[Any, Any]] | int = 8, *, ax: Axes | None = None
) -> Axes:
    """A tick for each event: a row for each (source, target) pair, and in it a line per layer.

    `pairs` names the pairs, or is the number of the busiest to show. Over ten layers share one
    line. A row so busy that it would be a solid bar shows a stated share of its events, at random.
    """
    N, L = len(events.nodes), len(events.layers)
    pair_of_event = events.source.astype(np.int64) * N + events.target
    if isinstance(pairs, int | np.integer):
        found, position = np.unique(pair_of_event, return_inverse=True)
        counts = np.bincount(position, events.weight)
        busiest = np.argsort(-counts, kind="stable")[: arguments.integer("pairs", pairs)]
        shown = [divmod(pair, N) for pair in found[busiest]]
    else:
        if np.ndim(np.array(pairs, dtype=object)) != 2:
            raise ValueError(f"pairs must be a number, or a list of pairs; got {pairs!r}.")
        shown = [tuple(arguments.position("node", n, events.nodes) for n in p) for p in pairs]
    ax = new_axes(ax, size=(9, 1.2 + 0.45 * len(shown)))
    lines = 1 if len(COLOURS) < L else L
    names, rng = [], np.random.default_rng(0)
    for row, (i, j) in enumerate(shown):
        chosen = np.flatnonzero(pair_of_event == i * N + j)
        line_of_event = events.layer[chosen] % lines
        most = np.bincount(line_of_event).max(initial=0)
        every = most // THINNED_TICKS if most > MOST_TICKS else 1
        for line in np.unique(line_of_event):
            times = events.time[chosen[line_of_event == line]]
            top = row - 0.4 + 0.8 * line / lines
            ticks = times[rng.random(len(times)) * every < 1]  # each k-th would look like clockwork
            ax.vlines(ticks, top, top + 0.8 / lines, color=COLOURS[line], lw=1)
        note = f"\n1 in {every:,}" if every > 1 else ""
        names.append(as_text(f"{events.nodes[i]} → {events.nodes[j]}{note}"))
    ax.set_yticks(range(len(shown)), names)
    ax.set(ylim=(len(shown) - 0.5, -0.5), ylabel="edge", title="When did each edge fire?")
    ax.set_xlim(events.window)
    time_axis(ax, events.time)
    if lines > 1:
        keys = [key(n, color=c, ls="-", lw=4) for n, c in zip(events.layers, COLOURS, strict=False)]
        legend_beside(ax, keys, title="layer")
    return ax


def unfolded(hist: Histogram, *, ax: Axes | None = None, colourbar: bool = True) -> Axes:
    """Λ̂ as a picture, with its blocks labelled. A large matrix is averaged down to fit."""
    arguments.instance("hist", hist, Histogram, "histogram")
    ax = new_axes(ax, size=(6.5, 5.5))
    M, N, L = hist.M, hist.N, hist.L
    pixels = _averager(np.ones(L * N)) @ (_averager(hist.row_scale) @ hist.counts).T
    pixels = (pixels.toarray() if sparse.issparse(pixels) else pixels).T
    brightest = np.quantile(pixels[pixels > 0], 0.995) if pixels.any() else 1
    image = ax.imshow(
        pixels, extent=(0, L * N, M * N, 0), aspect="auto", norm=PowerNorm(0.5, 0, brightest)
    )
    bins, layers = np.arange(0, M, -(-M // 14)), np.arange(0, L, -(-L // 12))
    ax.hlines(bins[1:] * N, 0, L * N, color="white", lw=1)
    ax.vlines(layers[1:] * N, 0, M * N, color="white", lw=1)
    ax.set_yticks((bins + 0.5) * N, [str(m) for m in bins])
    names = [as_text(name) for name in hist.layers[layers]]
    ax.set_xticks((layers + 0.5) * N, names, rotation=90 if sum(map(len, names)) > 40 else 0)
    ax.set(
        xlabel=f"layer ({N:,} targets in each)",
        ylabel=f"bin ({N:,} sources in each)",
        title="The unfolded histogram: bins down, layers across",
    )
    if colourbar:
        ax.figure.colorbar(image, ax=ax, label="intensity (events per window)", extend="max")
    return ax


def _averager(weights: np.ndarray, pixels: int = 600) -> sparse.csr_array:
    """The matrix that weights rows and averages them in runs, to leave at most `pixels`."""
    rows = np.arange(len(weights))
    pixel = rows * min(pixels, len(rows)) // len(rows)
    return sparse.csr_array((weights / np.bincount(pixel)[pixel], (pixel, rows)))


def scree(
    data: Histogram | Embedding, *, d: int | None = None, count: int = 12, ax: Axes | None = None
) -> Axes:
    """The leading `count` singular values of Λ̂, on a log scale, with the first d filled in.

    Given a fit, it shows the fit's histogram and marks the fit's d.
    """
    hist, d = (data.histogram, d or data.d) if isinstance(data, Embedding) else (data, d)
    arguments.instance("data", hist, Histogram, "histogram")
    check_dimension(hist, 1)
    count = min(max(arguments.integer("count", count), (d or 0) + 2), *hist.counts.shape)
    ax = new_axes(ax, size=(6, 3.6))
    draw_scree(ax, truncated_svd(hist.counts, count, row_scale=hist.row_scale, rough=True)[1], d)
    ax.set_title("How many dimensions stand above the rest?")
    return ax


def draw_scree(ax: Axes, values: np.ndarray, d: int | None) -> None:
    values = values[values > 1e-10 * values[0]]  # a zero has no place on a log scale
    ranks = np.arange(1, len(values) + 1)
    ax.plot(ranks, values, "o-", color=GREY, mfc="white")
    ax.plot(ranks[:d], values[:d], "o", color=COLOURS[0])
    if ax.get_yscale() != "log":
        ax.set(yscale="log", xlabel="rank k", ylabel="singular value")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))

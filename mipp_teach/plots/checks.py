"""Where the model fails: the ratios of `check`, by layer, node and time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from .._numerics import arguments
from ..analysis.diagnostics import Report
from .names import name_point, short_names
from .style import COLOURS, TRUTH, group_style, key, new_axes, time_axis

__all__ = ["report"]

MOST_LAYERS = 8  # the rows that fit in the first panel


def report(result: Report, *, ax: Any = None) -> Any:
    """Three panels: the busiest layers, the sources and the bins. Poisson data lie on the line."""
    arguments.instance("result", result, Report, "check")
    ax = new_axes(ax, 3, size=(11, 3.9))
    layers, nodes, bins = np.ravel(ax)
    _draw_layers(layers, result)

    sources = result.by_source.dropna()
    nodes.plot(sources.observed, sources.misfit, "o", ms=4, mew=0, alpha=0.6, color=COLOURS[0])
    worst = ((sources.misfit - 1) * sources.observed).idxmax()
    if "residuals" in result.problems:
        spot = sources.observed[worst], sources.misfit[worst]
        name_point(nodes, short_names([worst], result.by_source.index)[0], spot, rise=-4)
    nodes.set(xscale="log", xlabel="events sent", title="Which sources fit worst?")
    # Within a decade or two matplotlib labels the minor ticks, and here they would collide.
    if sources.observed.max() < 100 * sources.observed.min():
        nodes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        nodes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())

    bins.plot(result.by_time.index, result.by_time.misfit, ".-", lw=1, color=COLOURS[0])
    time_axis(bins, result.by_time.index)
    bins.set_title("Which bins?")
    for panel in nodes, bins:
        panel.axhline(1, color=TRUTH, lw=1)
        panel.set(ylabel="squared residuals ÷ Poisson", ylim=(0, max(2, panel.get_ylim()[1])))
    return ax


def _draw_layers(ax: Axes, result: Report) -> None:
    table = result.by_layer
    table = table[table.observed.rank(ascending=False, method="first") <= MOST_LAYERS]
    if len(result.by_layer) == 1:
        table = table.iloc[:0]  # its row would repeat that of all layers
    names, keys = short_names(table.index, result.by_layer.index), []
    for k, measure in enumerate(["dispersion", "burstiness"]):
        values = np.r_[table[measure], getattr(result, measure)]
        if np.isfinite(values).any():
            ax.plot(values, np.arange(len(values)) + 0.2 * k - 0.1, ls="", **group_style(k))
            keys.append(key(measure, **group_style(k)))
    ax.axvline(1, color=TRUTH, lw=1)
    ax.set_yticks(range(len(names) + 1), [*names, "all layers" if names else "all events"])
    legend_rows = 0.17 * (len(names) + 1)  # a strip at the top is kept free for the legend
    ax.set(ylim=(len(names) + 0.5, -0.5 - legend_rows), title="Are events Poisson?")
    ax.set(xlim=(0, max(2, ax.get_xlim()[1])), xlabel="← regular       bursty →")
    box: dict[str, Any] = {"frameon": True, "framealpha": 1, "edgecolor": "none", "borderpad": 0.1}
    spacing: dict[str, Any] = {"columnspacing": 0.6, "handletextpad": 0, "borderaxespad": 0}
    ax.legend(handles=keys, loc="upper center", ncols=2, **box, **spacing)

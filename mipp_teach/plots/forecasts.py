"""A forecast beside the past, and a backtest's scores."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from .._numerics import arguments, blocks
from .._numerics.bins.binning import bin_of
from ..analysis.forecasting.backtest import FEWEST_NEW, Backtest
from ..analysis.forecasting.forecast import Forecast
from ..histograms import Histogram
from .names import short_names
from .style import COLOURS, GREY, group_style, key, legend_beside, new_axes, time_axis

__all__ = ["backtest", "forecast"]

NODES_SHOWN = 3  # by default: more bands would hide one another
FEWEST_BINS_BEHIND = 28  # four cycles of a weekly rhythm, in daily bins
MOST_MARKERS = 80
BAND_OPACITY = 0.25
OBSERVED: dict[str, Any] = {"ls": "", "marker": "x", "ms": 6, "mew": 1.5}
METHOD_COLOURS = (GREY, GREY, COLOURS[1], COLOURS[4], COLOURS[0])  # baselines are grey


def forecast(
    ahead: Forecast,
    nodes: Any = None,
    *,
    level: float = 0.9,
    side: str = "source",
    observed: Histogram | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Some nodes' events in the last bins, and then their forecasts with intervals.

    By default they are the three with the most events ahead. Give a histogram of later events as
    `observed`, in bins of the same width, to see what then happened.
    """
    arguments.instance("ahead", ahead, Forecast, "forecast")
    totals, past = ahead.totals(level, side=side), ahead.past(side)
    if nodes is None:
        nodes = totals.groupby("node", sort=False).expected.sum().nlargest(NODES_SHOWN).index
    nodes = arguments.listed(nodes)
    for node in nodes:
        arguments.position("node", node, ahead.nodes[ahead.nodes.isin(totals.node)])
    later = None if observed is None else _later_totals(observed, ahead, nodes, side)
    ax = new_axes(ax, size=(9, 3.6))
    behind = min(len(past), max(FEWEST_BINS_BEHIND, 3 * ahead.steps))
    before, after = _centres(ahead.histogram.edges)[-behind:], _centres(ahead.edges)
    keys = []
    for k, (node, name) in enumerate(zip(nodes, short_names(nodes, ahead.nodes), strict=True)):
        own, look = totals[totals.node == node], group_style(k)
        look |= {"ms": 4 * (behind + ahead.steps <= MOST_MARKERS)}
        keys += ax.plot(before, past[node].iloc[-behind:], label=name, **look)
        ax.plot(after, own.expected, ls="--", mfc="white", **look)
        low, high = (np.append(ends, ends.iloc[-1]) for ends in (own.low, own.high))
        band: Any = {"color": look["color"], "alpha": BAND_OPACITY, "lw": 0}
        ax.fill_between(ahead.edges, low, high, step="post", **band)
    ax.axvline(ahead.edges[0], color=GREY, lw=1)
    keys += [
        key("forecast", ls="--", color=GREY),
        Patch(color=GREY, alpha=BAND_OPACITY, lw=0, label=f"{100 * level:g}% interval"),
    ]
    if later is not None:
        keys.append(key("observed", color=GREY, **OBSERVED))
        for k in later:
            ax.plot(later.index, later[k], **(group_style(k) | OBSERVED))
    legend_beside(ax, keys)
    time_axis(ax, ahead.edges)
    verb, done = ("send", "sent") if side == "source" else ("receive", "received")
    ax.set(ylabel=f"events {done} per bin", title=f"How much will each node {verb}?")
    ax.set_ylim(bottom=0)
    return ax


def backtest(result: Backtest, *, ax: Any = None) -> Any:
    """Each method's perplexity, and its share of new partners found. `ax` is a pair."""
    arguments.instance("result", result, Backtest, "backtest")
    scores = result.scores
    new = result.by_source.query("method == 'forecast'").new_partners.sum()
    ax = new_axes(ax, 2, size=(9, 3), sharey=True)
    left, right = np.ravel(ax)
    for panel, values, form in (
        (left, scores.perplexity, "{:,.1f}"),
        (right, scores.new_in_top_ten.fillna(0) * (new >= FEWEST_NEW), "{:.0%}"),
    ):
        bars = panel.barh(scores.index, values, color=METHOD_COLOURS)
        panel.set(xlim=(0, 1.2 * values.max() or 1), ylim=(len(scores) - 0.4, -0.6))
        if panel is left or new >= FEWEST_NEW:
            panel.bar_label(bars, fmt=form, padding=3)
        else:
            words = "Too few new partners to tell" if new else "No new partners"
            panel.text(0.5, 0.5, words, ha="center", transform=panel.transAxes)
    left.set(title="Who is next?", xlabel="perplexity (lower is better)")
    right.set(title="Who is new?", xlabel=f"in the top ten, of {new:,} new partners")
    right.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def _later_totals(observed: Histogram, ahead: Forecast, nodes: list, side: str) -> pd.DataFrame:
    """The nodes' events in the observed bins that are among those ahead, by each bin's centre."""
    arguments.instance("observed", observed, Histogram, "histogram")
    chosen = observed.nodes.get_indexer(nodes) == np.arange(observed.N)[:, None]
    if side == "source":
        counts = observed.sent @ chosen
    else:
        by_source = blocks.times(observed.counts, np.tile(chosen, (observed.L, 1)).astype(float))
        counts = by_source.reshape(observed.M, observed.N, -1).sum(axis=1)
    centres = _centres(observed.edges)
    return pd.DataFrame(counts, centres)[bin_of(centres, ahead.edges) >= 0]


def _centres(edges: Any) -> Any:
    return edges[:-1] + (edges[1:] - edges[:-1]) / 2

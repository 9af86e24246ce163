"""The map explorer: one airport's flights on one day, as flown and as fitted."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import embedding, histograms
from ..io import datasets
from ..plots.maps import node_map
from ..plots.style import COLOURS, TRUTH, key
from .controls import menu, slider
from .explorer import Caption, Explorer

__all__ = ["flight_map"]

MOST = 40  # dimensions
FITTED, NEGATIVE = COLOURS[0], COLOURS[5]


@cache
def _largest_fit() -> embedding.Embedding:
    """A fit in fewer dimensions is the first columns of this one."""
    return embedding.duase(histograms.histogram(datasets.us_flights(), width="1D"), MOST)


def flight_map() -> Explorer:
    """Where one airport's flights went on one day, beside what a fit in d dimensions says.

    The button swaps the real flights for Poisson counts drawn from the fit, and back.
    """
    fit, airports = _largest_fit(), datasets.us_airports()
    M, N, L = fit.histogram.M, fit.histogram.N, fit.histogram.L
    places = airports[["longitude", "latitude"]].to_numpy()
    on_map = np.flatnonzero(
        airports.latitude.between(24, 50) & airports.longitude.between(-126, -66)
    )
    days = [f"{day:%a} {day.day} {day:%b}" for day in fit.edges[:-1]]

    def setup(figure: Figure) -> Any:
        axes = figure.subplot_mosaic("ab;cc", height_ratios=[2.2, 1])
        for panel in "ab":
            node_map(pd.Series([], dtype=object), legend=False, ax=axes[panel])
            axes[panel].set_title(" ")
        axes["c"].set(xlim=(-0.5, M - 0.5), ylabel="departures")
        axes["c"].set_xticks(range(0, M, 7), days[::7])
        keys = [
            key("counted", marker="o", color=TRUTH, ms=4),
            key("fitted", marker="o", color=FITTED),
            key("fitted below zero", marker="s", color=NEGATIVE),
            key("the airport", marker="*", color=COLOURS[1], ms=11, mec="black", mew=0.5),
        ]
        figure.legend(handles=keys, loc="upper center", ncols=4, borderaxespad=0)
        figure.suptitle(" ")  # keeps a line free for the legend
        return axes["a"], axes["b"], axes["c"]

    def draw(axes: Any, seed: int, airport: str, day: int, layer: str, d: int) -> Caption:
        i = fit.nodes.get_loc(airport)
        layers = slice(None) if layer == "all" else [fit.layers.get_loc(layer)]
        counts = fit.histogram.counts[np.arange(M) * N + i].toarray().reshape(M, L, N)
        counts = counts[:, layers].sum(axis=1)
        fitted = fit.X[:, i, :d] @ fit.Y[layers, :, :d].sum(axis=0).T / M
        # The scales follow the real counts alone, so that they hold still as d and the day move.
        area, top = 330 / max(counts.max(), 3), 1.35 * max(counts.sum(axis=1).max(), 3)
        simulated = seed % 2 == 1
        if simulated:
            counts = np.random.default_rng(seed).poisson(np.maximum(fitted, 0))

        left, right, series = axes
        left.set_title("Poisson counts drawn from the fit" if simulated else "Where flights went")
        right.set_title("What the fit says")
        for ax, values, colour, marker in (
            (left, counts[day], TRUTH, "o"),
            (right, fitted[day], FITTED, "o"),
            (right, -fitted[day], NEGATIVE, "s"),
        ):
            shown = area * values > 0.5
            look = {"color": colour, "marker": marker, "alpha": 0.6, "linewidths": 0}
            ax.scatter(*places[shown].T, area * values[shown], **look)
        for ax in left, right:
            ax.plot(*places[i], "*", color=COLOURS[1], ms=13, mec="black", mew=0.5)
        series.axvspan(day - 0.5, day + 0.5, color="0.88", zorder=0)
        series.plot(fitted.sum(axis=1), color=FITTED)
        series.plot(counts.sum(axis=1), "o", color=TRUTH, ms=4)
        series.set_ylim(0, top)
        counted, expected = counts[day].sum(), fitted[day].sum()
        error = np.abs(counts[day] - fitted[day]).sum()
        return Caption(
            f"{airport}, {days[day]}, {layer} flights: {counted} "
            f"{'simulated' if simulated else 'flown'} and {round(expected)} fitted. "
            f"The errors by destination add up to {error:.0f}. Areas show flights.",
            counted=counted,
            fitted=expected,
            error=error,
        )

    names = {f"{code}, {airports.city[code]}": code for code in fit.nodes[on_map]}
    return Explorer(
        "flights on the map",
        alt="Two maps of one airport's destinations, real and fitted, above its daily departures.",
        controls={
            "airport": menu("airport", names, "BOS"),
            "day": slider("day", {date: m for m, date in enumerate(days)}, 10),
            "layer": menu("layer", ["all", *fit.layers]),
            "d": slider("dimensions d", range(1, MOST + 1), 10),
        },
        setup=setup,
        draw=draw,
        size=(10, 5.2),
        button="Real or simulated",
        play="day",
        asked={"airport": ["SEA"], "day": [14, 15], "d": [1]},
        presses=1,
    )

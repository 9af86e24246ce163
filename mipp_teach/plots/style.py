"""One look for the whole course: groups keep a colour and a marker, and the truth is black."""

from typing import Any

import matplotlib as mpl
import matplotlib.dates as mdates
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

__all__ = ["COLOURS", "MARKERS", "TRUTH", "use_style"]

# Okabe and Ito's palette for colour-blind readers, extended with four of Paul Tol's colours.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99"),
)
MARKERS = ("o", "s", "D", "v", "P", "<", "*", ">", "p", "h", "d")
TRUTH = "black"
GREY = "#8c8c8c"

RC: dict[Any, Any] = {
    "figure.figsize": (7.0, 4.0),
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "axes.titlesize": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=COLOURS),
    "legend.frameon": False,
    "legend.fontsize": 10,
    "image.cmap": "viridis",
}


def use_style() -> None:
    """Give every later matplotlib figure the look of the course."""
    import matplotlib.pyplot as plt

    plt.switch_backend(plt.get_backend())  # a notebook's backend sets its own sizes on loading
    mpl.rcParams.update(RC)


def group_style(group: int) -> dict[str, Any]:
    """The colour and marker of a group, as keywords for `Axes.plot`."""
    return {"color": COLOURS[group % len(COLOURS)], "marker": MARKERS[group % len(MARKERS)]}


def line_width(steps: int) -> dict[str, Any]:
    """Keywords that make a line of very many steps thin, so that others show through it."""
    return {"lw": 0.5, "alpha": 0.7} if steps > 1000 else {}


def new_axes(
    ax: Any, columns: int = 1, *, size: tuple[float, float] = (7, 4), **options: Any
) -> Any:
    """Return the axes given, or else make a figure with a row of them."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(1, columns, figsize=size, layout="constrained", **options)[1]


def as_text(name: Any) -> str:
    """A name as matplotlib must be given it, so that dollar signs do not start a formula."""
    return str(name).replace("$", r"\$")


def listed(names: Any) -> list[Any]:
    """A list of names, given one or several."""
    return list(names) if pd.api.types.is_list_like(names) else [names]


def key(label: Any, **style: Any) -> Line2D:
    """One entry for a legend: a marker, unless `ls` asks for a line."""
    return Line2D([], [], label=as_text(label), **{"ls": "", **style})


def legend_beside(ax: Axes, handles: Any = None, **options: Any) -> None:
    """Put the legend to the right of the axes, where it covers no data."""
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, **options)


def legend_above(figure: Any, handles: list[Any]) -> None:
    """Put one row of legend above all the axes."""
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))


def time_axis(ax: Axes, times: Any) -> None:
    """Label the horizontal axis for numeric or calendar times."""
    if not isinstance(times, pd.DatetimeIndex):
        ax.set_xlabel("time t")
        return
    locator = mdates.AutoDateLocator(tz=times.tz)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(mdates.ConciseDateFormatter(locator, tz=times.tz))
    ax.set_xlabel("time")

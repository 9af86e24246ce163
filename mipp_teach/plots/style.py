"""One look for the whole course: groups keep a colour and a marker, and the truth is black."""

from typing import Any

import matplotlib as mpl
import matplotlib.dates as mdates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .._numerics import arguments
from .names import as_text, short_names

__all__ = ["COLOURS", "MARKERS", "TRUTH", "use_style"]

# Okabe and Ito's palette for colour-blind readers, extended with four of Paul Tol's colours.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99"),
)
MARKERS = ("o", "s", "D", "v", "P", "<", "*", ">", "p", "h", "d")
TRUTH = "black"
GREY = "#8c8c8c"
UNGROUPED: dict[str, Any] = {"color": GREY, "marker": "."}
CHARACTER_INCHES, LINE_INCHES = 0.09, 0.225  # the room that text takes, at our font size
MOST_THICK_STEPS = 1_000  # about the pixels across a figure: more steps would merge into a band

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


def split_by_group(
    labels: Any, shown: Any = slice(None), *, prefix: str = ""
) -> list[tuple[np.ndarray, str, dict[str, Any]]]:
    """For each group among `labels[shown]`: a mask of its members there, its name and its style.

    A group keeps its style when others are not shown, and a numbered cluster has the same style in
    every plot. Nodes with no label, or with the -1 that `cluster` gives to silent ones, are grey.
    `prefix` goes before the names that are numbers.
    """
    labels = pd.Series(labels)
    codes, groups = pd.factorize(labels.where(labels.astype(object) != -1), sort=True)
    if pd.api.types.is_integer_dtype(labels):
        looks = [(f"{prefix}{g:.0f}", group_style(int(g))) for g in groups]
    else:
        looks = [(name, group_style(g)) for g, name in enumerate(short_names(groups))]
    looks.append(("none", UNGROUPED))  # at position -1, the code of a missing label
    codes = codes[shown]
    return [(codes == g, *looks[g]) for g in [*range(len(groups)), -1] if (codes == g).any()]


def line_width(steps: int) -> dict[str, Any]:
    """Keywords that make a line of very many steps thin, so that others show through it."""
    return {"lw": 0.5, "alpha": 0.7} if steps > MOST_THICK_STEPS else {}


def new_axes(
    ax: Any, columns: int = 1, *, size: tuple[float, float] = (7, 4), **options: Any
) -> Any:
    """Return the axes given, or else make a figure with a row of them."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(1, columns, figsize=size, layout="constrained", **options)[1]
    panels = np.ravel(np.array(ax, dtype=object))
    for panel in panels:
        arguments.instance("ax", panel, Axes, "plt.subplots")
    if len(panels) != columns:
        raise ValueError(f"ax must hold {columns} axes, one for each panel; got {len(panels)}.")
    return panels[0] if columns == 1 else ax


def key(label: Any, **style: Any) -> Line2D:
    """One entry for a legend: a marker, unless `ls` asks for a line."""
    return Line2D([], [], label=as_text(label), **{"ls": "", **style})


def legend_beside(ax: Axes, handles: Any = None, **options: Any) -> None:
    """Put the legend to the right of the axes, where it covers no data."""
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, **options)


def legend_above(figure: Any, handles: list[Any]) -> None:
    """Put one row of legend above all the axes."""
    spacing = {"handletextpad": 0.6, "columnspacing": 1.2}
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), **spacing)


def say(ax: Axes, sentence: str) -> Axes:
    """Put a sentence in place of a picture that has nothing to show."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, sentence, ha="center", va="center", wrap=True, transform=ax.transAxes)
    return ax


def time_axis(ax: Axes, times: Any) -> None:
    """Label the horizontal axis for numeric or calendar times."""
    if not isinstance(times, pd.DatetimeIndex):
        ax.set_xlabel("time t")
        return
    locator = _SpacedDates(tz=times.tz)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(mdates.ConciseDateFormatter(locator, tz=times.tz))
    ax.set_xlabel("time")


class _SpacedDates(mdates.AutoDateLocator):
    """Matplotlib's usual ticks for dates, less any whose labels would touch at this width."""

    LABEL_EMS = 3.8  # the width of "Feb-22", the longest label, in units of the font size

    def __call__(self) -> Any:
        axis: Any = self.axis
        pixels_per_day = axis.axes.bbox.width / np.ptp(axis.get_view_interval())
        font_pixels = axis.majorTicks[0].label1.get_fontsize() * axis.figure.dpi / 72
        least_gap = self.LABEL_EMS * font_pixels / pixels_per_day
        kept: list[float] = []
        for tick in sorted(super().__call__(), key=self._rank):
            if all(abs(tick - other) >= least_gap for other in kept):
                kept.append(tick)
        return np.sort(kept)

    def _rank(self, tick: float) -> tuple[bool, ...]:
        """The start of a year comes first, then of a month, a day, an hour and a minute."""
        date = mdates.num2date(tick, self.tz)
        return date.second > 0, date.minute > 0, date.hour > 0, date.day > 1, date.month > 1

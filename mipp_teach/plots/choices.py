"""The held-out curves behind a choice of d or M."""

from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from .._numerics import arguments
from ..analysis.selection import Choice
from .data import draw_scree
from .style import COLOURS, GREY, new_axes

__all__ = ["choice"]

WIDEST_RANGE = 1e5  # of the errors on the logarithmic part of the axis


def choice(result: Choice, *, ax: Any = None) -> Any:
    """The held-out error of each value tried. For d, `ax` is a pair: the scree plot is beside it.

    The error axis is logarithmic, except next to zero, where the chosen value lies.
    """
    arguments.instance("result", result, Choice, "choose_d or choose_M")
    curve, values = result.curve, result.singular_values
    name, columns = curve.index.name, 1 if values is None else 2
    ax = new_axes(ax, columns, size=(2.5 + 3.7 * columns, 3.6))
    panels = np.ravel(ax)
    panel = panels[0]
    panel.plot(curve.index, curve, "o-", color=GREY, mfc="white", ms=5)
    panel.plot(result.best, curve[result.best], "o", color=COLOURS[0], ms=9)
    if (sizes := curve[curve != 0].abs()).size:
        # Errors below zero are chance. A logarithm would make cliffs of them, and of their like.
        smallest = max(sizes.min(), sizes.max() / WIDEST_RANGE, -10 * curve.min())
        linear = 10 ** np.floor(np.log10(smallest))
        panel.set_yscale("symlog", linthresh=linear)
        panel.set_ylim(min(-0.15 * linear, 1.5 * curve.min()), max(linear, 1.5 * curve.max()))
        panel.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    panel.set(
        xlabel="dimensions d" if name == "d" else "bins M",
        ylabel="held-out error above the chosen",
        title=result.headline,
    )
    if values is None:
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        panel.xaxis.set_minor_formatter(NullFormatter())
    else:
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        draw_scree(panels[1], values, result.elbow)
        panels[1].set_title(f"The scree plot bends after d = {result.elbow}")
    return ax

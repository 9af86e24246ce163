"""Pictures of the whole network through time: its mirror, its regimes, and its groups' rates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._numerics import arguments
from ..analysis import regimes as moving
from ..embedding import Embedding
from .names import short_names
from .style import GREY, group_style, key, legend_beside, line_width, new_axes, time_axis

__all__ = ["group_rates", "mirror", "regimes"]

MOST_MARKERS = 30  # along one curve
MOST_PANELS, MOST_CURVES = 4, 8  # source groups side by side, and target groups in each


def mirror(curve: pd.DataFrame | Embedding, *, ax: Axes | None = None) -> Axes:
    """The coordinates of `mt.mirror` against time. It takes that table, or a fit."""
    curve = moving.mirror(curve) if isinstance(curve, Embedding) else curve
    arguments.table("curve", curve, ["start", "end", "z1"], "mirror")
    ax = new_axes(ax, size=(9, 3.6))
    lines = [
        _draw_curve(ax, curve, name, label=name, **group_style(k))
        for k, name in enumerate(curve.filter(regex=r"^z\d+$"))
    ]
    time_axis(ax, pd.Index(curve.start))
    period = curve.attrs.get("period", 1)
    rhythm = f", beyond its rhythm of {period} bins" if period > 1 else ""
    ax.set(ylabel="mirror coordinate", title=f"How does the whole network move{rhythm}?")
    legend_beside(ax, lines)
    return ax


def regimes(fit: Embedding, table: pd.DataFrame | None = None, *, ax: Axes | None = None) -> Axes:
    """The mirror, with every second stretch shaded. `table` is a result of `mt.regimes`."""
    arguments.instance("fit", fit, Embedding, "duase")
    table = moving.regimes(fit) if table is None else table
    arguments.table("table", table, ["regime", "start", "end"], "regimes")
    ax = mirror(fit, ax=ax)
    for stretch in table[table.regime % 2 == 1].itertuples():
        ax.axvspan(stretch.start, stretch.end, color=GREY, alpha=0.22, lw=0)
    answer = f"{len(table)} stretches" if len(table) > 1 else "no break was found"
    ax.set_title(f"Where does one stretch end and the next begin? ({answer})")
    return ax


def group_rates(table: pd.DataFrame, *, values: str = "rate", ax: Any = None) -> Any:
    """A result of `mt.group_rates`: a panel for each source group, and a curve for each target.

    `values` is "rate", "observed" or "fitted". It shows the four busiest sources and the eight
    busiest targets. Filter the table to see others.
    """
    labels = {"rate": "events per pair and bin", "observed": "events", "fitted": "fitted events"}
    arguments.table("table", table, ["source", "target", "start", "end", *labels], "group_rates")
    arguments.one_of("values", values, labels)
    if table.empty:
        raise ValueError("table must have a row; got none. No group both sends and is sent to.")
    sources, targets = (
        table.groupby(side)["observed"].sum().nlargest(most).sort_index().index
        for side, most in (("source", MOST_PANELS), ("target", MOST_CURVES))
    )
    axes = new_axes(ax, len(sources), size=(min(11.5, 4 + 3 * len(sources)), 3.4), sharey=True)
    panels = np.ravel(axes)
    numbered = pd.api.types.is_integer_dtype(targets)  # a cluster keeps its colour in every plot
    styles = [group_style(target if numbered else k) for k, target in enumerate(targets)]
    for panel, source, name in zip(panels, sources, short_names(sources), strict=True):
        sent = table[table.source == source]
        for target, style in zip(targets, styles, strict=True):
            _draw_curve(panel, sent[sent.target == target], values, lw=1.2, **style)
        time_axis(panel, pd.Index(table.start))
        panel.set_title(f"From {name}")
    panels[0].set_ylabel(labels[values])
    keys = [key(name, **style) for name, style in zip(short_names(targets), styles, strict=True)]
    legend_beside(panels[-1], keys, title="to whom?")
    return axes


def _draw_curve(ax: Axes, table: pd.DataFrame, column: str, **style: Any) -> Any:
    centres = table.start + (table.end - table.start) / 2
    look: dict[str, Any] = (
        style | line_width(len(table)) | {"ms": 3.5, "markevery": 1 + len(table) // MOST_MARKERS}
    )
    return ax.plot(centres, table[column], **look)[0]

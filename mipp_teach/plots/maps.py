"""A value for each node, drawn where the node is."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._numerics import arguments
from ..io import datasets
from .names import as_text, name_point, short_names
from .style import key, legend_beside, new_axes, split_by_group

__all__ = ["node_map"]

MOST_MARKERS = 2_000  # at full size; more are shrunk to cover the same area
MOST_GROUPS = 20  # integers with more values than this are read as amounts


def node_map(
    values: pd.Series,
    places: pd.DataFrame | None = None,
    *,
    sizes: pd.Series | None = None,
    names: Sequence[Any] = (),
    limits: tuple[float, float] | None = None,
    cmap: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Colour the nodes on a map.

    Parameters
    ----------
    values : Series, indexed by node
        Floats, and integers of over 20 values, get a colour scale, which is labelled with the
        Series' name. Anything else is taken as groups.
    places : DataFrame, indexed by node, optional
        With the columns latitude and longitude. By default the flights' airports, on a map of
        the contiguous United States, which leaves out Alaska, Hawaii and the Caribbean.
    sizes : Series, optional
        Its absolute values set the markers' areas.
    names : sequence
        Nodes to label.
    limits, cmap : optional
        The ends and the colours of the scale. By default, values of both signs centre on zero.
    """
    arguments.instance("values", values, pd.Series, "pd.Series(values, index=fit.nodes)")
    if places is not None:
        arguments.instance("places", places, pd.DataFrame, "datasets.us_airports")
    if sizes is not None:
        arguments.instance("sizes", sizes, pd.Series, "pd.Series(sizes, index=fit.nodes)")
    ax = new_axes(ax, size=(8, 4.2))
    if places is None:
        places = datasets.us_airports()
        ax.plot(*_us_outline().T, color="#b5b5b5", lw=0.7, zorder=0)
        ax.set(xlim=(-126, -66), ylim=(24, 50))
    if len(missing := values.index.difference(places.index)):
        raise ValueError(f"places must list every node; got none for {arguments.preview(missing)}.")
    table = places.loc[values.index, ["longitude", "latitude"]].assign(value=values)
    table["area"] = 30 if sizes is None else 8 + 260 * sizes.abs() / sizes.abs().max()
    shrink = min(1, MOST_MARKERS / max(1, len(table)))
    table = table.assign(area=shrink * table.area).sort_values("area", ascending=False)
    edge: dict[str, Any] = {"edgecolors": "#444444", "linewidths": 0.4 * shrink}
    if values.dtype.kind == "f" or (values.dtype.kind in "iu" and values.nunique() > MOST_GROUPS):
        signed, reach = values.min() < 0 < values.max(), values.abs().max()
        low, high = limits or ((-reach, reach) if signed else (values.min(), values.max()))
        scale = {"vmin": low, "vmax": high, "cmap": cmap or ("RdBu_r" if signed else "viridis")}
        dots = ax.scatter("longitude", "latitude", "area", "value", data=table, **scale, **edge)
        if legend:
            ax.figure.colorbar(dots, ax=ax, shrink=0.75, label=as_text(values.name or ""))
    else:
        keys = []
        for members, name, style in split_by_group(table.value):
            ax.scatter("longitude", "latitude", "area", data=table[members], **style, **edge)
            keys.append(key(name, **style))
        if legend:
            legend_beside(ax, keys, title=as_text(values.name or ""))
    for name, label in zip(
        arguments.listed(names), short_names(arguments.listed(names), table.index), strict=True
    ):
        spot = table.iloc[arguments.position("names", name, table.index)]
        name_point(ax, label, (spot.longitude, spot.latitude), rise=-11)
    ax.set_aspect(1 / np.cos(np.radians(np.mean(ax.get_ylim()))))
    ax.set_axis_off()
    return ax


@cache
def _us_outline() -> np.ndarray:
    """Longitudes and latitudes, with a gap (NaN) between one line and the next."""
    table = pd.read_csv(datasets.DATA / "us_outline.csv")
    breaks = np.flatnonzero(np.diff(table["line"])) + 1
    return np.insert(table[["longitude", "latitude"]].to_numpy(), breaks, np.nan, axis=0)

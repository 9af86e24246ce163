"""Pictures of how layers differ."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._numerics import arguments
from ..analysis import layers
from ..analysis.layers import ONE_LAYER
from ..embedding import Embedding
from .names import short_names
from .style import new_axes, say

__all__ = ["compare_layers", "layer_similarity"]

MOST_NUMBERED = 12  # layers: with more, a cell is too small to hold its number
LEVEL = 0.05  # the false discovery rate at which two layers are marked as different


def layer_similarity(fit: Embedding, *, most: int = 12, ax: Axes | None = None) -> Axes:
    """The table of `mt.layer_similarity` in colour, for the `most` busiest layers."""
    arguments.instance("fit", fit, Embedding, "duase")
    table = layers.layer_similarity(fit, layers=layers.busiest_layers(fit.histogram, most))
    if len(table) == 1:
        return say(new_axes(ax, size=(6, 1)), ONE_LAYER)
    ax = _heat_map(ax, table, np.full(table.shape, ""), fit.layers, "cosine of the pairs' rates")
    ax.set_title("Which layers are alike?")
    return ax


def compare_layers(
    table: pd.DataFrame | Embedding, *, most: int = 12, ax: Axes | None = None
) -> Axes:
    """The distances in a result of `mt.compare_layers`, starred where they exceed chance.

    It shows the first `most` layers of the table. Given a fit, it compares the `most` busiest.
    Two layers get a sentence.
    """
    if isinstance(table, Embedding):
        busiest = layers.busiest_layers(table.histogram, most)
        table = layers.compare_layers(table, layers=busiest, rng=0)
    arguments.table("table", table, ["layer_a", "layer_b", "distance", "q_value"], "compare_layers")
    if table.empty:
        return say(new_axes(ax, size=(6, 1)), ONE_LAYER)
    if len(table) == 1:
        return say(new_axes(ax, size=(6, 1)), _verdict(table.iloc[0]))
    names = pd.Index(table[["layer_a", "layer_b"]].to_numpy().ravel()).unique()
    shown = names[: arguments.integer("most", most, low=2)]
    distance, q = (
        table.pivot(index="layer_b", columns="layer_a", values=column).reindex(
            index=shown[1:], columns=shown[:-1]
        )
        for column in ("distance", "q_value")
    )
    marks = np.select([q < LEVEL, q.isna() & distance.notna()], ["*", "?"], "")
    ax = _heat_map(ax, distance, marks, names, "distance")
    ax.set_title("Which layers differ?")
    ax.set_xlabel(f"* by more than chance (q < {LEVEL})" + "\n? too few events" * ("?" in marks))
    return ax


def _verdict(row: pd.Series) -> str:
    both = " and ".join(short_names([row.layer_a, row.layer_b]))
    if np.isnan(row.q_value):
        return f"Layers {both} have too few bins or events to tell apart."
    answer = "differ by more" if row.q_value < LEVEL else "differ by no more"
    return (
        f"Layers {both} {answer} than chance (distance {row.distance:.2f}, q = {row.q_value:.2g})."
    )


def _heat_map(
    ax: Axes | None, table: pd.DataFrame, marks: np.ndarray, among: pd.Index, label: str
) -> Axes:
    """Values from 0 to 1, each with its number and its mark where there is room."""
    n = len(table)
    grown = 0.35 * min(n, MOST_NUMBERED)
    ax = new_axes(ax, size=(4.4 + grown, 3 + grown))
    image = ax.imshow(table, vmin=0, vmax=1, cmap="Blues")
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        number = f"{value:.2f}" if n <= MOST_NUMBERED and not np.isnan(value) else ""
        if text := number + marks[row, column]:
            colour = "white" if value > 0.6 else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    across = short_names(table.columns, among)
    ax.set_xticks(range(n), across, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(n), short_names(table.index, among))
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label=label)
    return ax

"""Pictures of what happened to single nodes: unusual bins, and lasting changes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._numerics import arguments
from .._numerics.grouping import adder, ratio
from ..analysis import changes as testing
from ..analysis import findings
from ..analysis._series.pairs import Pairs
from ..embedding import Embedding
from .names import LONGEST_NAME, short_names
from .style import COLOURS, GREY, group_style, key, line_width, new_axes, say, time_axis

__all__ = ["changes", "unusual"]

MOST_ROWS = 60  # of names, down one axis
PARTNERS = 4  # shown among those gained, and as many among those lost
DIMENSIONS = 3  # more curves than this cannot be told apart in one panel
VERBS = {"source": "sent", "target": "received"}


def unusual(
    fit: Embedding,
    count: int = 12,
    *,
    layer: Any = None,
    side: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The scores of `mt.unusual` through time, in the `count` rows with the most extreme ones."""
    count = arguments.integer("count", count, high=MOST_ROWS)
    found = findings.Scores.of(fit, layer, side)
    if len(found.node) == 0:
        return say(new_axes(ax, size=(9, 1)), "This layer has no events.")
    shown = np.argsort(-np.abs(found.score).max(axis=1), kind="stable")[:count]
    scores, names = found.score[shown], short_names(fit.nodes[found.node[shown]], fit.nodes)
    verbs = [VERBS[findings.SIDES[side]] for side in found.side[shown]]
    if len(set(verbs)) > 1:
        names = [f"{name}, {verb}" for name, verb in zip(names, verbs, strict=True)]
    reach = max(4, np.abs(scores).max())
    ax = new_axes(ax, size=(9, 1.6 + 0.22 * len(shown)))
    rows = np.arange(len(shown) + 1) - 0.5
    mesh = ax.pcolormesh(fit.edges, rows, scores, cmap="RdBu", vmin=-reach, vmax=reach)
    ax.set_yticks(range(len(shown)), names)
    did = " or ".join(verb for verb in VERBS.values() if verb in verbs)
    ax.set(ylim=(rows[-1], rows[0]), title=f"Who {did} far more or less than usual, and when?")
    time_axis(ax, fit.edges)
    ax.figure.colorbar(mesh, ax=ax, label="score (red: fewer events)")
    return ax


def changes(
    fit: Embedding, table: pd.DataFrame | None = None, *, node: Any = None, ax: Any = None
) -> Any:
    """One change in three panels: the node's volume, its position, and partners gained and lost.

    It shows the first row of `table`, a result of `mt.changes`, or the first for `node`. Filter
    the table to pick a side or a kind. A target has no position that moves, so it is given one:
    the least-squares fit of what it received on the sources' mean positions.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    table = testing.changes(fit, rng=0) if table is None else table
    arguments.table("table", table, testing.COLUMNS, "changes")
    if node is not None:
        table = table[table.node == fit.nodes[arguments.position("node", node, fit.nodes)]]
    axes = new_axes(ax, 3, size=(11.5, 3.7))
    volume, position, partners = np.ravel(axes)
    if table.empty:
        for panel, words in (volume, ""), (position, "No change to show."), (partners, ""):
            say(panel, words)
        return axes

    row, hist = next(table.itertuples()), fit.histogram
    i = arguments.position("node", row.node, fit.nodes)
    pairs = Pairs.of(hist, table.attrs.get("layer")).sides(undirected=False)[row.side]
    own = np.flatnonzero(pairs.node == i)
    counts, late = pairs.counts[own], np.arange(fit.M) >= row.bin
    if row.side == "source":
        path = fit.X[:, i]
    else:
        sources = np.linalg.pinv(np.tensordot(hist.shares, fit.X, 1))
        path = counts.T @ sources.T[pairs.partner[own]] / fit.durations[:, None]

    volume.stairs(counts.sum(axis=0), fit.edges, color=COLOURS[0], fill=True, alpha=0.8)
    volume.set(ylabel=f"events {VERBS[row.side]} in each bin", title=_headline(row, fit))
    _draw_path(position, path, late, fit)
    for panel in volume, position:
        panel.axvline(row.time, color="black", ls="--", lw=1.2)
        time_axis(panel, fit.edges)
    before_and_after = (counts @ adder(late.astype(int), 2).T).toarray()
    _draw_partners(partners, before_and_after, fit.nodes[pairs.partner[own]], fit.nodes)
    return axes


def _headline(row: Any, fit: Embedding) -> str:
    what = f"volume × {row.effect:.2g}" if row.kind == "volume" else f"{row.effect:.0%} moved"
    name = short_names([row.node], fit.nodes)[0]
    gap = " " if len(name) < LONGEST_NAME // 2 else "\n"
    return f"Did {name}{gap}change its {row.kind}?\n{what}, q = {row.q_value:.2g}"


def _draw_path(ax: Axes, path: np.ndarray, late: np.ndarray, fit: Embedding) -> None:
    """The dimensions of a path (M, d) that moved most."""
    moved = np.abs(path[late].mean(axis=0) - path[~late].mean(axis=0))
    centres = fit.edges[:-1] + (fit.edges[1:] - fit.edges[:-1]) / 2
    for n, k in enumerate(np.sort(np.argsort(-moved)[:DIMENSIONS])):
        look: dict[str, Any] = (
            group_style(n) | line_width(fit.M) | {"ms": 4, "markevery": 1 + fit.M // 20}
        )
        ax.plot(centres, path[:, k], label=f"dim. {k + 1}", **look)
    ax.set_ylabel("position")
    _title_over_legend(ax, "Where did it move?", list(ax.lines))


def _draw_partners(ax: Axes, counts: np.ndarray, names: pd.Index, among: pd.Index) -> None:
    """Each partner's share before and after, from counts (partners, 2)."""
    before, after = 100 * ratio(counts, counts.sum(axis=0)).T
    order = np.argsort(after - before, kind="stable")
    shown = pd.unique(np.r_[order[:PARTNERS], order[-PARTNERS:]])
    rows = np.arange(len(shown))
    ax.hlines(rows, before[shown], after[shown], color=GREY)
    then: dict[str, Any] = {"marker": "o", "color": GREY, "mfc": "white"}
    now: dict[str, Any] = {"marker": "s", "color": COLOURS[0]}
    ax.plot(before[shown], rows, ls="", **then)
    ax.plot(after[shown], rows, ls="", **now)
    ax.set_yticks(rows, short_names(names[shown], among))
    ax.set_xlabel("share of its events (%)")
    _title_over_legend(ax, "Who was gained and lost?", [key("before", **then), key("after", **now)])


def _title_over_legend(ax: Axes, title: str, handles: list[Any]) -> None:
    tight = {"borderaxespad": 0, "borderpad": 0.1, "columnspacing": 0.8, "handletextpad": 0.3}
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, **tight)
    ax.set_title(title, pad=20)

"""Users' names of nodes and layers, made fit to stand in a figure."""

from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import Any

import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.text import Annotation

LONGEST_NAME = 20  # characters: about a fifth of the width of a figure


class _Escaped(str):
    """Text that has been through `as_text`, which must not escape it twice."""


def as_text(name: Any) -> str:
    """A name as matplotlib must be given it, so that dollar signs do not start a formula."""
    return name if isinstance(name, _Escaped) else _Escaped(str(name).replace("$", r"\$"))


def short_names(shown: Iterable[Any], among: Iterable[Any] | None = None) -> list[str]:
    """Labels for the names `shown`, of which none could stand for another name `among` them all.

    A long name keeps its start, or else its two ends, its end, or its start and the part where it
    differs from the rest: the first of these that is distinct. If none is, it is given its position
    among the names, counted from 0.

    >>> short_names(["ann", "bartholomew.smith@example.org"])
    ['ann', 'bartholomew.smith@e…']
    >>> short_names(["https://example.org/users/17", "https://example.org/users/18"])
    ['https://ex…/users/17', 'https://ex…/users/18']
    """
    names = [str(name) for name in shown]
    if any(len(name) > LONGEST_NAME for name in names):
        everyone = pd.Index(names if among is None else among).map(str)
        names = [_shortened(name, everyone) for name in names]
    return [as_text(name) for name in names]


def _shortened(name: str, everyone: pd.Index) -> str:
    if len(name) <= LONGEST_NAME:
        return name
    others = everyone[everyone != name]
    for start, middle, end in _cuts(name, others):
        alike = others[others.str.startswith(start) & others.str.endswith(end)]
        if not alike.str.contains(middle, regex=False).any():
            return f"{start}…{middle}…" if middle else f"{start}…{end}"
    number = f"… #{(everyone == name).argmax()}"
    return name[: LONGEST_NAME - len(number)] + number


def _cuts(name: str, others: pd.Index) -> Iterator[tuple[str, str, str]]:
    """What might be kept of a name's start, middle and end. The easiest to read comes first."""
    kept, half = LONGEST_NAME - 1, LONGEST_NAME // 2
    yield name[:kept], "", ""
    yield name[:half], "", name[half - kept :]
    yield "", "", name[-kept:]
    rivals = others[others.str.startswith(name[:kept])]
    shared = max(len(commonprefix([name, rival])) for rival in rivals)
    stop = shared + 3  # a little past the first character that no other name has there
    yield name[:half], name[stop - (kept - 1 - half) : stop], ""


def name_point(ax: Axes, label: str, point: tuple[float, float], *, rise: float = 3) -> None:
    """Write a label from `short_names` beside a point, and `rise` printer's points above it."""
    halo = [patheffects.withStroke(linewidth=2.5, foreground="white")]
    text = _InwardLabel(label, point, (0, rise), textcoords="offset points", path_effects=halo)
    text.set(in_layout=False, clip_on=False)
    ax.add_artist(text)


class _InwardLabel(Annotation):
    """A label to the right of its point, or to the left where it would run out of the axes."""

    GAP = 6  # printer's points

    def update_positions(self, renderer: Any) -> None:
        ax: Any = self.axes
        x = ax.transData.transform(self.xy)[0]
        font = self.get_fontproperties()
        width = renderer.get_text_width_height_descent(self.get_text(), font, ismath=False)[0]
        room_left, room_right = x - ax.bbox.x0, ax.bbox.x1 - x
        flipped = room_right < min(width + renderer.points_to_pixels(self.GAP), room_left)
        self.set_horizontalalignment("right" if flipped else "left")
        self.set_x(-self.GAP if flipped else self.GAP)
        super().update_positions(renderer)

"""A log of events: who, to whom, in which layer, and when."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ._numerics import arguments, summaries
from ._numerics.bins import binning


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Events on a multiplex network, as made by `read_events` or `Model.sample_events`.

    Attributes
    ----------
    source, target, layer : integer arrays
        For each row, positions in `nodes` and `layers`.
    time : float array or DatetimeIndex
    nodes, layers : Index
        The names.
    window : (start, end) or None
        The period that was observed, where it is known.
    left_out : DataFrame or None
        The rows of the file that are not events, each with its reason.
    weight : integer array or None
        How many events each row stands for. None means one each.
    notes : tuple of str
        What the reader noticed about the file, for the summary.
    name : str or None
        Where the events came from, such as a file's name, for the summary.
    """

    source: np.ndarray
    target: np.ndarray
    layer: np.ndarray
    time: Any
    nodes: pd.Index
    layers: pd.Index
    window: tuple[Any, Any] | None = None
    left_out: pd.DataFrame | None = None
    weight: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    name: str | None = None

    def __post_init__(self) -> None:
        lengths = {name: len(column) for name, column in self._columns().items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns of events must have one length; got {lengths}.")
        if self.weight is not None:
            arguments.whole_counts("weight", self.weight)

    def __len__(self) -> int:
        """The number of events. With weights, that is more than the number of rows."""
        return len(self.time) if self.weight is None else int(self.weight.sum())

    @property
    def N(self) -> int:
        return len(self.nodes)

    @property
    def L(self) -> int:
        return len(self.layers)

    def to_frame(self) -> pd.DataFrame:
        """The rows as a table: source, target, layer, time and, if there is one, weight."""
        names = {
            "source": self.nodes.take(self.source),
            "target": self.nodes.take(self.target),
            "layer": self.layers.take(self.layer),
        }
        return pd.DataFrame(self._columns() | names)

    def take(self, rows: np.ndarray) -> "Events":
        """The rows at these positions, or where this mask is true. Every name is kept."""
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})

    def between(self, start: Any, end: Any) -> "Events":
        """The events in a window, which becomes their own. A calendar window excludes its end."""
        window = binning.read_window((start, end), self.time)
        inside = binning.bin_of(self.time, window, closed_end=False) == 0
        return replace(self._narrowed(inside, f"the window {start} to {end}"), window=tuple(window))

    def top_layers(self, L: int) -> "Events":
        """The events in the L busiest layers."""
        sizes = np.bincount(self.layer, self.weight, self.L)
        kept = np.zeros(len(sizes), bool)
        kept[np.argsort(-sizes, kind="stable")[: arguments.integer("L", L)]] = True
        events = self._narrowed(kept[self.layer], f"L = {L}")
        return replace(events, layer=_renumber(events.layer, kept), layers=self.layers[kept])

    def active(self, min_events: int) -> "Events":
        """The events between nodes that now take part in at least `min_events` events."""
        received = (self.target != self.source) * (1 if self.weight is None else self.weight)
        sizes = np.bincount(self.source, self.weight, self.N)
        sizes = sizes + np.bincount(self.target, received, self.N)  # a loop counts once
        kept = sizes >= arguments.integer("min_events", min_events, low=0)
        events = self._narrowed(kept[self.source] & kept[self.target], f"min_events = {min_events}")
        source, target = _renumber(events.source, kept), _renumber(events.target, kept)
        return replace(events, source=source, target=target, nodes=self.nodes[kept])

    def undirected(self) -> "Events":
        """Each event in both directions, so that the counts are symmetric. A loop stays single."""
        mirrored = np.flatnonzero(self.source != self.target)
        return replace(
            self.take(np.concatenate([np.arange(len(self.time)), mirrored])),
            source=np.concatenate([self.source, self.target[mirrored]]),
            target=np.concatenate([self.target, self.source[mirrored]]),
        )

    def _columns(self) -> dict[str, Any]:
        names = ("source", "target", "layer", "time", "weight")
        return {name: column for name in names if (column := getattr(self, name)) is not None}

    def _narrowed(self, kept: np.ndarray, cause: str) -> "Events":
        if not kept.any():
            raise ValueError(f"At least one event must be left; got no events for {cause}.")
        return self.take(kept)

    def __repr__(self) -> str:
        return summaries.of_events(self)


def _renumber(positions: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return (np.cumsum(kept, dtype=np.int32) - 1)[positions]

"""A log of events: who, to whom, in which layer, and when."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ._numerics import arguments
from ._numerics.arguments import preview
from ._numerics.bins import binning


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Events on a multiplex network, as made by `read_events` or `Model.sample_events`.

    Attributes
    ----------
    source, target, layer : integer arrays
        For each event, positions in `nodes` and `layers`.
    time : float array or DatetimeIndex
    nodes, layers : Index
        The names.
    window : (start, end) or None
        The period that was observed, where it is known.
    left_out : DataFrame or None
        The rows of the file that had an empty field, each with its reason.
    """

    source: np.ndarray
    target: np.ndarray
    layer: np.ndarray
    time: Any
    nodes: pd.Index
    layers: pd.Index
    window: tuple[Any, Any] | None = None
    left_out: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        lengths = [len(field) for field in (self.source, self.target, self.layer, self.time)]
        if len(set(lengths)) > 1:
            raise ValueError(f"source, target, layer and time must have one length; got {lengths}.")

    def __len__(self) -> int:
        return len(self.time)

    @property
    def N(self) -> int:
        return len(self.nodes)

    @property
    def L(self) -> int:
        return len(self.layers)

    def to_frame(self) -> pd.DataFrame:
        """One row for each event, with the columns source, target, layer and time."""
        return pd.DataFrame(
            {
                "source": self.nodes.take(self.source),
                "target": self.nodes.take(self.target),
                "layer": self.layers.take(self.layer),
                "time": self.time,
            }
        )

    def between(self, start: Any, end: Any) -> "Events":
        """The events in a window, which becomes their own. A calendar window excludes its end."""
        window = binning.read_window((start, end), self.time)
        inside = binning.bin_of(self.time, window, closed_end=False) == 0
        return replace(self._rows(inside, f"the window {start} to {end}"), window=tuple(window))

    def top_layers(self, L: int) -> "Events":
        """The events in the L busiest layers."""
        sizes = np.bincount(self.layer, minlength=len(self.layers))
        kept = np.zeros(len(sizes), bool)
        kept[np.argsort(-sizes, kind="stable")[: arguments.integer("L", L)]] = True
        events = self._rows(kept[self.layer], f"L = {L}")
        return replace(events, layer=_renumber(events.layer, kept), layers=self.layers[kept])

    def active(self, min_events: int) -> "Events":
        """The events between nodes that now take part in at least `min_events` events."""
        ends = np.concatenate([self.source, self.target[self.target != self.source]])
        sizes = np.bincount(ends, minlength=len(self.nodes))
        kept = sizes >= arguments.integer("min_events", min_events, low=0)
        events = self._rows(kept[self.source] & kept[self.target], f"min_events = {min_events}")
        source, target = _renumber(events.source, kept), _renumber(events.target, kept)
        return replace(events, source=source, target=target, nodes=self.nodes[kept])

    def undirected(self) -> "Events":
        """Each event in both directions, so that the counts are symmetric. A loop stays single."""
        mirrored = np.flatnonzero(self.source != self.target)
        return replace(
            self._rows(np.concatenate([np.arange(len(self)), mirrored]), "events"),
            source=np.concatenate([self.source, self.target[mirrored]]),
            target=np.concatenate([self.target, self.source[mirrored]]),
        )

    def _rows(self, rows: np.ndarray, cause: str) -> "Events":
        fields = {name: getattr(self, name)[rows] for name in ("source", "target", "layer", "time")}
        if len(fields["time"]) == 0:
            raise ValueError(f"At least one event must be left; got no events for {cause}.")
        return replace(self, **fields)

    def __repr__(self) -> str:
        lines = [
            _count(self, "event"),
            f"  {_count(self.nodes, 'node')}: {preview(self.nodes)}",
            f"  {_count(self.layers, 'layer')}: {preview(self.layers)}",
        ]
        if len(self):
            start, end = self.window or (self.time.min(), self.time.max())
            lines.append(f"  from {start} to {end}")
        if self.left_out is not None:
            lines.append(f"  {_count(self.left_out, 'row')} left out for an empty field")
        return "\n".join(lines)


def _renumber(positions: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return (np.cumsum(kept, dtype=np.int32) - 1)[positions]


def _count(things: Any, noun: str) -> str:
    return f"{len(things):,} {noun}{'s' * (len(things) != 1)}"

"""A log of events: who, to whom, in which layer, and when."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .arguments import preview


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
    """

    source: np.ndarray
    target: np.ndarray
    layer: np.ndarray
    time: Any
    nodes: pd.Index
    layers: pd.Index
    window: tuple[Any, Any] | None = None

    def __len__(self) -> int:
        return len(self.time)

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

    def __repr__(self) -> str:
        lines = [
            f"{len(self):,} events",
            f"  {len(self.nodes):,} nodes: {preview(self.nodes)}",
            f"  {len(self.layers):,} layers: {preview(self.layers)}",
        ]
        if len(self):
            start, end = self.window or (self.time.min(), self.time.max())
            lines.append(f"  from {start} to {end}")
        return "\n".join(lines)

"""From a table or a file to `Events`."""

from os import PathLike

import numpy as np
import pandas as pd

from .events import Events


def read_events(
    data: str | PathLike[str] | pd.DataFrame,
    *,
    source: str = "source",
    target: str = "target",
    layer: str = "layer",
    time: str = "time",
) -> Events:
    """Read events from a DataFrame or a clean CSV file, given the names of its four columns."""
    table = data if isinstance(data, pd.DataFrame) else pd.read_csv(data)
    ends, nodes = pd.factorize(pd.concat([table[source], table[target]]), sort=True)
    layer_codes, layers = pd.factorize(table[layer], sort=True)
    numeric = pd.api.types.is_numeric_dtype(table[time])
    times = table[time].to_numpy(float) if numeric else pd.DatetimeIndex(table[time])
    sources, targets = np.split(ends.astype(np.int32), 2)
    nodes, layers = pd.Index(list(nodes)), pd.Index(list(layers))
    return Events(sources, targets, layer_codes.astype(np.int32), times, nodes, layers)

"""`mt.histogram`: the function of `histograms.py`, opened to logs that Dask holds."""

from functools import wraps
from typing import Any

from .. import histograms
from ._reading.partitions import PartitionedEvents, count_partitions, is_dask
from .reader import read_events


@wraps(histograms.histogram, assigned=["__doc__"])
def histogram(
    events: Any, M: int | None = None, *, width: Any = None, window: tuple[Any, Any] | None = None
) -> histograms.Histogram:
    if is_dask(events):
        events = read_events(events)
    if isinstance(events, PartitionedEvents):
        return count_partitions(events, M, width, window)
    return histograms.histogram(events, M, width=width, window=window)

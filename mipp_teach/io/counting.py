"""`mt.histogram`: the function of `histograms.py`, opened to logs that Dask holds."""

from functools import wraps
from typing import Any

from .. import histograms


@wraps(histograms.histogram, assigned=["__doc__"])
def histogram(
    events: Any, M: int | None = None, *, width: Any = None, window: tuple[Any, Any] | None = None
) -> histograms.Histogram:
    if not hasattr(events, "__dask_graph__"):  # the mark of a Dask collection
        return histograms.histogram(events, M, width=width, window=window)
    from .partitions import count_partitions  # Dask is optional

    return count_partitions(events, M, width, window)

"""Count a Dask DataFrame of events, so that a log larger than memory reduces to its counts.

The log is read twice: once for its names and its span of time, and once to count. Each task is a
plain function of one partition, so Dask can repeat it if a worker is lost.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from dask import compute, delayed
from scipy import sparse

from ..bins import binning
from ..bins.binning import Edges
from ..events import Events
from ..histograms import Histogram, count, with_outside
from ..numerics import storage
from . import columns, names
from . import reader as reading
from .times import Spelling

COLUMNS = {"source": "source", "target": "target", "layer": ..., "time": "time"}
STAMPS_KEPT = 2_000  # of a partition's distinct times: enough to show a coarse clock
ADDED_AT_ONCE = 4


@dataclass(frozen=True)
class Survey:
    """What the first pass learns from a partition."""

    events: int
    nodes: list[Any]
    layers: list[Any]
    layer_order: list[Any]  # the categories, if the layers are categorical
    times: pd.Index  # the earliest distinct times, and the last
    left_out: Counter[str]


def count_partitions(frame: Any, M: int | None, width: Any, window: Any) -> Histogram:
    """The same result as `histogram(read_events(frame.compute()), ...)`."""
    found = columns.locate(list(frame.columns), COLUMNS)
    frame = frame[[frame.columns[k] for k in found.values()]]
    frame.columns = list(found)
    if frame.dtypes["time"].kind not in "iufM":
        raise TypeError(
            f"time must hold dates or numbers in a Dask DataFrame; got {frame.dtypes['time']}. "
            "Convert it with dask.dataframe.to_datetime and a format."
        )
    parts = frame.to_delayed()
    surveys = compute(*map(delayed(_survey), parts))
    events = sum(survey.events for survey in surveys)
    reading.report(events, sum((survey.left_out for survey in surveys), Counter()), where="")
    surveys = [survey for survey in surveys if survey.events]
    _, nodes = names.gather(*(survey.nodes for survey in surveys))
    _, layers = names.gather(*(survey.layers for survey in surveys))
    if surveys[0].layer_order:
        _, order = names.gather(*(survey.layer_order for survey in surveys), keep_order=True)
        layers = order[order.isin(layers)]
    names.warn_of_look_alikes("nodes", nodes)
    names.warn_of_look_alikes("layers", layers)

    times = surveys[0].times.append([survey.times for survey in surveys[1:]])
    times = times if isinstance(times, pd.DatetimeIndex) else times.to_numpy()
    edges = binning.bin_edges(times, M, width, window, events=events)
    storage.refuse_too_large(len(edges) - 1, len(layers), len(nodes))
    closed_end = window is None and width is None
    plan = delayed((edges, closed_end, nodes, layers, storage.count_type(events)), traverse=False)
    sums = [delayed(_count)(part, plan) for part in parts]
    while len(sums) > 1:
        sums = [
            delayed(reduce)(add, sums[k : k + ADDED_AT_ONCE])
            for k in range(0, len(sums), ADDED_AT_ONCE)
        ]
    counts = sums[0].compute()
    if np.prod(counts.shape) <= counts.sum():  # held as on one machine
        counts = storage.compact(counts.toarray())
    idle = binning.idle_days(times, edges) if window is None and M is None else (0, 0)
    return with_outside(Histogram(counts, edges, nodes, layers, idle_days=idle), events)


def _events(part: pd.DataFrame) -> Events:
    return reading.to_events(dict(part.items()), Spelling())


def _survey(part: pd.DataFrame) -> Survey:
    events = _events(part)
    times = pd.Index(events.time).unique().sort_values()
    categorical = "layer" in part and isinstance(part["layer"].dtype, pd.CategoricalDtype)
    return Survey(
        len(events),
        events.nodes.tolist(),
        events.layers.tolist(),
        part["layer"].cat.categories.tolist() if categorical else [],
        times[:STAMPS_KEPT].append(times[-1:]),
        Counter(reading.reasons(events)),
    )


def _count(part: pd.DataFrame, plan: tuple[Edges, bool, pd.Index, pd.Index, type]) -> Any:
    edges, closed_end, nodes, layers, integers = plan
    events = _events(part)
    if len(events) == 0:
        shape = (len(edges) - 1) * len(nodes), len(layers) * len(nodes)
        return sparse.csr_array(shape, dtype=integers)
    node_places = nodes.get_indexer(events.nodes).astype(np.int32)
    events = replace(
        events,
        source=names.recode(events.source, node_places),
        target=names.recode(events.target, node_places),
        layer=names.recode(events.layer, layers.get_indexer(events.layers).astype(np.int32)),
        nodes=nodes,
        layers=layers,
    )
    return sparse.csr_array(count(events, edges, closed_end=closed_end), dtype=integers)

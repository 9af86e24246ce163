"""Count a Dask DataFrame of events, so that a log larger than memory reduces to its counts.

The log is read twice: once for its names and its span of time, and once to count. Each task is a
plain function of one partition, so Dask can repeat it if a worker is lost.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from dask import compute, delayed
from dask.dataframe import DataFrame
from scipy import sparse

from .._numerics import arguments, storage
from .._numerics.bins import binning
from .._numerics.bins.binning import Edges
from ..events import Events
from ..histograms import Histogram, count, histogram
from . import columns, names, number_dates, progress
from . import reader as reading
from .spelling import Spelling

COLUMNS = {"source": "source", "target": "target", "layer": ..., "time": "time"}
STAMPS_KEPT = 1_000  # times kept from each end of a partition, and again from across it
ADDED_AT_ONCE = 4


@dataclass(frozen=True)
class Survey:
    """What the first pass learns from a partition."""

    events: int
    nodes: pd.Index
    layers: pd.Index
    layer_order: pd.Index  # the categories, if the layers are categorical
    times: pd.Series  # from some of its times to the number of events that each stands for
    left_out: Counter[str]
    numbers: int  # how many times are numbers
    like_dates: Counter[str]  # how many of those spell a date, in each form


def count_partitions(frame: Any, M: int | None, width: Any, window: Any) -> Histogram:
    """The same result as `histogram(read_events(frame.compute()), ...)`."""
    arguments.instance("events", frame, DataFrame, "dask.dataframe")
    found = columns.locate(list(frame.columns), COLUMNS)
    frame = frame[[frame.columns[k] for k in found.values()]]
    frame.columns = list(found)
    if frame.dtypes["time"].kind not in "iufM":
        raise TypeError(
            f"time must hold dates or numbers in a Dask DataFrame; got {frame.dtypes['time']}. "
            "Convert it with dask.dataframe.to_datetime and a format."
        )
    with progress.steps("Reading names and times", "Counting") as advance:
        parts = frame.to_delayed()
        spelling, surveys = _survey_all(parts, window)
        advance()
        return _count_all(parts, spelling, surveys, M, width, window)


def _survey_all(parts: list[Any], window: Any) -> tuple[Spelling, Sequence[Survey]]:
    spelling = Spelling(unit="number")
    surveys = compute(*(delayed(_survey)(part, spelling, window) for part in parts))
    if form := _date_form(surveys):
        spelling = Spelling(time_format=form)
        surveys = compute(*(delayed(_survey)(part, spelling, window) for part in parts))
    return spelling, surveys


def _count_all(
    parts: list[Any],
    spelling: Spelling,
    surveys: Sequence[Survey],
    M: int | None,
    width: Any,
    window: Any,
) -> Histogram:
    events = sum(survey.events for survey in surveys)
    reading.report(events, sum((survey.left_out for survey in surveys), Counter()), where="")
    surveys = [survey for survey in surveys if survey.events]
    _, nodes = names.gather(*(survey.nodes for survey in surveys))
    _, layers = names.gather(*(survey.layers for survey in surveys))
    if len(surveys[0].layer_order):
        _, order = names.gather(*(survey.layer_order for survey in surveys), keep_order=True)
        layers = order[order.isin(layers)]
    names.warn_of_look_alikes("nodes", nodes)
    names.warn_of_look_alikes("layers", layers)

    totals = histogram(_on_one_edge([s.times for s in surveys]), M, width=width, window=window)
    edges = totals.edges
    storage.refuse_too_large(len(edges) - 1, len(layers), len(nodes))
    closed_end = window is None and width is None
    plan = delayed((edges, closed_end, nodes, layers, storage.count_type(events)), traverse=False)
    sums = [delayed(_count)(part, spelling, plan) for part in parts]
    while len(sums) > 1:
        sums = [
            delayed(reduce)(add, sums[k : k + ADDED_AT_ONCE])
            for k in range(0, len(sums), ADDED_AT_ONCE)
        ]
    counts = storage.settled(sums[0].compute())
    outside = events - storage.total(counts)
    return replace(totals, counts=counts, nodes=nodes, layers=layers, outside=outside)


def _outline(events: Events, window: Any) -> pd.Series:
    """A few thousand of the times, each weighted by the events since the one before.

    They show what `histogram` needs for its bins: the span, any stray times and a coarse clock.
    """
    weights = pd.Series(1 if events.weight is None else events.weight, events.time)
    so_far = weights.groupby(level=0).sum().cumsum()
    if len(so_far) == 0:
        return so_far
    kept = np.zeros(len(so_far), bool)
    kept[:STAMPS_KEPT] = kept[-STAMPS_KEPT:] = True
    kept[so_far.searchsorted(np.linspace(0, len(events), STAMPS_KEPT))] = True
    if window is not None:  # a narrow one might miss all of those
        with suppress(ValueError):  # `histogram` refuses a bad window, once it has all the times
            inside = binning.bin_of(so_far.index, binning.read_window(window, events.time)) == 0
            kept[np.flatnonzero(inside)[:STAMPS_KEPT]] = True
    return pd.Series(np.diff(so_far[kept], prepend=0), so_far.index[kept])


def _on_one_edge(outlines: list[pd.Series]) -> Events:
    """A small log with the timing of the large one, so that it gets the same bins."""
    weights = pd.concat(outlines)
    times = weights.index if weights.index.dtype.kind == "M" else weights.index.to_numpy()
    zeros, one = np.zeros(len(times), np.int32), pd.RangeIndex(1)
    return Events(zeros, zeros, zeros, times, one, one, weight=weights.to_numpy())


def _date_form(surveys: Sequence[Survey]) -> str | None:
    """The form of the dates that numeric times spell, judged from the whole log."""
    fits: Counter[str] = sum((survey.like_dates for survey in surveys), Counter())
    forms = number_dates.best_forms(fits, sum(survey.numbers for survey in surveys))
    if forms and number_dates.in_doubt(forms):
        raise ValueError(
            "time must be readable in only one way; got numbers that may be dates in the form "
            f"{' or '.join(forms)}. If they are, convert them with dask.dataframe.to_datetime "
            "and a format. If not, subtract the smallest from them all."
        )
    return forms[0] if forms else None


def _survey(part: pd.DataFrame, spelling: Spelling, window: Any) -> Survey:
    events = reading.to_events(dict(part.items()), spelling)
    categorical = "layer" in part and isinstance(part["layer"].dtype, pd.CategoricalDtype)
    numeric = part["time"].dtype.kind != "M"
    numbers = part["time"].dropna().to_numpy(float) if numeric else np.empty(0)
    return Survey(
        len(events),
        events.nodes,
        events.layers,
        part["layer"].cat.categories if categorical else pd.Index([]),
        _outline(events, window),
        Counter(reading.reasons(events)),
        len(numbers),
        number_dates.count_fits(numbers),
    )


def _count(
    part: pd.DataFrame, spelling: Spelling, plan: tuple[Edges, bool, pd.Index, pd.Index, type]
) -> Any:
    edges, closed_end, nodes, layers, integers = plan
    events = reading.to_events(dict(part.items()), spelling)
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

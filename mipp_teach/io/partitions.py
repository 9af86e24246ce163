"""Count a Dask DataFrame of events, so that a log larger than memory reduces to its counts.

The log is read twice: once for its names and its span of time, and once to count. Each task is a
plain function of one partition, so Dask can repeat it if a worker is lost.
"""

from collections import Counter
from collections.abc import Sequence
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
from ..histograms import Histogram, count, with_outside
from . import columns, names, number_dates, progress
from . import reader as reading
from .spelling import Spelling

COLUMNS = {"source": "source", "target": "target", "layer": ..., "time": "time"}
STAMPS_KEPT = 2_000  # of a partition's distinct times: enough to show a coarse clock
ADDED_AT_ONCE = 4


@dataclass(frozen=True)
class Survey:
    """What the first pass learns from a partition."""

    events: int
    nodes: pd.Index
    layers: pd.Index
    layer_order: pd.Index  # the categories, if the layers are categorical
    times: pd.Index  # the earliest distinct times, and the last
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
        spelling, surveys = _survey_all(parts)
        advance()
        return _count_all(parts, spelling, surveys, M, width, window)


def _survey_all(parts: list[Any]) -> tuple[Spelling, Sequence[Survey]]:
    spelling = Spelling(unit="number")
    surveys = compute(*(delayed(_survey)(part, spelling) for part in parts))
    if form := _date_form(surveys):
        spelling = Spelling(time_format=form)
        surveys = compute(*(delayed(_survey)(part, spelling) for part in parts))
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

    times = surveys[0].times.append([survey.times for survey in surveys[1:]])
    times = times if isinstance(times, pd.DatetimeIndex) else times.to_numpy()
    edges = binning.bin_edges(times, M, width, window, events=events)
    storage.refuse_too_large(len(edges) - 1, len(layers), len(nodes))
    closed_end = window is None and width is None
    plan = delayed((edges, closed_end, nodes, layers, storage.count_type(events)), traverse=False)
    sums = [delayed(_count)(part, spelling, plan) for part in parts]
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


def _survey(part: pd.DataFrame, spelling: Spelling) -> Survey:
    events = reading.to_events(dict(part.items()), spelling)
    times = pd.Index(events.time).unique().sort_values()
    categorical = "layer" in part and isinstance(part["layer"].dtype, pd.CategoricalDtype)
    numeric = part["time"].dtype.kind != "M"
    numbers = part["time"].dropna().to_numpy(float) if numeric else np.empty(0)
    return Survey(
        len(events),
        events.nodes,
        events.layers,
        part["layer"].cat.categories if categorical else pd.Index([]),
        times[:STAMPS_KEPT].append(times[-1:]),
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

"""Count a Dask DataFrame of events, so that a log larger than memory reduces to its counts.

The log is read twice: once for its names and its span of time, and once to count. Each task is a
plain function of one partition, so Dask can repeat it if a worker is lost.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._numerics import arguments, storage
from ..._numerics.bins import binning, stamps
from ..._numerics.bins.binning import Edges
from ..._numerics.progress import progress_bar
from ...events import Events
from ...histograms import Histogram, count, histogram
from . import conversion, names, number_dates
from .columns import NAME_OF_A_COUNT, Wanted, fold, locate
from .spelling import Spelling

STAMPS_KEPT = 1_000  # times kept from each end of a partition, and again from across it
ADDED_AT_ONCE = 4  # partitions' counts that one task holds in memory
Plan = tuple[Edges, bool, pd.Index, pd.Index, type]  # what every partition needs, to be counted


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")  # the mark of a Dask collection


@dataclass(frozen=True)
class Reading:
    """How each partition becomes events."""

    spelling: Spelling
    bipartite: bool
    both_ways: bool = False

    def as_written(self, part: pd.DataFrame) -> Events:
        return conversion.to_events(dict(part.items()), self.spelling)

    def as_counted(self, events: Events) -> Events:
        events = conversion.with_sides_apart(events) if self.bipartite else events
        return events.undirected() if self.both_ways else events


@dataclass(frozen=True, repr=False)
class PartitionedEvents:
    """A log that Dask holds. Nothing is read until `histogram` counts it."""

    parts: list[Any]  # the delayed partitions, with their columns named by role
    reading: Reading
    may_spell_dates: bool  # whether the times are numbers of which nothing has been said

    def undirected(self) -> "PartitionedEvents":
        """Each event in both directions, as with `Events.undirected`."""
        return replace(self, reading=replace(self.reading, both_ways=True))

    def __repr__(self) -> str:
        return f"Events in {len(self.parts):,} Dask partitions, for histogram to count"


def read_lazily(tables: dict[Any, Any], wanted: Wanted, reading: Reading) -> PartitionedEvents:
    """A log from one Dask DataFrame, under the key None, or from one for each layer."""
    frames = []
    for layer, table in tables.items():
        frame = _by_role(table, wanted, reading.spelling)
        if layer is not None:
            frame = frame.assign(layer=layer).astype({"layer": pd.CategoricalDtype(list(tables))})
        frames.append(frame)
    numeric = all(frame.dtypes["time"].kind in "iuf" for frame in frames)
    explained = reading.spelling.unit or reading.spelling.time_format or "clock" in wanted
    parts = [part for frame in frames for part in frame.to_delayed()]
    return PartitionedEvents(parts, reading, numeric and not explained)


def _by_role(frame: Any, wanted: Wanted, spelling: Spelling) -> Any:
    """The wanted columns, under the names of their roles."""
    from dask.dataframe import DataFrame

    arguments.instance("events", frame, DataFrame, "dask.dataframe")
    header = list(frame.columns)
    found = locate(header, wanted)
    used = [header[k] for k in found.values()]
    for name, kind in frame.dtypes.drop(used).items():
        if "weight" not in found and kind.kind in "iu" and NAME_OF_A_COUNT.fullmatch(fold(name)):
            warnings.warn(
                f"Column {name!r} looks like a count, but each row is taken for one event. "
                f"If it is one, count read_events(frame, weight={name!r}).",
                stacklevel=4,
            )
    times = frame.dtypes.iloc[found["time"]]
    if times.kind not in "iufM" and not spelling.time_format:  # each partition might guess anew
        raise TypeError(
            f"time must hold dates or numbers in a Dask DataFrame; got {times}. Give read_events "
            "a time_format, or convert it with dask.dataframe.to_datetime."
        )
    frame = frame[used]
    frame.columns = list(found)
    return frame


@dataclass(frozen=True)
class Survey:
    """What the first pass learns from a partition."""

    rows: int
    senders: pd.Index
    receivers: pd.Index
    layers: pd.Index
    layer_order: pd.Index  # if the layers are categories
    times: pd.Series  # from some of its times to the number of events that each stands for
    left_out: Counter[str]
    numbers: int  # how many times are numbers
    like_dates: Counter[str]  # how many of those spell a date, in each form


def count_partitions(log: PartitionedEvents, M: int | None, width: Any, window: Any) -> Histogram:
    """The same result as `histogram` gives for these events in memory."""
    from dask import delayed

    reading, surveys = _survey_all(log, window)
    left_out = sum((survey.left_out for survey in surveys), Counter[str]())
    conversion.report(sum(survey.rows for survey in surveys), left_out, where="")
    surveys = [survey for survey in surveys if survey.rows]
    nodes, layers = _all_names(surveys, reading.bipartite)
    outline = _on_one_edge([survey.times for survey in surveys])
    totals = histogram(outline, M, width=width, window=window)
    storage.refuse_too_large(totals.M, len(layers), len(nodes))

    closed_end = window is None and width is None
    integers = storage.count_type(len(outline))
    plan = delayed((totals.edges, closed_end, nodes, layers, integers), traverse=False)
    sums = [delayed(_count)(part, reading, plan) for part in log.parts]
    while len(sums) > 1:
        sums = [
            delayed(reduce)(add, sums[k : k + ADDED_AT_ONCE])
            for k in range(0, len(sums), ADDED_AT_ONCE)
        ]
    counts = storage.settled(_compute(sums, "counting")[0])
    outside = len(outline) - storage.total(counts)
    return replace(totals, counts=counts, nodes=nodes, layers=layers, outside=outside)


def _compute(tasks: list[Any], label: str) -> Sequence[Any]:
    """Run the tasks. On this machine a bar counts the steps; a cluster has its dashboard."""
    from dask import compute
    from dask.callbacks import Callback

    with progress_bar(label, unit="task") as advance, Callback(posttask=lambda *_: advance()):
        return compute(*tasks)


def _survey_all(log: PartitionedEvents, window: Any) -> tuple[Reading, Sequence[Survey]]:
    """Survey each partition. Whether numbers spell dates is judged from them all."""
    from dask import delayed

    def survey(**settled: Any) -> tuple[Reading, Sequence[Survey]]:
        reading = replace(log.reading, spelling=replace(log.reading.spelling, **settled))
        tasks = [delayed(_survey)(part, reading, window) for part in log.parts]
        return reading, _compute(tasks, "reading names and times")

    if not log.may_spell_dates:
        return survey()
    as_numbers = survey(unit="number", tz=None)
    if form := _date_form(as_numbers[1], log.reading.spelling.dayfirst):
        return survey(time_format=form)
    return survey(unit="number") if log.reading.spelling.tz else as_numbers


def _all_names(surveys: Sequence[Survey], bipartite: bool) -> tuple[pd.Index, pd.Index]:
    senders, receivers = [s.senders for s in surveys], [s.receivers for s in surveys]
    if bipartite:
        nodes = conversion.side_names(names.gather(*senders)[1], names.gather(*receivers)[1])
    else:
        _, nodes = names.gather(*senders, *receivers)
    _, layers = names.gather(*(survey.layers for survey in surveys))
    if len(surveys[0].layer_order):
        _, order = names.gather(*(survey.layer_order for survey in surveys), keep_order=True)
        layers = order[order.isin(layers)]
    names.warn_of_look_alikes("nodes", nodes)
    names.warn_of_look_alikes("layers", layers)
    return nodes, layers


def _outline(events: Events, window: Any) -> pd.Series:
    """A few thousand of the times, each weighted by the events since the one before.

    They show what `histogram` needs for its bins: the span, any stray times and a coarse clock.
    """
    times, counts = stamps.tally(stamps.as_numbers(events.time), events.weight)
    if isinstance(events.time, pd.DatetimeIndex):
        utc = pd.DatetimeIndex(times.view(f"datetime64[{events.time.unit}]"), tz="UTC")
        times = utc.tz_convert(events.time.tz)
    so_far = pd.Series(counts.cumsum(dtype=np.int64), times)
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


def _date_form(surveys: Sequence[Survey], dayfirst: bool | None) -> str | None:
    """The form of the dates that numeric times spell, judged from the whole log."""
    fits: Counter[str] = sum((survey.like_dates for survey in surveys), Counter())
    forms = number_dates.best_forms(fits, sum(survey.numbers for survey in surveys), dayfirst)
    if forms and number_dates.in_doubt(forms, pd.concat(s.times for s in surveys).index):
        raise ValueError(
            "time must be readable in only one way; got numbers that may be dates in the form "
            f"{' or '.join(forms)}. If they are, give read_events that time_format=. "
            "If not, give it unit='number'."
        )
    return forms[0] if forms else None


def _survey(part: pd.DataFrame, reading: Reading, window: Any) -> Survey:
    events = reading.as_written(part)
    ordered = "layer" in part and isinstance(part["layer"].dtype, pd.CategoricalDtype)
    numeric = part["time"].dtype.kind in "iuf"
    numbers = part["time"].dropna().to_numpy(float) if numeric else np.empty(0)
    return Survey(
        len(events.time),
        names.drop_unused([events.source], events.nodes)[1],
        names.drop_unused([events.target], events.nodes)[1],
        events.layers,
        part["layer"].cat.categories if ordered else pd.Index([]),
        _outline(reading.as_counted(events), window),
        Counter(conversion.reasons(events)),
        len(numbers),
        number_dates.count_fits(numbers),
    )


def _count(part: pd.DataFrame, reading: Reading, plan: Plan) -> Any:
    edges, closed_end, nodes, layers, integers = plan
    events = reading.as_counted(reading.as_written(part))
    if len(events) == 0:
        shape = (len(edges) - 1) * len(nodes), len(layers) * len(nodes)
        return sparse.csr_array(shape, dtype=integers)
    events = conversion.renamed(events, nodes, layers)
    return sparse.csr_array(count(events, edges, closed_end=closed_end), dtype=integers)

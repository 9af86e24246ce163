"""From columns to `Events`, setting aside the rows that lack something."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from ..._numerics.summaries import by_reason
from ..._numerics.threads import borrowed_threads
from ...events import Events
from . import names
from .columns import TOTALS, Cells, row_of_totals
from .numbers import read_weights
from .spelling import Spelling
from .times import read_dates_and_clocks, read_times

SIDES = ("source", "target")
ONLY_LAYER = "all"  # the layer's name, where there is no column of layers
FEW_ROWS = 50_000  # are read sooner than threads start
ZERO_WEIGHT = "a weight of 0"


def to_events(cells: Cells, spelling: Spelling) -> Events:
    """Read the names, times and weights. Rows that lack one go to `left_out`."""
    jobs: list[Callable[[], Any]] = [
        partial(_times, cells, spelling),
        partial(names.factorise, cells["source"]),
        partial(names.factorise, cells["target"]),
        partial(_layers, cells),
    ]
    with borrowed_threads() if len(cells["time"]) > FEW_ROWS else nullcontext(map) as each:
        time, (source, senders), (target, receivers), (layer, layers) = each(call, jobs)
        places, nodes = names.gather(senders, receivers)
        source, target = each(names.recode, (source, target), places)
    weight = read_weights(cells["weight"], spelling.decimal) if "weight" in cells else None

    faults = {"no source": source < 0, "no target": target < 0, "no layer": layer < 0}
    faults["no time"] = pd.isna(time)
    if weight is not None:
        faults |= {"no weight": np.isnan(weight), ZERO_WEIGHT: weight == 0}
        weight = np.nan_to_num(weight).astype(np.int64)
    events = Events(source, target, layer, time, nodes, layers, weight=weight)
    if not any(rows.any() for rows in faults.values()):
        return events

    bad = np.logical_or.reduce(list(faults.values()))
    left_out = pd.DataFrame(
        {role: c.array[bad] for role, c in cells.items()}, cells["time"].index[bad]
    )
    left_out["reason"] = np.select([rows[bad] for rows in faults.values()], list(faults), "")
    (source, target), nodes = names.drop_unused([source[~bad], target[~bad]], nodes)
    (layer,), layers = names.drop_unused([layer[~bad]], layers)
    weight = None if weight is None else weight[~bad]
    return Events(source, target, layer, time[~bad], nodes, layers, None, left_out, weight)


def _times(cells: Cells, spelling: Spelling) -> Any:
    if "clock" in cells:
        return read_dates_and_clocks(cells["time"], cells["clock"], spelling)
    return read_times(cells["time"], spelling)


def _layers(cells: Cells) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the layers, and their names."""
    if "layer" not in cells:
        return np.zeros(len(cells["time"]), np.int32), pd.Index([ONLY_LAYER])
    codes, values = names.factorise(cells["layer"])
    ordered = isinstance(cells["layer"].dtype, pd.CategoricalDtype)
    (places,), layers = names.gather(values, keep_order=ordered)
    return names.recode(codes, places), layers


def renamed(events: Events, nodes: pd.Index, layers: pd.Index) -> Events:
    """The same events, with positions in longer lists of names."""
    node_places, layer_places = names.find(events.nodes, nodes), names.find(events.layers, layers)
    source, target = (names.recode(ends, node_places) for ends in (events.source, events.target))
    layer = names.recode(events.layer, layer_places)
    return replace(events, source=source, target=target, layer=layer, nodes=nodes, layers=layers)


def with_sides_apart(events: Events) -> Events:
    """Make source 1 and target 1 two nodes, named "source 1" and "target 1". Sources come first."""
    (source,), senders = names.drop_unused([events.source], events.nodes)
    (target,), receivers = names.drop_unused([events.target], events.nodes)
    nodes = side_names(senders, receivers)
    return replace(events, source=source, target=target + len(senders), nodes=nodes)


def side_names(senders: pd.Index, receivers: pd.Index) -> pd.Index:
    return ("source " + senders.astype(str)).append("target " + receivers.astype(str))


def joined(parts: list[tuple[str, Events]]) -> Events:
    """One log from several, each under a label that says where it came from."""
    logs = [events for _, events in parts]
    if len(logs) == 1:
        return logs[0]
    _, nodes = names.gather(*(events.nodes for events in logs))
    _, layers = names.gather(*(events.layers for events in logs), keep_order=True)
    logs = [renamed(events, nodes, layers) for events in logs]
    fields = [*SIDES, "layer"] if logs[0].weight is None else [*SIDES, "layer", "weight"]
    columns: Any = {name: np.concatenate([getattr(log, name) for log in logs]) for name in fields}
    left_out = [e.left_out.assign(part=label) for label, e in parts if e.left_out is not None]
    return Events(
        **columns,
        time=_joined_times(parts),
        nodes=nodes,
        layers=layers,
        left_out=pd.concat(left_out) if left_out else None,
        notes=tuple(f"{label}: {note}" for label, events in parts for note in events.notes),
    )


def _joined_times(parts: list[tuple[str, Events]]) -> Any:
    def kind(times: Any) -> str:
        if not isinstance(times, pd.DatetimeIndex):
            return "numbers"
        return "dates with no zone" if times.tz is None else f"dates in {times.tz}"

    kinds = {kind(events.time): label for label, events in parts if len(events.time)}
    if len(kinds) > 1:
        raise ValueError(
            "time must be of one kind throughout; got "
            f"{' and '.join(f'{kind} in {label}' for kind, label in kinds.items())}. "
            "Give tz= to put dates on one clock, or unit= if the numbers are Unix times."
        )
    first, *rest = [events.time for _, events in parts if len(events.time)] or [np.empty(0)]
    return first.append(rest) if isinstance(first, pd.Index) else np.concatenate([first, *rest])


def refuse_totals(events: Events, cells: Cells) -> None:
    """A row named Total holds a spreadsheet's sums, unless Total behaves as other names do."""
    nodes = names.positions_of(TOTALS, events.nodes)
    suspects = [(role, k) for k in nodes if not _goes_both_ways(events, k) for role in SIDES]
    suspects += [("layer", k) for k in names.positions_of(TOTALS, events.layers)]
    for role, k in suspects:
        labels = events.layers if role == "layer" else events.nodes
        rows = getattr(events, role) == k
        if not rows.any() or rows.all():
            continue
        others = np.r_[events.source[~rows], events.target[~rows]]
        strangers = not np.isin(np.r_[events.source[rows], events.target[rows]], others).any()
        among_numbers = role != "layer" and labels.delete(k).str.isdecimal().all()
        if rows[-1] or strangers or among_numbers:
            typed = cells[role]
            row = typed.index[typed.astype(str).str.strip() == labels[k]][0]
            raise row_of_totals(labels[k], row, typed.name)


def _goes_both_ways(events: Events, node: int) -> bool:
    """Whether a node sends to others, and receives from others."""
    sends, receives = events.source == node, events.target == node
    return bool((sends & ~receives).any() and (receives & ~sends).any())


def reasons(events: Events) -> dict[str, int]:
    """How many rows were left out, for each reason."""
    return {} if events.left_out is None else events.left_out["reason"].value_counts().to_dict()


def report(rows: int, left_out: dict[str, int], where: str = " See events.left_out.") -> None:
    """Refuse a table with no events, and warn of rows that may have held some."""
    if rows == 0:
        why = f": each row was left out ({by_reason(left_out)})" if left_out else ""
        raise ValueError(f"data must hold at least one event; got no events{why}.")
    lost = {reason: count for reason, count in left_out.items() if reason != ZERO_WEIGHT}
    if lost:
        warnings.warn(
            f"Left out {sum(lost.values()):,} of {rows + sum(left_out.values()):,} rows: "
            f"{by_reason(lost)}.{where}",
            stacklevel=3,
        )

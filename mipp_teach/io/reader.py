"""From a table or a file to `Events`."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import PathLike
from types import EllipsisType
from typing import Any

import numpy as np
import pandas as pd

from ..events import Events
from . import names, progress
from .columns import fold, is_position
from .files import Options, Table, read_table
from .spelling import Spelling
from .times import read_times

ONLY_LAYER = "all"  # the layer's name, where there is no column of layers
FEW = 50_000  # rows that are read sooner than threads start
MANY = 10**6  # rows that may take seconds
TOTALS = {"total", "totals", "grand total", "subtotal", "sum"}


def read_events(
    data: str | PathLike[str] | pd.DataFrame,
    *,
    source: str | int = "source",
    target: str | int = "target",
    layer: str | int | None | EllipsisType = ...,
    time: str | int = "time",
    dayfirst: bool | None = None,
    tz: Any = None,
    unit: str | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    max_gb: float = 1.0,
) -> Events:
    """Read a table with one row for each event.

    Parameters
    ----------
    data : path or DataFrame
        A text file such as CSV or TSV, compressed or not; an Excel or Parquet file; or a table.
    source, target, layer, time : str or int
        Each column's name, or its position from 0. The layers come by default from a column named
        "layer". If there is none, or with `layer=None`, all events are in one layer.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February. Needed only if the dates can be read both ways.
    tz : str, optional
        The time zone whose days you mean, such as "Europe/London". Times with an offset are
        converted to it, and those without are taken to be on its clock.
    unit : {"s", "ms", "us", "ns", "excel", "number"}, optional
        Reads numbers as Unix times in this unit, or as a spreadsheet's serial dates. "number"
        keeps them as numbers, even if they look like dates, as 202401 does.
    time_format : str, optional
        For dates in an unusual form, such as "%y%m%d %H.%M".
    decimal : {".", ","}, optional
        Needed only if numbers such as 1,234 can be read both ways.
    sep, encoding : str, optional
        A text file's separator and encoding, should they be found wrongly.
    sheet : str or int, optional
        The sheet of a workbook. By default, the one that holds the named columns.
    max_gb : float
        Larger files are refused. Reading needs about five times a file's size in memory.

    Returns
    -------
    Events
        Rows with an empty field are counted in a warning, and kept in its `left_out`.

    Examples
    --------
    >>> table = pd.DataFrame({"From": ["007", "NA"], "To": ["7", "007"], "t": ["0,5", "2"]})
    >>> read_events(table, source="from", target="to", time=2)
    2 events
      3 nodes: '007', '7', 'NA'
      1 layer: 'all'
      from 0.5 to 2.0
    """
    wanted = {"source": source, "target": target, "layer": layer, "time": time}
    if layer is None:
        del wanted["layer"]
    for role, column in wanted.items():
        if not (isinstance(column, str) or is_position(column) or column is ...):
            raise TypeError(f"{role} must be a column's name or its position; got {column!r}.")
    spelling = Spelling(dayfirst, decimal, time_format, unit, tz)
    quick = isinstance(data, pd.DataFrame) and len(data) < MANY
    with progress.steps("Reading the table", "Reading names and times", shown=not quick) as advance:
        table = read_table(data, wanted, Options(sep, encoding, sheet, max_gb))
        advance()
        events = to_events(table, spelling)
    report(len(events), reasons(events))
    _refuse_totals(events, table)
    names.warn_of_look_alikes("nodes", events.nodes)
    names.warn_of_look_alikes("layers", events.layers)
    return events


def to_events(table: Table, spelling: Spelling) -> Events:
    """Read the names and the times, and set aside the rows that lack one."""
    with ThreadPoolExecutor() as threads:  # NumPy and Arrow let the columns be read side by side

        def start(job: Callable[[Any], Any], given: Any) -> Callable[[], Any]:
            many = len(table["time"]) > FEW
            return threads.submit(job, given).result if many else partial(job, given)

        layers_read, targets_read = start(_layers, table), start(names.factorise, table["target"])
        time = read_times(table["time"], spelling)
        codes, values = zip(names.factorise(table["source"]), targets_read(), strict=True)
        places, nodes = names.gather(*values)
        targets_placed = start(partial(names.recode, codes[1]), places[1])
        source, target = names.recode(codes[0], places[0]), targets_placed()
        layer, layers = layers_read()

    fields = {"source": source, "target": target} | ({"layer": layer} if "layer" in table else {})
    no_time = pd.isna(time)
    if not no_time.any() and all(positions.min(initial=0) == 0 for positions in fields.values()):
        return Events(source, target, layer, time, nodes, layers)
    empty = {role: positions < 0 for role, positions in fields.items()} | {"time": no_time}
    full = ~np.logical_or.reduce(list(empty.values()))
    (source, target), nodes = names.drop_unused([source[full], target[full]], nodes)
    (layer,), layers = names.drop_unused([layer[full]], layers)
    left_out = _left_out(table, empty, ~full)
    return Events(source, target, layer, time[full], nodes, layers, left_out=left_out)


def _layers(table: Table) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the layers, and their names."""
    if "layer" not in table:
        return np.zeros(len(table["time"]), np.int32), pd.Index([ONLY_LAYER])
    codes, values = names.factorise(table["layer"])
    ordered = isinstance(table["layer"].dtype, pd.CategoricalDtype)
    (places,), layers = names.gather(values, keep_order=ordered)
    return names.recode(codes, places), layers


def _refuse_totals(events: Events, table: Table) -> None:
    """A spreadsheet's last row may be its totals, under a name that no other row has."""
    ends, layers = (events.nodes, events.source, events.target), (events.layers, events.layer)
    for role, (labels, *columns) in {"source": ends, "target": ends, "layer": layers}.items():
        last = getattr(events, role)[-1]
        if fold(labels[last]).rstrip(":") not in TOTALS or len(events) == 1:
            continue
        if not any((column[:-1] == last).any() for column in columns):
            column = table[role]
            row = column.index[column.astype(str).str.contains(labels[last], regex=False)][-1]
            raise ValueError(
                f"Each row must be an event; got {labels[last]!r} in row {row} of column "
                f"{column.name!r}, which looks like a row of totals. Delete it, or move it up "
                "if it is an event."
            )


def _left_out(table: Table, empty: dict[str, Any], incomplete: np.ndarray) -> pd.DataFrame | None:
    """The incomplete rows, each with its first empty field. A wholly empty row is no event."""
    rows = incomplete & ~np.logical_and.reduce(list(empty.values()))
    reason = np.select([gap[rows] for gap in empty.values()], [f"no {role}" for role in empty], "")
    cells = {role: column.array[rows] for role, column in table.items()}
    frame = pd.DataFrame(cells | {"reason": reason}, table["time"].index[rows])
    return frame if len(frame) else None


def reasons(events: Events) -> dict[str, int]:
    """How many rows were left out, for each reason."""
    return {} if events.left_out is None else events.left_out["reason"].value_counts().to_dict()


def report(kept: int, left_out: dict[str, int], where: str = " See events.left_out.") -> None:
    """Refuse a table with no events, and warn of rows that were left out."""
    why = ", ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
    if kept == 0:
        why = f": each row has an empty field ({why})" if why else ""
        raise ValueError(f"data must hold at least one event; got no events{why}.")
    if lost := sum(left_out.values()):
        warnings.warn(f"Left out {lost:,} of {kept + lost:,} rows: {why}.{where}", stacklevel=3)

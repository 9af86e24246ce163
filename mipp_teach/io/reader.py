"""From a table or a file to `Events`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from types import EllipsisType
from typing import Any

import pandas as pd
import pyarrow as pa

from .._numerics import arguments
from .._numerics.progress import progress_bar
from ..events import Events
from ._reading import conversion, names
from ._reading.columns import Columns, Wanted, is_position
from ._reading.files import Options, first_rows, read_columns
from ._reading.partitions import Reading, is_dask, read_lazily
from ._reading.spelling import Spelling

Column = str | int


def read_events(
    data: Any,
    *,
    source: Column = "source",
    target: Column = "target",
    layer: Column | None | EllipsisType = ...,
    time: Column | tuple[Column, Column] = "time",
    weight: Column | None = None,
    bipartite: bool = False,
    dayfirst: bool | None = None,
    tz: Any = None,
    unit: str | None = None,
    time_format: str | None = None,
    first_year: int | None = None,
    decimal: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | int | list[str | int] | None = None,
    max_gb: float = 1.0,
) -> Events:
    """Read a table with one row for each event.

    Parameters
    ----------
    data : path or DataFrame, or a dict of them
        A text file such as CSV, TSV or JSON Lines, compressed or not; an Excel or Parquet file; or
        a pandas or Dask DataFrame. A dict gives one for each layer, under the layer's name.
    source, target, layer, time : str or int
        Each column's name, or its position from 0. The layers come by default from a column named
        "layer". If there is none, or with `layer=None`, all events are in one layer. `time` may be
        a pair of columns: the date, and the time of day.
    weight : str or int, optional
        A column of whole counts. Each row then stands for that many events.
    bipartite : bool
        Whether sources and targets are two kinds of node, such as users and films. Source 1 and
        target 1 are then two nodes, named "source 1" and "target 1".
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
    first_year : int, optional
        For years of two digits, the first of the hundred that they lie in. Needed only for dates
        such as 1/31/65, which would otherwise lie in the future.
    decimal : {".", ","}, optional
        Needed only if numbers such as 1,234 can be read both ways.
    sep, encoding : str, optional
        A text file's separator and encoding, should they be found wrongly.
    sheet : str or int, or a list of them, optional
        The sheets of a workbook. Needed only if several hold events.
    max_gb : float
        Larger files are refused. Reading needs about five times a file's size in memory.

    Returns
    -------
    Events
        Every line of a file is an event, a title, a header or a comment, or else is counted in a
        warning and kept in `left_out` with its reason. Any other line is an error that names it.
        From Dask you get a log that is not read until `histogram` counts it.

    Examples
    --------
    >>> table = pd.DataFrame({"From": ["007", "NA"], "To": ["7", "007"], "t": ["0,5", "2"]})
    >>> read_events(table, source="from", target="to", time=2)
    2 events
      3 nodes: '007', '7', 'NA'
      1 layer: 'all'
      from 0.5 to 2.0
    """
    arguments.one_of("bipartite", bipartite, [True, False])
    spelling = Spelling(dayfirst, decimal, time_format, unit, tz, first_year)
    options = Options(sep, encoding, sheet, max_gb)
    if isinstance(data, Mapping):
        _check_layers(data, layer)
        tables, layer = dict(data), None
    else:
        tables = {None: data}
    wanted = _wanted(source=source, target=target, layer=layer, time=time, weight=weight)
    if any(map(is_dask, tables.values())):
        return read_lazily(tables, wanted, Reading(spelling, bipartite))  # type: ignore[return-value]

    parts = []
    with progress_bar("reading", 2 * len(tables)) as advance:
        for name, table in tables.items():
            label = "" if name is None else f"layer {name!r}"
            with _naming(label):
                sheets = read_columns(table, wanted, options)
            advance()
            for columns in sheets:
                where = f"{label} sheet {columns.sheet!r}".strip() if columns.sheet else label
                with _naming(where):
                    events = _to_events(columns, spelling)
                if name is not None:
                    events = replace(events, layers=pd.Index([name]))
                parts.append((where, events))
            advance()
    events = conversion.joined(parts)
    conversion.report(len(events.time), conversion.reasons(events))
    names.warn_of_look_alikes("layers", events.layers)
    events = conversion.with_sides_apart(events) if bipartite else events
    names.warn_of_look_alikes("nodes", events.nodes)
    del sheets, columns
    pa.default_memory_pool().release_unused()  # or Arrow keeps twice the file's size for itself
    return events


def glimpse(path: str | PathLike[str]) -> dict[str, pd.DataFrame]:
    """The first rows of each sheet of a file, for choosing its columns by position."""
    return first_rows(path, Options())


def _wanted(**columns: Any) -> Wanted:
    if isinstance(columns["time"], tuple | list) and len(columns["time"]) == 2:
        columns["time"], columns["clock"] = columns["time"]
    optional = ("layer", "weight")
    wanted = {role: c for role, c in columns.items() if c is not None or role not in optional}
    for role, column in wanted.items():
        if not (isinstance(column, str) or is_position(column) or column is ...):
            raise TypeError(f"{role} must be a column's name or its position; got {column!r}.")
    return wanted


def _check_layers(data: Mapping[Any, Any], layer: Any) -> None:
    if not data or None in data:
        raise ValueError(f"data must map each layer's name to its file; got the keys {list(data)}.")
    if layer not in (..., None):
        raise ValueError(
            f"layer must be left out, as the keys of data name the layers; got {layer!r}."
        )


def _to_events(columns: Columns, spelling: Spelling) -> Events:
    """The events of one table, with the whole account of its other rows."""
    events = conversion.to_events(columns.cells, replace(spelling, from_1904=columns.from_1904))
    conversion.refuse_totals(events, columns.cells)
    left_out = events.left_out
    if columns.left_out is not None:
        left_out = pd.concat([left_out, columns.left_out]).sort_index().rename_axis("row")
    return replace(events, left_out=left_out, notes=tuple(columns.notes))


@contextmanager
def _naming(where: str) -> Iterator[None]:
    """Among several tables, say which one an error is about."""
    try:
        yield
    except ValueError as error:
        if not where:
            raise
        raise ValueError(f"In {where}: {error}") from None

"""Times, amounts and lists, as they stand in a sentence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._numerics.bins.binning import Edges

UNITS = {"ms": "millisecond", "s": "second", "min": "minute", "h": "hour", "D": "day"}
UNITS |= {"W": "week", "M": "month", "Q": "quarter", "Y": "year"}


def moment(time: Any, edges: Edges) -> str:
    """A time, in as much detail as bins with these edges call for."""
    step = (edges[-1] - edges[0]) / (len(edges) - 1)
    if not isinstance(time, pd.Timestamp):
        digits = max(0, 2 - int(np.floor(np.log10(step))))
        return f"{time:,.{digits}f}".rstrip("0").rstrip(".") if digits else f"{time:,.0f}"
    date = f"{time.day} {time:%b %Y}"
    if step > pd.Timedelta(hours=23):  # the shortest day
        return date
    return f"{date} {time:%H:%M}" + (f":{time:%S}" if step < pd.Timedelta(minutes=1) else "")


def length(width: Any) -> str:
    """A bin's width: "7D" is 7 days."""
    if not isinstance(width, str):
        return str(width) if isinstance(width, pd.Timedelta) else f"{width:,}"
    name = width.lstrip("0123456789")
    if name not in UNITS:
        return width
    number = int(width.removesuffix(name) or 1)
    return f"{number} {UNITS[name]}{'s' * (number != 1)}"


def amount(value: float) -> str:
    """To two figures, or to the nearest whole number if that has more."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def in_a_row(items: Sequence[str], most: int = 4) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    items = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def quoted(name: Any) -> str:
    return f"'{name}'"

"""Put times in the zone whose days the user means."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._numerics.bins.clocks import on_clock
from .spelling import refuse

OFFSET = r"(?:Z|[-+]\d\d(?::?\d\d)?)$"


def in_zone(times: Any, column: pd.Series, tz: Any) -> pd.DatetimeIndex:
    """Show times in a zone. Those with no offset are taken to be on its clock."""
    if not isinstance(times, pd.DatetimeIndex):
        raise ValueError(
            f"tz needs dates; got plain numbers in column {column.name!r}. "
            "If they count from 1970, give unit= too."
        )
    if times.tz is not None:
        return times.tz_convert(tz)
    local = times.tz_localize(tz, ambiguous=np.ones(len(times), bool), nonexistent="NaT")
    midnight = times == times.normalize()  # a date alone means its first moment, whenever that is
    if (skipped := local.isna() & times.notna()).any():
        local = local.where(~(skipped & midnight), on_clock(times.where(skipped, times.min()), tz))
        skipped &= local.tz_localize(None).normalize() != times
    if skipped.any():
        refuse(column, skipped, f"exist in {tz}", "The clocks went forward then. Is tz right?")
    if twice := (times.tz_localize(tz, "NaT", "NaT").isna() & times.notna() & ~midnight).sum():
        warnings.warn(
            f"{twice:,} of the times came twice in {tz}, as the clocks went back. "
            "Each is taken to be the earlier.",
            stacklevel=7,
        )
    return local


def in_own_offset(times: pd.DatetimeIndex, text: pa.Array) -> pd.DatetimeIndex:
    """Show times at the offset from UTC with which their text ends, if all agree."""
    endings = pc.binary_slice(text.cast(pa.large_binary()), -6).unique().drop_null()
    found = (re.search(OFFSET.encode(), ending) for ending in endings.to_pylist())
    offsets = {match[0].decode() if match else "Z" for match in found}
    zones = {pd.Timestamp(f"2000-01-01T00:00{offset}").tz for offset in offsets}
    if len(zones) == 1:
        return times.tz_convert(zones.pop())
    warnings.warn(
        "The times have different offsets, so their days will be those of UTC. "
        "For local days give tz=, such as 'Europe/London'.",
        stacklevel=9,
    )
    return times

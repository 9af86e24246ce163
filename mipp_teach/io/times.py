"""Read a column of times: dates in their many spellings, or plain numbers. Nothing is guessed."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from . import number_dates
from .spelling import MICROSECONDS, Spelling, refuse
from .text_dates import cast_all, read_dates, split_hours
from .zones import in_own_offset, in_zone

EXCEL_1970 = 25_569  # the serial date of 1 January 1970
EMPTY = ["", "na", "n/a", "nan", "nat", "null"]  # as programs write a missing time
NUMBER = r"[-+]?\d*(?:[.,' ]\d{3})*[.,]?\d*(?:[eE][-+]?\d+)?"


def read_times(column: pd.Series, spelling: Spelling) -> Any:
    """A float array or a DatetimeIndex, with NaN or NaT where the column is empty."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column).to_pandas().set_axis(column.index).rename(column.name)
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind == "M":
        times = pd.DatetimeIndex(column).rename(None)
    elif column.dtype.kind == "m":
        times = column.dt.total_seconds().to_numpy()
    elif column.dtype.kind in "iuf" and not spelling.time_format:
        times = column.to_numpy(float, na_value=np.nan, copy=True)
        if column.dtype in ("float32", "Float32"):  # 0.1 as it was typed, and not 0.10000000149
            typed = pa.array(times.astype(np.float32)).cast(pa.string()).cast(pa.float64())
            times = np.where(times == np.floor(times), times, typed)
    elif column.dtype.kind == "f" and spelling.time_format:
        times = _from_text(number_dates.as_text(column, spelling.time_format), spelling)
    else:
        times = _from_text(column.astype(str), spelling)
    if isinstance(times, np.ndarray):
        times = _from_numbers(times, column, spelling)
    return times if spelling.tz is None else in_zone(times, column, spelling.tz)


def _from_text(column: pd.Series, spelling: Spelling) -> Any:
    form = spelling.time_format
    if not form and spelling.decimal != ",":
        # Most files hold clean ISO times or numbers, which Arrow converts at once.
        values = pa.array(column)
        if pc.min(pc.binary_length(values)).as_py() == 0:
            values = pa.array(column.mask(column == ""))
        for kind in pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.float64():
            if (plain := cast_all(values, kind)) is None:
                continue
            if kind == pa.float64():
                return plain
            dates = pd.DatetimeIndex(plain, tz=kind.tz)
            return in_own_offset(dates, values) if kind.tz and not spelling.tz else dates

    # The rest is slower, so only the first row of each distinct text, or of each hour, is read.
    filled_in = column.fillna("")
    codes, seconds = (pd.factorize(filled_in)[0], None) if form else split_hours(filled_in)
    first = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    typed = column.iloc[first]
    text = typed.fillna("")
    text = (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip()
    filled = ~text.str.lower().isin(EMPTY).to_numpy()
    text, typed = text[filled], typed[filled]
    if form:
        times, rule = number_dates.in_form(text, form), f"match time_format={form!r}"
    elif text[:1000].str.fullmatch(NUMBER).sum() * 2 >= len(text[:1000]):
        times, rule = _numbers(text, typed, spelling.decimal), "be a number, like the others"
    else:
        times = read_dates(text, typed, spelling)
        rule = "be a date, with or without a time of day"
    if times.hasnans:
        refuse(typed, times.isna(), rule, "Mend the value, or describe it with time_format=.")
    if getattr(times, "tz", None) and not spelling.tz and (not form or form.endswith("%z")):
        times = in_own_offset(times, pa.array(text))
    times = times.take(np.where(filled, filled.cumsum() - 1, -1)[codes], fill_value=np.nan)
    if not isinstance(times, pd.DatetimeIndex):
        return times.to_numpy(float)
    return times if seconds is None else times + (seconds - seconds[first][codes]).astype("m8[s]")


def _numbers(text: pd.Series, typed: pd.Series, decimal: str | None) -> pd.Index:
    """Numbers with a decimal point or a decimal comma, and perhaps marks between thousands."""
    thousands = {".": "[,' ]", ",": "[.' ]"}
    fits = {
        mark: text.str.fullmatch(
            rf"[-+]?(?:(?:\d+|[1-9]\d?\d?(?:{between}\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
            r"(?:[eE][-+]?\d+)?"
        )
        for mark, between in thousands.items()
    }
    if decimal is None:
        if fits["."].all() and fits[","].all() and (commas := text.str.contains(",")).any():
            advice = "Give decimal=',' if that is a decimal comma, or else decimal='.'."
            refuse(typed, commas, "be readable in only one way", advice)
        decimal = max(fits, key=lambda mark: fits[mark].sum())
    text = text.str.replace(thousands[decimal], "", regex=True).str.replace(decimal, ".")
    return pd.Index(np.asarray(pc.cast(pa.array(text.where(fits[decimal])), pa.float64())))


def _from_numbers(times: np.ndarray, column: pd.Series, spelling: Spelling) -> Any:
    """Numbers stay numbers, unless they count from 1970 or spell dates, as 20240131 does."""
    if (infinite := np.isinf(times)).any():
        refuse(column, infinite, "be finite")
    if spelling.unit == "number":
        return times
    if spelling.unit:
        serial = spelling.unit == "excel"
        microseconds = (times - EXCEL_1970 * serial) * MICROSECONDS[spelling.unit]
        if (far := np.abs(microseconds) > 9e15).any():
            refuse(column, far, f"lie within 285 years of 1970 with unit={spelling.unit!r}")
        microseconds = microseconds.round(-3 if serial else 0)  # as precise as a spreadsheet is
        return pd.DatetimeIndex(microseconds.astype("datetime64[us]"), tz=None if serial else "UTC")
    return number_dates.read(times, column, spelling.dayfirst)

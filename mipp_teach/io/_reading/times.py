"""Read a column of times: dates in their many spellings, or plain numbers. Nothing is guessed."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from . import number_dates
from .columns import CLOCK
from .layout import NO_VALUE
from .numbers import read_numbers
from .spelling import MICROSECONDS, Spelling, refuse
from .text_dates import cast_all, full_years, read_dates, split_hours
from .zones import in_own_offset, in_zone

EXCEL_1970 = 25_569  # the serial date of 1 January 1970
DAYS_TO_1904 = 1_462  # from the usual origin of serial dates
CLOCK_PARTS = (
    r"^(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?$"
)
NUMBER = r"[-+]?\d*(?:[.,' ]\d{3})*[.,]?\d*(?:[eE][-+]?\d+)?"


def read_times(column: pd.Series, spelling: Spelling) -> Any:
    """A float array or a DatetimeIndex, with NaN or NaT where the column is empty."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column).to_pandas().set_axis(column.index).rename(column.name)
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind == "M":
        times = pd.DatetimeIndex(column).rename(None)
    elif column.dtype.kind == "m" or (not spelling.time_format and _holds_clocks(column)):
        times, spelling = _seconds(column), replace(spelling, unit=spelling.unit or "number")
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


def read_dates_and_clocks(dates: pd.Series, clocks: pd.Series, spelling: Spelling) -> Any:
    """The same, where the time of day has a column of its own. A row needs both."""
    form = spelling.time_format or ""
    if "%H" in form or "%I" in form:  # the format covers both, with a space between
        clocks = number_dates.padded(_as_text(clocks), form.split()[-1])
        return read_times((_as_text(dates) + " " + clocks).rename(dates.name), spelling)
    days = read_times(dates, replace(spelling, tz=None))
    if not isinstance(days, pd.DatetimeIndex):
        refuse(dates, ~np.isnan(days), "begin with a date", "Describe it with time_format=.")
    if (timed := days > days.normalize()).any():
        refuse(dates, timed, "be a date alone, if a clock follows", "Give just this column.")
    times = days.tz_localize(None) + (_seconds(clocks) * 1e6).round().astype("m8[us]")
    zone = spelling.tz or days.tz
    return times if zone is None else in_zone(times, clocks, zone)


def _holds_clocks(column: pd.Series) -> bool:
    """Whether most of the first values are times of day, or durations, with no date."""
    if column.dtype.kind in "iuf":
        return False
    first = [str(value).strip() for value in column.iloc[:100].dropna().tolist()]
    return 2 * sum(bool(re.fullmatch(CLOCK, text)) for text in first) > sum(map(bool, first))


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype(str).str.strip().str.removesuffix(".0")  # a gap makes whole numbers floats
    return text.mask(text.str.lower().isin(NO_VALUE))


def _seconds(column: pd.Series) -> np.ndarray:
    """Times of day, or durations such as 26:30:00, in seconds."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(float, na_value=np.nan)
    codes, distinct = pd.factorize(column.astype(str).fillna(""))
    text = _as_text(pd.Series(distinct).str.normalize("NFKC")).str.lower()
    parts = text.str.extract(CLOCK_PARTS)
    hours, minutes, half = parts.hours.astype(float), parts.minutes.astype(float), parts.half
    clash = ((half == "a") & (hours > 12)) | ((half == "p") & ((hours == 0) | (hours > 23)))
    if (bad := (hours.isna() & text.notna()) | clash).any():
        advice = "Mend the value, or describe the date and the clock with time_format=."
        refuse(column, bad.to_numpy()[codes], "have a clock such as 8:30 or 8:30:15 PM", advice)
    if (unsure := parts.seconds.isna() & (hours > 24)).any() and parts.seconds.notna().any():
        advice = "That may be minutes and seconds. Write hours, minutes and seconds in every row."
        refuse(column, unsure.to_numpy()[codes], "be readable in only one way", advice)
    hours = hours.where(half.isna(), hours % 12 + 12 * (half == "p"))
    seconds = parts.seconds.str.replace(",", ".").astype(float).fillna(0)
    return (3600 * hours + 60 * minutes + seconds).to_numpy()[codes]


def _from_text(column: pd.Series, spelling: Spelling) -> Any:
    form = spelling.time_format
    if not form and spelling.decimal != "," and (clean := _by_arrow(column, spelling)) is not None:
        return clean

    # The rest is slower, so only the first row of each distinct text, or of each hour, is read.
    filled_in = column.fillna("")
    codes, seconds = (pd.factorize(filled_in)[0], None) if form else split_hours(filled_in)
    first = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    times = _read_each(column.iloc[first], spelling).take(codes)
    if not isinstance(times, pd.DatetimeIndex):
        return times.to_numpy(float)
    return times if seconds is None else times + (seconds - seconds[first][codes]).astype("m8[s]")


def _by_arrow(column: pd.Series, spelling: Spelling) -> Any:
    """Most files hold clean ISO times or numbers, which Arrow converts at once. Or else None."""
    text = pa.array(column)
    if pc.min(pc.binary_length(text)).as_py() == 0:
        text = pa.array(column.mask(column == ""))
    if (times := cast_all(text, pa.timestamp("us"))) is not None:
        return pd.DatetimeIndex(times)
    if (times := cast_all(text, pa.timestamp("us", "UTC"))) is not None:
        in_utc = pd.DatetimeIndex(times, tz="UTC")
        return in_utc if spelling.tz else in_own_offset(in_utc, text)
    return cast_all(text, pa.float64())


def _read_each(typed: pd.Series, spelling: Spelling) -> pd.Index:
    """Dates in the given form, or else numbers or dates in any spelling that we know."""
    form, text = spelling.time_format, typed.fillna("")
    text = (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip()
    filled = ~text.str.lower().isin(NO_VALUE).to_numpy()
    text, typed = text[filled], typed[filled]
    if form:
        times, rule = number_dates.in_form(text, form), f"match time_format={form!r}"
        if "%y" in form and not times.hasnans:
            shift = full_years(times.year % 100, typed, spelling.first_year) - times.year
            for years in set(shift) - {0}:
                times = times.where(shift != years, times + pd.DateOffset(years=years))
    elif text[:1000].str.fullmatch(NUMBER).sum() * 2 >= len(text[:1000]):
        times, rule = read_numbers(text, typed, spelling.decimal), "be a number, like the others"
    else:
        times = read_dates(text, typed, spelling)
        rule = "be a date, with or without a time of day"
    if times.hasnans:
        refuse(typed, times.isna(), rule, "Mend the value, or describe it with time_format=.")
    if getattr(times, "tz", None) and not spelling.tz and (not form or form.endswith("%z")):
        times = in_own_offset(times, pa.array(text))
    return times.take(np.where(filled, filled.cumsum() - 1, -1), fill_value=np.nan)


def _from_numbers(times: np.ndarray, column: pd.Series, spelling: Spelling) -> Any:
    """Numbers stay numbers, unless they count from 1970 or spell dates, as 20240131 does."""
    if (infinite := np.isinf(times)).any():
        refuse(column, infinite, "be finite")
    if spelling.unit == "number":
        return times
    if spelling.unit:
        serial = spelling.unit == "excel"
        origin = EXCEL_1970 - DAYS_TO_1904 * spelling.from_1904
        microseconds = (times - origin * serial) * MICROSECONDS[spelling.unit]
        if (far := np.abs(microseconds) > 9e15).any():
            refuse(column, far, f"lie within 285 years of 1970 with unit={spelling.unit!r}")
        microseconds = microseconds.round(-3 if serial else 0)  # as precise as a spreadsheet is
        return pd.DatetimeIndex(microseconds.astype("datetime64[us]"), tz=None if serial else "UTC")
    return number_dates.read(times, column, spelling.dayfirst)

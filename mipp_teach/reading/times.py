"""Read a column of times: dates in their many spellings, or plain numbers. Nothing is guessed."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .. import arguments

MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3, "excel": 86_400e6}
EXCEL_1970 = 25_569  # the serial date of 1 January 1970
EMPTY = ["", "na", "n/a", "nan", "nat", "null"]  # as programs write a missing time
NUMBER = r"[-+]?\d*(?:[.,' ]\d{3})*[.,]?\d*(?:[eE][-+]?\d+)?"
COMPACT_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
COMPACT = "%Y%m%d%H%M%S"  # or its first 6, 8, 10 or 12 digits
YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d|\d{{4}}-\d\d$|{COMPACT_DATE}(?:$|T)"
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)($|[ T,].*)"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH, DAY = rf"({'|'.join(MONTHS)})[a-z]*\.?", r"(\d\d?)(?:st|nd|rd|th)?"
WEEKDAY = r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]* )?"
OFFSET = r"(?:[T ]\d[\d:.]*) ?(?:Z|[-+]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Spelling:
    """What the user has said of how times are written. See `read_events`."""

    dayfirst: bool | None = None
    decimal: str | None = None
    time_format: str | None = None
    unit: str | None = None
    tz: Any = None

    def __post_init__(self) -> None:
        arguments.one_of("dayfirst", self.dayfirst, [True, False, None])
        arguments.one_of("decimal", self.decimal, [".", ",", None])
        arguments.one_of("unit", self.unit, [*MICROSECONDS, "number", None])
        try:
            pd.Timestamp(0, tz=self.tz)
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"tz must be a time zone, such as 'Europe/London'; got {self.tz!r}."
            ) from None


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
    else:
        times = _from_text(column.astype(str), spelling)
    if isinstance(times, np.ndarray):
        times = _from_numbers(times, column, spelling)
    return times if spelling.tz is None else _in_zone(times, column, spelling.tz)


def _refuse(column: pd.Series, bad: Any, rule: str, advice: str = "") -> NoReturn:
    """Name the first bad row, its column and its text."""
    k, others = int(np.argmax(bad)), int(np.sum(bad)) - 1
    more = f", and {others:,} more like it" if others else ""
    raise ValueError(
        f"time must {rule}; got {str(column.iloc[k])!r} in row {column.index[k]} of column "
        f"{column.name!r}{more}. {advice}".strip()
    )


def _from_text(column: pd.Series, spelling: Spelling) -> Any:
    if not spelling.time_format and spelling.decimal != ",":
        # Most files hold clean ISO times or numbers, which Arrow converts at once.
        values = pa.array(column.mask(column == ""))
        for kind in pa.timestamp("us"), pa.float64():
            with suppress(pa.ArrowInvalid):
                pc.cast(values[:100], kind)  # failing is slow, so fail on a few
                times = np.asarray(pc.cast(values, kind))
                return times if kind == pa.float64() else pd.DatetimeIndex(times)

    # The rest is slower, so each distinct text is read once, in the row where it first stands.
    codes, _ = pd.factorize(column.fillna(""))
    typed = column.iloc[np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))]
    text = typed.fillna("")
    text = (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip()
    filled = ~text.str.lower().isin(EMPTY).to_numpy()
    text, typed = text[filled], typed[filled]
    if spelling.time_format:
        times = _convert(text, spelling.time_format, typed, spelling)
        rule = f"match time_format={spelling.time_format!r}"
    elif text[:1000].str.fullmatch(NUMBER).sum() * 2 >= len(text[:1000]):
        times, rule = _numbers(text, typed, spelling.decimal), "be a number, like the others"
    else:
        times, rule = _dates(text, typed, spelling), "be a date, with or without a time of day"
    if times.hasnans:
        _refuse(typed, times.isna(), rule, "Mend the value, or describe it with time_format=.")
    times = times.take(np.where(filled, filled.cumsum() - 1, -1)[codes], fill_value=np.nan)
    return times if isinstance(times, pd.DatetimeIndex) else times.to_numpy(float)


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
            _refuse(typed, commas, "be readable in only one way", advice)
        decimal = max(fits, key=lambda mark: fits[mark].sum())
    text = text.str.replace(thousands[decimal], "", regex=True).str.replace(decimal, ".")
    return pd.Index(np.asarray(pc.cast(pa.array(text.where(fits[decimal])), pa.float64())))


def _dates(text: pd.Series, typed: pd.Series, spelling: Spelling) -> pd.DatetimeIndex:
    """Respell every date in the ISO way, and read that."""
    text = text.str.replace(r"\s\s+|,\s", " ", regex=True)
    text = text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    text = text.str.replace(r" ?(UTC|GMT)$", "Z", regex=True)
    if (year_last := text.str.match(YEAR_LAST).to_numpy()).any():
        _refuse_half_converted(text, typed, year_last)
        dayfirst = _day_first(text[year_last], typed[year_last], spelling.dayfirst)
        text = text.str.replace(YEAR_LAST, r"\3/\2/\1\4" if dayfirst else r"\3/\1/\2\4", regex=True)
    if text.str.contains("[A-Za-z]{3}").any():
        text = _numbered_months(text)
    if text.str.match(r"\d\d/").any():  # years from 69 on are in the 1900s, as POSIX has it
        text = text.str.replace(r"^((?:69|[7-9]\d)/)", r"19\1", regex=True)
        text = text.str.replace(r"^(\d\d/)", r"20\1", regex=True)
    text = text.where(text.str.match(YEAR_FIRST))
    if not text.str.contains(r"(?i)[ap]\.?m").any():
        return _convert(text, "ISO8601", typed, spelling)
    afternoon = text.str.contains(r"(?i) (?:0?[1-9]|1[01]):[\d:.]+ ?p\.?m").to_numpy()
    midnight = text.str.contains(r"(?i) 12:[\d:.]+ ?a\.?m").to_numpy()
    text = text.str.replace(r"(?i)( \d\d?:[\d:.]+) ?[ap]\.?m\.?", r"\1", regex=True)
    shift = (afternoon.astype(int) - midnight) * np.timedelta64(12, "h")
    return _convert(text, "ISO8601", typed, spelling) + shift


def _refuse_half_converted(text: pd.Series, typed: pd.Series, year_last: np.ndarray) -> None:
    """A spreadsheet that expects the other order swaps the days up to 12, and leaves the rest."""
    converted = text[~year_last].str.extract(r"^\d{4}-(\d\d)-(\d\d)").dropna().astype(int)
    month, day = converted[0], converted[1]
    if (day > 12).any() or (day == month).all():
        return
    if text[year_last].str.match(r"(?:\d\d?[-/.])?(?:1[3-9]|[23]\d)[-/.]").all():
        advice = (
            "Only days above 12 are written like that, so a spreadsheet has probably swapped the "
            "day and the month of the others. Read the original file, or import it as text."
        )
        _refuse(typed, year_last, "be written in one way", advice)


def _numbered_months(text: pd.Series) -> pd.Series:
    """Turn 31 Jan 2024, or Wednesday January 31st 2024, into 2024/1/31."""
    day_first = rf"{WEEKDAY}{DAY}[- /]{MONTH}[- /](\d{{4}}|\d\d)( |$)"
    text = text.str.replace(day_first, r"\3/\2/\1\4", regex=True)
    text = text.str.replace(
        rf"{WEEKDAY}{MONTH} {DAY} (\d{{4}})", r"\3/\1/\2", regex=True
    ).str.upper()
    for number, month in enumerate(MONTHS, 1):
        text = text.str.replace(f"/{month.upper()}/", f"/{number}/")
    return text


def _day_first(text: pd.Series, typed: pd.Series, dayfirst: bool | None) -> bool:
    """Whether 01/02/2024 is in February. Only a day above 12 somewhere can settle that."""
    if dayfirst is not None:
        return dayfirst
    above_12 = r"(?:1[3-9]|[23]\d)[-/.]"
    day_first = text.str.match(above_12).sum()
    month_first = text.str.match(rf"\d\d?[-/.]{above_12}").sum()
    if month_first > day_first:
        return False
    # 24/01/31 might begin with its year.
    unsure = text.str.match(r"\d\d[-/.]\d\d?[-/.](?:0[1-9]|[12]\d|3[01])(?:$|\D)")
    if day_first == 0:
        first, second = (text.str.replace(YEAR_LAST, k, regex=True) for k in (r"\1", r"\2"))
        unsure = first.str.lstrip("0") != second.str.lstrip("0")
    if unsure.all() or (day_first == 0 and unsure.any()):
        advice = (
            "Give dayfirst=True for day, month, year or dayfirst=False for month, day, year. "
            "For any other order, give time_format=."
        )
        _refuse(typed, unsure, "be readable in only one way", advice)
    return True


def _convert(text: pd.Series, form: str, typed: pd.Series, spelling: Spelling) -> pd.DatetimeIndex:
    """Times in one format. Those with offsets keep theirs if all agree, or else go to UTC."""
    has_offset = text.str.contains(OFFSET).to_numpy() & (form == "ISO8601")
    if not has_offset.any():
        utc = "%z" in form.lower()
        return pd.DatetimeIndex(pd.to_datetime(text.array, format=form, errors="coerce", utc=utc))
    try:
        times = pd.DatetimeIndex(pc.cast(pa.array(text), pa.timestamp("us", "UTC")).to_pandas())
    except pa.ArrowInvalid:
        times = pd.to_datetime(text.array, format=form, errors="coerce", utc=True)
    if (local := ~has_offset & times.notna()).any():
        if spelling.tz is None:
            odd = local if local.sum() <= has_offset.sum() else has_offset
            advice = "Give tz=, the time zone of those that have none."
            _refuse(typed, odd, "have an offset from UTC in every row or in none", advice)
        clock = times.tz_localize(None).where(local)
        return times.where(~local, _in_zone(clock, typed, spelling.tz).tz_convert("UTC"))
    if times.hasnans:
        return times
    endings = text.str.slice(-6).str.replace(r".*Z$", "Z", regex=True).unique()
    offsets = pd.Index(endings).str.extract(r"(Z|[-+][\d:]+)$", expand=False).unique()
    zones = {pd.Timestamp(f"2000-01-01T00:00{offset}").tz for offset in offsets}
    if len(zones) > 1 and spelling.tz is None:
        warnings.warn(
            "The times have different offsets, so their days will be those of UTC. "
            "For local days give tz=, such as 'Europe/London'.",
            stacklevel=7,
        )
    return times.tz_convert(zones.pop() if len(zones) == 1 else "UTC")


def _from_numbers(times: np.ndarray, column: pd.Series, spelling: Spelling) -> Any:
    """Numbers stay numbers, unless they count from 1970 or spell dates, as 20240131 does."""
    if (infinite := np.isinf(times)).any():
        _refuse(column, infinite, "be finite")
    if spelling.unit == "number":
        return times
    if spelling.unit:
        serial = spelling.unit == "excel"
        microseconds = (times - EXCEL_1970 * serial) * MICROSECONDS[spelling.unit]
        if (far := np.abs(microseconds) > 9e15).any():
            _refuse(column, far, f"lie within 285 years of 1970 with unit={spelling.unit!r}")
        microseconds = microseconds.round(-3 if serial else 0)  # as precise as a spreadsheet is
        return pd.DatetimeIndex(microseconds.astype("datetime64[us]"), tz=None if serial else "UTC")
    return _compact_dates(times, column)


def _compact_dates(times: np.ndarray, column: pd.Series) -> Any:
    """Dates if all the numbers spell one, and an error if most do. Otherwise the numbers."""
    some = np.r_[times[:100], times[:: len(times) // 1000 + 1]]
    some = some[~np.isnan(some)]
    typical = f"{np.sort(some)[len(some) // 2]:.0f}" if len(some) else ""
    size = len(typical)
    if size not in (6, 8, 10, 12, 14) or typical[:2] not in ("19", "20") or (times % 1 > 0).any():
        return times
    codes, values = pd.factorize(times)
    digits, form = pd.Series(values).map("{:.0f}".format), COMPACT[: size - 2]
    digits = digits.where(digits.str.fullmatch(rf"(?:19|20)\d{{{size - 2}}}"))
    dates = pd.DatetimeIndex(pd.to_datetime(digits.array, format=form, errors="coerce"))
    dates = dates.take(codes, fill_value=np.nan)
    filled = codes >= 0
    bad = dates.isna() & filled
    if 2 * bad.sum() > filled.sum():
        return times
    if bad.any():
        advice = "Mend the value. If these are plain numbers, give unit='number'."
        _refuse(column, bad, f"be a date in the form {form}, like the others", advice)
    return dates


def _in_zone(times: Any, column: pd.Series, tz: Any) -> pd.DatetimeIndex:
    """Show times in a zone. Those with no offset are taken to be on its clock."""
    if not isinstance(times, pd.DatetimeIndex):
        raise ValueError(
            f"tz needs dates; got plain numbers in column {column.name!r}. "
            "If they count from 1970, give unit= too."
        )
    if times.tz is not None:
        return times.tz_convert(tz)
    local = times.tz_localize(tz, ambiguous=np.ones(len(times), bool), nonexistent="NaT")
    if (skipped := local.isna() & times.notna()).any():
        _refuse(column, skipped, f"exist in {tz}", "The clocks went forward then. Is tz right?")
    if twice := (times.tz_localize(tz, "NaT", "NaT").isna() & times.notna()).sum():
        warnings.warn(
            f"{twice:,} of the times came twice in {tz}, as the clocks went back. "
            "Each is taken to be the earlier.",
            stacklevel=4,
        )
    return local

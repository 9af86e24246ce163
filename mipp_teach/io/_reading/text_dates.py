"""Read dates written as text, in their many spellings."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .spelling import Spelling, refuse
from .zones import OFFSET, in_zone

POSIX_FIRST_YEAR = 1969  # by that standard, 69 is 1969 and 68 is 2068
COMPACT_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d|\d{{4}}-\d\d$|{COMPACT_DATE}(?:$|[T ])"
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)($|[ T,].*)"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH, DAY = rf"({'|'.join(MONTHS)})[a-z]*\.?", r"(\d\d?)(?:st|nd|rd|th)?"
WEEKDAY = r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]* )?"
ABOVE_12 = r"(?:1[3-9]|[23]\d)[-/.]"  # a day that cannot be a month
CLASHING_HOUR = r"(?i) (?:00?:[\d:.]+ ?p|(?:1[3-9]|2\d):[\d:.]+ ?a)\.?m"  # 00:30 PM, 13:30 AM


def cast_all(text: pa.Array, kind: pa.DataType) -> np.ndarray | None:
    """Arrow's quick conversion of clean text, or None if any is not clean."""
    try:
        pc.cast(text[:100], kind)  # failing is slow, so fail on a few
        return np.asarray(pc.cast(text, kind))
    except pa.ArrowInvalid:
        return None


def split_hours(text: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A code shared by the texts of one hour, and each one's whole seconds past the hour."""
    halves = pc.split_pattern(pa.array(text + ":"), ":", max_splits=1)
    head, heads = pc.list_element(halves, 0).to_pandas().factorize()  # 31/01/2024 8
    tail, tails = pc.list_element(halves, 1).to_pandas().factorize()  # 30:15 PM
    if heads.str.contains(r"\d[ T]\d[\d.]* ?[-+]\d\d$").any():  # the colon is that of an offset
        return pd.factorize(text)[0], np.zeros(len(text), int)
    parts = pc.extract_regex(pa.array(tails), r"^(?:(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d))?)?")
    minutes, seconds = (np.asarray(pc.utf8_lpad(p, 1, "0").cast("int64")) for p in parts.flatten())
    zeroed = tails.str.replace(r"^[0-5][0-9]", "00", regex=True)
    rest, _ = zeroed.str.replace(r"^00:[0-5][0-9]", "00:00", regex=True).factorize()
    return pd.factorize(head * len(tails) + rest[tail])[0], (60 * minutes + seconds)[tail]


def read_dates(text: pd.Series, typed: pd.Series, spelling: Spelling) -> pd.DatetimeIndex:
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
    if (short := text.str.match(r"\d\d/")).any():
        years = full_years(text[short].str[:2].astype(int), typed[short], spelling.first_year)
        text[short] = years.astype(str) + text[short].str[2:]
    text = text.where(text.str.match(YEAR_FIRST))
    if not text.str.contains(r"(?i)[ap]\.?m").any():
        return _from_iso(text, typed, spelling.tz)
    if (clash := text.str.contains(CLASHING_HOUR)).any():
        refuse(typed, clash, "have an hour from 1 to 12 before AM or PM", "Mend the value.")
    afternoon = text.str.contains(r"(?i) (?:0?[1-9]|1[01]):[\d:.]+ ?p\.?m").to_numpy()
    midnight = text.str.contains(r"(?i) 12:[\d:.]+ ?a\.?m").to_numpy()
    text = text.str.replace(r"(?i)( \d\d?:[\d:.]+) ?[ap]\.?m\.?", r"\1", regex=True)
    shift = (afternoon.astype(int) - midnight) * np.timedelta64(12, "h")
    return _from_iso(text, typed, spelling.tz) + shift


def full_years(short: Any, typed: pd.Series, first_year: int | None) -> Any:
    """Give two-digit years their century. A log is of the past, so 65 cannot be taken for 2065."""
    start = first_year or POSIX_FIRST_YEAR
    years = start + (short - start) % 100
    if first_year is None and (ahead := years > pd.Timestamp.now().year + 1).any():
        advice = "Give first_year=, such as 1940 if the years lie from 1940 to 2039."
        refuse(typed, ahead, "leave no doubt of its century", advice)
    return years


def _refuse_half_converted(text: pd.Series, typed: pd.Series, year_last: np.ndarray) -> None:
    """A spreadsheet that expects the other order swaps the days up to 12, and leaves the rest."""
    converted = text[~year_last].str.extract(r"^\d{4}-(\d\d)-(\d\d)").dropna().astype(int)
    month, day = converted[0], converted[1]
    if (day > 12).any() or (day == month).all():
        return
    if text[year_last].str.match(rf"(?:\d\d?[-/.])?{ABOVE_12}").all():
        advice = (
            "Only days above 12 are written like that, so a spreadsheet has probably swapped the "
            "day and the month of the others. Read the original file, or import it as text."
        )
        refuse(typed, year_last, "be written in one way", advice)


def _numbered_months(text: pd.Series) -> pd.Series:
    """Turn 31 Jan 2024, or Wednesday January 31st 2024, into 2024/1/31."""
    day_first = rf"{WEEKDAY}{DAY}[- /]{MONTH}[- /](\d{{4}}|\d\d)( |$)"
    text = text.str.replace(day_first, r"\3/\2/\1\4", regex=True)
    month_first = rf"{WEEKDAY}{MONTH} {DAY} (\d{{4}})"
    text = text.str.replace(month_first, r"\3/\1/\2", regex=True).str.upper()
    for number, month in enumerate(MONTHS, 1):
        text = text.str.replace(f"/{month.upper()}/", f"/{number}/")
    return text


def _day_first(text: pd.Series, typed: pd.Series, dayfirst: bool | None) -> bool:
    """Whether 01/02/2024 is in February. Only a day above 12 somewhere can settle that."""
    if dayfirst is not None:
        return dayfirst
    day_first = text.str.match(ABOVE_12).sum()
    month_first = text.str.match(rf"\d\d?[-/.]{ABOVE_12}").sum()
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
        refuse(typed, unsure, "be readable in only one way", advice)
    return True


def _from_iso(text: pd.Series, typed: pd.Series, tz: Any) -> pd.DatetimeIndex:
    """Times with their year first. If any has an offset, all go to UTC."""
    has_offset = text.str.contains(rf"[T ]\d[\d:.]* ?{OFFSET}").to_numpy()
    utc = bool(has_offset.any())
    if (plain := cast_all(pa.array(text), pa.timestamp("us", "UTC" if utc else None))) is not None:
        times = pd.DatetimeIndex(plain, tz="UTC" if utc else None)
    else:
        times = pd.to_datetime(text.array, format="ISO8601", errors="coerce", utc=utc)
    if not utc or not (local := ~has_offset & times.notna()).any():
        return times
    if tz is None:
        odd = local if local.sum() <= has_offset.sum() else has_offset
        advice = "Give tz=, the time zone of those that have none."
        refuse(typed, odd, "have an offset from UTC in every row or in none", advice)
    clock = times.tz_localize(None).where(local)
    return times.where(~local, in_zone(clock, typed, tz).tz_convert("UTC"))

"""Bin edges on the number line and on the calendar, against plain counting."""

import re
from ast import literal_eval
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt
from mipp_teach._numerics import storage
from mipp_teach._numerics.bins import binning, clocks

pytestmark = pytest.mark.filterwarnings("error")


def at(times):
    return mt.read_events(pd.DataFrame({"source": "a", "target": "b", "time": times}))


def totals(hist):
    return hist.counts.sum(axis=1).reshape(hist.M, -1).sum(axis=1).tolist()


def rates(hist):
    return hist.unfolded().sum(axis=1).reshape(hist.M, -1).sum(axis=1)


def test_numeric_bins_are_closed_on_the_right_and_the_first_holds_the_start():
    hist = mt.histogram(at([0, 0.1, 0.3, 0.31, 1, 1.01, -1]), M=10, window=(0, 1))
    assert totals(hist) == [2, 0, 1, 1, 0, 0, 0, 0, 0, 1]
    assert hist.outside == 2 and "outside the window: 2" in repr(hist)


def test_numeric_widths():
    events = at([0.25, 0.3, 0.61])
    assert mt.histogram(events, width=0.1).edges.tolist() == [0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    assert mt.histogram(events, width=0.4, window=(0, 1)).shares == pytest.approx([0.4, 0.4, 0.2])
    assert totals(mt.histogram(at(np.arange(8).repeat(9)), width=1)) == [9] * 8


def test_calendar_bins_are_closed_on_the_left():
    events = at(pd.date_range("2024-01-01", periods=8))
    assert totals(mt.histogram(events, width="1D")) == [1] * 8
    assert totals(mt.histogram(events, M=7)) == [1] * 6 + [2]
    for bins in {"M": 7}, {"width": "1D"}:
        hist = mt.histogram(events, window=("2024-01-01", "2024-01-08"), **bins)
        assert totals(hist) == [1] * 7 and hist.outside == 1


@pytest.mark.parametrize(
    ("widths", "first", "last", "M"),
    [
        (["6h", "6H", "6 hours", pd.Timedelta("6h"), "360min"], "01-10 06:00", "03-05 18:00", 222),
        (["1D", "D", "1d", "day", timedelta(1), np.timedelta64(1, "D")], "01-10", "03-06", 56),
        (["10D", pd.offsets.Day(10)], "01-10", "03-06", 6),
        (["1W", "week"], "01-08", "03-11", 9),
        (["1M", "MS", "1 month", pd.offsets.MonthBegin()], "01-01", "04-01", 3),
        (["2M"], "01-01", "04-01", 2),
        (["1Q"], "01-01", "04-01", 1),
    ],
)
def test_a_window_from_the_data_grows_to_whole_units(widths, first, last, M):
    events = at(["2024-01-10 07:13", "2024-03-05 12:00"])
    for width in widths:
        edges = mt.histogram(events, width=width).edges
        assert list(edges[[0, -1]]) == [pd.Timestamp(f"2024-{day}") for day in (first, last)]
        assert len(edges) == M + 1


@pytest.mark.parametrize("width", ["30min", "1h", "2h", "6h", "1D", "7D", "1M"])
@pytest.mark.parametrize(
    "zone", [None, "Europe/London", "America/Sao_Paulo", "Australia/Lord_Howe", "America/Havana"]
)
def test_a_steady_rate_looks_steady_across_clock_changes(zone, width):
    times = pd.date_range("2017-02-01", "2017-12-01", freq="30min", tz=zone, inclusive="left")
    hist = mt.histogram(at(times), width=width)
    assert hist.total == len(times)
    np.testing.assert_allclose(rates(hist), len(times))
    if width == "1D":
        assert totals(hist) == pd.Series(times.date).value_counts().sort_index().tolist()


def test_a_window_is_read_on_the_events_clock():
    events = at(pd.date_range("2024-03-29", "2024-04-03", freq="h", tz="Europe/London"))
    hist = mt.histogram(events, width="1D", window=("2024-03-30", "2024-04-01 23:00Z"))
    assert totals(hist) == [24, 23, 24]
    assert binning.bin_of(["2024-04-01 00:00"], hist.edges).tolist() == [2]


@given(
    st.lists(st.integers(0, 10**6), min_size=2, max_size=19, unique=True),
    st.integers(1, 60),
    st.sampled_from(["s", "ms", "us", "ns"]),
)
def test_equal_calendar_bins_in_exact_arithmetic(seconds, M, unit):
    times = pd.to_datetime(np.add(seconds, 1_700_000_000), unit="s").as_unit(unit)
    low, high = min(seconds), max(seconds)
    bins = [min((t - low) * M // (high - low), M - 1) for t in seconds]
    assert totals(mt.histogram(at(times), M)) == np.bincount(bins, minlength=M).tolist()


@given(st.lists(st.floats(0.8, 1.2) | st.floats(0.01, 9), min_size=1), st.floats(-1e9, 1e9))
def test_bin_of_agrees_with_pandas(lengths, start):
    edges = start + np.cumsum([0, *lengths])
    times = np.concatenate([edges, edges + 0.004, edges - 0.004, [np.nan, np.inf, -np.inf]])
    bins = np.nan_to_num(pd.cut(times, edges, labels=False), nan=-1)
    bins[0] = 0
    assert binning.bin_of(times, edges).tolist() == bins.tolist()
    in_order = times.argsort()[:-1]  # without the NaN
    assert binning.bin_of(times[in_order], edges).tolist() == bins[in_order].tolist()


@pytest.mark.parametrize("shape", [(3, 4), (50, 70), (70_000, 90_000)])
def test_tally_counts_each_cell(shape):
    rng = np.random.default_rng(0)
    rows, columns = (size - 1 - rng.integers(min(size, 30), size=500) for size in shape)
    counts = storage.tally(rows, columns, shape)
    assert counts.sum() == 500
    for cell, n in pd.Series(zip(rows, columns, strict=True)).value_counts().items():
        assert counts[cell] == n


COARSE = {
    "dates": (pd.date_range("2021-04-01", periods=30), 28),
    "local dates": (pd.date_range("2021-03-15", periods=30, tz="Europe/Paris"), 28),
    "hours": (pd.date_range("2021-04-01", periods=48, freq="h"), 20),
    "weeks": (pd.date_range("2021-04-05", periods=52, freq="7D"), 12),
    "months": (pd.date_range("2021-01-01", periods=24, freq="MS"), 10),
    "month ends": (pd.date_range("2021-01-01", periods=24, freq="ME"), 10),
    "integers": (np.arange(30), 28),
    "tenths": (np.arange(1, 31) / 10, 28),
    "thirtieths": (np.arange(1, 31) / 30, 28),
}


@pytest.mark.parametrize("kind", COARSE)
def test_uneven_cuts_are_refused_and_the_advice_works(kind):
    stamps, M = COARSE[kind]
    events = at(stamps.repeat(50))
    with pytest.raises(ValueError, match=f"cut the time stamps evenly; got {M}") as error:
        mt.histogram(events, M)
    sizes, width = re.search(r"Use (?:M = (.*), or )?width=(\S+) or", str(error.value)).groups()
    for size in sizes.split(", ") if sizes else []:
        assert np.ptp(totals(mt.histogram(events, int(size)))) == 0
    assert sizes or "month" in kind
    width = width.strip("'") if "'" in width else float(width)
    assert totals(mt.histogram(events, width=width)) == [50] * len(stamps)


@given(st.integers(3, 400), st.integers(2, 100))
def test_no_accepted_M_shows_a_false_rhythm(days, M):
    events = at(pd.date_range("2020-01-01", periods=days).repeat(1000))
    exact = np.bincount(np.minimum(np.arange(days) * M // (days - 1), M - 1), minlength=M)
    if np.abs(exact / exact.mean() - 1).max() > 0.02:
        with pytest.raises(ValueError, match="evenly"):
            mt.histogram(events, M)
    else:
        assert totals(mt.histogram(events, M)) == (1000 * exact).tolist()


def test_bins_finer_than_the_stamps_are_refused():
    with pytest.raises(ValueError, match="got '6h'.*width='1D'"):
        mt.histogram(at(pd.date_range("2021-04-01", periods=30).repeat(9)), width="6h")


def test_negligible_unevenness_passes():
    assert mt.histogram(mt.datasets.us_flights(), M=101).total == 459_183
    assert mt.histogram(at(np.arange(100)), M=7).total == 100  # 14 or 15 events: below the noise


DATES, NUMBERS = ["2024-01-01 10:00", "2024-03-01 11:00"], [0.2, 0.7]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (NUMBERS, {}, "exactly one of M and width"),
        (NUMBERS, {"M": 2, "width": 1}, "exactly one of M and width"),
        (NUMBERS, {"M": 0}, "M must be an integer from 1 to 100,000; got 0"),
        (NUMBERS, {"M": 2.5}, "M must be an integer"),
        (NUMBERS, {"M": 10**9}, "M must be an integer from 1 to 100,000"),
        (NUMBERS, {"width": -1}, "width must be a finite number above 0; got -1"),
        (NUMBERS, {"width": "1D"}, "width must be a number"),
        (NUMBERS, {"width": 1e-12}, "at most 100,000 bins"),
        (NUMBERS, {"M": 2, "window": (1, 0)}, "start before it ends"),
        (NUMBERS, {"M": 2, "window": (0, np.nan)}, "finite"),
        (NUMBERS, {"M": 2, "window": (5, 6)}, "no events from 5.0 to 6.0"),
        (NUMBERS, {"M": 2, "window": DATES}, "pair .* of numbers"),
        (NUMBERS, {"M": 2, "window": 1}, "pair"),
        ([1, 1], {"M": 2}, "all at 1.0"),
        (DATES, {"width": 7}, "length of time.*got 7"),
        (DATES, {"width": "7"}, "length of time"),
        (DATES, {"width": "0D"}, "length of time"),
        (DATES, {"width": "-1D"}, "length of time"),
        (DATES, {"width": "fortnight"}, "length of time"),
        (DATES, {"width": "5m"}, "'min' for minutes or 'M' for months"),
        (DATES, {"width": "1ms"}, "at most 100,000 bins"),
        (DATES, {"M": 2, "window": (0, 1)}, "pair .* of dates"),
        (DATES, {"M": 2, "window": ("01/02/2024", "2025")}, "year first"),
        (DATES, {"M": 2, "window": ("2024-01-01T00:00Z", "2025")}, "no time zone"),
    ],
)
def test_bad_input(times, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mt.histogram(at(times), **options)


def test_bad_events():
    zero, names = np.zeros(2, int), pd.RangeIndex(1)
    with pytest.raises(ValueError, match="no events"):
        mt.histogram(mt.Events(zero[:0], zero[:0], zero[:0], np.empty(0), names, names), 2)
    for window in None, (0, 1):
        with pytest.raises(ValueError, match="time must hold finite numbers; got NaN"):
            mt.histogram(
                mt.Events(zero, zero, zero, np.array([1, np.nan]), names, names, window), 2
            )
    with pytest.raises(ValueError, match="one length"):
        mt.Events(zero, zero, zero, np.zeros(3), names, names)
    with pytest.raises(ValueError, match="M × N must be at most 20,000,000"):
        mt.histogram(mt.Events(zero, zero, zero, np.arange(2.0), pd.RangeIndex(10**6), names), 99)
    with pytest.raises(TypeError, match="read_events"):
        mt.histogram(pd.DataFrame(), 2)


@pytest.mark.parametrize("start", ["2024-03-10", "2024-02-20", "2024-10-01"])
@pytest.mark.parametrize("whole_days", [False, True])
def test_dates_alone_across_a_clock_change(start, whole_days):
    days = pd.date_range(start, periods=44, tz="Europe/London")
    counts = np.arange(43) * 50 + 1000
    events, window = at(days[:-1].repeat(counts)), (days[0], days[-1]) if whole_days else None
    hist = mt.histogram(events, M=43, window=window)
    assert totals(hist) == counts.tolist() and hist.edges.equals(days)
    assert mt.choose_M(events, d=1, window=window, rng=0).best == 43


def test_tenths_in_single_precision():
    tenths = np.arange(1, 29).repeat(100)
    assert totals(mt.histogram(at(np.float32(tenths / 10)), width=0.1)) == [100] * 28
    with pytest.raises(ValueError, match="Round the times"):
        mt.histogram(at(tenths * 0.1), width=0.1)


def test_the_summary_tells_of_bins_that_are_covered_in_part():
    events = at(pd.date_range("2024-01-03", "2024-02-27", tz="Europe/London"))
    assert mt.histogram(events, width="1W").idle_days == (2, 5)
    assert "last bin may look quiet: 2 of its days" in repr(mt.histogram(events, width="1M"))
    months = at(pd.date_range("2024-01-01", periods=12, freq="MS"))
    for log, width in (events, "1D"), (events, "7D"), (months, "1M"):
        assert "quiet" not in repr(mt.histogram(log, width=width))


def month_of_times(n=5000, seed=0):
    seconds = np.random.default_rng(seed).integers(28 * 86400, size=n)
    return pd.Timestamp("2001-02-19") + pd.to_timedelta(seconds, unit="s").as_unit("s")


@pytest.mark.parametrize("bins", [{"M": 28}, {"width": "1D"}])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize(
    "strays", [["1970-01-01"], ["9999-12-30"], ["1979-12-31"] * 40 + ["1985-01-01", "2002-03-01"]]
)
def test_stray_times_are_shown_with_the_call_that_trims_them(strays, zone, bins):
    good = month_of_times()
    events = at(good.append(pd.DatetimeIndex(strays).as_unit("s")).tz_localize(zone))
    with pytest.raises(ValueError, match="far from the rest") as error:
        mt.histogram(events, **bins)
    assert all(f"{strays.count(day)} at {day}" in str(error.value) for day in strays)
    assert "events.between('2001-02-19', '2001-03-19')" in str(error.value)
    trimmed = mt.histogram(events.between("2001-02-19", "2001-03-19"), **bins)
    assert totals(trimmed) == pd.Series(good.date).value_counts().sort_index().tolist()


@given(st.integers(20, 6000), st.floats(5, 1e9), st.sampled_from([-1, 1]), st.booleans())
def test_the_advised_window_drops_a_numeric_stray_and_nothing_else(n, far, side, weighted):
    times = np.append(np.random.default_rng(n).random(n), 0.5 + side * far)
    events = replace(at(times), weight=np.full(n + 1, 1) if weighted else None)
    with pytest.raises(ValueError, match="far from the rest") as error:
        mt.histogram(events, 4)
    window = literal_eval(re.search(r"window=(\(.*?\))", str(error.value))[1])
    assert mt.histogram(events, 4, window=window).outside == 1
    assert mt.histogram(events, 4, window=(times.min(), times.max())).outside == 0


@given(st.integers(0, 10**6), st.integers(200, 6000), st.floats(0.03, 0.5), st.floats(1, 1000))
def test_honest_gaps_and_thin_tails_are_not_strays(seed, n, share, gap):
    rng = np.random.default_rng(seed)
    two_waves = rng.random(n) + gap * (np.arange(n) < share * n)
    for times in two_waves, -two_waves, rng.exponential(size=n), rng.normal(size=n):
        assert mt.histogram(at(times), 4).total == n


def test_a_row_is_stray_only_if_it_stands_for_few_events():
    events = at(np.append(np.linspace(0, 1, 500), 100))
    assert mt.histogram(replace(events, weight=np.r_[[1] * 500, 200]), 2).total == 700


@pytest.mark.parametrize(
    ("timed", "clock"), [(1, "12h"), (1, "any"), (300, "9h 47min"), (300, "any"), (15_000, "any")]
)
def test_timed_rows_among_dates_leave_the_guard_on(timed, clock):
    rng, dates = np.random.default_rng(0), pd.date_range("2021-04-01", periods=30)
    times = pd.to_timedelta(rng.integers(86400, size=timed), "s") if clock == "any" else clock
    events = at(
        dates.repeat(2000).append(dates[rng.integers(29, size=timed)] + pd.to_timedelta(times))
    )
    for bins in {"M": 28}, {"width": "6h"}:
        with pytest.raises(ValueError, match="steps of 1D"):
            mt.histogram(events, **bins)
    assert mt.histogram(events, width="1D").M == 30


def test_a_busy_weekday_does_not_make_the_stamps_weekly():
    dates = pd.date_range("2021-03-01", periods=56)
    counts = np.where(dates.day_of_week == 0, 900, 10)
    assert totals(mt.histogram(at(dates.repeat(counts)), width="1D")) == counts.tolist()


JUMPS = {  # a clock that skipped midnight, a whole day, and half an hour
    "Africa/Cairo": "2024-04-26",
    "Pacific/Apia": "2011-12-30",
    "Australia/Lord_Howe": "2023-10-01",
}


@pytest.mark.parametrize("zone", JUMPS)
def test_a_skipped_time_moves_to_the_jump(zone):
    day = pd.Timestamp(JUMPS[zone])
    readings = pd.date_range(day - timedelta(1), day + timedelta(2), freq="10min")
    moments = pd.date_range(day - timedelta(2), day + timedelta(3), freq="10min", tz="UTC")
    shown = moments.tz_convert(zone).tz_localize(None)
    first = [moments[np.argmax(shown >= reading)] for reading in readings]
    assert clocks.on_clock(readings, zone).tolist() == first


@pytest.mark.parametrize("zone", JUMPS)
def test_days_are_whole_where_the_clock_jumps(zone):
    day = pd.Timestamp(JUMPS[zone])
    times = pd.date_range(day - timedelta(9), periods=1000, freq="30min", tz=zone)
    by_date = pd.Series(times, times.date).groupby(level=0)
    assert totals(mt.histogram(at(times), width="1D")) == by_date.size().tolist()
    for width in "1h", "6h", "7D", "1W", "1M":
        assert mt.histogram(at(times), width=width).total == len(times)
    after = mt.histogram(at(times), width="1D", window=(JUMPS[zone], "2030-01-01"))
    assert after.total == np.sum(times.date >= day.date())

    dates = at(pd.DatetimeIndex(by_date.min()).repeat(500))
    days = len(by_date)
    for bins in {"width": "1D"}, {"M": days}:
        assert totals(mt.histogram(dates, **bins)) == [500] * days
    with pytest.raises(ValueError, match="steps of 1D"):
        mt.histogram(dates, days - 3)


@given(st.integers(2, 100), st.booleans())
def test_bins_of_many_stamps_move_onto_them_and_a_steady_rate_stays_steady(M, calendar):
    seconds = 1_700_000_000 + 20 * np.arange(1003)
    events = at(pd.to_datetime(seconds, unit="s") if calendar else seconds - seconds[0])
    hist = mt.histogram(replace(events, weight=np.full(1003, 1000)), M)
    assert (hist.M, hist.outside) == (M, 0) and np.ptp(totals(hist)) <= 1000
    np.testing.assert_allclose(rates(hist), hist.total, rtol=0.02)

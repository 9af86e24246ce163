"""On a local Dask cluster the results are those of one machine, also if a worker is lost."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mipp_teach as mt

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    """Two fresh workers, so that no test depends on a lost one coming back."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def flights():
    table = mt.datasets.us_flights_table()[::9]
    return table.set_axis(["source", "target", "layer", "time"], axis=1).reset_index(drop=True)


def assert_same(got, expected):
    for name in "nodes", "layers", "edges":
        assert list(getattr(got, name)) == list(getattr(expected, name))
    assert got.outside == expected.outside and type(got.counts) is type(expected.counts)
    assert (sparse.csr_array(got.counts) != sparse.csr_array(expected.counts)).nnz == 0


def fatal_call(folder, number):
    """A function that ends its own worker abruptly, on that call among all the workers'."""

    def call():
        for k in range(1, number + 1):
            try:
                (folder / f"call {k}").touch(exist_ok=False)
            except FileExistsError:
                continue
            if k == number:
                distributed.get_worker()  # fails anywhere but on a worker
                os._exit(1)
            return

    return call


def test_parquet_on_a_cluster(cluster, flights, tmp_path):
    dd.from_pandas(flights, 6).to_parquet(tmp_path)
    window = "2001-03-01", "2001-03-03"
    for bins in {"width": "1D"}, {"M": 5}, {"width": "6h", "window": window}:
        got = mt.histogram(dd.read_parquet(tmp_path), **bins)
        assert_same(got, mt.histogram(mt.read_events(flights), **bins))


def test_empty_fields_empty_partitions_and_numeric_times():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(4, size=(900, 2)), columns=["Source", "Target"])
    table["time"] = np.where(table.index < 350, np.nan, rng.random(900))
    frame = dd.from_pandas(table, 9)
    with pytest.warns(match="Left out 250 of 800 rows: 250 with no time"):
        got = mt.histogram(frame.map_partitions(lambda part: part[part.index >= 100]), M=3)
    assert_same(got, mt.histogram(mt.read_events(table[350:]), M=3))


def test_bad_input(flights):
    with pytest.raises(ValueError, match="evenly"):
        mt.histogram(dd.from_pandas(flights.assign(time=flights.time.dt.floor("D")), 5), M=10)
    with pytest.raises(TypeError, match="to_datetime"):
        mt.histogram(dd.from_pandas(flights[:9].astype(str), 2), M=2)
    with pytest.raises(ValueError, match="target must be one of the columns"):
        mt.histogram(dd.from_pandas(flights.drop(columns="target"), 2), M=2)


def test_a_worker_lost_while_counting(cluster, flights, tmp_path):
    call = fatal_call(tmp_path, 8 + 5)  # the first pass reads 8 partitions

    def read(part):
        call()
        return part

    frame = dd.from_pandas(flights, 8)
    workers = set(cluster.nthreads())
    got = mt.histogram(frame.map_partitions(read, meta=frame._meta), width="1D")
    assert (tmp_path / "call 13").exists() and workers - set(cluster.nthreads())
    assert_same(got, mt.histogram(mt.read_events(flights), width="1D"))


def test_a_study_runs_unchanged_also_with_a_worker_lost(cluster, tmp_path):
    call = fatal_call(tmp_path, 7)

    def fatal_duase(hist, d):
        call()
        return mt.duase(hist, d)

    study = {"N": [30, 40], "M": [3, 4], "replicates": 3, "rng": 0, "progress": False}
    expected = mt.studies.run(mt.models.random_blocks, n_jobs=1, **study)
    workers = set(cluster.nthreads())
    for estimator in mt.duase, fatal_duase:
        with joblib.parallel_config(backend="dask"):
            got = mt.studies.run(mt.models.random_blocks, estimator=estimator, **study)
        pd.testing.assert_frame_equal(got, expected, rtol=1e-9)
    assert workers - set(cluster.nthreads())


@pytest.mark.parametrize(
    "times",
    [
        [202401, 202402, 202413, 202499, 5, 6],  # the first two alone would be months
        [1022024, 2022024, 3022024, 4032024, 13012024, 31012024],  # the last two settle the order
        [20240131, 20240201, np.nan, np.nan, 20240102, 20240103],
    ],
)
@pytest.mark.filterwarnings("ignore:Left out")
def test_whether_numbers_are_dates_is_judged_from_the_whole_log(times):
    table = pd.DataFrame({"source": "a", "target": list("bcdbcd"), "time": times})
    got = mt.histogram(dd.from_pandas(table, 3), M=2)
    assert_same(got, mt.histogram(mt.read_events(table), M=2))


def test_numbers_that_may_be_dates_and_other_collections():
    frame = dd.from_pandas(
        pd.DataFrame({"source": "a", "target": "b", "time": [1.2024, 2.2024]}), 2
    )
    with pytest.raises(ValueError, match="%m.%Y.*time_format="):
        mt.histogram(frame, M=2)
    with pytest.raises(TypeError, match="events must be of type DataFrame.*got Series"):
        mt.histogram(frame.time, M=2)


def test_stray_times_and_dates_with_a_timed_row_are_refused_as_in_memory():
    seconds = np.random.default_rng(0).integers(28 * 86400, size=20_000)
    times = pd.Series(pd.to_datetime(seconds + 10**9, unit="s"))
    strays, dates = times.mask(times.index % 500 == 7, pd.Timestamp(0)), times.dt.normalize()
    dates[5] = times[5]
    for column, message in (strays, "40 at 1970-01-01"), (dates, "steps of 1D"):
        table = pd.DataFrame({"source": "a", "target": "b", "time": column})
        for log in mt.read_events(table), dd.from_pandas(table, npartitions=3):
            with pytest.raises(ValueError, match=message):
                mt.histogram(log, 20)


@pytest.mark.parametrize(
    "options",
    [
        {"time": "at", "unit": "s", "tz": "Asia/Tokyo", "weight": "n"},
        {"time": ("day", "clock"), "time_format": "%d/%m/%Y", "bipartite": True},
    ],
)
@pytest.mark.filterwarnings("ignore:Column 'n'")
def test_the_options_of_read_events(options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(12, size=(9000, 3)), columns=["source", "target", "n"])
    table["at"] = 10**9 + rng.integers(10**6, size=len(table))
    when = pd.to_datetime(table["at"], unit="s").dt
    table["day"], table["clock"] = when.strftime("%d/%m/%Y"), when.strftime("%H:%M:%S")
    layers = {"text": table[:8000], "call": table[8000:]}
    lazy = mt.read_events({k: dd.from_pandas(t, 2) for k, t in layers.items()}, **options)
    events = mt.read_events(layers, **options)
    assert_same(mt.histogram(lazy, 5), mt.histogram(events, 5))
    bins = {"width": "5min", "window": ("2001-09-14 12:00", "2001-09-14 12:10")}
    assert_same(mt.histogram(lazy.undirected(), **bins), mt.histogram(events.undirected(), **bins))


def test_an_unused_count_gets_a_warning():
    table = pd.DataFrame({"source": "a", "target": "b", "time": [1, 2], "weight": 5})
    with pytest.warns(match="weight='weight'"):
        assert mt.histogram(dd.from_pandas(table, 1), 1).total == 2

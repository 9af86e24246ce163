"""Tables that are written come back whole, and no name in them becomes a formula."""

from collections import Counter
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from awkward import FITS
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt

read_excel = partial(pd.read_excel, engine="openpyxl")
READERS = {"csv": pd.read_csv, "xlsx": read_excel, "parquet": pd.read_parquet}
NAMES = ["=1+1", "+44", "-x", "@a", "007", "NA", "#N/A", "São Paulo", "a,b\nc"]


def test_excel_keeps_names_as_text_and_numbers_as_numbers(tmp_path):
    table = pd.DataFrame({"=A1": np.arange(9.0)}, pd.CategoricalIndex(NAMES, name="node"))
    table.iloc[0, 0] = np.nan
    rows = list(openpyxl.load_workbook(mt.write_table(table, tmp_path / "t.XLSX")).active.rows)
    assert [row[0].value for row in rows] == ["node", *NAMES]
    assert {row[0].data_type for row in rows} == {rows[0][1].data_type} == {"s"}
    assert [row[1].value for row in rows[1:]] == [None, *range(1, 9)]


@pytest.mark.filterwarnings("ignore:In t.csv")
@given(st.lists(st.text("=+-@\t\r\n,\"'é0a ", min_size=1), min_size=1, max_size=5))
def test_no_csv_cell_starts_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "t.csv"
    table = pd.DataFrame({"=name": names, "value": -1.5})
    mt.write_table(table, path)
    back = pd.read_csv(path, dtype={"'=name": str}, keep_default_na=False)
    expected = ["'" + name if name[0] in "=+-@\t\r" else name for name in names]
    assert back["'=name"].tolist() == expected and (back.value == -1.5).all()
    assert table["=name"].tolist() == names


@pytest.mark.parametrize("ending", READERS)
def test_results_keep_their_nodes_and_times(tmp_path, ending):
    fit, read = FITS["clock change"](), READERS[ending]
    back = read(mt.write_table(fit.to_frame(), tmp_path / f"x.{ending}"))
    assert list(back) == list(fit.to_frame())
    assert (pd.to_datetime(back.start, utc=True) == fit.to_frame().start).all()
    np.testing.assert_allclose(back.x2, fit.X[..., 1].ravel())
    assert list(read(mt.write_table(mt.cluster(fit, 2), tmp_path / f"c.{ending}"))) == [
        "node",
        "cluster",
    ]


def test_what_excel_cannot_hold_is_refused_before_anything_is_written(tmp_path):
    for table, path, message in [
        (pd.Series(np.zeros(2**20)), "t.xlsx", "must fit Excel's"),
        (pd.Series(["a\x07"]), "t.xlsx", "control characters"),
        (pd.Series([1]), "t.xls", "ending of path"),
    ]:
        with pytest.raises(ValueError, match=message):
            mt.write_table(table, tmp_path / path)
    assert not list(tmp_path.iterdir())


def test_numbered_nodes_are_not_taken_for_row_numbers(tmp_path):
    path = mt.write_table(pd.Series([0.5, 0.25], index=[31, 7]), tmp_path / "t.csv")
    assert pd.read_csv(path).to_numpy().tolist() == [[31, 0.5], [7, 0.25]]


@pytest.mark.parametrize("zone", [None, "Europe/London"])
def test_a_long_csv_writes_every_time_in_one_format(tmp_path, zone):
    start = pd.DatetimeIndex(["2021-03-28 00:00", "2021-03-28 06:00", None], tz=zone).repeat(60_000)
    table = pd.DataFrame({"start": start, "row": np.arange(len(start))})
    back = pd.read_csv(mt.write_table(table, tmp_path / "t.csv"))
    assert back.row.equals(table.row) and back.start.isna().sum() == 60_000
    assert back.start.dropna().unique().tolist() == [str(start[0]), str(start[60_000])]
    assert list(pd.read_csv(mt.write_table(table[:0], tmp_path / "t.csv"))) == ["start", "row"]


@pytest.mark.filterwarnings("ignore:In results")
@pytest.mark.parametrize("ending", READERS)
def test_tables_written_together_join(tmp_path, ending):
    nodes = pd.Index(["@anna", "=1+1", "bo"], name="node")
    tables = {
        "groups": pd.Series([1, 2, 3], nodes, name="group"),
        "sizes": pd.DataFrame({"node": nodes[::-1], "size": [30, 20, 10]}),
    }
    paths = mt.write_table(tables, tmp_path / f"results.{ending}")
    if ending == "xlsx":
        groups, sizes = read_excel(*paths, sheet_name=list(tables)).values()
    else:
        groups, sizes = map(READERS[ending], paths)
    assert groups.merge(sizes)[["group", "size"]].to_numpy().tolist() == [[1, 10], [2, 20], [3, 30]]
    assert ending == "csv" or list(groups.node) == list(nodes)


def test_a_csv_says_when_it_respells_a_name(tmp_path):
    with pytest.warns(match="apostrophe keeps '@anna'.*.xlsx and .parquet"):
        mt.write_table(pd.Series(["@anna"]), tmp_path / "t.csv")
    with pytest.raises(ValueError, match="distinct keys"):
        mt.write_table({"a/b": pd.Series([1])}, tmp_path / "t.csv")


@pytest.mark.parametrize("rate", [0.3, 30], ids=["sparse", "dense"])
def test_a_histogram_as_a_table(rate):
    events = mt.models.random_blocks(9, 2, 2, rate=rate, rng=0).sample_events(rng=0)
    table = mt.histogram(events, 4).to_frame()
    cells = zip(
        events.source, events.target, events.layer, np.ceil(4 * events.time) - 1, strict=True
    )
    assert table.set_index(["source", "target", "layer", "bin"])["count"].to_dict() == Counter(
        cells
    )
    assert (table.start == table.bin / 4).all() and (table.end == (table.bin + 1) / 4).all()

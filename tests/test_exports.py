"""Results handed to xarray and NetworkX come back whole from netCDF and GEXF."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mipp_teach as mt

NAMES = ["Zoë", "<b>&", "=1+1", "007", "d e"]


def log(zone=None, names=NAMES):
    rng = np.random.default_rng(0)
    source, target, layer = rng.integers([5, 5, 2], size=(300, 3)).T
    time = pd.Timestamp("2024-03-29", tz=zone) + pd.to_timedelta(rng.uniform(0, 90, 300), "h")
    return mt.Events(source, target, layer, time, pd.Index(names), pd.Index(["call", "text"]))


@pytest.mark.parametrize("zone, names", [(None, NAMES), ("Europe/Paris", range(5))])
def test_a_dataset_survives_netcdf(tmp_path, zone, names):
    fit = mt.duase(mt.histogram(log(zone, names), width="1D"), 2)
    fit.to_xarray().to_netcdf(tmp_path / "fit.nc")
    data = xr.load_dataset(tmp_path / "fit.nc")
    start = fit.edges[3].tz_convert(None) if zone else fit.edges[3]
    np.testing.assert_array_equal(data.X.sel(time=start, node=names[0]), fit.X[3, 0])
    np.testing.assert_array_equal(data.Y.sel(layer="text", node=names[3]), fit.Y[1, 3])


@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("m", [None, 1])
def test_a_graph_survives_gexf(tmp_path, undirected, m):
    events = log().undirected() if undirected else log()
    fit = mt.duase(mt.histogram(events, width="1D"), 2)
    nx.write_gexf(fit.to_networkx(m), tmp_path / "fit.gexf")
    graph = nx.read_gexf(tmp_path / "fit.gexf")
    table = (events if m is None else events.between(*fit.edges[1:3])).to_frame()
    assert graph.is_directed() != undirected and list(graph) == NAMES
    for pair, rows in table.groupby(["source", "target"]):
        assert graph.edges[pair]["weight"] == len(rows)
        assert graph.edges[pair].get("events in text", 0) == (rows.layer == "text").sum()
    x = fit.X.mean(axis=0) if m is None else fit.X[m]
    assert graph.nodes["007"]["x2"] == pytest.approx(x[3, 1])
    assert graph.nodes["007"]["y1 in text"] == pytest.approx(fit.Y[1, 3, 0])


def test_changing_an_export_leaves_the_fit_alone():
    fit = mt.duase(mt.histogram(replace(log(), time=np.linspace(0, 1, 300)), 3), 2)
    fit.to_xarray().X[:] = 0
    assert fit.X.any()

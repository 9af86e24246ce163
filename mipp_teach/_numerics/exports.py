"""An `Embedding` as a table, an xarray Dataset or a NetworkX graph."""

from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from . import arguments


def to_frame(fit: Any, side: str) -> pd.DataFrame:
    arguments.one_of("side", side, ("X", "Y"))
    positions = getattr(fit, side)
    block, node = np.divmod(np.arange(len(positions) * fit.N), fit.N)
    if side == "X":
        keys = {"bin": block, "start": fit.edges[block], "end": fit.edges[block + 1]}
    else:
        keys = {"layer": fit.layers[block]}
    values = {f"{side.lower()}{k + 1}": positions[..., k].ravel() for k in range(fit.d)}
    return pd.DataFrame({"node": fit.nodes[node], **keys, **values})


def to_xarray(fit: Any) -> Any:
    """`time` is the start of each bin. netCDF has no time zones, so zoned times are put in UTC."""
    edges, notes = fit.edges, {"method": fit.method}
    if getattr(edges, "tz", None) is not None:
        notes["time_zone"] = f"UTC, converted from {edges.tz}"
        edges = edges.tz_convert(None)
    return _optional("xarray").Dataset(
        {
            "X": (("time", "node", "dimension"), fit.X.copy()),
            "Y": (("layer", "node", "dimension"), fit.Y.copy()),
            "singular_values": ("dimension", fit.singular_values.copy()),
        },
        {
            "time": np.asarray(edges[:-1]),
            "end": ("time", np.asarray(edges[1:])),
            "node": _plain(fit.nodes),
            "layer": _plain(fit.layers),
            "dimension": np.arange(1, fit.d + 1),
        },
        notes,
    )


def to_networkx(fit: Any, m: int | None) -> Any:
    """Every attribute is a plain number, as GEXF and GraphML require.

    A node has `x1`, `x2`, ... (its mean, if m is None), and `y1 in <layer>`, ... for each layer.
    An edge has its events as `weight`, and as `events in <layer>` for each layer that has some.
    """
    networkx, hist, N = _optional("networkx"), fit.histogram, fit.N
    if m is None:
        counts, X = hist.merged(hist.M).counts, np.tensordot(hist.shares, fit.X, 1)
    else:
        m = arguments.integer("m", m, low=-fit.M, high=fit.M - 1, why="a bin's number") % fit.M
        counts, X = hist.counts[m * N : (m + 1) * N], fit.X[m]
    graph = networkx.Graph() if hist.is_undirected else networkx.DiGraph()
    names, dimensions = _plain(fit.nodes).tolist(), range(1, fit.d + 1)
    labels = [f"x{k}" for k in dimensions]
    labels += [f"y{k} in {layer}" for layer in fit.layers for k in dimensions]
    for name, position in zip(names, np.hstack([X, *fit.Y]).tolist(), strict=True):
        graph.add_nodes_from([(name, dict(zip(labels, position, strict=True)))])

    cells, in_layer = sparse.coo_array(counts), [f"events in {layer}" for layer in fit.layers]
    for i, column, events in np.column_stack([cells.row, cells.col, cells.data]).tolist():
        l, j = divmod(column, N)
        if graph.is_directed() or i <= j:
            graph.add_edge(names[i], names[j])
            edge = graph.edges[names[i], names[j]]
            edge[in_layer[l]], edge["weight"] = events, edge.get("weight", 0) + events
    return graph


def _plain(names: pd.Index) -> np.ndarray:
    """Names that a file can hold: numbers if all are, and otherwise text."""
    values = np.asarray(names)
    return values if values.dtype.kind in "if" else np.array([str(name) for name in names], object)


def _optional(package: str) -> Any:
    try:
        return import_module(package)
    except ImportError:
        raise ImportError(f"This export needs {package}. Run: pip install {package}") from None

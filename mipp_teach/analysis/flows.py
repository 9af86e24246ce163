"""How much each group of nodes sends to each, through time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics import arguments
from .._numerics.grouping import adder, ratio
from ..embedding import Embedding

MOST_ROWS = 10_000_000  # about 1 GB as a table


def group_rates(fit: Embedding, groups: Any, *, layer: object = None) -> pd.DataFrame:
    """The events from each group to each, in each bin.

    Parameters
    ----------
    fit : Embedding
    groups : Series or dict from node to group, or a label for each of the fit's nodes in order
        Such as the result of `cluster`. Nodes with no label, or with −1, are left out.
    layer : name, optional
        Count only the events of this layer. By default the layers are added together.

    Returns
    -------
    DataFrame
        A row for each bin and each two groups: source, target, bin, start, end, and

        - observed and fitted: the number of events, and the sum of X · Y over the same pairs;
        - rate: observed events for each pair of nodes, in a bin of average length. It lets groups
          of different sizes, bins of different lengths, and a bin that the log covers only in
          part, be compared.

        Groups that never send are no source, and groups that never receive are no target. In an
        undirected log an event within a group is counted from both of its ends.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    hist = fit.histogram
    group, names = _codes(groups, fit.nodes)
    K, M = len(names), hist.M
    if K * K * M > MOST_ROWS:
        raise ValueError(
            f"groups² × bins must be at most {MOST_ROWS:,}; got {K:,}² × {M:,}. "
            "Use fewer groups or bins."
        )
    counted = np.ones(fit.L, bool)
    if layer is not None:
        counted = np.arange(fit.L) == arguments.position("layer", layer, fit.layers)
    rows = np.where(group >= 0, K * np.arange(M)[:, None] + group, -1).ravel()
    columns = np.where(counted[:, None], group, -1).ravel()
    observed = adder(rows, M * K).tocsr() @ (sparse.csr_array(hist.counts) @ adder(columns, K).T)
    observed = observed.toarray().reshape(M, K, K).transpose(1, 2, 0)

    members, Y = adder(group, K), fit.Y[counted].sum(axis=0)
    X = np.array([members @ positions for positions in fit.X])
    fitted = np.einsum("mad,bd,m->abm", X, members @ Y, fit.durations)

    sends, receives = hist.sent.any(axis=0), hist.received.any(axis=0)
    sizes = [members @ (can if hist.is_bipartite else np.ones(hist.N)) for can in (sends, receives)]
    rate = ratio(observed, np.outer(*sizes)[..., None] * M * hist.exposure)
    kept = np.outer(members @ sends > 0, members @ receives > 0)
    a, b, m = cells = np.nonzero(np.broadcast_to(kept[..., None], observed.shape))
    keys = {"source": names[a], "target": names[b], "bin": m}
    times = {"start": fit.edges[m], "end": fit.edges[m + 1]}
    values = {"observed": observed[cells].astype(int), "fitted": fitted[cells], "rate": rate[cells]}
    return pd.DataFrame(keys | times | values)


def _codes(groups: Any, nodes: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Each node's group as a number, or −1 if it has none, and the groups' names."""
    if isinstance(groups, pd.Series | Mapping):
        labels = pd.Series(groups)
        if not labels.index.is_unique:
            twice = labels.index[labels.index.duplicated()]
            raise ValueError(f"groups must list each node once; got {arguments.preview(twice)}.")
    elif not pd.api.types.is_list_like(groups) or np.ndim(groups) != 1:
        raise TypeError(f"groups must be a Series, a dict or a list; got {type(groups).__name__}.")
    elif len(groups) != len(nodes):
        raise ValueError(f"groups must hold {len(nodes)} labels; got {len(groups)}.")
    else:
        labels = pd.Series(groups, nodes)
    known = labels[labels.index.isin(nodes) & labels.notna() & ~labels.isin([-1])]
    if known.empty:
        raise ValueError(
            f"groups must label some of the nodes {arguments.preview(nodes)}; "
            f"got labels for {arguments.preview(labels.dropna().index) or 'none'}."
        )
    codes, names = pd.factorize(known, sort=True)
    return pd.Series(codes, known.index).reindex(nodes, fill_value=-1).to_numpy(), names

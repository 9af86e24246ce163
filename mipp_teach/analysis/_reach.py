"""What a fit describes: its share of the events, and the nodes that it misses or dwells on."""

import numpy as np
import pandas as pd

from .._numerics.svd import product_svd
from ..embedding import Embedding

ENOUGH_EVENTS = 20  # a source with fewer may be missed by chance
REACHED = 0.2  # the least share of a source's events that its position must account for
FEW_NODES = 3  # a dimension rests on this many nodes or fewer,
MOST_OF_IT = 0.8  # if they hold this share of it,
AMONG = 20  # out of at least this many


def described(by_source: pd.DataFrame) -> float:
    """The share of the events that the fit holds. Too many at one source make up for no other."""
    return float(by_source.fitted.clip(0, by_source.observed).sum() / by_source.observed.sum())


def unreached(by_source: pd.DataFrame) -> pd.Index:
    """The busy sources that the fit leaves near the origin, busiest first."""
    missed = (by_source.fitted < REACHED * by_source.observed) & (
        by_source.observed >= ENOUGH_EVENTS
    )
    return by_source.observed[missed].sort_values(ascending=False, kind="stable").index


def localised(fit: Embedding) -> dict[int, list]:
    """For each dimension that rests on a few sources or targets, their names. Counted from 1.

    A hub is far out on every axis. So each node's square is divided by its events, which leaves a
    hub only its fair share of a dimension that describes everyone.
    """
    hist = fit.histogram
    X = fit.X.reshape(-1, fit.d) * hist.row_weight[:, None]
    U, values, V = product_svd(X, fit.Y.reshape(-1, fit.d))  # whatever frame the fit is in
    found: dict[int, list] = {}
    for vectors, events in (U, hist.sent.sum(axis=0)), (V, hist.received.sum(axis=0)):
        if np.count_nonzero(events) < AMONG:
            continue
        squares = np.sum(vectors.reshape(-1, fit.N, fit.d) ** 2, axis=0)
        squares /= (events + events[events > 0].mean())[:, None]
        for k in np.flatnonzero(values > 1e-9 * values[0]).tolist():
            top = np.argsort(-squares[:, k])[:FEW_NODES]
            held = squares[top, k].cumsum() / squares[:, k].sum()
            if held[-1] >= MOST_OF_IT:
                found.setdefault(
                    k + 1, fit.nodes[top[: held.searchsorted(MOST_OF_IT) + 1]].tolist()
                )
    return dict(sorted(found.items()))

"""What a fit describes: its share of the events, and the nodes that it misses or dwells on."""

import numpy as np
import pandas as pd

from ..embedding import Embedding
from ..estimators._trajectories import balanced_frame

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
    to_X, to_Y, values = balanced_frame(fit.X, hist.shares, fit.Y.reshape(-1, fit.d))
    sides = (fit.X, to_X, hist.shares, hist.sent), (fit.Y, to_Y, np.ones(fit.L), hist.received)
    found: dict[int, list] = {}
    for positions, to_axes, weights, counts in sides:
        if np.count_nonzero(events := counts.sum(axis=0)) < AMONG:
            continue
        squares = sum(w * (each @ to_axes) ** 2 for w, each in zip(weights, positions, strict=True))
        squares /= (events + events[events > 0].mean())[:, None]
        for k in np.flatnonzero(values).tolist():
            top = np.argsort(-squares[:, k])[:FEW_NODES]
            held = squares[top, k].cumsum() / squares[:, k].sum()
            if held[-1] >= MOST_OF_IT:
                found.setdefault(
                    k + 1, fit.nodes[top[: held.searchsorted(MOST_OF_IT) + 1]].tolist()
                )
    return dict(sorted(found.items()))

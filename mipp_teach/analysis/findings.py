"""The bins that stand out, node by node."""

import numpy as np
import pandas as pd
from scipy import ndimage, sparse

from .._numerics import arguments
from .._numerics.bins.binning import Edges
from .._numerics.blocks import slices
from .._numerics.grouping import ratio
from .._numerics.progress import progress
from ..embedding import Embedding
from ._series.pairs import Pairs
from ._series.usual import deviance_residual, spread, usual

CLEAR = 3  # a score that a steady node reaches in about one bin of 400
LASTING = 4  # bins in a row with a clear score of one sign, which make a change rather than a spike
SEE_CHANGES = "lasting: see mt.changes"


def unusual(
    fit: Embedding, top: int | None = 10, *, layer: object = None, side: str | None = None
) -> pd.DataFrame:
    """The bins in which a node sent or received far more or far fewer events than is usual for it.

    A node is expected to follow the typical node, so a rhythm that all share is not unusual. Nor
    is its own routine: given a week or more of short bins, its usual level is that for the time of
    day, and given eight weeks, for the day of the week too. Nor is a node blamed for its share of
    a partner's larger spike.

    The score is the Poisson deviance residual, ±√(2 [n log(n / μ) − n + μ]), which allows for the
    node's size. If a node's residuals are typically wider than Poisson, they are divided by that
    width. Outliers are left out of both μ and the width. A score ranks bins, and is not a test.
    For changes that last, and for changes of partners, use `changes`.

    Parameters
    ----------
    fit : Embedding
    top : int or None
        How many rows to return, largest absolute score first. None returns all.
    layer : name, optional
        Count only the events of this layer.
    side : "source" or "target", optional
        List only what nodes sent, or only what they received. An undirected log has only sources.

    Returns
    -------
    DataFrame
        With the columns node, side, bin, start, end, observed, expected, fitted, score and note.
        The score rests on the observed counts, since a few dimensions can miss what happens at a
        small node. `fitted` shows whether the embedding caught it. `note` marks a bin in a run of
        four or more, which is a matter for `changes`.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    top = None if top is None else arguments.integer("top", top)
    hist, slot = fit.histogram, _routine(fit.edges)
    sides = Pairs.of(hist, layer).sides(hist.is_undirected)
    arguments.one_of("side", side, (None, *sides))

    # From here on there is a row for each node as a source, then for each as a target.
    observed = np.vstack([pairs.by_node for pairs in sides.values()])
    expected = _expected(observed, np.zeros_like(observed), hist.exposure, slot, len(sides))
    residuals, width = deviance_residual(observed, expected), np.ones((len(observed), 1))
    active = observed.any(axis=1)
    if active.any():
        width[active] = spread(residuals[active], expected[active])
    spikes = np.abs(residuals) * (np.abs(residuals) > CLEAR * width)
    if spikes.any():
        passed_on = _passed_on(list(sides.values()), expected, spikes)
        expected = _expected(observed, passed_on, hist.exposure, slot, len(sides))
    score = deviance_residual(observed, expected) / width

    names = np.repeat(list(sides), hist.N)
    rows = np.flatnonzero(active & ((names == side) | (side is None)))
    order = np.argsort(-np.abs(score[rows]), axis=None, kind="stable")[:top]
    row, m = rows[order // hist.M], order % hist.M
    run = np.ones((1, LASTING))
    lasting = sum(ndimage.binary_opening(sign * score > CLEAR, run) for sign in (1, -1))
    return pd.DataFrame(
        {
            "node": fit.nodes[row % hist.N],
            "side": pd.Index(list(sides)).take(row // hist.N),
            "bin": m,
            "start": fit.edges[m],
            "end": fit.edges[m + 1],
            "observed": observed[row, m].astype(int),
            "expected": expected[row, m],
            "fitted": _fitted(fit, layer)[row, m],
            "score": score[row, m],
            "note": pd.Index(["", SEE_CHANGES]).take(np.asarray(lasting)[row, m]),
        }
    )


def _expected(
    observed: np.ndarray, passed_on: np.ndarray, shares: np.ndarray, slot: np.ndarray, sides: int
) -> np.ndarray:
    """The usual counts, moved towards those observed by up to the events that were passed on."""
    expected = np.zeros_like(observed)
    for rows in np.split(np.arange(len(observed)), sides):
        rows = rows[observed[rows].any(axis=1)]
        if len(rows):
            events, extra = observed[rows], passed_on[rows]
            own = usual(np.maximum(events - extra, 0), shares, slot)[0]
            expected[rows] = own + np.clip(events - own, np.minimum(extra, 0), np.maximum(extra, 0))
    # A node that is otherwise silent is given one event in the whole log.
    return np.maximum(expected, shares * (observed > 0))


def _passed_on(sides: list[Pairs], expected: np.ndarray, spikes: np.ndarray) -> np.ndarray:
    """For each node and bin, the events beyond the usual with partners that have a larger spike."""
    sizes, passed_on = np.split(spikes, len(sides)), []
    for pairs, usually, own, others in zip(
        sides, np.split(expected, len(sides)), sizes, sizes[::-1], strict=True
    ):
        excess, spiking, M = np.zeros(own.size), sparse.csr_array(own), own.shape[1]
        usual_share = ratio(usually, pairs.by_node.sum(axis=1, keepdims=True)).ravel()
        for part in progress(slices(len(pairs.node), 2 + spiking.nnz // len(own)), "Scoring"):
            node, partner, counts = (
                M * pairs.node[part],
                M * pairs.partner[part],
                pairs.counts[part],
            )
            spike = spiking[pairs.node[part]].tocoo()
            totals = (counts @ np.ones(M))[spike.row]
            expected_events = totals * usual_share[node[spike.row] + spike.col]
            for cells, events in (counts.tocoo(), counts.data), (spike, -expected_events):
                ours, theirs = node[cells.row] + cells.col, partner[cells.row] + cells.col
                np.add.at(excess, theirs, events * (others.take(theirs) < own.take(ours)))
        passed_on.append(excess.reshape(own.shape))
    return np.vstack(passed_on[::-1])  # sources pass events on to targets, and targets to sources


def _fitted(fit: Embedding, layer: object) -> np.ndarray:
    """The fit's totals for each source and then each target, (2 N, M)."""
    Y = fit.Y.sum(axis=0) if layer is None else fit.Y[fit.layers.get_loc(layer)]
    return np.vstack([(fit.X @ Y.sum(axis=0)).T, Y @ fit.X.sum(axis=1).T]) * fit.durations


def _routine(edges: Edges) -> np.ndarray:
    """A label for each bin, shared by those at the same point of the day or the week, (M,)."""
    slot, day = np.zeros(len(edges) - 1, int), pd.Timedelta("1D")
    if isinstance(edges, pd.DatetimeIndex):
        days = round((edges[-1] - edges[0]) / day)
        per_day = round(len(slot) / max(days, 1))
        clock = (edges[:-1] + (edges[1:] - edges[:-1]) / 2).tz_localize(None)
        if days >= 7:
            slot += np.asarray((clock - clock.normalize()) / day * per_day, dtype=int)
        if days >= 56:
            slot += per_day * clock.day_of_week.to_numpy()
    return np.unique(slot, return_inverse=True)[1]

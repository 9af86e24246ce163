"""The bins that stand out, node by node."""

from typing import NamedTuple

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

SIDES = ["source", "target"]
CLEAR = 3  # a score that a steady node reaches in about one bin of 400
# A stretch of clear scores is a change rather than a spike if it lasts this share of the window,
# which is about the shortest that `changes` can find, and this many bins.
LASTING, FEWEST_LASTING = 0.1, 4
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
        small node. `fitted` shows whether the embedding caught it. `note` marks a bin that is only
        part of a lasting stretch, which is a matter for `changes`. Its score is capped just above
        chance, so that it ranks below any clear spike.
    """
    top = None if top is None else arguments.integer("top", top)
    found = Scores.of(fit, layer, side)
    row, m = np.divmod(np.argsort(-np.abs(found.score), axis=None, kind="stable")[:top], fit.M)
    return pd.DataFrame(
        {
            "node": fit.nodes[found.node[row]],
            "side": pd.Index(SIDES).take(found.side[row]),
            "bin": m,
            "start": fit.edges[m],
            "end": fit.edges[m + 1],
            "observed": found.observed[row, m].astype(int),
            "expected": found.expected[row, m],
            "fitted": _fitted(fit, layer)[found.side[row], found.node[row], m],
            "score": found.score[row, m],
            "note": pd.Index(["", SEE_CHANGES]).take(found.is_lasting[row, m].astype(int)),
        }
    )


class Scores(NamedTuple):
    """A row for each node and side that has events. The last four have a column for each bin."""

    side: np.ndarray  # its place in `SIDES`
    node: np.ndarray
    observed: np.ndarray
    expected: np.ndarray
    score: np.ndarray
    is_lasting: np.ndarray

    @classmethod
    def of(cls, fit: Embedding, layer: object, side: str | None) -> "Scores":
        arguments.instance("fit", fit, Embedding, "duase")
        hist = fit.histogram
        sides = Pairs.of(hist, layer).sides(hist.is_undirected)
        arguments.one_of("side", side, (None, *sides))
        # These have a row for each node as a source, then for each as a target.
        expected, width = _expected_and_width(
            list(sides.values()), hist.exposure, _routine(fit.edges)
        )
        observed = np.vstack([pairs.by_node for pairs in sides.values()])
        wanted = np.repeat([side in (None, name) for name in sides], hist.N)
        rows = np.flatnonzero(wanted & observed.any(axis=1))
        observed, expected, width = observed[rows], expected[rows], width[rows]
        scores = _apart_from_stretches(observed, expected, width)
        return cls(rows // hist.N, rows % hist.N, observed, *scores)


def _apart_from_stretches(
    observed: np.ndarray, expected: np.ndarray, width: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The expected counts, the scores, and the bins that are only part of a lasting stretch.

    Such a bin ranks just above chance, and so below any clear spike. One that also stands out
    from the rest of its stretch is a spike, and is scored against that.
    """
    score, lasting = deviance_residual(observed, expected) / width, np.zeros(observed.shape, bool)
    length = max(FEWEST_LASTING, int(LASTING * observed.shape[1]))
    chance = np.sqrt(2 * np.log(max(score.size, 1))) + 1  # above the largest of n normal scores

    def around(values: np.ndarray) -> np.ndarray:
        window = 2 * length - 1
        return window * ndimage.uniform_filter1d(1.0 * values, window, mode="constant") - values

    for sign in 1, -1:
        rows = np.flatnonzero(np.sum(sign * score > CLEAR, axis=1) >= length)
        clear, seen, usually = sign * score[rows] > CLEAR, observed[rows], expected[rows]
        inside = clear & (around(clear).round() + 1 >= length)
        local = usually * ratio(around(seen * clear).round(), around(usually * clear))
        local = np.maximum(local, seen > 0)  # at least one event, as elsewhere
        local_score = deviance_residual(seen, local) / width[rows]
        spike = inside & (sign * local_score > chance)
        capped = np.where(inside, score[rows].clip(-chance, chance), score[rows])
        score[rows] = np.where(spike, local_score, capped)
        expected[rows] = np.where(spike, local, usually)
        lasting[rows] |= inside & ~spike
    return expected, score, lasting


def _expected_and_width(
    sides: list[Pairs], shares: np.ndarray, slot: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The expected counts, once spikes are traced to their cause, and the residuals' widths."""
    expected = [_expected(pairs.by_node, 0 * pairs.by_node, shares, slot) for pairs in sides]
    width, spikes = _spikes(np.vstack([pairs.by_node for pairs in sides]), np.vstack(expected))
    if spikes.any():
        sizes = np.split(spikes, len(sides))
        # Sources pass events on to targets, and targets to sources.
        passed_on = list(map(_passed_on, sides, expected, sizes, sizes[::-1]))[::-1]
        for k, pairs in enumerate(sides):
            expected[k] = _expected(pairs.by_node, passed_on[k], shares, slot)
    return np.vstack(expected), width


def _expected(
    observed: np.ndarray, passed_on: np.ndarray, shares: np.ndarray, slot: np.ndarray
) -> np.ndarray:
    """The usual counts, moved towards those observed by up to the events that were passed on."""
    expected, active = np.zeros_like(observed), observed.any(axis=1)
    if active.any():
        expected[active] = usual(np.maximum(observed - passed_on, 0)[active], shares, slot)[0]
    expected += np.clip(observed - expected, np.minimum(passed_on, 0), np.maximum(passed_on, 0))
    # A node that is otherwise silent is given one event in the whole log.
    return np.maximum(expected, shares * (observed > 0))


def _spikes(observed: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The width of each row's residuals, and the size of those that are clearly beyond it."""
    residuals, width = deviance_residual(observed, expected), np.ones((len(observed), 1))
    if (active := observed.any(axis=1)).any():
        width[active] = spread(residuals[active], expected[active])
    return width, np.abs(residuals) * (np.abs(residuals) > CLEAR * width)


def _passed_on(
    pairs: Pairs, expected: np.ndarray, spikes: np.ndarray, partner_spikes: np.ndarray
) -> np.ndarray:
    """For each partner and bin, its events beyond the usual with nodes that have a larger spike."""
    excess, spiking, M = np.zeros(spikes.size), sparse.csr_array(spikes), spikes.shape[1]
    usual_share = ratio(expected, pairs.by_node.sum(axis=1, keepdims=True))
    for part in progress(slices(len(pairs.node), 2 + spiking.nnz // pairs.N), "Scoring"):
        i, j = pairs.node[part].astype(np.intp), pairs.partner[part].astype(np.intp)
        seen, usually = pairs.counts[part].tocoo(), spiking[i].tocoo()
        totals = np.bincount(seen.row, seen.data)[usually.row]
        usually.data = -totals * usual_share.take(M * i[usually.row] + usually.col)
        for cells in seen, usually:
            ours, theirs = M * i[cells.row] + cells.col, M * j[cells.row] + cells.col
            smaller = partner_spikes.take(theirs) < spikes.take(ours)
            np.add.at(excess, theirs, cells.data * smaller)
    return excess.reshape(spikes.shape)


def _fitted(fit: Embedding, layer: object) -> np.ndarray:
    """The fit's totals for each source and then each target, (2, N, M)."""
    Y = fit.Y.sum(axis=0) if layer is None else fit.Y[fit.layers.get_loc(layer)]
    return np.array([(fit.X @ Y.sum(axis=0)).T, Y @ fit.X.sum(axis=1).T]) * fit.durations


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

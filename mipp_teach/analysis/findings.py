"""What stands out: unusual bins of a node, and layers that resemble each other."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy

from .._numerics import arguments
from .._numerics.bins.binning import Edges
from ..embedding import Embedding

MAD_TO_SD = 1.4826  # for normal data, the standard deviation over the median absolute value


def unusual(fit: Embedding, top: int | None = 10, *, layer: object = None) -> pd.DataFrame:
    """The bins in which a node sent far more or far fewer events than is usual for it.

    A node is expected to send its usual share of whatever the network sent in that bin, so a
    rhythm that all nodes share is not unusual. Nor is its own routine: given a week or more of
    short bins, its usual share is that for the time of day, and given eight weeks, for the day
    of the week too.

    The score is the Poisson deviance residual, ±√(2 [n log(n / μ) − n + μ]), which allows for the
    node's size. If a node's residuals are typically wider than Poisson, they are divided by that
    width. For a steady node, a score is roughly standard normal.

    Parameters
    ----------
    fit : Embedding
    top : int or None
        How many rows to return, largest absolute score first. None returns all M N.
    layer : name, optional
        Count only the events of this layer.

    Returns
    -------
    DataFrame
        With the columns node, bin, start, end, observed, expected, fitted and score. The score
        rests on the observed counts, since a few dimensions can miss what happens at a small
        node. The column `fitted` shows whether the embedding caught it.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    top = None if top is None else arguments.integer("top", top)
    hist = fit.histogram
    counted = np.ones(hist.L, int)
    if layer is not None:
        counted = np.eye(1, hist.L, arguments.position("layer", layer, fit.layers), int)[0]
    observed = (hist.counts @ counted.repeat(hist.N)).reshape(hist.M, hist.N)
    fitted = fit.X @ (counted @ fit.Y.sum(axis=1)) * hist.shares[:, None]

    # Fit node × bin, then again with less weight on outliers, lest they distort what is usual.
    slot = _routine(fit.edges)
    by_slot = sparse.csr_array((np.ones(hist.M), (slot, np.arange(hist.M))))
    weights, level = np.ones(observed.shape), (by_slot @ observed)[slot]
    for _ in range(5):
        rhythm = _ratio((weights * observed).sum(axis=1), (weights * level).sum(axis=1))[:, None]
        level = _ratio(by_slot @ (weights * observed), by_slot @ (weights * rhythm))[slot]
        expected = rhythm * level
        half_deviance = xlogy(observed, _ratio(observed, expected)) - observed + expected
        score = np.sign(observed - expected) * np.sqrt(2 * np.maximum(half_deviance, 0))
        sizes = np.ma.masked_where(expected == 0, np.abs(score))
        score /= np.maximum(1, MAD_TO_SD * np.ma.median(sizes, axis=0).filled(0))
        weights = 3 / np.maximum(3, np.abs(score))

    order = np.argsort(-np.abs(score), axis=None, kind="stable")[:top]
    m, i = np.divmod(order, hist.N)
    keys = {"node": fit.nodes[i], "bin": m, "start": fit.edges[m], "end": fit.edges[m + 1]}
    values = {"observed": observed, "expected": expected, "fitted": fitted, "score": score}
    return pd.DataFrame(keys | {name: array[m, i] for name, array in values.items()})


def layer_similarity(fit: Embedding) -> pd.DataFrame:
    """The cosine between the fitted intensities of each pair of layers: an L × L table.

    It is 1 where one layer is a multiple of the other, and 0 where they share no edge and time.
    The inner product of layers k and l is Σ_ij ∫ λ_kij λ_lij dt = trace(Y_k G Y_lᵀ), with
    G = ∫ XᵀX dt, so the frame plays no part. A layer that the fit does not reach gets NaN.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    X = (fit.X * np.sqrt(fit.histogram.shares)[:, None, None]).reshape(-1, fit.d)
    L = len(fit.layers)
    products = (fit.Y @ (X.T @ X)).reshape(L, -1) @ fit.Y.reshape(L, -1).T
    squares = np.diag(products)
    lengths = np.sqrt(np.where(squares > 1e-16 * squares.max(), squares, np.nan))
    cosines = np.clip(products / np.outer(lengths, lengths), -1, 1)
    return pd.DataFrame(cosines, fit.layers.rename("layer"), fit.layers)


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
    return slot


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, and zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)

"""Two measures of how far events are from Poisson. Each is 1 if they are, whatever the rates."""

import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics.bins import binning
from .._numerics.storage import Counts
from ..embedding import Embedding
from ..events import Events
from ..histograms import Histogram
from .thinning import squared, squared_residuals

MOST_EVENTS = 1_000_000  # burstiness is measured on a sample of edges that has about this many


def dispersion(fit: Embedding) -> np.ndarray:
    """Variance over mean, and its standard error: for each layer, then for their sum. (L + 1, 2).

    It uses the change in each count from one bin to the next, so an edge that the fit always
    misses by the same amount adds nothing. The part of the change that a move of X can explain,
    its projection on the columns of Y, is taken out. What is left is compared with its
    expectation for Poisson counts, which allows for the noise that the projection took.
    """
    hist = fit.histogram
    M, N, L = hist.M, hist.N, hist.L
    if M == 1:
        return np.full((L + 1, 2), np.nan)
    # A difference of intensities, scaled so that for equal bins it is (n' − n) / √2.
    now, then = hist.shares[1:], hist.shares[:-1]
    diagonals = [(weight / np.hypot(now, then)).repeat(N) for weight in (-now, then)]
    difference = sparse.diags_array(diagonals, offsets=[0, N], shape=((M - 1) * N, M * N)).tocsr()
    summed = hist.counts @ sparse.vstack([sparse.eye_array(N)] * L, format="csr")
    parts = (hist.counts, fit.Y), (summed, fit.Y.sum(axis=0, keepdims=True))
    return np.vstack([_by_layer(counts, Y, difference) for counts, Y in parts])


def _by_layer(counts: Counts, Y: np.ndarray, difference: sparse.csr_array) -> np.ndarray:
    """With H = Q Qᵀ and variances v, residual j has variance v_j (1 − 2 H_jj) + Σ_k H_jk² v_k."""
    Q = np.linalg.qr(Y.reshape(-1, Y.shape[-1]))[0]
    uses = (difference * difference).sum(axis=0)  # how much each row counts towards the variance
    changes, v = difference @ counts, uses @ counts
    columns = [
        squared_residuals(changes.T, Q, changes @ Q),
        v + np.sum((Q @ (Q.T @ (Q * v[:, None])) - 2 * v[:, None] * Q) * Q, axis=1),
        uses**2 @ squared(counts),
        v,
    ]
    found, expected, squares, variance = np.reshape(columns, (4, len(Y), -1)).sum(axis=2)
    expected[(variance == 0) | (expected <= 1e-6 * variance)] = np.nan  # no events, or no freedom
    return np.column_stack([found / expected, np.sqrt(3 * squares) / expected])


def burstiness(events: Events, hist: Histogram) -> np.ndarray:
    """The local variation of gaps, and its standard error: for each layer, then all. (L + 1, 2).

    For successive gaps g and h on one edge of one layer, it is the mean of 3 (g − h)² / (g + h)².
    At a steady Poisson rate g / (g + h) is uniform, which gives 1. Clockwork gives 0, and tight
    bursts nearly 3. A rate that changes much from one gap to the next also raises it.
    """
    rng = np.random.default_rng(0)
    edge = (events.layer.astype(np.int64) * hist.N + events.target) * hist.N + events.source
    ticket = pd.util.hash_array(edge) / 2.0**64  # uniform, and the same for all events of an edge
    kept = np.flatnonzero(ticket <= max(MOST_EVENTS / len(events), ticket.min()))
    kept = kept[binning.bin_of(events.time[kept], hist.edges) >= 0]
    kept = kept if events.weight is None else kept.repeat(events.weight[kept])
    time = np.asarray((events.time[kept] - hist.edges[0]) / (hist.edges[-1] - hist.edges[0]))
    # Rounded stamps would make ties look like bursts, so spread each over the time it stands for.
    steps = np.diff(np.unique(time))
    if len(steps):
        time = time + np.quantile(steps, 0.1, method="lower") * rng.random(len(time))
    order = np.lexsort((time, edge[kept]))
    edge, gaps = edge[kept][order], np.diff(time[order])
    usable = (edge[2:] == edge[:-2]) & (gaps[1:] + gaps[:-1] > 0)
    g, h, layer = gaps[1:][usable], gaps[:-1][usable], edge[2:][usable] // hist.N**2
    sums = np.bincount(layer, 3 * ((g - h) / (g + h)) ** 2, hist.L)
    counts = np.bincount(layer, minlength=hist.L).astype(float)
    sums, counts = np.r_[sums, sums.sum()], np.r_[counts, counts.sum()]
    counts[counts == 0] = np.nan
    return np.column_stack([sums / counts, np.sqrt(1.1 / counts)])  # 0.8, and a bit for overlap

"""Two measures of how far events are from Poisson. Each is 1 if they are, whatever the rates."""

import numpy as np
import pandas as pd
from scipy import sparse

from . import binning
from .embedding import Embedding
from .events import Events
from .histograms import Histogram
from .storage import Counts
from .thinning import squared_residuals

MOST_EVENTS = 1_000_000  # burstiness is measured on a sample of edges that has about this many


def dispersion(fit: Embedding) -> np.ndarray:
    """Variance over mean, and its standard error: for each layer, then for their sum. (L + 1, 2).

    It uses the change in each count from one bin to the next, so an edge that the fit always
    misses by the same amount adds nothing. The part of the change that a move of X can explain,
    its projection on the columns of that Y, is taken out. What is left is compared with its
    expectation for Poisson counts, which allows for the noise that the projection took.
    """
    hist = fit.histogram
    M, N, L = hist.M, hist.N, hist.L
    if M == 1:
        return np.full((L + 1, 2), np.nan)
    # A difference of intensities, scaled so that for equal bins it is (n' − n) / √2.
    now, then = hist.shares[1:], hist.shares[:-1]
    weights = [-now / np.hypot(now, then), then / np.hypot(now, then)]
    diagonals = [weight.repeat(N) for weight in weights]
    difference = sparse.diags_array(diagonals, offsets=[0, N], shape=((M - 1) * N, M * N)).tocsr()
    uses = (difference * difference).sum(axis=0)  # how much each row counts towards the variance

    def ratio(counts: Counts, Y: np.ndarray) -> tuple[float, float]:
        Q, changes, variance = np.linalg.qr(Y)[0], difference @ counts, uses @ counts
        expected = variance @ (1 - np.sum(Q**2, axis=1))
        if expected <= 1e-6 * variance.sum():  # no events, or no freedom left
            return np.nan, np.nan
        error = np.sqrt(3 * np.sum(uses**2 @ counts.astype(float) ** 2))
        return squared_residuals(changes, changes @ Q, Q).sum() / expected, error / expected

    layers = [hist.counts[:, l * N : (l + 1) * N] for l in range(L)]
    summed = hist.counts @ sparse.vstack([sparse.eye_array(N)] * L, format="csr")
    return np.array([*map(ratio, layers, fit.Y), ratio(summed, fit.Y.sum(axis=0))])


def burstiness(events: Events, hist: Histogram) -> np.ndarray:
    """The local variation of gaps, and its standard error: for each layer, then all. (L + 1, 2).

    For successive gaps g and h on one edge of one layer, it is the mean of 3 (g − h)² / (g + h)².
    At a steady Poisson rate g / (g + h) is uniform, which gives 1. Clockwork gives 0, and tight
    bursts nearly 3. A rate that changes much from one gap to the next also raises it.
    """
    rng = np.random.default_rng(0)
    edge = (events.layer.astype(np.int64) * hist.N + events.target) * hist.N + events.source
    share = min(1, MOST_EVENTS / len(events))
    kept = np.flatnonzero(pd.util.hash_array(edge) / 2.0**64 <= share)
    kept = kept[binning.bin_of(events.time[kept], hist.edges) >= 0]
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

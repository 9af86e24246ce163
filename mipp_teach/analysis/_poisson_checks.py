"""Two measures of how far events are from Poisson. Each is 1 if they are, whatever the rates."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from .._numerics.bins import binning
from .._numerics.corrections.dispersion import index_of_dispersion
from ..embedding import Embedding
from ..events import Events
from ..histograms import Histogram

MOST_EVENTS = 1_000_000  # burstiness is measured on a sample of edges that has about this many
MOST_CELLS = 500_000  # and dispersion on a sample of rows, which gives it to about 0.3%


def dispersion(fit: Embedding) -> np.ndarray:
    """Variance over mean, and its standard error: for each layer, then for their sum. (L + 1, 2).

    It is measured from one bin to the next, once the fit's own movement is taken out.
    """
    hist = fit.histogram
    summed = hist.counts @ sparse.vstack([sparse.eye_array(hist.N)] * hist.L, format="csr")
    parts = (hist.counts, fit.Y), (summed, fit.Y.sum(axis=0, keepdims=True))
    index = partial(index_of_dispersion, lag=1, most_cells=MOST_CELLS)
    return np.vstack([index(counts, hist.shares, Y) for counts, Y in parts])


def burstiness(events: Events, hist: Histogram) -> np.ndarray:
    """The local variation of gaps, and its standard error: for each layer, then all. (L + 1, 2).

    For successive gaps g and h on one edge of one layer, it is the mean of 3 (g − h)² / (g + h)².
    At a steady Poisson rate g / (g + h) is uniform, which gives 1. Clockwork gives 0, and tight
    bursts nearly 3. A rate that changes much from one gap to the next also raises it.

    References
    ----------
    Shinomoto, Shima and Tanji (2003), Differences in spiking patterns among cortical neurons,
    Neural Computation 15.
    """
    rng = np.random.default_rng(0)
    edge = (events.layer.astype(np.int64) * hist.N + events.target) * hist.N + events.source
    ticket = pd.util.hash_array(edge) / 2.0**64  # uniform, and the same for all events of an edge
    kept = np.flatnonzero(ticket <= max(MOST_EVENTS / len(events), ticket.min()))
    kept = kept[binning.bin_of(events.time[kept], hist.edges) >= 0]
    if events.weight is not None:  # one edge alone may stand for more events than memory holds
        weight = events.weight[kept]
        kept = kept.repeat(np.where(weight.cumsum() <= 2 * MOST_EVENTS, weight, 0))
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

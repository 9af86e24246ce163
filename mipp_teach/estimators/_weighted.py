"""Weighted least squares on the unfolded counts: the weights, and the noise of what it finds."""

import numpy as np

from .._numerics import blocks
from .._numerics.corrections.dispersion import index_of_dispersion
from .._numerics.outer import symmetric, triangles
from .._numerics.storage import Counts
from ..histograms import Histogram
from ._denoising.shrinkage import spikes

REGULARISER = 0.1  # of the mean total, added to each, so that the smallest do not take over
SAMPLED_CELLS = 2**17  # enough to measure a dispersion near 1 to about half a per cent
MOSTLY_SIGNAL = 0.5  # a squared cosine with the truth below which a dimension is mostly noise
UNEVEN = 1.03  # noise that scaling cannot quite even out reaches a little further


def weights(totals: np.ndarray) -> np.ndarray:
    """One over each regularised total, which is its Poisson variance."""
    totals = np.maximum(totals, 0)
    return 1 / (totals + REGULARISER * totals.mean() + 1)


def cosines(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, events: float) -> np.ndarray:
    """For singular values of scaled counts, each vector's squared cosine with the true one.

    Entry (i, j) has the variance rows[i] × columns[j] / events. We treat that as an even noise.
    """
    row, column = rows @ rows / rows.sum(), columns @ columns / columns.sum()
    noise = UNEVEN * np.sqrt(row * column / events)
    return spikes(values / noise, rows.sum() / row, columns.sum() / column)[1]


def moments(counts: Counts, H: np.ndarray) -> np.ndarray:
    """Σ h over each row's events, and then the upper triangle of Σ h hᵀ."""
    if counts.size < len(H):  # most columns are empty
        used = np.unique(counts.nonzero()[1])
        counts, H = counts[:, used], H[used]
    return blocks.times(counts, np.hstack([H, triangles(H)]))


def one_event(events: np.ndarray, H: np.ndarray) -> np.ndarray:
    """The mean of h hᵀ, if each row of H has this many `events`. It is never singular."""
    mean = (H.T * events) @ H / max(events.sum(), 1)
    return mean + 1e-9 * (mean.trace() or 1) * np.eye(len(mean))


def poisson_covariance(counts: Counts, H: np.ndarray, pseudo_event: np.ndarray) -> np.ndarray:
    """The covariance of each row of counts @ H, which is Σ h hᵀ over its events: (rows, d, d).

    Each row gains a pseudo-count, from `one_event`, since no event does not mean no doubt.
    """
    d = H.shape[1]
    sums = [blocks.times(counts, H[:, [k]] * H[:, k:]) for k in range(d)]  # H may be very tall
    return symmetric(np.hstack(sums), d) + pseudo_event


def dispersion(hist: Histogram, Y: np.ndarray, weight: np.ndarray) -> float:
    """The variance of a bin's counts over their Poisson variance, and at least 1.

    Bins half a window apart are compared, as they share no burst. Two standard errors are taken
    off, so that Poisson counts nearly always give exactly 1.
    """
    index, error = _index(hist, Y, weight)
    return float(np.fmax(index - 2 * error, 1))


def long_run_dispersion(hist: Histogram, Y: np.ndarray, weight: np.ndarray) -> float:
    """The same for an edge's total over the whole window, which bursts that outlast a bin raise.

    We measure it in quarters of the window and in halves, and take it to grow by the same factor
    once more. That errs on the wide side, as its growth slows once the bins outlast the bursts.
    """
    in_halves, in_quarters = (hist.merged(-(-hist.M // parts)) for parts in (2, 4))
    half, error = _index(in_halves, Y, weight, lag=1)
    quarter, _ = _index(in_quarters, Y, weight, lag=1)
    half -= 2 * error
    return float(np.fmax(half * max(half / max(quarter, 1), 1), 1))


def _index(
    hist: Histogram, Y: np.ndarray, weight: np.ndarray, lag: int | None = None
) -> np.ndarray:
    lag = lag or max(hist.M // 2, 1)
    return index_of_dispersion(
        hist.counts, hist.shares, Y[None], lag=lag, weight=weight, most_cells=SAMPLED_CELLS
    )[0]

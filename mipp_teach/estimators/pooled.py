"""Pooled DUASE: this project's own estimator, for finely binned data.

It is backed by simulation, and not by the paper's theorems.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._numerics import blocks
from .._numerics.edge_totals import edge_totals
from .._numerics.progress import progress_bar
from .._numerics.storage import Counts
from .._numerics.svd import Scaled, truncated_svd
from ..embedding import Embedding, check_dimension
from ..histograms import Histogram
from . import _weighted as weighted
from ._error_bars import PooledErrorBars
from ._trajectories import balanced_frame, change_frame, denoised

COARSE_BINS = 8  # for the first Y: few enough to be full, and enough to see slow movement
WELL_MEASURED = 0.8  # a squared cosine with the truth above which other bins would gain little


def pooled_duase(hist: Histogram, d: int) -> Embedding:
    """Estimate X and Y from fine bins, pooling over time and over nodes. Nothing needs tuning.

    1. Find a first Y by an SVD of merged bins, scaled so that all entries are about equally noisy.
    2. Project each fine bin on that Y, by weighted least squares.
    3. Denoise the trajectories together, keeping what stands above their Poisson noise.
    4. Find Y again, by weighted least squares on the denoised X.

    Give it a hundred bins or more: finer bins cost time, but little accuracy.

    Returns
    -------
    Embedding
        X is (M, N, d) and Y is (L, N, d). As for `duase`, they are U Σ^½ and V Σ^½ of the fitted
        matrix. `cov_X()` includes the bias of smoothing, so its bands hold on average over nodes
        and bins, and less often at a sharp peak. Both covariances raise `NoErrorBars` if a
        dimension does not stand clear of the noise.

    Examples
    --------
    >>> from mipp_teach import models
    >>> fit = pooled_duase(models.smooth_blocks(N=50).sample_histogram(M=120, rng=0), d=2)
    >>> fit.X.shape, fit.cov_X().shape
    ((120, 50, 2), (120, 50, 2, 2))
    """
    d = check_dimension(hist, d)
    with progress_bar("Pooling", 2) as advance:
        coarse = hist.merged(-(-hist.M // COARSE_BINS))
        whole = coarse.merged(coarse.M)
        Y, clear = _first_Y([coarse, whole, hist], d, whole.received.ravel())
        advance()
        return _refine(hist, coarse, whole, Y, clear)


def _first_Y(choices: list[Histogram], d: int, received: np.ndarray) -> tuple[np.ndarray, int]:
    """Step 1. Y with Yᵀ diag(weight) Y = I, and how many dimensions are more signal than noise.

    We take the first binning in which all d are well measured, or else the best. Few events call
    for one bin, and a dimension that shows only in quick movement calls for them all.
    """
    found, weight = [], weighted.weights(received)
    for hist in {hist.M: hist for hist in choices if d <= hist.M * hist.N}.values():
        sent = hist.sent
        row_weight = weighted.weights(np.outer(sent.sum(axis=1) / sent.sum(), sent.sum(axis=0)))
        scaled = Scaled(hist.counts, np.sqrt(row_weight.ravel()), np.sqrt(weight))
        _, values, V = truncated_svd(scaled, d)
        rows, columns = (row_weight * sent).ravel(), weight * received
        cosines = weighted.cosines(values, rows, columns, sent.sum())
        found.append((cosines, V))
        if cosines[-1] > WELL_MEASURED:
            break
    cosines, V = max(found, key=lambda pair: pair[0].sum())
    return V / np.sqrt(weight)[:, None], int(np.sum(cosines > weighted.MOSTLY_SIGNAL))


def _refine(
    hist: Histogram, coarse: Histogram, whole: Histogram, Y: np.ndarray, clear: int
) -> Embedding:
    """Steps 2 to 4, from a first Y. `coarse` and `whole` hold `hist` in a few bins and in one."""
    d, weight = Y.shape[1], weighted.weights(whole.received.ravel())
    H = Y * weight[:, None]  # a row's least-squares position is its intensities times H
    # Events that come in clusters vary more than Poisson ones, and more so in longer bins.
    in_a_bin = weighted.dispersion(hist, Y, weight)
    in_the_long_run = partial(weighted.long_run_dispersion, coarse, Y, weight)

    # A dimension that is lost in the noise would only move with the noise, so it stays put.
    trajectories = partial(denoised, H=H, dispersion=in_a_bin, moving=max(clear, 1))
    X, error = trajectories(hist.counts, whole.counts, hist.shares)
    row_weight = weighted.weights(X.reshape(-1, d) @ Y.sum(axis=0))
    Y, inverse = _regress(hist, X, row_weight)

    to_X, to_Y, values = balanced_frame(X, hist.shares, Y)
    change_frame(X, to_X)
    bars = PooledErrorBars(
        hist,
        error=error,
        to_X=to_X,
        X=X.reshape(-1, d),
        row_weight=row_weight,
        inverse=to_Y.T @ inverse @ to_Y,
        in_a_bin=in_a_bin,
        in_the_long_run=in_the_long_run,
        clear=clear,
    )
    Y = (Y @ to_Y).reshape(hist.L, hist.N, d)
    place = partial(_place, trajectories, to_X)
    return Embedding(X, Y, values, hist, "Pooled DUASE", bars, np.eye(d), pooled_duase, place=place)


def _place(
    trajectories: Callable, to_X: np.ndarray, counts: Counts, durations: np.ndarray
) -> np.ndarray:
    """Steps 2 and 3 for other rows, in bins that last these shares of the fit's window."""
    totals = edge_totals(counts, counts.shape[0] // len(durations))
    return trajectories(counts, totals, durations / durations.sum())[0] @ to_X / durations.sum()


def _regress(hist: Histogram, X: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Step 4. The new Y, and the inverse of the weighted Gram matrix of X."""
    weighed = X * weight.reshape(hist.M, hist.N, 1)
    sums = blocks.transpose_times(hist.counts, weighed.reshape(len(weight), -1))
    inverse = np.linalg.pinv(np.tensordot(hist.shares, weighed.mT @ X, 1), 1e-12, hermitian=True)
    return sums @ inverse, inverse

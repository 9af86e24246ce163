"""Pooled DUASE: this project's own estimator, for finely binned data.

It is backed by simulation, and not by the paper's theorems.
"""

from functools import partial

import numpy as np

from .._numerics import blocks
from .._numerics.progress import progress, progress_bar
from .._numerics.svd import Scaled, product_svd, signs_of_largest, truncated_svd
from .._numerics.threads import Map, borrowed_threads
from ..embedding import Embedding, check_dimension
from ..histograms import Histogram
from . import _weighted as weighted
from ._denoising.sharing import denoise
from ._denoising.shrinkage import spikes
from ._denoising.smoothing import Series
from ._error_bars import PooledErrorBars

COARSE_BINS = 8  # for the first Y: few enough to be full, and enough to see slow movement
# Squared cosines between a singular vector and the truth:
WELL_MEASURED = 0.8  # above this, trying other bins gains little
MOSTLY_SIGNAL = 0.5  # below this, a dimension is more noise than signal
UNEVEN = 1.03  # noise that scaling cannot quite even out reaches a little further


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
        with borrowed_threads() as threaded_map:
            return _refine(hist, coarse, whole, Y, clear, threaded_map)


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
        # An entry's variance is about rows[i] * columns[k] / events. Treat that as an even noise.
        rows, columns = (row_weight * sent).ravel(), weight * received
        row, column = rows @ rows / rows.sum(), columns @ columns / columns.sum()
        noise = UNEVEN * np.sqrt(row * column / sent.sum())
        cosines = spikes(values / noise, rows.sum() / row, columns.sum() / column)[1]
        found.append((cosines, V))
        if cosines[-1] > WELL_MEASURED:
            break
    cosines, V = max(found, key=lambda pair: pair[0].sum())
    return V / np.sqrt(weight)[:, None], int(np.sum(cosines > MOSTLY_SIGNAL))


def _refine(
    hist: Histogram,
    coarse: Histogram,
    whole: Histogram,
    Y: np.ndarray,
    clear: int,
    threaded_map: Map,
) -> Embedding:
    """Steps 2 to 4, from a first Y. `coarse` and `whole` hold `hist` in a few bins and in one."""
    d, received = Y.shape[1], whole.received.ravel()
    weight = weighted.weights(received)
    H = Y * weight[:, None]  # a row's least-squares position is its intensities times H
    mean = blocks.times(whole.counts, H)
    cov_mean = weighted.poisson_covariance(partial(blocks.times, whole.counts), H, received.sum())
    # Events that come in clusters vary more than Poisson ones, and more so in longer bins.
    in_a_bin = weighted.dispersion(hist, Y, weight)
    in_the_long_run = partial(weighted.long_run_dispersion, coarse, Y, weight)

    # A dimension that is lost in the noise would only move with the noise, so it stays put.
    moving = max(clear, 1)
    root = _own_axes(mean[:, :moving], in_a_bin * cov_mean[:, :moving, :moving])
    series = _project(hist, H[:, :moving], mean[:, :moving], root, in_a_bin, threaded_map)
    movement, variance = denoise(series, threaded_map)
    root = root @ np.eye(moving, d)
    X = np.einsum("mai,iab->mib", movement, root.astype(movement.dtype), optimize=True)
    X = np.add(X, mean, order="C").reshape(-1, d)
    row_weight = weighted.weights(X @ Y.sum(axis=0))
    Y, inverse = _regress(hist, X, row_weight)

    to_Y, values = _balanced_frame(X * hist.row_weight[:, None], Y)
    to_X = np.linalg.pinv(to_Y).T
    X, Y = X @ to_X, Y @ to_Y
    bars = PooledErrorBars(
        hist,
        cov_mean=to_X.T @ cov_mean @ to_X,
        variance=variance,
        root=root @ to_X / np.sqrt(in_a_bin),
        X=X,
        row_weight=row_weight,
        inverse=to_Y.T @ inverse @ to_Y,
        in_a_bin=in_a_bin,
        in_the_long_run=in_the_long_run,
        clear=clear,
    )
    X, Y = X.reshape(hist.M, hist.N, d), Y.reshape(hist.L, hist.N, d)
    return Embedding(X, Y, values, hist, "Pooled DUASE", bars, np.eye(d), pooled_duase)


def _project(
    hist: Histogram,
    H: np.ndarray,
    mean: np.ndarray,
    root: np.ndarray,
    dispersion: float,
    threaded_map: Map,
) -> Series:
    """Step 2. Each node's movement about its mean, along the rows of its `root`, and its noise.

    A row's position is a sum of h over its events, so its Poisson covariance is the sum of h hᵀ.
    """
    M, N, d = hist.M, hist.N, H.shape[1]
    values, noise = np.empty((2, M, d, N), np.float32)
    shares, inverse = hist.shares[:, None], np.linalg.inv(root)
    a, b = np.triu_indices(d)
    terms = np.c_[H, dispersion * H[:, a] * H[:, b]]

    def project_nodes(nodes: slice) -> None:
        rows = np.arange(N)[nodes, None] + N * np.arange(M)
        sums = blocks.times(hist.counts[rows.ravel()], terms).reshape(*rows.shape, -1)
        movement = (sums[..., :d] / shares - mean[nodes, None]) @ inverse[nodes]
        variance = sums[..., d:] @ (inverse[nodes, a] * inverse[nodes, b] * (2 - (a == b))[:, None])
        values[..., nodes], noise[..., nodes] = (x.transpose(1, 2, 0) for x in (movement, variance))

    runs = blocks.slices(N, (M * terms.shape[1] + hist.counts.size // N // 4) // 2)
    list(progress(threaded_map(project_nodes, runs), "Projecting", total=len(runs)))
    # The covariance behind `root` counts one event more than these.
    one_event = np.maximum(1 - noise.sum(axis=0, dtype=float), 1e-7).astype(np.float32)
    return Series(values, np.abs(noise, out=noise), one_event, shares[..., None].astype(np.float32))


def _own_axes(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """For each node, a square root R of its covariance Rᵀ R whose first row lies along its mean.

    A node that merely gets busier or quieter then moves on one axis, where that is easier to see.
    """
    squares, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(squares)[:, None] @ axes.mT
    along = np.linalg.solve(root, mean[..., None])
    along[:, 0] += np.copysign(np.linalg.norm(along, axis=1) + 1e-12, along[:, 0])
    return 2 * along @ (along.mT @ root) / (along.mT @ along) - root  # Householder's reflection


def _regress(hist: Histogram, X: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Step 4. The new Y, and the inverse of the weighted Gram matrix of X."""
    weighed = X * weight[:, None]
    sums = blocks.transpose_times(hist.counts, weighed)
    weighed /= hist.row_scale[:, None]
    inverse = np.linalg.pinv(weighed.T @ X, 1e-12, hermitian=True)
    return sums @ inverse, inverse


def _balanced_frame(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that takes Y to V Σ^½, with the signs of `duase`, and the diagonal of Σ."""
    squares, axes = np.linalg.eigh(X.T @ X)
    _, values, V = product_svd((axes * np.sqrt(np.maximum(squares, 0))).T, Y)
    values[values < 1e-7 * values[0]] = 0  # rounding error
    return np.linalg.lstsq(Y, V * signs_of_largest(V) * np.sqrt(values))[0], values

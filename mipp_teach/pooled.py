"""Pooled DUASE: this project's own estimator, for finely binned data.

It is backed by simulation, and not by the paper's theorems.
"""

from dataclasses import dataclass

import numpy as np

from . import weighted
from .embedding import Embedding, check_dimension
from .histograms import Histogram
from .sharing import denoise
from .shrinkage import spikes
from .smoothing import Series
from .solver import product_svd, truncated_svd

COARSE_BINS = 8
ROUNDS = 1


def pooled_duase(hist: Histogram, d: int) -> Embedding:
    """Estimate X and Y from fine bins, pooling over time and over nodes. Nothing needs tuning.

    1. Find a first Y by an SVD of merged bins, scaled so that all entries are about equally noisy.
    2. Project each fine bin on that Y, by weighted least squares.
    3. Denoise the trajectories together, keeping what stands above their Poisson noise.
    4. Find Y again, by weighted least squares on the denoised X.

    Give it a hundred bins or more: finer bins cost time, but next to no accuracy.

    Returns
    -------
    Embedding
        X is (M, N, d) and Y is (L, N, d). As for `duase`, they are U Σ^½ and V Σ^½ of the fitted
        matrix. `cov_X()` includes the bias of smoothing, so its bands hold on average over nodes
        and bins, and less often at a sharp peak.

    Examples
    --------
    >>> from mipp_teach import models
    >>> fit = pooled_duase(models.smooth_blocks(N=50).sample_histogram(M=120, rng=0), d=2)
    >>> fit.X.shape, fit.cov_X().shape
    ((120, 50, 2), (120, 50, 2, 2))
    """
    d = check_dimension(hist, d)
    coarse = hist.merged(-(-hist.M // COARSE_BINS))
    whole = coarse.merged(coarse.M)
    weight = weighted.weights(whole.counts.sum(axis=0))

    Y = _first_Y([coarse, whole, hist], d, weight)
    for _ in range(ROUNDS):
        Y = weighted.orthonormal(Y, weight)
        dispersion = weighted.dispersion(hist, Y, weight)
        mean, series, root = _project(hist, whole, Y * weight[:, None], dispersion)
        movement, variance = denoise(series)
        X = (mean[:, None] + movement.transpose(2, 0, 1) @ root).transpose(1, 0, 2)
        X = X.reshape(hist.M * hist.N, -1)
        influence = _influence(hist, X, Y)
        Y = weighted.transposed_times(hist.counts, influence)

    X_out, values, Y_out = _balanced(X, Y, d)
    frame = np.linalg.lstsq(Y, Y_out)[0]
    bars = PooledErrorBars(
        hist, variance, root @ np.linalg.pinv(frame).T, influence @ frame, dispersion
    )
    X_out, Y_out = X_out.reshape(hist.M, hist.N, d), Y_out.reshape(hist.L, hist.N, d)
    return Embedding(X_out, Y_out, values, hist, "Pooled DUASE", bars, np.eye(d))


def _first_Y(choices: list[Histogram], d: int, weight: np.ndarray) -> np.ndarray:
    """Step 1. Take the first binning in which all d dimensions are clear, or else the clearest.

    Few events call for one bin. A dimension that shows only in quick movement calls for them all.
    """
    found = []
    for hist in {hist.M: hist for hist in choices if d <= hist.M * hist.N}.values():
        sent, received = hist.counts.sum(axis=1).reshape(hist.M, hist.N), hist.counts.sum(axis=0)
        row_weight = weighted.weights(np.outer(sent.sum(axis=1) / sent.sum(), sent.sum(axis=0)))
        _, values, V = truncated_svd(
            hist.counts, d, row_scale=np.sqrt(row_weight.ravel()), column_scale=np.sqrt(weight)
        )
        # An entry's variance is about rows[i] * columns[k] / events. Treat that as an even noise.
        rows, columns = (row_weight * sent).ravel(), weight * received
        row, column = rows @ rows / rows.sum(), columns @ columns / columns.sum()
        noise = np.sqrt(row * column / sent.sum())
        cosines = spikes(values / noise, rows.sum() / row, columns.sum() / column)[1]
        found.append((cosines.sum(), V / np.sqrt(weight)[:, None]))
        if cosines[-1] > 0.9:
            break
    return max(found, key=lambda pair: pair[0])[1]


def _project(
    hist: Histogram, whole: Histogram, H: np.ndarray, dispersion: float
) -> tuple[np.ndarray, Series, np.ndarray]:
    """Step 2. Each row's least-squares position is its intensities times H.

    Return each node's mean (N, d), its movement about the mean in units of its own noise, and
    the square root (N, d, d) of the mean's covariance, which is that unit.
    """
    M, N, d = hist.M, hist.N, H.shape[1]
    sums = weighted.times(hist.counts, np.c_[H, np.sum(H**2, axis=1)]).reshape(M, N, d + 1)
    covariance = weighted.times(whole.counts, weighted.outer_squares(H)).reshape(N, d, d)
    one_event = covariance.sum(axis=0) / whole.total
    squares, axes = np.linalg.eigh(covariance + one_event + 1e-9 * one_event.trace() * np.eye(d))
    root = axes * np.sqrt(dispersion * squares)[:, None] @ axes.mT

    shares, mean = hist.shares[:, None, None], sums[..., :d].sum(axis=0)
    movement = (sums[..., :d] / shares - mean).transpose(1, 0, 2) @ np.linalg.inv(root)
    total = squares.sum(axis=1)
    parts = movement.transpose(1, 2, 0), sums[:, None, :, d] / total, one_event.trace() / total
    return mean, Series(*(part.astype(np.float32, "C") for part in (*parts, shares))), root


def _influence(hist: Histogram, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Step 4. What an event in each row adds to its target's least-squares position: (M N, d)."""
    weighted_X = X * weighted.weights(X @ Y.sum(axis=0))[:, None]
    gram = weighted_X.T @ (X / hist.row_scale[:, None])
    return weighted_X @ np.linalg.pinv(gram, 1e-12, hermitian=True)


def _balanced(X: np.ndarray, Y: np.ndarray, d: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X Yᵀ in the frame and with the signs of `duase`. Dimensions that it lacks are zero."""
    U, values, V = product_svd(X, Y)
    signs = np.sign(V[np.abs(V).argmax(axis=0), np.arange(len(values))])
    widen = np.eye(len(values), d)
    scale = (signs * np.sqrt(values))[:, None] * widen
    return U @ scale, values @ widen, V @ scale


@dataclass(frozen=True, eq=False)
class PooledErrorBars:
    """Posterior covariances for X, and sandwich covariances for Y."""

    hist: Histogram
    variance: np.ndarray  # of the denoised movement, in units of `root`
    root: np.ndarray
    influence: np.ndarray
    dispersion: float

    def cov_X(self) -> np.ndarray:
        N, rank, d = self.root.shape
        pieces = weighted.outer_squares(self.root.reshape(-1, d)).reshape(N, rank, d * d)
        variance = 1 + self.variance.transpose(2, 0, 1)  # the 1 is that of the mean
        return (variance @ pieces).transpose(1, 0, 2).reshape(-1, N, d, d)

    def cov_Y(self) -> np.ndarray:
        counts, G = self.hist.counts, self.influence
        rows = [weighted.transposed_times(counts, G * column[:, None]) for column in G.T]
        covariance = np.stack(rows, axis=1)
        covariance += covariance.sum(axis=0) / self.hist.total  # no event does not mean no doubt
        return self.dispersion * covariance.reshape(self.hist.L, self.hist.N, *covariance.shape[1:])

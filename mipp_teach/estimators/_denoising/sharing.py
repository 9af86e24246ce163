"""Letting the nodes borrow from one another: shapes in time that many of them share."""

from dataclasses import replace

import numpy as np

from ..._numerics.progress import progress
from ..._numerics.svd import sketched_svd
from ..._numerics.threads import Map
from .shrinkage import shrink, spikes
from .smoothing import Posterior, Series, blend, in_steps, smooth

MOST_SHAPES = 48  # what more would describe is left to each curve's own smoothing
SLOW_WAVES = 12  # the cosines in which we look for movement that the smoothing overlooked
BATCH = 2**17  # values smoothed at a time: nodes of like size, with priors of their own


def denoise(series: Series, threaded_map: Map = map) -> Posterior:
    """Each curve takes the shared shapes plus its own one-offs, or else is smoothed alone."""
    common = in_shared_shapes(series)
    mean, variance = np.empty_like(series.values), np.empty_like(series.values)

    def denoise_batch(chosen: np.ndarray) -> None:
        values, noise = series.values.take(chosen, axis=2), series.noise.take(chosen, axis=2)
        batch = Series(values, noise, series.one_event[:, chosen], series.shares)
        best = smooth(batch)
        if common and (shared := common.mean.take(chosen, axis=2)).any():
            doubt = common.variance.take(chosen, axis=2)
            own = in_steps(replace(batch, values=values - shared))
            best = blend(batch, Posterior(shared + own.mean, doubt + own.variance), best)
        mean[..., chosen], variance[..., chosen] = best

    by_size = np.argsort(series.one_event[0], kind="stable")
    count = max(1, min(len(by_size) // 8, series.values.size // BATCH))
    done = threaded_map(denoise_batch, np.array_split(by_size, count))
    list(progress(done, "Denoising", total=count))
    variance += _overlooked(series, mean)
    return Posterior(mean, variance)


def _overlooked(series: Series, mean: np.ndarray) -> np.ndarray:
    """The variance (d, N) of slow movement too faint to estimate, which the error bars must cover.

    It shows as more than noise in what is left over, once all the curves are taken together.
    """
    centres = series.shares.cumsum() - series.shares.ravel() / 2
    waves = np.cos(np.pi * np.outer(np.arange(1, min(len(mean), SLOW_WAVES)), centres)) * 2**0.5
    waves = waves.astype(mean.dtype)
    left = np.tensordot(waves * series.shares.ravel(), series.values - mean, 1)
    noise = np.tensordot(waves**2, series.noise, 1)
    # Half a standard error is taken off, so that pure noise adds little.
    excess = np.sum(left**2 - noise, axis=(0, 2)) - np.sqrt(np.sum(noise**2, axis=(0, 2)) / 2)
    level = series.noise.sum(axis=0)
    return level * (np.maximum(excess, 0) / (level.sum(axis=1) + 1e-9))[:, None]


def in_shared_shapes(series: Series) -> Posterior | None:
    """Find any shapes by an SVD across all curves, and shrink each curve's coefficients."""
    M, d, N = series.values.shape
    shares, noise = series.shares[:, 0], series.noise.reshape(M, -1)
    level = max(noise.sum(), 1e-3)  # d N, less the curves that are too quiet to count
    scale = (
        np.sqrt((noise.sum(axis=1, keepdims=True) + d * series.one_event.mean()) / level) / shares
    )
    curves = (series.values.reshape(M, -1) / scale).T  # each bin now has the same noise
    shapes, values, correction, cosine = _above_noise(curves, level)
    if not len(values):
        return None
    shapes, rough = _smoothed(shapes, cosine)

    unit = (shapes / (scale * shares)) ** 2
    floor = np.outer(np.sum(unit * shapes**2, axis=0), series.one_event)
    errors = np.sqrt(unit.T @ noise + floor)
    scores = (curves @ shapes * correction ** rough.mean(axis=0)).T / errors
    mean, variance = (x.T.reshape(-1, d * N) for x in _shrink_together(scores.reshape(-1, N).T))
    mean, variance = mean * errors, variance * errors**2

    # The error has two parts: that of the coefficients, and that of the shapes themselves.
    wobble = rough * np.maximum(1 - np.sum(shapes**2, axis=1, keepdims=True), 0) / values**2
    variance = (scale * shapes) ** 2 @ variance + (scale**2 * wobble) @ mean**2
    return Posterior((scale * shapes @ mean).reshape(M, d, N), variance.reshape(M, d, N))


def _smoothed(shapes: np.ndarray, cosine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shapes (M, r) are noisy too. Smooth them, and say what share of their noise is left."""
    M = len(shapes)
    even = np.full((M, 1, 1), 1 / M, shapes.dtype)
    error, centre = np.sqrt(np.maximum(1 - cosine, 1e-9)) / M, shapes.mean(axis=0)
    values = ((shapes - centre) / error)[..., None]
    mean, variance = smooth(Series(values, even, np.zeros(1, shapes.dtype), even))
    return np.linalg.qr(centre + mean[..., 0] * error)[0], variance[..., 0] / M


def _shrink_together(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Posterior means and variances for scores (N, p).

    If nodes come in a few kinds, their rows lie near a small subspace. We shrink within it and
    outside it separately, so that a well-measured coordinate informs a poorly measured one.
    """
    N, p = z.shape
    axes, values, correction, _ = _above_noise(z, N)
    if not 0 < len(values) <= min(N, p, MOST_SHAPES) / 2:
        factor, variance = shrink(z, np.arange(p))
        return factor * z, variance
    inside = z @ axes
    outside, free = z - inside @ axes.T, np.maximum(1 - np.sum(axes**2, axis=1), 1e-4)
    factor, variance = shrink(inside * correction, np.arange(len(values)))
    inside *= factor * correction
    factor, left = shrink(outside / np.sqrt(free), np.arange(p))
    wobble = np.sum((inside / values) ** 2, axis=1, keepdims=True)
    return inside @ axes.T + factor * outside, variance @ axes.T**2 + (left + wobble) * free


def _above_noise(matrix: np.ndarray, rows: float) -> list[np.ndarray]:
    """The right singular vectors that stand above the noise of `rows` rows of variance 1.

    Also their singular values, a leverage correction, and each vector's squared cosine with the
    true one. The correction is needed because a row pulls the vectors towards itself, so its
    scores on them are too large.
    """
    columns = matrix.shape[1]
    values, vectors = sketched_svd(matrix, MOST_SHAPES)
    signal, cosine = spikes(values, rows, columns)
    values, signal, cosine = (a[: np.count_nonzero(signal)] for a in (values, signal, cosine))
    found = vectors[:, : len(values)], values, np.sqrt(rows + signal * cosine) / values, cosine
    return [array.astype(matrix.dtype) for array in found]

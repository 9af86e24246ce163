"""Letting the nodes borrow from one another: shapes in time that many of them share."""

from collections.abc import Callable

import numpy as np

from ..._numerics.svd import sketched_svd
from .shrinkage import shrink, spikes
from .smoothing import Posterior, Series, smooth

MOST_SHAPES = 48  # what more would describe is left to each curve's own smoothing
PSEUDO_EVENTS = 30  # added to each bin, since the noise of fewer is far from normal


def shared_movement(batches: list[Series]) -> Callable[[int], Posterior | None]:
    """Find shapes by an SVD across all curves, and shrink each curve's coefficients on them.

    The result gives the part of a batch's movement that lies in those shapes, if it has any.
    """
    if sum(batch.one_event.size for batch in batches) < 2:
        return lambda b: None
    shares, M = batches[0].shares[:, 0], len(batches[0].shares)
    noise = np.sum([batch.noise.sum(axis=(1, 2)) for batch in batches], axis=0)[:, None]
    level = max(noise.sum(), 1e-3)  # the number of curves, less those too quiet to count
    events = sum(np.sum(1 / batch.one_event[0]) for batch in batches)
    scale = np.sqrt(noise / level + PSEUDO_EVENTS / events) / shares  # evens out the bins' noise
    curves = np.hstack([batch.values.reshape(M, -1) for batch in batches])
    curves /= scale
    shapes, values, correction, cosine = _above_noise(curves.T, level)
    if not len(values):
        return lambda b: None
    shapes, rough = _smoothed(shapes, cosine)

    # Each node has a row of scores: for each shape, one on each axis, or zero if it lacks the axis.
    ends = np.cumsum([0] + [batch.values.shape[2] for batch in batches])
    d = max(batch.values.shape[1] for batch in batches)
    scores, errors = np.zeros((2, len(values), d, ends[-1]), np.float32)
    places = [np.s_[:, : len(s.one_event), ends[b] : ends[b + 1]] for b, s in enumerate(batches)]
    to_scores, unit = shapes / scale * correction ** rough.mean(axis=0), shapes / (scale * shares)
    floor = np.sum((unit * shapes) ** 2, axis=0)[:, None, None]
    for batch, place in zip(batches, places, strict=True):
        errors[place] = np.sqrt(np.tensordot(unit.T**2, batch.noise, 1) + floor * batch.one_event)
        scores[place] = np.tensordot(to_scores.T, batch.values, 1) / errors[place]
    together = _shrink_together(scores.reshape(-1, ends[-1]).T)
    mean, variance = (x.T.reshape(scores.shape) * errors**p for p, x in enumerate(together, 1))

    # The error has two parts: that of the coefficients, and that of the shapes themselves.
    wobble = rough * np.maximum(1 - np.sum(shapes**2, axis=1, keepdims=True), 0) / values**2
    to_variance = scale**2 * np.c_[shapes**2, wobble]

    def in_batch(b: int) -> Posterior | None:
        if not (coefficients := mean[places[b]]).any():
            return None
        doubt = np.tensordot(to_variance, np.r_[variance[places[b]], coefficients**2], 1)
        return Posterior(np.tensordot(scale * shapes, coefficients, 1), doubt)

    return in_batch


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

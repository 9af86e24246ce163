"""Smoothing each curve on its own: in cosines, in steps, or in whichever mix suits it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct

from .shrinkage import shrink


@dataclass(frozen=True, eq=False)
class Series:
    """Noisy curves, d for each node, scaled so that a mean over time has variance at most 1.

    Attributes
    ----------
    values : array (M, d, N)
        Centred in time. Their noise is uncorrelated.
    noise : array (M, 1, N)
        The variance of `values * shares`, which adds up over bins as a count does.
    one_event : array (N,)
        What one more event would add to `noise`. It keeps an empty bin from looking certain.
    shares : array (M, 1, 1)
        Each bin's share of the window.
    """

    values: np.ndarray
    noise: np.ndarray
    one_event: np.ndarray
    shares: np.ndarray


class Estimate(NamedTuple):
    """The posterior mean and variance of the curves behind a `Series`: each (M, d, N)."""

    mean: np.ndarray
    variance: np.ndarray


def smooth(series: Series) -> Estimate:
    """Cosines where a curve is wavy, and steps where it jumps or bursts."""
    return blend(series, in_cosines(series), in_steps(series))


def blend(series: Series, first: Estimate, second: Estimate) -> Estimate:
    """For each curve, the mix of two estimates with the least risk, by Stein's unbiased estimate.

    Stein's formula charges an estimate for its covariance with the noise. For a posterior mean,
    that is the posterior variance.
    """
    gap, extra = first.mean - second.mean, first.variance - second.variance
    shares = series.shares.ravel()
    size = np.tensordot(shares, gap**2, 1)
    pull = np.tensordot(shares, gap * (series.values - second.mean) - extra, 1)
    # The best weight is pull / size, with a variance near 1 / size. Draw it to that of all nodes.
    overall = np.clip(pull.sum(axis=1) / (size.sum(axis=1) + 1e-9), 0, 1)[:, None]
    weight = np.clip((pull + 10 * overall) / (size + 10), 0, 1)
    return Estimate(second.mean + weight * gap, second.variance + weight * extra)


def in_cosines(series: Series) -> Estimate:
    """Shrink the cosine coefficients, with a prior for each dimension and band of frequencies."""
    M, d, N = series.values.shape
    variance = np.mean((series.noise + series.one_event / M) / series.shares**2, axis=0)
    coefficients = dct(series.values, axis=0, norm="ortho")
    bands = (np.log1p(np.arange(M)) * (5 if N > 15 else 2.5)).astype(int)
    groups = bands[:, None, None] * d + np.arange(d)[:, None]
    factor, left = shrink(coefficients / np.sqrt(variance), groups)
    mean = idct(factor * coefficients, axis=0, norm="ortho")
    return Estimate(mean, np.broadcast_to(left.mean(axis=0) * variance, mean.shape))


def in_steps(series: Series) -> Estimate:
    """Shrink the difference between the two halves of every window of 2, 4, 8, ... bins.

    This is the Haar wavelet transform, averaged over all shifts. Windows that overhang an end are
    cut short, so M may be any number and the bins may be unequal.
    """
    M, d, _ = series.values.shape
    sums, noise, length = series.values * series.shares, series.noise, series.shares
    levels = []
    for half in 2 ** np.arange(M.bit_length() - 1):
        means, early, late = sums / length, length[:-half], length[half:]
        variance = (noise[:-half] + noise[half:] + series.one_event) / (early * late)
        step = _shrunk(means[:-half] - means[half:], variance, half)
        levels.append((half, late / (early + late), step))
        sums, noise, length = (_doubled(array, half) for array in (sums, noise, length))

    # The longest windows are compared with the whole. Then each window passes its estimate down.
    variance = (noise + series.one_event) * np.maximum(1 - length, 1e-4) / length**2
    mean, variance = _shrunk(sums / length, variance, M)
    for half, part, step in reversed(levels):
        mean, variance = mean[:-half] + mean[half:], variance[:-half] + variance[half:]
        mean[:-half] += part * step.mean
        mean[half:] -= (1 - part) * step.mean
        variance[:-half] += part**2 * step.variance
        variance[half:] += (1 - part) ** 2 * step.variance
        mean /= 2
        variance /= 2
    return Estimate(mean, variance)


def _shrunk(steps: np.ndarray, variance: np.ndarray, overlap: int) -> Estimate:
    """A step is likelier to be real if the node also moves then in its other dimensions."""
    _, d, N = steps.shape
    z = steps / np.sqrt(variance)
    groups = 3 * np.arange(d)[:, None]
    if d > 1 and N > 1:
        squares = z**2
        others = (squares.sum(axis=1, keepdims=True) - squares - (d - 1)) / (2 * (d - 1)) ** 0.5
        groups = groups + (others > 1.5) + (others > 5)
    factor, left = shrink(z, groups, overlap)
    return Estimate(factor * steps, left * variance)


def _doubled(totals: np.ndarray, half: int) -> np.ndarray:
    """From totals over all windows of `half` bins to totals over all windows of twice that."""
    doubled = np.zeros((len(totals) + half, *totals.shape[1:]), totals.dtype)
    doubled[:-half] = totals
    doubled[half:] += totals
    return doubled

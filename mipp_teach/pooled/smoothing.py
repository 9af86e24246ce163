"""Smoothing each curve on its own: in cosines, in steps, or in whichever mix suits it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.fft import dct, idct

from .shrinkage import shrink

SHIFTS = 4  # of the grid of windows. More cost more, and gain next to nothing
CONTEXTS = 9  # the sorts of step that `_context` tells apart


@dataclass(frozen=True, eq=False)
class Series:
    """Noisy curves, d for each node, scaled so that a mean over time has variance at most 1.

    Attributes
    ----------
    values : array (M, d, N)
        Centred in time. Their noise is uncorrelated.
    noise : array (M, d, N)
        The variance of `values * shares`, which adds up over bins as a count does.
    one_event : array (d, N)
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
    in_bins = (series.noise + series.one_event / M) / series.shares**2
    # A cosine weighs bin m by 1 + cos(2 × its angle there), which matters if the noise is uneven.
    profile = in_bins.mean(axis=(1, 2))
    doubled = np.fft.fft(profile / profile.sum()) * np.exp(-1j * np.pi * np.arange(M) / M)
    uneven = np.maximum(1 + doubled.real, 0.1).astype(np.float32)
    variance = uneven[:, None, None] * in_bins.mean(axis=0)
    coefficients = dct(series.values, axis=0, norm="ortho")
    bands = (np.log1p(np.arange(M)) * (5 if N > 15 else 2.5)).astype(int)
    groups = bands[:, None, None] * d + np.arange(d)[:, None]
    factor, left = shrink(coefficients / np.sqrt(variance), groups)
    mean = idct(factor * coefficients, axis=0, norm="ortho")
    return Estimate(mean, np.broadcast_to(np.mean(left * variance, axis=0), mean.shape))


def in_steps(series: Series) -> Estimate:
    """Shrink the difference between the two halves of windows of 2, 4, 8, ... bins.

    This is the Haar wavelet transform, averaged over a few shifts. Windows that overhang an end
    are cut short, so M may be any number and the bins may be unequal.
    """
    M, d, N = series.values.shape
    cuts, level, weight = _windows(M)
    lengths = np.diff(np.r_[0, series.shares.cumsum(dtype=float)][cuts], axis=0)
    early, late = lengths.astype(np.float32)[..., None, None]

    noise = np.maximum(_gather(cuts, 1, 1, series.noise), 0) + series.one_event
    variance = noise / (early * late)
    steps = _gather(cuts, 1 / early, -1 / late, series.values * series.shares)
    z = steps / np.sqrt(variance)

    groups = CONTEXTS * (d * level[:, None, None] + np.arange(d)[:, None]).astype(np.int32)
    if N > 1:
        groups = groups + _context(z, noise, early + late, series)
    worth = np.bincount(level, weight) / np.maximum(np.bincount(level), 1)  # windows overlap
    factor, left = shrink(z, groups, worth=worth.repeat(CONTEXTS * d))

    up = (late / (early + late)).ravel()  # how much of a step the early half takes
    down = up - 1
    return Estimate(
        _scatter(cuts, weight * up, weight * down, factor * steps, M),
        _scatter(cuts, weight * up**2, weight * down**2, left * variance, M),
    )


def _context(z: np.ndarray, noise: np.ndarray, length: np.ndarray, series: Series) -> np.ndarray:
    """Sort the steps by two signs that they are real, so that each sort has its own prior.

    Is the node busier than usual in this window, and does it move in its other dimensions?
    """
    noise, one_event = noise[:, :1], series.one_event[:1]  # the first axis is its activity
    usual = series.noise[:, :1].sum(axis=0) * length + one_event
    busy = (noise > usual).astype(np.int8) + (noise > usual + 2 * np.sqrt(usual * one_event))
    others, count = z**2, z.shape[1] - 1
    np.subtract(others.sum(axis=1, keepdims=True), others, out=others)
    some, much = (count + errors * (2 * count) ** 0.5 for errors in (1.5, 5))
    return 3 * busy + (others > some) + (others > much)


def _gather(cuts: np.ndarray, first: Any, second: Any, bins: np.ndarray) -> np.ndarray:
    """For each window, `first` × the sum of its early bins + `second` × that of its late ones."""
    totals = np.zeros((len(bins) + 1, bins[0].size), np.float32)
    np.cumsum(bins.reshape(len(bins), -1), axis=0, out=totals[1:])
    return (_differences(cuts, first, second, len(bins)) @ totals).reshape(-1, *bins.shape[1:])


def _scatter(cuts: np.ndarray, first: Any, second: Any, values: np.ndarray, M: int) -> np.ndarray:
    """The transpose of `_gather`: each window adds its value to the bins in its two halves."""
    _, d, N = values.shape
    changes = _differences(cuts, -first, -second, M).T @ values.reshape(-1, d * N)
    return np.cumsum(changes[:M], axis=0).reshape(M, d, N)


def _differences(cuts: np.ndarray, first: Any, second: Any, M: int) -> sparse.csr_array:
    """A sum over bins is a difference of running totals, so a window needs only three of those."""
    entries = np.empty(cuts.T.shape, np.float32)
    entries[:, 0], entries[:, 1], entries[:, 2] = map(np.ravel, (-first, first - second, second))
    starts = 3 * np.arange(len(entries) + 1)
    return sparse.csr_array((entries.ravel(), cuts.T.ravel(), starts), (len(entries), M + 1))


@lru_cache(maxsize=2)
def _windows(M: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each window's start, middle and end (3, W), its level, and the share of shifts that use it.

    Under one shift, each inner edge is the middle of one window, whose halves are as long as the
    largest power of two that divides the shifted edge.
    """
    shift = np.arange(SHIFTS) + SHIFTS * np.random.default_rng(0).integers(2**30, size=SHIFTS)
    middle = np.arange(1, M)
    shifted = middle + shift[:, None]
    level = np.minimum(np.log2(shifted & -shifted).astype(int), (M - 1).bit_length())
    windows, uses = np.unique(level * M + middle, return_counts=True)
    level, middle = np.divmod(windows, M)
    cuts = np.clip(middle + np.outer([-1, 0, 1], 2**level), 0, M)
    return cuts, level, uses / SHIFTS

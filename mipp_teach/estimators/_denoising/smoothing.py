"""Smoothing each curve on its own: in cosines, in steps, or in whichever mix suits it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct

from .shrinkage import shrink
from .windows import Windows, apply, haar, running_totals

SHORT_LEVELS = 2  # windows of 2 and 4 bins: two thirds of them all
CONTEXTS = 9  # the sorts of step that `_busy` and `_moves_otherwise` tell apart
FEWEST_TO_SKIP = 32  # bins: with fewer, skipping the short windows saves no time
PRIOR_STRENGTH = 10  # how firmly one curve's mix of two estimates is drawn to that of all curves
BANDS, FEW_NODES = 5, 15  # bands for each e-fold of frequency; half as many with so few nodes
LEAST_NOISE = 0.1  # of a cosine's coefficient, as a share of the mean noise
SLOW_WAVES = 12  # the cosines in which we look for movement that the smoothing overlooked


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


class Posterior(NamedTuple):
    """The posterior mean and variance of the curves behind a `Series`: each (M, d, N)."""

    mean: np.ndarray
    variance: np.ndarray


def smooth(series: Series, shared: Posterior | None = None) -> Posterior:
    """Cosines where a curve is wavy, and steps where it jumps or bursts.

    Given shapes that are `shared` with other curves, it may also take those, plus its own one-offs.
    """
    alone = blend(series, in_cosines(series), in_steps(series))
    if shared is None:
        return alone
    mean, variance = in_steps(replace(series, values=series.values - shared.mean))
    mean += shared.mean
    variance += shared.variance
    return blend(series, Posterior(mean, variance), alone)


def overlooked(series: Series, mean: np.ndarray) -> np.ndarray:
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
    level = 1 - series.one_event
    return level * (np.maximum(excess, 0) / (level.sum(axis=1) + 1e-9))[:, None]


def blend(series: Series, first: Posterior, second: Posterior) -> Posterior:
    """For each curve, the mix of two estimates with the least risk, by Stein's unbiased estimate.

    Stein's formula charges an estimate for its covariance with the noise. For a posterior mean,
    that is the posterior variance.

    References
    ----------
    Stein (1981), Estimation of the mean of a multivariate normal distribution, Annals of
    Statistics 9.
    """
    gap, extra = first.mean - second.mean, first.variance - second.variance
    shares = series.shares.ravel()
    size = np.tensordot(shares, gap**2, 1)
    pull = np.tensordot(shares, gap * (series.values - second.mean) - extra, 1)
    # The best weight is pull / size, with a variance near 1 / size. Draw it to that of all nodes.
    overall = np.clip(pull.sum(axis=1) / (size.sum(axis=1) + 1e-9), 0, 1)[:, None]
    weight = np.clip((pull + PRIOR_STRENGTH * overall) / (size + PRIOR_STRENGTH), 0, 1)
    return Posterior(second.mean + weight * gap, second.variance + weight * extra)


def in_cosines(series: Series) -> Posterior:
    """Shrink the cosine coefficients, with a prior for each dimension and band of frequencies."""
    M, d, N = series.values.shape
    in_bins = (series.noise + series.one_event / M) / series.shares**2
    # A cosine weighs bin m by 1 + cos(2 × its angle there), which matters if the noise is uneven.
    profile = in_bins.mean(axis=(1, 2))
    doubled = np.fft.fft(profile / profile.sum()) * np.exp(-1j * np.pi * np.arange(M) / M)
    uneven = np.maximum(1 + doubled.real, LEAST_NOISE).astype(np.float32)
    variance = uneven[:, None, None] * in_bins.mean(axis=0)
    coefficients = dct(series.values, axis=0, norm="ortho")
    bands = (np.log1p(np.arange(M)) * (BANDS if N > FEW_NODES else BANDS / 2)).astype(int)
    groups = bands[:, None, None] * d + np.arange(d)[:, None]
    factor, left = shrink(coefficients / np.sqrt(variance), groups)
    mean = idct(factor * coefficients, axis=0, norm="ortho")
    return Posterior(mean, np.broadcast_to(np.mean(left * variance, axis=0), mean.shape))


def in_steps(series: Series) -> Posterior:
    """Shrink the difference between the two halves of windows of 2, 4, 8, ... bins.

    This is the Haar wavelet transform, averaged over a few shifts. Windows that overhang an end
    are cut short, so M may be any number and the bins may be unequal.

    References
    ----------
    Coifman and Donoho (1995), Translation-invariant de-noising, in Wavelets and Statistics.
    """
    M, d, N = series.values.shape
    sums, noise = running_totals(series.values * series.shares), running_totals(series.noise)
    # Short windows are most of the work, and in most of many dimensions they hold only noise. So
    # past the first axis we look at them only where the next longer windows found something.
    short = SHORT_LEVELS if M >= FEWEST_TO_SKIP and min(d, N) > 2 else 0
    changes, found = _shrunk_steps(haar(series.shares, short), sums, noise, series.one_event)
    if short:
        dims = np.union1d(0, np.flatnonzero(found))
        curves = sums.take(dims, axis=1), noise.take(dims, axis=1), series.one_event[dims]
        more, _ = _shrunk_steps(haar(series.shares, 0, short), *curves)
        for change, extra in zip(changes, more, strict=True):
            change[:, dims] += extra
    return Posterior(*(running_totals(change)[1:-1] for change in changes))


def _shrunk_steps(
    windows: Windows, sums: np.ndarray, noise: np.ndarray, one_event: np.ndarray
) -> tuple[Posterior, np.ndarray]:
    """How these windows change the estimate at each edge, from running totals of a `Series`.

    Also, for each dimension, whether the shortest of them may hold a real step.
    """
    (_, d, N), level, early, late = sums.shape, windows.level, windows.early, windows.late
    variance = np.maximum(apply(windows.total, noise), 0) + one_event
    busy = _busy(variance[:, :1], noise[-1, :1] * (early + late), one_event[:1])
    variance /= early * late
    steps = apply(windows.step, sums)
    z = steps / np.sqrt(variance)

    groups = CONTEXTS * (d * level[:, None, None] + np.arange(d)[:, None]).astype(np.int32)
    if N > 1:  # two signs that a step is real. Each sort of step has its own prior
        groups = groups + (3 * busy + _moves_otherwise(z))
    factor, left = shrink(z, groups, worth=windows.worth.repeat(CONTEXTS * d))
    steps *= factor
    left *= variance
    changes = Posterior(apply(windows.to_mean, steps), apply(windows.to_variance, left))
    return changes, factor[level == level.min(initial=len(sums))].any(axis=0).any(axis=1)


def _busy(noise: np.ndarray, usual: np.ndarray, one_event: np.ndarray) -> np.ndarray:
    """0, 1 or 2: how much busier than usual a node is, by the noise on its first axis."""
    usual = usual + one_event
    return (noise > usual).astype(np.int8) + (noise > usual + 2 * np.sqrt(usual * one_event))


def _moves_otherwise(z: np.ndarray) -> np.ndarray:
    """0, 1 or 2: how clearly the node also steps in its other dimensions."""
    others, count = z**2, z.shape[1] - 1
    np.subtract(np.einsum("wki->wi", others)[:, None], others, out=others)
    some, much = (count + errors * (2 * count) ** 0.5 for errors in (1.5, 5))  # of a χ²
    return (others > some).astype(np.int8) + (others > much)

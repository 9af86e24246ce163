"""What is usual for a node: its own level, times the network's rhythm, with outliers left out."""

import numpy as np
from scipy.special import xlogy

from ..._numerics.blocks import slices
from ..._numerics.grouping import adder, ratio

MAD_TO_SD = 1.4826  # for normal data, the standard deviation over the median absolute value
TYPICAL_BINS = 4  # a node's spread is pulled towards the typical one, as if by this many bins
BUSY = 10  # events a bin, past which a node's size earns it no larger vote on the rhythm
OUTLIER = 4.685  # Tukey's biweight ignores a score past this, and is then 95% efficient


def usual(observed: np.ndarray, shares: np.ndarray, slot: np.ndarray) -> tuple[np.ndarray, ...]:
    """Level × rhythm for counts (nodes, M), and the rhythm (M,).

    A node has a level for each `slot`. Medians give a start that no single bin or node can move.
    Means that leave out the outliers then refine it, since the median of small counts is coarse.
    """
    in_slot = adder(slot, slot.max() + 1).T
    expected, rhythm = _by_medians(observed, shares, slot)
    size = observed.mean(axis=1, keepdims=True)
    say = 1 / (size + max(BUSY, np.quantile(size, 0.75, method="lower")))  # a hub counts as one
    for _ in range(3):
        weights = _biweights(observed, expected)
        rhythm = np.where(rhythm > 0, rhythm, shares * observed.any(axis=0))
        level = ratio((weights * observed) @ in_slot, (weights * rhythm) @ in_slot)[:, slot]
        weights *= say
        rhythm = ratio((weights * observed).sum(axis=0), (weights * level).sum(axis=0))
        expected = level * rhythm
    return expected, rhythm


def _by_medians(
    observed: np.ndarray, shares: np.ndarray, slot: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The start of `usual`."""
    rates = observed / shares
    medians = np.column_stack([_low_median(rates[:, slot == k]) for k in range(slot.max() + 1)])
    level = medians[:, slot]
    rhythm = shares * _weighted_median(ratio(rates, level), np.minimum(level * shares, BUSY))
    return level * np.where(rhythm > 0, rhythm, shares), rhythm


def _biweights(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Tukey's weights, after Anscombe's transform, which gives counts unit variance."""
    residuals = 2 * (np.sqrt(observed + 3 / 8) - np.sqrt(expected + 3 / 8))
    residuals /= OUTLIER * spread(residuals, expected)
    return np.maximum(1 - residuals**2, 0) ** 2 + 1e-9  # never all zero


def deviance_residual(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """±√(2 [n log(n / μ) − n + μ]): near standard normal for a Poisson count n of mean μ."""
    half = xlogy(observed, ratio(observed, expected)) - observed + expected
    return np.sign(observed - expected) * np.sqrt(2 * np.maximum(half, 0))


def spread(residuals: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """How much wider than Poisson each node's residuals are, (nodes, 1), and at least 1.

    A lasting change widens the residuals but not the steps between them, and a spike widens two
    steps but one residual. So we take the narrower of the two.
    """
    seen, own = expected > 0, np.empty(len(expected))
    for rows in slices(*residuals.shape):
        steps = np.diff(residuals[rows], append=residuals[rows, :1]) / np.sqrt(2)
        own[rows] = np.minimum(*(_low_median(abs(r), seen[rows]) for r in (residuals[rows], steps)))
    variance = np.maximum(1, MAD_TO_SD * own) ** 2
    bins, typical = seen.sum(axis=1), np.median(variance)
    variance = (bins * variance + TYPICAL_BINS * typical) / (bins + TYPICAL_BINS)
    return np.sqrt(variance)[:, None]


def _low_median(values: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
    """Each row's median among the values counted. Of two middle values it takes the lower."""
    counted = np.ones(values.shape, bool) if counted is None else counted
    ordered = np.sort(np.where(counted, values, np.inf), axis=1)
    middle = ordered[np.arange(len(values)), (counted.sum(axis=1) - 1) // 2]
    return np.where(counted.any(axis=1), middle, 0)


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each column's weighted median. Columns with no weight get 0."""
    order = values.argsort(axis=0)
    so_far = np.take_along_axis(weights, order, axis=0).cumsum(axis=0)
    columns = np.arange(values.shape[1])
    middle = order[(so_far < so_far[-1] / 2).sum(axis=0), columns]
    return values[middle, columns] * (so_far[-1] > 0)

"""Is there a run of blocks in which many nodes differ from the other blocks, all at once?"""

import numpy as np
from scipy import linalg

from ..._numerics.grouping import ratio
from .permutation import off_diagonal

FEWEST_BLOCKS = 6  # with fewer, no order of the blocks is rare enough to pass `LEVEL`
SHIFTS = 9  # their mean is then steady to a few per cent
MARGIN = 1.25  # shifting parts an event's two ends, so the copies are a little less noisy
SHUFFLES, LEVEL = 199, 0.05
# Steady logs are not quite stationary: weekdays have more bursts. In simulations that left an
# excess of up to a quarter of the stationary gain, so a third is put down to it.
SLACK = 1 / 3
ROUNDING = 1e-6
REACH = 1 / 4  # of the window: blocks further apart than this share no burst


def agreement(series: np.ndarray) -> np.ndarray:
    """The inner products between blocks. A block's own noise is left out, if there are enough."""
    products = (series.T @ series).astype(float)
    return off_diagonal(products) if len(products) >= FEWEST_BLOCKS else products


def cuts(series: np.ndarray, owner: np.ndarray, rng: np.random.Generator) -> dict[int, float]:
    """The ends of the run that differs most, each with its excess over chance, or nothing.

    Long bursts make any run differ from the rest, but by an amount that depends only on its
    length. What counts is the excess over that. It is compared with the largest excess
    in copies where each node's series are shifted in time by an amount of their own.
    """
    found, B = agreement(series), series.shape[1]
    stationary = _stationary(found)
    excess, run = _best_run(found - stationary)
    rotations = np.lib.stride_tricks.sliding_window_view(np.tile(series, 2), B, axis=1)
    noise = []
    for _ in range(SHIFTS):
        shifts = rng.integers(B, size=owner.max() + 1)[owner]
        shifted = agreement(rotations[np.arange(len(series)), shifts])
        noise.append(_best_run(shifted - _stationary(shifted))[0])
    chance = MARGIN * np.mean(noise) + SLACK * _best_run(stationary)[0] + ROUNDING
    if excess <= chance or not _beats_shuffles(found, rng):
        return {}
    return {cut: excess / chance for cut in run if 0 < cut < B}


def _beats_shuffles(found: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether the order of the blocks matters. It does not if nodes only share day-to-day noise."""
    gain, beaten = _best_run(found)[0] * (1 - ROUNDING), 0
    for _ in range(SHUFFLES):
        order = rng.permutation(len(found))
        beaten += _best_run(found[order][:, order])[0] >= gain
    return 1 + beaten <= LEVEL * (1 + SHUFFLES)


def _stationary(found: np.ndarray) -> np.ndarray:
    """The least-squares fit by a function of the lag, up to `REACH`, centred by `off_diagonal`."""
    B = len(found)
    lags, block = np.arange(1, 1 + max(2, round(REACH * B))), np.arange(B)[:, None]
    in_row = 1.0 * (block >= lags) + (block + lags < B)  # each row's entries at each lag
    entries = in_row.sum(axis=0)
    centring = (2 * in_row.T @ in_row - np.outer(entries, entries) / (B - 1)) / (B - 2)
    by_lag = np.linalg.solve(
        np.diag(entries) - centring, [2 * np.trace(found, lag) for lag in lags]
    )
    return off_diagonal(linalg.toeplitz(np.pad(by_lag, (1, B - 1 - len(lags)))))


def _best_run(products: np.ndarray) -> tuple[float, tuple[int, int]]:
    """The largest sum of squares between a run of blocks and the rest, and that run's ends."""
    B = len(products)
    sums = np.pad(products.cumsum(axis=0).cumsum(axis=1), (1, 0))
    within = np.diag(sums) + np.diag(sums)[:, None] - 2 * sums
    end = np.arange(B + 1)
    length = end - end[:, None]
    gains = ratio(within * B, length * (B - length) * (length >= 2))
    gains[[1, B - 1]] = gains[:, [1, B - 1]] = 0  # no stretch may be a single block
    first, last = np.unravel_index(gains.argmax(), gains.shape)
    return gains[first, last], (int(first), int(last))

"""Blocks of consecutive bins, which are the units that a test shuffles, and the log's rhythm."""

from dataclasses import dataclass
from math import ceil, gcd

import numpy as np
from scipy import fft

from ..._numerics.grouping import ratio

FEWEST_CYCLES = 3  # with two, a rhythm cannot be told from a change that was undone
THIN = 1 / 3  # of a busy block (the upper quartile). Thinner blocks are joined until they hold this
BUSIEST = 200  # series in which to look for a rhythm; quieter ones add little but time


@dataclass(frozen=True, eq=False)
class Blocks:
    """`of_bin` is each bin's block, in order.

    Blocks with the same `slot` lie at the same point of the rhythm, as all Mondays do.
    """

    of_bin: np.ndarray
    slot: np.ndarray

    @classmethod
    def of(cls, volumes: np.ndarray, shares: np.ndarray, most: int) -> "Blocks":
        """From `most` / 2 to `most` blocks, in step with the rhythm of the volumes (nodes, M)."""
        M, cycle = len(shares), period(volumes / shares)
        shortest = ceil(M / most)
        lengths = range(shortest, max(shortest, 2 * M // most) + 1) if most < M else [1]
        length = min(lengths, key=lambda length: cycle // gcd(cycle, length))
        block = np.arange(M) // length
        add = cls(block, np.zeros(block[-1] + 1, int)).add
        slots = cycle if length == 1 else period(add(volumes) / add(shares))
        return cls(block, np.arange(block[-1] + 1) % slots)

    def well_filled(self, totals: np.ndarray) -> "Blocks":
        """Join empty and thin blocks to their neighbours, given the events in each bin.

        Thin blocks, such as those before most nodes joined, would dilute every node's evidence.
        A block that is quiet by the rhythm, as a Sunday is, does not count as thin.
        """
        events = self.add(totals)
        kept = np.flatnonzero(events)
        events, slot = events[kept], np.unique(self.slot[kept], return_inverse=True)[1]
        if len(kept) == 0:
            return Blocks(0 * self.of_bin, np.zeros(1, int))
        relative = events * (np.bincount(slot) / np.bincount(slot, events))[slot]
        joined = _runs_of_at_least(relative, THIN * np.quantile(relative, 0.75))
        fullest = np.lexsort((events, joined))[np.bincount(joined).cumsum() - 1]
        slots, slot = np.unique(slot[fullest], return_inverse=True)
        block = joined[(kept.searchsorted(self.of_bin, "right") - 1).clip(0)]
        rhythm_repeats = len(slot) >= FEWEST_CYCLES * len(slots)
        return Blocks(block, slot if rhythm_repeats else 0 * slot)

    def __len__(self) -> int:
        return len(self.slot)

    @property
    def first_bin(self) -> np.ndarray:
        """The bin with which each block starts."""
        return self.of_bin.searchsorted(np.arange(len(self)))

    def add(self, series: np.ndarray) -> np.ndarray:
        """Add up the last axis of an array, from bins to blocks."""
        return np.add.reduceat(series, self.first_bin, axis=-1)


def _runs_of_at_least(sizes: np.ndarray, least: float) -> np.ndarray:
    """Number the shortest runs that each add up to `least`. Any remainder joins the last."""
    runs, run, held = [], 0, 0
    for size in sizes:
        runs.append(run)
        held += size
        if held >= least:
            run, held = run + 1, 0
    return np.minimum(runs, run - 1)


def period(rates: np.ndarray) -> int:
    """The number of bins after which the rates (nodes, M) repeat themselves, or 1 if they do not.

    Once a day is found, the same hour of each day is a series in which to look for a week.
    """
    busiest = np.argsort(-rates.sum(axis=1), kind="stable")[:BUSIEST]
    series, found = np.sqrt(rates[busiest]), 1
    while (cycle := _shortest_cycle(series)) > 1:
        cycles, found = series.shape[1] // cycle, found * cycle
        series = series[:, : cycles * cycle].reshape(-1, cycles, cycle).mT.reshape(-1, cycles)
    return found


def _shortest_cycle(series: np.ndarray) -> int:
    """A lag at which the variogram dips by more than chance, or 1.

    The variogram γ(h) is half the mean squared difference between bins h apart. Trends and bursts
    make it rise with h. Only a rhythm makes it dip below its mean over the shorter lags.
    """
    M = series.shape[1]
    lags = np.arange(1, M // FEWEST_CYCLES + 1)
    if len(lags) < 2:
        return 1
    series = (series - series.mean(axis=1, keepdims=True)).round(9)
    series = ratio(series, np.linalg.norm(series, axis=1, keepdims=True))
    products = fft.irfft((np.abs(fft.rfft(series, 2 * M)) ** 2).sum(axis=0))[lags]
    squares = (series**2).sum(axis=0)
    ends = squares.cumsum()[M - 1 - lags] + squares[::-1].cumsum()[M - 1 - lags]
    variogram = (ends / 2 - products) / (M - lags)
    dip = (variogram.cumsum() / lags - variogram) * np.sqrt(M - lags)
    best = lags[dip.argmax()]
    # The noise in a product of two bins, from differences in which the rhythm cancels.
    noise = (series[:, best:] - series[:, :-best]) / np.sqrt(2 * (M - best))
    error = np.linalg.norm(noise @ noise.T if len(noise) < M else noise.T @ noise)
    # The largest of n normal scores is about √(2 log n), and we ask for one more than that.
    clear = (best % lags == 0) & (dip > (1 + np.sqrt(2 * np.log(len(lags)))) * error)
    return int(lags[clear.argmax()])

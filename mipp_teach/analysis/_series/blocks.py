"""Blocks of consecutive bins, which are the units that a test shuffles, and the log's rhythm."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, gcd
from typing import Any

import numpy as np
from scipy import fft

from ..._numerics.grouping import adder, ratio

FEWEST_CYCLES = 3  # with two, a rhythm cannot be told from a change that was undone
BUSIEST = 200  # series in which to look for a rhythm; quieter ones add little but time


@dataclass(frozen=True, eq=False)
class Blocks:
    """`of_bin` is each bin's block, or −1 if its block is left out.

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
        add = adder(block, block[-1] + 1).T
        slots = cycle if length == 1 else period((volumes @ add) / (shares @ add))
        return cls(block, np.arange(block[-1] + 1) % slots)

    def with_events(self, totals: np.ndarray) -> "Blocks":
        """Only the blocks that have events, given the total of each bin."""
        filled = self.add(totals) > 0
        of_bin = np.where(filled, filled.cumsum() - 1, -1)[self.of_bin]
        slots, slot = np.unique(self.slot[filled], return_inverse=True)
        return Blocks(of_bin, slot if len(slot) >= FEWEST_CYCLES * len(slots) else 0 * slot)

    def __len__(self) -> int:
        return len(self.slot)

    @property
    def first_bin(self) -> np.ndarray:
        """The bin with which each block starts."""
        return np.maximum.accumulate(self.of_bin).searchsorted(np.arange(len(self)))

    def add(self, series: Any) -> Any:
        """Add up the last axis of an array, sparse or dense, from bins to blocks."""
        return series @ self._adder

    @cached_property
    def _adder(self) -> Any:
        return adder(self.of_bin, len(self)).T.tocsr()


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

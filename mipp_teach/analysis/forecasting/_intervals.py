"""Prediction intervals for counts, from how far past forecasts were out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from ._blend import spread_sample

MOST_PAIRS = 4000  # of count and forecast. Two parameters and a quantile need no more
FEWEST_PAIRS = 100  # below this, an empirical quantile would be worse than the model's own
LOG_RANGE = (-12, 12)  # for each part of the variance, from as good as none to any that we meet
SMALLEST_MEAN = 1e-9  # a negative binomial needs one above zero


@dataclass(frozen=True, eq=False)
class Spread:
    """A negative binomial law, with variance μ (1 + bursts + drift × μ) about a forecast μ.

    Real counts follow it only roughly. So `surprises` holds how far into its tails past counts
    fell, from 0 to 1, and an interval reaches as far as is needed to hold its share of those.
    """

    bursts: float
    drift: float
    surprises: np.ndarray

    @classmethod
    def poisson(cls) -> "Spread":
        return cls(np.exp(LOG_RANGE[0]), 0.0, np.empty(0))

    @classmethod
    def of(cls, counts: np.ndarray, expected: np.ndarray) -> "Spread":
        """Fit the variance by maximum likelihood."""
        counts, expected = counts.ravel(), np.maximum(expected.ravel(), SMALLEST_MEAN)
        sample = spread_sample(len(counts), MOST_PAIRS)
        n, mean = counts[sample], expected[sample]

        def loss(logs: np.ndarray) -> float:
            excess = np.exp(logs[0]) + np.exp(logs[1]) * mean
            size = mean / excess
            ways = -special.betaln(n + 1, size) - np.log(n + size)
            return -np.mean(ways + n * np.log(excess) - (n + size) * np.log1p(excess))

        bursts, drift = np.exp(optimize.minimize(loss, [0, -2], bounds=[LOG_RANGE] * 2).x)
        # A node that is expected to be silent nearly always is, and says little about the tails.
        busy = np.flatnonzero(expected >= 1)
        busy = busy[spread_sample(len(busy), MOST_PAIRS)]
        law = cls(bursts, drift, np.empty(0))
        return cls(bursts, drift, np.abs(2 * law._mid_cdf(counts[busy], expected[busy]) - 1))

    def interval(self, expected: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest count inside the interval, for each forecast."""
        mean = np.maximum(expected, SMALLEST_MEAN)
        reach = level
        if len(self.surprises) >= FEWEST_PAIRS:
            reach = min(float(np.quantile(self.surprises, level)), 1 - (1 - level) / 1000)
        low = self._first_count_past((1 - reach) / 2, mean)
        high = self._first_count_past((1 + reach) / 2, mean) - 1
        nearest = np.rint(expected).astype(int)
        return np.minimum(low, nearest), np.maximum(high, nearest)

    def _mid_cdf(self, counts: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """P(fewer) + P(as many) / 2. Whole steps would make intervals for small counts too wide."""
        law = self._law(mean)
        return (law.cdf(counts - 1) + law.cdf(counts)) / 2

    def _first_count_past(self, probability: float, mean: np.ndarray) -> np.ndarray:
        counts = self._law(mean).ppf(probability)
        return (counts + (self._mid_cdf(counts, mean) < probability)).astype(int)

    def _law(self, mean: np.ndarray) -> Any:
        from scipy import stats  # slow to import, and needed only for intervals

        excess = self.bursts + self.drift * mean
        return stats.nbinom(mean / excess, 1 / (1 + excess))

"""Prediction intervals for counts, from how far past forecasts were out."""

from dataclasses import dataclass, field

import numpy as np
from scipy import optimize, special, stats

from ._blend import spread_sample

MOST_PAIRS = 4000  # of count and forecast. Two parameters and a quantile need no more
FEWEST_PAIRS = 100  # below this, an empirical quantile would be worse than the model's own
MOST_CLASSES = 10  # of size. The largest tenth of the nodes often differ from the rest
LOG_RANGE = (-12, 12)  # for each part of the variance, from as good as none to any that we meet
SMALLEST_TAIL = 1e-6  # of the tail asked for. A surprise that rounds to 1 would have no bound
SMALLEST_MEAN = 1e-9  # a negative binomial needs one above zero


@dataclass(frozen=True, eq=False)
class Spread:
    """A negative binomial law, with variance μ (1 + bursts + drift × μ) about a forecast μ.

    Real counts follow it only roughly. So `surprises` holds how far into its tails past counts
    fell, from 0 to 1, and an interval reaches as far as is needed to hold its share of those.
    That is done for each class of size: small airports keep to their timetable, and hubs do not.
    """

    bursts: float
    drift: float
    surprises: list[np.ndarray] = field(default_factory=list)
    borders: list[float] = field(default_factory=list)  # the forecasts between the classes

    @classmethod
    def poisson(cls) -> "Spread":
        return cls(np.exp(LOG_RANGE[0]), 0.0)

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
        law = cls(bursts, drift)
        if len(busy) < FEWEST_PAIRS:
            return law
        by_size = busy[np.argsort(expected[busy], kind="stable")]
        classes = min(len(busy) // FEWEST_PAIRS, MOST_CLASSES)
        surprises = np.abs(2 * law._mid_cdf(counts[by_size], expected[by_size]) - 1)
        borders = [sizes[0] for sizes in np.array_split(expected[by_size], classes)[1:]]
        return cls(bursts, drift, np.array_split(surprises, classes), borders)

    def interval(self, expected: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest count inside the interval, for each forecast."""
        mean = np.maximum(expected, SMALLEST_MEAN)
        reaches = np.array([np.quantile(past, level) for past in self.surprises] or [level])
        reaches = np.minimum(reaches, 1 - (1 - level) * SMALLEST_TAIL)
        reach = reaches[np.searchsorted(self.borders, expected, side="right")]
        low = self._first_count_past((1 - reach) / 2, mean)
        high = self._first_count_past((1 + reach) / 2, mean) - 1
        nearest = np.rint(expected).astype(int)
        return np.minimum(low, nearest), np.maximum(high, nearest)

    def _mid_cdf(self, counts: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """P(fewer) + P(as many) / 2. Whole steps would make intervals for small counts too wide."""
        return stats.nbinom.cdf([counts - 1, counts], *self._parameters(mean)).mean(axis=0)

    def _first_count_past(self, probability: np.ndarray, mean: np.ndarray) -> np.ndarray:
        counts = stats.nbinom.ppf(probability, *self._parameters(mean))
        return (counts + (self._mid_cdf(counts, mean) < probability)).astype(int)

    def _parameters(self, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """SciPy's n and p."""
        excess = self.bursts + self.drift * mean
        return mean / excess, 1 / (1 + excess)

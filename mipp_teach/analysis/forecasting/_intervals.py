"""Prediction intervals for counts, from how far past forecasts were out."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

from ..._numerics.threads import one_thread
from ._blend import spread_sample

MOST_PAIRS = 4000  # of count and forecast. Two parameters and a quantile need no more
FEWEST_PAIRS = 100  # below this, an empirical quantile would be worse than the model's own
MOST_CLASSES = 10  # of size. The largest tenth of the nodes often differ from the rest
LOG_RANGE = (-12, 12)  # for each part of the variance, from as good as none to any that we meet
SMALLEST_TAIL = 1e-6  # of the tail asked for. A surprise that rounds to 1 would have no bound
SMALLEST_MEAN = 1e-9  # a negative binomial needs one above zero
HALF_LIFE = 3  # bins, for recent errors: about eight bins then count, which is few but enough
MOST_MARGIN = 0.9  # of the tail asked for, so that the level stays below 1


class Surprises(NamedTuple):
    """How far into the law's tails some past counts fell, from 0 to 1."""

    depth: np.ndarray
    age: np.ndarray  # in trial bins
    size: np.ndarray  # the class of each, by its forecast
    borders: np.ndarray  # the forecasts between the classes

    def reach(self, expected: np.ndarray, level: float) -> np.ndarray:
        """How far into the tails each interval must reach.

        Nodes err together, as on a holiday, so many counts may be only a few trials. The level is
        therefore raised by its standard error over the bins. And errors come in spells, so an
        interval must hold that share of the recent counts as well as of all.
        """
        evenly, lately = np.ones(len(self.age)), np.exp2(-self.age / HALF_LIFE)
        extra_misses = (self.depth > self._quantiles(level, evenly)[self.size]) - (1 - level)
        error = np.linalg.norm(np.bincount(self.age, extra_misses)) / len(self.age)
        level += min(float(error), MOST_MARGIN * (1 - level))
        reaches = np.maximum(self._quantiles(level, evenly), self._quantiles(level, lately))
        return reaches[self.borders.searchsorted(expected, side="right")]

    def _quantiles(self, level: float, weights: np.ndarray) -> np.ndarray:
        classes = self.size == np.arange(len(self.borders) + 1)[:, None]
        depths = np.broadcast_to(self.depth, classes.shape)
        return np.quantile(depths, level, axis=1, weights=classes * weights, method="inverted_cdf")


@dataclass(frozen=True, eq=False)
class Spread:
    """A negative binomial law, with variance μ (1 + bursts + drift × μ) about a forecast μ.

    Real counts follow it only roughly, so its tails are calibrated on past `surprises`. That is
    done for each class of size: small airports keep to their timetable, and hubs do not.
    """

    bursts: float
    drift: float
    surprises: Surprises | None = None

    @classmethod
    def poisson(cls) -> "Spread":
        return cls(np.exp(LOG_RANGE[0]), 0.0)

    @classmethod
    def of(cls, counts: np.ndarray, expected: np.ndarray) -> "Spread":
        """Fit the variance by maximum likelihood. Both arrays are (bins, nodes), in order."""
        bins, nodes = counts.shape
        counts, expected = counts.ravel(), np.maximum(expected.ravel(), SMALLEST_MEAN)
        sample = spread_sample(len(counts), MOST_PAIRS)
        n, mean = counts[sample], expected[sample]

        def loss(logs: np.ndarray) -> float:
            excess = np.exp(logs[0]) + np.exp(logs[1]) * mean
            size = mean / excess
            ways = -special.betaln(n + 1, size) - np.log(n + size)
            return -np.mean(ways + n * np.log(excess) - (n + size) * np.log1p(excess))

        with one_thread():
            bursts, drift = np.exp(optimize.minimize(loss, [0, -2], bounds=[LOG_RANGE] * 2).x)
        # A node that is expected to be silent nearly always is, and says little about the tails.
        busy = np.flatnonzero(expected >= 1)
        busy = busy[spread_sample(len(busy), MOST_PAIRS)]
        law = cls(bursts, drift)
        if len(busy) < FEWEST_PAIRS:
            return law
        by_size = busy[np.argsort(expected[busy], kind="stable")]
        classes = min(len(busy) // FEWEST_PAIRS, MOST_CLASSES)
        size = np.arange(len(busy)) * classes // len(busy)
        borders = expected[by_size[size.searchsorted(range(1, classes))]]
        depth = np.abs(2 * law._mid_cdf(counts[by_size], expected[by_size]) - 1)
        return replace(law, surprises=Surprises(depth, bins - 1 - by_size // nodes, size, borders))

    def interval(self, expected: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest count inside the interval, for each forecast."""
        mean = np.maximum(expected, SMALLEST_MEAN)
        reach = self.surprises.reach(expected, level) if self.surprises else level
        reach = np.minimum(reach, 1 - (1 - level) * SMALLEST_TAIL)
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

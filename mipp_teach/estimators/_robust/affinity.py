"""The affinities θ, which bring each edge's own history back into its expected counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from ..._numerics import blocks
from ..._numerics.edge_totals import products
from ...embedding import Embedding
from ...histograms import Histogram
from .activity import activity, rhythm
from .axes import stretch

# A low-rank rate can be zero or negative, so it has two floors.
LEAST_TOTAL = 0.05  # of what the sizes of the source and the target alone predict
LEAST_IN_A_BIN = 0.2  # of what the edge would have if it kept pace with its source
UNSEEN = 0.01, 0.5  # events expected of a node that has none: not impossible, and less than one


@dataclass(frozen=True, eq=False)
class Affinity:
    """What a robust fit knows beyond X and Y.

    Attributes
    ----------
    hist : Histogram
    totals, capped : sparse (N, L N)
        Each edge's events, and how many of them counted towards the positions.
    predicted : array
        What the other edges predict for each of the filled cells of `capped`.
    X, Y : arrays (N, d) and (L N, d)
        The fit to the capped totals.
    dispersion : float
        The variance of a bin's counts over their Poisson variance.
    """

    hist: Histogram
    totals: sparse.csr_array
    capped: sparse.csr_array
    predicted: np.ndarray
    X: np.ndarray
    Y: np.ndarray
    dispersion: float

    @cached_property
    def stretch(self) -> np.ndarray:
        """Each source's events over its capped events, (N,). The fit's X is this much longer."""
        return stretch(self.totals, self.capped)

    @cached_property
    def fitted(self) -> np.ndarray:
        """What the positions predict for each capped total that is not zero."""
        return self._positive(products(self.capped, self.X, self.Y))

    @cached_property
    def history(self) -> float:
        """The weight h of an edge's own total n, beside the positions' μ: (1 − h) μ + h n.

        That is the posterior mean for gamma affinities of variance h / ((1 − h) μ). We take the h
        that best predicts each event from all the others.
        """
        n, mu = self.capped.data, self._positive(self.predicted)

        def loss(h: float) -> float:
            return -n @ np.log((1 - h) * mu + h * np.maximum(n - 1, 0))

        return float(minimize_scalar(loss, bounds=(0, 1), method="bounded").x)

    @cached_property
    def sent(self) -> np.ndarray:
        """The expected events from each node in each bin, (M, N)."""
        hist = self.hist
        shares = activity(hist.sent / self.stretch, self._rhythm, self.dispersion)
        return shares * self._total_sent

    def expected(self, fit: Embedding, m: int) -> np.ndarray:
        """The expected counts in bin m, (L, N, N), scaled to the traffic of layers and sources."""
        hist, (sources, targets) = self.hist, self._sizes
        Y = fit.Y.reshape(-1, fit.d)
        mean = self.stretch[:, None] * self.X @ np.linalg.lstsq(Y, self.Y)[0].T  # in Y's frame
        pace = self.sent[m] / self._total_sent
        turn = hist.shares[m] * fit.X[m] - pace[:, None] * mean  # the move, less the change of pace
        counts = np.empty(self.totals.shape)
        for rows in blocks.slices(hist.N, hist.L * hist.N):
            by_size = np.outer(sources[rows], targets)
            prior = np.maximum(self.X[rows] @ self.Y.T, LEAST_TOTAL * by_size)
            prior *= (sources[rows] / prior.sum(axis=1))[:, None]
            total = self.totals[rows] + (1 - self.history) * (prior - self.capped[rows])
            # The positions share that total out in time. Habits make them unsure of weak edges.
            doubt = max(self.history, LEAST_TOTAL) * self.stretch[rows, None] * by_size
            usual = np.maximum(mean[rows] @ Y.T, 0) + doubt
            share = pace[rows, None] + turn[rows] @ Y.T / usual
            counts[rows] = total * np.maximum(share, LEAST_IN_A_BIN * pace[rows, None])
        counts = counts.reshape(hist.N, hist.L, hist.N).swapaxes(0, 1)
        counts *= (self._in_layers[m] / counts.sum(axis=(1, 2)))[:, None, None]
        counts *= (self.sent[m] / counts.sum(axis=(0, 2)))[:, None]
        return counts

    def _positive(self, at_filled_cells: np.ndarray) -> np.ndarray:
        sources, targets = self._sizes
        least = LEAST_TOTAL * products(self.capped, sources[:, None], targets[:, None])
        return np.maximum(at_filled_cells, least)

    @cached_property
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's capped events, and each column's share of them all."""
        sources, targets = (_with_unseen(self.capped.sum(axis=k)) for k in (1, 0))
        return sources, targets / targets.sum()

    @cached_property
    def _total_sent(self) -> np.ndarray:
        return _with_unseen(self.totals.sum(axis=1))

    @cached_property
    def _rhythm(self) -> np.ndarray:
        return rhythm(self.hist.sent.sum(axis=1), self.hist.shares, self.dispersion)

    @cached_property
    def _in_layers(self) -> np.ndarray:
        """The expected events in each bin and layer, (M, L)."""
        hist = self.hist
        events = blocks.block_sums(hist.counts, hist.N)
        return activity(events, self._rhythm, self.dispersion) * _with_unseen(events.sum(axis=0))


def _with_unseen(totals: np.ndarray) -> np.ndarray:
    """Those with no events share as many as there are with just one: the Good-Turing estimate."""
    each = np.sum(totals == 1) / max(np.sum(totals == 0), 1)
    return np.where(totals > 0, totals, np.clip(each, *UNSEEN))

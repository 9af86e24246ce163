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
from .activity import Trajectories, activity
from .axes import stretch

# A low-rank rate can be zero or negative, so it has two floors.
LEAST_TOTAL = 0.05  # of what the sizes of the source and the target alone predict
LEAST_IN_A_BIN = 0.2  # of what the edge would have if it kept pace with its source
NOT_IMPOSSIBLE = 0.01  # events expected in all, on a kind of edge that the log never shows
MOST_UNSEEN = 0.5  # events expected of a source or a target that has none
BALANCING_STEPS = 20  # for an undirected log. More do not improve the held-out score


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
    found : Trajectories
    dispersion : float
        The variance of a bin's counts over their Poisson variance.
    """

    hist: Histogram
    totals: sparse.csr_array
    capped: sparse.csr_array
    predicted: np.ndarray
    X: np.ndarray
    Y: np.ndarray
    found: Trajectories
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
        return self.found.activity * self._total_sent

    def expected(self, fit: Embedding, m: int) -> np.ndarray:
        """The expected counts in bin m, (L, N, N), scaled to the traffic of layers and sources."""
        hist, (sources, targets), pace = self.hist, self._sizes, self.found.activity[m, :, None]
        now = hist.shares[m] * fit.X[m] @ np.linalg.lstsq(self.Y, fit.Y.reshape(-1, fit.d))[0].T
        turn = now / self.stretch[:, None] - pace * self.X  # the move, less the change of pace
        counts = self._from_history.toarray()
        for rows in blocks.slices(hist.N, hist.L * hist.N):
            by_size, fitted = np.outer(sources[rows], targets), self.X[rows] @ self.Y.T
            prior = np.maximum(fitted, LEAST_TOTAL * by_size)
            nodes = np.arange(hist.N)[rows]
            prior.reshape(-1, hist.L, hist.N)[nodes - nodes[0], :, nodes] *= self._of_loops
            prior *= ((1 - self.history) * sources[rows] / prior.sum(axis=1))[:, None]
            # The positions share the total out in time. Habits make them unsure of weak edges.
            usual = np.maximum(fitted, 0) + max(self.history, LEAST_TOTAL) * by_size
            change = np.maximum(turn[rows] @ self.Y.T / usual, (LEAST_IN_A_BIN - 1) * pace[rows])
            counts[rows] = (counts[rows] + prior) * (pace[rows] + change)
        return self._scaled(counts.reshape(hist.N, hist.L, hist.N).swapaxes(0, 1), m)

    def _scaled(self, counts: np.ndarray, m: int) -> np.ndarray:
        """The counts, brought to the smoothed traffic of each layer and then of each source."""
        if undirected := self.hist.is_undirected:
            counts = np.sqrt(counts * counts.mT)
        if self.hist.L > 1:
            counts *= (self._in_layers[m] / counts.sum(axis=(1, 2)))[:, None, None]
        if not undirected:
            counts *= (self.sent[m] / counts.sum(axis=(0, 2)))[:, None]
            return counts
        pairs, scale = counts.sum(axis=0), np.ones(self.hist.N)
        for _ in range(BALANCING_STEPS):  # both ends are scaled alike, which keeps the symmetry
            scale = np.sqrt(scale * self.sent[m] / (pairs @ scale))
        counts *= np.outer(scale, scale)
        return counts

    @cached_property
    def _from_history(self) -> sparse.csr_array:
        """h n, plus the events above the cap."""
        return self.totals - (1 - self.history) * self.capped

    @cached_property
    def _of_loops(self) -> float:
        """The affinity of self-loops as a whole. Many logs have none, whatever X and Y predict."""
        (sources, targets), N = self._sizes, self.hist.N
        fitted = np.einsum("ik,lik->li", self.X, self.Y.reshape(-1, *self.X.shape))
        fitted = np.maximum(fitted, LEAST_TOTAL * sources * targets.reshape(-1, N))
        cells = self.capped.tocoo()
        seen = cells.data[cells.col % N == cells.row].sum()
        return (seen + NOT_IMPOSSIBLE) / (fitted.sum() + NOT_IMPOSSIBLE)

    def _positive(self, at_filled_cells: np.ndarray) -> np.ndarray:
        sources, targets = self._sizes
        least = LEAST_TOTAL * products(self.capped, sources[:, None], targets[:, None])
        return np.maximum(at_filled_cells, least)

    @cached_property
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's capped events, and each column's share of them all."""
        hist, (sent, received) = self.hist, (self.capped.sum(axis=k) for k in (1, 0))
        sources = np.where(sent > 0, sent, self._total_sent)
        elsewhere = hist.received.sum(axis=0) > hist.received  # it receives in another layer
        targets = _with_unseen(hist.received, kinds=elsewhere + 2 * (sent > 0)).ravel()
        targets = np.where(received > 0, received, targets)
        return sources, targets / targets.sum()

    @cached_property
    def _total_sent(self) -> np.ndarray:
        return _with_unseen(self.hist.sent.sum(axis=0), kinds=self.hist.received.sum(axis=0) > 0)

    @cached_property
    def _in_layers(self) -> np.ndarray:
        """The expected events in each bin and layer, (M, L)."""
        events = blocks.block_sums(self.hist.counts, self.hist.N)
        totals = _with_unseen(events.sum(axis=0), kinds=np.zeros(self.hist.L))
        return activity(events, self.found.rhythm, self.dispersion) * totals


def _with_unseen(totals: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Those with no events share as many as there are with just one: the Good-Turing estimate.

    It is made for each of the `kinds` apart. So a node that only receives is expected to send if
    some that receive have sent just once, and in a bipartite log it is not.
    """
    kinds = kinds.astype(int)
    once, never = (np.bincount(kinds.ravel(), totals.ravel() == n) for n in (1, 0))
    each = np.minimum((once + NOT_IMPOSSIBLE) / np.maximum(never, 1), MOST_UNSEEN)
    return np.where(totals > 0, totals, each[kinds])

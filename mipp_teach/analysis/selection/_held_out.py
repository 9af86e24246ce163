"""How well an estimator predicts pairs of nodes that it has not seen.

A burst, a reply and a habit all stay within one pair of nodes. Hold out single events, and these
leak: the rest of a burst predicts the part held out, so the richest fit always wins. Hold out all
the events of a pair, both ways and in every layer and bin, and only the positions can predict them.

No estimator needs to know about missing pairs. Deal the nodes into folds. To predict the pairs from
fold a to fold b, fit the network without fold b, which gives X. Then find Y for the targets in b by
least squares, from the events that sources outside a sent them. Neither step has seen such a pair.

References
----------
Owen and Perry (2009), Bi-cross-validation of the SVD and the nonnegative matrix factorization.
It predicts a held-out block of a matrix from the rows and columns beside it, as we do here.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._numerics import arguments, storage
from ..._numerics.arguments import Seed
from ..._numerics.blocks import times, transpose_times
from ..._numerics.edge_totals import edge_totals, products, scale_edges, with_values
from ..._numerics.progress import progress
from ..._numerics.storage import Counts
from ..._numerics.svd import Scaled, product_svd, truncated_svd
from ...embedding import Embedding, duase
from ...estimators._robust.axes import capped_axes
from ...estimators.robust import robust_duase
from ...histograms import Histogram
from .. import thinning

Estimator = Callable[[Histogram, int], Embedding]

FEWEST_NODES = 10  # sources, and targets. With fewer, a fold is too large a part of the network
THINNED_PARTS = 5
# A log with both so many nodes and so many events is slow to fit, and a fifth of its pairs are
# plenty. So only a few of its folds are left out in turn.
MANY_NODES, MANY_EVENTS, FEW_FITS = 2000, 250_000, 3
CAP = 5  # an edge is scored on at most so many times (1 + what its nodes' sizes predict)
LEAST_SHARE = 0.5  # well under the usual share of all folds but one, so it seldom comes into play
ROUNDING = 1e-12  # an eigenvalue this far below the largest is zero


class Design(NamedTuple):
    """The number of folds, and what is added to each node's relative degree to find its weight."""

    folds: int
    regulariser: float


# A weak dimension sinks into the noise if much is left out, and may belong to quiet nodes. So the
# search for d has many folds, and weights that differ a lot. The best M depends little on the
# folds, and is set by the nodes that have enough events to show any movement.
FOR_D, FOR_M = Design(folds=10, regulariser=0.1), Design(folds=5, regulariser=1.0)


class Gains(NamedTuple):
    """How far the first 1, 2, ..., d dimensions of a fit lower the held-out squared error.

    `by_part` is (parts, d), for separate parts of what was held out. Predicting nothing gains 0.
    `singular_values` (d,) are the fits' own, on average.
    """

    by_part: np.ndarray
    singular_values: np.ndarray


def splitter(hist: Histogram, design: Design, rng: Seed) -> "Pairs | Thinning":
    """The way to hold out events from this histogram, or any other of the same events."""
    # A stream of its own, in case the same seed simulated the events.
    seed = int(np.random.default_rng(rng).integers(2**63))
    sent, received = hist.sent.sum(axis=0), hist.received.sum(axis=0)
    if min(np.count_nonzero(sent), np.count_nonzero(received)) < FEWEST_NODES:
        return Thinning(seed)
    folds, regulariser = design
    # Deal from the busiest down, so that each fold gets its share of the hubs and of each side.
    order = np.lexsort((-sent - received, received == 0, sent == 0))
    rounds = np.tile(np.arange(folds), (hist.N // folds + 1, 1))
    fold = np.empty(hist.N, int)
    fold[order] = np.random.default_rng(seed).permuted(rounds, axis=1).ravel()[: hist.N]
    fits = FEW_FITS if hist.N >= MANY_NODES and hist.total >= MANY_EVENTS else folds
    return Pairs(fold, _weights(sent, regulariser), _weights(received, regulariser), fits)


def _weights(totals: np.ndarray, regulariser: float = FOR_D.regulariser) -> np.ndarray:
    """A node's weight in the score. Unweighted, the noise of a few hubs would drown the rest."""
    return 1 / (regulariser + totals / totals[totals > 0].mean())


def _capped(hist: Histogram, d: int, estimator: Estimator) -> Counts:
    """The counts with the busiest pairs scaled down, so that no one habit decides the score.

    A robust fit is judged on its own capped counts, since those are what its axes describe.
    """
    totals = edge_totals(hist.counts, hist.N)
    if estimator is robust_duase:
        cap = capped_axes(totals, min(d, hist.N))[0].counts.data
    else:
        sent, received = hist.sent.sum(axis=0)[:, None], hist.received.reshape(-1, 1)
        cap = CAP * (1 + products(totals, sent / hist.total, received))
    return scale_edges(hist.counts, with_values(totals, np.minimum(cap / totals.data, 1)))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Hold out pairs of nodes. The arrays have an entry for each node."""

    fold: np.ndarray
    source_weight: np.ndarray
    target_weight: np.ndarray
    fits: int  # how many of the folds are left out in turn
    held_out = "pairs"

    def most_dimensions(self, hist: Histogram) -> int:
        return min(hist.M, hist.L) * int(hist.N - np.bincount(self.fold).max())

    def gains(self, hist: Histogram, d: int, estimator: Estimator) -> Gains:
        """There is a part for each two folds: the pairs between them."""
        folds, scored = self.fold.max() + 1, _capped(hist, d, estimator)
        gains, values = np.zeros((folds, self.fits, d)), np.zeros((self.fits, d))
        for b in progress(range(self.fits), "Fitting"):
            kept = self.fold != b
            rows, columns = np.tile(kept, hist.M), np.tile(kept, hist.L)
            train = replace(hist, counts=hist.counts[rows][:, columns], nodes=hist.nodes[kept])
            X, values[b], _ = factors(train, d, estimator)
            gains[:, b] = self._gains_on_fold(b, X, scored[:, ~columns][rows], hist)
        # A pair's two directions may share their events, so they must not be in separate parts.
        if self.fits < folds:
            return Gains(gains[self.fits :].reshape(-1, d), values.mean(axis=0))
        both_ways = gains + gains.swapaxes(0, 1)
        return Gains(both_ways[np.triu_indices(folds, 1)], values.mean(axis=0))

    def _gains_on_fold(self, b: int, X: np.ndarray, counts: Counts, hist: Histogram) -> np.ndarray:
        """The gains (folds, d) on the pairs from each fold to fold b.

        X and `counts` have a row for each bin and each source outside b. A pair gains
        2 Σ_events X(t) · y − ∫ (X(t) · y)² dt, so we need only sums of X and its Gram matrices.
        """
        kept = self.fold != b
        row_fold, shares = np.tile(self.fold[kept], hist.M), hist.shares.repeat(kept.sum())
        weighted = X * np.tile(self.source_weight[kept], hist.M)[:, None]
        weight = np.tile(self.target_weight[~kept], hist.L)
        folds, d = self.fold.max() + 1, X.shape[1]
        grams, sums = np.zeros((folds, d, d)), np.zeros((folds, len(weight), d))
        for a in np.unique(self.fold[kept]):
            rows = np.flatnonzero(row_fold == a)
            grams[a] = (weighted[rows].T * shares[rows]) @ X[rows]
            sums[a] = transpose_times(counts[rows], weighted[rows])
        other_sums = sums.sum(axis=0) - sums

        gains = []
        for k in range(1, d + 1):
            gram = grams[:, :k, :k]
            Y = other_sums[..., :k] @ _inverse_without_each(gram)
            gains.append(np.sum(Y * (2 * sums[..., :k] - Y @ gram), axis=2) @ weight)
        return np.transpose(gains)


def _inverse_without_each(grams: np.ndarray) -> np.ndarray:
    """For each fold's Gram matrix of X, the inverse of the sum of all the others.

    If a direction of X rests mostly on one fold, least squares would extrapolate to it wildly from
    the others. So their share of any direction is taken to be at least `LEAST_SHARE`.
    """
    values, axes = np.linalg.eigh(grams.sum(axis=0))
    real = values > ROUNDING * values[-1]
    axes = axes[:, real] / np.sqrt(values[real])  # in these axes the whole sum is the identity
    own_share, turns = np.linalg.eigh(axes.T @ grams @ axes)
    axes = axes @ turns
    return axes / np.maximum(1 - own_share, LEAST_SHARE)[:, None] @ axes.mT


@dataclass(frozen=True)
class Thinning:
    """Hold out single events, in a network too small to spare whole pairs."""

    seed: int
    held_out = "events"

    def most_dimensions(self, hist: Histogram) -> int:
        return min(hist.counts.shape)

    def gains(self, hist: Histogram, d: int, estimator: Estimator) -> Gains:
        """Each event falls in one part at random, and each part is predicted from the others."""
        rng, rest, parts, values = np.random.default_rng(self.seed), hist, [], []
        for left in progress(range(THINNED_PARTS, 0, -1), "Fitting"):
            test = rest
            if left > 1:
                rest, test = thinning.split(rest, held_out=1 / left, rng=rng)
            train = replace(hist, counts=hist.counts - test.counts)
            X, singular_values, Y = factors(train, d, estimator)
            X = X / (THINNED_PARTS - 1)  # the intensity of one part
            at_events = np.sum(X * times(test.counts, Y), axis=0).cumsum()
            squares = (X.T * hist.shares.repeat(hist.N)) @ X * (Y.T @ Y)
            parts.append(2 * at_events - squares.cumsum(axis=0).cumsum(axis=1).diagonal())
            values.append(singular_values)
        return Gains(np.array(parts), np.mean(values, axis=0))


def factors(hist: Histogram, d: int, estimator: Estimator) -> tuple[np.ndarray, ...]:
    """A fit's X (M N, d), its singular values and its Y (L N, d).

    The first k columns stand for a fit with k dimensions. For DUASE they are that fit. Our other
    estimators give hubs less weight, so we turn their axes into order of weighted importance.
    """
    if storage.is_empty(hist.counts):
        return np.zeros((hist.M * hist.N, d)), np.zeros(d), np.zeros((hist.L * hist.N, d))
    if estimator is duase:  # the same fit, but without sorting out the close values of the noise
        weight = hist.row_weight
        U, values, V = truncated_svd(Scaled(hist.counts, hist.row_scale * weight), d, rough=True)
        return U * np.sqrt(values) / weight[:, None], values, V * np.sqrt(values)
    fit = estimator(hist, d)
    arguments.instance("the result of estimator", fit, Embedding, "duase")
    rows = np.sqrt(np.outer(hist.shares, _weights(hist.sent.sum(axis=0)))).reshape(-1, 1)
    columns = np.sqrt(np.tile(_weights(hist.received.sum(axis=0)), hist.L))[:, None]
    X = fit.X / fit.affinity.stretch[:, None] if fit.affinity else fit.X  # for the capped counts
    U, values, V = product_svd(rows * X.reshape(-1, d), columns * fit.Y.reshape(-1, d))
    return U * values / rows, fit.singular_values, V / columns

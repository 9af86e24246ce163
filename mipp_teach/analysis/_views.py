"""A point for each node, from a robust fit's X and Y, that says whom it meets and not how often."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._numerics import arguments, blocks
from .._numerics.edge_totals import edge_totals, pair_totals
from .._numerics.grouping import adder
from .._numerics.svd import truncated_svd
from ..embedding import Embedding
from ..estimators._robust.axes import capped_axes, degree_scales
from ..estimators.robust import robust_duase
from ._clarity import scores

SIDES = ("both", "source", "target")
LANDMARKS = 1000  # a node is described by its rates with at most this many partners
SCORED = 1000  # nodes: views are compared on a sample of this many
EVENTS_PER_BIN = 20  # from the average node, in the bins of the view by timing
FEWEST_BINS, MOST_BINS = 4, 48  # in that view; 48 resolve a day in half-hours
# The excess silhouette by which another view must beat the usual one: twice the error of their
# difference, and for timing more, since most logs have shifts that cut across their groups.
HANDICAP, TIMING_HANDICAP = 0.05, 0.1
ONE_WAY = 0.1  # share of the edges that have a reverse, below which meetings may be stored once
COMPONENTS = 5  # principal components kept for each dimension of the fit; the rest are noise
SMALLEST_GROUP = 4  # nodes: smaller groups arise by chance
# Shares of the mean length. Below the first, a direction is too unsure to count in a score. Below
# the second it is the SVD's own error, and finds planted groups no better than chance does.
FAINT, UNREACHED = 0.1, 1e-3
ROUNDING = 1e-12  # of the largest square

Factors = tuple[np.ndarray, np.ndarray]  # X (bins, N, d) and Y (layers, N, d): X · Y counts events


@dataclass(frozen=True, eq=False)
class View:
    """A row of `profiles` for each node, from a fit in d dimensions. Its length is its evidence."""

    profiles: np.ndarray
    d: int

    @cached_property
    def lengths(self) -> np.ndarray:
        """As shares of the mean length."""
        lengths = np.linalg.norm(self.profiles, axis=1)
        return lengths / lengths[lengths > 0].mean() if lengths.any() else lengths

    @property
    def reached(self) -> np.ndarray:
        """Whether the fit knows anything of each node."""
        return self.lengths > UNREACHED

    @property
    def sure(self) -> np.ndarray:
        """Whether each node counts in a score. If the fit reaches none, all do."""
        return self.lengths >= FAINT * self.lengths.any()

    @property
    def directions(self) -> np.ndarray:
        """The rows at length one. A node that is not reached stays at the origin."""
        lengths = np.linalg.norm(self.profiles, axis=1)
        return self.profiles / np.where(self.reached, lengths, np.inf)[:, None]

    @property
    def weights(self) -> np.ndarray:
        """Each direction's precision, which grows as its squared length, up to the mean one's."""
        return np.minimum(self.lengths, 1) ** 2

    @cached_property
    def points(self) -> np.ndarray:
        """The directions in fewer coordinates, where they have far more than d."""
        return principal_components(self.directions, COMPONENTS * max(self.d, 2))

    def merits(self, Ks: Sequence[int]) -> pd.DataFrame:
        """The `scores` of the sure nodes, and as `merit` their excess with the others at zero."""
        table = scores(self.points[self.sure], Ks)
        return table.assign(merit=table.excess * self.sure.mean())


class Views:
    """The ways to see one side of a fit's nodes, which `clustering.directions` describes."""

    def __init__(self, fit: Embedding, side: str) -> None:
        self.active, self.side, self.given = active(fit, side), side, fit
        self.totals = edge_totals(fit.histogram.counts, fit.N)
        self.pairs = pair_totals(self.totals) > 0

    @cached_property
    def fit(self) -> Embedding:
        """The given fit if it is a robust one, and otherwise a robust fit to the same counts."""
        fit = self.given
        return fit if fit.affinity else robust_duase(fit.histogram, fit.d)

    @cached_property
    def linked(self) -> np.ndarray:
        """The active nodes, less those of isolated pairs and triples beside a far larger part."""
        _, component = connected_components(self.pairs, directed=False)
        sizes = np.bincount(component)[component]
        largest = sizes[self.active].max()
        return self.active & (sizes >= min(SMALLEST_GROUP, largest / SMALLEST_GROUP))

    @cached_property
    def choices(self) -> list[str]:
        """The views that apply, with the usual one first."""
        hist, choices = self.given.histogram, ["partners"]
        if self.side == "both" and not hist.is_bipartite:
            one_way = (self.pairs * self.pairs.T).sum() < ONE_WAY * self.pairs.sum()
            choices.insert(0 if one_way or self.afresh("contacts") else 1, "contacts")
        return choices + ["timing"] if self.side != "target" and hist.M > 1 else choices

    def afresh(self, by: str) -> bool:
        """Whether a view needs a fit of its own, to the totals of all layers and both directions.

        With under log N partners each, nodes have too few in any one layer and direction to be
        placed, and adding up their positions afterwards does not make up for it.
        """
        N = self.active.sum()
        return by == "contacts" and (self.pairs + self.pairs.T).sum() < N * np.log(N)

    def best(self, by: str | None, K: int | None) -> str:
        """The view that `by` names, or else the clearest for K groups, or else the usual one."""
        arguments.one_of("by", by, [None, *self.choices])
        if by is not None or K is None or K == 1:
            return by or self.choices[0]
        return clearest({by: self.sample(by).merits([K]).merit[K] for by in self.choices})

    def whole(self, by: str) -> View:
        """A row for every node. Those that are not `linked` are at the origin."""
        profiles = self._profiles(self._factors(by), np.arange(self.given.N))
        profiles[~self.linked] = 0
        return View(profiles, self.given.d)

    def sample(self, by: str, totals: sparse.csr_array | None = None) -> View:
        """Some of the `linked` nodes: in the fit, or in a like fit to other `totals`."""
        nodes = np.random.default_rng(0).permutation(np.flatnonzero(self.linked))[:SCORED]
        return View(self._profiles(self._factors(by, totals), nodes), self.given.d)

    def _factors(self, by: str, totals: sparse.csr_array | None = None) -> Factors:
        if totals is not None:
            return _fitted(totals, self.given.d, pooled=by == "contacts")
        if self.afresh(by):
            return self._pooled
        X, Y = _in_events(self.fit, by)
        if by == "contacts":
            Y = Y.sum(axis=0, keepdims=True)
            return np.concatenate([X, Y], axis=2), np.concatenate([Y, X], axis=2) / 2
        return X, Y

    @cached_property
    def _pooled(self) -> Factors:
        return _fitted(self.totals, self.given.d, pooled=True)

    def _profiles(self, factors: Factors, nodes: np.ndarray) -> np.ndarray:
        sources, targets = _log_profiles(*factors, nodes, self.given.d)
        if self.side == "both" and self.given.histogram.is_bipartite:
            # On common axes, sources lie beside the targets that they prefer.
            return by_node(sources + targets.sum(axis=0))
        sides = {"source": [sources], "target": [targets], "both": [sources, targets]}
        return by_node(np.concatenate(sides[self.side]))


def active(fit: Embedding, side: str) -> np.ndarray:
    """Whether each node has an event on that side, (N,)."""
    arguments.instance("fit", fit, Embedding, "robust_duase or duase")
    arguments.one_of("side", side, SIDES)
    sends, receives = fit.histogram.sent.sum(axis=0) > 0, fit.histogram.received.sum(axis=0) > 0
    return {"source": sends, "target": receives, "both": sends | receives}[side]


def clearest(excess: dict[str, float]) -> str:
    """The view whose groups stand out most, from the excess silhouette of each, usual one first."""
    usual, *others = excess
    ranks = {by: excess[by] - (TIMING_HANDICAP if by == "timing" else HANDICAP) for by in others}
    ranks[usual] = excess[usual]
    return max(excess, key=ranks.__getitem__)


def by_node(positions: np.ndarray) -> np.ndarray:
    """(blocks, N, d) as (N, blocks × d)."""
    return positions.transpose(1, 0, 2).reshape(positions.shape[1], -1)


def principal_components(points: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of them, where there are more than that."""
    if min(points.shape) <= count or not np.ptp(points, axis=0).any():
        return points
    U, values, _ = truncated_svd(points - points.mean(axis=0), count)
    return U * values


def unit_spread(points: np.ndarray) -> np.ndarray:
    """Centred, and scaled as a whole so that the mean squared length is one."""
    points = points - points.mean(axis=0)
    return points / (np.sqrt(np.sum(points**2) / len(points)) or 1)


def chosen(
    fit: Embedding, nodes: object, default: np.ndarray, fewest: int, most: int
) -> np.ndarray:
    """The positions of the nodes named, or else of those that `default` marks."""
    rows = np.flatnonzero(default)
    if nodes is not None:
        named = arguments.listed(nodes)
        rows = np.array([arguments.position("nodes", node, fit.nodes) for node in named])
    if not fewest <= len(rows) <= most:
        raise ValueError(
            f"nodes must number from {fewest} to {most:,}; got {len(rows):,}. "
            "Name others with nodes=, or cluster with method='kmeans', which has no limit."
        )
    return rows


def sklearn_seed(rng: arguments.Seed) -> int:
    """scikit-learn takes no Generator."""
    return int(np.random.default_rng(rng).integers(2**32))


def _in_events(fit: Embedding, by: str) -> Factors:
    """A robust fit's X for its capped events: in the whole window, or in a few bins for timing."""
    assert fit.affinity is not None
    wanted = np.clip(fit.histogram.total / fit.N / EVENTS_PER_BIN, FEWEST_BINS, MOST_BINS)
    run = np.arange(fit.M) // (int(np.ceil(fit.M / wanted)) if by == "timing" else fit.M)
    X = adder(run, run[-1] + 1, fit.histogram.shares) @ fit.X.reshape(fit.M, -1)
    return X.reshape(-1, fit.N, fit.d) / fit.affinity.stretch[:, None], fit.Y


def _fitted(totals: sparse.csr_array, d: int, *, pooled: bool) -> Factors:
    """The first two steps of `robust_duase`, which are all that totals need."""
    N = totals.shape[0]
    if pooled:  # over the layers and the two directions
        totals = pair_totals(totals)
        totals = totals + totals.T
    axes, _ = capped_axes(totals.sorted_indices(), min(d, N))
    return axes.X[None], axes.Y.reshape(-1, N, min(d, N))


def _log_profiles(X: np.ndarray, Y: np.ndarray, nodes: np.ndarray, d: int) -> Factors:
    """Some nodes' rows and columns of log(1 + X Yᵀ), scaled by degree, on their d leading axes.

    On that scale, whom a node meets at all counts for more than whom it meets most.
    """
    width = X.shape[2]
    all_X, all_Y = X.reshape(-1, width), Y.reshape(-1, width)
    rows, columns = _landmarks(all_X, all_Y), _landmarks(all_Y, all_X)
    sample = _logs(rows, columns)
    row_scale, column_scale = degree_scales(sample)
    rank = min(max(d, 2), *sample.shape)  # with d = 1, a second axis tells large nodes from small
    U, _, V = truncated_svd(sample * row_scale[:, None] * column_scale, rank)

    def project(A: np.ndarray, B: np.ndarray, axes: np.ndarray) -> np.ndarray:
        A = A[:, nodes].reshape(-1, width)
        axes = np.c_[axes, np.ones(len(B))]  # the last column gives the degree
        sums = np.concatenate([_logs(A[run], B) @ axes for run in blocks.slices(len(A), len(B))])
        points, degrees = sums[:, :-1], sums[:, -1:]
        mean = degrees[degrees > 0].mean() if degrees.any() else 1
        return (points / np.sqrt(degrees + mean)).reshape(-1, len(nodes), rank)

    return project(X, columns, V * column_scale[:, None]), project(Y, rows, U * row_scale[:, None])


def _logs(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return np.log1p(np.maximum(X @ Y.T, 0))


def _landmarks(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """The rows of X that have any events, or an even sample of them in order of size."""
    sizes = np.einsum("ik,ik->i", X @ (Y.T @ Y), X)
    order = np.argsort(-sizes, kind="stable")[: np.sum(sizes > ROUNDING * sizes.max())]
    return X[order[:: -(-len(order) // LANDMARKS)]]

"""A point for each node, from a robust fit's X and Y, that says whom it meets and not how often."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics import arguments, blocks
from .._numerics.edge_totals import edge_totals, pair_totals
from .._numerics.svd import truncated_svd
from ..embedding import Embedding
from ..estimators._robust.axes import degree_scales
from ..estimators.robust import robust_duase
from ._clarity import Clarity, clarity

SIDES = ("both", "source", "target")
LANDMARKS = 1000  # a node is described by its rates with at most this many partners
EVENTS_PER_BIN = 20  # from the average node, in the bins of the view by timing
FEWEST_BINS, MOST_BINS = 4, 48  # in that view; 48 resolve a day in half-hours
UNREACHED = 1e-6  # of the longest point: anything shorter is rounding error
# The excess silhouette by which another view must beat the usual one: twice the error of a score,
# and for timing far more, since most logs have shifts that cut across their groups.
HANDICAP, TIMING_HANDICAP = 0.02, 0.1
ONE_WAY = 0.1  # share of the edges that have a reverse, below which meetings may be stored once
COMPONENTS = 5  # principal components kept for each dimension of the fit; the rest are noise
FAINT = 0.01  # a weight below which a node's direction is too unsure to count in a score


@dataclass(frozen=True, eq=False)
class View:
    """A row of `profiles` for each node, from a fit in d dimensions. Its length is its evidence."""

    profiles: np.ndarray
    d: int

    @cached_property
    def directions(self) -> np.ndarray:
        """The rows at length one. A node that no dimension reaches stays at the origin."""
        return self.profiles / np.where(self._reached, self._lengths, np.inf)[:, None]

    @cached_property
    def weights(self) -> np.ndarray:
        """Each direction's precision, which grows as its squared length, up to the mean one's."""
        return np.clip(self._lengths / self._lengths[self._reached].mean(), UNREACHED, 1) ** 2

    @cached_property
    def points(self) -> np.ndarray:
        """The directions in fewer coordinates, where they have far more than d."""
        return principal_components(self.directions, COMPONENTS * max(self.d, 2))

    def clarity(self, K: int, *, beyond_size: bool = False) -> Clarity:
        sure = self.weights > FAINT
        return clarity(self.points[sure], K, np.log(self._lengths[sure]) if beyond_size else None)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.linalg.norm(self.profiles, axis=1)

    @property
    def _reached(self) -> np.ndarray:
        return self._lengths > UNREACHED * self._lengths.max()


def robust(fit: Embedding) -> Embedding:
    """The fit itself if it is a robust one, and otherwise a robust fit to the same counts."""
    return fit if fit.affinity else robust_duase(fit.histogram, fit.d)


def active(fit: Embedding, side: str) -> np.ndarray:
    """Whether each node has an event on that side, (N,)."""
    _check(fit, side)
    sends, receives = fit.histogram.sent.sum(axis=0) > 0, fit.histogram.received.sum(axis=0) > 0
    return {"source": sends, "target": receives, "both": sends | receives}[side]


def worth_trying(fit: Embedding, side: str) -> list[str]:
    """The views that apply, with the usual one first."""
    hist, choices = fit.histogram, ["partners"]
    if side == "both" and not hist.is_bipartite:
        pairs = pair_totals(edge_totals(hist.counts, hist.N)) > 0
        one_way = (pairs * pairs.T).sum() < ONE_WAY * pairs.sum()
        choices.insert(0 if one_way else 1, "contacts")
    return choices + ["timing"] if side != "target" and hist.M > 1 else choices


def clearest(excess: dict[str, float]) -> str:
    """The view whose groups stand out most, from the excess silhouette of each that was tried."""
    usual, *others = excess
    scores = {by: excess[by] - (TIMING_HANDICAP if by == "timing" else HANDICAP) for by in others}
    scores[usual] = excess[usual]
    return max(excess, key=scores.__getitem__)


def best_view(fit: Embedding, side: str, by: str | None, K: int | None) -> View:
    """The view that `by` names, or else the clearest for K groups, or else the usual one."""
    _check(fit, side)
    choices, fit = worth_trying(fit, side), robust(fit)
    arguments.one_of("by", by, [None, *choices])
    if by is not None or K is None or K == 1:
        return view(fit, side, by or choices[0])
    found = {by: view(fit, side, by) for by in choices}
    return found[clearest({by: found[by].clarity(K).excess for by in choices})]


def view(fit: Embedding, side: str, by: str) -> View:
    """The nodes of a robust fit, seen in one of the ways that `clustering.directions` describes."""
    assert fit.affinity is not None
    shares = fit.histogram.shares
    events = shares[:, None, None] * fit.X / fit.affinity.stretch[:, None]
    wanted = np.clip(fit.histogram.total / fit.N / EVENTS_PER_BIN, FEWEST_BINS, MOST_BINS)
    run = int(np.ceil(fit.M / wanted)) if by == "timing" else fit.M
    X, Y = np.add.reduceat(events, np.arange(0, fit.M, run)), fit.Y
    if by == "contacts":
        Y = Y.sum(axis=0, keepdims=True)
        X, Y = np.concatenate([X, Y], axis=2), np.concatenate([Y, X], axis=2) / 2

    sources, targets = _profiles(X.reshape(-1, X.shape[2]), Y.reshape(-1, Y.shape[2]), fit.d)
    sources, targets = (points.reshape(-1, fit.N, points.shape[1]) for points in (sources, targets))
    if side == "both" and fit.histogram.is_bipartite:
        # On common axes, sources lie beside the targets that they prefer.
        return View(by_node(sources + targets.sum(axis=0)), fit.d)
    sides = {"source": [sources], "target": [targets], "both": [sources, targets]}[side]
    return View(by_node(np.concatenate(sides)), fit.d)


def by_node(positions: np.ndarray) -> np.ndarray:
    """(blocks, N, d) as (N, blocks × d)."""
    return positions.transpose(1, 0, 2).reshape(positions.shape[1], -1)


def principal_components(points: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of them, where there are more than that."""
    if min(points.shape) <= count or not np.ptp(points, axis=0).any():
        return points
    U, values, _ = truncated_svd(points - points.mean(axis=0), count)
    return U * values


def _check(fit: Embedding, side: str) -> None:
    arguments.instance("fit", fit, Embedding, "robust_duase or duase")
    arguments.one_of("side", side, SIDES)


def _profiles(X: np.ndarray, Y: np.ndarray, d: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of log(1 + X Yᵀ), scaled by degree, on their d leading axes.

    On that scale, whom a node meets at all counts for more than whom it meets most.
    """
    rows, columns = _landmarks(X, Y), _landmarks(Y, X)
    sample = _logs(rows, columns)
    row_scale, column_scale = degree_scales(sample)
    rank = min(max(d, 2), *sample.shape)  # with d = 1, a second axis tells large nodes from small
    U, _, V = truncated_svd(sample * row_scale[:, None] * column_scale, rank)

    def project(A: np.ndarray, B: np.ndarray, axes: np.ndarray) -> np.ndarray:
        axes = np.c_[axes, np.ones(len(B))]  # the last column gives the degree
        sums = np.concatenate([_logs(A[run], B) @ axes for run in blocks.slices(len(A), len(B))])
        points, degrees = sums[:, :-1], sums[:, -1:]
        return points / np.sqrt(degrees + degrees[degrees > 0].mean())

    return project(X, columns, V * column_scale[:, None]), project(Y, rows, U * row_scale[:, None])


def _logs(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return np.log1p(np.maximum(X @ Y.T, 0))


def _landmarks(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """The rows of X that have any events, or an even sample of them in order of size."""
    sizes = np.einsum("ik,ik->i", X @ (Y.T @ Y), X)
    order = np.argsort(-sizes, kind="stable")[: np.sum(sizes > UNREACHED**2 * sizes.max())]
    return X[order[:: -(-len(order) // LANDMARKS)]]

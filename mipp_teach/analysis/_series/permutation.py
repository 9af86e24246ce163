"""A permutation test of a lasting change, for many series at once.

Each series enters through G, the inner products between its blocks. The squared difference between
before and after, averaged over some splits, is then Σ G ∘ W for a matrix W. Shuffling W is the
same as shuffling the series, so all series and all shuffles take one matrix product.
"""

from functools import cache
from math import ceil

import numpy as np
from scipy import linalg

from ..._numerics.blocks import slices
from ..._numerics.grouping import ratio
from ..._numerics.progress import progress

FIRST_ROUND = 64  # shuffles, which settle most tests. Each later round triples the total
BANK = 192  # orders of the weights, each of which is tried against many orders of a series
ENOUGH = 16  # shuffles that beat the data: the p-value is then known to about a quarter of itself
SMALLEST_Q = 0.0025  # p-values are refined until a q-value among these tests could be this small
FEWEST_TESTS = 200  # a small network's are refined as if it had this many, which costs little
ROUNDING = 1e-3  # a shuffle that ties with the data must count as beating it
PARTS = 5  # of the window. The best of five is nearly as powerful as the best of all splits
SLOW = 3  # the shapes that count as change rather than noise: enough for a move and a return


def splits(Q: np.ndarray) -> np.ndarray:
    """Column k − 1 contrasts the first k blocks with the rest, as Q sees them: (r, B − 1)."""
    return _contrasts(Q, np.tri(len(Q), len(Q) - 1, -1))


def _contrasts(Q: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Unit vectors that contrast the blocks in each column of `members` with the rest."""
    contrasts = Q.T @ members
    contrasts -= contrasts.mean(axis=0)
    return ratio(contrasts, np.linalg.norm(contrasts, axis=0).round(6))


def gains(grams: np.ndarray, Q: np.ndarray) -> np.ndarray:
    """How much each series differs before and after each split: (n, B − 1)."""
    contrasts = splits(Q).astype(grams.dtype)
    products = (grams.reshape(-1, len(contrasts)) @ contrasts).reshape(-1, *contrasts.shape)
    return np.einsum("nsk,sk->nk", products, contrasts)


def packed(grams: np.ndarray) -> np.ndarray:
    """The entries above the diagonal of each matrix, in single precision for speed."""
    r = grams.shape[-1]
    first, second, _ = _above_diagonal(r)
    return grams.reshape(-1, r * r).take(r * first + second, axis=1).astype(np.float32, copy=False)


def scatter_idle(grams: np.ndarray, idle: np.ndarray, rng: np.random.Generator) -> None:
    """Move each series' idle blocks to random places, and keep the others in their order.

    A node that is there for only part of the log is not exchangeable in time, even if its
    partners never change. With its idle blocks scattered, it is.
    """
    rows = np.flatnonzero(idle.any(axis=1))
    old, new = (
        marks.argsort(kind="stable") for marks in (idle[rows], rng.permuted(idle[rows], axis=1))
    )
    order = np.take_along_axis(old, new.argsort(), axis=1)
    by_row = grams[rows[:, None], order]
    grams[rows] = by_row.mT[np.arange(len(rows))[:, None], order]


def weights(Q: np.ndarray) -> np.ndarray:
    """The matrices W of the statistic, (PARTS + 2, r, r). For G of unit trace, Σ G ∘ W averages 0.

    Each of the first measures the difference between before and after, over the splits in one part
    of the window, and one more that between the middle and both ends. The last measures how far a
    node's own correlation between neighbouring blocks would inflate those differences.
    """
    contrasts, r = splits(Q), Q.shape[1]
    parts = np.array_split(contrasts[:, 1:-1], PARTS, axis=1)
    # A change that is later undone: from the second part of the window until the fourth.
    first, last = (np.array_split(np.arange(2, len(Q) - 1), PARTS)[k] for k in (1, -2))
    block = np.arange(len(Q))[:, None, None]
    visits = _contrasts(Q, ((block >= first[:, None]) & (block < last)).reshape(len(Q), -1))
    change = np.array([off_diagonal(part @ part.T) / part.shape[1] for part in [*parts, visits]])
    overall = change.mean(axis=0)
    change *= ratio(np.linalg.norm(overall), np.linalg.norm(change, axis=(1, 2), keepdims=True))

    slow = linalg.eigh(contrasts @ contrasts.T)[1][:, -min(SLOW, r // 4) :]
    fast, neighbours = np.eye(r) - 1 / r - slow @ slow.T, np.eye(r, k=1) + np.eye(r, k=-1)
    noise = off_diagonal(fast @ neighbours @ fast)
    noise *= np.sum(change.mean(axis=0) * neighbours) / np.sum(noise * neighbours)
    # A step also makes neighbours alike. Take that out, or a clear change would hide itself.
    steps = np.hstack(parts[1:-1])
    noise -= overall * ratio(*np.sum([noise, overall] @ steps * steps, axis=1)).max()
    return (r - 1) * np.array([*change, noise])


def _statistic(grams: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each packed G and each order of the packed weights: the largest change over the noise."""
    count, orders, size = weights.shape
    sums = (weights.reshape(-1, size) @ grams.T).reshape(count, orders, -1)
    # Neighbours show only part of what a long burst adds. Without the square, logs in which a
    # few nodes had long bursts gave 9% of p-values under 0.05.
    return (1 + sums[:-1].max(axis=0)) / np.maximum(1 + sums[-1], 1) ** 2


def test(grams: np.ndarray, Q: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The statistic and the p-value of each packed G. Each must have unit trace, or be zero.

    A test stops once `ENOUGH` shuffles have beaten the data (Besag and Clifford, 1991). The fewer
    that go on, the smaller the p-values that they need, and the more shuffles each gets. Each
    shuffle of G is tried against a bank of shuffled weights, so that a million cost little.
    """
    W, r = packed(2 * weights(Q)), Q.shape[1]  # each entry stands for both sides of the diagonal
    observed = _statistic(grams, W[:, None])[0]
    shuffled_W = W.take(_pair_orders(BANK, r, rng), axis=1)
    beaten, tried = np.zeros((2, len(grams)))
    going, shuffles = np.arange(len(grams)), FIRST_ROUND
    while shuffles > 0:
        bank = np.ascontiguousarray(shuffled_W[:, :shuffles])
        for some in slices(ceil(shuffles / BANK), grams.shape[1]):
            orders = _pair_orders(some.stop - some.start, r, rng)
            for part in progress(slices(len(going), orders.size), "Shuffling"):
                rows = going[part]
                shuffled = grams[rows].take(orders, axis=1).reshape(-1, grams.shape[1])
                values = _statistic(shuffled, bank).T.reshape(len(rows), -1)
                beaten[rows] += np.sum(values >= observed[rows, None] - ROUNDING, axis=1)
            tried[going] += len(orders) * bank.shape[1]
        going = going[beaten[going] < ENOUGH]
        shuffles = min(2 * int(tried.max()), still_needed(tried, going))
    return observed, (1 + beaten) / (1 + tried)


def still_needed(tried: np.ndarray, going: np.ndarray) -> int:
    """The further shuffles after which the tests that are still going could reach `SMALLEST_Q`."""
    if len(going) == 0:
        return 0
    return ceil(max(len(tried), FEWEST_TESTS) / len(going) / SMALLEST_Q - tried.max())


def _pair_orders(count: int, r: int, rng: np.random.Generator) -> np.ndarray:
    """Random orders of r blocks, each as an order of the entries above the diagonal."""
    first, second, place = _above_diagonal(r)
    orders = rng.random((count, r)).argsort(axis=1)
    return place.take((r * orders).take(first, axis=1) + orders.take(second, axis=1))


@cache
def _above_diagonal(r: int) -> tuple[np.ndarray, ...]:
    """The rows and the columns of those entries, and the place among them of each entry."""
    first, second = np.triu_indices(r, 1)
    place = np.zeros((r, r), np.intp)
    place[first, second] = place[second, first] = np.arange(len(first))
    return first, second, place


def off_diagonal(matrix: np.ndarray) -> np.ndarray:
    """The matrix without its diagonal, centred so that its rows still add up to zero.

    A block's product with itself says nothing of order, and one burst can make it huge.
    """
    r, matrix = len(matrix), matrix - np.diag(np.diag(matrix))
    sums = matrix.sum(axis=0) / (r - 2)
    return (matrix - sums - sums[:, None] + sums.sum() / (r - 1)) * (1 - np.eye(r))

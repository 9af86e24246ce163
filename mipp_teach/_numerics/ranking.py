"""The largest entries in each row of a sparse matrix plus a low-rank one, which is never formed."""

from typing import Any

import numpy as np
from scipy import sparse

from .blocks import slices
from .nmf import products_at
from .progress import progress

FIRST_LOOK = 16  # columns searched at first, for each entry wanted
WIDENING = 3  # each further search takes in this many times more columns
MOST_WIDTH = 2**12  # blocks of wider rows would be too thin for a quick matrix product


def largest_by_row(
    S: sparse.csr_array, X: np.ndarray, Y: np.ndarray, k: int, barred: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of the k largest entries in each row of S + X Yᵀ, largest first.

    S, X and Y are non-negative. Cells where `barred` is true count as zero, and a column means
    nothing where its value is zero. The answer is exact, though most cells are never computed:
    columns are searched from the most promising down, and a row is finished once no later column
    could beat its k-th best.

    References
    ----------
    Fagin, Lotem and Naor (2003), Optimal aggregation algorithms for middleware.
    """
    k = min(k, len(Y))
    columns, values = _best_filled_cells(S - S * barred, X, Y, k)
    order = _by_best_rank(Y)
    Y, settled = Y[order], (S.astype(bool) + barred)[:, order]

    rows, first, width = np.arange(len(X)), 0, FIRST_LOOK * k
    while len(rows):
        look = slice(first, first + width)
        skipped = settled[rows][:, look]
        for part in progress(slices(len(rows), min(width, MOST_WIDTH)), "Ranking partners"):
            block = rows[part]
            scores = X[block] @ Y[look].T
            scores[skipped[part].nonzero()] = 0
            best = _largest(scores, k)
            rivals = np.hstack([columns[block], order[first + best]])
            scores = np.hstack([values[block], np.take_along_axis(scores, best, axis=1)])
            best = np.argsort(-scores, axis=1, kind="stable")[:, :k]
            columns[block] = np.take_along_axis(rivals, best, axis=1)
            values[block] = np.take_along_axis(scores, best, axis=1)
        first, width = first + width, min(WIDENING * width, max(MOST_WIDTH, k))
        if first >= len(Y):
            break
        rows = rows[X[rows] @ Y[first:].max(axis=0) > values[rows, -1]]
    return columns, values


def _best_filled_cells(S: Any, X: np.ndarray, Y: np.ndarray, k: int) -> tuple[np.ndarray, ...]:
    """The same, among the cells that S fills. Rows with fewer than k are padded with zeros."""
    rows = np.arange(len(X)).repeat(np.diff(S.indptr))
    scores = S.data + products_at(X, Y, rows, S.indices)
    # The least of the maxima of k pieces of a row is no more than its k-th best. Few cells beat it.
    long = np.flatnonzero(np.diff(S.indptr) > k)
    cuts = np.linspace(S.indptr[long], S.indptr[long + 1], k + 1, axis=1, dtype=int)
    maxima = np.maximum.reduceat(np.append(scores, 0), cuts.ravel()).reshape(-1, k + 1)
    floor = np.zeros(len(X))
    floor[long] = maxima[:, :k].min(axis=1)
    order = np.flatnonzero(scores >= floor[rows])
    order = order[np.lexsort((-scores[order], rows[order]))]
    rows = rows[order]
    rank = np.arange(len(rows)) - rows.searchsorted(rows)
    kept = rank < k
    columns, values = np.zeros((len(X), k), int), np.zeros((len(X), k))
    columns[rows[kept], rank[kept]] = S.indices[order[kept]]
    values[rows[kept], rank[kept]] = scores[order[kept]]
    return columns, values


def _by_best_rank(Y: np.ndarray) -> np.ndarray:
    """The rows of Y in order of the best rank that they reach in any dimension."""
    best = np.full(len(Y), len(Y))
    for dimension in Y.T:
        order = np.argsort(-dimension)
        best[order] = np.minimum(best[order], np.arange(len(Y)))
    return np.argsort(best, kind="stable")


def _largest(scores: np.ndarray, k: int) -> np.ndarray:
    """Where the k largest of each row are, in no order."""
    k = min(k, scores.shape[1])
    return np.argpartition(scores, -k, axis=1)[:, -k:]

"""Non-negative matrix factorisation with the Poisson (Kullback-Leibler) loss, by EM."""

from typing import Any

import numpy as np
from scipy import sparse

from .blocks import slices

Factors = tuple[np.ndarray, np.ndarray]

# Pseudo-counts. They keep every entry above zero, where a multiplicative update could not move it.
ROW_PSEUDO_COUNT = 0.1  # events, shared among a row's dimensions
COLUMN_PSEUDO_SHARE = 0.05  # of a typical dimension's events, shared among the columns by size
CROWDED = 0.05  # with this share of the cells filled, dense products are the quicker


def random_factors(shape: tuple[int, int], d: int, rng: np.random.Generator) -> Factors:
    """A place to start from. No entry is near zero."""
    return 0.1 + rng.random((shape[0], d), np.float32), 0.1 + rng.random((shape[1], d), np.float32)


def improved(matrix: sparse.csr_array, starts: list[Factors], iterations: int) -> list[Factors]:
    """From each start, move X Yᵀ towards the matrix with its rows scaled to sum to one.

    Each row of X sums to one, and so does each column of Y. A row's events thus choose a
    dimension by X, and then a column by Y.

    References
    ----------
    Lee and Seung (2001), Algorithms for non-negative matrix factorization.
    """
    counts: Any = matrix.astype(np.float32, copy=False)
    events = counts.data.sum()
    column_shares = (np.ones(counts.shape[0], np.float32) @ counts / events)[:, None]
    if counts.nnz > CROWDED * counts.shape[0] * counts.shape[1]:
        ratio_to = _DenseRatio(counts.toarray())
    else:
        ratio_to = _SparseRatio(counts)  # type: ignore[assignment]
    results = []
    for X, Y in starts:
        d = X.shape[1]
        pseudo_counts = column_shares * np.float32(COLUMN_PSEUDO_SHARE * events / d)
        pseudo_counts += np.float32(COLUMN_PSEUDO_SHARE / len(Y))  # for columns still empty
        for _ in range(iterations):
            ratio, transposed = ratio_to(X, Y)
            # The events of each row, and of each column, that each dimension accounts for.
            X, Y = X * (ratio @ Y), Y * (transposed @ X)
            X += ROW_PSEUDO_COUNT / d
            Y += pseudo_counts
            X /= (X @ np.ones(d, np.float32))[:, None]
            Y /= np.ones(len(Y), np.float32) @ Y
        results.append((X, Y))
    return results


def products_at(X: np.ndarray, Y: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """X[i] · Y[j] at each of some cells (i, j)."""
    products = np.empty(len(rows), X.dtype)
    for part in slices(len(rows), X.shape[1]):
        terms = X.take(rows[part], axis=0)
        terms *= Y.take(columns[part], axis=0)
        products[part] = terms @ np.ones(X.shape[1], X.dtype)
    return products


class _DenseRatio:
    """The counts divided by X Yᵀ, and the transpose of that."""

    def __init__(self, counts: np.ndarray) -> None:
        self.counts = counts

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> tuple[Any, Any]:
        ratio = X @ Y.T
        np.divide(self.counts, ratio, out=ratio)
        return ratio, ratio.T


class _SparseRatio:
    """The same, at the filled cells only. Each call overwrites the result of the one before."""

    def __init__(self, counts: sparse.csr_array) -> None:
        self.counts, self.ratio = counts.data, counts.copy()
        self.transposed = self.ratio.T  # shares its values with the ratio
        self.rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
        self.columns = counts.indices.astype(np.intp)

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> tuple[Any, Any]:
        np.divide(self.counts, products_at(X, Y, self.rows, self.columns), out=self.ratio.data)
        return self.ratio, self.transposed

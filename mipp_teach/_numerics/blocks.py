"""A matrix of counts, a few rows at a time, so that one formula serves dense and sparse storage.

A block's `counts` are all its cells if it is dense, and only the filled ones if it is sparse. So a
formula must give zero wherever the count is zero. For example, each row's Σ n × (x · y) is

    block.matrix(block.counts * block.products(X, Y)).sum(axis=1)
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .progress import progress
from .storage import Counts

CACHE = 2**17  # numbers worked on at a time: a few arrays of this size fit a processor's cache


@dataclass(frozen=True, eq=False)
class DenseBlock:
    """Some `rows` of a NumPy array, as floats."""

    rows: slice
    counts: np.ndarray

    def products(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """A[i] · B[j] at each cell (i, j). A and B have a row for each row and column of all."""
        return A[self.rows] @ B.T

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """values[i] at each cell (i, j)."""
        return values[self.rows, None]

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """values[j] at each cell (i, j)."""
        return values

    def matrix(self, values: np.ndarray | None = None) -> Counts:
        """These rows as a matrix: the counts, or other values in their place."""
        return self.counts if values is None else values


@dataclass(frozen=True, eq=False)
class SparseBlock:
    """Some `rows` of a CSR array, with the methods of `DenseBlock`."""

    rows: slice
    counts: np.ndarray
    columns: np.ndarray
    row_starts: np.ndarray
    width: int

    def products(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return np.einsum("ck,ck->c", self.by_row(A), self.by_column(B))

    def by_row(self, values: np.ndarray) -> np.ndarray:
        return values[self.rows].repeat(np.diff(self.row_starts), axis=0)

    def by_column(self, values: np.ndarray) -> np.ndarray:
        return values.take(self.columns, axis=0)

    def matrix(self, values: np.ndarray | None = None) -> Counts:
        # SciPy may sort the columns in place, so it gets its own copy of them and of the values.
        values = self.counts if values is None else values
        parts: Any = values.copy(), self.columns.copy(), self.row_starts
        return sparse.csr_array(parts, (len(self.row_starts) - 1, self.width))


Block = DenseBlock | SparseBlock


def slices(length: int, numbers_each: int) -> list[slice]:
    """Cut `length` items into runs that each hold about `CACHE` numbers."""
    step = max(1, CACHE // max(1, numbers_each))
    return [slice(first, min(first + step, length)) for first in range(0, length, step)]


def row_blocks(counts: Counts, label: str = "Reading the counts") -> Iterator[Block]:
    """Every row, once and in order.

    A sum down the columns writes a whole row for each block, so a wide matrix has larger blocks.
    """
    height, width = counts.shape
    if not sparse.issparse(counts):
        for rows in progress(slices(height, min(width, CACHE // 16)), label):
            yield DenseBlock(rows, counts[rows].astype(float))
        return
    counts = counts.tocsr()
    work = counts.indptr + np.arange(height + 1)  # the cells and the rows so far
    cuts = work.searchsorted(np.arange(0, work[-1], max(CACHE // 2, width)))
    for top, bottom in progress(list(pairwise(np.union1d(cuts, height).tolist())), label):
        starts = counts.indptr[top : bottom + 1]
        cells = slice(starts[0], starts[-1])
        values, columns = counts.data[cells].astype(float), counts.indices[cells]
        yield SparseBlock(slice(top, bottom), values, columns, starts - starts[0], width)


def times(counts: Counts, right: np.ndarray) -> np.ndarray:
    """counts @ right, with no copy of all the counts as floats."""
    if sparse.issparse(counts):
        return counts @ right
    return np.concatenate([block.matrix() @ right for block in row_blocks(counts)])


def transpose_times(counts: Counts, right: np.ndarray) -> np.ndarray:
    """counts.T @ right, likewise."""
    if sparse.issparse(counts):
        return counts.T @ right
    return np.transpose(sum(right[block.rows].T @ block.matrix() for block in row_blocks(counts)))


def row_products(counts: Counts, step: int) -> np.ndarray:
    """The dot product of each row with the one `step` rows further down."""
    early, late = counts[: counts.shape[0] - step], counts[step:]
    if sparse.issparse(counts):
        return (early * late.astype(float)) @ np.ones(counts.shape[1])
    return np.einsum("ij,ij->i", early, late, dtype=float)


def block_sums(counts: Counts, N: int) -> np.ndarray:
    """The events in each bin and layer, (M, L)."""
    M, L = (size // N for size in counts.shape)
    by_bin, by_layer = (sparse.kron(sparse.eye_array(K), np.ones(N), format="csr") for K in (M, L))
    return sparse.csr_array(by_bin @ counts @ by_layer.T).toarray()


def squared_residuals(
    counts: Counts, X: np.ndarray, Y: np.ndarray, scale: np.ndarray | None = None
) -> list[np.ndarray]:
    """The squares of diag(scale) @ counts − X Yᵀ, summed along each row and down each column.

    With μ = x · y, (n − μ)² = n² − 2 n μ + μ². The first two terms need only the filled cells, and
    the last only the small matrices XᵀX and YᵀY.
    """
    rows, columns = np.zeros(len(X)), np.zeros(len(Y))
    gram, down = Y.T @ Y, Y @ (X.T @ X)
    for block in row_blocks(counts):
        n = block.counts if scale is None else block.counts * block.by_row(scale)
        matrix, squares = block.matrix(n), block.matrix(n**2)
        along = X[block.rows] @ gram - 2 * (matrix @ Y)
        down -= matrix.T @ (2 * X[block.rows])
        rows[block.rows] = squares @ np.ones(len(Y)) + np.einsum("ik,ik->i", along, X[block.rows])
        columns += squares.T @ np.ones(squares.shape[0])
    columns += np.einsum("jk,jk->j", down, Y)
    return [np.maximum(rows, 0), np.maximum(columns, 0)]  # an exact fit can round to below zero

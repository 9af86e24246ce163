"""Work on the edges that have events: the filled cells of a CSR matrix of totals, (N, L N)."""

from typing import Any

import numpy as np
from scipy import sparse

from .blocks import row_blocks
from .storage import Counts, add_blocks


def edge_totals(counts: Counts, N: int) -> sparse.csr_array:
    """Each edge's events over all bins, as sparse floats however the bins are stored."""
    totals = sparse.csr_array(add_blocks(counts, N, counts.shape[0] // N), dtype=float)
    totals.sort_indices()
    return totals


def pair_totals(totals: sparse.csr_array) -> sparse.csr_array:
    """The totals added over the layers, (N, N)."""
    N, cells = totals.shape[0], totals.tocoo()
    return sparse.csr_array((cells.data, (cells.row, cells.col % N)), (N, N))


def with_values(totals: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The same filled cells, holding other values."""
    parts: Any = values, totals.indices, totals.indptr
    return sparse.csr_array(parts, totals.shape)


def products(totals: sparse.csr_array, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """X[i] · Y[j] at each filled cell (i, j)."""
    return np.concatenate([block.products(X, Y) for block in row_blocks(totals)])


def rescaled(totals: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    """diag(rows) @ totals @ diag(columns)."""
    factors = rows.repeat(np.diff(totals.indptr)) * columns[totals.indices]
    return with_values(totals, totals.data * factors)


def scale_edges(counts: Counts, factors: sparse.csr_array) -> Counts:
    """The unfolded counts, with each edge multiplied by its factor in every bin."""
    if np.all(factors.data == 1):
        return counts
    if not sparse.issparse(counts):
        return (counts.reshape(-1, *factors.shape) * factors.toarray()).reshape(counts.shape)
    cells = counts.tocoo()
    values = cells.data * factors[cells.row % factors.shape[0], cells.col]
    return sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)

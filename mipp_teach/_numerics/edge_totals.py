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
    N, width = totals.shape
    return totals @ sparse.kron(np.ones((width // N, 1)), sparse.eye_array(N), format="csr")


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
    """The counts, with each N × K block multiplied by the filled cells of `factors` (N, K)."""
    changes = with_values(factors, factors.data - 1).copy()
    changes.eliminate_zeros()  # few are left, which makes them quick to look up
    changes.sort_indices()
    if changes.nnz == 0:
        return counts
    N, K = changes.shape
    if not sparse.issparse(counts):
        blocks = counts.reshape(-1, N, counts.shape[1] // K, K)
        return (blocks * (1 + changes.toarray()[:, None])).reshape(counts.shape)
    rows = (np.arange(counts.shape[0], dtype=np.int32) % N).repeat(np.diff(counts.indptr))
    values = counts.data * (1 + changes[rows, counts.indices % K])
    return sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)

"""The truncated singular value decomposition behind every embedding."""

from functools import partial

import numpy as np
from scipy import sparse

from .lanczos import in_single_precision, leading_eigenvectors
from .products import SMALL, ScaledMatrix, borrowed_threads
from .storage import Counts


def truncated_svd(
    matrix: Counts,
    d: int,
    *,
    row_scale: np.ndarray | None = None,
    column_scale: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, the singular values and V of diag(row_scale) @ matrix @ diag(column_scale), to rank d.

    The values descend, and the largest entry of each column of V is positive. The values are
    right to 1e-5 and the rank-d fit to 1e-4, both relative, and far better for a small matrix.
    The same input always gives the same result.

    >>> truncated_svd(np.array([[3, 0], [0, 4], [0, 0]]), 1)[1]
    array([4.])
    """
    rows, columns = matrix.shape
    row_scale, row_size = _at_most_one(row_scale, rows)
    column_scale, column_size = _at_most_one(column_scale, columns)
    if rows >= columns:
        U, values, V = _tall_svd(matrix, d, row_scale, column_scale)
    else:
        V, values, U = _tall_svd(matrix.T, d, column_scale, row_scale)
    signs = signs_of_largest(V)
    U *= signs
    V *= signs
    return U, values * row_size * column_size, V


def signs_of_largest(V: np.ndarray) -> np.ndarray:
    """The sign of each column's largest entry. Every embedding makes these positive in Y."""
    return np.sign(V[np.abs(V).argmax(axis=0), np.arange(V.shape[1])])


def _at_most_one(scale: np.ndarray | None, length: int) -> tuple[np.ndarray, float]:
    """A scale divided by its largest entry, so that no square overflows, and that entry."""
    scale = np.ones(length) if scale is None else np.asarray(scale, float)
    size = np.abs(scale).max() or 1.0
    return scale / size, size


def _tall_svd(
    matrix: Counts, d: int, row_scale: np.ndarray, column_scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """V spans the leading eigenvectors of Aᵀ A, and then A V = U Σ gives the rest."""
    with borrowed_threads() as threaded_map:
        A = ScaledMatrix(matrix, row_scale, column_scale, threaded_map)
        basis = _right_subspace(A, matrix, d)
        U, values, turn = _thin_svd(A.times(basis))
        return U[:, :d], values[:d], basis.T @ turn[:d].T


def _right_subspace(A: ScaledMatrix, matrix: Counts, d: int) -> np.ndarray:
    """Orthonormal rows whose span holds the d leading right singular vectors."""
    n, dense = A.shape[1], not sparse.issparse(matrix)
    tolerance = 1e-9 if matrix.size < 2**16 else 5e-5
    if n <= 2 * d:
        return np.eye(n)
    if dense and n <= 100 + 20 * d:  # so few columns that it is quickest to find every vector
        values, vectors = np.linalg.eigh(A.whole_gram())
        if values[-d] > 1e-6 * values[-1]:  # else rounding in Aᵀ A has blurred the last ones
            return vectors.T[::-1][:d]
    if dense and matrix.dtype == np.int32 and matrix.size >= SMALL and d <= 10:
        quick = in_single_precision(partial(A.gram, dtype=np.float32), n, d, tolerance)
        if quick is not None:
            return quick
    return leading_eigenvectors(A.gram, n, d, tolerance)


def _thin_svd(B: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As np.linalg.svd, but through Bᵀ B where that loses little, which is far quicker."""
    _, squares, turn = np.linalg.svd(B.T @ B)
    if squares[-1] <= 1e-5 * squares[0]:
        return np.linalg.svd(B, full_matrices=False)
    values = np.sqrt(squares)
    for top in range(0, len(B), 4096):  # in place: B is the largest array that we make
        B[top : top + 4096] @= turn.T / values
    return B, values, turn


def product_svd(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, the singular values and V of X Yᵀ, found without forming it."""
    (Q_x, R_x), (Q_y, R_y) = np.linalg.qr(X), np.linalg.qr(Y)
    left, values, right = np.linalg.svd(R_x @ R_y.T)
    return Q_x @ left, values, Q_y @ right.T

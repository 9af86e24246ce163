"""The truncated singular value decomposition behind every embedding."""

import numpy as np
from scipy import sparse

from ..storage import Counts
from ..threads import Map, borrowed_threads
from .eigenvectors import ROUGH, in_single_precision, leading_eigenvectors
from .products import SMALL, ScaledMatrix

SVD = tuple[np.ndarray, np.ndarray, np.ndarray]  # U, the singular values and V


def truncated_svd(
    matrix: Counts,
    d: int,
    *,
    row_scale: np.ndarray | None = None,
    column_scale: np.ndarray | None = None,
    power: float = 0,
    rough: bool = False,
) -> SVD:
    """U, the singular values and V of diag(row_scale) @ matrix @ diag(column_scale), to rank d.

    The values descend, and the largest entry of each column of V is positive. The values are
    right to 1e-5 and the rank-d fit to 1e-4, both relative, and far better for a small matrix.
    The same input always gives the same result. U and V come multiplied by Σ to the `power`.

    Where d reaches into the noise, most of the time goes on sorting out its close values. `rough`
    stops short of that: those values may be about 1% too low, and their vectors mixed up.

    >>> truncated_svd(np.array([[3, 0], [0, 4], [0, 0]]), 1)[1]
    array([4.])
    """
    row_scale, row_size = _at_most_one(row_scale, matrix.shape[0])
    column_scale, column_size = _at_most_one(column_scale, matrix.shape[1])
    if not (tall := matrix.shape[0] >= matrix.shape[1]):
        matrix, row_scale, column_scale = matrix.T, column_scale, row_scale
    with borrowed_threads() as threaded_map:
        # V spans the leading eigenvectors of Aᵀ A, and then A V = U Σ gives the rest.
        A = ScaledMatrix(matrix, row_scale, column_scale, threaded_map)
        basis, precision = _right_subspace(A, matrix, d, rough)
        U, to_U, values, turn = _thin_svd(A.times(basis.astype(precision, copy=False)), A.map)
        V, values = basis.T @ turn.T, values * row_size * column_size
        scales = signs_of_largest(V if tall else U @ to_U) * values**power
        to_U, V = to_U * scales, V * scales
        list(A.map(lambda half: _multiply_in_place(half, to_U), np.array_split(U, 2)))
    return (U[:, :d], values[:d], V[:, :d]) if tall else (V[:, :d], values[:d], U[:, :d])


def signs_of_largest(V: np.ndarray) -> np.ndarray:
    """The sign of each column's largest entry. Every embedding makes these positive in Y."""
    return np.sign(V[np.abs(V).argmax(axis=0), np.arange(V.shape[1])])


def _at_most_one(scale: np.ndarray | None, length: int) -> tuple[np.ndarray, float]:
    """A scale divided by its largest entry, so that no square overflows, and that entry."""
    scale = np.ones(length) if scale is None else np.asarray(scale, float)
    size = np.abs(scale).max() or 1.0
    return scale / size, size


def _right_subspace(
    A: ScaledMatrix, matrix: Counts, d: int, rough: bool
) -> tuple[np.ndarray, type]:
    """Orthonormal rows that span the d leading right singular vectors, and the precision needed."""
    n, dense = A.shape[1], not sparse.issparse(matrix)
    tolerance = 1e-9 if matrix.size < 2**16 else ROUGH if rough else 8e-5
    if n <= 2 * d:
        return np.eye(n), float
    if dense and n <= 100 + 20 * d:  # so few columns that it is quickest to find every vector
        values, vectors = np.linalg.eigh(A.whole_gram())
        if values[-d] > 1e-6 * values[-1]:  # else rounding in Aᵀ A has blurred the last ones
            return vectors.T[::-1][:d], float
    elif matrix.dtype == np.int32 and matrix.size >= SMALL:
        quick = in_single_precision(A.gram, n, d, tolerance, A.longest_sum())
        if quick is not None:
            return quick, np.float32
    return leading_eigenvectors(A.gram, n, d, tolerance), float


def _thin_svd(B: np.ndarray, threaded_map: Map) -> tuple[np.ndarray, ...]:
    """C, T, Σ and Vᵀ with B = (C T) Σ Vᵀ. Where Bᵀ B loses little, C is B, which is far quicker."""
    products = sum(threaded_map(lambda half: half.T @ half, np.array_split(B, 2)))
    _, squares, turn = np.linalg.svd(products)
    if squares[-1] <= 1e-5 * squares[0]:
        Q, R = np.linalg.qr(B)
        return Q, *np.linalg.svd(R)
    return B, turn.T / np.sqrt(squares), np.sqrt(squares), turn


def _multiply_in_place(B: np.ndarray, small: np.ndarray) -> None:
    for top in range(0, len(B), 4096):  # in pieces: B is the largest array that we make
        B[top : top + 4096] @= small


def product_svd(X: np.ndarray, Y: np.ndarray) -> SVD:
    """U, the singular values and V of X Yᵀ, found without forming it."""
    (Q_x, R_x), (Q_y, R_y) = np.linalg.qr(X), np.linalg.qr(Y)
    left, values, right = np.linalg.svd(R_x @ R_y.T)
    return Q_x @ left, values, Q_y @ right.T

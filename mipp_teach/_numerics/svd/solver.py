"""The truncated singular value decomposition behind every embedding."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..blocks import slices
from ..grouping import ratio
from ..storage import Counts
from ..threads import Map, borrowed_threads
from .eigenvectors import Accuracy, in_single_precision, leading_eigenvectors
from .lanczos import lanczos
from .products import SMALL, Products

SVD = tuple[np.ndarray, np.ndarray, np.ndarray]  # U, the singular values and V

TINY = 2**16  # stored entries: below this, an answer that is exact to rounding costs no more
EXACT, USUAL, ROUGH = Accuracy(1e-9), Accuracy(8e-5), Accuracy(0.01, rough=True)
WELL_CONDITIONED = 1e-5  # squaring a matrix loses little if its squares span no more than this
POWER_STEPS = 3  # of a sketch: they find a value that is half again as large as the rest
STEPS_FOR_ONE_VALUE = 12  # of Lanczos: they find the largest value of noise to about 1%


class Scaled(NamedTuple):
    """The matrix diag(rows) @ counts @ diag(columns), which is never formed."""

    counts: Counts
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None


def truncated_svd(matrix: Counts | Scaled, d: int, *, rough: bool = False) -> SVD:
    """U, the singular values and V of a matrix, to rank d.

    The values descend, and the largest entry of each column of V is positive. The values are
    right to 1e-5 and the rank-d fit to 1e-4, both relative, and far better for a small matrix.
    The same input always gives the same result.

    Where d reaches into the noise, most of the time goes on sorting out its close values. `rough`
    stops short of that: those values may be about 1% too low, and their vectors mixed up.

    >>> truncated_svd(np.array([[3, 0], [0, 4], [0, 0]]), 1)[1]
    array([4.])
    """
    matrix = matrix if isinstance(matrix, Scaled) else Scaled(matrix)
    counts, rows, columns, size = _normalised(matrix)
    if not (tall := counts.shape[0] >= counts.shape[1]):
        counts, rows, columns = counts.T, columns, rows
    accuracy = ROUGH if rough else EXACT if counts.size < TINY else USUAL
    with borrowed_threads() as threaded_map:
        # V spans the leading eigenvectors of Aᵀ A, and then A V = U Σ gives the rest.
        A = Products(counts, rows, columns, threaded_map)
        basis, precision = _right_subspace(A, counts, d, accuracy)
        U, to_U, values, turn = _thin_svd(A.times(basis.astype(precision, copy=False)), A.map)
        V, values = basis.T @ turn.T, values * size
        signs = signs_of_largest(V if tall else U @ to_U)
        to_U, V = to_U * signs, V * signs
        list(A.map(lambda half: _multiply_in_place(half, to_U), np.array_split(U, 2)))
    return (U[:, :d], values[:d], V[:, :d]) if tall else (V[:, :d], values[:d], U[:, :d])


def next_singular_value(matrix: Scaled, V: np.ndarray) -> float:
    """The value after those of the right singular vectors V, to about 1%."""
    counts, rows, columns, size = _normalised(matrix)
    with borrowed_threads() as threaded_map:
        gram = Products(counts, rows, columns, threaded_map).gram
        *_, last = islice(lanczos(gram, V.T, d=0, start=1), STEPS_FOR_ONE_VALUE)
    return float(size * np.sqrt(last.values[0]))


def sketched_svd(matrix: np.ndarray, d: int) -> tuple[np.ndarray, np.ndarray]:
    """At most d singular values and right vectors of an array, by subspace iteration.

    Those that stand well above the rest are accurate. The others are too low.
    """
    from scipy import linalg  # here, so that `duase` does not wait for it

    A = matrix if (tall := matrix.shape[0] >= matrix.shape[1]) else matrix.T
    if A.shape[1] <= 4 * d:  # finding every vector is then quickest
        B, basis = A.astype(float), np.eye(A.shape[1])
    else:
        basis = np.random.default_rng(0).normal(size=(A.shape[1], d)).astype(A.dtype)
        for _ in range(POWER_STEPS):
            basis = linalg.qr(A.T @ (A @ basis), mode="economic", check_finite=False)[0]
        B = (A @ basis).astype(float)
    squares, turn = np.linalg.eigh(B.T @ B)
    values, turn = np.sqrt(np.maximum(squares[::-1][:d], 0)), turn[:, ::-1][:, :d]
    return values, basis @ turn if tall else ratio(B @ turn, values)


def product_svd(X: np.ndarray, Y: np.ndarray) -> SVD:
    """U, the singular values and V of X Yᵀ, found without forming it."""
    (Q_x, R_x), (Q_y, R_y) = np.linalg.qr(X), np.linalg.qr(Y)
    left, values, right = np.linalg.svd(R_x @ R_y.T)
    return Q_x @ left, values, Q_y @ right.T


def signs_of_largest(V: np.ndarray) -> np.ndarray:
    """The sign of each column's largest entry. Every embedding makes these positive in Y."""
    return np.sign(V[np.abs(V).argmax(axis=0), np.arange(V.shape[1])])


def _normalised(matrix: Scaled) -> tuple[Counts, np.ndarray, np.ndarray, float]:
    """The counts, both scales cut to at most 1 so that no square overflows, and the factor cut."""
    scales, size = [], 1.0
    for scale, length in zip((matrix.rows, matrix.columns), matrix.counts.shape, strict=True):
        scale = np.ones(length) if scale is None else np.asarray(scale, float)
        largest = np.abs(scale).max() or 1.0
        scales.append(scale / largest)
        size *= largest
    return matrix.counts, scales[0], scales[1], size


def _right_subspace(
    A: Products, counts: Counts, d: int, accuracy: Accuracy
) -> tuple[np.ndarray, type]:
    """Orthonormal rows that span the d leading right singular vectors, and the precision needed."""
    n = A.shape[1]
    if n <= 2 * d:
        return np.eye(n), float
    if not sparse.issparse(counts) and n <= 100 + 20 * d:  # finding every vector is then quickest
        values, vectors = np.linalg.eigh(A.whole_gram())
        if values[-d] > WELL_CONDITIONED * values[-1]:
            return vectors.T[::-1][:d], float
    elif counts.size >= SMALL:  # float32 halves the memory that each product reads
        quick = in_single_precision(A.gram, n, d, accuracy, A.longest_sum())
        if quick is not None:
            return quick, np.float32
    return leading_eigenvectors(A.gram, n, d, accuracy), float


def _thin_svd(B: np.ndarray, threaded_map: Map) -> tuple[np.ndarray, ...]:
    """C, T, Σ and Vᵀ with B = (C T) Σ Vᵀ. Where Bᵀ B loses little, C is B, which is far quicker."""
    products = sum(threaded_map(lambda half: half.T @ half, np.array_split(B, 2)))
    _, squares, turn = np.linalg.svd(products)
    if squares[-1] <= WELL_CONDITIONED * squares[0]:
        Q, R = np.linalg.qr(B)
        return Q, *np.linalg.svd(R)
    return B, turn.T / np.sqrt(squares), np.sqrt(squares), turn


def _multiply_in_place(B: np.ndarray, small: np.ndarray) -> None:
    for rows in slices(*B.shape):  # in pieces: B is the largest array that we make
        B[rows] @= small

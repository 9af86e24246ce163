"""The truncated singular value decomposition behind every embedding."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from .storage import Counts


def truncated_svd(
    matrix: Counts,
    d: int,
    *,
    row_scale: np.ndarray | None = None,
    column_scale: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, the singular values and V of diag(row_scale) @ matrix @ diag(column_scale), to rank d.

    The values descend, and the largest entry of each column of V is positive.
    """
    A = matrix.astype(float)
    if row_scale is not None:
        A = A * row_scale[:, None]
    if column_scale is not None:
        A = A * column_scale
    if min(A.shape) <= 2 * d + 20:
        U, values, Vt = np.linalg.svd(A.toarray() if sparse.issparse(A) else A, False)
    else:
        U, values, Vt = svds(A, d, tol=1e-4, rng=0)
    top = np.argsort(-values, kind="stable")[:d]
    U, V = U[:, top], Vt[top].T
    signs = np.sign(V[np.abs(V).argmax(axis=0), np.arange(d)])
    return U * signs, values[top], V * signs


def product_svd(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, the singular values and V of X Yᵀ, found without forming it."""
    (Q_x, R_x), (Q_y, R_y) = np.linalg.qr(X), np.linalg.qr(Y)
    left, values, right = np.linalg.svd(R_x @ R_y.T)
    return Q_x @ left, values, Q_y @ right.T

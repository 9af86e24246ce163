"""How the unfolded counts are held: a SciPy CSR array, or a NumPy array if many are filled."""

from typing import Any

import numpy as np
from scipy import sparse

from . import arguments

Counts = Any  # np.ndarray or sparse.csr_array, of integers, with shape (M N, L N)


def count_type(largest: float) -> type:
    return np.int32 if largest < 2**31 else np.int64


def tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Counts:
    """Count how often each (row, column) occurs."""
    if shape[0] * shape[1] <= len(rows):  # a cell for each event at most, so this is small
        cells = np.bincount(rows.astype(np.intp) * shape[1] + columns, minlength=np.prod(shape))
        return compact(cells.reshape(shape))
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


def compact(counts: np.ndarray) -> Counts:
    """Store a dense array of counts as integers, and sparsely if most are zero."""
    counts = counts.astype(count_type(counts.max()), order="C")
    return counts if np.count_nonzero(counts) > counts.size / 5 else sparse.csr_array(counts)


def unfold(counts: Any) -> tuple[Counts, int]:
    """Check blocks of counts [m][l] and lay them out as one matrix. Also return N."""
    rule = "counts must be an (M, L, N, N) array, or M lists of L sparse (N, N) matrices"
    try:
        shapes = {np.shape(block) for row in counts for block in row}
        lengths = {len(row) for row in counts}
    except (TypeError, ValueError):
        raise ValueError(f"{rule}; got {type(counts).__name__} {np.shape(counts)}.") from None
    shape: Any = next(iter(shapes), ())
    if len(shapes) != 1 or len(lengths) != 1 or len(shape) != 2 or not shape[0] == shape[1] > 0:
        raise ValueError(
            f"{rule}; got {len(counts)} lists of lengths {sorted(lengths)}, "
            f"with blocks of shapes {sorted(shapes)}."
        )
    N = shape[0]
    if any(sparse.issparse(block) for row in counts for block in row):
        matrix = sparse.block_array([[sparse.coo_array(block) for block in row] for row in counts])
        arguments.whole_counts("counts", matrix.data)
        matrix = matrix.astype(count_type(matrix.data.sum(dtype=float))).tocsr()
        matrix.eliminate_zeros()
        return matrix, N
    array = np.asarray(counts)
    arguments.whole_counts("counts", array)
    return compact(array.transpose(0, 2, 1, 3).reshape(len(array) * N, -1)), N


def scale_rows(counts: Counts, factors: np.ndarray) -> Counts:
    """Multiply each row by its factor, keeping sparse counts sparse."""
    if not sparse.issparse(counts):
        return counts * factors[:, None]
    values = counts.data * factors.repeat(np.diff(counts.indptr))
    return sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)

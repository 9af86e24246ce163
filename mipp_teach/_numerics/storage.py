"""How the unfolded counts are held: a SciPy CSR array, or a NumPy array if many are filled."""

from typing import Any

import numpy as np
from scipy import sparse

from . import arguments

Counts = Any  # np.ndarray or sparse.csr_array, of integers, with shape (M N, L N)
MAX_SIDE = 20_000_000  # the most rows, or columns, that events are counted into


def count_type(largest: float) -> type:
    return np.int32 if largest < 2**31 else np.int64


def refuse_too_large(M: int, L: int, N: int) -> None:
    """Even empty rows and columns take memory, here and in an embedding."""
    for name, size, remedy in ("M", M, "Use fewer bins"), ("L", L, "Use events.top_layers"):
        if size * N > MAX_SIDE:
            raise ValueError(
                f"{name} × N must be at most {MAX_SIDE:,}; got {size:,} × {N:,}. "
                f"{remedy}, or keep fewer nodes with events.active."
            )


def tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Counts:
    """Count how often each (row, column) occurs."""
    cells = np.multiply(rows, shape[1], dtype=count_type(shape[0] * shape[1]))
    cells += columns
    return tally_cells(cells, shape)


def tally_cells(cells: np.ndarray, shape: tuple[int, int], weights: Any = None) -> Counts:
    """The same, for cells that are numbered along the rows. The numbers get overwritten.

    With `weights`, each occurrence counts that many times.
    """
    size = shape[0] * shape[1]
    if weights is not None:
        weights = weights.astype(count_type(weights.sum()))
        places: Any = [k.astype(count_type(max(shape))) for k in np.divmod(cells, shape[1])]
        return settled(sparse.csr_array((weights, tuple(places)), shape))
    if size <= len(cells):  # a cell for each event at most, so this is small
        return compact(np.bincount(cells, minlength=size).reshape(shape))
    # Sorting puts the cells in the order of a CSR array, with equal ones side by side.
    cells.sort()
    changes = np.ones(len(cells) + 1, bool)
    np.not_equal(cells[1:], cells[:-1], out=changes[1:-1])
    starts = np.flatnonzero(changes)
    filled, integers = cells.take(starts[:-1]), count_type(len(cells))
    counts = np.subtract(starts[1:], starts[:-1], out=np.empty(len(filled), integers))
    rows = np.floor_divide(filled, shape[1], out=cells[: len(filled)])
    if 10 * shape[0] < len(rows):  # for few rows, searching is the quicker
        row_starts = rows.searchsorted(np.arange(shape[0] + 1, dtype=rows.dtype))
    else:
        row_starts = np.append(0, np.bincount(rows, minlength=shape[0]).cumsum())
    filled -= np.multiply(rows, shape[1], out=rows)  # the columns; quicker than %
    parts: Any = counts, filled.astype(integers, copy=False), row_starts.astype(integers)
    return sparse.csr_array(parts, shape)


def settled(counts: Counts) -> Counts:
    """Sparse counts, held as `tally` would hold the same events."""
    counts.eliminate_zeros()
    crowded = counts.nnz > counts.shape[0] * counts.shape[1] / 5
    return (
        compact(counts.toarray()) if crowded and np.prod(counts.shape) <= total(counts) else counts
    )


def filled_cells(counts: Counts) -> sparse.coo_array:
    """The cells that are not zero, row by row."""
    cells = sparse.coo_array(counts, copy=True)
    cells.eliminate_zeros()
    cells.sum_duplicates()  # which also sorts them
    return cells


def _stored(counts: Counts) -> np.ndarray:
    """The values alone. SciPy's own sum and max would first sort each row."""
    return counts.data if sparse.issparse(counts) else counts


def total(counts: Counts) -> int:
    return int(_stored(counts).sum())


def is_empty(counts: Counts) -> bool:
    stored = _stored(counts).ravel("K")
    return not (stored[:1000].any() or stored.any())  # the first few nearly always settle it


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


def add_blocks(counts: Counts, N: int, run: int) -> Counts:
    """Add up each `run` consecutive blocks of N rows. The last run may be shorter."""
    integers = count_type(int(_stored(counts).max(initial=0)) * run)
    if not sparse.issparse(counts):
        blocks = counts.reshape(-1, N, counts.shape[1])
        sums = blocks[::run].astype(integers, order="C")
        for k in range(1, run):
            sums[: len(blocks[k::run])] += blocks[k::run]
        return sums.reshape(-1, counts.shape[1])
    rows = np.arange(counts.shape[0], dtype=count_type(counts.shape[0]))
    new_rows = rows // N // run * N + rows % N
    return sparse.csr_array((np.ones(len(rows), integers), (new_rows, rows))) @ counts


def scale_rows(counts: Counts, factors: np.ndarray) -> Counts:
    """Multiply each row by its factor, keeping sparse counts sparse."""
    if not sparse.issparse(counts):
        return counts * factors[:, None]
    values = counts.data * factors.repeat(np.diff(counts.indptr))
    return sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)


def thinned(counts: Counts, chance: float, rng: np.random.Generator) -> Counts:
    """Keep each event with this chance. The same seed keeps the same ones in either storage."""
    if not sparse.issparse(counts):
        kept = np.empty_like(counts)
        for row, kept_row in zip(counts, kept, strict=True):  # the draws are 64-bit, so not at once
            kept_row[:] = rng.binomial(row, chance)
        return kept
    thin = counts.sorted_indices()
    thin.data[:] = rng.binomial(thin.data, chance)
    thin.eliminate_zeros()
    return thin


def upper_half_mirrored(counts: Counts, N: int) -> Counts:
    """Replace each block's count from j to i by its count from i to j, for i < j."""
    if not sparse.issparse(counts):
        blocks = counts.reshape(-1, N, counts.shape[1] // N, N)
        below = np.tri(N, k=-1, dtype=bool)[:, None]
        return np.where(below, blocks.swapaxes(1, 3), blocks).reshape(counts.shape)
    cells = sparse.coo_array(counts)
    step = cells.col % N - cells.row % N  # j − i
    kept, above = step >= 0, step > 0
    rows = np.r_[cells.row[kept], (cells.row + step)[above]]
    columns = np.r_[cells.col[kept], (cells.col - step)[above]]
    values = np.r_[cells.data[kept], cells.data[above]]
    return sparse.csr_array((values, (rows, columns)), shape=counts.shape)


def is_symmetric(counts: Counts, N: int) -> bool:
    """Whether each N × N block equals its transpose."""
    return not (upper_half_mirrored(counts, N) != counts).sum()

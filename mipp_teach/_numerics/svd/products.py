"""Products with a large matrix of counts, shared among threads and in its own storage.

Vectors are the rows of an array. The matrix is cut into parts by its size alone, so no result
depends on the number of threads.
"""

from collections.abc import Iterator
from copy import copy
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import Any

import numpy as np
from scipy import sparse

from ..storage import Counts
from ..threads import Map

SMALL = 2**19  # stored entries: below this, threads and float32 cost more than they save
SLAB_BYTES = 2**22  # of a dense matrix, turned into floats at a time: they stay in the cache


class Products:
    """Products with A = diag(row_scale) @ counts @ diag(column_scale), which is never formed."""

    def __init__(
        self,
        counts: Counts,
        row_scale: np.ndarray,
        column_scale: np.ndarray,
        threaded_map: Map,
    ) -> None:
        self.shape, self.column_scale = counts.shape, column_scale
        parts = _number_of_parts(counts)
        self.map = threaded_map if parts > 1 else map
        kind: Any = _DenseRows
        cuts = np.arange(parts + 1) * self.shape[0] // parts
        if sparse.issparse(counts):
            kind, counts = _SparseRows, counts.tocsr()
            cuts[1:-1] = counts.indptr.searchsorted(np.arange(1, parts) * counts.nnz // parts)
        self.parts = list(self.map(lambda ends: kind(counts, row_scale, *ends), pairwise(cuts)))

    def gram(self, vectors: np.ndarray) -> np.ndarray:
        """Aᵀ A v for each v, in the vectors' own precision: from shape (k, columns) to the same."""
        vectors = self._scaled(vectors)
        total = reduce(iadd, self.map(lambda part: part.gram(vectors), self.parts))
        return np.multiply(total, self.column_scale, dtype=vectors.dtype, order="C")

    def longest_sum(self) -> int:
        """The most terms that a product adds up one by one."""
        return max(self.map(lambda part: part.longest_sum(), self.parts))

    def whole_gram(self) -> np.ndarray:
        """Aᵀ A itself, for dense counts."""
        inner = sum(self.map(lambda part: part.whole_gram(), self.parts))
        return inner * self.column_scale * self.column_scale[:, None]

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """A v for each v, as columns: from shape (k, columns) to (rows, k)."""
        vectors, result = self._scaled(vectors), np.empty((self.shape[0], len(vectors)))
        list(self.map(lambda part: part.times(vectors, result), self.parts))
        return result

    def _scaled(self, vectors: np.ndarray) -> np.ndarray:
        order: Any = "F" if len(vectors) > 2 else "C"  # as each part will want them
        return np.multiply(vectors, self.column_scale, dtype=vectors.dtype, order=order)


def _number_of_parts(counts: Counts) -> int:
    if not sparse.issparse(counts):
        return 1 if counts.size < SMALL else 2 if counts.size < 32 * SMALL else 8
    # A part is read several times in each product, so it should fit in the cache. But each part
    # also gives a whole vector to add up.
    entries = max(SMALL, 30 * counts.shape[1])
    return 1 if counts.nnz < SMALL / 4 else 2 * min(-(-counts.nnz // (2 * entries)), 32)


class _SparseRows:
    """The rows from `start` to `stop` of a CSR matrix. The first empty row stands for all."""

    def __init__(self, counts: Counts, scale: np.ndarray, start: int, stop: int) -> None:
        # In order of length, so that the processor foresees where each row ends: a quarter quicker.
        lengths = np.diff(counts.indptr[start : stop + 1]).clip(max=2**16 - 1).astype(np.uint16)
        order = lengths.argsort(kind="stable")[max(np.count_nonzero(lengths == 0) - 1, 0) :]
        self.rows, self.places = slice(start, stop), np.zeros(stop - start, np.intp)
        self.places[order] = np.arange(len(order))
        self.counts, self.scale = counts[start + order], scale[start + order]
        self.by_precision: dict[np.dtype, tuple[Counts, Counts]] = {}

    def longest_sum(self) -> int:
        filled = copy(self.counts)
        filled.data = np.ones(filled.nnz, np.int32)
        in_rows, in_columns = np.diff(filled.indptr), np.ones(filled.shape[0], np.int32) @ filled
        return int(max(in_rows.max(initial=0), in_columns.max()))

    def gram(self, vectors: np.ndarray) -> np.ndarray:
        matrix, transpose = self._in_precision(vectors.dtype)
        if len(vectors) <= 2:  # SciPy too is quicker if it gets them singly
            return np.array([transpose @ (matrix @ v) for v in vectors])
        return (transpose @ (matrix @ vectors.T)).T

    def times(self, vectors: np.ndarray, result: np.ndarray) -> None:
        matrix, _ = self._in_precision(vectors.dtype)
        result[self.rows] = (matrix @ vectors.T).take(self.places, axis=0)

    def _in_precision(self, dtype: np.dtype) -> tuple[Counts, Counts]:
        if dtype not in self.by_precision:
            matrix = copy(self.counts)  # shares the indices
            matrix.data = matrix.data.astype(dtype)
            if (self.scale != 1).any():
                matrix.data *= self.scale.astype(dtype).repeat(np.diff(matrix.indptr))
            self.by_precision[dtype] = matrix, matrix.T
        return self.by_precision[dtype]


class _DenseRows:
    """The rows from `start` to `stop` of a NumPy array."""

    def __init__(self, counts: Counts, scale: np.ndarray, start: int, stop: int) -> None:
        self.rows = slice(start, stop)
        self.counts, self.scale = counts[self.rows], scale[self.rows]
        if counts.size < SMALL:
            self.counts = self.counts.astype(float, copy=False)

    def longest_sum(self) -> int:
        """BLAS is accurate along memory. Across it, we measure errors as if it added in fours."""
        across = (
            self._height(np.float32) if self.counts.flags.c_contiguous else self.counts.shape[1]
        )
        return max(across, 1000) // 4

    def _height(self, dtype: Any) -> int:
        row_bytes = self.counts.shape[1] * np.dtype(dtype).itemsize
        return min(max(SLAB_BYTES // row_bytes, 16), 2048)

    def slabs(self, dtype: Any) -> Iterator[tuple[slice, np.ndarray]]:
        """A few rows at a time, as floats. Each slab is good until the next."""
        height = self._height(dtype)
        order: Any = "C" if self.counts.flags.c_contiguous else "F"
        room = np.empty(self.counts[:height].size, dtype)  # reused, as fresh memory is slow
        for top in range(0, len(self.counts), height):
            rows = slice(top, top + height)
            slab = floats = self.counts[rows]
            if slab.dtype != dtype or not slab.flags.forc:  # BLAS wants floats with no gaps
                floats = room[: slab.size].reshape(slab.shape, order=order)
                floats[:] = slab
            yield rows, floats

    def whole_gram(self) -> np.ndarray:
        scaled = (slab * self.scale[rows, None] for rows, slab in self.slabs(float))
        return sum((slab.T @ slab for slab in scaled), np.zeros(()))

    def gram(self, vectors: np.ndarray) -> np.ndarray:
        total, weight = np.zeros(vectors.shape), (self.scale**2).astype(vectors.dtype)
        for rows, slab in self.slabs(vectors.dtype):
            total += each_times(each_times(vectors, slab.T) * weight[rows], slab)
        return total

    def times(self, vectors: np.ndarray, result: np.ndarray) -> None:
        for rows, slab in self.slabs(vectors.dtype):
            result[self.rows][rows] = (each_times(vectors, slab.T) * self.scale[rows]).T


def each_times(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """vectors @ matrix. BLAS is quicker with one or two vectors if it gets them singly."""
    if len(vectors) > 2:
        return vectors.dot(matrix)  # unlike @, this always lets other threads run
    return np.array([v.dot(matrix) for v in vectors])

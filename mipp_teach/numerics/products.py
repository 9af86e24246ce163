"""Products with a large matrix of counts, shared among threads and in its own storage.

Vectors are the rows of an array. The matrix is cut into parts by its size alone, so no result
depends on the number of threads.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cache, reduce
from itertools import pairwise
from operator import iadd, imul
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from .storage import Counts

SMALL = 2**19  # stored entries: below this, threads cost more than they save
SLAB_BYTES = 2**21  # of a dense matrix, turned into floats at a time: they stay in the cache
_changing_threads = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def borrowed_threads() -> Iterator[Callable[..., Any]]:
    """Take over the threads that BLAS may use, and give a `map` that runs on them.

    BLAS gains little from threads on our thin products. Inside a joblib worker it has been
    allowed only its share of the cores, and so we take no more than that.
    """
    with ExitStack() as stack:
        with _changing_threads:
            threads = min((library.num_threads for library in _blas().lib_controllers), default=1)
            if threads > 1:
                stack.enter_context(_blas().limit(limits=1))
        yield stack.enter_context(ThreadPoolExecutor(threads)).map if threads > 1 else map


class ScaledMatrix:
    """A = diag(row_scale) @ counts @ diag(column_scale), which is never formed."""

    def __init__(
        self,
        counts: Counts,
        row_scale: np.ndarray,
        column_scale: np.ndarray,
        threaded_map: Callable[..., Any],
    ) -> None:
        self.shape, self.column_scale = counts.shape, column_scale
        parts = 1 if counts.size < SMALL else 2 if counts.size < 32 * SMALL else 8
        self.map = threaded_map if parts > 1 else map
        kind: Any = _DenseRows
        cuts = np.arange(parts + 1) * self.shape[0] // parts
        if sparse.issparse(counts):
            kind, counts = _SparseRows, counts.tocsr()
            cuts[1:-1] = counts.indptr.searchsorted(np.arange(1, parts) * counts.nnz // parts)
        self.parts = list(self.map(lambda ends: kind(counts, row_scale, *ends), pairwise(cuts)))

    def gram(self, vectors: np.ndarray) -> np.ndarray:
        """Aᵀ A v for each v, in the vectors' own precision: from shape (k, columns) to the same."""
        scale = self.column_scale.astype(vectors.dtype, copy=False)
        vectors = vectors * scale
        total = reduce(iadd, self.map(lambda part: part.gram(vectors), self.parts))
        return np.multiply(total, scale, dtype=vectors.dtype, order="C")

    def longest_sum(self) -> int:
        """The most terms that a product adds up one by one."""
        return max(self.map(lambda part: part.longest_sum(), self.parts))

    def whole_gram(self) -> np.ndarray:
        """Aᵀ A itself, for dense counts."""
        inner = sum(self.map(lambda part: part.whole_gram(), self.parts))
        return inner * self.column_scale * self.column_scale[:, None]

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """A v for each v, as columns: from shape (k, columns) to (rows, k)."""
        vectors = np.multiply(vectors, self.column_scale, dtype=vectors.dtype)
        result = np.empty((self.shape[0], len(vectors)))
        list(self.map(lambda part: part.times(vectors, result), self.parts))
        return result


class _SparseRows:
    """The rows from `start` to `stop` of a CSR matrix. The first empty row stands for all."""

    def __init__(self, counts: Counts, scale: np.ndarray, start: int, stop: int) -> None:
        # In order of length, so that the processor foresees where each row ends: a quarter quicker.
        lengths = np.diff(counts.indptr[start : stop + 1]).clip(max=2**16 - 1).astype(np.uint16)
        order = lengths.argsort(kind="stable")[max(np.count_nonzero(lengths == 0) - 1, 0) :]
        self.rows, self.places = slice(start, stop), np.zeros(stop - start, np.intp)
        self.places[order] = np.arange(len(order))
        self.matrix = counts[start + order]
        scales = scale[start + order].repeat(np.diff(self.matrix.indptr))
        self.matrix.data = imul(scales, self.matrix.data)
        self.by_precision: dict[np.dtype, tuple[Counts, Counts]] = {}

    def longest_sum(self) -> int:
        in_rows, in_columns = np.diff(self.matrix.indptr), np.bincount(self.matrix.indices)
        return int(max(in_rows.max(initial=0), in_columns.max(initial=0)))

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
            matrix = copy(self.matrix)  # shares the indices
            matrix.data = matrix.data.astype(dtype, copy=False)
            self.by_precision[dtype] = matrix, matrix.T
        return self.by_precision[dtype]


class _DenseRows:
    """The rows from `start` to `stop` of a NumPy array."""

    def __init__(self, counts: Counts, scale: np.ndarray, start: int, stop: int) -> None:
        self.counts = counts.astype(float, copy=False) if counts.size < SMALL else counts
        self.scale, self.start, self.stop = scale, start, stop

    def longest_sum(self) -> int:
        return self.counts.shape[1] // 8  # BLAS keeps at least eight running totals

    def slabs(self, dtype: Any) -> Iterator[tuple[slice, np.ndarray]]:
        """A few rows at a time, as floats. Each slab is good until the next."""
        height = max(16, SLAB_BYTES // (self.counts.shape[1] * np.dtype(dtype).itemsize))
        floats = np.empty_like(self.counts[:height], dtype)  # reused, as fresh memory is slow
        for top in range(self.start, self.stop, height):
            rows = slice(top, min(top + height, self.stop))
            if (slab := self.counts[rows]).dtype != dtype:
                floats[: len(slab)] = slab
                slab = floats[: len(slab)]
            yield rows, slab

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
            result[rows] = (each_times(vectors, slab.T) * self.scale[rows]).T


def each_times(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """vectors @ matrix. BLAS is quicker with one or two vectors if it gets them singly."""
    return vectors @ matrix if len(vectors) > 2 else (vectors[:, None] @ matrix)[:, 0]

"""Products with a large matrix of counts, shared among threads and in its own storage.

Vectors are the rows of an array. The matrix is cut into parts by its size alone, so no result
depends on the number of threads.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from operator import imul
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

    def gram(self, vectors: np.ndarray, dtype: type = float) -> np.ndarray:
        """Aᵀ A v for each v: from shape (k, columns) to the same. `dtype` is for dense counts."""
        vectors = (vectors * self.column_scale).astype(dtype, copy=False)
        return sum(self.map(lambda part: part.gram(vectors), self.parts)) * self.column_scale

    def whole_gram(self) -> np.ndarray:
        """Aᵀ A itself, for dense counts."""
        inner = sum(self.map(lambda part: part.whole_gram(), self.parts))
        return inner * self.column_scale * self.column_scale[:, None]

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """A v for each v, as columns: from shape (k, columns) to (rows, k)."""
        vectors, result = vectors * self.column_scale, np.zeros((self.shape[0], len(vectors)))
        list(self.map(lambda part: part.times(vectors, result), self.parts))
        return result


class _SparseRows:
    """The rows from `start` to `stop` of a CSR matrix, less the empty ones."""

    def __init__(self, counts: Counts, scale: np.ndarray, start: int, stop: int) -> None:
        # In order of length, so that the processor foresees where each row ends: a quarter quicker.
        lengths = np.diff(counts.indptr[start : stop + 1]).clip(max=2**16 - 1).astype(np.uint16)
        self.rows = start + lengths.argsort(kind="stable")[np.count_nonzero(lengths == 0) :]
        self.matrix = counts[self.rows]
        self.matrix.data = self.matrix.data.astype(float, copy=False)
        self.transpose, self.scale = self.matrix.T, scale[self.rows]
        self.weight = self.scale**2

    def gram(self, vectors: np.ndarray) -> np.ndarray:
        if len(vectors) <= 2 and self.matrix.nnz < 2 * SMALL:  # in the cache, singly is quicker
            return np.array([self.transpose @ imul(self.matrix @ v, self.weight) for v in vectors])
        return (self.transpose @ imul(self.matrix @ vectors.T, self.weight[:, None])).T

    def times(self, vectors: np.ndarray, result: np.ndarray) -> None:
        result[self.rows] = imul(self.matrix @ vectors.T, self.scale[:, None])


class _DenseRows:
    """The rows from `start` to `stop` of a NumPy array."""

    def __init__(self, counts: Counts, scale: np.ndarray, start: int, stop: int) -> None:
        self.small = counts.size < SMALL
        self.counts = counts.astype(float, copy=False) if self.small else counts
        self.scale, self.start, self.stop = scale, start, stop

    def slabs(self, dtype: Any) -> Iterator[tuple[slice, np.ndarray]]:
        """A few rows at a time, as floats."""
        row_bytes = self.counts.shape[1] * np.dtype(dtype).itemsize
        height = self.stop if self.small else max(16, SLAB_BYTES // row_bytes)
        for top in range(self.start, self.stop, height):
            rows = slice(top, min(top + height, self.stop))
            yield rows, self.counts[rows].astype(dtype, copy=False)

    def whole_gram(self) -> np.ndarray:
        scaled = (slab * self.scale[rows, None] for rows, slab in self.slabs(float))
        return sum((slab.T @ slab for slab in scaled), np.zeros(()))

    def gram(self, vectors: np.ndarray) -> np.ndarray:
        total, weight = np.zeros(vectors.shape), (self.scale**2).astype(vectors.dtype)
        for rows, slab in self.slabs(vectors.dtype):
            total += _each(_each(vectors, slab.T) * weight[rows], slab)
        return total

    def times(self, vectors: np.ndarray, result: np.ndarray) -> None:
        for rows, slab in self.slabs(float):
            result[rows] = (_each(vectors, slab.T) * self.scale[rows]).T


def _each(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """vectors @ matrix. BLAS is quicker with one or two vectors if it gets them singly."""
    return vectors @ matrix if len(vectors) > 2 else (vectors[:, None] @ matrix)[:, 0]

"""Lanczos: ever better eigenvectors of a Gram matrix G = Aᵀ A, from products with it alone.

Vectors are the rows of an array.

References
----------
Wu and Simon (2000), Thick-restart Lanczos method for large symmetric eigenvalue problems, SIAM
Journal on Matrix Analysis and Applications 22.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from .products import each_times

Product = Callable[[np.ndarray], np.ndarray]
CLEAR = 1e7  # a value this many times the rounding error is not blurred by it
MARGIN = 100  # a new direction must be this many times longer than the errors in it


@dataclass(frozen=True)
class Ritz:
    """Ritz values and vectors: the best eigenpairs in the basis. Good until the next step."""

    values: np.ndarray  # the d wanted, and the next one
    residuals: np.ndarray  # |G v - value v| for each
    spreads: np.ndarray  # from each wanted value down to the last that one block could see with it
    rounding: float  # a generous measure of the rounding errors in G v
    vectors: Callable[[int], np.ndarray]  # works out that many of the leading vectors


def lanczos(
    gram: Product, found: np.ndarray, d: int, start: int | np.ndarray, largest: float = 0.0
) -> Iterator[Ritz]:
    """Block Lanczos with restarts, at right angles to the vectors already `found`.

    Grows an orthonormal basis Q of the span of v, G v, G² v, ..., and takes the eigenvectors of
    the small matrix H = Q G Qᵀ. `start` is the first block of vectors, or how many to draw at
    random. `largest` is the largest value found, if any. The work is in the precision of `found`.
    """
    (first, n), precision = found.shape, found.dtype
    block = start if isinstance(start, int) else len(start)
    unit = 8 * float(np.finfo(precision).eps)
    rng, room = np.random.default_rng(first), min(n - first, 3 * d + 8 * block + 30)
    basis, H = np.empty((first + room, n), precision), np.zeros((room, room))
    basis[:first], Q, size = found, basis[first:], 0
    # Random ones are positive, like the first eigenvector of counts.
    new = rng.random((min(block, room), n)) if isinstance(start, int) else start.astype(float)
    _take_out(new, found)
    new = _orthonormal(new)[0]
    coupled = 0  # G new has large parts along Q only from this row on

    def vectors(count: int) -> np.ndarray:
        V = ritz[:count].astype(precision) @ Q[:size]
        # One more product with G comes free. It would only add rounding to a blurred vector.
        clear = values[:count] > (CLEAR * rounding if precision == np.float64 else 0)
        V[clear] += ritz[:count][clear, last] / values[:count][clear, None] @ rest
        return _orthonormal(V)[0]

    while True:
        last = slice(size, size := size + len(new))
        Q[last], known = new, basis[: first + size]
        rest = gram(Q[last])
        near = _take_out(rest, Q[coupled:size])
        far = _take_out(rest, known)  # only rounding errors, which would grow if left in
        H[last, :size] = far[:, first:]
        H[last, coupled:size] += near
        new, lengths = _orthonormal(rest)

        # The rows of `ritz` are the Ritz vectors, written in the basis Q.
        values, ritz = np.linalg.eigh(H[:size, :size])
        values, ritz = np.maximum(values[::-1], 0), ritz.T[::-1]
        rounding = unit * np.sqrt(max(largest, values[0]))
        rounding *= max(np.sqrt(values[0]), rounding)
        if size > d:
            residuals = np.linalg.norm(ritz[: d + 1, last] @ lengths, axis=1)
            spreads = values[:d] - values.take(np.arange(d) + block - 1, mode="clip")
            yield Ritz(values[: d + 1], residuals, spreads, rounding, vectors)
        if len(known) == n:  # the basis fills the space, so that estimate was exact
            return

        shortest, coupled = np.abs(lengths.diagonal()).min(), last.start
        negligible = max(rounding, MARGIN * unit * np.abs(far).max()) or 1.0
        if shortest <= negligible:  # nothing new: go on in a random direction
            rest = rest + rng.normal(0, negligible / np.sqrt(n), rest.shape)
            _take_out(rest, known)
            new = _orthonormal(rest)[0]
        new = new[: n - len(known)]
        if shortest <= max(negligible, MARGIN * np.abs(far).max(), np.abs(lengths).max() / MARGIN):
            _take_out(new, known)  # much cancelled, which magnifies rounding
            new = _orthonormal(new)[0]
        if size + len(new) > room:  # restart from the better half
            keep = (d + size) // 2
            Q[:keep] = ritz[:keep].astype(precision) @ Q[:size]
            H[:keep, :keep] = np.diag(values[:keep])
            size, coupled = keep, 0


def _take_out(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Remove the vectors' parts along the basis, in place, and return the size of each."""
    parts = each_times(vectors, basis.T)
    vectors -= each_times(parts, basis)
    return parts


def _orthonormal(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal rows Q and a lower triangle T, with vectors = T Q."""
    vectors = vectors.astype(float, copy=False)
    products = each_times(vectors, vectors.T)
    lengths = np.sqrt(products.diagonal())
    # Rows that are far from parallel can go by Cholesky, which is several times quicker than QR.
    if lengths.min() > 0 and np.linalg.eigvalsh(products / lengths / lengths[:, None])[0] > 0.01:
        T = np.linalg.cholesky(products)
        return np.linalg.inv(T / lengths[:, None]) / lengths @ vectors, T
    Q, R = np.linalg.qr(vectors.T)
    return Q.T, R.T

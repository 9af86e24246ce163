"""The leading eigenvectors of a Gram matrix G = Aᵀ A, from products with it alone.

Vectors are the rows of an array.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from tqdm import tqdm

Product = Callable[[np.ndarray], np.ndarray]
ROUNDING = 8 * np.finfo(float).eps
CLEAR = 1e7  # a value this many times the rounding error is not blurred by it


@dataclass(frozen=True)
class Estimate:
    """Where Lanczos stands after a step. It is good until the next step."""

    values: np.ndarray  # the d wanted, and the next one
    residuals: np.ndarray  # |G v - value v| for each
    noise: float  # the size of the rounding errors in G v
    vectors: Callable[[], np.ndarray]  # works out the d vectors

    def allowed(self, tolerance: float) -> np.ndarray:
        """The residuals that will do. A vector's error is at most its residual over a gap.

        The gap to the unwanted values decides the fit. The gap to the next value decides the
        single vector, and whether a third value could be hiding in a close pair.
        """
        wanted, unwanted = self.values[:-1], self.values[-1] + self.residuals[-1]
        leeway = np.sqrt(wanted.mean()) / np.sqrt(wanted + 1e-300)  # weak vectors matter less
        for_fit = tolerance * np.minimum(leeway, 30) * np.maximum(wanted - unwanted, 0)
        return np.minimum(for_fit, 1e-3 * (wanted - self.values[1:]))


def leading_eigenvectors(gram: Product, n: int, d: int, tolerance: float) -> np.ndarray:
    """The d leading eigenvectors V of G (n, n), with A Vᵀ V right to `tolerance`, relative."""
    found, largest, block = np.empty((0, n)), 0.0, 2
    while (wanted := d - len(found)) > 0:
        steps = _lanczos(gram, found, wanted, block, largest)
        with tqdm(steps, "Finding the SVD", unit=" steps", leave=False, delay=5) as progress:
            for now in progress:
                if (now.residuals[:-1] <= now.allowed(tolerance) + now.noise).all():
                    break
        values, vectors, noise = now.values[:-1], now.vectors(), now.noise
        # A block of two sees at most two copies of a repeated value. If it saw two, ask again.
        if block < wanted and (-np.diff(values[:-1]) < 1e3 * noise)[values[1:-1] > noise].any():
            block = wanted
            continue
        # Rounding in G swamps values far below the first. Set the large ones aside and go again.
        largest = max(largest, values[0])
        if values[-1] < CLEAR * noise and values[0] > 10 * noise:
            vectors = vectors[values >= min(100 * CLEAR * noise, values[0])]
        found = np.vstack([found, vectors])
    return found


def in_single_precision(gram: Product, n: int, d: int, tolerance: float) -> np.ndarray | None:
    """The same from products in float32, or None if the gaps are too narrow for its rounding."""
    for now in islice(_lanczos(gram, np.empty((0, n)), d, 2, 0.0), 8 + d // 2):
        noise = np.finfo(np.float32).eps * now.values[0]
        if now.values[-1] > noise and (now.residuals[:-1] + noise <= now.allowed(tolerance)).all():
            return now.vectors()
    return None


def _lanczos(
    gram: Product, found: np.ndarray, d: int, block: int, largest: float
) -> Iterator[Estimate]:
    """Block Lanczos with restarts, at right angles to the vectors already `found`.

    Grows an orthonormal basis Q of the span of v, G v, G² v, ..., and takes the eigenvectors of
    the small matrix H = Q G Qᵀ. `largest` is the largest value found, if any.
    """
    first, n = found.shape
    rng, room = np.random.default_rng(first), min(n - first, 3 * d + 8 * block + 30)
    basis, H = np.empty((first + room, n)), np.zeros((room, room))
    basis[:first], Q, size = found, basis[first:], 0
    start = rng.random((min(block, room), n))  # positive, like the first eigenvector of counts
    new = _orthonormal(_without(start, found))[0]
    coupled = 0  # G new has large parts along Q only from this row on

    def vectors() -> np.ndarray:
        V = mix[:d] @ Q[:size]
        clear = values[:d] > CLEAR * noise  # for these, one more product with G comes free
        V[clear] += mix[:d][clear, last] / values[:d][clear, None] @ rest
        return _orthonormal(V)[0]

    while True:
        last = slice(size, size := size + len(new))
        Q[last], known = new, basis[: first + size]
        rest = gram(new)
        near = rest @ Q[coupled:size].T
        rest -= near @ Q[coupled:size]
        far = rest @ known.T  # only rounding errors, which would grow if they were left in
        rest -= far @ known
        H[last, :size] = far[:, first:]
        H[last, coupled:size] += near
        new, lengths = _orthonormal(rest)

        values, mix = np.linalg.eigh(H[:size, :size])
        values, mix = np.maximum(values[::-1], 0), mix.T[::-1]
        noise = ROUNDING * np.sqrt(max(largest, values[0]))
        noise *= max(np.sqrt(values[0]), noise)
        if size > d:
            residuals = np.linalg.norm(mix[: d + 1, last] @ lengths, axis=1)
            yield Estimate(values[: d + 1], residuals, noise, vectors)
        if len(known) == n:  # the basis fills the space, so that estimate was exact
            return

        shortest, coupled = np.abs(lengths.diagonal()).min(), last.start
        rounding = max(noise, 1e2 * ROUNDING * np.abs(far).max()) or 1.0
        if shortest <= rounding:  # nothing new: go on in a random direction
            rest = _without(rest + rng.normal(0, rounding / np.sqrt(n), rest.shape), known)
            new = _orthonormal(rest)[0]
        new = new[: n - len(known)]
        if shortest <= max(rounding, 1e2 * np.abs(far).max(), 1e-2 * np.abs(lengths).max()):
            new = _orthonormal(_without(new, known))[0]  # much cancelled, which magnifies rounding
        if size + len(new) > room:  # restart from the better half
            keep = (d + size) // 2
            Q[:keep], H[:keep, :keep] = mix[:keep] @ Q[:size], np.diag(values[:keep])
            size, coupled = keep, 0


def _without(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return vectors - vectors @ basis.T @ basis


def _orthonormal(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal rows Q and a lower triangle T, with vectors = T Q."""
    products = vectors @ vectors.T
    lengths = np.sqrt(products.diagonal())
    # Rows that are far from parallel can go by Cholesky, which is several times quicker than QR.
    if lengths.min() > 0 and (np.abs(products) @ (1 / lengths) < 1.99 * lengths).all():
        T = np.linalg.cholesky(products)
        return np.linalg.inv(T / lengths[:, None]) / lengths @ vectors, T
    Q, R = np.linalg.qr(vectors.T)
    return Q.T, R.T

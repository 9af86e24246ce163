"""The leading eigenvectors of a Gram matrix G = Aᵀ A, from products with it alone.

Vectors are the rows of an array.
"""

from collections.abc import Callable

import numpy as np

Product = Callable[[np.ndarray], np.ndarray]
ROUNDING = 8 * np.finfo(float).eps


def leading_eigenvectors(gram: Product, n: int, d: int, tolerance: float) -> np.ndarray:
    """The d leading eigenvectors V of G (n, n), with A Vᵀ V right to `tolerance`, relative."""
    rng = np.random.default_rng(0)
    found, largest, block = np.empty((0, n)), 0.0, 2
    while (wanted := d - len(found)) > 0:
        values, vectors, noise = _lanczos(gram, found, wanted, block, tolerance, largest, rng)
        # A block of two sees at most two copies of a repeated value. If it saw two, ask again.
        if block < wanted and (-np.diff(values[:-1]) < 1e3 * noise)[values[1:-1] > noise].any():
            block = wanted
            continue
        # Rounding in G swamps values far below the first. Set the large ones aside and go again.
        largest = max(largest, values[0])
        if values[-1] < 1e7 * noise and values[0] > 10 * noise:
            vectors = vectors[values >= min(1e9 * noise, values[0])]
        found = np.vstack([found, vectors])
    return found


def _lanczos(
    gram: Product,
    found: np.ndarray,
    d: int,
    block: int,
    tolerance: float,
    largest: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Block Lanczos with restarts, at right angles to the vectors already `found`.

    Grows an orthonormal basis Q of the span of v, G v, G² v, ..., and takes the eigenvectors of
    the small matrix H = Q G Qᵀ. Returns d values, their vectors, and the size of rounding errors.
    """
    first, n = found.shape
    room = min(n - first, 3 * d + 8 * block + 30)
    basis, H = np.empty((first + room, n)), np.zeros((room, room))
    basis[:first], Q, size = found, basis[first:], 0
    start = rng.random((min(block, room), n))  # positive, like the first eigenvector of counts
    new = _orthonormal(_without(start, found))[0]
    coupled = 0  # G new has large parts along the basis only from here on
    while True:
        last = slice(size, size := size + len(new))
        Q[last], known = new, basis[: first + size]
        rest = gram(new)
        H[last, :size] = 0
        H[last, coupled:size] = near = rest @ Q[coupled:size].T
        rest -= near @ Q[coupled:size]
        far = rest @ known.T  # only rounding errors, which would grow if they were left in
        rest -= far @ known
        H[last, :size] += far[:, first:]
        coupled = last.start
        values, mix = np.linalg.eigh(H[:size, :size])
        values, mix = np.maximum(values[::-1], 0), mix.T[::-1]
        noise = ROUNDING * np.sqrt(values[0]) * np.sqrt(max(largest, values[0]))
        noise = max(noise, ROUNDING**2 * largest)
        if first + size == n:
            return values[:d], mix[:d] @ Q[:size], noise

        new, lengths = _orthonormal(rest)
        residuals = np.linalg.norm(mix[: d + 1, last] @ lengths, axis=1)  # |G v - value v|
        if size > d and (residuals[:d] <= _allowed(values, residuals, tolerance) + noise).all():
            vectors = mix[:d] @ Q[:size]
            clear = values[:d] > 1e7 * noise  # for these, one more product with G comes free
            vectors[clear] += mix[:d][clear, last] @ rest / values[:d][clear, None]
            return values[:d], _orthonormal(vectors)[0], noise

        shortest = np.abs(lengths.diagonal()).min()
        if shortest <= noise:  # nothing new: go on in a random direction
            rest = _without(rest + rng.normal(0, (noise or 1) / np.sqrt(n), rest.shape), known)
            new = _orthonormal(rest)[0]
        new = new[: n - len(known)]
        if shortest <= max(noise, 1e2 * np.abs(far).max(), 1e-2 * np.abs(lengths).max()):
            # Much has cancelled, and so rounding errors have been magnified.
            new = _orthonormal(_without(new, known))[0]
        if size + len(new) > room:  # restart from the better half
            keep = (d + size) // 2
            Q[:keep], H[:keep, :keep], size = mix[:keep] @ Q[:size], np.diag(values[:keep]), keep
            coupled = 0


def _allowed(values: np.ndarray, residuals: np.ndarray, tolerance: float) -> np.ndarray:
    """The residuals that will do. A vector's error is at most its residual over a gap.

    The gap to the unwanted values decides the fit. The gap to the next value decides the single
    vector, and whether a third value could be hiding in a close pair.
    """
    d = len(residuals) - 1
    to_unwanted = np.maximum(values[:d] - values[d] - residuals[d], 0)
    leeway = np.sqrt(values[:d].mean()) / np.sqrt(values[:d] + 1e-300)  # weak ones matter less
    return np.minimum(
        tolerance * leeway.clip(max=30) * to_unwanted, 1e-3 * (values[:d] - values[1 : d + 1])
    )


def _without(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return vectors - vectors @ basis.T @ basis


def _orthonormal(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal rows Q and a lower tritolerance T, with vectors = T Q."""
    if len(vectors) == 2:  # the usual case, which is several times quicker by hand
        (a, b), Q = vectors, np.empty_like(vectors)
        if (length := np.sqrt(a @ a)) > 0:
            Q[0] = a / length
            Q[1] = b - (along := b @ Q[0]) * Q[0]
            if (across := np.sqrt(Q[1] @ Q[1])) > 1e-2 * abs(along):
                Q[1] /= across
                return Q, np.array([[length, 0], [along, across]])
    Q, R = np.linalg.qr(vectors.T)
    return Q.T, R.T

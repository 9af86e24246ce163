"""The leading eigenvectors of G = Aᵀ A: how to run Lanczos, and when its answer will do."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..progress import progress
from .lanczos import CLEAR, Product, Ritz, lanczos

LONG = 2**15  # vectors longer than this miss the cache, and four cost little more than two
REPEATED = 1e3  # two values this many rounding errors apart, or fewer, may be one repeated value
RESOLVED = 3e-3  # a residual under this share of the gap below rules out a value hidden in between
MOST_LEAN = 30  # times the tolerance: the largest angle by which any one vector may be off
CROWDED = 1.2  # a value under this multiple of the first unwanted one may be a part of the noise
POLISHING_STEPS = 3  # in float64, after float32. One is nearly always enough
MOST_SUM_ERROR = 1e-4  # the most that float32 may lose in one long sum, relative
SAFE_RANGE = 1e-15, 1e15  # of a product in float32: its square neither underflows nor overflows


@dataclass(frozen=True)
class Accuracy:
    """The relative `tolerance` of the fit. A `rough` one leaves close values of noise unsorted."""

    tolerance: float
    rough: bool = False


def leading_eigenvectors(gram: Product, n: int, d: int, accuracy: Accuracy) -> np.ndarray:
    """The d leading eigenvectors of G (n, n), as rows."""
    found, largest, block = np.empty((0, n)), 0.0, _block_size(n, d)
    while (wanted := d - len(found)) > 0:
        for ritz in progress(lanczos(gram, found, wanted, block, largest), "Finding the SVD"):
            if _converged(ritz, accuracy, slack=-ritz.rounding):  # ask no more than rounding allows
                break
        values, vectors, rounding = ritz.values[:-1], ritz.vectors(wanted), ritz.rounding
        # A block of two sees at most two copies of a repeated value. If it saw two, ask again.
        repeated = (-np.diff(values[:-1]) < REPEATED * rounding) & (values[1:-1] > rounding)
        if block < wanted and repeated.any():
            block = wanted
            continue
        # Rounding in G swamps values far below the first. Set the large ones aside and go again.
        largest = max(largest, values[0])
        if values[-1] < CLEAR * rounding and values[0] > 10 * rounding:
            vectors = vectors[values >= min(100 * CLEAR * rounding, values[0])]
        found = np.vstack([found, vectors])
    return found


def in_single_precision(
    gram: Product, n: int, d: int, accuracy: Accuracy, longest_sum: int
) -> np.ndarray | None:
    """The same in float32, or None if its range or its rounding would spoil the answer.

    Adding k equal terms one by one, as at a hub, can leave a relative error of k eps / 4. If that
    could matter, as at a narrow gap, the vectors are checked and polished in float64.
    """
    eps = np.finfo(np.float32).eps
    if longest_sum * eps > MOST_SUM_ERROR:
        return None

    def gram_in_range(vectors: np.ndarray) -> np.ndarray:
        products = gram(vectors)
        if not SAFE_RANGE[0] < np.abs(products).max() < SAFE_RANGE[1]:
            raise FloatingPointError
        return products

    steps = lanczos(gram_in_range, np.empty((0, n), np.float32), d, _block_size(n, d))
    with suppress(FloatingPointError):
        for ritz in progress(steps, "Finding the SVD"):
            floor = eps * ritz.values[0]
            rounding = floor + longest_sum * eps / 4 * ritz.values[:-1]
            if ritz.values[-1] > floor and _converged(ritz, accuracy, slack=rounding):
                return ritz.vectors(d)
            if (ritz.residuals[:-1] < rounding).all():  # what is left may all be rounding
                if ritz.values[-1] > floor and _converged(ritz, accuracy, slack=0.0):
                    return _polished(gram, ritz, accuracy)
                if (ritz.residuals[:-1] < floor / 10).all():  # more steps will not help
                    break
    return None


def _polished(gram: Product, rough: Ritz, accuracy: Accuracy) -> np.ndarray | None:
    """Nearly right vectors, made right in float64, or None if a few steps do not suffice."""
    d = len(rough.spreads)
    start = rough.vectors(d + 1)
    for ritz in islice(lanczos(gram, np.empty((0, start.shape[1])), d, start), POLISHING_STEPS):
        # A value that the first run overlooked is missing here too, so its spreads still apply.
        if _converged(replace(ritz, spreads=rough.spreads), accuracy, slack=0.0):
            return ritz.vectors(d)
    return None


def _converged(ritz: Ritz, accuracy: Accuracy, slack: float | np.ndarray) -> bool:
    """Whether the Ritz vectors are accurate enough, if their residuals are off by `slack`.

    By the sin θ theorem of Davis and Kahan, a vector leans towards the unwanted ones by at most its
    residual over the gap to them. The last product with G, which `vectors` includes, shrinks that
    angle by unwanted / wanted.
    """
    wanted, unwanted = ritz.values[:-1], ritz.values[-1] + ritz.residuals[-1]
    residuals, tolerance, tiny = ritz.residuals[:-1], accuracy.tolerance, np.finfo(float).tiny
    # A block of two may see three close values as two, until the residuals tell them apart.
    told_apart = residuals + slack <= RESOLVED * ritz.spreads
    if accuracy.rough:
        in_the_noise = (wanted < CROWDED * unwanted) & (residuals + slack <= tolerance * wanted)
        return bool((told_apart | in_the_noise).all())
    shrunk = residuals * (unwanted / np.maximum(wanted, unwanted + tiny))
    errors = np.maximum(shrunk + slack, 0)
    angles = errors / np.maximum(wanted - unwanted, errors + tiny)
    fit_is_close = angles**2 @ (wanted + unwanted) <= tolerance**2 * wanted.sum()
    return bool(fit_is_close and angles.max() <= MOST_LEAN * tolerance and told_apart.all())


def _block_size(n: int, d: int) -> int:
    """How many vectors to start from. One alone would see a repeated value only once."""
    return 4 if n > LONG and d > 2 else 2

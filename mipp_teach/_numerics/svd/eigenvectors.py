"""The leading eigenvectors of G = Aᵀ A: how to run Lanczos, and when its answer will do."""

from collections.abc import Iterable, Iterator

import numpy as np
from tqdm import tqdm

from .lanczos import CLEAR, Estimate, Product, lanczos

ROUGH = 0.01  # the tolerance that leaves the crowd of values around the last one unsorted
LONG = 2**15  # vectors longer than this miss the cache, and four cost little more than two


def leading_eigenvectors(gram: Product, n: int, d: int, tolerance: float) -> np.ndarray:
    """The d leading eigenvectors V of G (n, n), with A Vᵀ V right to `tolerance`, relative."""
    found, largest, block = np.empty((0, n)), 0.0, _block(n, d)
    while (wanted := d - len(found)) > 0:
        for now in _shown(lanczos(gram, found, wanted, block, largest)):
            if _within(now, tolerance, slack=-now.noise):  # ask no more than rounding allows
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


def in_single_precision(
    gram: Product, n: int, d: int, tolerance: float, longest_sum: int
) -> np.ndarray | None:
    """The same in float32, or None if the gaps are too narrow for its rounding.

    Adding k equal terms one by one, as at a hub, can leave a relative error of k eps / 4.
    """
    eps = np.finfo(np.float32).eps
    if longest_sum * eps > 1e-4:
        return None
    steps = lanczos(gram, np.empty((0, n), np.float32), d, _block(n, d), 0.0)
    for now in _shown(steps):
        floor = eps * now.values[0]
        rounding = floor + longest_sum * eps / 4 * now.values[:-1]
        if now.values[-1] > floor and _within(now, tolerance, slack=rounding):
            return now.vectors()
        crowded = now.values[-2] + now.residuals[-2] < 1.05 * now.values[-1] and tolerance != ROUGH
        if crowded or (now.residuals[:-1] < rounding).all():  # more steps will not help
            break
    return None


def _within(now: Estimate, tolerance: float, slack: float | np.ndarray) -> bool:
    """Whether the fit's relative error is within `tolerance`, if residuals are off by `slack`.

    A vector leans towards the unwanted ones by at most its residual over the gap to them.
    The last product with G, which `vectors` includes, shrinks that by unwanted / wanted.
    """
    wanted, unwanted = now.values[:-1], now.values[-1] + now.residuals[-1]
    residuals, tiny = now.residuals[:-1], np.finfo(float).tiny
    # A block of two may see three close values as two, until the residuals tell them apart.
    told_apart = residuals + slack <= 3e-3 * now.spreads
    if tolerance == ROUGH:
        in_the_crowd = (wanted < 1.2 * unwanted) & (residuals + slack <= ROUGH * wanted)
        return bool((told_apart | in_the_crowd).all())
    shrunk = residuals * (unwanted / np.maximum(wanted, unwanted + tiny))
    errors = np.maximum(shrunk + slack, 0)
    leans = errors / np.maximum(wanted - unwanted, errors + tiny)
    fit_error = leans**2 @ (wanted + unwanted)  # squared
    small = fit_error <= tolerance**2 * wanted.sum() and leans.max() <= 30 * tolerance
    return bool(small and told_apart.all())


def _block(n: int, d: int) -> int:
    """How many vectors to start from. One alone would see a repeated value only once."""
    return 4 if n > LONG and d > 2 else 2


def _shown(steps: Iterator[Estimate]) -> Iterable[Estimate]:
    return tqdm(steps, "Finding the SVD", unit=" steps", leave=False, delay=5)

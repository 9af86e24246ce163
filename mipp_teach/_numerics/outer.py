"""Sums of outer products a aᵀ. They are symmetric, so only the upper triangles are added up."""

import numpy as np


def triangles(A: np.ndarray) -> np.ndarray:
    """The upper triangle of a aᵀ for each row a: from (n, d) to (n, d (d + 1) / 2)."""
    first, second = np.triu_indices(A.shape[1])
    products = A.take(first, axis=1)
    products *= A.take(second, axis=1)
    return products


def symmetric(sums: np.ndarray, d: int) -> np.ndarray:
    """Unpack sums of `triangles` into matrices (n, d, d)."""
    place = np.zeros((d, d), int)
    place[np.triu_indices(d)] = np.arange(sums.shape[1])
    return sums.take(np.maximum(place, place.T), axis=1)

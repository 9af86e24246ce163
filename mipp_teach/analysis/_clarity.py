"""How clearly some points fall into K groups, beside a cloud that has none."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyvander

SAMPLED = 600  # points: enough to measure a silhouette to about 0.01
STARTS = 3  # of k-means, for a score
MOST_CLOUDS = 5  # with few points one cloud's score is noisy, so several are drawn


class Clarity(NamedTuple):
    """The mean silhouette of k-means, and how far it exceeds that of an even cloud."""

    silhouette: float
    excess: float


def clarity(points: np.ndarray, K: int, trend: np.ndarray | None = None) -> Clarity:
    """The even cloud is uniform, and has as many points and the same spread along each axis.

    k-means cuts any cloud into pieces, and in few dimensions those have a high silhouette too.
    A curved cloud scores higher still. Given a number for each point as a `trend`, the even cloud
    is bent along the parabola that best follows the points as that number grows.

    References
    ----------
    Rousseeuw (1987), Silhouettes, Journal of Computational and Applied Mathematics 20.
    Tibshirani, Walther and Hastie (2001), Estimating the number of clusters in a data set via the
    gap statistic, Journal of the Royal Statistical Society B 63.
    """
    rng = np.random.default_rng(0)
    sample = rng.permutation(len(points))[:SAMPLED]
    points = points[sample]
    if len(np.unique(points.round(9), axis=0)) < K or len(points) <= K:
        return Clarity(0.0, 0.0)
    shape = min(SAMPLED // len(points), MOST_CLOUDS), len(points)
    if trend is None:
        spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        clouds = rng.random((*shape, len(spreads))) * spreads
    else:
        clouds = _bent_clouds(points, trend[sample], shape, rng)
    found = _silhouette(points, K)
    return Clarity(found, found - float(np.mean([_silhouette(cloud, K) for cloud in clouds])))


def _bent_clouds(
    points: np.ndarray, trend: np.ndarray, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Clouds that are even along the parabola, and have the points' own spread about it."""
    trend = trend - trend.mean()
    powers = polyvander(trend, 2)
    parabola = np.linalg.lstsq(powers, points)[0]
    _, spreads, axes = np.linalg.svd(points - powers @ parabola, full_matrices=False)
    even = np.sqrt(3) * rng.uniform(-1, 1, (*shape, 1 + len(spreads)))  # of variance one
    noise = even[..., 1:] * spreads @ axes / np.sqrt(len(points))
    return polyvander(even[..., 0] * trend.std(), 2) @ parabola + noise


def _silhouette(points: np.ndarray, K: int) -> float:
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    labels = KMeans(K, n_init=STARTS, random_state=0).fit_predict(points)
    return float(silhouette_score(points, labels))

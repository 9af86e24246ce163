"""How clearly some points fall into K groups, beside a cloud that has none."""

from typing import NamedTuple

import numpy as np

SAMPLED = 600  # points: enough to measure a silhouette to about 0.01
STARTS = 3  # of k-means, for a score
MOST_CLOUDS = 5  # with few points one cloud's score is noisy, so several are drawn


class Clarity(NamedTuple):
    """The mean silhouette of k-means, and how far it exceeds that of an even cloud."""

    silhouette: float
    excess: float


def clarity(points: np.ndarray, K: int) -> Clarity:
    """The even cloud is uniform, and has as many points and the same spread along each axis.

    k-means cuts any cloud into pieces, and in few dimensions those have a high silhouette too.

    References
    ----------
    Rousseeuw (1987), Silhouettes, Journal of Computational and Applied Mathematics 20.
    Tibshirani, Walther and Hastie (2001), Estimating the number of clusters in a data set via the
    gap statistic, Journal of the Royal Statistical Society B 63.
    """
    rng = np.random.default_rng(0)
    points = points[rng.permutation(len(points))[:SAMPLED]]
    if len(np.unique(points.round(9), axis=0)) < K or len(points) <= K:
        return Clarity(0.0, 0.0)
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    clouds = rng.random((min(SAMPLED // len(points), MOST_CLOUDS), len(points), len(spreads)))
    found = _silhouette(points, K)
    return Clarity(found, found - float(np.mean([_silhouette(c * spreads, K) for c in clouds])))


def _silhouette(points: np.ndarray, K: int) -> float:
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    labels = KMeans(K, n_init=STARTS, random_state=0).fit_predict(points)
    return float(silhouette_score(points, labels))

"""How clearly some points fall into K groups, beside a cloud that has none.

k-means cuts any cloud into pieces, and in few dimensions those have a high silhouette too. So what
counts is the excess over an even cloud: a uniform one, with the same spread along each axis.

References
----------
Rousseeuw (1987), Silhouettes, Journal of Computational and Applied Mathematics 20.
Tibshirani, Walther and Hastie (2001), Estimating the number of clusters in a data set via the
gap statistic, Journal of the Royal Statistical Society B 63.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyvander
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from .._numerics.progress import progress

SAMPLED = 600  # points: enough to measure a silhouette to about 0.01
STEPS = 5  # of k-means. From Ward's groups, few points move after so many
MOST_CLOUDS = 8  # with few points one cloud's score is noisy, so several are drawn
BLUR = 0.02  # of the spread: pieces of a group that lie closer than this are no groups
DEGREE = 4  # of a curve through nodes of all sizes. A parabola misses the bends of log(1 + n)


def scores(points: np.ndarray, Ks: Sequence[int]) -> pd.DataFrame:
    """The mean `silhouette` for each K, and its `excess` over that of an even cloud."""
    points, rng = _on_principal_axes(points), np.random.default_rng(0)
    clouds = _even_clouds(points, min(-(-SAMPLED // len(points)), MOST_CLOUDS), rng)
    found, *even = (_silhouettes(cloud, Ks) for cloud in progress([points, *clouds], "Scoring"))
    columns = {"silhouette": found, "excess": found - np.mean(even, axis=0)}
    return pd.DataFrame(columns, pd.Index(Ks, name="K"))


def on_leading_axes(points: np.ndarray, K: int, clouds: int = 0) -> np.ndarray:
    """The silhouette on the K − 1 leading principal axes, and then those of some even clouds.

    K centres span no more axes than that. The others add only noise, which hides weak groups.
    """
    points = _on_principal_axes(points)[:, : K - 1]
    even = _even_clouds(points, clouds, np.random.default_rng(0))
    return np.concatenate([_silhouettes(each, [K]) for each in [points, *even]])


def explained(points: np.ndarray, trend: np.ndarray) -> float:
    """The share of the points' variance that a polynomial in `trend` explains."""
    powers, points = polyvander(trend - trend.mean(), DEGREE), points - points.mean(axis=0)
    return float(np.sum((powers @ np.linalg.lstsq(powers, points)[0]) ** 2) / np.sum(points**2))


def _on_principal_axes(points: np.ndarray) -> np.ndarray:
    """A sample of the points, a little blurred, since a silhouette would magnify any difference."""
    rng = np.random.default_rng(0)
    points = rng.permutation(points)[:SAMPLED].round(9)
    points = points + rng.normal(0, BLUR * points.std(axis=0), points.shape)
    points -= points.mean(axis=0)
    return points @ np.linalg.svd(points, full_matrices=False).Vh.T


def _even_clouds(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.random((count, *points.shape)) * points.std(axis=0)


def _silhouettes(points: np.ndarray, Ks: Sequence[int]) -> np.ndarray:
    """For each K, of k-means started from Ward's groups. One tree and its distances serve all."""
    if not np.ptp(points, axis=0).any():
        return np.zeros(len(Ks))
    distances = pdist(points)
    tree, distances = hierarchy.linkage(distances, "ward"), squareform(distances)
    found = []
    for K in Ks:
        members = _one_hot(hierarchy.fcluster(tree, K, "maxclust"))
        for _ in range(STEPS):
            centres = members.T @ points / members.sum(axis=0)[:, None]
            members = _one_hot(np.argmin(np.sum(centres**2, axis=1) - 2 * points @ centres.T, 1))
        found.append(silhouette(distances, members))
    return np.array(found)


def _one_hot(labels: np.ndarray) -> np.ndarray:
    """A column for each group that has members."""
    return labels[:, None] == np.flatnonzero(np.bincount(labels))


def silhouette(distances: np.ndarray, members: np.ndarray) -> float:
    """The mean of (b − a) / max(a, b), or of 0 for a point that is alone in its group.

    a is a point's mean distance to the rest of its group, and b to the nearest other group.
    scikit-learn's takes ten times as long on so few points, most of it in checking them.
    """
    sums, sizes = distances @ members, members.sum(axis=0)
    if len(sizes) == 1:
        return 0.0
    others = members @ sizes - 1
    a = sums[members] / np.maximum(others, 1)
    b = np.where(members, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((others > 0) * (b - a) / np.maximum(a, b)))

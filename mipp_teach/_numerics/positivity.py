"""The check that a model's intensities are nowhere negative."""

import numpy as np

from .blocks import slices
from .curves import Curves
from .progress import progress

MOST_HULL_DIMENSIONS = 5  # beyond this a convex hull costs more than it saves


def refuse_negative_intensity(X: Curves, Y: np.ndarray) -> None:
    """Look for a negative X_i(t) · Y_lj on a grid of times, and name one from the first such."""
    N, d = Y.shape[1:]
    targets, columns = Y.reshape(-1, d), None
    low, high, largest = targets.min(axis=0), targets.max(axis=0), np.abs(targets).max()
    grid = np.arange(X.steps + 1) / X.steps
    for run in progress(X.batches(len(grid)), "Checking the model"):
        positions = X(grid[run])
        if (positions.clip(min=0) @ low + positions.clip(max=0) @ high).min() >= 0:
            continue  # not negative anywhere in the box that holds the targets
        columns = _corners(targets) if columns is None else columns
        sources, corners = positions.reshape(-1, d), targets[columns]
        pieces = [sources[some] for some in slices(len(sources), len(corners))]
        lowest = np.concatenate([(corners @ piece.T).min(axis=0) for piece in pieces])
        negative = np.flatnonzero(lowest < -1e-12 * np.abs(sources).max() * largest)
        if negative.size:
            step, i = divmod(negative[0], N)
            layer, j = divmod((targets @ positions[step, i]).argmin(), N)
            raise ValueError(
                f"X and Y must give no negative intensity; the edge from node {i} to node {j} in "
                f"layer {layer} has {lowest[negative[0]]:.3g} at time t = {grid[run][step]:.4g}."
            )


def _corners(points: np.ndarray) -> np.ndarray:
    """The rows among which x · row is least, whatever x is: the corners of their convex hull."""
    from scipy.spatial import ConvexHull

    distinct, rows = np.unique(points, axis=0, return_index=True)
    if points.shape[1] == 1:
        return rows[[0, -1]]
    if len(rows) < 100 or points.shape[1] > MOST_HULL_DIMENSIONS:
        return rows
    # QJ shakes the points by a rounding error, so that a flat cloud has a hull too.
    return rows[ConvexHull(distinct, qhull_options="QJ").vertices]

"""The mean of a function over many intervals at once, by adaptive quadrature.

SciPy's `quad_vec` would halve every interval wherever one of them has a jump.
"""

from collections.abc import Callable

import numpy as np
from tqdm import tqdm

# Lobatto's rule on four points, and Kronrod's extension of it to seven. The ends are nudged
# inwards, so that a jump at an edge costs nothing.
POINTS = (1 + np.array([-1 + 1e-10, -((2 / 3) ** 0.5), -(5**-0.5), 0])) / 2
POINTS = np.r_[POINTS, 1 - POINTS[-2::-1]]
COARSE = np.array([1, 0, 5, 0, 5, 0, 1]) / 12
FINE = np.array([77, 432, 625, 672, 625, 432, 77]) / 2940
TOLERANCE = 1e-10  # of a panel's error in its interval's mean, beside the largest value
MOST_HALVINGS = 1_000_000  # a jump takes about 25


def averages(
    function: Callable[[np.ndarray], np.ndarray], edges: np.ndarray, *, gap: float, at_once: int
) -> np.ndarray:
    """The mean between each pair of edges, of a function from times (T,) to values (T, ...).

    It looks at times no more than `gap` apart, and at about `at_once` of them in a call. Each
    interval is cut into panels, and a panel is halved for as long as the two rules disagree.
    """
    lengths = np.diff(edges)
    pieces = np.ceil(lengths * np.diff(POINTS).max() / gap).astype(int)
    owner = np.arange(len(lengths)).repeat(pieces)
    width = (lengths / pieces)[owner]
    start = edges[owner] + width * np.concatenate([np.arange(count) for count in pieces])
    waiting, step = np.column_stack([owner, start, width]), 1 + at_once // len(POINTS)
    glance = function(edges[0] + (edges[-1] - edges[0]) * POINTS)
    means, largest, halvings = np.zeros((len(lengths), *glance.shape[1:])), np.abs(glance).max(), 0

    with tqdm(desc="Averaging X", total=len(waiting), unit="panel", leave=False, delay=3) as bar:
        while len(waiting):
            panels, waiting = waiting[:step], waiting[step:]
            owner, start, width = panels[:, 0].astype(int), panels[:, 1], panels[:, 2]
            values = function((start[:, None] + width[:, None] * POINTS).ravel())
            values = values.reshape(len(panels), len(POINTS), -1)
            largest, share = max(largest, values.max(), -values.min()), width / lengths[owner]
            rough = share * np.abs((FINE - COARSE) @ values).max(axis=1) > TOLERANCE * largest
            parts = FINE @ values * np.where(rough, 0, share)[:, None]
            np.add.at(means.reshape(len(means), -1), owner, parts)
            if rough.any():
                if (halvings := halvings + rough.sum()) > MOST_HALVINGS:
                    raise ValueError(
                        f"X must need at most {MOST_HALVINGS:,} halvings of a step to be averaged; "
                        f"got more, near t = {start[rough][0]:.4g}. Give it fewer jumps."
                    )
                left = panels[rough] * [1, 1, 0.5]
                waiting = np.vstack([left, left + np.outer(left[:, 2], [0, 1, 0]), waiting])
                bar.total += 2 * len(left)
            bar.update(len(panels))
    return means

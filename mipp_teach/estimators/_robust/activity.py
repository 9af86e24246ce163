"""How events are spread over the bins: for the whole log, and for each sender or layer."""

import numpy as np

from .._trajectories import denoised

LEAST = 0.1  # of its usual activity: smoothing may not promise that a sender will be quieter


def rhythm(events: np.ndarray, shares: np.ndarray, dispersion: float) -> np.ndarray:
    """Each bin's share of the events, (M,), smoothed where the counts `events` are too few to say.

    Every share is positive, and within two standard errors of the bin's own count.
    """
    smooth = _smoothed(events[:, None], shares, dispersion)[:, 0]
    # The root of a count has the standard error ½ √dispersion. Half an event stands in for none.
    root, margin = np.sqrt(events + 0.5 * len(shares) * shares), np.sqrt(dispersion)
    smooth = np.clip(smooth, np.maximum(root - margin, root / 2) ** 2, (root + margin) ** 2)
    return smooth / smooth.sum()


def activity(events: np.ndarray, rhythm: np.ndarray, dispersion: float) -> np.ndarray:
    """Each bin's share of the events in each column of `events` (M, K), drawn to the `rhythm`."""
    least = LEAST * np.outer(rhythm, np.maximum(events.sum(axis=0), 1))
    smooth = np.maximum(_smoothed(events, rhythm, dispersion), least)
    return smooth / smooth.sum(axis=0)


def _smoothed(events: np.ndarray, shares: np.ndarray, dispersion: float) -> np.ndarray:
    """Expected counts (M, K): each column is a trajectory in one dimension, where h = 1."""
    counts, totals = events.reshape(-1, 1), events.sum(axis=0)[:, None]
    curves, _ = denoised(counts, totals, shares, np.ones((1, 1)), dispersion)
    return curves[..., 0] * shares[:, None]

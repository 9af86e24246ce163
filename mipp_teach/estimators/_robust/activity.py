"""How events are spread over the bins: for the whole log, each sender or layer, and X."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._numerics import blocks
from ..._numerics.grouping import ratio
from ..._numerics.storage import Counts
from .._trajectories import TrajectoryError, denoised
from .axes import stretch

LEAST = 0.1  # of its usual activity: smoothing may not promise that a sender will be quieter


@dataclass(frozen=True, eq=False)
class Trajectories:
    """The sources through time.

    Attributes
    ----------
    X : array (M, N, d)
    error : TrajectoryError
        That of the capped counts, with time measured in events.
    rhythm : array (M,)
        Each bin's share of all the capped events.
    activity : array (M, N)
        Each bin's share of a source's own events, capped or not.
    """

    X: np.ndarray
    error: TrajectoryError
    rhythm: np.ndarray
    activity: np.ndarray


def trajectories(
    counts: Counts,
    kept: Counts,
    totals: sparse.csr_array,
    capped: sparse.csr_array,
    shares: np.ndarray,
    H: np.ndarray,
    dispersion: float,
) -> Trajectories:
    """Steps 3 and 4. `totals` adds up `counts`, and `capped` the part of them that is `kept`."""
    M = len(shares)
    # Time is measured in events, so that a rhythm that all nodes share is no movement.
    in_events = rhythm(kept.sum(axis=1).reshape(M, -1).sum(axis=1), shares, dispersion)
    own = activity(counts.sum(axis=1).reshape(M, -1), in_events, dispersion)
    X, error = denoised(kept, capped, in_events, H, dispersion)

    # The events above the caps lengthen X. A few of them may be one burst, so they keep their own
    # timing only in proportion to their share of the source's events.
    mean, longer = capped @ H, stretch(totals, capped)
    retimed = (longer - 1) * (1 - 1 / longer)
    to_length = ratio(mean, np.sum(mean**2, axis=1, keepdims=True))
    for bins in blocks.slices(M, mean.size):
        missed = own[bins] / in_events[bins, None] - np.einsum("mik,ik->mi", X[bins], to_length)
        X[bins] *= longer[:, None]
        X[bins] += (retimed * missed)[..., None] * mean
        X[bins] *= (in_events / shares)[bins, None, None]
    return Trajectories(X, error, in_events, own)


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

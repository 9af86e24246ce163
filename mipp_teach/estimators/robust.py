"""Robust DUASE: this project's own estimator, for logs with hubs, habits and bursts.

It is backed by simulation and by real logs, and not by the paper's theorems.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from .._numerics.edge_totals import edge_totals, products, scale_edges, with_values
from .._numerics.progress import progress_bar
from .._numerics.storage import Counts
from ..embedding import Embedding, check_dimension
from ..histograms import Histogram
from . import _weighted as weighted
from ._robust.activity import rhythm
from ._robust.affinity import Affinity
from ._robust.axes import Axes, cap, capped_axes, stretch
from ._robust.error_bars import RobustErrorBars
from ._robust.timing import with_timing
from ._trajectories import TrajectoryError, balanced_frame, change_frame, denoised
from .pooled import COARSE_BINS

FEW_CAPPED = 0.01  # of the edges: with no more than this above their caps, a log has no habits
PASSES_FROM_ABOVE = 4  # new rows start with no caps, and a very busy edge sinks a step at a time


def robust_duase(hist: Histogram, d: int) -> Embedding:
    """Estimate X and Y when edge (i, j) of layer l has the intensity θ_lij X_i(t) · Y_lj.

    The affinity θ has mean one, and stands for all that is particular to a pair. With every θ
    equal to one, this is the paper's model. Nothing needs tuning, and any number of bins will do.

    1. Find d axes by an SVD of log(1 + each edge's total), scaled by the nodes' degrees.
    2. Cap each edge at three times (1 + its fitted total), so that no pair can take over.
    3. Project the capped counts on the axes, and denoise the trajectories as `pooled_duase` does.
    4. Stretch each node's X to account for all its events.

    Returns
    -------
    Embedding
        As for `duase`, X and Y are U Σ^½ and V Σ^½ of the fitted matrix. `X[m, i] @ Y[l, j]` is
        the intensity without θ. It can be negative, and by step 4 it is too high for the ordinary
        partners of a sender with a very busy pair. `expected(m)` also uses each pair's own history,
        and is always positive. `cov_X()` and `cov_Y()` allow for habits and bursts.

    Examples
    --------
    >>> from mipp_teach import datasets, histogram
    >>> hist = histogram(datasets.us_flights(), width="1D")
    >>> fit = robust_duase(hist, d=10)
    >>> fit.X.shape, fit.expected(0).shape
    ((28, 224, 10), (4, 224, 224))
    """
    d = check_dimension(hist, d)
    M, N, L = hist.M, hist.N, hist.L
    with progress_bar("Fitting", 2) as advance:
        totals = edge_totals(hist.counts, N)
        axes, predicted = capped_axes(totals, min(d, N))
        capped = axes.counts
        kept = with_values(totals, capped.data / totals.data)
        # Habits fill every dimension of the totals. Without them, some may show only in time.
        if np.mean(kept.data < 1) <= FEW_CAPPED or d > N:
            coarse = hist.merged(-(-M // max(COARSE_BINS, -(-2 * d // N))))
            axes = with_timing(axes, replace(coarse, counts=scale_edges(coarse.counts, kept)), d)
        advance()

        fine = replace(hist, counts=scale_edges(hist.counts, kept))
        dispersion = weighted.dispersion(fine, axes.Y, axes.columns**2)
        X, error, pace = _trajectories(fine.counts, totals, capped, hist.shares, axes.H, dispersion)

    to_X, to_Y, values = balanced_frame(X, hist.shares, axes.Y)
    change_frame(X, to_X)
    Y = (axes.Y @ to_Y).reshape(L, N, d)
    affinity = Affinity(hist, totals, capped, predicted, capped @ axes.H, axes.Y, dispersion)
    bars = RobustErrorBars(axes, affinity, X, error, pace, to_X, to_Y)
    place = partial(_place, axes, dispersion, to_X)
    return Embedding(
        X, Y, values, hist, "Robust DUASE", bars, np.eye(d), robust_duase, affinity, place
    )


def _trajectories(
    counts: Counts,
    totals: sparse.csr_array,
    capped: sparse.csr_array,
    shares: np.ndarray,
    H: np.ndarray,
    dispersion: float,
) -> tuple[np.ndarray, TrajectoryError, np.ndarray]:
    """Steps 3 and 4, from capped `counts`: X, its error, and the whole log's pace in each bin."""
    # Time is measured in events, so that a rhythm that all nodes share is no movement.
    in_events = rhythm(counts.sum(axis=1).reshape(len(shares), -1).sum(axis=1), shares, dispersion)
    X, error = denoised(counts, capped, in_events, H, dispersion)
    pace = in_events / shares
    X *= np.outer(pace, stretch(totals, capped))[..., None]
    return X, error, pace


def _place(
    axes: Axes, dispersion: float, to_X: np.ndarray, counts: Counts, durations: np.ndarray
) -> np.ndarray:
    """Steps 2 to 4 for other rows, in bins that last these shares of the fit's window."""
    capped = totals = edge_totals(counts, counts.shape[0] // len(durations))
    for _ in range(PASSES_FROM_ABOVE):
        capped = cap(totals, products(totals, capped @ axes.H, axes.Y))
    counts = scale_edges(counts, with_values(totals, capped.data / totals.data))
    X, *_ = _trajectories(counts, totals, capped, durations / durations.sum(), axes.H, dispersion)
    return X @ to_X / durations.sum()

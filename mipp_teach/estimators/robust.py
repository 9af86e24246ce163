"""Robust DUASE: this project's own estimator, for logs with hubs, habits and bursts.

It is backed by simulation and by real logs, and not by the paper's theorems.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from .._numerics.edge_totals import edge_totals, products, scale_edges, with_values
from .._numerics.progress import progress_bar
from .._numerics.storage import Counts
from ..embedding import Embedding, check_dimension
from ..histograms import Histogram
from . import _weighted as weighted
from ._robust.activity import trajectories
from ._robust.affinity import Affinity
from ._robust.axes import Axes, cap, capped_axes
from ._robust.error_bars import RobustErrorBars
from ._robust.timing import with_timing
from ._trajectories import balanced_frame, change_frame

PASSES_FROM_ABOVE = 4  # new rows start with no caps, and a very busy edge sinks a step at a time


def robust_duase(hist: Histogram, d: int) -> Embedding:
    """Estimate X and Y when edge (i, j) of layer l has the intensity θ_lij X_i(t) · Y_lj.

    The affinity θ has mean one, and stands for all that is particular to a pair. With every θ
    equal to one, this is the paper's model. Nothing needs tuning, and any number of bins will do.

    1. Find d axes by an SVD of log(1 + each edge's total), scaled by the nodes' degrees.
    2. Cap each edge at three times (1 + its fitted total), so that no pair can take over.
    3. Project the capped counts on the axes, and denoise the trajectories as `pooled_duase` does.
    4. Stretch each node's X for its events above the caps, in the bins where it was active.

    Returns
    -------
    Embedding
        As for `duase`, X and Y are U Σ^½ and V Σ^½ of the fitted matrix. `X[m, i] @ Y[l, j]` is
        the part of the intensity that d patterns can describe, without θ. It can be negative, and
        is near zero for a node whose partners lie outside them all. For counts use `expected(m)`,
        which adds each pair's own history. `cov_X()` and `cov_Y()` allow for habits and bursts.

    Examples
    --------
    >>> from mipp_teach import datasets, histogram
    >>> hist = histogram(datasets.us_flights(), width="1D")
    >>> fit = robust_duase(hist, d=10)
    >>> fit.X.shape, fit.expected(0).shape
    ((28, 224, 10), (4, 224, 224))
    """
    d = check_dimension(hist, d)
    N, L = hist.N, hist.L
    with progress_bar("Fitting", 2) as advance:
        totals = edge_totals(hist.counts, N)
        axes, predicted = capped_axes(totals, min(d, N))
        capped = axes.counts
        kept = with_values(totals, capped.data / totals.data)
        axes = with_timing(axes, hist, kept, d)
        advance()

        fine = replace(hist, counts=scale_edges(hist.counts, kept))
        dispersion = weighted.dispersion(fine, axes.Y, axes.columns**2)
        found = trajectories(
            hist.counts, fine.counts, totals, capped, hist.shares, axes.H, dispersion
        )

    X = found.X
    to_X, to_Y, values = balanced_frame(X, hist.shares, axes.Y)
    change_frame(X, to_X)
    Y = (axes.Y @ to_Y).reshape(L, N, d)
    affinity = Affinity(hist, totals, capped, predicted, capped @ axes.H, axes.Y, found, dispersion)
    bars = RobustErrorBars(axes, affinity, found, to_X, to_Y)
    place = partial(_place, axes, dispersion, to_X)
    return Embedding(
        X, Y, values, hist, "Robust DUASE", bars, np.eye(d), robust_duase, affinity, place
    )


def _place(
    axes: Axes, dispersion: float, to_X: np.ndarray, counts: Counts, durations: np.ndarray
) -> np.ndarray:
    """Steps 2 to 4 for other rows, in bins that last these shares of the fit's window."""
    capped = totals = edge_totals(counts, counts.shape[0] // len(durations))
    for _ in range(PASSES_FROM_ABOVE):
        capped = cap(totals, products(totals, capped @ axes.H, axes.Y))
    kept = scale_edges(counts, with_values(totals, capped.data / totals.data))
    found = trajectories(
        counts, kept, totals, capped, durations / durations.sum(), axes.H, dispersion
    )
    return found.X @ to_X / durations.sum()

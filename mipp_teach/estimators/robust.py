"""Robust DUASE: this project's own estimator, for logs with hubs, habits and bursts.

It is backed by simulation and by real logs, and not by the paper's theorems.
"""

from dataclasses import replace

import numpy as np

from .._numerics.edge_totals import edge_totals, scale_edges, with_values
from .._numerics.progress import progress_bar
from ..embedding import Embedding, check_dimension
from ..histograms import Histogram
from . import _weighted as weighted
from ._robust.activity import rhythm
from ._robust.affinity import Affinity
from ._robust.axes import capped_axes
from ._robust.error_bars import RobustErrorBars
from ._robust.timing import with_timing
from ._trajectories import balanced_frame, denoised
from .pooled import COARSE_BINS

FEW_CAPPED = 0.01  # of the edges: with no more than this above their caps, a log has no habits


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
        the intensity of a pair of which nothing else is known. `expected(m)` also uses each pair's
        own history, and is never negative. `cov_X()` and `cov_Y()` allow for habits and bursts.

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
        axes = capped_axes(totals, min(d, N))
        capped = axes.counts
        kept = with_values(totals, capped.data / totals.data)
        # Habits fill every dimension of the totals. Without them, some may show only in time.
        if np.mean(kept.data < 1) <= FEW_CAPPED or d > N:
            coarse = hist.merged(-(-M // max(COARSE_BINS, -(-2 * d // N))))
            axes = with_timing(axes, replace(coarse, counts=scale_edges(coarse.counts, kept)), d)
        advance()

        fine = replace(hist, counts=scale_edges(hist.counts, kept))
        dispersion = weighted.dispersion(fine, axes.Y, axes.columns**2)
        mean = capped @ axes.H
        cov_mean = weighted.poisson_covariance(capped.__matmul__, axes.H, capped.sum())
        # Time is measured in events, so that a rhythm that all nodes share is no movement.
        shares = rhythm(fine.sent.sum(axis=1), hist.shares, dispersion)
        X, movement = denoised(fine.counts, shares, axes.H, mean, cov_mean, dispersion, moving=d)

    affinity = Affinity(hist, totals, capped, mean, axes.Y, dispersion)
    pace = shares / hist.shares
    X *= np.outer(pace, affinity.stretch)[..., None]
    to_X, to_Y, values = balanced_frame(X.reshape(-1, d) * hist.row_weight[:, None], axes.Y)
    bars = RobustErrorBars(axes, affinity, X, movement, pace, to_X, to_Y)
    X, Y = X @ to_X, (axes.Y @ to_Y).reshape(L, N, d)
    return Embedding(X, Y, values, hist, "Robust DUASE", bars, np.eye(d), robust_duase, affinity)

"""How far a fit is from a known model: the errors of Theorem 1, split as in equation 3.2."""

from weakref import WeakKeyDictionary

import numpy as np

from .._numerics import arguments
from .._numerics.curves import Curves
from ..alignment import align
from ..embedding import Embedding
from ..model import Model

NUDGE = 1e-12  # a step to one side of a bin's edge, or of a jump
_last_truth: WeakKeyDictionary[Curves, tuple] = WeakKeyDictionary()


def two_to_infinity(A: np.ndarray) -> float:
    """‖A‖₂,∞, the length of the longest row. Rows lie along the last axis.

    >>> two_to_infinity(np.array([[3, 4], [1, 0]]))
    5.0
    """
    return float(np.sqrt(np.einsum("...d,...d->...", A, A).max()))


def root_mean_square(A: np.ndarray) -> float:
    """The root of the mean squared length of the rows, which lie along the last axis."""
    return float(np.sqrt(np.einsum("...d,...d->...", A, A).mean()))


def errors(fit: Embedding, model: Model) -> dict[str, float]:
    """The errors of a fit, with X and Y each aligned to the model by an invertible matrix.

    Returns
    -------
    dict
        Four errors, each in the two-to-infinity norm (`_max`) and in root mean square (`_rms`):
        `X` is X̂ − X(t) over all nodes and times, `variance` is X̂ − X̃, `bias` is X̃ − X(t), and
        `Y` is Ŷ − Y. So X_max ≤ variance_max + bias_max, which is equation 3.2, and
        X_rms² = variance_rms² + bias_rms².
    """
    X, Y = align(fit, model).X, align(fit, model, on="Y").Y
    shares = fit.histogram.shares
    averages, paths, bins, bias_max, bias_rms = _truth(model.X, tuple(fit.histogram.unit_edges))
    variance_rms = root_mean_square((X - averages) * np.sqrt(shares * len(shares))[:, None, None])
    return {
        "X_max": two_to_infinity(X[bins] - paths),
        "X_rms": float(np.hypot(variance_rms, bias_rms)),
        "variance_max": two_to_infinity(X - averages),
        "variance_rms": variance_rms,
        "bias_max": bias_max,
        "bias_rms": bias_rms,
        "Y_max": two_to_infinity(Y - model.Y),
        "Y_rms": root_mean_square(Y - model.Y),
    }


def bias(model: Model, M: int) -> dict[str, float]:
    """`bias_max` and `bias_rms` of `errors`, which depend on the bins and not on the data."""
    arguments.instance("model", model, Model, "Model or a function in mipp_teach.models")
    M = arguments.integer("M", M)
    *_, bias_max, bias_rms = _truth(model.X, tuple(np.arange(M + 1) / M))
    return {"bias_max": bias_max, "bias_rms": bias_rms}


def _truth(X: Curves, bin_edges: tuple[float, ...]) -> tuple:
    """`_on_a_grid`, remembered while the model lives, as a study's replicates all need it."""
    last = _last_truth.get(X)
    if last is None or last[0] != bin_edges:
        last = _last_truth[X] = bin_edges, _on_a_grid(X, bin_edges)
    return last[1]


def _on_a_grid(
    X: Curves, bin_edges: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
    """X̃; X on a grid of times, and the bin of each; and the bias in both norms."""
    edges = np.array(bin_edges)
    averages = X.averages(edges)
    centre = np.tensordot(np.diff(edges), averages, 1)

    def spread(positions: np.ndarray) -> np.ndarray:
        return np.square(positions - centre).sum(axis=2).mean(axis=1)

    # The variance of X over time is that between the bins, plus that within them: the squared bias.
    total = X.means_of(lambda times: spread(X(times)), edges[[0, -1]])[0]
    typical = np.sqrt(max(total - np.diff(edges) @ spread(averages), 0))

    # The bias is usually worst beside an edge or a jump, so the grid has both sides of each.
    ends = X.cut(edges, every=4)
    times = np.r_[ends[:-1] + NUDGE, ends[1:] - NUDGE].clip(0, 1)
    paths, bins = X(times), np.clip(edges.searchsorted(times) - 1, 0, len(averages) - 1)
    return averages, paths, bins, two_to_infinity(paths - averages[bins]), float(typical)

"""Weights for a sum of terms, chosen so that the sum would best have forecast past bins."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from ..._numerics.threads import one_thread

RIDGE = 0.1  # on the log weights: it matters only where the trials hold a few dozen cells
MOST_CELLS = 1500  # from one trial. A dozen weights need no more
LOG_WEIGHT_RANGE = (-20, 20)  # keeps the line search from overflowing
TOLERANCE = 1e-5  # on the log of the perplexity


class Trial(NamedTuple):
    """Some filled cells of one bin, and what each term made of them before the bin was seen.

    With weights w, the forecast share of a cell is (terms @ w) / (totals @ w).
    """

    counts: np.ndarray  # (cells,)
    terms: np.ndarray  # (cells, terms)
    totals: np.ndarray  # (cells, terms): each term's sum over all that the cell competed with


def spread_sample(length: int, most: int = MOST_CELLS) -> np.ndarray:
    """Positions of at most so many items, evenly spread."""
    return np.arange(length) if length <= most else np.arange(most) * length // most


def sampled_row(counts: sparse.csr_array, m: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and the counts of the filled cells in row m, or of a sample of them."""
    first, last = counts.indptr[m : m + 2]
    cells = first + spread_sample(last - first)
    return counts.indices[cells], counts.data[cells]


def pooled(trials: list[Trial]) -> Trial:
    """Trials as one, with counts of mean one. A busy bin counts for more, but not in proportion."""
    counts = np.concatenate([trial.counts / np.sqrt(trial.counts.sum()) for trial in trials])
    terms = np.concatenate([trial.terms for trial in trials])
    return Trial(counts / counts.mean(), terms, np.concatenate([trial.totals for trial in trials]))


def best_weights(trials: list[Trial], used: np.ndarray) -> np.ndarray:
    """The weights of greatest multinomial likelihood. Terms that are not `used` get none."""
    weights = used.astype(float)
    if not trials:
        return weights
    counts, terms, totals = pooled(trials)
    possible = terms @ weights > 0  # a first self-loop, say, has no chance under any weights
    if not possible.any():
        return weights
    counts, terms, totals = counts[possible], terms[possible].T[used], totals[possible].T[used]
    scale = 1 + totals.mean(axis=1)  # so that the search starts with the terms on a par

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        w = np.exp(logs) / scale
        own, everything = w @ terms, w @ totals
        value = counts @ np.log(everything / own) + RIDGE * logs @ logs
        slope = w * (totals @ (counts / everything) - terms @ (counts / own)) + 2 * RIDGE * logs
        return value / len(counts), slope / len(counts)

    bounds = [LOG_WEIGHT_RANGE] * len(scale)
    with one_thread():
        found = minimize(loss, np.zeros(len(scale)), jac=True, bounds=bounds, tol=TOLERANCE)
    weights[used] = np.exp(found.x) / scale
    return weights

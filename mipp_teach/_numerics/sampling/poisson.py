"""Millions of Poisson draws at a time, for dense histograms."""

import numpy as np
from scipy.special import pdtr

from ..progress import progress_bar
from ..threads import borrowed_threads

SLOTS = 1024  # in the look-up table of one distribution
FEW_CELLS = 100_000  # are drawn sooner than threads can start


def fill(counts: np.ndarray, X: np.ndarray, Y: np.ndarray, rng: np.random.Generator) -> None:
    """Set `counts[m, i, k]` to a Poisson draw of mean `X[m, i] @ Y[k]`.

    Each bin has its own random stream, so the result does not depend on the number of threads.
    """
    rows, row_kind = _distinct_rows(X.transpose(1, 0, 2).reshape(X.shape[1], -1))
    columns, column_kind = _distinct_rows(Y)
    # Block models have few distinct means, and a table for each is far quicker than a draw.
    tabulate = len(rows) * len(columns) * SLOTS <= 2 * counts[0].size
    if tabulate:
        table_start = (row_kind[:, None] * len(columns) + column_kind) * SLOTS

    def fill_bin(m: int, stream: np.random.Generator) -> None:
        if tabulate and (means := np.maximum(X[m, rows] @ Y[columns].T, 0)).max() < SLOTS / 2:
            counts[m] = _by_table(means.ravel(), table_start, stream)
        else:
            counts[m] = stream.poisson(np.maximum(np.einsum("id,dk->ik", X[m], Y.T.copy()), 0))

    with (
        progress_bar("Sampling", len(X), unit="bin") as advance,
        borrowed_threads() as threaded_map,
    ):
        each = threaded_map if counts.size > FEW_CELLS else map
        for _ in each(fill_bin, range(len(X)), rng.spawn(len(X))):
            advance()


def _distinct_rows(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal rows starts, and which run each row is in."""
    starts_run = np.r_[True, (array[1:] != array[:-1]).any(axis=1)]
    return np.flatnonzero(starts_run), starts_run.cumsum() - 1


def _by_table(means: np.ndarray, table_start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Invert the distribution functions, exactly.

    A uniform number first picks one of `SLOTS` equal slots. Nearly always the whole slot maps to
    one count, which a table holds. Otherwise we draw where in the slot the number fell.
    """
    length = int(means.max() + 10 * np.sqrt(means.max()) + 20)  # the tail beyond is under 1e-20
    cumulative = pdtr(np.arange(length), means[:, None])
    cumulative[:, -1] = 1
    steps = ((cumulative + np.arange(len(means))[:, None]) * SLOTS).ravel()  # tables end to end
    steps_within = np.bincount(steps.astype(np.intp))
    table = np.where(steps_within, -1, steps_within.cumsum() % length).astype(np.int16)

    slot = table_start + rng.integers(SLOTS, size=table_start.shape, dtype=np.uint16)
    counts = table.take(slot)
    split = np.flatnonzero(counts < 0)
    exactly = slot.take(split) + rng.random(len(split))
    counts.put(split, np.searchsorted(steps, exactly, side="right") % length)
    return counts

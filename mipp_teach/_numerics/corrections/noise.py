"""How much noise there is in a fitted histogram, judged from its residuals."""

from dataclasses import dataclass

import numpy as np

from .cell_sums import CellSums

MOST_LEVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Noise:
    """The noise in Λ̂.

    Attributes
    ----------
    rows, columns : array
        The total variance in each row and in each column, never less than the Poisson one.
    dispersion : float
        The variance over the Poisson variance, in the whole matrix. At least 1.
    echo : float
        The factor by which correlation between nearby bins raises the variance of a sum over time.
    """

    rows: np.ndarray
    columns: np.ndarray
    dispersion: float
    echo: float


def leverage(vectors: np.ndarray) -> np.ndarray:
    """The share of each row's noise that a fit on these orthonormal vectors absorbs: (rows, 1)."""
    return np.minimum(np.einsum("ik,ik->i", vectors, vectors), MOST_LEVERAGE)[:, None]


def measure_noise(sums: CellSums, leverages: list[np.ndarray]) -> Noise:
    """`leverages` are those of the rows and of the columns."""
    n, p = sums.hist.counts.shape
    squares = sums.squared_residuals()
    poisson = [
        sums.poisson_variances(np.ones((k, 1)), side)[:, 0] for k, side in ((p, "X"), (n, "Y"))
    ]
    lasting, echo = _memory(sums, max(squares[0].sum(), 1.0))
    rows, columns = (
        np.maximum((1 - lasting) * seen / (1 - absorbed.ravel()), least)
        for seen, least, absorbed in zip(squares, poisson, leverages, strict=True)
    )
    return Noise(rows, columns, max(1.0, (1 - lasting) * squares[0].sum() / poisson[0].sum()), echo)


def _memory(sums: CellSums, total: float) -> tuple[float, float]:
    """Split the correlation of an edge's residuals through time into two parts.

    What lasts for half the window is structure that d dimensions leave out, and not noise. What
    fades sooner is an echo, which we take to fade geometrically.
    """
    M = sums.hist.M

    def correlation(lag: int) -> float:
        return float(np.clip(sums.persistence(lag) / total * M / (M - lag), 0, 1))

    by_chance = max(0.01, 3 / np.sqrt(np.prod(sums.hist.counts.shape, dtype=float)))
    if M == 1 or (first := correlation(1)) < by_chance:
        return 0.0, 1.0
    lasting = min(first, correlation((M + 1) // 2))
    if lasting == first:
        return lasting, 1.0
    fading, lags = np.clip((correlation(2) - lasting) / (first - lasting), 0, 1), np.arange(1, M)
    return lasting, float(1 + 2 * (first - lasting) * (1 - lags / M) @ fading ** (lags - 1))

"""How much noise there is in a fitted histogram, judged from its residuals."""

from dataclasses import dataclass

import numpy as np

from .residuals import Residuals

MOST_LEVERAGE = 0.9  # keeps 1 / (1 − leverage) finite where a row has a dimension to itself
LEAST_CORRELATION = 0.01  # a smaller one would widen no region visibly


@dataclass(frozen=True, eq=False)
class Noise:
    """The noise in Λ̂.

    Attributes
    ----------
    rows, columns : array
        The total variance in each row and in each column, never less than the Poisson one.
    dispersion : float
        The first of those over the Poisson variance, in the whole matrix. At least 1.
    inflation : float
        The variance inflation from autocorrelation: the factor by which correlation between
        nearby bins raises the variance of a sum over time.
    """

    rows: np.ndarray
    columns: np.ndarray
    dispersion: float
    inflation: float


def leverage(vectors: np.ndarray) -> np.ndarray:
    """The share of each row's noise that a fit on these orthonormal vectors absorbs."""
    return np.minimum(np.einsum("ik,ik->i", vectors, vectors), MOST_LEVERAGE)


def measure_noise(residuals: Residuals, leverages: list[np.ndarray], M: int) -> Noise:
    """`leverages` are those of the rows and of the columns. The rows hold M bins."""
    height, width = residuals.counts.shape
    squares = residuals.squares()
    poisson = [
        residuals.poisson_variances(np.ones((width, 1)), "X").ravel(),
        residuals.poisson_variances(np.ones((height, 1)), "Y").ravel(),
    ]
    lasting, inflation = _autocorrelation(residuals, max(squares[0].sum(), 1.0), M)
    rows, columns = (
        np.maximum((1 - lasting) * seen / (1 - absorbed), least)
        for seen, least, absorbed in zip(squares, poisson, leverages, strict=True)
    )
    dispersion = max(1.0, (1 - lasting) * squares[0].sum() / poisson[0].sum())
    return Noise(rows, columns, dispersion, inflation)


def _autocorrelation(residuals: Residuals, total: float, M: int) -> tuple[float, float]:
    """The share of the residuals' `total` square that lasts, and the inflation from what fades.

    A residual that is still there half a window later is structure that d dimensions leave out,
    and not noise. Correlation that fades sooner is taken to fade geometrically.
    """
    height, width = residuals.counts.shape

    def correlation(lag: int) -> float:
        products = residuals.lagged_products(lag * height // M)
        return float(np.clip(products / total * M / (M - lag), 0, 1))

    three_standard_errors = 3 / np.sqrt(float(height) * width)
    if M == 1 or (first := correlation(1)) < max(LEAST_CORRELATION, three_standard_errors):
        return 0.0, 1.0
    lasting = min(first, correlation((M + 1) // 2))
    if lasting == first:
        return lasting, 1.0
    decay, lags = np.clip((correlation(2) - lasting) / (first - lasting), 0, 1), np.arange(1, M)
    return lasting, float(1 + 2 * (first - lasting) * (1 - lags / M) @ decay ** (lags - 1))

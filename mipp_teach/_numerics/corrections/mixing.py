"""How dimensions with close singular values turn towards one another, or change places.

Write e_lk = u_lᵀ (Λ̂ − Λ̄) v_k for the noise between two dimensions. To first order, it moves the
gap σ_k − σ_l by e_kk − e_ll, and turns u_k towards u_l by

    σ_l (σ_l e_lk + σ_k e_kl) / (σ_k (σ_k² − σ_l²)).

For v_k the two e change places. Noise that feeds back acts as if e_lk had a mean: u_lᵀ R u_k / σ_k,
where the diagonal R holds each row's total variance, and likewise for e_kl and the columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..storage import Counts
from .noise import Noise, leverage, measure_noise
from .residuals import Residuals

CLEAR_GAP = 2.45  # standard errors. An exact tie shows so wide a gap once in 20 draws
TURN_MARGIN = 2.0  # on an angle's standard deviation, as the gap it rests on is itself noisy


@dataclass(frozen=True, eq=False)
class Mixing:
    """The leading dimensions of Λ̂ that stand clear of the noise: those kept, and a few more."""

    U: np.ndarray
    values: np.ndarray
    V: np.ndarray
    counts: Counts
    scale: np.ndarray
    M: int

    def splits_a_tie(self, d: int) -> bool:
        """Whether one of the first d dimensions might really be weaker than a later one."""
        own = self._variances.diagonal()
        return bool(np.any(self._gaps[:d, d:] <= CLEAR_GAP * np.sqrt(own[:d, None] + own[d:])))

    def squared_errors(self, d: int, side: str) -> np.ndarray:
        """What turning past d adds to the mean square of each entry of U ("X") or V ("Y")."""
        kept, left = self.values[:d, None], self.values[d:]
        shares = np.array(np.broadcast_arrays(left, kept))[:: 1 if side == "X" else -1]
        shares *= left / (kept * (kept + left) * self._gaps[:d, d:])
        variance = np.sum(shares**2 * [self._variances.T[:d, d:], self._variances[:d, d:]], axis=0)
        mean = np.sum(shares * self._means[:, :d, d:], axis=0)
        turned = np.minimum(TURN_MARGIN**2 * variance + mean**2, 1)
        # A turn adds the other dimension in proportion to the angle, and loses its square.
        squares = (self.U if side == "X" else self.V) ** 2
        return squares[:, d:] @ turned.T + squares[:, :d] * np.sum(turned**2, axis=1)

    @cached_property
    def _residuals(self) -> Residuals:
        return Residuals(self.counts, self.scale, self.U * self.values, self.V)

    @cached_property
    def _noise(self) -> Noise:
        """Measured afresh, since the residuals of the fit still hold the dimensions past d."""
        return measure_noise(self._residuals, [leverage(self.U), leverage(self.V)], self.M)

    @cached_property
    def _variances(self) -> np.ndarray:
        """Of each e_kl."""
        poisson = (self.U**2).T @ self._residuals.poisson_variances(self.V**2, "X")
        return self._noise.dispersion * self._noise.inflation * poisson

    @cached_property
    def _means(self) -> np.ndarray:
        """The feedback through the rows, then through the columns, each at [k, l]."""
        sides = (self.U, self._noise.rows), (self.V, self._noise.columns)
        return np.array([A.T * totals @ A for A, totals in sides]) / self.values[:, None]

    @cached_property
    def _gaps(self) -> np.ndarray:
        """σ_k − σ_l, allowing for noise that lifts a dimension more if it rests on busy nodes."""
        lift = self._means.mean(axis=0).diagonal() * self.values
        return self.values[:, None] - self.values - (lift[:, None] - lift) / self.values[:, None]

"""Where a fit's singular values stand: against the noise, and against those that it left out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..svd import Scaled, next_singular_value, truncated_svd
from .gains import Gains, solve_gains
from .mixing import Mixing
from .noise import Noise, leverage, measure_noise
from .residuals import Residuals

MOST_FEEDBACK = 0.5  # in simulations, regions no longer hold their level past this
EDGE_MARGIN = 1.02  # on the largest singular value of the noise, which is only estimated
NEXT_DIMENSIONS = 3  # how many dimensions past d may mix with those kept
FEW_COLUMNS = 200  # with no more than this past d, an exact SVD is as quick as a rough one


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The singular `values` behind some `residuals`, whose rows hold M bins."""

    residuals: Residuals
    values: np.ndarray
    M: int

    @cached_property
    def U(self) -> np.ndarray:
        return self.residuals.X / np.sqrt(np.where(self.values, self.values, 1))

    @cached_property
    def V(self) -> np.ndarray:
        return self.residuals.Y / np.sqrt(np.where(self.values, self.values, 1))

    @cached_property
    def leverages(self) -> list[np.ndarray]:
        return [leverage(self.U), leverage(self.V)]

    @cached_property
    def noise(self) -> Noise:
        return measure_noise(self.residuals, self.leverages, self.M)

    @cached_property
    def clear(self) -> int:
        """How many of the leading dimensions stand clear of the noise.

        A lucky draw can lift a singular value, so each is judged from one standard error lower.
        In overdispersed counts, a dimension that rests on a few cells may be a single burst.
        """
        rows, columns = self.noise.rows, self.noise.columns
        by_luck = (rows @ self.U**2) * (columns @ self.V**2) / rows.sum()
        concentration = np.sum(np.square(self.U**2), axis=0) * np.sum(np.square(self.V**2), axis=0)
        by_bursts = 4 * (1 - 1 / self.noise.dispersion) * self.values**2 * concentration
        lowered = self.values - np.sqrt(by_luck + by_bursts)
        if self._feedback(lowered.min()) < MOST_FEEDBACK:
            return len(lowered)
        return next(k for k, value in enumerate(lowered) if self._feedback(value) >= MOST_FEEDBACK)

    @cached_property
    def gains(self) -> list[Gains]:
        """Those of each dimension. All must be `clear`."""
        return [solve_gains(self.noise.rows, self.noise.columns, value) for value in self.values]

    @cached_property
    def mixing(self) -> Mixing | None:
        """The mixing with the real dimensions just past d, if there are any."""
        counts, scale, d = self.residuals.counts, self.residuals.scale, len(self.values)
        matrix = Scaled(counts, rows=scale)
        # Usually only noise lies past d, and a rough look settles that.
        large = len(self.V) > d + FEW_COLUMNS
        if large and self._feedback(next_singular_value(matrix, self.V)) >= 1:
            return None
        U, values, V = truncated_svd(matrix, min(d + NEXT_DIMENSIONS, *counts.shape))
        real = d + sum(self._feedback(value) < 1 for value in values[d:])
        if real == d:
            return None
        return Mixing(U[:, :real], values[:real], V[:, :real], counts, scale, self.M)

    def _feedback(self, value: float) -> float:
        """The feedback at a singular value, judged cautiously. It is 1 within the noise."""
        # Autocorrelation can raise the noise's singular values by at most the root of `inflation`.
        value /= EDGE_MARGIN * np.sqrt(self.noise.inflation)
        return solve_gains(self.noise.rows, self.noise.columns, max(value, 0)).feedback

"""Error bars for DUASE, from the data alone. docs/error_bars.md derives and measures them.

A row of X̂ is the least-squares fit of a row of Λ̂ on Ŷ, so its covariance is a sandwich,

    (ŶᵀŶ)⁻¹ [Σ_j (residual_j)² ŷ_j ŷ_jᵀ] (ŶᵀŶ)⁻¹,

and likewise for Ŷ. That alone is too small for rows with few events, for dimensions near the
noise, and when the d-th singular value is close to the next. Each case adds a term here.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..histograms import Histogram
from ..numerics.products import ScaledMatrix
from ..numerics.solver import truncated_svd
from .cell_sums import CellSums, pairs, symmetric
from .noise import Noise, measure_noise
from .noise_feedback import Feedback, feedback

MOST_LOOP = 0.5  # with more feedback than this, regions no longer hold their level
EDGE_MARGIN = 1.02  # as the edge of the noise is only estimated
MOST_LEVERAGE = 0.9
IMAGINARY_EVENTS = 1.25  # in each row, for each dimension
KRYLOV_STEPS = 12
NEXT_DIMENSIONS = 3  # how many dimensions past d may mix with those kept
TURN_MARGIN = 2.0  # on an angle's standard deviation, as the gap it rests on is itself noisy


class NoErrorBars(ValueError):
    """The data cannot support regions that hold their level. The message says why."""


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The mean squared errors of X = U Σ^½ and Y = V Σ^½, as `duase` returned them."""

    hist: Histogram
    X: np.ndarray
    Y: np.ndarray

    def cov_X(self) -> np.ndarray:
        return self._covariance("X", "Y")

    def cov_Y(self) -> np.ndarray:
        return self._covariance("Y", "X")

    def _covariance(self, side: str, other: str) -> np.ndarray:
        """Work with the errors in U or V, and scale by Σ^½ at the end."""
        gains = np.stack([dimension.gains[side] for dimension in self._feedback], axis=1)
        own, d = self._vectors(side), len(self._values)
        cov = symmetric(self._filling(side, other), d)
        cov *= (gains / self._values)[:, :, None]
        cov *= (gains / self._values)[:, None, :]

        # Uneven gains distort the cloud, and no change of frame undoes that: it is a bias.
        undistorted = own / gains
        distortion = own - undistorted @ np.linalg.lstsq(undistorted, own)[0]
        # In a frame matched on the other side, each dimension also falls short by its `loop`.
        shrunk = distortion - own * [dimension.loop for dimension in self._feedback]
        bias = np.where(np.abs(shrunk) > np.abs(distortion), shrunk, distortion)
        for k in range(d):
            cov[:, k] += bias[:, [k]] * bias
        cov[:, range(d), range(d)] += self._mixing[side]
        cov *= np.sqrt(np.outer(self._values, self._values))
        return cov.reshape(-1, self.hist.N, d, d)

    def _filling(self, side: str, other: str) -> np.ndarray:
        """Σ_j (variance of cell j) v_j v_jᵀ for each row, as upper triangles.

        A fit leans towards cells of high leverage and hides their noise, so their residuals are
        scaled up, and backed by the Poisson variance of a slightly raised count. The leverages add
        up to d, so every row gains a few imaginary events, and a silent one still has a region.
        """
        own, across = (self._leverage(name) for name in (side, other))
        products = pairs(self._vectors(other))
        filling = self._sums.squared_residuals(products / (1 - across) ** 2, side) / (1 - own)
        burst = self._noise.dispersion  # events that come in bursts are imagined in bursts
        weights = burst * across * products
        filling += self._sums.poisson_variances(weights, side, extra=burst * IMAGINARY_EVENTS)
        return filling * self._noise.echo if side == "Y" else filling  # a column spans the bins

    @cached_property
    def _noise(self) -> Noise:
        return measure_noise(self._sums, [self._leverage(side) for side in "XY"])

    @cached_property
    def _feedback(self) -> list[Feedback]:
        """The feedback in each dimension. Refuses if one of them is lost in the noise."""
        rows, columns, dispersion = self._noise.rows, self._noise.columns, self._noise.dispersion
        # A lucky draw can lift a singular value, so judge it from one standard error lower. In
        # overdispersed counts, a dimension that rests on a few cells may be a single burst.
        U, V = self._vectors("X"), self._vectors("Y")
        luck = (rows @ U**2) * (columns @ V**2) / rows.sum()
        burst = (1 - 1 / dispersion) * self._values**2 * np.sum(U**4, axis=0) * np.sum(V**4, axis=0)
        lowered = self._values - np.sqrt(luck + 4 * burst)
        for clear, value in enumerate(lowered):
            if self._stands_clear(value):
                continue
            raise NoErrorBars(
                f"No error bars for d = {len(lowered)}: the singular value of dimension "
                f"{clear + 1} does not stand clear of the noise, so regions would be too small. "
                + (f"Fit again with d = {clear}, or with" if clear else "Fit again with")
                + " fewer bins or more events."
            )
        return [feedback(rows, columns, value) for value in self._values]

    @cached_property
    def _mixing(self) -> dict[str, np.ndarray]:
        """The variance from each dimension turning towards those just past d, by side.

        To first order u_k turns towards u_l by σ_l (σ_l e_lk + σ_k e_kl) / (σ_k (σ_k² − σ_l²)),
        where e_lk = u_lᵀ (Λ̂ − Λ̄) v_k. For v_k the two e change places.
        """
        d, hist = len(self._values), self.hist
        rank = min(d + NEXT_DIMENSIONS, *hist.counts.shape)
        # Turning towards mere noise is what the gains describe. A rough look often settles that.
        if len(self._sums.Y) > 200 + d and not self._stands_clear(self._rough_next_value()):
            return {"X": np.zeros(d), "Y": np.zeros(d)}
        U, values, V = truncated_svd(hist.counts, rank, row_scale=hist.row_scale)
        real = [l for l in range(d, rank) if self._stands_clear(values[l])]
        noise = self._noise.dispersion * (U**2).T @ self._sums.poisson_variances(V**2, "X")
        kept, left = values[:d], values[real, None]
        gaps = np.maximum(kept * (kept**2 - left**2), 1e-12 * kept**3)
        lk, kl = noise[real, :d], noise[:d, real].T
        mixing = {}
        for side, vectors, first, second in ("X", U, lk, kl), ("Y", V, kl, lk):
            angles = TURN_MARGIN * left * np.sqrt(left**2 * first + kept**2 * second) / gaps
            turned = np.minimum(angles, 1) ** 2
            # A turn adds the other dimension in proportion to the angle, and loses its square.
            mixing[side] = vectors[:, real] ** 2 @ turned + vectors[:, :d] ** 2 * (turned**2).sum(0)
        return mixing

    def _stands_clear(self, value: float) -> bool:
        noise = self._noise
        value /= EDGE_MARGIN * np.sqrt(noise.echo)  # echoes can raise the edge by at most this
        return value > 0 and feedback(noise.rows, noise.columns, value).loop < MOST_LOOP

    def _rough_next_value(self) -> float:
        """σ_(d+1), to about 1%. Among the close values of noise, exactness is slow."""
        V, hist = self._vectors("Y"), self.hist
        A = ScaledMatrix(hist.counts, hist.row_scale, np.ones(len(V)), map)
        krylov = [np.random.default_rng(0).normal(size=len(V))]
        basis = V
        for _ in range(KRYLOV_STEPS):
            basis = np.linalg.qr(np.c_[basis, krylov[-1]])[0]
            krylov.append(A.gram(basis[:, -1:].T)[0])
        small = np.array(krylov[1:]) @ basis[:, -KRYLOV_STEPS:]
        return float(np.sqrt(np.linalg.norm(small, 2)))

    @cached_property
    def _sums(self) -> CellSums:
        return CellSums(self.hist, *(a.reshape(-1, a.shape[-1]) for a in (self.X, self.Y)))

    @cached_property
    def _values(self) -> np.ndarray:
        return np.sum(self.Y**2, axis=(0, 1))

    def _vectors(self, side: str) -> np.ndarray:
        return getattr(self._sums, side) / np.sqrt(np.where(self._values, self._values, 1))

    def _leverage(self, side: str) -> np.ndarray:
        return np.minimum(np.sum(self._vectors(side) ** 2, axis=1, keepdims=True), MOST_LEVERAGE)

"""Error bars for DUASE, from the data alone. docs/error_bars.md derives and measures them.

A row of X̂ is the least-squares fit of a row of Λ̂ on Ŷ, so its covariance is a sandwich,

    (ŶᵀŶ)⁻¹ [Σ_j (residual_j)² ŷ_j ŷ_jᵀ] (ŶᵀŶ)⁻¹,

and likewise for Ŷ. That alone is too small for rows with few events, for dimensions near the
noise, and when the d-th singular value is close to the next. Each case adds a term here.
A dimension that is lost in the noise, or tied with one that was left out, is refused.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

import numpy as np

from ._numerics.corrections.cell_sums import CellSums, Weights, pairs, symmetric
from ._numerics.corrections.mixing import Mixing
from ._numerics.corrections.noise import Noise, leverage, measure_noise
from ._numerics.corrections.noise_feedback import Feedback, feedback
from ._numerics.svd import truncated_svd
from ._numerics.svd.products import ScaledMatrix
from .histograms import Histogram

MOST_LOOP = 0.5  # with more feedback than this, regions no longer hold their level
EDGE_MARGIN = 1.02  # as the edge of the noise is only estimated
IMAGINARY_EVENTS = 1.25  # in each row, for each dimension
KRYLOV_STEPS = 12
NEXT_DIMENSIONS = 3  # how many dimensions past d may mix with those kept


class NoErrorBars(ValueError):
    """The data cannot support regions that hold their level. The message says why."""


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The mean squared errors of X = U Σ^½ and Y = V Σ^½, as `duase` returned them."""

    hist: Histogram
    X: np.ndarray
    Y: np.ndarray

    def cov_X(self) -> np.ndarray:
        return self._covariance("X")

    def cov_Y(self) -> np.ndarray:
        return self._covariance("Y")

    def _covariance(self, side: str) -> np.ndarray:
        gains = np.stack([dimension.gains[side] for dimension in self._feedback], axis=1)
        own, d, mixing = getattr(self._sums, side), len(self._values), self._mixing

        # Uneven gains distort the cloud, and no change of frame undoes that: it is a bias.
        undistorted = own / gains
        frame = np.linalg.solve(undistorted.T @ undistorted, undistorted.T @ own)
        loops = np.array([dimension.loop for dimension in self._feedback])
        cov = np.empty((len(own), d, d))
        for rows, filling in self._fillings(side):
            distortion = own[rows] - undistorted[rows] @ frame
            # In a frame matched on the other side, each dimension also falls short by its `loop`.
            shrunk = distortion - own[rows] * loops
            bias = np.where(np.abs(shrunk) > np.abs(distortion), shrunk, distortion)
            cov[rows] = symmetric(filling * pairs(gains[rows] / self._values) + pairs(bias), d)
        if mixing:
            cov[:, range(d), range(d)] += self._values * mixing.squared_errors(d, side)
        return cov.reshape(-1, self.hist.N, d, d)

    def _fillings(self, side: str) -> Iterator[tuple[slice, np.ndarray]]:
        """Σ_j (variance of cell j) y_j y_jᵀ for slices of rows, or likewise for the columns.

        A fit leans towards cells of high leverage and hides their noise, so their residuals are
        scaled up, and backed by the Poisson variance of a slightly raised count. The leverages add
        up to d, so every row gains a few imaginary events, and a silent one still has a region.
        """
        order = 1 if side == "X" else -1
        own, across = self._leverages[::order]
        echo = self._noise.echo if side == "Y" else 1.0  # a column spans the bins
        burst = self._noise.dispersion  # events that come in bursts are imagined in bursts
        residual = Weights(*(echo / (1 - own), 1 / (1 - across) ** 2)[::order])
        poisson = Weights(*(np.full_like(own, echo), burst * across)[::order])
        return self._sums.fillings(side, residual, poisson, extra=burst * IMAGINARY_EVENTS)

    @cached_property
    def _leverages(self) -> list[np.ndarray]:
        return [leverage(self._vectors(side)) for side in "XY"]

    @cached_property
    def _noise(self) -> Noise:
        return measure_noise(self._sums, self._leverages)

    @cached_property
    def _feedback(self) -> list[Feedback]:
        """The feedback in each dimension. Refuses if one of them is lost in the noise."""
        rows, columns, dispersion = self._noise.rows, self._noise.columns, self._noise.dispersion
        # A lucky draw can lift a singular value, so judge it from one standard error lower. In
        # overdispersed counts, a dimension that rests on a few cells may be a single burst.
        squares = [self._vectors(side) ** 2 for side in "XY"]
        luck = (rows @ squares[0]) * (columns @ squares[1]) / rows.sum()
        peaked = np.prod([np.einsum("ik,ik->k", square, square) for square in squares], axis=0)
        burst = (1 - 1 / dispersion) * self._values**2 * peaked
        lowered = self._values - np.sqrt(luck + 4 * burst)
        if self._loop(lowered.min()) >= MOST_LOOP:
            clear = next(k for k, value in enumerate(lowered) if self._loop(value) >= MOST_LOOP)
            raise NoErrorBars(
                f"No error bars for d = {len(lowered)}: the singular value of dimension "
                f"{clear + 1} does not stand clear of the noise, so regions would be too small. "
                + (f"Fit again with d = {clear}, or with" if clear else "Fit again with")
                + " fewer bins or more events."
            )
        return [feedback(rows, columns, value) for value in self._values]

    @cached_property
    def _mixing(self) -> Mixing | None:
        """The real dimensions just past d, if there are any. Refuses if d splits a tie."""
        d, hist = len(self._values), self.hist
        rank = min(d + NEXT_DIMENSIONS, *hist.counts.shape)
        # Turning towards mere noise is what the gains describe. A rough look often settles that.
        if len(self._sums.Y) > 200 + d and self._loop(self._rough_next_value()) >= 1:
            return None
        U, values, V = truncated_svd(hist.counts, rank, row_scale=hist.row_scale)
        loops = [self._loop(value) for value in values[d:]]
        real, clear = (d + sum(loop < most for loop in loops) for most in (1, MOST_LOOP))
        if real == d:
            return None
        mixing = Mixing(U[:, :real], values[:real], V[:, :real], hist)
        if not mixing.splits_a_tie(d):
            return mixing
        smaller, larger = range(d - 1, 0, -1), range(d + 1, min(clear + 1, d + NEXT_DIMENSIONS))
        nearest = (next(filterfalse(mixing.splits_a_tie, ds), None) for ds in (smaller, larger))
        remedy = " or ".join(f"d = {other}" for other in nearest if other) or "another d"
        raise NoErrorBars(
            f"No error bars for d = {d}: singular value {d} is nearly tied with a later one, so "
            f"the data do not decide which dimension to keep. Fit again with {remedy}, to cut at "
            "a gap."
        )

    def _loop(self, value: float) -> float:
        """The feedback at a singular value, judged cautiously. It is 1 within the noise."""
        noise = self._noise
        value /= EDGE_MARGIN * np.sqrt(noise.echo)  # echoes can raise the edge by at most this
        return feedback(noise.rows, noise.columns, max(value, 0)).loop

    def _rough_next_value(self) -> float:
        """σ_(d+1), to about 1%. Among the close values of noise, exactness is slow."""
        V, hist = self._vectors("Y"), self.hist
        A = ScaledMatrix(hist.counts, hist.row_scale, np.ones(len(V)), map)
        krylov, basis = [np.random.default_rng(0).normal(size=(1, len(V)))], V.T
        for _ in range(KRYLOV_STEPS):
            new = krylov[-1]
            for _ in range(2):  # the second pass removes the rounding of the first
                new = new - new @ basis.T @ basis
            basis = np.r_[basis, new / (np.linalg.norm(new) or 1)]
            krylov.append(A.gram(basis[-1:]))
        small = np.vstack(krylov[1:]) @ basis[-KRYLOV_STEPS:].T
        return float(np.sqrt(np.linalg.norm(small, 2)))

    @cached_property
    def _sums(self) -> CellSums:
        return CellSums(self.hist, *(a.reshape(-1, a.shape[-1]) for a in (self.X, self.Y)))

    @cached_property
    def _values(self) -> np.ndarray:
        return np.sum(self.Y**2, axis=(0, 1))

    def _vectors(self, side: str) -> np.ndarray:
        return getattr(self._sums, side) / np.sqrt(np.where(self._values, self._values, 1))

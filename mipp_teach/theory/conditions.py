"""How a model stands with the paper's Assumptions 1, 2.i, 2.ii and 3."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._numerics.curves import Curves
from .._numerics.progress import progress
from ..model import Model
from .accuracy import two_to_infinity
from .theorems import moments, signal_ratio

TINY = 1e-7  # a relative size that counts as zero
SUSPECTS = 32  # the most steps of the grid that we zoom in on


@dataclass(frozen=True, repr=False)
class Assumptions:
    """The constants in the assumptions, measured on one model.

    Attributes
    ----------
    largest_X, largest_Y : float
        The longest position (1.i).
    least_Q_X, least_Q_Y : float
        The smallest eigenvalue of each Q, which must be above zero (1.ii).
    growth_M, growth_L : float
        M log⁴(N) / √N and L / √N, which must tend to zero as N grows (1.iii).
    K : float
        The top speed of a node (2.i). It is infinite if there are `jumps`, a tuple of times.
    K1, K2 : float
        The top speeds of the projector P(t), and of the nodes within its span, between
        neighbouring times (2.ii). They are infinite if there are jumps, and NaN if there are
        `rank_drops`, the times at which X(t) has rank below d and P(t) is undefined.
    singular : int
        How many of the matrices C and D cannot be inverted (3).
    signal_ratio : float
    """

    largest_X: float
    largest_Y: float
    least_Q_X: float
    least_Q_Y: float
    growth_M: float
    growth_L: float
    K: float
    jumps: tuple[float, ...]
    K1: float
    K2: float
    rank_drops: tuple[float, ...]
    singular: int
    signal_ratio: float

    @property
    def holds(self) -> dict[str, bool]:
        """The verdicts. 1.iii has none, since it is about a sequence of ever larger models."""
        return {
            "1.i": bool(np.isfinite(self.largest_X)),
            "1.ii": min(self.least_Q_X, self.least_Q_Y) > 0,
            "2.i": not self.jumps,
            "2.ii": not self.jumps and not self.rank_drops,
            "3": self.singular == 0,
        }

    def __repr__(self) -> str:
        jumps = f"X(t) jumps at t = {_listed(self.jumps)}" if self.jumps else ""
        drops = f"X(t) loses rank at t = {_listed(self.rank_drops)}" if self.rank_drops else ""
        findings = {
            "1.i": f"the longest X is {self.largest_X:.3g}, and the longest Y {self.largest_Y:.3g}",
            "1.ii": f"least eigenvalues: {self.least_Q_X:.3g} of Q_X, {self.least_Q_Y:.3g} of Q_Y",
            "1.iii": f"M log(N)^4 / sqrt(N) = {self.growth_M:,.0f} and "
            f"L / sqrt(N) = {self.growth_L:.2g} must tend to 0",
            "2.i": jumps or f"the top speed is K = {self.K:.3g}",
            "2.ii": jumps or drops or f"K1 = {self.K1:.2g} and K2 = {self.K2:.2g}",
            "3": f"{self.singular or 'none'} of the matrices C and D are singular",
        }
        words = {True: "holds", False: "fails", None: "limit"}
        lines = [f"{key:6}{words[self.holds.get(key)]}  {text}" for key, text in findings.items()]
        return "\n".join([*lines, f"The signal ratio is {self.signal_ratio:.2f}."])


def assumptions(model: Model, M: int) -> Assumptions:
    """Measure a model against the assumptions, for M bins.

    X(t) is inspected on a grid, and then ever more closely wherever it may jump or lose rank, so
    those times are found even when they fall between the points of the grid.

    >>> from mipp_teach import models
    >>> report = assumptions(models.smooth_blocks(N=50), M=10)
    >>> report.holds["2.i"], report.holds["2.ii"], report.rank_drops
    (True, False, (0.125, 0.625))
    """
    m, N, X = moments(model, M), model.N, model.X
    grid = np.arange(X.steps + 1) / X.steps
    size, speed, turning, sliding, smallest = np.array(list(_walk(X, grid))).T
    jumps = _distinct([t for t in X.jump_times if TINY < t < 1 - TINY])
    drops = _rank_drops(X, grid, smallest)
    K1, K2 = (np.nan if drops else np.inf if jumps else float(v.max()) for v in (turning, sliding))
    return Assumptions(
        float(size.max()),
        two_to_infinity(model.Y),
        float(_least_eigenvalue(m.Q_X)),
        float(_least_eigenvalue(m.Q_Y)),
        float(M * np.log(N) ** 4 / np.sqrt(N)),
        float(model.L / np.sqrt(N)),
        np.inf if jumps else float(speed.max()),
        jumps,
        K1,
        K2,
        drops,
        sum(int((_least_eigenvalue(matrices) == 0).sum()) for matrices in (m.C, m.D)),
        signal_ratio(model, M),
    )


def _walk(X: Curves, grid: np.ndarray) -> Iterator[tuple[float, ...]]:
    """At each time: the longest position, the three speeds over the last step, and σ_d(X(t))."""
    before = X(0.0)
    old_basis = np.linalg.qr(before)[0]
    for t in progress(grid, "Inspecting X"):
        now = X(t)
        basis, move = np.linalg.qr(now)[0], now - before
        turn = np.linalg.norm(old_basis - basis @ (basis.T @ old_basis), 2)  # ‖P(t) − P(s)‖
        slide = two_to_infinity(basis @ (basis.T @ move))
        speeds = np.array([two_to_infinity(move), turn, slide]) * X.steps
        yield two_to_infinity(now), *speeds, float(_smallest_singular_value(now))
        before, old_basis = now, basis


def _rank_drops(X: Curves, grid: np.ndarray, smallest: np.ndarray) -> tuple[float, ...]:
    """Zoom in on the lowest dips of σ_d(X(t)), and keep those that reach zero."""
    padded, found = np.r_[np.inf, smallest, np.inf], []
    dips = np.flatnonzero((smallest < padded[:-2]) & (smallest <= padded[2:]))
    for k in dips[np.argsort(smallest[dips])[:SUSPECTS]]:
        times = grid[max(k - 1, 0) : k + 2]
        for _ in range(14):
            times = np.linspace(times[0], times[-1], 9)
            values = _smallest_singular_value(X(times))
            lowest, k = times[values.argmin()], values.argmin()
            times = times[max(k - 1, 0) : k + 2]
            if values.min() > 100 * np.ptp(values):  # it has levelled out above zero
                break
        if values.min() <= TINY * np.median(smallest) or _rank_is_short(X(lowest)):
            found.append(lowest)
    return _distinct(found)


def _smallest_singular_value(positions: np.ndarray) -> np.ndarray:
    return np.linalg.svdvals(positions)[..., -1]


def _rank_is_short(positions: np.ndarray) -> bool:
    return bool(np.linalg.matrix_rank(positions) < positions.shape[1])


def _least_eigenvalue(matrices: np.ndarray) -> np.ndarray:
    values = np.linalg.eigvalsh(matrices)
    return np.where(values[..., 0] > TINY**2 * values[..., -1], values[..., 0], 0.0)


def _distinct(times: list[float]) -> tuple[float, ...]:
    return tuple(np.unique(np.round(times, 6)).tolist())


def _listed(times: tuple[float, ...]) -> str:
    return ", ".join([f"{t:.4g}" for t in times[:5]] + ["..."] * (len(times) > 5))

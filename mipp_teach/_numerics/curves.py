"""Positions that move: the function X(t), with what binning and sampling need to know of it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from . import arguments, quadrature

NUMBERS_AT_ONCE = 2**18  # in the positions asked of X in one call, so that they stay in the cache


class Curves:
    """Any function from times (T,) to positions (T, N, d), handled numerically."""

    steps = 2048  # the grid on which we look at X; a narrower feature can be missed
    jump_times: Sequence[float] = ()

    def __init__(self, function: Callable[[np.ndarray], ArrayLike], N: int, d: int) -> None:
        self.function, self.N, self.d = function, N, d

    def __call__(self, t: ArrayLike) -> np.ndarray:
        """Positions (T, N, d) at times (T,), or (N, d) at a single time."""
        times = np.asarray(t, dtype=float).ravel()
        positions = np.asarray(self.function(times), dtype=float)
        if positions.shape != (len(times), self.N, self.d):
            raise ValueError(
                f"X must map times (T,) to positions (T, N, d), with N = {self.N} and "
                f"d = {self.d} as in Y; got shape {positions.shape} for T = {len(times)}."
            )
        arguments.finite("X(t)", positions)
        return positions.reshape(*np.shape(t), self.N, self.d)

    @property
    def times_at_once(self) -> int:
        return 1 + NUMBERS_AT_ONCE // (self.N * self.d)

    def batches(self, count: int, label: str | None = None) -> Iterator[slice]:
        """Cut `count` times into short runs. With a label, slow work shows its progress."""
        step = self.times_at_once
        runs = [slice(first, first + step) for first in range(0, count, step)]
        return iter(tqdm(runs, label, leave=False, delay=3) if label else runs)

    def of(self, nodes: np.ndarray, t: np.ndarray) -> np.ndarray:
        """The position of `nodes[k]` at time `t[k]`, for each k: shape (T, d)."""
        runs = self.batches(len(t))
        return np.concatenate([self(t[k])[np.arange(len(t[k])), nodes[k]] for k in runs])

    def averages(self, edges: np.ndarray) -> np.ndarray:
        """The mean of X(t) between each pair of edges: (M, N, d)."""
        if not np.allclose(self(0.5), self(0.5), atol=0):
            raise ValueError(
                "X must give the same positions on each call; got two at t = 0.5. "
                "Draw any random numbers once, outside the function."
            )
        return quadrature.averages(self, edges, gap=1 / self.steps, at_once=self.times_at_once)


class Waves(Curves):
    """X(t) = level + amplitude sin(2π frequency t + phase), plus jumps, in closed form.

    The first four arguments broadcast to (N, d). Just after `jump_times[k]` the positions move
    by `jump_sizes[k]`, of shape (N, d).
    """

    steps = 256

    def __init__(
        self,
        level: np.ndarray,
        amplitude: ArrayLike,
        frequency: ArrayLike,
        phase: ArrayLike,
        jump_times: Sequence[float] = (),
        jump_sizes: Sequence[np.ndarray] = (),
    ) -> None:
        self.level, self.amplitude, self.frequency, self.phase = np.broadcast_arrays(
            level, amplitude, frequency, phase
        )
        self.jump_times, self.jump_sizes = jump_times, jump_sizes
        self.N, self.d = self.level.shape
        self.steps = max(self.steps, 64 * int(np.abs(self.frequency).max()))

    def __call__(self, t: ArrayLike) -> np.ndarray:
        return self.of(np.arange(self.N), np.asarray(t, dtype=float)[..., None])

    def of(self, nodes: np.ndarray, t: np.ndarray) -> np.ndarray:
        t = t[..., None]
        angle = 2 * np.pi * self.frequency[nodes] * t + self.phase[nodes]
        positions = self.level[nodes] + self.amplitude[nodes] * np.sin(angle)
        for time, size in zip(self.jump_times, self.jump_sizes, strict=True):
            positions += size[nodes] * (t > time)
        return positions

    def averages(self, edges: np.ndarray) -> np.ndarray:
        start, end = edges[:-1, None, None], edges[1:, None, None]
        # A sine's mean over an interval is its value at the centre, damped by a sinc.
        at_centre = np.sin(np.pi * self.frequency * (start + end) + self.phase)
        widths, which = np.unique(np.diff(edges), return_inverse=True)
        damping = np.sinc(self.frequency * widths[:, None, None])[which]
        means = self.level + self.amplitude * at_centre * damping
        for time, size in zip(self.jump_times, self.jump_sizes, strict=True):
            means += size * np.clip((end - time) / (end - start), 0, 1)
        return means

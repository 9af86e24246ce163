"""Positions that move: the function X(t), with what binning and sampling need to know of it."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from . import arguments
from .blocks import slices
from .progress import progress

SMALLEST_JUMP = 1e-6  # beside the largest position. Above the rounding of an X made in float32
MOST_JUMPS = 50_000
MOST_PANELS = 50  # in a piece. More would only chase the rounding errors of an X made in float32
PIECES_AT_ONCE = 64  # integrated together: a kink in one makes all of them be looked at again


class Curves:
    """Any function from times (T,) to positions (T, N, d), handled numerically."""

    steps = 2048  # the grid on which we look at X; a narrower feature can be missed
    steps_in_a_piece = 16  # quadrature takes 15 points in each half: under a step apart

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

    def batches(self, count: int) -> list[slice]:
        """Cut `count` times into runs whose positions fit in the cache."""
        return slices(count, self.N * self.d)

    def of(self, nodes: np.ndarray, t: np.ndarray) -> np.ndarray:
        """The position of `nodes[k]` at time `t[k]`, for each k: shape (T, d)."""
        runs = self.batches(len(t))
        return np.concatenate([self(t[k])[np.arange(len(t[k])), nodes[k]] for k in runs])

    def averages(self, edges: np.ndarray) -> np.ndarray:
        """The mean of X(t) between each pair of edges: (M, N, d)."""
        return self.means_of(self, edges)

    def means_of(
        self, function: Callable[[np.ndarray], np.ndarray], edges: np.ndarray
    ) -> np.ndarray:
        """The mean between each pair of edges, of a function that is smooth wherever X is."""
        from scipy.integrate import quad_vec

        ends = self.cut(edges, every=self.steps_in_a_piece)
        starts, widths = ends[:-1], np.diff(ends)
        bins = edges.searchsorted(starts, side="right") - 1
        means = np.zeros((len(edges) - 1, *function(starts[:1]).shape[1:]))
        size = min(PIECES_AT_ONCE, self.batches(len(starts))[0].stop)
        for first in progress(range(0, len(starts), size), "Averaging X"):
            run = slice(first, first + size)
            shares = widths[run] / np.diff(edges)[bins[run]]

            def along(u: float, run: slice = run, shares: np.ndarray = shares) -> np.ndarray:
                return (function(starts[run] + u * widths[run]).T * shares).T

            parts, _ = quad_vec(along, 0, 1, norm="max", limit=MOST_PANELS, quadrature="gk15")
            np.add.at(means, bins[run], parts)
        return means

    def cut(self, edges: np.ndarray, every: int) -> np.ndarray:
        """The edges, with more between them: at each jump, and after `every` steps of the grid."""
        more = np.r_[self.jump_times, np.arange(0, self.steps, every) / self.steps]
        return np.union1d(edges, more[(edges[0] < more) & (more < edges[-1])])

    @cached_property
    def jump_times(self) -> np.ndarray:
        """Where X jumps. Quadrature alone would overlook a jump near the end of an interval.

        Every four steps of the grid are halved for as long as X's fourth difference there is large.
        Halving shrinks that difference, except across a jump.
        """
        if not np.allclose(self(0.5), self(0.5), atol=0):
            raise ValueError(
                "X must give the same positions on each call; got two at t = 0.5. "
                "Draw any random numbers once, outside the function."
            )
        starts, width, largest = np.arange(0, self.steps, 4) / self.steps, 4 / self.steps, 0.0
        while len(starts):
            differences = np.empty(len(starts))
            for run in progress(slices(len(starts), 5 * self.N * self.d), "Looking for jumps"):
                positions = self(starts[run, None] + width * np.arange(5) / 4)
                largest = max(largest, np.abs(positions).max())
                fourth = np.einsum("k,tkid->tid", [1.0, -4, 6, -4, 1], positions)
                differences[run] = np.abs(fourth).max(axis=(1, 2))
            starts = starts[differences > SMALLEST_JUMP * largest]
            if len(starts) > MOST_JUMPS:
                raise ValueError(f"X must have at most {MOST_JUMPS:,} jumps; got more.")
            if (width := width / 2) < 1e-13:  # near the precision of a time
                break
            starts = np.r_[starts, starts + width]
        return np.sort(starts)


class Waves(Curves):
    """X(t) = level + amplitude sin(2π frequency t + phase), plus jumps, in closed form.

    The first four arguments broadcast to (N, d). Just after `jump_times[k]` the positions move
    by `jump_sizes[k]`, of shape (N, d).
    """

    steps = 256
    steps_in_a_piece = 64  # about one wave at most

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
        self.jump_times, self.jump_sizes = np.array(jump_times, float), jump_sizes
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


class Steps(Curves):
    """Positions (T, N, d) that are level on each of T equal steps."""

    def __init__(self, positions: np.ndarray) -> None:
        self.positions = positions
        self.steps, self.N, self.d = positions.shape
        moves = (positions[1:] != positions[:-1]).any(axis=(1, 2))
        self.jump_times = (np.flatnonzero(moves) + 1) / self.steps

    def __call__(self, t: ArrayLike) -> np.ndarray:
        return self.positions[self._step(t)]

    def of(self, nodes: np.ndarray, t: np.ndarray) -> np.ndarray:
        return self.positions[self._step(t), nodes]

    def averages(self, edges: np.ndarray) -> np.ndarray:
        ends = edges[:, None] * self.steps
        overlap = np.diff(np.clip(ends - np.arange(self.steps), 0, 1), axis=0)  # (M, steps)
        weights = sparse.csr_array(overlap / np.diff(ends, axis=0))
        return (weights @ self.positions.reshape(self.steps, -1)).reshape(-1, self.N, self.d)

    def _step(self, t: ArrayLike) -> np.ndarray:
        return np.clip(np.ceil(np.asarray(t) * self.steps).astype(int) - 1, 0, self.steps - 1)

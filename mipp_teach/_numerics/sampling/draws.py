"""Exact draws from a model, at a cost that follows the number of events or of cells."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from .. import arguments
from ..curves import Curves
from ..progress import progress
from ..storage import Counts, count_type, tally
from . import poisson

STEPS_PER_SLICE = 4
MOST_CANDIDATES = 20_000_000  # in one slice or bin
BYTES_PER_EVENT = 40  # at the peak of a draw


def refuse_too_many_events(expected: float, max_gb: float) -> None:
    arguments.within_memory(
        f"About {expected:,.0f} events",
        expected * BYTES_PER_EVENT,
        max_gb,
        "Use sample_histogram(M), which draws the counts with no events in memory",
    )


def event_times(X: Curves, Y: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Draw each event's source, its column l N + j and its time, by thinning.

    In each short slice of time we draw candidates at a constant rate above the intensity, and
    keep each with probability intensity / rate. What is kept is exactly the Poisson process.
    """
    targets = Y.reshape(-1, Y.shape[-1])
    receiving, pieces = _parts(targets, targets), []
    slices = -(-X.steps // STEPS_PER_SLICE)
    for start, end, low, high in progress(_slices(X), "Sampling", total=slices):
        source, column, height = _candidates(_parts(low, high), receiving, end - start, rng)
        time = end - (end - start) * np.sort(rng.random(len(source)))[::-1]
        y, under, over = targets.take(column, 0), low.take(source, 0), high.take(source, 0)
        # Most candidates lie under the least that the intensity can be, and need no look at X.
        keep = height < np.einsum("kd,kd->k", np.where(y > 0, under, over), y)
        if (unsure := np.flatnonzero(~keep)).size:
            x = X.of(source[unsure], time[unsure])
            if ((x < under[unsure]) | (x > over[unsure])).any():
                raise ValueError(
                    f"X must have no feature narrower than 1/{X.steps} to sample exact times; "
                    f"got one near t = {end:.3f}. Use sample_histogram(M) instead."
                )
            keep[unsure] = height[unsure] < np.einsum("kd,kd->k", x, y[unsure])
        pieces.append((source[keep], column[keep], time[keep]))
    return [np.concatenate(part) for part in zip(*pieces, strict=True)]


def _slices(X: Curves) -> Iterator[tuple[float, float, np.ndarray, np.ndarray]]:
    """Cut (0, 1] into slices, each with bounds (N, d) below and above on X."""
    for first in range(0, X.steps, STEPS_PER_SLICE):
        last = first + STEPS_PER_SLICE
        seen = X(np.clip(np.arange(first - 1, last + 2) / X.steps, 0, 1))
        margin = np.abs(np.diff(seen, axis=0)).max(axis=0) + 1e-12 * np.abs(seen).max()
        inside = seen[1:-1]
        yield first / X.steps, last / X.steps, inside.min(0) - margin, inside.max(0) + margin


def _parts(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The most that each coordinate can lie above zero, then below: from (n, d) to (2 d, n)."""
    return np.maximum(np.vstack([high.T, -low.T]), 0, order="C")


def _candidates(
    sending: np.ndarray, receiving: np.ndarray, width: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw Poisson points under a ceiling on x · y, given the `_parts` of x and of y.

    The ceiling is a sum of products, (a factor of the source) (a factor of the target), with no
    negative term. Within a term sources and targets are independent, so we never visit an edge
    that has no event. Returns sources, columns and heights, in random order.
    """
    if (expected := width * sending.sum(axis=1) @ receiving.sum(axis=1)) > MOST_CANDIDATES:
        raise ValueError(
            f"X and Y must need at most {MOST_CANDIDATES:,} candidate events at one time; got "
            f"{expected:,.0f}. Lower the rates, or choose a frame in which less of X · Y cancels."
        )
    used = np.flatnonzero(sending.any(axis=1) & receiving.any(axis=1))
    sources, columns = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for send, receive in ((sending[k], receiving[k]) for k in used):
        sent = rng.poisson(width * send * receive.sum())
        received = rng.multinomial(sent.sum(), receive / receive.sum())
        sources.append(np.arange(len(sent), dtype=np.int32).repeat(sent))
        columns.append(rng.permutation(np.arange(len(received), dtype=np.int32).repeat(received)))
    order = rng.permutation(sum(map(len, sources)))
    source, column = np.concatenate(sources).take(order), np.concatenate(columns).take(order)
    ceiling = sum(sending[k].take(source) * receiving[k].take(column) for k in used)
    return source, column, ceiling * rng.random(len(source))


def bin_counts(X: Curves, Y: np.ndarray, M: int, rng: np.random.Generator, max_gb: float) -> Counts:
    """Draw the unfolded counts (M N, L N): cell by cell if most are filled, else sparsely."""
    L, N, d = Y.shape
    targets = Y.reshape(-1, d)
    expected = X.averages(np.array([0.0, 1.0])).sum(axis=(0, 1)) @ targets.sum(axis=0)
    cells = M * N * L * N
    dense = expected > cells / 4
    size = (4 * cells if dense else 16 * expected) + 24 * M * N * d
    arguments.within_memory(f"Counts for {cells:,} cells", size, max_gb, "Lower N, M or L")

    means = X.averages(np.arange(M + 1) / M) / M  # times a row of Y, a cell's mean count
    if dense:
        largest = np.abs(means).max() * np.abs(targets).sum(axis=1).max()
        counts = np.empty((M, N, L * N), count_type(2 * largest))
        poisson.fill(counts, means, targets, rng)
        return counts.reshape(M * N, L * N)
    receiving, blocks = _parts(targets, targets), []
    for x in progress(means, "Sampling"):
        source, column, height = _candidates(_parts(x, x), receiving, 1.0, rng)
        keep = height < np.einsum("kd,kd->k", x.take(source, 0), targets.take(column, 0))
        blocks.append(sparse.csr_array(tally(source[keep], column[keep], (N, L * N))))
    return sparse.vstack(blocks, format="csr")

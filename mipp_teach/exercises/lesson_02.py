"""Exercises on the histogram estimator."""

from typing import Any

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["best_bins", "estimate_intensity", "twice_the_bins", "unfold"]


def _counts(times: np.ndarray, M: int) -> np.ndarray:
    return np.histogram(times, M, range=(0, 1))[0]


def _times_and_bins(rng: np.random.Generator) -> dict[str, Any]:
    # The events may stop early, and leave the last bins empty. Each time ends in half a hundredth,
    # which is on no boundary for these M.
    hundredths = rng.integers(rng.choice([60, 100]), size=rng.integers(11, 17))
    times = np.sort(hundredths / 100 + 0.005).round(3)
    return {"times": times, "M": int(rng.choice([3, 4, 5, 6, 7, 10]))}


@task(
    title="the estimator",
    question="""One edge has events at `times`, all between 0 and 1. Write
    `estimate_intensity(times, M)`, which returns the histogram estimate of its intensity in each of
    `M` equal bins. No event falls exactly on the boundary between two bins.""",
    inputs=_times_and_bins,
    mistakes={
        "Those are the counts. Divide by the width of a bin: that is, multiply by M.": _counts,
        "A bin's width is 1/M, so dividing by it multiplies by M.": lambda t, M: _counts(t, M) / M,
        "That is a density, with area 1. An intensity's area is the number of events.": (
            lambda t, M: M * _counts(t, M) / len(t)
        ),
        "Your bins run from the first event to the last. They should cover 0 to 1.": (
            lambda t, M: M * np.histogram(t, M)[0]
        ),
        "The last bins are missing. An empty bin still has an estimate: zero.": (
            lambda t, M: M * np.bincount((t * M).astype(int))
        ),
    },
    hints=["`np.histogram` does the counting. Give it `range=(0, 1)`.", "A rate is count ÷ time."],
    working="Count the events in each bin, and divide by its width, 1/M.",
)
def estimate_intensity(times: np.ndarray, M: int) -> np.ndarray:
    counts, _ = np.histogram(times, bins=M, range=(0, 1))
    return M * counts


twice_the_bins = Prediction(
    title="twice the bins",
    question="""An edge has constant intensity. You double the number of bins. What happens to the
    variance of the histogram estimate in one bin?""",
    options={
        "It halves.": "The count's variance halves. But the estimate is M times the count.",
        "It stays the same.": "The mean does. The variance picks up the square of the factor M.",
        "It doubles.": "The count's variance halves, and the factor M² goes up fourfold.",
        "It goes up fourfold.": "M² does, but each bin's count now has half the variance.",
    },
    right="c",
    hints=[
        r"A Poisson count's variance equals its mean, and $\mathrm{Var}(cZ) = c^2\,\mathrm{Var}(Z)$."
    ],
    working=r"The variance is $M^2 \cdot \lambda / M = M\lambda$, in proportion to $M$.",
)


@task(
    title="the best number of bins",
    kind="derivation",
    question=r"""With $M$ bins, a histogram's mean squared error is about $M r + S / (12 M^2)$. Here
    $r$ is the mean intensity and $S$ its mean squared slope. Treat $M$ as a real number, and find
    the one that makes the error least. Write it as `best_bins(r, S)`, without rounding.""",
    inputs=lambda rng: {"r": int(rng.integers(50, 400)), "S": int(rng.integers(200, 900)) * 1000},
    mistakes={
        "That makes the two terms equal. At the minimum their slopes cancel instead.": (
            lambda r, S: (S / (12 * r)) ** (1 / 3)
        ),
        "The derivative of 1/M² has M³ below the line, so the root is a cube root.": (
            lambda r, S: (S / (6 * r)) ** 0.5
        ),
        "That is the best width, 1/M.": lambda r, S: (6 * r / S) ** (1 / 3),
    },
    hints=["Differentiate in $M$, and set the result to zero.", r"Solve $r = S / (6 M^3)$."],
    working=r"""The derivative $r - S/(6M^3)$ vanishes at $M = (S / 6r)^{1/3}$. There the variance is
    twice the squared bias.""",
)
def best_bins(r: float, S: float) -> float:
    return (S / (6 * r)) ** (1 / 3)


def blocks(counts: np.ndarray) -> np.ndarray:
    """Counts (M, L, N, N) as one matrix, with no factor M."""
    return np.block([list(row) for row in counts])


def random_counts(rng: np.random.Generator, M: int, L: int, N: int) -> np.ndarray:
    return rng.poisson(5, (M, L, N, N))


@task(
    title="the double unfolding",
    question=r"""`counts[m, l, i, j]` is the number of events from `i` to `j` in layer `l` during bin
    `m`. Write `unfold(counts)`, which returns $\hat\Lambda$: the histogram estimates as one matrix
    of shape (M N, L N), with bins down and layers across.""",
    inputs=lambda rng: {"counts": random_counts(rng, *different_sizes(rng, 3))},
    mistakes={
        "The layout is right, but those are counts. The factor M is missing.": blocks,
        "The layout is right, but the factor should be M, the number of bins, and not N.": (
            lambda c: c.shape[2] * blocks(c)
        ),
        "Each block is transposed. Sources go down the rows, and targets across.": (
            lambda c: len(c) * blocks(c.swapaxes(2, 3))
        ),
        "You have layers down and bins across. It is the other way round.": (
            lambda c: len(c) * blocks(c.swapaxes(0, 1))
        ),
        "A reshape alone scrambles the blocks. First put the axes in the order m, i, l, j.": (
            lambda c: len(c) * c.reshape(len(c) * c.shape[2], -1)
        ),
        "Two things: put the axes in the order m, i, l, j before reshaping, and multiply by M.": (
            lambda c: c.reshape(len(c) * c.shape[2], -1)
        ),
    },
    hints=[
        "A row is a pair (m, i), and a column is a pair (l, j).",
        "Use `transpose` to bring m next to i, and then `reshape`.",
    ],
    working="""`reshape` merges neighbouring axes, so we first order them as (m, i, l, j). The factor
    M turns counts into intensities.""",
)
def unfold(counts: np.ndarray) -> np.ndarray:
    M, L, N, _ = counts.shape
    return M * counts.transpose(0, 2, 1, 3).reshape(M * N, L * N)

"""Judging estimators on the same events: the measure, and models to try them on."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import models
from .._numerics.arguments import Seed
from .._numerics.curves import Steps
from .._numerics.progress import progress
from ..alignment import align
from ..embedding import Embedding, duase
from ..histograms import Histogram
from ..model import Model

TIMES = (np.arange(1200) + 0.5) / 1200  # many values of M divide 1,200


def error(fit: Embedding, model: Model) -> float:
    """The root-mean-square distance to the true X(t), over all nodes and 1,200 times.

    The frame is the one that carries Y onto its estimate, so shrinking X gains nothing unearned.
    """
    return _errors([_at_times(fit, model)], model)[0]


def _at_times(fit: Embedding, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The aligned X, and the bin that holds each of the `TIMES`."""
    return align(fit, model, on="Y").X, np.searchsorted(fit.histogram.unit_edges[1:], TIMES)


def _errors(estimates: list[tuple[np.ndarray, np.ndarray]], model: Model) -> list[float]:
    """The `error` of each estimate, in one pass over the truth."""
    squares = np.zeros(len(estimates))
    for run in progress(model.X.batches(len(TIMES)), "Measuring the error"):
        truth = model.X(TIMES[run])
        for k, (X, bins) in enumerate(estimates):
            gaps = X[bins[run]]
            gaps -= truth
            squares[k] += np.vdot(gaps, gaps)
    return np.sqrt(squares / (len(TIMES) * model.N)).tolist()


def duase_errors(hist: Histogram, model: Model, *, M: Iterable[int] | None = None) -> pd.Series:
    """The `error` of `duase` on the same events in M bins. By default, each M that divides hist.M.

    >>> model = models.random_blocks(N=40, rng=0)
    >>> duase_errors(model.sample_histogram(M=12, rng=0), model).index.tolist()
    [1, 2, 3, 4, 6, 12]
    """
    divisors = [m for m in range(1, hist.M + 1) if hist.M % m == 0]
    chosen = divisors if M is None else list(M)
    if not set(chosen) <= set(divisors):
        raise ValueError(f"M must hold divisors of the histogram's {hist.M} bins; got {chosen}.")
    estimates = [
        _at_times(duase(hist.merged(hist.M // m), model.d), model)
        for m in progress(chosen, "Fitting", unit="fit")
    ]
    return pd.Series(_errors(estimates, model), pd.Index(chosen, name="M"), name="error")


def reshaped(base: Model, shape: Callable[[np.ndarray], ArrayLike], name: str) -> Model:
    """A model with the Y and the mean positions of `base`, which moves in another way.

    `shape` maps times (T, 1, 1) to factors on the mean positions, which broadcast to (T, N, d).
    It is read once, at `TIMES`, and held level in between.
    """
    factors = np.broadcast_to(shape(TIMES[:, None, None]), (len(TIMES), base.N, base.d))
    return Model(Steps(factors * base.bin_averages(1)), base.Y, groups=base.groups, name=name)


def own_bursts(
    N: int = 200, L: int = 3, d: int = 2, *, rate: float = 20.0, rng: Seed = None
) -> Model:
    """As `models.random_curves`, but each coordinate is level except for two short bursts.

    A burst is a normal curve of standard deviation 0.015, from one to three times the level.
    """
    rng = np.random.default_rng(rng)
    base = models.random_curves(N, L, d, rate=rate, rng=rng)
    centres, heights = rng.uniform(0, 1, (2, N, d)), rng.uniform(1, 3, (2, N, d))
    level, positions = base.bin_averages(1), np.empty((len(TIMES), base.N, base.d))
    for run in progress(base.X.batches(len(TIMES)), "Making the bursts"):
        distances = (TIMES[run, None, None, None] - centres) / 0.015
        bumps = np.exp(-0.5 * np.minimum(distances**2, 100))  # tinier values are slow to compute
        positions[run] = level * (1 + np.sum(heights * bumps, axis=1))
    return Model(Steps(positions), base.Y, name="Own bursts")

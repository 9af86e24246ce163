"""Monte Carlo studies: simulate, fit and measure over a grid of sizes, and read off the rates."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.progress import as_part_of_job, progress_bar
from .._numerics.progress import progress as steps
from .._numerics.threads import cores
from ..embedding import Embedding, duase
from ..histograms import Histogram
from ..model import Model
from . import theorems
from .accuracy import bias, errors, root_mean_square, two_to_infinity

__all__ = [
    "Slope",
    "bias",
    "coverage",
    "errors",
    "root_mean_square",
    "run",
    "slope",
    "summarise",
    "two_to_infinity",
]

SIZES = ["N", "M", "L", "d"]
REPLICATES_PER_TASK = 5  # they share one model
SLOW_CELLS = 50_000_000  # past this a task is one replicate, so that the progress bar moves
CELLS_AT_ONCE = 100_000_000  # by default, in all the histograms being worked on: about 1 GB
Sizes = int | Iterable[int]
Measure = Callable[[Embedding, Model], Mapping[str, float]]


def run(
    family: Callable[..., Model],
    *,
    N: Sizes = 200,
    M: Sizes = 10,
    L: Sizes = 3,
    d: Sizes = 2,
    replicates: int = 10,
    estimator: Callable[[Histogram, int], Embedding] = duase,
    measure: Measure = errors,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Draw, fit and measure `replicates` histograms at every combination of N, M, L and d.

    Parameters
    ----------
    family : function
        Makes a model, as those in `mipp_teach.models` do. It is given whichever of `N`, `L`, `d`
        and `rng` it names. Its `rng` is the same throughout, so replicates differ only in noise.
    N, M, L, d : int, or several
    estimator : function (hist, d) -> Embedding
    measure : function (fit, model) -> dict of numbers
        `errors`, `coverage`, or one of your own.
    rng : seed
        A row depends on the seed, its sizes and its replicate number alone: not on the rest of
        the grid, the estimator or the number of workers.
    n_jobs : int, optional
        By default a thread for each core, or fewer for large histograms. For processes or a
        cluster, call this inside `joblib.parallel_config(backend=...)`.
    progress : bool
        Whether to show a progress bar, once the study has run for two seconds.

    Returns
    -------
    DataFrame
        A row for each replicate: the sizes, `replicate`, `signal_ratio` and what was measured.

    Examples
    --------
    >>> from mipp_teach import models
    >>> table = run(models.random_blocks, N=[50, 100, 200], M=4, replicates=5, rng=0)
    >>> len(table), round(slope(table, "N", "variance_rms").value, 1)
    (15, -0.5)
    """
    for name, function in {"family": family, "estimator": estimator, "measure": measure}.items():
        if not callable(function):
            raise TypeError(f"{name} must be a function; got {type(function).__name__}.")
    grid = list(product(*map(_values, SIZES, (N, M, L, d))))
    numbers = range(arguments.integer("replicates", replicates))
    seed = int(np.random.default_rng(rng).integers(2**63))
    if n_jobs is None:
        cells = max(map(_cells, grid))
        n_jobs = int(np.clip(CELLS_AT_ONCE // cells, 1, cores()))
    rows: list[dict[str, float]] = []
    fits = len(grid) * len(numbers)
    # The workers fill the cores, so each keeps to one thread.
    with (
        threadpool_limits(1),
        progress_bar("Simulating", fits, unit="fit", shown=progress) as advance,
    ):
        replicate = joblib.delayed(as_part_of_job(_replicate))
        tasks = (
            replicate(family, sizes, some, estimator, measure, seed)
            for sizes in grid
            for some in _batches(numbers, sizes)
        )
        with closing(
            joblib.Parallel(n_jobs, prefer="threads", return_as="generator")(tasks)
        ) as done:
            for row in chain.from_iterable(done):
                rows.append(row)
                advance()
    return pd.DataFrame(rows)


def _values(name: str, given: Any) -> list[int]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = [arguments.integer(name, value) for value in (given if several else [given])]
    if not values:
        raise ValueError(f"{name} must hold at least one value; got none.")
    return list(dict.fromkeys(values))


def _cells(sizes: tuple[int, ...]) -> int:
    N, M, L, _ = sizes
    return M * N * L * N


def _batches(numbers: range, sizes: tuple[int, ...]) -> list[range]:
    step = 1 if _cells(sizes) > SLOW_CELLS else REPLICATES_PER_TASK
    return [numbers[first : first + step] for first in numbers[::step]]


def _replicate(
    family: Callable[..., Model],
    sizes: tuple[int, ...],
    numbers: range,
    estimator: Callable[[Histogram, int], Embedding],
    measure: Measure,
    seed: int,
) -> list[dict[str, float]]:
    N, M, L, d = sizes
    offered, named = {"N": N, "L": L, "d": d, "rng": seed}, inspect.signature(family).parameters
    model = family(**{name: value for name, value in offered.items() if name in named})
    arguments.instance("the result of family", model, Model, "Model")
    if model.Y.shape != (L, N, d):
        raise ValueError(
            f"family must make a model with (L, N, d) = {(L, N, d)}; got {model.Y.shape}. "
            "The paper's two models have d = 2 only."
        )
    setting = dict(zip(SIZES, sizes, strict=True))
    ratio = theorems.signal_ratio(model, M)
    rows = []
    for number in steps(numbers, "Simulating"):
        stream = np.random.SeedSequence(seed, spawn_key=(*sizes, number))
        measured = measure(estimator(model.sample_histogram(M, rng=stream), d), model)
        rows.append({**setting, "replicate": number, "signal_ratio": ratio, **measured})
    return rows


def coverage(fit: Embedding, model: Model, *, level: float = 0.95) -> dict[str, float]:
    """The share of the true positions that lie in their regions, for use as a `measure`.

    `X_theory` and `Y_theory` use the covariances of Theorem 2, corrected. `X_data` and `Y_data`
    use the fit's own, and are NaN where it declines to give them.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    if not np.allclose(fit.histogram.shares, 1 / fit.histogram.M):
        raise ValueError("fit must have equal bins, as Theorem 2 does; got unequal ones.")
    shares = {}
    covariances = theorems.clt_covariances(model, fit.histogram.M)
    for side, cov in zip("XY", covariances, strict=True):
        residuals = theorems.studentised_residuals(fit, model, side, cov=cov)
        shares[f"{side}_theory"] = theorems.covered(residuals, level=level)
        shares[f"{side}_data"] = np.nan
        if fit.has_error_bars:
            residuals = theorems.studentised_residuals(fit, model, side)
            shares[f"{side}_data"] = theorems.covered(residuals, level=level)
    return shares


def summarise(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """The `mean` of a column at each setting, its Monte Carlo standard `error`, and the `count`.

    The error comes from the spread between replicates, which are independent. The rows of one
    fit are not, so the binomial formula does not apply to a coverage.
    """
    arguments.one_of("column", column, list(table))
    return table.groupby(SIZES)[column].agg(mean="mean", error="sem", count="count").reset_index()


@dataclass(frozen=True, repr=False)
class Slope:
    """The power in y ∝ x^value, with a 95% interval from `low` to `high`."""

    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.value:+z.2f} (95% interval {self.low:+z.2f} to {self.high:+z.2f})"


def slope(table: pd.DataFrame, x: str, y: str) -> Slope:
    """The least-squares slope of log y on log x, for two columns of a study.

    The interval lets the scatter differ from one x to the next (it uses the HC3 sandwich). It
    measures the Monte Carlo error, and not whether the points lie on a line.
    """
    for name, column in {"x": x, "y": y}.items():
        arguments.one_of(name, column, list(table))
        if (bad := table[column][~table[column].between(0, np.inf, "neither")]).size:
            raise ValueError(f"{name} must name a column of numbers above 0; got {bad.iloc[0]}.")
    repeats = table[x].value_counts()
    if len(repeats) < 2 or (len(repeats) == 2 and repeats.min() < 2):
        raise ValueError(
            f"table must hold three values of {x}, or two with replicates; "
            f"got {len(repeats)} in {len(table)} rows."
        )
    u, v = (logs - logs.mean() for logs in np.log(table[[x, y]].to_numpy(float)).T)
    value = u @ v / (u @ u)
    left_out = (v - value * u) / (1 - 1 / len(u) - u**2 / (u @ u))
    margin = stdtrit(len(u) - 2, 0.975) * np.linalg.norm(u * left_out) / (u @ u)
    return Slope(float(value), float(value - margin), float(value + margin))

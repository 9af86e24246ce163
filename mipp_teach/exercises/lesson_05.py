"""Exercises on the paper's simulations."""

from typing import Any

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["jump_bias", "merged_groups", "noise_size"]


merged_groups = Prediction(
    title="merged groups",
    question="""Two groups of nodes share a position as targets in one layer, but differ in the other
    layers and as sources. DUASE is told nothing about groups. How do their estimates of $Y$ look in
    that layer?""",
    options={
        "One cloud.": "Their columns have the same distribution there, and so do their estimates.",
        "Two clouds, since they differ as sources.": "Y reads columns: what a node receives, not sends.",
        "Two clouds, since they differ in other layers.": "Each layer has its own columns and its own Y.",
        "One exact point.": "The true positions coincide, but each node's counts have their own noise.",
    },
    right="a",
    hints=[r"Which entries of $\hat\Lambda$ does one row of $\hat Y$ summarise?"],
    working=r"""Each row of $\hat Y$ is the same linear function of its own column of $\hat\Lambda$.
    Columns with the same distribution give one cloud.""",
)


def _mean_and_bins(rng: np.random.Generator) -> dict[str, Any]:
    M, L, N = different_sizes(rng, 3)
    return {"mean": rng.integers(1, 30, (M * N, L * N)), "M": M}


@task(
    title="the size of the noise",
    question=r"""The largest singular value of a matrix of independent, centred noise is roughly
    $\sqrt{a} + \sqrt{b}$, where $a$ is the largest row sum of the entries' variances and $b$ the
    largest column sum. Write `noise_size(mean, M)`, which gives this for
    $\hat\Lambda - \bar\Lambda$. Here `mean` is $\bar\Lambda$, and there are `M` bins.""",
    inputs=_mean_and_bins,
    mistakes={
        "The factor M is missing: an entry's variance is M times its mean.": (
            lambda mean, M: mean.sum(0).max() ** 0.5 + mean.sum(1).max() ** 0.5
        ),
        "The variance has one factor M, not M².": (
            lambda mean, M: M * (mean.sum(0).max() ** 0.5 + mean.sum(1).max() ** 0.5)
        ),
        "Take the two roots first, and add them afterwards.": (
            lambda mean, M: (M * (mean.sum(0).max() + mean.sum(1).max())) ** 0.5
        ),
    },
    hints=[r"Each entry of $\hat\Lambda$ has variance $M \bar\lambda$."],
    working=r"The matrix of variances is $M\bar\Lambda$. Sum it each way, and take the largest.",
)
def noise_size(mean: np.ndarray, M: int) -> float:
    variances = M * mean
    return np.sqrt(variances.sum(axis=1).max()) + np.sqrt(variances.sum(axis=0).max())


@task(
    title="what a jump costs",
    kind="derivation",
    question=r"""Within one bin a coordinate is 0 for the first share $p$ of the time, and then jumps
    to $J > 0$. Derive the largest gap, over the bin, between the coordinate and its bin average.
    Write it as `jump_bias(p, J)`, for any $0 < p < 1$.""",
    inputs=lambda rng: {"p": round(rng.uniform(0.05, 0.95), 2), "J": int(rng.integers(2, 20))},
    mistakes={
        "That is the gap before the jump. The gap after it may be larger.": lambda p, J: (
            J * (1 - p)
        ),
        "That is the gap after the jump. The gap before it may be larger.": lambda p, J: J * p,
        "That is the root-mean-square gap. We want the largest.": lambda p, J: (
            J * (p * (1 - p)) ** 0.5
        ),
    },
    hints=[
        "Find the bin average first.",
        "The average is $J(1 - p)$. Compare it with 0 and with $J$.",
    ],
    working="""The average is $J(1-p)$, which is $J(1-p)$ from 0 and $Jp$ from $J$. The larger is at
    least $J/2$, however narrow the bin.""",
)
def jump_bias(p: float, J: float) -> float:
    return J * max(p, 1 - p)

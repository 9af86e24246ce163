"""Exercises on weighting, shrinking and self-excitation."""

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["best_factor", "echoes", "weighted_position"]


def _regression(rng: np.random.Generator) -> dict[str, np.ndarray]:
    L, N, d = different_sizes(rng, 3)
    return {
        "row": rng.integers(0, 30, L * N).astype(float),
        "Y": rng.uniform(0.5, 4, (L * N, d)).round(1),
        "variance": rng.uniform(1, 9, L * N).round(1),
    }


@task(
    title="weighted least squares",
    question=r"""One source's row of $\hat\Lambda$ is `row`, of shape (L N,). The targets are the rows
    of `Y`, (L N, d), and entry $k$ has a variance proportional to `variance[k]`. Write
    `weighted_position(row, Y, variance)`, which returns the $x$ that minimises
    $\sum_k (\text{row}_k - x^\top Y_k)^2 / \text{variance}_k$. Assume nothing of `Y` but full
    rank.""",
    inputs=_regression,
    mistakes={
        "That is ordinary least squares, which trusts every entry alike.": (
            lambda row, Y, variance: np.linalg.lstsq(Y, row)[0]
        ),
        "That weights by 1 / variance². If you scale the rows, divide by the root of the variance.": (
            lambda row, Y, variance: np.linalg.lstsq(Y / variance[:, None], row / variance)[0]
        ),
        "That is Yᵀ Ω row. It still needs the inverse of Yᵀ Ω Y, unless that is the identity.": (
            lambda row, Y, variance: (row / variance) @ Y
        ),
    },
    hints=[
        r"Put the weights in a diagonal matrix $\Omega$, and set the gradient in $x$ to zero.",
        r"You should reach $Y^\top \Omega Y x = Y^\top \Omega\,\text{row}$. Use `np.linalg.solve`.",
    ],
    working=r"""With $\Omega = \operatorname{diag}(1/\text{variance})$, the gradient vanishes at
    $x = (Y^\top \Omega Y)^{-1} Y^\top \Omega\,\text{row}$.""",
)
def weighted_position(row: np.ndarray, Y: np.ndarray, variance: np.ndarray) -> np.ndarray:
    weighted = Y / variance[:, None]
    return np.linalg.solve(weighted.T @ Y, weighted.T @ row)


@task(
    title="how far to shrink",
    kind="derivation",
    question=r"""We see $z = \theta + \varepsilon$, where $\theta$ and $\varepsilon$ are independent,
    with mean 0 and variances `signal` and `noise`. Find the factor $c$ that minimises the mean
    squared error of $cz$ as an estimate of $\theta$. Write it as `best_factor(signal, noise)`.""",
    inputs=lambda rng: {"signal": int(rng.integers(2, 30)), "noise": round(rng.uniform(1, 30), 1)},
    mistakes={
        "That is the share to remove. We want the share to keep.": (
            lambda signal, noise: noise / (signal + noise)
        ),
        "`signal` and `noise` are variances already, so do not square them.": (
            lambda signal, noise: signal**2 / (signal**2 + noise**2)
        ),
        "That is the least error itself. We want the factor that attains it.": (
            lambda signal, noise: signal * noise / (signal + noise)
        ),
    },
    hints=[r"Write $cz - \theta = (c - 1)\theta + c\varepsilon$, and take its variance."],
    working=r"""The error is $(1 - c)^2\,\text{signal} + c^2\,\text{noise}$: a squared bias and a
    variance. Its derivative vanishes at $c = \text{signal} / (\text{signal} + \text{noise})$.""",
)
def best_factor(signal: float, noise: float) -> float:
    return signal / (signal + noise)


echoes = Prediction(
    title="what do echoes change?",
    question="""On every edge, half of the Poisson events are removed. Each event that remains then
    sets off a Poisson number of almost instant echoes on its own edge, one half on average, and
    so does each echo. What happens to the count in a bin?""",
    options={
        "Its mean and its variance both stay as they were.": (
            "The mean does. But events now come in clusters, and a bin gains or loses a whole "
            "cluster at a time."
        ),
        "Its mean stays, and its variance doubles.": (
            "That would be so if every cluster held exactly two events. Their sizes vary too."
        ),
        "Its mean stays, and its variance is four times as large.": (
            "There are half as many clusters as there were events, and a cluster's size has mean "
            "2 and mean square 8."
        ),
        "Its mean grows without limit.": "A cluster holds 1 + 1/2 + 1/4 + ... = 2 events on average.",
    },
    right="c",
    hints=[
        "A sum over a Poisson number of clusters, n on average, has variance n E[S²].",
        "A cluster is one event and a Poisson number of further clusters. Use that to find Var S.",
    ],
    working=r"""With $\alpha$ echoes an event, a cluster's size $S$ has mean $1/(1-\alpha)$, and
    $\operatorname{Var} S = \alpha\,\mathbb{E} S^2$, so $\mathbb{E} S^2 = 1/(1-\alpha)^3$. A bin that
    had mean $\mu$ holds $(1-\alpha)\mu$ clusters on average. Its count has mean $\mu$ and variance
    $\mu/(1-\alpha)^2$, which is $4\mu$ at $\alpha = 1/2$.""",
)

"""Exercises on real data: held-out events, size against direction, and dispersion."""

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["thinned_covariance", "timetable_layers", "unit_trajectories"]


@task(
    title="when thinning misleads",
    kind="derivation",
    question="""A count $n$ has mean $\\mu$ and variance $v$, and need not be Poisson. Each of its
    events is held out with probability $p$, independently. Derive the covariance between the
    number held out and the number kept. Write it as `thinned_covariance(mean, variance, p)`.""",
    inputs=lambda rng: {
        "mean": round(rng.uniform(2, 20), 1),
        "variance": round(rng.uniform(1, 20), 2),
        "p": round(rng.uniform(0.1, 0.9), 2),
    },
    mistakes={
        "That holds for a Poisson count only.": lambda mean, variance, p: 0.0,
        "That is the covariance for a fixed n. But n varies too, and moves both parts together.": (
            lambda mean, variance, p: -p * (1 - p) * mean
        ),
        "That is the covariance of the two conditional means. Given n, the parts also compete.": (
            lambda mean, variance, p: p * (1 - p) * variance
        ),
    },
    hints=[
        "Condition on $n$, and use the law of total covariance.",
        "Given $n$, the number held out is binomial, and the two parts add up to $n$.",
    ],
    working="""Given $n$, the parts have means $pn$ and $(1-p)n$, and covariance $-np(1-p)$. The
    mean of that covariance is $-p(1-p)\\mu$, and the covariance of the means is $p(1-p)v$. Their
    sum is $p(1-p)(v-\\mu)$, which vanishes for a Poisson count. With bursts it is positive: noise
    in one part predicts the other, and held-out scores favour too rich a fit. With a timetable it
    is negative, and they favour too simple a one.""",
)
def thinned_covariance(mean: float, variance: float, p: float) -> float:
    return p * (1 - p) * (variance - mean)


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@task(
    title="take out the size",
    question="""`X` has shape `(M, N, d)`. Write `unit_trajectories(X)`, which returns an array of
    shape `(N, M * d)`. Row `i` holds node `i`'s positions, bin after bin, and is scaled as a whole
    to length one. Two nodes that differ only in how busy they are then get the same row.""",
    inputs=lambda rng: {"X": rng.uniform(0.5, 3, different_sizes(rng, 3))},
    mistakes={
        "Reshaping alone mixes up the nodes. Bring the node axis to the front first.": lambda X: (
            _unit_rows(X.reshape(X.shape[1], -1))
        ),
        "Scaling each bin alone also removes the rise and fall over time.": lambda X: np.hstack(
            X / np.linalg.norm(X, axis=2, keepdims=True)
        ),
        "The rows are right, but not yet of length one.": lambda X: np.hstack(X),
    },
    hints=["`X.transpose(1, 0, 2)` has shape `(N, M, d)`."],
    working="""Multiplying a node's intensities by $c > 0$ multiplies its whole trajectory by $c$.
    Dividing by the trajectory's length removes $c$ and nothing else.""",
)
def unit_trajectories(X: np.ndarray) -> np.ndarray:
    rows = X.transpose(1, 0, 2).reshape(X.shape[1], -1)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


timetable_layers = Prediction(
    title="a timetable, split into layers",
    question="""A route has exactly ten flights every day. Each is very late with probability 0.1,
    independently of the rest. What is the variance over the mean of the daily number of very late
    flights?""",
    options={
        "0, as for the total.": "The total is fixed, but which flights are late is random.",
        "0.9.": "It is binomial. So a timetable alone cannot take a layer's ratio above 1.",
        "Exactly 1.": "That needs a Poisson total. Here the count can never pass ten.",
        "About 2.": "That needs delays that come together, as they do in bad weather.",
    },
    right="b",
    hints=["Which distribution counts successes in ten independent trials?"],
    working="""The count is binomial, with mean $np$ and variance $np(1-p)$, so the ratio is
    $1 - p = 0.9$. A rare layer of a timetable looks nearly Poisson. A ratio well above 1 means that
    the delays are not independent.""",
)

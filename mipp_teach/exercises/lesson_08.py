"""Exercises on the central limit theorem."""

from typing import Any

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["inside_region", "missing_factor", "row_covariance"]


def _sandwich(Y: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return np.linalg.pinv(Y) * variances @ np.linalg.pinv(Y).T


def _source_and_targets(rng: np.random.Generator) -> dict[str, Any]:
    L, N, d = different_sizes(rng, 3)
    x, Y = rng.uniform(1, 5, d), rng.uniform(0.1, 3, (L * N, d))
    return {"x": x, "Y": Y, "M": int(rng.integers(13, 40))}


@task(
    title="the covariance of a position",
    kind="derivation",
    question=r"""A row of $\hat\Lambda$ has independent entries with means $\bar\lambda_j = x \cdot
    y_j$, where the $y_j$ are the rows of $Y$. Each entry is $M$ times a Poisson count. Find the
    covariance of the least-squares estimate $(Y^\top Y)^{-1} Y^\top \text{row}$, and write it as
    `row_covariance(x, Y, M)`.""",
    inputs=_source_and_targets,
    mistakes={
        "The factor M is missing: an entry has M times the variance of a Poisson of its mean.": (
            lambda x, Y, M: _sandwich(Y, Y @ x)
        ),
        "One M too many: the count has mean λ/M, so M times it has variance M² λ/M.": (
            lambda x, Y, M: _sandwich(Y, M**2 * Y @ x)
        ),
        "That is the meat of the sandwich. It needs the inverse of YᵀY on each side.": (
            lambda x, Y, M: Y.T * (M * Y @ x) @ Y
        ),
        "That would be right if all the entries had one variance. Each has its own.": (
            lambda x, Y, M: M * np.mean(Y @ x) * np.linalg.inv(Y.T @ Y)
        ),
    },
    hints=[
        r"If $z$ has covariance $S$, then $Az$ has covariance $A S A^\top$.",
        r"Here $S$ is diagonal, with entries $M \bar\lambda_j$.",
    ],
    working=r"""With $A = (Y^\top Y)^{-1} Y^\top$ and $S = \operatorname{diag}(M\bar\lambda_j)$, the
    covariance is $(Y^\top Y)^{-1} \big[\sum_j M \bar\lambda_j\, y_j y_j^\top\big]
    (Y^\top Y)^{-1}$.""",
)
def row_covariance(x: np.ndarray, Y: np.ndarray, M: int) -> np.ndarray:
    A = np.linalg.inv(Y.T @ Y) @ Y.T
    return A @ np.diag(M * Y @ x) @ A.T


def _scattered(rng: np.random.Generator) -> dict[str, np.ndarray]:
    root = rng.uniform(1, 3) * np.array([[1, 0], [rng.uniform(1, 2), 0.7]])
    # Spread wider than the covariance says, so that many errors lie near the ellipse.
    errors = 1.5 * rng.normal(size=(rng.integers(40, 70), 2)) @ root.T
    return {"errors": errors, "cov": root @ root.T}


def _squared_distances(errors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.sum(errors @ matrix * errors, axis=1)


@task(
    title="inside the ellipse",
    question=r"""In two dimensions, the 95% region holds the errors $e$ for which
    $e^\top S^{-1} e \le 5.991$, where $S$ is the covariance. Write `inside_region(errors, cov)`,
    which takes an error in each row and returns True or False for each.""",
    inputs=_scattered,
    mistakes={
        "Use the inverse of the covariance: a wide direction should count for less.": (
            lambda errors, cov: _squared_distances(errors, cov) <= 5.991
        ),
        "That ignores the correlation. Invert the whole matrix, not only its diagonal.": (
            lambda errors, cov: _squared_distances(errors, np.diag(1 / np.diag(cov))) <= 5.991
        ),
        "5.991 is for the squared distance, so take no root.": (
            lambda errors, cov: _squared_distances(errors, np.linalg.inv(cov)) <= 5.991**2
        ),
    },
    hints=["`errors @ np.linalg.inv(cov)` does the first product for all the rows at once."],
    working="""Multiply each row by the inverse, and take its dot product with the row itself. The
    number 5.991 is the 95% point of the chi-squared law on two degrees of freedom.""",
)
def inside_region(errors: np.ndarray, cov: np.ndarray) -> np.ndarray:
    return np.sum(errors @ np.linalg.inv(cov) * errors, axis=1) <= 5.991


missing_factor = Prediction(
    title="a missing factor",
    question="""With $d = 2$ and $M = 10$, we leave the factor $M$ out of the covariance and make no
    other mistake. About how often will a 95% region hold the truth?""",
    options={
        "Still about 95% of the time.": "The region has a tenth of the area that it needs.",
        "About 60% of the time.": "Worse: each axis of the ellipse is 3.2 times too short.",
        "About 25% of the time.": "The chance is 1 − exp(−5.991 / 20), or 26%.",
        "About 9.5% of the time.": "The area is a tenth, but it is the tenth where the density "
        "is highest.",
    },
    right="c",
    hints=["On two degrees of freedom, $P(\\chi^2 \\le q) = 1 - e^{-q/2}$."],
    working=r"""The squared distances come out 10 times too large. So we need $\chi^2_2 \le 0.5991$,
    which has probability $1 - e^{-0.2996} = 0.26$.""",
)

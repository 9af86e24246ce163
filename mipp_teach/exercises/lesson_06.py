"""Exercises on the rates."""

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["balance_bins", "more_layers", "worst_row"]


@task(
    title="the two-to-infinity norm",
    question=r"""The norm $\|E\|_{2,\infty}$ is the length of the longest row of $E$. Write it as
    `worst_row(E)`, for an array with a row for each node and a column for each dimension.""",
    inputs=lambda rng: {"E": rng.normal(size=different_sizes(rng, 2))},
    mistakes={
        "That is the longest column. Each node is a row.": (
            lambda E: np.linalg.norm(E, axis=0).max()
        ),
        "That is the largest entry. Take each row's length first.": lambda E: np.abs(E).max(),
        "That is the squared length. Take its root.": lambda E: (E**2).sum(axis=1).max(),
        "That is NumPy's infinity norm, which adds absolute values along a row.": (
            lambda E: np.linalg.norm(E, np.inf)
        ),
        "That is the spectral norm, which mixes the rows.": lambda E: np.linalg.norm(E, 2),
    },
    hints=["First find one length for each row.", "`np.linalg.norm` takes an `axis`."],
    working="Take the Euclidean length along each row, and then the largest of those.",
)
def worst_row(E: np.ndarray) -> float:
    return np.linalg.norm(E, axis=1).max()


more_layers = Prediction(
    title="more layers",
    question="""We record four times as many layers, much like those we have, with the same nodes
    and bins. What happens to the typical error of a position?""",
    options={
        "It halves, for both X and Y.": "A position in Y belongs to one layer. Do the new layers "
        "add anything to its column?",
        "It halves for X, and stays the same for Y.": "Each row of the matrix is four times as "
        "long, and each column is as it was.",
        "It stays the same for X, and halves for Y.": "The other way round. Layers run across "
        "the matrix, so they lengthen the rows.",
        "It falls to a quarter for X, and stays the same for Y.": "The variance falls to a "
        "quarter. The error is its root.",
    },
    right="b",
    hints=[
        "A position in X is fitted to one row of the unfolded matrix, and one in Y to a column."
    ],
    working="""A row has $LN$ entries, so four times the layers gives a quarter of the variance and
    half the error. A column has $MN$ entries whatever $L$ is.""",
)


@task(
    title="the best number of bins",
    kind="derivation",
    question=r"""Suppose that the mean squared error of $\hat X$ is $a M / (NL) + b / M^2$. Which
    $M$ makes it least? Write the answer as `balance_bins(a, b, N, L)`, without rounding.""",
    inputs=lambda rng: {
        "a": round(rng.uniform(1, 9), 1),
        "b": round(rng.uniform(10, 90), 1),
        "N": int(rng.integers(50, 500)),
        "L": int(rng.integers(2, 9)),
    },
    mistakes={
        "That makes the two terms equal. At the minimum their slopes cancel instead.": (
            lambda a, b, N, L: (b * N * L / a) ** (1 / 3)
        ),
        "Check the power: the derivative of 1/M² is −2/M³.": (
            lambda a, b, N, L: (2 * b * N * L / a) ** (1 / 2)
        ),
        "Layers lengthen each row just as nodes do, so L belongs in the answer.": (
            lambda a, b, N, L: (2 * b * N / a) ** (1 / 3)
        ),
    },
    hints=["Differentiate with respect to $M$.", "Solve $a / (NL) = 2b / M^3$."],
    working=r"""The derivative $a/(NL) - 2b/M^3$ is zero at $M = (2bNL/a)^{1/3}$. There both terms
    are of order $(NL)^{-2/3}$, so the error itself falls as $(NL)^{-1/3}$.""",
)
def balance_bins(a: float, b: float, N: int, L: int) -> float:
    return (2 * b * N * L / a) ** (1 / 3)

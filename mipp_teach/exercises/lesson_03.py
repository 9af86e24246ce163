"""Exercises on DUASE."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .exercise import Prediction, different_sizes, task
from .lesson_02 import blocks, random_counts
from .results import close

__all__ = ["embed", "place_source", "too_many_dimensions"]


def _same_up_to_signs(got: Any, expected: Any) -> bool:
    """A dimension may flip, provided that it flips in X and Y together."""
    X, Y = got
    signs = np.sign((X * expected[0]).reshape(-1, X.shape[-1]).sum(axis=0))
    return close((X * signs, Y * signs), expected)


def _counts_and_dimension(rng: np.random.Generator) -> dict[str, Any]:
    M, L, N, d = different_sizes(rng, 4)
    return {"counts": random_counts(rng, M, L, N), "d": d}


def _variant(
    *, factor: str = "M", powers: Any = (0.5, 0.5), order: str = "down", swap: bool = False
) -> Callable[..., Any]:
    """DUASE with one thing done wrong. `powers` are those of Σ in X and in Y."""

    def attempt(counts: np.ndarray, d: int) -> Any:
        M, L, N, _ = counts.shape
        scale = {"M": M, "N": N, "none": 1}[factor]
        matrix = scale * blocks(counts.swapaxes(2, 3) if swap else counts)
        U, values, Vt = np.linalg.svd(matrix, full_matrices=False)
        ranks = np.arange(len(values))
        keep = {"down": ranks[:d], "up": ranks[:d][::-1], "smallest": ranks[::-1][:d]}[order]
        X, Y = U[:, keep] * values[keep] ** powers[0], Vt[keep].T * values[keep] ** powers[1]
        return X.reshape(M, N, d), Y.reshape(L, N, d)

    return attempt


@task(
    title="DUASE from the counts",
    question="""Write `embed(counts, d)`, which takes counts of shape (M, L, N, N) and returns the
    DUASE estimates `X, Y`, of shapes (M, N, d) and (L, N, d), strongest dimension first. Use NumPy
    alone. Either sign of a dimension is accepted.""",
    inputs=_counts_and_dimension,
    same=_same_up_to_signs,
    mistakes={
        "You embedded the counts. Multiply them by M first.": _variant(factor="none"),
        "You multiplied the counts by N. The factor is M, the number of bins.": _variant(
            factor="N"
        ),
        "You used Σ on both sides, so X Yᵀ has Σ² in it. Each side takes Σ^½.": _variant(
            powers=(1, 1)
        ),
        "X has all of Σ and Y has none. The product is right, but DUASE gives each Σ^½.": (
            _variant(powers=(1, 0))
        ),
        "Those are the bare singular vectors. Scale each by Σ^½.": _variant(powers=(0, 0)),
        "The singular values ascend, as SciPy's svds often leaves them. Put the largest first.": (
            _variant(order="up")
        ),
        "You kept the smallest singular values. Keep the largest.": _variant(order="smallest"),
        "Each block is transposed, so sources and targets have changed places.": _variant(
            swap=True
        ),
    },
    hints=[
        "There are four steps: unfold, decompose, scale and reshape.",
        "`np.linalg.svd` returns V transposed, so the columns that you want are `Vt[:d].T`.",
    ],
    working=r"Unfold, keep the top $d$ terms of the SVD, and give $\Sigma^{1/2}$ to each side.",
)
def embed(counts: np.ndarray, d: int) -> tuple[np.ndarray, np.ndarray]:
    M, L, N, _ = counts.shape
    unfolded = M * counts.transpose(0, 2, 1, 3).reshape(M * N, L * N)
    U, values, Vt = np.linalg.svd(unfolded, full_matrices=False)
    root = np.sqrt(values[:d])
    return (U[:, :d] * root).reshape(M, N, d), (Vt[:d].T * root).reshape(L, N, d)


def _row_and_targets(rng: np.random.Generator) -> dict[str, Any]:
    d, spare = different_sizes(rng, 2)
    V = np.linalg.qr(rng.normal(size=(d + spare, d)))[0]
    values = np.sort(rng.uniform(2, 30, d))[::-1]
    return {"row": rng.poisson(9, len(V)), "Y": V * np.sqrt(values)}


@task(
    title="a source's position from its row",
    kind="derivation",
    question=r"""DUASE has $\hat X = U\Sigma^{1/2}$ and $\hat Y = V\Sigma^{1/2}$. Starting from
    $\hat\Lambda V = U\Sigma$, express one row of $\hat X$ using only that row of $\hat\Lambda$ and
    the matrix $\hat Y$, of shape (L N, d). Write it as `place_source(row, Y)`.""",
    inputs=_row_and_targets,
    mistakes={
        "That is x Σ. You still need to divide by Σ, which is YᵀY.": lambda row, Y: row @ Y,
        "That is row · V, which is x Σ^½. Divide by Σ^½ once more.": (
            lambda row, Y: row @ Y / np.linalg.norm(Y, axis=0)
        ),
    },
    hints=[
        r"Work out $\hat\Lambda \hat Y$, and then $\hat Y^\top \hat Y$.",
        r"$\hat\Lambda \hat Y = \hat X \Sigma$, and $\hat Y^\top \hat Y = \Sigma$.",
    ],
    working=r"""$\hat\Lambda \hat Y = U \Sigma^{3/2} = \hat X \Sigma$, and $\hat Y^\top \hat Y = \Sigma$.
    So $\hat X = \hat\Lambda \hat Y (\hat Y^\top \hat Y)^{-1}$: each row is a least-squares fit on
    $\hat Y$.""",
)
def place_source(row: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return row @ Y @ np.linalg.inv(Y.T @ Y)


too_many_dimensions = Prediction(
    title="too many dimensions",
    question=r"""The true dimension is 3, and the signal is strong. You raise the fitted $d$ from 3 to
    8. What happens to the distance from $\hat X \hat Y^\top$ to the data $\hat\Lambda$, and to the
    truth $\bar\Lambda$?""",
    options={
        "Both fall.": "The fit does approach the data. But what is left in the data after 3 terms?",
        "It nears the data and leaves the truth.": "The five extra dimensions fit only noise.",
        "Neither changes.": "That holds without noise, when every later singular value is zero.",
        "Both rise.": "Each extra term of an SVD takes the fit closer to the matrix decomposed.",
    },
    right="b",
    hints=["The first three terms have captured the signal. What can the next five describe?"],
    working="""Each extra term removes its squared singular value from the squared distance to the
    data. That term is almost all noise, so it adds about as much to the squared distance to the
    truth.""",
)

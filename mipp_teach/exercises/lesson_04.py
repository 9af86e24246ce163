"""Exercises on what is identified, and on alignment."""

from typing import Any

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["best_rotation", "move_targets", "what_survives"]


def _targets_and_frame(rng: np.random.Generator) -> dict[str, Any]:
    rows, d = different_sizes(rng, 2)
    # Each diagonal entry outweighs the rest of its row, so W is invertible.
    W = rng.integers(-2, 3, (d, d)) + np.diag(rng.integers(2 * d + 1, 2 * d + 5, d))
    return {"Y": rng.integers(1, 9, (rows, d)), "W": W}


@task(
    title="the targets must follow",
    kind="derivation",
    question="""Positions are the rows of `X` and `Y`. The sources are changed to `X @ W`, for an
    invertible matrix `W`. Derive the new targets that leave every intensity as it was, and write
    them as `move_targets(Y, W)`.""",
    inputs=_targets_and_frame,
    mistakes={
        "That works only when W is orthogonal. In general W Wᵀ is not the identity.": lambda Y, W: (
            Y @ W
        ),
        "Nearly. Y enters the product transposed, so the inverse needs a transpose too.": (
            lambda Y, W: Y @ np.linalg.inv(W)
        ),
        "A transpose does not undo W. You need an inverse as well.": lambda Y, W: Y @ W.T,
    },
    hints=[r"Try $YB$, and expand $(XW)(YB)^\top$.", r"You need $W B^\top = I$."],
    working=r"$(XW)(YB)^\top = X\,W B^\top\,Y^\top$, which is $XY^\top$ when $B = W^{-\top}$.",
)
def move_targets(Y: np.ndarray, W: np.ndarray) -> np.ndarray:
    return Y @ np.linalg.inv(W).T


what_survives = Prediction(
    title="which finding is about the network?",
    question="""A report on an embedding makes four claims. Which one holds in every frame, if it
    holds in one?""",
    options={
        "A is nearer to B than to C.": "A stretch along the line from A to B can reverse that.",
        "A and B are at right angles.": "A shear changes the angle between two sources.",
        "A lies halfway between B and C.": (
            "A linear map keeps midpoints. In the network: to every target, A's intensity is the "
            "mean of B's and C's."
        ),
        "A has the largest first coordinate.": "Even a rotation changes that.",
    },
    right="c",
    hints=["Which claim can you restate using intensities alone?"],
    working=r"""If $x_A = (x_B + x_C)/2$, multiplying both sides by any $W$ keeps the equation. The
    other three depend on the axes, or on lengths measured along them.""",
)


def _two_clouds(rng: np.random.Generator) -> dict[str, Any]:
    d, spare = different_sizes(rng, 2)
    truth = rng.integers(-9, 10, (d + spare, d))
    rotation_or_reflection = np.linalg.qr(rng.normal(size=(d, d)))[0] * rng.choice([-1, 1], d)
    estimate = truth @ rotation_or_reflection + rng.normal(size=truth.shape)
    return {"estimate": estimate.round(1), "truth": truth}


@task(
    title="orthogonal Procrustes",
    question=r"""The orthogonal matrix $R$ that brings $\hat X R$ closest to $X$ is $P Q^\top$, where
    $\hat X^\top X = P S Q^\top$ is an SVD. Write `best_rotation(estimate, truth)`, which takes two
    arrays (rows, d) and returns $R$.""",
    inputs=_two_clouds,
    mistakes={
        "That carries the truth onto the estimate. Transpose it.": (
            lambda e, t: np.matmul(*np.linalg.svd(t.T @ e)[::2])
        ),
        "NumPy's svd returns Q already transposed. Do not transpose it again.": (
            lambda e, t: np.linalg.svd(e.T @ t).U @ np.linalg.svd(e.T @ t).Vh.T
        ),
        "Those are the three factors P, S and Qᵀ, as a tuple. R is the product of two of them.": (
            lambda e, t: np.linalg.svd(e.T @ t)
        ),
        "That is the best matrix of any kind. It is not orthogonal.": (
            lambda e, t: np.linalg.lstsq(e, t)[0]
        ),
    },
    hints=["Decompose `estimate.T @ truth`, and throw the singular values away."],
    working=r"""An orthogonal $R$ leaves $\|\hat X R\|_F$ alone, so we need only make
    $\mathrm{tr}(R^\top \hat X^\top X) = \mathrm{tr}(Q^\top R^\top P\, S)$ large. No entry of an
    orthogonal matrix exceeds 1, so the best choice has $Q^\top R^\top P = I$.""",
)
def best_rotation(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    P, _, Qt = np.linalg.svd(estimate.T @ truth)
    return P @ Qt

"""Exercises on what is identified, and on alignment."""

from typing import Any

import numpy as np

from .exercise import Prediction, task

__all__ = ["best_rotation", "move_targets", "what_survives"]


@task(
    title="the targets must follow",
    kind="derivation",
    question="""Positions are the rows of `X` and `Y`. The sources are changed to `X @ W`, for an
    invertible matrix `W`. Derive the new targets that leave every intensity as it was, and write
    them as `move_targets(Y, W)`.""",
    inputs=lambda rng: {
        "Y": rng.integers(1, 9, (3, 2)),
        "W": rng.integers([[4, 1], [-3, 2]], [[8, 4], [0, 6]]),
    },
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
    truth = rng.integers(-9, 10, (5, 3))
    turned = truth @ np.linalg.qr(rng.normal(size=(3, 3)))[0] @ np.roll(np.eye(3), 1, axis=0)
    return {"estimate": (turned + rng.normal(size=(5, 3))).round(1), "truth": truth}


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

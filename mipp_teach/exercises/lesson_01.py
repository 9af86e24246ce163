"""Exercises on the model."""

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["expected_count", "layer_intensities", "rank_of_layers"]


@task(
    title="how many events?",
    kind="derivation",
    question=r"""A source moves along $X(t) = (a,\; b\,t)$, and a target sits at $Y = (2, 3)$.
    Derive the expected number of events on their edge from time 0 to time $s$. Write your formula
    as `expected_count(a, b, s)`.""",
    inputs=lambda rng: {
        "a": int(rng.integers(2, 20)),
        "b": int(rng.integers(2, 20)),
        "s": round(rng.uniform(0.2, 0.9), 2),
    },
    mistakes={
        "That is the intensity at time s. A count is its integral.": lambda a, b, s: (
            2 * a + 3 * b * s
        ),
        "That holds the intensity at its final value throughout. The integral of t is s²/2.": (
            lambda a, b, s: (2 * a + 3 * b * s) * s
        ),
        "That integrates to 1. Stop at s.": lambda a, b, s: 2 * a + 1.5 * b,
    },
    hints=["Write out the dot product first.", r"Integrate $2a + 3bt$ from 0 to $s$."],
    working=r"The intensity is $\lambda(t) = 2a + 3bt$, and the mean count is its integral.",
)
def expected_count(a: float, b: float, s: float) -> float:
    return 2 * a * s + 3 * b * s**2 / 2


def _sources_and_targets(rng: np.random.Generator) -> dict[str, np.ndarray]:
    L, N, d = different_sizes(rng, 3)
    return {"X": rng.integers(1, 9, (N, d)), "Y": rng.integers(1, 9, (L, N, d))}


@task(
    title="every edge at once",
    question="""At one moment the sources are at `X`, of shape (N, d), and the targets at `Y`, of
    shape (L, N, d). Write `layer_intensities(X, Y)`. It returns an array (L, N, N) whose entry
    `[l, i, j]` is the intensity from source `i` to target `j` in layer `l`.""",
    inputs=_sources_and_targets,
    mistakes={
        "Each layer is transposed. Sources (X) go down the rows, and targets (Y) across.": (
            lambda X, Y: Y @ X.T
        ),
        "The layer should be the first axis.": lambda X, Y: np.einsum("id,ljd->ilj", X, Y),
        "That pairs each node with itself only. Every i needs every j.": (
            lambda X, Y: (X * Y).sum(axis=-1)
        ),
    },
    hints=["One layer is one matrix product.", "Layer `l` is `X @ Y[l].T`. Stack the layers."],
    working="Entry (i, j) of `X @ Y[l].T` is row i of `X` dotted with row j of `Y[l]`.",
)
def layer_intensities(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return np.stack([X @ targets.T for targets in Y])


rank_of_layers = Prediction(
    title="more layers, more rank?",
    question=r"""A model has $N = 100$ nodes, $L = 5$ layers and $d = 2$. Put its five matrices of
    intensities at time $t$ side by side. What is the largest rank that this matrix can have?""",
    options={
        "2": "Every column, in every layer, is a mix of the same two columns of X(t).",
        "5": "A layer brings new targets, but no new columns of X(t) to mix.",
        "10": "That would be so if each layer had its own X. Here all layers share one.",
        "100": "That is the limit for any matrix with 100 rows. This one is a product of thin factors.",
    },
    right="a",
    hints=["Write the whole matrix as one product. What are the shapes of its factors?"],
    working=r"It is $X(t)\,Y^\top$, a $100 \times 2$ matrix times a $2 \times 500$ one.",
)

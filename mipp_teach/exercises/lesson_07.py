"""Exercises on the proof."""

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["signal_or_noise", "sin_theta", "worst_bias"]

signal_or_noise = Prediction(
    title="a race",
    question=r"""We quadruple $N$, and keep $M$, $L$ and the typical intensity as they were. What
    happens to $\sigma_d(\bar\Lambda) / \|E\|$, the weakest signal over the noise?""",
    options={
        "Nothing, since each entry is as noisy as before.": "Entry by entry, yes. But the signal "
        "gathers in d directions, and the noise does not.",
        "It doubles.": "The signal grows fourfold, and the noise only twofold.",
        "It grows fourfold.": "The signal does. The noise grows too, though more slowly.",
        "It halves, since there are more entries to be noisy.": "There are more entries of signal "
        "too, and they all pull the same way.",
    },
    right="b",
    hints=[
        "An $n \\times n$ matrix of ones has norm $n$.",
        "An $n \\times n$ matrix of independent random signs has norm about $2\\sqrt n$.",
    ],
    working=r"""The signal grows as $N$, and the noise as $\sqrt N$. So their ratio grows as
    $\sqrt N$, and doubles.""",
)


def _two_bases(rng: np.random.Generator) -> dict[str, np.ndarray]:
    d, spare = different_sizes(rng, 2)
    start = rng.normal(size=(2 * d + spare, d))
    moved = (start + 0.4 * rng.normal(size=start.shape)) @ rng.normal(size=(d, d))
    return {"U": np.linalg.qr(start)[0], "V": np.linalg.qr(moved)[0]}


@task(
    title="the distance between two spans",
    question=r"""$U$ and $V$ each have $d$ orthonormal columns. The sine of the largest angle
    between their spans is the spectral norm of $UU^\top - VV^\top$. Write it as
    `sin_theta(U, V)`.""",
    inputs=_two_bases,
    mistakes={
        "For a matrix, np.linalg.norm gives the Frobenius norm. Pass 2 for the spectral norm.": (
            lambda U, V: np.linalg.norm(U @ U.T - V @ V.T)
        ),
        "That compares the bases. Two bases of one span can be far apart.": (
            lambda U, V: np.linalg.norm(U - V, 2)
        ),
        "That is the cosine of the largest angle.": lambda U, V: np.linalg.svdvals(U.T @ V)[-1],
    },
    hints=[
        "`U @ U.T` projects on the span of `U`.",
        "`np.linalg.norm(A, 2)` is the spectral norm.",
    ],
    working="""A projector is the same for every orthonormal basis of a span, so no alignment is
    needed.""",
)
def sin_theta(U: np.ndarray, V: np.ndarray) -> np.floating:
    return np.linalg.norm(U @ U.T - V @ V.T, 2)


@task(
    title="the worst bias",
    kind="derivation",
    question=r"""A node moves at speed at most $K$. How far can it be, at any moment, from its
    average position over the bin that holds that moment? The bins have length $1/M$. Write the
    smallest bound that always holds as `worst_bias(K, M)`.""",
    inputs=lambda rng: {"K": round(rng.uniform(1, 90), 1), "M": int(rng.integers(3, 50))},
    mistakes={
        "That is a bound, but not the smallest. The average is not at the far end of the bin.": (
            lambda K, M: K / M
        ),
        "That is the bound at the centre of a bin. The ends are worse.": lambda K, M: K / (4 * M),
        "That is the root mean square for a straight path. We want the worst moment.": (
            lambda K, M: K / (12**0.5 * M)
        ),
    },
    hints=[
        r"$\tilde X - X(t)$ is the mean of $X(s) - X(t)$ over the times $s$ in the bin.",
        "Its length is at most $K$ times the mean of $|s - t|$. Which $t$ makes that largest?",
    ],
    working="""The distance is at most $K$ times the mean of $|s - t|$ over the bin. That is largest
    when $t$ is at an end, where it is $1/(2M)$. A straight path at full speed attains it.""",
)
def worst_bias(K: float, M: int) -> float:
    return K / (2 * M)

"""Exercises on what hubs and habits do to an SVD, and on the remedies."""

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["largest_share", "lone_pair", "pair_or_team", "posterior_affinity"]


pair_or_team = Prediction(
    title="a pair, or a team?",
    question="""A matrix counts the e-mails from each person to each other. One person sends 800
    to one colleague. Elsewhere in the firm, each of 30 people sends 5 to each of 30 others, which
    makes 4,500. There is no other mail. What does the closest matrix of rank one describe?""",
    options={
        "The team, since it sends far more e-mails.": (
            "Least squares counts squares. Compare 800² with 900 × 5²."
        ),
        "The pair, and nothing of the team.": (
            "The pair's singular value is 800, and the team's is only 30 × 5 = 150."
        ),
        "Both, each in proportion to its e-mails.": (
            "The two share no row and no column. A matrix of rank one that held both would also "
            "put mail between them, where there is none."
        ),
    },
    right="b",
    hints=[
        "The matrix has two blocks, each of rank one. The SVD keeps the larger singular value.",
        "The singular value of a matrix of rank one is the root of the sum of its squared entries.",
    ],
    working=r"""The blocks share no row and no column, so each is one term of the SVD. The pair's
    singular value is 800. The team's is $\sqrt{900 \times 5^2} = 150$. So the first term is the
    pair, and it leaves out 85% of the e-mails.""",
)


@task(
    title="who holds a dimension?",
    question="""`X` has shape (M, N, d). A node's part of dimension $k$ is the sum of its squared
    coordinates $X_{mik}^2$ over the bins. Write `largest_share(X)`, which returns $d$ numbers: for
    each dimension, the largest node's part as a share of all the nodes' parts.""",
    inputs=lambda rng: {"X": rng.normal(0, 3, different_sizes(rng, 3)).round(1)},
    mistakes={
        "That is the largest single entry. Add up each node's bins first.": (
            lambda X: (X**2).max(axis=(0, 1)) / (X**2).sum(axis=(0, 1))
        ),
        "Square before you add up the bins, or opposite signs will cancel.": (
            lambda X: (X.sum(axis=0) ** 2).max(axis=0) / (X.sum(axis=0) ** 2).sum(axis=0)
        ),
        "That is the share of the largest bin. The nodes are on axis 1.": (
            lambda X: (X**2).sum(axis=1).max(axis=0) / (X**2).sum(axis=(0, 1))
        ),
    },
    hints=["Square, and sum over axis 0. That leaves a table of nodes by dimensions."],
    working="""Sum the squares over the bins, and divide each column's maximum by its sum. The
    share is $1/N$ if all nodes have equal parts, and 1 if the dimension is one node's alone.""",
)
def largest_share(X: np.ndarray) -> np.ndarray:
    parts = np.sum(X**2, axis=0)
    return parts.max(axis=0) / parts.sum(axis=0)


@task(
    title="a lone pair",
    kind="derivation",
    question=r"""A matrix has the entry $a > 0$, and nothing else in that row or that column. Each
    entry is now divided by $\sqrt{(r + \tau_r)(c + \tau_c)}$, where $r$ and $c$ are the sums of its
    row and its column. Find the singular value that belongs to the lone entry. Write it as
    `lone_pair(a, tau_r, tau_c)`.""",
    inputs=lambda rng: {
        "a": round(rng.uniform(1, 8), 1),
        "tau_r": int(rng.integers(20, 40)),
        "tau_c": int(rng.integers(5, 20)),
    },
    mistakes={
        "That holds only when both τ are zero.": lambda a, tau_r, tau_c: 1.0,
        "The divisor is the square root of that product.": (
            lambda a, tau_r, tau_c: a / ((a + tau_r) * (a + tau_c))
        ),
        "The entry counts towards the sums of its own row and column.": (
            lambda a, tau_r, tau_c: a / np.sqrt(tau_r * tau_c)
        ),
    },
    hints=["The entry is a block of size 1 × 1. What are the sums of its row and its column?"],
    working=r"""Both sums are $a$. A positive block of size $1 \times 1$ is its own singular value,
    here $a / \sqrt{(a + \tau_r)(a + \tau_c)}$. With no $\tau$ that is 1, however small $a$ is. With
    them, it is small unless $a$ is comparable to them.""",
)
def lone_pair(a: float, tau_r: float, tau_c: float) -> float:
    return a / np.sqrt((a + tau_r) * (a + tau_c))


@task(
    title="learning a habit",
    kind="derivation",
    question=r"""An edge's total $n$ is Poisson with mean $\theta\mu$, where $\mu$ is known. The
    affinity $\theta$ has a gamma distribution with mean 1 and variance $v$, so its density is
    proportional to $\theta^{1/v - 1} e^{-\theta/v}$. Find the mean of $\theta$ given $n$. Write it
    as `posterior_affinity(n, mu, v)`.""",
    inputs=lambda rng: {
        "n": int(rng.integers(0, 40)),
        "mu": round(rng.uniform(1, 20), 1),
        "v": round(rng.uniform(0.2, 4), 1),
    },
    mistakes={
        "That is the maximum likelihood estimate, which ignores the gamma prior.": (
            lambda n, mu, v: n / mu
        ),
        "The prior's shape and rate are both 1 / v, and not v.": (
            lambda n, mu, v: (v + n) / (v + mu)
        ),
        "That is the edge's expected total. We want the factor θ alone.": (
            lambda n, mu, v: mu * (1 + v * n) / (1 + v * mu)
        ),
    },
    hints=[
        r"Multiply the density by the likelihood, which is proportional to $\theta^n e^{-\theta\mu}$.",
        r"A density proportional to $\theta^{a - 1} e^{-b\theta}$ has mean $a / b$.",
    ],
    working=r"""The posterior is gamma, with shape $1/v + n$ and rate $1/v + \mu$. Its mean is
    $(1 + vn)/(1 + v\mu)$. So the edge's expected total is $(1 - h)\mu + hn$, where
    $h = v\mu/(1 + v\mu)$: the more that pairs differ, the more we trust a pair's own history.""",
)
def posterior_affinity(n: int, mu: float, v: float) -> float:
    return (1 + v * n) / (1 + v * mu)
